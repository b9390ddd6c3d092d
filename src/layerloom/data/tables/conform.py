"""Reading another file's columns so that they mean what training's meant."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from layerloom.data.cells import Cells
from layerloom.data.findings import listed, quoted
from layerloom.data.numbers import number_text, parse_number
from layerloom.data.reading import DateOrder, DecimalMark
from layerloom.data.recipe import ColumnChoice, Kind
from layerloom.data.table import Column
from layerloom.data.tables.grid import Grid, loosely
from layerloom.data.tables.kinds import Habits, plain_spelling, read_column
from layerloom.data.tables.missing import usual_among
from layerloom.errors import Refusal


@dataclass(frozen=True)
class Expected:
    """What a column was in training."""

    name: str
    kind: Kind
    levels: Sequence[str] = ()
    missing: tuple[str, ...] = ()
    date_order: DateOrder | None = None

    @staticmethod
    def like(column: Column) -> "Expected":
        missing = (*column.missing_words, *(column.choice.missing if column.choice else ()))
        return Expected(column.name, column.kind, column.levels, missing, column.date_order)


class Conformer:
    """Finds training's columns in a grid, and gathers notes on what it had to assume."""

    def __init__(self, grid: Grid, names: Iterable[str]) -> None:
        self._grid = grid
        self.notes = list(grid.notes)
        if example := grid.doubtful_number:
            value = number_text(parse_number(example, grid.reading.decimal or "."))
            self.notes.append(f"The mark in {quoted(example)} is in doubt; it was read as {value}.")
        names = list(names)
        self.found = {name: name for name in names if name in grid.columns}
        """By its name in training, each column's name in the grid."""
        spare = {loosely(name): name for name in grid.columns if name not in self.found}
        for name in names:
            if name not in self.found and loosely(name) in spare:
                self.found[name] = spare.pop(loosely(name))

    def require(self, names: Iterable[str], subject: str) -> None:
        if absent := [name for name in dict.fromkeys(names) if name not in self.found]:
            one = len(absent) == 1
            raise Refusal(
                f"{subject} lacks the column{'' if one else 's'} {listed(absent, 20)}, which the "
                f"model needs. Add {'it' if one else 'them'}; cells may be left empty."
            )

    def read(self, expected: Expected, unused: bool = False) -> Column:
        """An absent column is all missing."""
        name, grid = expected.name, self._grid
        cells = (
            grid.columns[self.found[name]]
            if name in self.found
            else Cells.of_texts([""] * len(grid))
        )
        # Whether NA is missing was settled by training, not by these rows.
        kept = tuple(sorted(usual_among(expected.levels)))
        usual = sorted(usual_among(cells.words).difference(kept))
        choice = ColumnChoice(name=name, missing=(*expected.missing, *usual), kept=kept, exact=True)
        habits = Habits(grid.reading.decimal or ".", grid.reading.date_order or expected.date_order)
        column = read_column(name, cells, expected.kind, choice, habits)
        notes = [column.odd_note] if column.odd else []
        if column.doubtful_date:
            order = str(column.date_order).replace("_", " ")
            notes.append(
                f"No date in {quoted(name)} settles whether the day or the month comes first, so "
                f"{quoted(column.doubtful_date)} was read {order}."
            )
        if not column.is_numeric:
            column, changes = _respelt(column, expected.levels, habits.decimal)
            if changes:
                notes.append(
                    f"In {quoted(name)}, training had no {listed(list(changes), 3, 'or')}, so its "
                    f"{listed(list(changes.values()), 3)} stood in."
                )
        self.notes += [] if unused else notes
        return column


def _respelt(
    column: Column, known: Sequence[str], decimal: DecimalMark
) -> tuple[Column, dict[str, str]]:
    """Give training's spelling to levels that differ only in case, a full stop or as 1.0 from 1."""
    exact = set(known)
    if exact.issuperset(column.levels):
        return column, {}
    alike: dict[str | float, str | None] = {}
    for level in known:
        key = essence(level, ".")
        alike[key] = None if key in alike else level
    found = {
        level: alike.get(essence(level, decimal)) for level in column.levels if level not in exact
    }
    changes = {level: match for level, match in found.items() if match is not None}
    merged = Cells.of_texts(changes.get(level, level) for level in column.levels)
    assert merged.codes is not None
    values = np.append(merged.codes, np.int32(-1))[column.values]
    worded = {old: new for old, new in changes.items() if isinstance(essence(old, decimal), str)}
    return replace(column, values=values, levels=tuple(merged.words)), worded


def essence(level: str, decimal: DecimalMark) -> str | float:
    number = parse_number(level, decimal) if len(level) <= 15 else math.nan
    return plain_spelling(level) if math.isnan(number) else number
