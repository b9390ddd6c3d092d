"""From rows of text, whichever format they came in, to columns of cells."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from layerloom.data.cells import Cells, joined
from layerloom.data.findings import counted, listed, quoted
from layerloom.data.numbers import EXACT_DIGITS, decimal_votes, is_code, is_number, parse_number
from layerloom.data.reading import SPACES, DecimalMark
from layerloom.data.tables.grid import Grid, Request, check_size, distinct_names
from layerloom.data.tables.layout import (
    COMMENT_MARKS,
    Layout,
    Row,
    extent,
    find_layout,
    is_blank,
    is_value,
)
from layerloom.errors import Refusal

HEAD_ROWS = 500
CELLS_PER_PART = 20_000
"""Few enough to stay in the processor's cache."""
CELLS_TO_JUDGE = 20_000
_ZERO_FIRST = re.compile(r"\x000\d")
_SUMS = re.compile(r"(grand )?totals?|sum|summe|gesamt|mean|average", re.IGNORECASE)
_REMARK = re.compile(r"(sources?|notes?|quelle|generated|exported)\b|[#*©]", re.IGNORECASE)


def grid_of_rows(rows: Iterator[Row], request: Request, report: Callable[[int], None]) -> Grid:
    """`report` is called often with the number of cells read so far."""
    head = _head(rows, request.reading.skip_rows or 0)
    layout = find_layout(head, request)
    check_size(0, layout.width)
    sample = [row for row in head[layout.first_data_row :] if len(row) >= layout.width - 1]
    samples = _samples(sample, layout.width)
    numeric = [_mostly_numbers(words) for words in samples]
    decimal = request.reading.decimal or _voted_decimal(
        [words for words, is_numeric in zip(samples, numeric, strict=True) if is_numeric]
    )
    notes = _layout_notes(head, layout)
    names = (
        distinct_names(layout.header)
        if layout.header
        else _unwritten_names(head, layout, request, notes)
    )
    convert = [
        is_numeric and name not in request.as_text and not any(map(is_code, words))
        for name, is_numeric, words in zip(names, numeric, samples, strict=True)
    ]

    body = _Body(chain(head[layout.first_data_row :], rows), layout, request.reading.separator)
    del head, sample, samples
    parts: list[list[Cells]] = [[] for _ in names]
    count = 0
    for part in body.parts():
        flat = list(chain.from_iterable(part))
        for at, column in enumerate(parts):
            texts = flat[at :: layout.width]
            column.append(_as_numbers(texts, decimal) if convert[at] else Cells.of_texts(texts))
        count += len(part)
        check_size(count, layout.width)
        report(count * layout.width)
    if not count:
        raise Refusal("There is a row of names but no data below it. Check the file.")

    parts.reverse()  # Each column's parts are freed as soon as they are joined.
    columns = {name: joined(parts.pop()) for name in names}
    columns = _without_margins(columns, layout, keep_all=bool(request.layouts))
    doubtful = ""
    if not decimal:
        decimal, doubtful = choose_decimal([cells.words for cells in columns.values()], request)
    reading = request.reading.changed(
        decimal=decimal, header=layout.header is not None, skip_rows=layout.skip_rows
    )
    return Grid(columns, reading, (*notes, *body.notes()), doubtful_number=doubtful)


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


def _as_numbers(texts: list[str], decimal: DecimalMark | None) -> Cells:
    """Cells in which all that is surely a number has become one."""
    whole = "\0" + "\0".join(texts)
    # `float` is fast, but it would accept 1_0, drop the zeros of 007 and misread a thousands mark.
    if "_" in whole or _ZERO_FIRST.search(whole) or (not decimal and "." in whole):
        return Cells.of_texts(texts)
    plain = texts
    if decimal == "," and whole.count("\0") == len(texts):
        plain = whole[1:].replace(".", "?").replace(",", ".").split("\0")
    values: list[float] = []
    remaining = map(float, plain)
    while len(values) < len(texts):
        try:
            values.extend(remaining)  # This keeps what it had added before an error.
        except ValueError:
            word = texts[len(values)].strip()
            values.append(parse_number(word, decimal) if decimal and word else math.nan)
    numbers = np.array(values)
    odd = ~(np.abs(numbers) < 10.0**EXACT_DIGITS)
    return Cells.mixed(numbers, odd, (texts[at] for at in np.flatnonzero(odd).tolist()))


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
            return distinct_names([*names, *[""] * (layout.width - len(names))])
    if request.layouts:
        raise Refusal(
            f"These rows have no header and {counted(layout.width, 'column')}, but training had "
            f"{len(request.layouts[0])}: {listed(request.layouts[0], 20)}. Add a row of names."
        )
    return distinct_names([""] * layout.width)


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


class _Body:
    """The data rows, all of one length, without blank rows, comments and closing remarks."""

    def __init__(self, rows: Iterator[Row], layout: Layout, separator: str | None) -> None:
        self._rows, self._layout, self._separator = rows, layout, separator
        self._passed = layout.first_data_row
        self._short: list[int] = []
        self._skipped: list[str] = []

    def parts(self) -> Iterator[list[Row]]:
        size = max(200, CELLS_PER_PART // self._layout.width)
        part = list(islice(self._rows, size))
        while part:
            following = list(islice(self._rows, size))
            if len(following) < size:
                part, following = self._without_foot(part + following), []
            if tidy := part if self._is_regular(part) else list(self._mended(part)):
                yield tidy
            self._passed += len(part)
            part = following

    def _is_regular(self, part: list[Row]) -> bool:
        if set(map(len, part)) != {self._layout.width} or self._layout.header in part:
            return False
        return all(row[0].strip() or extent(row) for row in part)

    def _mended(self, part: list[Row]) -> Iterator[Row]:
        width, header = self._layout.width, self._layout.header
        for number, row in enumerate(part, self._passed + 1):
            used = extent(row)
            if not used:
                continue
            comment = len(row) != width and row[0].lstrip().startswith(COMMENT_MARKS)
            if comment or (row == header and not any(map(is_value, row))):
                self._skipped.append(row[0])
                continue
            if used > width or (len(row) < width and self._separator == SPACES):
                raise Refusal(
                    f"Row {number:,}, which starts {quoted(row[0])}, has {counted(used, 'cell')} "
                    f"where the table has {counted(width, 'column')}. Mend that row, putting "
                    "quotes round any cell that holds the separator, or choose another separator."
                )
            if len(row) < (extent(header) if header else width):
                self._short.append(number)
            yield row[:width] + [""] * (width - len(row))

    def _without_foot(self, part: list[Row]) -> list[Row]:
        """Drop a source, a remark or a row of totals from the table's end."""
        end = len(part)
        for at in range(len(part) - 1, max(0, len(part) - 30), -1):
            if not extent(part[at]):
                continue
            if not self._is_foot(part, at):
                break
            end = at
        self._skipped += [row[0] for row in part[end:] if extent(row)]
        return part[:end]

    def _is_foot(self, part: list[Row], at: int) -> bool:
        row, layout = part[at], self._layout
        first = row[0].strip()
        if is_blank(first) or is_value(first) or layout.width == 1:
            return False
        if any(other and other[0].strip() == first for other in part[:at]):
            return False
        if _SUMS.fullmatch(first.rstrip(":")):
            return True
        if any(is_value(cell.strip()) for cell in row) and not _REMARK.match(first):
            return False
        alone, apart = extent(row) == 1, not extent(part[at - 1])
        if len(row) != layout.width:
            return alone or apart or bool(_REMARK.match(first))
        return alone and (apart or layout.first_column_has_values or bool(_REMARK.match(first)))

    def notes(self) -> Iterator[str]:
        if self._skipped:
            yield (
                f"Skipped {counted(len(self._skipped), 'row')} of remarks, totals or repeated "
                f"names, starting with {quoted(self._skipped[0])}."
            )
        if self._short:
            yield (
                f"Cells are absent from {counted(len(self._short), 'row')}, first row "
                f"{self._short[0]:,}; the last columns count as missing there."
            )
