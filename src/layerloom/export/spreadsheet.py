"""Writing a table as CSV or xlsx, so that no text in it becomes a formula."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, TextIO

import numpy as np
from pydantic_core import to_json

from layerloom.data.dates import date_text
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.files import replacing
from layerloom.progress import Progress, quietly

CELLS_PER_PART = 50_000
SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
FIRST_SHEET_DAY = "1900-03-01"
"""Spreadsheets hold no earlier date, or disagree about it."""
WIDEST = 30
_LIKE_A_FORMULA = re.compile(r"[\t\r]|\s*[-+=@]")
# Many spreadsheets split at semicolons and tabs too, which could start a cell with a formula.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_NEEDS_CARE = re.compile(rf"{_NEEDS_QUOTES.pattern}|\0\s*[-+=@]")
"""Searches many cells at once, each after a NUL."""
_HARMLESS = re.compile(r"\s*[-+]((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)?\s*")


class Column(Protocol):
    """Numbers, dates or texts, such as a list or an array. None and NaN give empty cells."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> Any: ...


class DateText(str):
    """Such as 2024-02-13. A workbook stores it as a date."""


def date_texts(days: Array) -> Array:
    """For days since 1970, with "" for a missing one."""
    distinct, places = np.unique(days, return_inverse=True)
    return np.asarray(np.fromiter(map(_date, distinct.tolist()), object)[places])


@lru_cache(maxsize=20_000)  # Each part of a long table has much the same dates.
def _date(days: float) -> DateText:
    return DateText(date_text(days))


def defused(text: str) -> str:
    """An apostrophe goes before what a spreadsheet would run. Signed numbers need none."""
    return f"'{text}" if _LIKE_A_FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def save_columns(
    path: Path, names: Sequence[str], columns: Sequence[Column], progress: Progress = quietly
) -> None:
    """A workbook if the path ends in .xlsx, and otherwise comma-separated UTF-8."""
    with replacing(path) as draft:
        if path.suffix.lower() == ".xlsx":
            _write_workbook(draft, names, columns, progress)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                write_csv(file, names, columns, progress)


def write_csv(
    file: TextIO, names: Sequence[str], columns: Sequence[Column], progress: Progress = quietly
) -> None:
    """Whole columns are turned into text at once, which is twice as quick as the csv module."""
    file.write(",".join(map(_field, names)) + "\n")
    for part in _parts(columns, progress):
        lines = map(",".join, zip(*map(_fields, part), strict=True))
        file.write("".join([f"{line}\n" if line else '""\n' for line in lines]))


def _fields(cells: list[Any]) -> list[str]:
    if set(map(type, cells)) <= {float, int, type(None)}:
        listed = to_json(cells).decode().replace("null", "").replace("Infinity", "inf")
        return listed[1:-1].split(",")
    texts = ["" if cell is None else str(cell) for cell in cells]
    if not _NEEDS_CARE.search("\0" + "\0".join(texts)):
        return texts
    fields = {cell: _field(cell) for cell in set(cells)}
    return list(map(fields.__getitem__, cells))


def _field(cell: Any) -> str:
    text = defused(cell) if isinstance(cell, str) else "" if cell is None else str(cell)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _parts(columns: Sequence[Column], progress: Progress) -> Iterator[list[list[Any]]]:
    """A few rows at a time, column by column."""
    count = len(columns[0]) if len(columns) else 0
    size = max(1, CELLS_PER_PART // max(1, len(columns)))
    for start in range(0, count, size):
        progress(start / count, "Writing")
        yield [plain(column[start : start + size]) for column in columns]


def plain(values: Array | Sequence[Any]) -> list[Any]:
    """As Python's own numbers and texts, with None for what is missing."""
    if not isinstance(values, np.ndarray) or values.dtype.kind == "O":
        if set(map(type, values)) <= {str, DateText}:
            return list(values)
        own = (value.item() if isinstance(value, np.generic) else value for value in values)
        return [value if value == value else None for value in own]
    if values.dtype.kind == "M":
        return list(np.where(np.isnat(values), "", np.datetime_as_string(values, "auto")).tolist())
    if values.dtype.kind != "f":
        return list(values.tolist())
    if values.dtype == np.float32:  # Or 0.1 would be written as 0.10000000149011612.
        values = _shortest(values)
    whole = (values == np.floor(values)) & (np.abs(values) < 2**53)
    if whole.all():
        return list(values.astype(np.int64).tolist())
    cells = values.astype(object)
    cells[whole], cells[np.isnan(values)] = values[whole].astype(np.int64), None
    return list(cells.tolist())


def _shortest(singles: Array) -> Array:
    """As doubles, with the fewest digits, from seven up, that read back as the same singles."""
    exact = singles.astype(np.float64)
    with np.errstate(all="ignore"):
        places, found = np.floor(np.log10(np.abs(exact))), exact
        for digits in (9, 8, 7):
            shift = digits - 1 - places
            power = 10.0 ** np.abs(shift)
            near = np.where(
                shift < 0, np.round(exact / power) * power, np.round(exact * power) / power
            )
            found = np.where(near.astype(np.float32) == singles, near, found)
    return found


def _write_workbook(
    path: Path, names: Sequence[str], columns: Sequence[Column], progress: Progress
) -> None:
    import xlsxwriter

    if len(names) > SHEET_COLUMNS or (len(columns) and len(columns[0]) >= SHEET_ROWS):
        raise Refusal(
            f"A workbook holds at most {SHEET_ROWS - 1:,} rows and {SHEET_COLUMNS:,} columns. "
            "Save as CSV instead."
        )
    options = {"constant_memory": True, "nan_inf_to_errors": True}
    with path.open("wb") as file, xlsxwriter.Workbook(file, options) as workbook:
        sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(names):
            sheet.write_string(0, place, name, bold)
            first = str(*plain(columns[place][0:1]))  # A date that does not fit shows as ###.
            sheet.set_column(place, place, 2 + min(max(len(name), len(first), 10), WIDEST))
        day, moment = (
            workbook.add_format({"num_format": form})
            for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
        )
        rows = (row for part in _parts(columns, progress) for row in zip(*part, strict=True))
        for number, row in enumerate(rows, start=1):
            for place, cell in enumerate(row):
                if isinstance(cell, int | float):
                    sheet.write_number(number, place, cell)
                elif isinstance(cell, DateText) and cell >= FIRST_SHEET_DAY:
                    form = moment if " " in cell else day
                    sheet.write_datetime(number, place, datetime.fromisoformat(cell), form)
                elif cell and len(str(cell)) > CELL_CHARACTERS:
                    raise Refusal(
                        f"Row {number:,} holds a text too long for a workbook. Save as CSV instead."
                    )
                elif cell:
                    sheet.write_string(number, place, str(cell))
