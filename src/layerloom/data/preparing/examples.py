"""Which rows of a table make each sample."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from layerloom.data.encoding import Raw
from layerloom.data.recipe import Recipe
from layerloom.data.series import carried_forward
from layerloom.data.table import Column, Table
from layerloom.engine.ops import Array


@dataclass(frozen=True, eq=False)
class Examples:
    """A sample is one row or, in a series, one row's target with the rows before it as input."""

    table: Table
    recipe: Recipe
    """With its guesses filled in."""
    inputs: list[Column]
    order: Array
    """The table's rows, earliest first in a series."""
    places: Array
    """For each sample, where its target's row comes in `order`."""
    _filled: dict[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.places)

    @property
    def window(self) -> int:
        return self.recipe.window or 0

    @cached_property
    def origin(self) -> Array:
        return np.asarray(self.order[self.places])

    @property
    def latest_rows(self) -> Array:
        return np.asarray(self.order[self.places - 1])

    def input_rows(self, samples: Array | slice) -> Array:
        """The table's rows that the samples read, as (samples,) or (samples, window)."""
        if not self.window:
            return np.asarray(self.origin[samples])
        return np.asarray(self.order[self.places[samples][..., None] + np.arange(-self.window, 0)])

    def rows_seen_by(self, samples: Array) -> Array:
        if not self.window:
            return np.asarray(self.origin[samples])
        places = self.places[samples]
        return self.order[places.min() - self.window : places.max() + 1]

    def filled(self, column: Column) -> Array:
        """A column's numbers. In a series, a gap takes the value before it."""
        if not (self.window and column.missing and column.kind == "number"):
            return column.values
        if column.name not in self._filled:
            values = column.values.copy()
            values[self.order] = carried_forward(values[self.order])
            self._filled[column.name] = values
        return self._filled[column.name]

    def raw_column(self, column: Column, samples: Array) -> Array:
        return self._raw_rows(column, self.input_rows(samples))

    def _raw_rows(self, column: Column, rows: Array) -> Array:
        return np.asarray(self.filled(column)[rows] if column.is_numeric else column.raw(rows))

    def raw(self, samples: Array) -> Raw:
        return {column.name: self.raw_column(column, samples) for column in self.inputs}

    def history(self) -> dict[str, Array]:
        if not self.window:
            return {}
        rows, clock = self.order[: self.places[-1] + 1], self.recipe.split_column
        columns = [*self.inputs, self.table[clock]] if clock else self.inputs
        return {column.name: self._raw_rows(column, rows) for column in columns}
