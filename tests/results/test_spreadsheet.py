import csv
import zipfile
from datetime import date, datetime

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from layerloom.errors import Cancelled, Refusal
from layerloom.export.spreadsheet import date_texts, defused, save_columns


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-cmd|x"])
def test_formulas_are_defused(text):
    assert defused(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1", "+1", "-1.5e-3", "+", "-", "<=50K", "a=b", "", "02100"])
def test_other_text_is_left_alone(text):
    assert defused(text) == text


def test_a_workbook_holds_text_as_text(tmp_path):
    path = tmp_path / "out.xlsx"
    numbers = [2.5, np.float64("nan"), np.int64(3)]
    save_columns(path, ["=name", "n"], [["=1+1", "02100", "{=A1}"], numbers])
    cells = (
        CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert cells == [["=name", "n"], ["=1+1", 2.5], ["02100", ""], ["{=A1}", 3]]
    assert b"<f" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")


def test_a_workbook_holds_dates_as_dates(tmp_path):
    dates = date_texts(np.array([19_766, np.nan, 19_766.5, -30_000]))
    save_columns(tmp_path / "out.xlsx", ["when"], [dates])
    book = CalamineWorkbook.from_path(tmp_path / "out.xlsx")
    _, *cells = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert cells == [[date(2024, 2, 13)], [""], [datetime(2024, 2, 13, 12)], ["1887-11-12"]]
    save_columns(tmp_path / "out.csv", ["when"], [dates])
    assert read(tmp_path / "out.csv")[1:4] == [["2024-02-13"], [""], ["2024-02-13 12:00:00"]]


def test_numbers_and_awkward_text_read_back_exactly(tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "out.csv"
    doubles = random.normal(size=40_000) * 10.0 ** random.integers(-20, 20, 40_000)
    singles = doubles.astype(np.float32)
    texts = random.choice(
        np.array(["a,b", 'say "hi"', "two\nlines", "c\rr", "Höhe", ""], object), 40_000
    )
    save_columns(path, ["d", "s,1", "t"], [doubles, singles, texts])
    header, *rows = read(path)
    assert header == ["d", "s,1", "t"]
    assert [float(row[0]) for row in rows] == doubles.tolist()
    assert np.array_equal(np.array([row[1] for row in rows], np.float32), singles)
    assert [row[2] for row in rows] == texts.tolist()


def test_numbers_are_written_plainly(tmp_path):
    path = tmp_path / "out.csv"
    save_columns(path, ["x"], [np.array([0.1, 3, np.nan, -np.inf, -12.5], np.float32)])
    assert read(path) == [["x"], ["0.1"], ["3"], [""], ["-inf"], ["-12.5"]]


def test_a_refused_or_cancelled_save_keeps_the_old_file(tmp_path):
    path = tmp_path / "out.xlsx"
    path.write_text("old")

    def cancel(fraction, doing):
        raise Cancelled

    with pytest.raises(Refusal, match="CSV"):
        save_columns(path, ["x"], [np.zeros(1_048_576)])
    with pytest.raises(Cancelled):
        save_columns(path, ["x"], [np.zeros(5)], cancel)
    assert path.read_text() == "old" and len(list(tmp_path.iterdir())) == 1
