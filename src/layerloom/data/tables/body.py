"""A table's data rows, without blank rows, comments and closing remarks."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from layerloom.data.findings import counted, quoted
from layerloom.data.reading import SPACES
from layerloom.data.tables.layout import COMMENT_MARKS, Layout, extent, is_blank, is_value
from layerloom.data.tables.lines import Block, Row
from layerloom.errors import Refusal

CELLS_PER_PART = 20_000
"""Few enough to stay in the processor's cache."""
MOST_FOOT_ROWS = 30
_SUMS = re.compile(r"(grand )?totals?|sum|summe|gesamt", re.IGNORECASE)
_SUMMARY = re.compile(
    r"(mean|average|avg|mittelwert|median|min(imum)?|max(imum)?|sd|std?\.? ?(dev)?|count)\.?:?",
    re.IGNORECASE,
)
_REMARK = re.compile(r"(sources?|notes?|quelle|generated|exported)\b|[#*©`]", re.IGNORECASE)


class Body:
    def __init__(self, layout: Layout, separator: str | None) -> None:
        self._layout, self._separator = layout, separator
        self._passed = layout.first_data_row
        self._short: list[int] = []
        self._skipped: list[str] = []

    def blocks(
        self, first: list[Row], rows: Iterator[Row], whole_block: Callable[[], Block | None]
    ) -> Iterator[Block]:
        """`whole_block` may hand over the next rows ready cut, but never the last."""
        size = max(2 * MOST_FOOT_ROWS, CELLS_PER_PART // self._layout.width)
        part = first
        while len(following := list(islice(rows, size))) == size:
            yield from self._columns(part)
            part = following
            while block := whole_block():
                yield from self._columns(part)
                part = []
                self._passed += len(block[0])
                yield block
        yield from self._columns(self._without_foot(part + following))

    def _columns(self, part: list[Row]) -> Iterator[Block]:
        width = self._layout.width
        flat = list(chain.from_iterable(part if self._is_regular(part) else self._mended(part)))
        self._passed += len(part)
        if flat:
            yield [flat[at::width] for at in range(width)]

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
        # A sheet's table may start in a later column. The empty ones go to the back, for now.
        used = (
            at for at in range(self._layout.width) if any(any(row[at : at + 1]) for row in part)
        )
        margin = next(used, 0)
        rows, end = [row[margin:] + row[:margin] for row in part], len(part)
        for at in range(len(rows) - 1, max(0, len(rows) - MOST_FOOT_ROWS), -1):
            if not extent(rows[at]):
                continue
            if not self._is_foot(rows, at):
                break
            end = at
        self._skipped += [row[0] for row in rows[end:] if extent(row)]
        return part[:end]

    def _is_foot(self, part: list[Row], at: int) -> bool:
        row, layout = part[at], self._layout
        first = row[0].strip()
        if is_blank(first) or is_value(first) or layout.width == 1:
            return False
        if any(other and other[0].strip() == first for other in part[:at]):
            return False
        if _SUMS.fullmatch(first.rstrip(":")) or self._is_summary(part, at):
            return True
        if any(is_value(cell.strip()) for cell in row) and not _REMARK.match(first):
            return False
        alone, apart = extent(row) == 1, not extent(part[at - 1])
        if len(row) != layout.width:
            return alone or apart or bool(_REMARK.match(first))
        return alone and (apart or layout.first_column_has_values or bool(_REMARK.match(first)))

    def _is_summary(self, part: list[Row], at: int) -> bool:
        """Average may be a grade and Max a name, so the row must also stand out from the data."""
        top = at + 1
        while top > 1 and part[top - 1] and _SUMMARY.fullmatch(part[top - 1][0].strip()):
            top -= 1
        if top > at:
            return False
        gaps = [
            sum(is_blank(cell.strip()) for cell in row) for row in (part[at], *part[:top][-30:])
        ]
        averages = part[top][0].strip().lower().startswith(("mean", "av"))
        emptier = averages and gaps[0] > max(gaps[1:])
        return self._layout.first_column_has_values or not extent(part[top - 1]) or emptier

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
