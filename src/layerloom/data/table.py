"""A table whose columns have been understood as numbers, categories, dates or text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from layerloom.data.cells import Cells, Words
from layerloom.data.dates import date_text
from layerloom.data.findings import counted, listed, quoted
from layerloom.data.numbers import number_text
from layerloom.data.reading import DateOrder, Reading
from layerloom.data.recipe import ColumnChoice, Kind
from layerloom.data.tables.grid import Grid, loosely
from layerloom.engine.ops import Array
from layerloom.errors import Refusal

ROWS_FOR_HISTOGRAM = 100_000


class Histogram(NamedTuple):
    counts: Array
    labels: list[str]
    """A range of values for each bar, or the commonest levels."""


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: Array
    """Numbers, or days since 1970, with NaN for missing; or places in `levels`, with -1."""
    cells: Cells
    levels: Sequence[str] = ()
    """Of a category, in natural order; of a text, as first met."""
    mean: float | None = None
    """If the cells are numbers, whatever the kind."""
    missing_words: Mapping[str, int] = field(default_factory=dict)
    """The words, such as NA, that were read as missing, and how many cells hold each."""
    odd: Mapping[str, int] = field(default_factory=dict)
    """Likewise for cells that are no number (or no date), and so count as missing."""
    respelt: Mapping[str, str] = field(default_factory=dict)
    """Rarer spellings of a level, such as MALE, and the level that each was read as."""
    date_order: DateOrder | None = None
    """Set if the dates are written like 01/02/2024."""
    doubtful_date: str = ""
    """One of them, if nothing settles that order."""
    choice: ColumnChoice | None = None
    """What the user had said when the cells were read."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "date")

    @cached_property
    def is_missing(self) -> Array:
        return np.asarray(np.isnan(self.values) if self.is_numeric else self.values < 0)

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(self.is_missing))

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.values[~self.is_missing]) if self.is_numeric else self.levels)

    @cached_property
    def lowest(self) -> float:
        """Of a number or a date; NaN if all are missing."""
        return float(np.fmin.reduce(self.values))

    @cached_property
    def highest(self) -> float:
        return float(np.fmax.reduce(self.values))

    @property
    def is_constant(self) -> bool:
        """Whether the cells that are not missing are all the same."""
        return self.lowest == self.highest if self.is_numeric else len(self.levels) == 1

    @property
    def odd_note(self) -> str:
        count, kind = sum(self.odd.values()), self.kind
        fate = f"is not a {kind} and counts" if count == 1 else f"are not {kind}s and count"
        examples = listed(list(self.odd), 8)
        return f"In {quoted(self.name)}, {counted(count, 'cell')} {fate} as missing: {examples}."

    @cached_property
    def _level_texts(self) -> Array:
        levels = self.levels or [""]
        return (levels if isinstance(levels, Words) else Words(levels)).array

    def raw(self, rows: Array | slice = slice(None)) -> Array:
        """These rows as an encoder takes them: numbers, or strings with "" for missing."""
        values = self.values[rows]
        if self.is_numeric:
            return np.asarray(values)
        texts = self._level_texts[values]
        texts[values < 0] = ""
        return np.asarray(texts)

    def text(self, row: int) -> str:
        """A cell for people to read. A missing or odd one is shown as it was written."""
        value = self.values[row]
        if not self.is_missing[row]:
            return self._value_text(value) if self.is_numeric else self.levels[value]
        cells = self.cells
        if cells.codes is not None and cells.codes[row] >= 0:
            return str(cells.words[cells.codes[row]])
        return "" if cells.numbers is None else number_text(cells.numbers[row])

    def texts(self, rows: Array | slice = slice(None)) -> list[str]:
        """`text` of many rows. Whatever the file had, numbers and dates are 0.5 and 2024-02-13."""
        raw = self.raw(rows).tolist()
        texts = (
            list(map(date_text if self.kind == "date" else number_text, raw))
            if self.is_numeric
            else raw
        )
        if self.missing:
            places = np.flatnonzero(self.is_missing[rows])
            for place, row in zip(places.tolist(), np.arange(len(self))[rows][places], strict=True):
                texts[place] = self.text(row)
        return texts

    def _value_text(self, value: float) -> str:
        return date_text(value) if self.kind == "date" else number_text(value)

    def histogram(self, bars: int = 12) -> Histogram:
        """Of a long column, this counts evenly spaced rows."""
        step = len(self) // ROWS_FOR_HISTOGRAM + 1
        values = self.values[::step][~self.is_missing[::step]]
        if not self.is_numeric:
            counts = np.bincount(values, minlength=len(self.levels))
            shown = np.sort(np.argsort(-counts, kind="stable")[:bars])
            return Histogram(counts[shown], [self.levels[place] for place in shown])
        distinct, counts = np.unique(values, return_counts=True)
        if len(distinct) <= bars:
            return Histogram(counts, [self._value_text(value) for value in distinct])
        edges = np.linspace(distinct[0], distinct[-1], bars + 1)
        ends = [date_text(edge)[:10] if self.kind == "date" else f"{edge:.4g}" for edge in edges]
        labels = [f"{ends[bar]} to {ends[bar + 1]}" for bar in range(bars)]
        return Histogram(np.histogram(values, edges)[0], labels)


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    reading: Reading = field(default_factory=Reading)
    """How the file was read: the user's choices, and guesses for the rest."""
    sheets: tuple[str, ...] = ()
    """All the sheets, if the file is a workbook."""
    notes: tuple[str, ...] = ()
    """What reading had to skip or assume, a sentence each."""
    fingerprint: str = ""
    doubtful_number: str = ""
    """A number such as 1,234, if nothing in the file says what its mark means."""
    declared: Mapping[str, Kind] = field(default_factory=dict)
    """Kinds that the file itself states."""
    test: Grid | None = None
    """A separate test file. It has no say in the columns' kinds."""

    def __len__(self) -> int:
        return len(self.columns[0])

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Column:
        if name not in self:
            raise Refusal(
                f"There is no column {quoted(name)}. Choose from {listed(self.names, 20, 'or')}."
            )
        return self._by_name[name]

    def real_name(self, name: str) -> str:
        """The column's own spelling of a name whose case or spacing may differ."""
        alike = [] if name in self else [own for own in self.names if loosely(own) == loosely(name)]
        return self[alike[0] if len(alike) == 1 else name].name

    def cell(self, row: int, column: int) -> str:
        return self.columns[column].text(row)

    def texts(self, rows: Array | slice = slice(None)) -> dict[str, list[str]]:
        return {column.name: column.texts(rows) for column in self.columns}
