"""Weka's ARFF: columns declared with their kinds, then rows, full or sparse."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import TextIO

from layerloom.data.findings import quoted
from layerloom.data.reading import Reading
from layerloom.data.recipe import Kind
from layerloom.data.tables.grid import Grid, Request, distinct_names
from layerloom.data.tables.lines import Row
from layerloom.data.tables.rows import grid_of_rows
from layerloom.errors import Refusal
from layerloom.progress import Progress

_IN_QUOTES = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_IN_QUOTES}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"{_IN_QUOTES}|%.*|[^,\s{{}}]+")


def read_arff(text: TextIO, size: int, request: Request, progress: Progress) -> Grid:
    lines = (line for line in map(str.strip, text) if line and not line.startswith("%"))
    written, types = [], []
    for line in lines:
        if line.lower().startswith("@data"):
            break
        if found := _ATTRIBUTE.match(line):
            written.append(_unquoted(found[1]))
            types.append(found[2])
    if not written or any(kind.lower().startswith("relational") for kind in types):
        raise Refusal("It declares no flat list of @attribute columns. Save it as CSV.")
    names = distinct_names(written)
    declared: dict[str, Kind] = {
        name: "category" for name, kind in zip(names, types, strict=True) if kind.startswith("{")
    }
    # A sparse row leaves out zeros, and a category's zero is its first level.
    zeros = [(_cells(kind) or [""])[0] if kind.startswith("{") else "0" for kind in types]
    grid = grid_of_rows(
        chain([names], _rows(lines, zeros)),
        Request(Reading(decimal=".", header=True, skip_rows=0), request.as_text.union(declared)),
        lambda _: progress(text.buffer.tell() / size, "Reading the table"),
    )
    return replace(grid, reading=Reading(encoding=text.encoding), declared=declared)


def _unquoted(cell: str) -> str:
    return re.sub(r"\\(.)", r"\1", cell[1:-1]) if cell[0] in "'\"" else cell


def _cells(line: str) -> Row:
    return [_unquoted(cell) for cell in _CELL.findall(line) if cell[0] != "%"]


def _rows(lines: Iterator[str], zeros: Row) -> Iterator[Row]:
    for line in lines:
        if not line.startswith("{"):
            yield _cells(re.sub(r",\s*\{[\d.]+\}$", "", line))  # A row may end with its weight.
            continue
        row, cells = list(zeros), _cells(line[: line.find("}") + 1])
        try:
            for place, cell in zip(cells[::2], cells[1::2], strict=True):
                row[int(place)] = cell
        except (ValueError, IndexError):
            raise Refusal(f"The row {quoted(line)} does not fit the columns. Mend it.") from None
        yield row
