"""Text with a separator between its cells: CSV, TSV, columns aligned by spaces, pasted cells."""

import csv
import io
import locale
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import TextIO

from layerloom.data.numbers import is_number
from layerloom.data.reading import SPACES
from layerloom.data.tables.grid import Grid, Request, check_size
from layerloom.data.tables.layout import COMMENT_MARKS, is_blank, is_value
from layerloom.data.tables.lines import Dialect, Lines, Row
from layerloom.data.tables.rows import grid_of_rows
from layerloom.errors import Refusal
from layerloom.progress import Progress

SEPARATORS = ("\t", ";", ",", "|")
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SAMPLE_BYTES = 100_000
LINES_TO_JUDGE = 200


def open_text(data: bytes, request: Request) -> TextIO:
    import chardet

    # Plain ASCII says nothing, so the sample starts where other letters first appear.
    starts = range(0, len(data), SAMPLE_BYTES)
    start = next((at for at in starts if not data[at : at + SAMPLE_BYTES].isascii()), 0)
    likely = {*ENCODINGS, locale.getencoding(), request.trained.encoding or "utf-8"}
    sample = data[start : start + 2 * SAMPLE_BYTES]
    encoding = (
        request.reading.encoding or chardet.detect(sample, include_encodings=likely)["encoding"]
    )
    if not encoding:
        raise Refusal("It is not a table that Layerloom reads. Save it as CSV, xlsx or Parquet.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding.lower())
    except LookupError:
        raise Refusal(f"There is no encoding {encoding}. Try utf-8 or cp1252.") from None


def read_delimited(text: TextIO, size: int, request: Request, progress: Progress) -> Grid:
    head = _first_lines(text, request.reading.skip_rows or 0)
    judged = [line for line in head[request.reading.skip_rows or 0 :] if line.strip()]
    separator = request.reading.separator or _choose_separator(judged, request)
    if separator in ('"', "\n", "\r"):
        raise Refusal("A quote or a line break cannot separate cells. Choose another separator.")
    reading = request.reading.changed(separator=separator, encoding=text.encoding)

    def report(cells: int) -> None:
        done = text.buffer.tell() / size
        if done > 0.01:
            check_size(cells / done, 1)
        progress(done, "Reading the table")

    lines = Lines(head, text, _dialect(judged, separator))
    return grid_of_rows(lines.rows(), replace(request, reading=reading), report, lines)


def _first_lines(text: Iterable[str], skipped: int) -> list[str]:
    lines, full, letters = list(islice(text, skipped)), 0, 0
    for line in text:
        lines.append(line)
        full, letters = full + bool(line.strip()), letters + len(line)
        if full >= LINES_TO_JUDGE or (full > 5 and letters > 200_000):
            break
    if lines:
        lines[0] = lines[0].removeprefix("\ufeff") or "\n"
    return lines


def _dialect(lines: list[str], separator: str | None) -> Dialect:
    text = "".join(lines)
    single = re.findall(r"(?:^|[,;\t| ])'[^'\n]*'(?=[,;\t| ]|$)", text, re.MULTILINE)
    quote = (
        "'" if '"' not in text and len(single) >= len(lines) / 2 > 0 and separator != "'" else '"'
    )
    escaped = separator != "\\" and re.search(r'\\"[^,;\t|\n"]', text)
    dialect = Dialect(separator, quote, "\\" if escaped else None)
    if separator != SPACES:
        return dialect
    # Names such as New York stay whole if wider gaps line the columns up better.
    gapped = replace(dialect, wide_gaps=True)
    return max(dialect, gapped, key=lambda one: len(_even_rows(lines, one)))


def _choose_separator(lines: list[str], request: Request) -> str | None:
    """The one that gives most lines the same number of cells, or None for a single column."""
    lines = [line for line in lines if not line.startswith(COMMENT_MARKS)] or lines
    if not lines or _is_one_column(lines, request):
        return None
    marks = dict.fromkeys((*SEPARATORS, request.trained.separator or SPACES, SPACES))
    tables = {mark: _even_rows(lines, _dialect(lines, mark)) for mark in marks}
    aligned = tables.pop(SPACES)
    most = max(map(len, tables.values()))
    rivals = [mark for mark, rows in tables.items() if rows and len(rows) >= 0.8 * most]
    unconvincing = most < len(lines) / 2 or all(_hides_cells(tables[mark]) for mark in rivals)
    if unconvincing and len(aligned) >= max(0.8 * most, len(lines) / 2) and _has_values(aligned):
        return SPACES
    if not rivals or not (most >= len(lines) / 3 or any(mark in lines[0] for mark in rivals)):
        return None
    if len(rivals) == 1:
        return rivals[0]
    import clevercsv

    found = clevercsv.Sniffer().sniff("".join(lines)[:20_000].replace("\0", ""), delimiters=rivals)
    return str(found.delimiter) if found and found.delimiter in rivals else rivals[0]


def _is_one_column(lines: list[str], request: Request) -> bool:
    """A lone column of 0,5 and 17,75 must not be split at its commas."""
    cells = [line.strip(" \n") for line in lines]
    valued = [(is_value(cell) or is_blank(cell)) and "\t" not in cell for cell in cells]
    first = valued.index(True) if any(valued) else len(cells)
    if sum(valued) <= 0.6 * (len(cells) - first) or first > max(1, len(cells) - 2):
        return False
    if any(len(names) == 1 for names in request.layouts) and request.trained.decimal == ",":
        return not first or not re.search("[;,]", cells[first - 1])
    values = [cell for cell, is_valued in zip(cells, valued, strict=True) if is_valued]
    mark = "," if any("," in cell for cell in values) else " "
    # A header, or else some of the numbers, would have fewer cells than the rest.
    uneven = sum(mark not in cell for cell in values) > 0.1 * len(values)
    return uneven or (first > 0 and not re.search(f"[;|\t{mark}]", cells[first - 1]))


def _even_rows(lines: list[str], dialect: Dialect) -> list[Row]:
    """The rows that have the commonest number of cells above one."""
    try:
        rows = [row for row in dialect.split(lines) if len(row) > 1]
    except csv.Error:
        return []
    lengths = Counter(map(len, rows)).most_common(1)
    return [row for row in rows if len(row) == lengths[0][0]]


def _has_values(rows: list[Row]) -> bool:
    late = rows[len(rows) // 2 :][-10:]
    return any(
        all(is_value(cell) or is_blank(cell) for cell in column)
        for column in zip(*late, strict=True)
    )


def _hides_cells(rows: list[Row]) -> bool:
    """Whether most rows have a cell that is really several numbers with spaces between."""

    def hides(cell: str) -> bool:
        parts = cell.split()
        return sum(map(is_number, parts)) >= max(2, len(parts) / 2) and not is_value(cell.strip())

    late = rows[len(rows) // 2 :][-10:]
    return sum(any(map(hides, row)) for row in late) > len(late) / 2
