"""Delimited text as people save it."""

import gzip

import numpy as np
import pytest

from layerloom.data import load
from layerloom.data.dates import date_text, parse_date, parse_dates
from layerloom.data.numbers import parse_number
from layerloom.data.preparing.checkup import check_reading
from layerloom.data.reading import Reading
from layerloom.data.recipe import Recipe
from layerloom.data.tables import grid, lines
from layerloom.errors import Cancelled, Refusal
from tests.tables.helpers import CASES, as_text, contents, pasted, read

CLEAN = "town,height,price\nKöln,28.7,1349.5\nGraz,3.25,980\nBern,-12.5,12000.25\nGraz,,7\n"
VALUES = {
    "town": ["Köln", "Graz", "Bern", "Graz"],
    "height": [28.7, 3.25, -12.5, None],
    "price": [1349.5, 980, 12000.25, 7],
}
HEADER, BODY = CLEAN.split("\n", 1)
SAVED_AS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces after commas": CLEAN.replace(",", ", "),
    "aligned": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "old line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "comma at each end": CLEAN.replace("\n", ",\n"),
    "comma after the data only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "thousands": CLEAN.replace("12000.25", '"12,000.25"').replace("1349.5", '"$1,349.50"'),
    "accounts": CLEAN.replace("-12.5", "(12.5)"),
    "title": "Survey of 2024\n\n" + CLEAN,
    "title with commas": "Towns, heights, prices, and more\n" + CLEAN,
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "facts above": "Made by,Ann,\nVersion,2,\n,,\n" + CLEAN,
    "comments": "# one, two, three\n# more\n" + CLEAN.replace("Bern", "# aside\nBern"),
    "excel's hint": "sep=,\n" + CLEAN,
    "groups above": "place,size,size\n" + CLEAN,
    "units": f"{HEADER}\n,(m),EUR\n{BODY}",
    "rule": f"{HEADER}\n----,---,---\n{BODY}",
    "empty rows": CLEAN.replace("Bern", "\n,,\n  \nBern") + ",,\n\n",
    "totals": CLEAN + "Total,19.45,14336.75\n",
    "source": CLEAN + ",,\nFrom the town halls,,\n",
    "joined files": CLEAN.replace("Bern", HEADER + "\nBern"),
    "margins": "".join(f",,{line}\n" for line in CLEAN.splitlines()),
    "single quotes": "".join(
        "'{}',{}\n".format(*line.split(",", 1)) for line in CLEAN.splitlines()
    ),
    "accents apart": CLEAN.replace("ö", "o\u0308"),
    **{
        f"missing as {word}": CLEAN.replace(",,", f",{word},") for word in ("?", "NULL", "-", "n/a")
    },
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_other_ways_of_saving_give_the_clean_result(way):
    assert contents(pasted(SAVED_AS[way])) == VALUES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings_and_gzip(tmp_path, encoding, pack):
    (tmp_path / "t.csv").write_bytes(pack(CLEAN.encode(encoding)))
    assert contents(read(tmp_path / "t.csv")) == VALUES


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(tmp_path, encoding):
    (tmp_path / "t.csv").write_text("n,town\n" + "1,Bern\n" * 60_000 + "2,Köln\n", encoding)
    assert read(tmp_path / "t.csv")["town"].levels == ("Bern", "Köln")


def test_cases():
    german = contents(read(CASES / "german-excel.csv"))
    assert (german["Höhe"], german["Preis"]) == ([28.7, 3.25, -12.5], [1349.5, 980, 12000.25])
    assert contents(read(CASES / "one-column.csv")) == {"level": [0.5, 17.75, -2.25]}
    assert contents(read(CASES / "aligned.dat")) == {
        "column_1": [1.5, 12, 3.25],
        "column_2": [20, None, 41],
        "column_3": [7, 8, 9],
        "column_4": ["north field", "old mill pond", "ridge"],
    }
    assert read(CASES / "repeated-names.csv").names == ["x", "x_2", "x_1", "y"]
    days = contents(read(CASES / "day-first.csv"))["day"]
    assert days == ["2024-02-01", "2024-02-02", "2024-02-13"]
    text = read(CASES / "text-stays-text.csv")
    assert contents(text)["zip"] == ["02100", "00501", "02100"]
    assert contents(text)["name"] == ["=1+1", "<b>Ann</b>", "@home"]
    assert text["zip"].mean == pytest.approx(1567)


def test_na_is_a_region_among_codes_and_one_click_changes_that():
    recipe = Recipe(path=str(CASES / "na-is-a-region.csv"))
    table = load.read(recipe)
    assert contents(table)["region"] == ["NA", "EU", "APAC", "NA", "EU"]
    assert contents(table)["sales"] == [10.5, None, 7.5, None, 12]
    (said,) = check_reading(table, recipe)
    changed = load.read(said.fix)
    assert contents(changed)["region"] == [None, "EU", "APAC", None, "EU"]
    (back,) = check_reading(changed, said.fix)
    assert contents(load.read(back.fix)) == contents(table)


@pytest.mark.parametrize(
    ("cells", "missing"),
    [("male female NA", 1), ("M F NA", 1), ("YES NO NA", 1), ("K Cl Na", 0), ("+ - +", 0),
     ("none half full", 0), ("up down ?", 1)],
)  # fmt: skip
def test_words_for_missing_among_categories(cells, missing):
    assert pasted(as_text({"n": [1, 2, 3], "word": cells.split()}))["word"].missing == missing


def test_odd_cells_count_as_missing_and_are_listed():
    cells = [*range(30), "inf", "#DIV/0!", "broken", "1_0", "1e999"]
    column = pasted(as_text({"x": cells, "y": range(35)}))["x"]
    assert (column.kind, column.missing, column.mean) == ("number", 5, 14.5)
    assert set(column.odd) == {"inf", "#DIV/0!", "broken", "1_0", "1e999"}
    assert column.text(31) == "#DIV/0!"


def test_a_level_among_numbers_is_kept():
    column = pasted(as_text({"children": ["0", "1", "2", "3+"] * 10, "y": range(40)}))["children"]
    assert column.levels == ("0", "1", "2", "3+")


def test_long_codes_keep_their_digits():
    codes = ["9007199254740993", "9007199254740992"]
    assert contents(pasted(as_text({"card": codes, "y": [1, 2]})))["card"] == codes


def test_slips_of_case_join_their_level_unless_asked_not_to():
    text = as_text({"sex": ["male", "male", "MALE", "female"], "gene": ["AaBb", "AABB"] * 2})
    recipe = Recipe(pasted=text).with_reading(header=True)
    table = load.read(recipe)
    assert (table["sex"].levels, len(table["gene"].levels)) == (("female", "male"), 2)
    (said,) = check_reading(table, recipe)
    assert len(load.read(said.fix)["sex"].levels) == 3


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1,2.5,a\n3,4.5,b\n5,6.5,a\n", ["column_1", "column_2", "column_3"], 3),
        ("?,2.5\n3,4.5\n5,6.5\n", ["column_1", "column_2"], 3),
        ("1,,,\n3,4.5,1,2\n5,6.5,3,4\n", ["column_1", "column_2", "column_3", "column_4"], 3),
        ("p,x\ne,x\np,b\ne,b\ne,x\n", ["column_1", "column_2"], 5),
        ("class,cap\ne,x\np,b\ne,b\ne,x\n", ["class", "cap"], 4),
        ("land,2019,2020\nA,1.5,7\nB,2.5,9\n", ["land", "2019", "2020"], 2),
        ("0,1,2\n0.5,1.5,7\n0.1,2.5,9\n", ["0", "1", "2"], 2),
        (",value\n0,1.5\n1,2.5\n", ["column_1", "value"], 2),
        ('"a" "b"\n"r1" 1.5 2\n"r2" 2.5 3\n', ["column_1", "a", "b"], 2),
        ("# x y\n1.5 2\n2.5 3\n", ["x", "y"], 2),
        ("name\nAnn Lee\nBo Wu\nCy Tan\n", ["name"], 3),
        ("when\n2024-01-01 10:00\n2024-01-02 11:00\n", ["when"], 2),
        ("Levels\n\nlevel\n0,5\n17,75\n", ["level"], 2),
        ("a,tags\n1,x|y\n2,y|z\n3,x|z\n", ["a", "tags"], 3),
        ("1,5;2,25\n3,5;4,75\n5,5;6,25\n", ["column_1", "column_2"], 3),
        ('a,b\n1,"two\nlines"\n2,"say \\"hi\\" now"\n', ["a", "b"], 2),
        (
            "Town name   Mean rain\nNew York    1.5\nBern        2.5\n",
            ["Town name", "Mean rain"],
            2,
        ),
        ("'a'\t'b'\n1\t2\n3\t5\n4\t4\n", ["a", "b"], 3),
        ("grade,n\nGood,1\nPoor,2\nAverage,3\n", ["grade", "n"], 3),
        (
            "A study of rain\nIt ran for 2 years\nSee 3 notes\nby a team of four\nx y\n"
            + "1.5 2\n" * 9,
            ["x", "y"],
            9,
        ),
        ("| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 5 |\n", ["a", "b"], 2),
    ],
)
def test_shapes(text, names, rows):
    table = pasted(text)
    assert (table.names, len(table)) == (names, rows)


@pytest.mark.parametrize(
    ("word", "decimal", "value"),
    [("1,234.5", ".", 1234.5), ("1.234,5", ",", 1234.5), ("1 234,5", ",", 1234.5),
     ("1'234.5", ".", 1234.5), ("12,34,567", ".", 1234567), ("−3e-2", ".", -0.03),
     ("12,5 %", ",", 12.5), ("-€5", ".", -5), ("5-", ".", -5), (".5", ".", 0.5)],
)  # fmt: skip
def test_numbers(word, decimal, value):
    assert parse_number(word, decimal) == value


@pytest.mark.parametrize("word", ["1,5", "1.2.3", "12,34", ".", "1 2", "(5", "0,123", "1e", "e5"])
def test_what_is_no_number(word):
    assert np.isnan(parse_number(word, "."))


@pytest.mark.parametrize(
    "word",
    ["2024-02-13", "2024/2/13", "13.02.2024", "13/02/24", "13 Feb 2024", "13-FEB-24",
     "February 13th, 2024", "Tue, 13 Feb 2024 00:00:00 GMT", "20240213", "13. Februar 2024",
     "2024-02-13T01:30:00+01:30", "13/02/2024 12:00 AM", "2024-02-13T00:00:00.000Z"],
)  # fmt: skip
def test_dates(word):
    assert date_text(parse_date(word, "day_first")) == "2024-02-13"


def test_an_unsettled_date_order_is_asked_about():
    recipe = Recipe(pasted="day,rain\n01/02/2024,1\n03/05/2024,2\n")
    table = load.read(recipe)
    (question,) = check_reading(table, recipe)
    assert question.serious and "01/02/2024" in question.message
    other = load.read(question.fix)
    assert {table["day"].text(0), other["day"].text(0)} == {"2024-01-02", "2024-02-01"}
    assert not list(check_reading(other, question.fix))


def test_one_column_settles_the_date_order_for_another():
    table = pasted("start,end\n01/02/2024,01/13/2024\n03/05/2024,03/25/2024\n")
    assert (table["start"].text(0), table["start"].doubtful_date) == ("2024-01-02", "")


def test_an_unsettled_decimal_mark_is_asked_about():
    recipe = Recipe(pasted="town;people\nA;1.234\nB;980\n")
    (question,) = check_reading(load.read(recipe), recipe)
    assert "1.234" in question.message
    assert contents(load.read(question.fix))["people"] == [1234, 980]


def test_overrides_win():
    reading = Reading(separator=":", header=False, skip_rows=1, decimal=",")
    assert contents(pasted("a:b\n1.000:2\n3,5:4\n", reading=reading)) == {
        "column_1": [1000, 3.5],
        "column_2": [2, 4],
    }
    recipe = Recipe(pasted="version,y\n3.1,1\n3.10,2\n")
    as_category = recipe.with_column("version", kind="category")
    assert load.needs_reading(recipe, as_category)
    assert load.read(as_category)["version"].levels == ("3.1", "3.10")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "no data"),
        (b"a,b\n", "no data below"),
        (b"a,b\n1,2\n3,4\n5,6,7\n8,9\n1,1\n", "row 4"),
        (b'a,b\n1,2\n3,4\n3,4\n5,"open\n6,7\n', "row 5 never ends"),
        (b'[{"a": 1}]', "JSON"),
        (bytes(range(256)) * 9, "not a table"),
        (gzip.compress(b"a,b\n" * 999)[:30], "damaged"),
        (b"PK\x03\x04rubbish", "damaged"),
        (b"PAR1\x15rubbish", "damaged"),
    ],
    ids=range(10),
)
def test_refusals_name_the_cause(tmp_path, data, cause):
    (tmp_path / "bad.csv").write_bytes(data)
    with pytest.raises(Refusal, match=cause):
        read(tmp_path / "bad.csv")


def test_limits(monkeypatch):
    with pytest.raises(Refusal, match="60,000 columns"):
        pasted(("1," * 59_999 + "1\n") * 2)
    monkeypatch.setattr(grid, "MOST_CELLS", 1000)
    with pytest.raises(Refusal, match="limit is 1,000"):
        pasted("a,b\n" + "1,2\n" * 600)


def test_reading_can_be_cancelled_part_way():
    def stop(fraction, doing):
        if 0.1 < fraction < 0.9:
            raise Cancelled

    with pytest.raises(Cancelled):
        load.read(Recipe(pasted="a,b\n" + "1.25,2.5\n" * 300_000), stop)


@pytest.mark.parametrize("seed", range(12))
def test_long_files_give_back_what_was_written(seed, monkeypatch):
    """Whichever rows go a block at a time, and whichever go singly."""
    monkeypatch.setattr(lines, "LETTERS_PER_BLOCK", 5000)
    monkeypatch.setattr("layerloom.data.tables.body.CELLS_PER_PART", 100)
    random, rows = np.random.default_rng(seed), 4000
    separator, mark = [(",", "."), (";", ","), ("\t", "."), (",", ",")][seed % 4]
    words = ["a.b", "c,d", 'say "e"', "é", "f g"] + ["two\nlines"] * (seed > 8)
    written = {
        "x": random.normal(size=rows).round(4).tolist(),
        "word": random.choice(words, rows).tolist(),
        "gappy": random.integers(50, size=rows).tolist(),
        "zip": [f"{code:05}" for code in np.linspace(99_000, 100, rows).astype(int)],
    }
    for row in random.integers(1500, rows, 3):
        written["gappy"][row] = None
    text = as_text(written | {"x": [repr(x).replace(".", mark) for x in written["x"]]}, separator)
    middle = text.index("\r\n", len(text) // 2) + 2
    text = text[:middle] + separator * 3 + "\r\n" + text[middle:] + "Source: a test\n"
    assert contents(pasted(text)) == written


def test_a_decimal_mark_first_seen_late_is_still_found():
    rows = ["1;2"] * 30_000 + ["1.234;2"] + ["1;2"] * 30_000 + ["0,5;2"]
    values = pasted("a;b\n" + "\n".join(rows))["a"].values
    assert (values[30_000], values[-1]) == (1234, 0.5)


def test_the_fingerprint_follows_the_contents_only(tmp_path):
    for name, text in {"a": CLEAN, "b": CLEAN, "c": CLEAN.replace("980", "981")}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    first, moved, edited = (read(tmp_path / name).fingerprint for name in "abc")
    assert first == moved != edited


@pytest.mark.parametrize(
    ("foot", "kept"),
    [
        ("\nMean,,2.5\nSD,,1.1\nMax,,4\n", 0),
        ("Average,,2.5\n", 0),
        ("Average,blue,2.5\n", 1),
        ("Max,,2.5\n", 1),
    ],
)
@pytest.mark.parametrize("margin", ["", ",,"])
def test_a_summary_below_named_rows_is_not_data(foot, kept, margin):
    rows = "".join(f"S-{n},{('red', 'blue')[n % 2]},{n}.5\n" for n in range(8))
    lines = f"sample,colour,mass\n{rows}{foot}".splitlines()
    assert len(pasted("\n".join(margin + line for line in lines))) == 8 + kept


@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize("odd", ["7", "1,23.5", "1,234.5,6", "0,123", "12,34,567", "NA"])
def test_a_column_with_thousands_marks_reads_as_each_cell_would_alone(decimal, odd):
    cells = [f"{value:,.2f}" for value in np.random.default_rng(0).normal(0, 1e6, 50)] + [odd]
    if decimal == ",":
        cells = [cell.translate(str.maketrans(".,", ",.")) for cell in cells]
    table = pasted("a;b\n" + "".join(f"{cell};1\n" for cell in cells))
    np.testing.assert_array_equal(table["a"].values, [parse_number(one, decimal) for one in cells])


@pytest.mark.parametrize("odd", ["1969-12-31T23:59", "2023-02-30 10:00", "2020-01-01 24:00", "now"])
def test_many_times_read_as_each_would_alone(odd):
    times = np.datetime64("1950-01-01T00:00:00") + np.random.default_rng(0).integers(3e9, size=99)
    words = [*times.astype(str).tolist(), odd]
    alone = [parse_date(word, "day_first") for word in words]
    np.testing.assert_array_equal(parse_dates(words, "day_first"), alone)
