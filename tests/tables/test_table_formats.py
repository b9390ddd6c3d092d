"""Workbooks, Parquet, ARFF and arrays."""

import zipfile
from datetime import date

import duckdb
import numpy as np
import pytest
import xlsxwriter

from layerloom.data.reading import Reading
from layerloom.data.tables import workbook
from layerloom.errors import Refusal
from tests.tables.helpers import contents, read


@pytest.fixture
def book(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx", {"default_date_format": "d/m/yy"}) as made:
        made.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = made.add_worksheet("Data")
        sheet.write(0, 1, "A title")
        sheet.write_row(2, 1, ["day", "x", "typed", "zip", "ok"])
        for row in range(4):
            sheet.write_row(3 + row, 1, [date(2024, 2, 1 + row), 1.234 + row, f"{row},5", "02100"])
            sheet.write(3 + row, 5, row > 1)
        sheet.write_formula(6, 2, "=1/0", None, "#DIV/0!")
    return tmp_path / "b.xlsx"


def test_the_sheet_with_the_table_is_found(book):
    table = read(book)
    assert contents(table) == {
        "day": ["2024-02-01", "2024-02-02", "2024-02-03", "2024-02-04"],
        "x": [1.234, 2.234, 3.234, None],
        "typed": [0.5, 1.5, 2.5, 3.5],
        "zip": ["02100"] * 4,
        "ok": ["FALSE", "FALSE", "TRUE", "TRUE"],
    }
    assert (table.reading.sheet, table.sheets) == ("Data", ("Notes", "Data"))
    assert table["x"].odd == {"#DIV/0!": 1}


def test_a_sheet_can_be_chosen(book):
    chosen = read(book, reading=Reading(sheet="Notes", header=False))
    assert contents(chosen) == {"column_1": ["Read me"]}
    with pytest.raises(Refusal, match='"Notes" or "Data"'):
        read(book, reading=Reading(sheet="Other"))


def test_workbooks_that_inflate_are_refused(tmp_path, book, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as made:
        sheet = made.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write(1_000_000, 16_000, 2)
    with pytest.raises(Refusal, match="spans more than"):
        read(tmp_path / "far.xlsx")
    monkeypatch.setattr(workbook, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(Refusal, match="unpacks"):
        read(book)


def ods(path, rows):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    names = " ".join(f'xmlns:{n}="{space}:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {names}><office:body><office:spreadsheet>"
            f'<table:table table:name="One">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def ods_row(cell, rows=1, columns=2):
    return (
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell {cell} '
        f'table:number-columns-repeated="{columns}"/></table:table-row>'
    )


def test_ods(tmp_path):
    number = 'office:value-type="float" office:value="1.5"'
    table = read(ods(tmp_path / "t.ods", ods_row(number, 3) + ods_row("", 1_000_000, 1024)))
    assert contents(table) == {"column_1": [1.5] * 3, "column_2": [1.5] * 3}
    with pytest.raises(Refusal, match="spans more than"):
        read(ods(tmp_path / "far.ods", ods_row(number, 1_000_000, 1024)))


def test_parquet(tmp_path):
    (tmp_path / "k=v").mkdir()
    duckdb.sql(
        """SELECT * FROM (VALUES
        (0.1::FLOAT, 7::BIGINT, 9007199254740993, DATE '2024-02-13', 'x', true, [1]),
        (NULL, NULL, 9007199254740995, NULL, NULL, false, [2])
        ) AS t("a""; --", b, id, day, word, ok, list)"""
    ).write_parquet(str(tmp_path / "t"))
    assert contents(read((tmp_path / "t").rename(tmp_path / "k=v" / "it's [1].parquet"))) == {
        'a"; --': [0.1, None],
        "b": [7, None],
        "id": ["9007199254740993", "9007199254740995"],
        "day": ["2024-02-13", None],
        "word": ["x", None],
        "ok": ["true", "false"],
        "list": ["[1]", "[2]"],
    }


def test_arff(tmp_path):
    (tmp_path / "t.arff").write_text(
        "% A comment\n@RELATION test\n@ATTRIBUTE 'leaf size' REAL\n@attribute note string\n"
        "@attribute class {1, 2}\n@data\n1.5, 'a, b', 2 % why\n?,\"it\\'s\",1,{3}\n{1 sparse}\n"
    )
    assert contents(read(tmp_path / "t.arff")) == {
        "leaf size": [1.5, None, 0],
        "note": ["a, b", "it's", "sparse"],
        "class": ["2", "1", "1"],
    }


def test_arrays(tmp_path):
    np.savez(tmp_path / "t.npz", x=np.eye(2), y=[3, 4])
    assert contents(read(tmp_path / "t.npz")) == {"x_1": [1, 0], "x_2": [0, 1], "y": [3, 4]}
