"""Writing a table as CSV or xlsx, so that no text in it becomes a formula."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.files import replacing
from layerloom.progress import Progress, quietly

Column = Array | Sequence[Any]
"""Numbers, dates or texts. None, NaN and masked values are written as empty cells."""

CELLS_PER_PART = 50_000
SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767

_LIKE_A_FORMULA = re.compile(r"[\t\r]|\s*[-+=@]")
_HARMLESS = re.compile(r"\s*[-+]((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)?\s*")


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


def save_rows(path: Path, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    save_columns(path, names, list(zip(*rows, strict=True)))


def write_csv(
    file: TextIO, names: Sequence[str], columns: Sequence[Column], progress: Progress = quietly
) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(defused, names))
    for part in _parts(columns, progress):
        writer.writerows(zip(*map(_defused_cells, part), strict=True))


def _defused_cells(cells: list[Any]) -> list[Any]:
    if str not in set(map(type, cells)):
        return cells
    safe = {cell: defused(cell) for cell in set(cells) if isinstance(cell, str)}
    return list(map(safe.get, cells, cells))


def _parts(columns: Sequence[Column], progress: Progress) -> Iterator[list[list[Any]]]:
    """A few rows at a time, column by column, as Python's own values."""
    count = len(columns[0]) if len(columns) else 0
    size = max(1, CELLS_PER_PART // max(1, len(columns)))
    for start in range(0, count, size):
        progress(start / count, "Writing")
        yield [_cells(column[start : start + size]) for column in columns]


def _cells(values: Column) -> list[Any]:
    if not isinstance(values, np.ndarray) or values.dtype.kind == "O":
        plain = (value.item() if isinstance(value, np.generic) else value for value in values)
        return [value if value == value else None for value in plain]
    if values.dtype.kind == "M":
        return list(np.where(np.isnat(values), "", np.datetime_as_string(values, "auto")).tolist())
    if values.dtype.kind != "f":
        return list(values.tolist())
    missing = np.isnan(values)
    known = values[~missing]
    if np.all(np.abs(known) < 2**53) and np.all(known % 1 == 0):
        values = np.where(missing, 0, values).astype(np.int64)
    elif values.dtype == np.float32:  # Or 0.1 would be written as 0.10000000149011612.
        values = values.astype(str).astype(np.float64)
    return list(np.ma.masked_array(values, missing).tolist())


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
        rows = (row for part in _parts(columns, progress) for row in zip(*part, strict=True))
        for number, row in enumerate(rows, start=1):
            for place, cell in enumerate(row):
                if isinstance(cell, int | float):
                    sheet.write_number(number, place, cell)
                elif cell and len(str(cell)) > CELL_CHARACTERS:
                    raise Refusal(
                        f"Row {number:,} holds a text too long for a workbook. Save as CSV instead."
                    )
                elif cell:
                    sheet.write_string(number, place, str(cell))
