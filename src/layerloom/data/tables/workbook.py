"""Spreadsheets: xlsx, xls and ods."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

from layerloom.data.findings import listed, quoted
from layerloom.data.numbers import number_text
from layerloom.data.reading import DecimalMark
from layerloom.data.tables.grid import Grid, Request
from layerloom.data.tables.rows import HEAD_ROWS, choose_decimal, grid_of_rows
from layerloom.errors import Refusal
from layerloom.progress import Progress

MOST_UNPACKED_BYTES = 1_000_000_000
MOST_SHEET_CELLS = 30_000_000
"""Counting the empty cells up to the last full one, since the reader holds those too."""
FEW_CELLS = 60

_XLSX_COLUMN = re.compile(rb""" r=["']([A-Z]+)\d""")
_XLSX_ROW = re.compile(rb""" r=["'][A-Z]*(\d+)""")
_XLSX_ERROR = re.compile(rb'(<c [^<>]*) t="e"')
_ODS_PART = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)([ />][^<]*)")
_ODS_REPEAT = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d+)""")


def read_workbook(data: bytes, request: Request, progress: Progress) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    try:
        if data.startswith(b"PK"):
            _check_unpacked_size(data, progress)
            data = _with_errors_as_text(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = book.sheet_names
        shown = [
            one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible
        ]
        name, sheet = _choose_sheet(book, shown or sheets, request)
        # A row at a time, since the window cannot run while the reader makes Python objects.
        margin = [""] * (sheet.start or (0, 0))[1]
        rows = (margin + row for row in sheet.iter_rows())
        head = list(islice(rows, HEAD_ROWS))
    except PasswordError as error:
        raise Refusal("It is locked with a password. Save a copy without one.") from error
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        NotImplementedError,
        RuntimeError,
    ) as error:
        raise Refusal("It is damaged, or is no workbook. Save it again as xlsx or CSV.") from error

    # Only numbers that were typed in as text have a decimal mark of their own.
    columns = zip_longest(*head)
    texts = [list({cell.strip() for cell in cells if isinstance(cell, str)}) for cells in columns]
    decimal, doubtful = choose_decimal(texts, request)
    if request.reading.decimal:
        decimal, doubtful = request.reading.decimal, ""
    chosen = request.reading
    reading = chosen.changed(encoding=None, separator=None, decimal=decimal, sheet=name)
    cells = max(1, sheet.height * (len(margin) + sheet.width))
    grid = grid_of_rows(
        ([_text(cell, decimal) for cell in row] for row in chain(head, rows)),
        replace(request, reading=reading),
        lambda done: progress(0.5 + done / cells / 2, "Reading the sheet"),
    )
    notes = grid.notes
    if len(shown) > 1 and not chosen.sheet and name != request.trained.sheet:
        notes = (f"Read the sheet {quoted(name)}, out of {listed(sheets)}.", *notes)
    return replace(grid, sheets=tuple(sheets), notes=notes, doubtful_number=doubtful)


def _choose_sheet(book: Any, shown: list[str], request: Request) -> tuple[str, Any]:
    """The one asked for, or else the first that holds more than a few notes."""
    wanted = request.reading.sheet
    if wanted is not None and wanted not in book.sheet_names:
        choices = listed(book.sheet_names, 20, "or")
        raise Refusal(f"There is no sheet {quoted(wanted)}. Choose {choices}.")
    if wanted is None and request.trained.sheet in shown:
        wanted = request.trained.sheet
    if wanted is not None:
        return wanted, book.get_sheet_by_name(wanted, load_merged_cells=False)
    sheets = {}
    for name in shown:
        sheet = sheets[name] = book.get_sheet_by_name(name, load_merged_cells=False)
        expected = request.layouts and sheet.width >= len(request.layouts[-1]) and sheet.height > 1
        if expected or (sheet.width > 1 and sheet.height * sheet.width > FEW_CELLS):
            return name, sheet
    if not sheets:
        raise Refusal("It has no sheets. Check the file.")
    return max(sheets.items(), key=lambda named: named[1].height * named[1].width)


def _text(cell: object, decimal: DecimalMark) -> str:
    if isinstance(cell, float):
        return number_text(cell).replace(".", decimal)
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _check_unpacked_size(data: bytes, progress: Progress) -> None:
    """A tiny file can unpack to gigabytes, or have one cell a million rows from the rest."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        if sum(part.file_size for part in parts) > MOST_UNPACKED_BYTES:
            raise Refusal(
                f"It unpacks to more than {MOST_UNPACKED_BYTES / 1e9:g} GB, which is the limit "
                "for a workbook. Save the sheet as CSV."
            )
        for done, part in enumerate(parts):
            if part.filename == "content.xml" or "sheets/" in part.filename:
                span = _ods_span if part.filename == "content.xml" else _xlsx_span
                for cells in span(_whole_tags(archive.open(part))):
                    progress(done / len(parts) / 2, "Opening the workbook")
                    if cells > MOST_SHEET_CELLS:
                        raise Refusal(
                            f"A sheet spans more than {MOST_SHEET_CELLS:,} cells, which is the "
                            "limit. Delete stray cells far from the table, or save it as CSV."
                        )


def _with_errors_as_text(data: bytes) -> bytes:
    """The reader would turn #DIV/0! into an empty cell, and then it could not be listed."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        sheets = (archive.open(name) for name in archive.namelist() if "sheets/" in name)
        if not any(b' t="e"' in block for sheet in sheets for block in _whole_tags(sheet)):
            return data
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as mended:
            for name in dict.fromkeys(archive.namelist()):
                mended.writestr(
                    name,
                    _XLSX_ERROR.sub(rb'\1 t="str"', archive.read(name))
                    if "sheets/" in name
                    else archive.read(name),
                )
    return copy.getvalue()


def _whole_tags(file: Any) -> Iterator[bytes]:
    with file:
        rest = b""
        while block := file.read(1 << 20):
            whole, bracket, tail = (rest + block).rpartition(b"<")
            rest = (bracket + tail)[:10_000]
            yield whole


def _xlsx_span(blocks: Iterator[bytes]) -> Iterator[int]:
    rows = columns = 0
    for block in blocks:
        rows = max([rows, *map(int, set(_XLSX_ROW.findall(block)))])
        for letters in set(_XLSX_COLUMN.findall(block)):
            number = sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))
            columns = max(columns, number)
        yield rows * columns


def _ods_span(blocks: Iterator[bytes]) -> Iterator[int]:
    row = column = rows = columns = most = 0
    for block in blocks:
        for tag, attributes in _ODS_PART.findall(block):
            repeat = _ODS_REPEAT.search(attributes)
            times = int(repeat[1]) if repeat else 1
            if tag == b"table":
                row = rows = columns = 0
            elif tag == b"table-row":
                row, column = row + times, 0
            else:
                column += times
                if b"value" in attributes:
                    rows, columns = row, max(columns, column)
                    most = max(most, rows * columns)
        yield most
