"""From rows of text, whichever format they came in, to columns of cells."""

import math
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from layerloom.data.cells import Cells, joined
from layerloom.data.findings import counted, listed, quoted
from layerloom.data.numbers import (
    EXACT_DIGITS,
    decimal_votes,
    is_code,
    is_number,
    parse_number,
    without_thousands,
)
from layerloom.data.reading import DecimalMark
from layerloom.data.tables.body import Body
from layerloom.data.tables.grid import Grid, Request, check_size, distinct_names, loosely
from layerloom.data.tables.layout import Layout, extent, find_layout, is_blank
from layerloom.data.tables.lines import Block, Lines, Row
from layerloom.engine.ops import Array
from layerloom.errors import Refusal

HEAD_ROWS = 500
CELLS_TO_JUDGE = 20_000
_ZERO_FIRST = re.compile(r"\x000\d")


def grid_of_rows(
    rows: Iterator[Row], request: Request, report: Callable[[int], None], lines: Lines | None = None
) -> Grid:
    """`report` is often given the number of cells read. `lines` is where `rows` come from."""
    head = _head(rows, request.reading.skip_rows or 0)
    layout = find_layout(head, request)
    check_size(0, layout.width)
    notes = _layout_notes(head, layout)
    written = layout.header or _unwritten_names(head, layout, request, notes)
    names, first = distinct_names(written), head[layout.first_data_row :]
    samples = _samples([row for row in first if len(row) >= layout.width - 1], layout.width)
    numeric = [words for words in samples if _mostly_numbers(words)]
    decimal = request.reading.decimal or _voted_decimal(numeric)
    as_text = set(map(loosely, request.as_text))
    columns = [
        _Gathered(words, decimal, loosely(name) in as_text)
        for name, words in zip(names, samples, strict=True)
    ]

    def whole_block() -> Block | None:
        plain = [column.is_plain for column in columns]
        return lines.block(plain, decimal) if lines else None

    body, count = Body(layout, request.reading.separator), 0
    for block in body.blocks(first, rows, whole_block):
        for column, cells in zip(columns, block, strict=True):
            column.add(cells)
        count += len(block[0])
        check_size(count, layout.width)
        report(count * layout.width)
    if not count:
        raise Refusal("There is a row of names but no data below it. Check the file.")

    named = {name: column.finish() for name, column in zip(names, columns, strict=True)}
    named = _without_margins(named, layout, keep_all=bool(request.layouts))
    doubtful = ""
    if not decimal:
        decimal, doubtful = choose_decimal([cells.words for cells in named.values()], request)
    reading = request.reading.changed(
        decimal=decimal, header=layout.header is not None, skip_rows=layout.skip_rows
    )
    return Grid(named, reading, (*notes, *body.notes()), doubtful_number=doubtful)


class _Gathered:
    """One column's cells, gathered a block at a time. Numbers do not keep their text."""

    def __init__(self, sample: set[str], decimal: DecimalMark | None, as_text: bool) -> None:
        self._decimal = decimal
        self._numeric = not as_text and _mostly_numbers(sample) and not any(map(is_code, sample))
        # Whole numbers all of one length may be codes, of which later ones start with a zero.
        lengths = {len(word) if word.isdecimal() else 0 for word in sample}
        self.is_plain = self._numeric and not (len(lengths) == 1 and min(lengths) > 3)
        """Whether, so far, `float` alone has been enough to read it."""
        self._parts: list[Cells] = []

    def add(self, cells: Array | list[str]) -> None:
        if not isinstance(cells, list):
            self._parts.append(Cells.of_numbers(cells))
        else:
            self._parts.append(self._as_numbers(cells) if self._numeric else Cells.of_texts(cells))
        self.is_plain &= self._parts[-1].codes is None

    def finish(self) -> Cells:
        parts, self._parts = self._parts, []
        return joined(parts)

    def _as_numbers(self, texts: list[str]) -> Cells:
        """Cells in which all that is surely a number has become one."""
        decimal, whole = self._decimal, "\0" + "\0".join(texts)
        # `float` would accept 1_0, drop the zeros of 007, and misread a thousands mark.
        if "_" in whole or _ZERO_FIRST.search(whole) or (not decimal and "." in whole):
            return Cells.of_texts(texts)
        plain = texts
        if decimal and (decimal == "," or "," in whole) and whole.count("\0") == len(texts):
            self.is_plain &= ("," if decimal == "." else ".") not in whole
            plain = without_thousands(whole, decimal)[1:].split("\0")
        values = array("d")
        known: dict[str, float] = {}
        remaining = map(float, map(known.get, plain, plain))
        while len(values) < len(texts):
            try:
                values.extend(remaining)  # This keeps what it had added before an error.
            except ValueError:
                self.is_plain = False
                value = parse_number(texts[len(values)].strip(), decimal) if decimal else math.nan
                known[plain[len(values)]] = value
                values.append(value)
        numbers = np.frombuffer(values)
        odd = ~(np.abs(numbers) < 10.0**EXACT_DIGITS)
        return Cells.mixed(numbers, odd, map(texts.__getitem__, np.flatnonzero(odd).tolist()))


def _head(rows: Iterator[Row], skipped: int) -> list[Row]:
    head, full, cells = list(islice(rows, skipped)), 0, 0
    for row in rows:
        head.append(row)
        if extent(row):
            full, cells = full + 1, cells + len(row)
        if full >= HEAD_ROWS or (full > 20 and cells > 25 * CELLS_TO_JUDGE):
            break
    if not full:
        below = f" below row {skipped}. Skip fewer rows" if skipped else ". Check the file"
        raise Refusal(f"There is no data{below}.")
    return head


def _samples(rows: list[Row], width: int) -> list[set[str]]:
    rows = rows[:: len(rows) * width // CELLS_TO_JUDGE + 1] if len(rows) > 3 else rows
    cells = ({row[at].strip() for row in rows if at < len(row)} for at in range(width))
    return [{word for word in words if not is_blank(word)} for words in cells]


def _mostly_numbers(words: Sequence[str] | set[str]) -> bool:
    some = sorted(words)[:: len(words) // 40 + 1]
    return sum(map(is_number, some)) > 0.6 * len(some)


def _voted_decimal(columns: Sequence[Sequence[str] | set[str]]) -> DecimalMark | None:
    points, commas, _ = decimal_votes(chain.from_iterable(columns))
    return None if points == commas else "." if points > commas else ","


def choose_decimal(columns: Sequence[Sequence[str]], request: Request) -> tuple[DecimalMark, str]:
    """The mark that the columns' distinct words use and, if they leave it open, an example."""
    columns = [[word for word in words[:100_000] if not is_blank(word)] for words in columns]
    columns = [words for words in columns if _mostly_numbers(words)]
    if decimal := _voted_decimal(columns):
        return decimal, ""
    example = decimal_votes(chain.from_iterable(columns))[2]
    separator, trained = request.reading.separator, request.trained
    if trained.decimal and separator in (None, trained.separator):
        return trained.decimal, ""
    if not example or (separator == "," and "." in example):
        return ".", ""
    if "." in example:
        return ".", example if separator == ";" else ""
    return "," if separator == ";" else ".", example


def _layout_notes(head: list[Row], layout: Layout) -> list[str]:
    notes = []
    if title := [cell for row in head[: layout.skip_rows] for cell in row if cell.strip()]:
        rows = counted(layout.skip_rows, "row")
        notes.append(f"Skipped {rows} above the table, starting with {quoted(title[0])}.")
    if layout.units:
        units = listed([cell for cell in layout.units if cell], 3)
        notes.append(f"Skipped the row below the names, which holds units such as {units}.")
    return notes


def _unwritten_names(
    head: list[Row], layout: Layout, request: Request, notes: list[str]
) -> list[str]:
    """New rows without a header take the training file's names, if their number fits."""
    used = max(map(extent, head[layout.first_data_row :]))
    for names in request.layouts:
        if used <= len(names) <= layout.width:
            if request.trained.header:
                notes.append("There is no header, so the columns were taken in training's order.")
            return [*names, *[""] * (layout.width - len(names))]
    if request.layouts:
        raise Refusal(
            f"These rows have no header and {counted(layout.width, 'column')}, but training had "
            f"{len(request.layouts[0])}: {listed(request.layouts[0], 20)}. Add a row of names."
        )
    return [""] * layout.width


def _without_margins(columns: dict[str, Cells], layout: Layout, keep_all: bool) -> dict[str, Cells]:
    """Drop columns with neither a name nor a cell, such as a comma at each line's end makes."""
    empty = [cells.numbers is None and not any(cells.words) for cells in columns.values()]
    if layout.header:
        rest = zip(columns.items(), layout.header, empty, strict=True)
        return dict(column for column, name, is_empty in rest if name or not is_empty)
    if keep_all:
        return columns
    inner = list(columns.values())[empty.index(False) : len(empty) - empty[::-1].index(False)]
    return dict(zip(distinct_names([""] * len(inner)), inner, strict=True))
