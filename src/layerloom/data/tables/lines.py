"""Cutting delimited text into cells: row by row or, where it is regular, a block at a time."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

import numpy as np

from layerloom.data.reading import SPACES, DecimalMark
from layerloom.engine.ops import Array
from layerloom.errors import Refusal

Row = list[str]
Block = list[Array | list[str]]
"""Some rows, column by column: numbers, or the cells' texts."""

LETTERS_PER_BLOCK = 1_000_000
LEAST_LINES_PER_BLOCK = 1000
LINES_HELD_BACK = 40
"""The last lines always go row by row, since they may be remarks."""

_NO_SEPARATOR = "\x1f"
_END = "\x1e"
"""Added as a last line. If it comes back inside a cell, a quote was never closed."""
_WIDE_GAP = re.compile(r"[ \t]{2,}")
_SWAP_MARKS = bytes.maketrans(b".,", b",.")


@dataclass(frozen=True)
class Dialect:
    separator: str | None
    quote: str = '"'
    escape: str | None = None
    """What comes before a quote inside a cell, if the quote is not doubled."""
    wide_gaps: bool = False
    """Whether it takes two spaces, or a tab, to separate cells."""

    def split(self, lines: Iterable[str]) -> Iterator[Row]:
        separator = self.separator
        if self.wide_gaps:
            separator = "\t"
            lines = (_WIDE_GAP.sub("\t", line.strip(" \t\n")) + "\n" for line in lines)
        elif separator == SPACES:
            lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter=separator or _NO_SEPARATOR,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )


class Lines:
    """`rows` and `block` both take the next lines of the text, so they can be used in turn."""

    def __init__(self, first: list[str], text: TextIO, dialect: Dialect) -> None:
        self._ahead, self._text, self._dialect = deque(first), text, dialect
        self._ended = False
        self._rows_read = 0

    def rows(self) -> Iterator[Row]:
        try:
            for row in self._dialect.split(self._lines()):
                if self._ended and row == [_END]:
                    return
                if self._ended:
                    break
                self._rows_read += 1
                yield row
        except csv.Error:
            pass
        raise Refusal(
            f"A cell in row {self._rows_read + 1:,} never ends: a quote is not closed, or the cell "
            f"is longer than {csv.field_size_limit():,} characters. Mend that row."
        )

    def _lines(self) -> Iterator[str]:
        while line := self._ahead.popleft() if self._ahead else self._text.readline():
            yield line
        self._ended = True
        yield _END

    def block(self, plain: Sequence[bool], decimal: DecimalMark | None) -> Block | None:
        """The next rows, if each is one line with a plain number in all the `plain` columns.

        NumPy then makes no Python object for those cells, which is what takes the time. If the
        rows are not so, they are left for `rows`.
        """
        unusual = self._dialect.escape or self._dialect.wide_gaps
        if len(self._ahead) > LINES_HELD_BACK or unusual or not any(plain):
            return None
        lines = [*self._ahead, *self._text.readlines(LETTERS_PER_BLOCK)]
        while len(lines) < LEAST_LINES_PER_BLOCK and (line := self._text.readline()):
            lines.append(line)
        block = self._parse(lines[:-LINES_HELD_BACK], plain, decimal)
        self._ahead = deque(lines[-LINES_HELD_BACK:] if block else lines)
        self._rows_read += len(block[0]) if block else 0
        return block

    def _parse(
        self, lines: list[str], plain: Sequence[bool], decimal: DecimalMark | None
    ) -> Block | None:
        separator, quote = self._dialect.separator or _NO_SEPARATOR, self._dialect.quote
        text, swapped = "".join(lines), decimal == ","
        spaced = separator != SPACES and quote in text and f"{separator} {quote}" in text
        if not text.strip() or spaced or lines[-1].count(quote) % 2 or "\0" in text:
            return None
        if swapped:
            separator, lines = _swap(separator), _swap(text).removesuffix("\n").split("\n")
        kinds = [(f"c{at}", float if is_plain else object) for at, is_plain in enumerate(plain)]
        try:
            delimiter = None if separator == SPACES else separator
            # Between the lines of a generator, unlike those of a list, the window gets its turn.
            found = np.loadtxt(
                (line for line in lines), kinds, None, delimiter, quotechar=quote, ndmin=1
            )
        except ValueError:
            return None
        if len(found) != len(lines):
            return None
        block: Block = []
        for name, kind in kinds:
            if kind is object:
                texts = found[name].tolist()
                block.append(_swap("\0".join(texts)).split("\0") if swapped else texts)
            elif decimal or not np.any(found[name] > np.floor(found[name])):
                block.append(found[name].copy())
            else:
                return None  # Until the decimal mark is known, 1.234 must stay as written.
        return block


def _swap(text: str) -> str:
    """Points for commas and commas for points, since NumPy knows only the decimal point."""
    return text.encode().translate(_SWAP_MARKS).decode()
