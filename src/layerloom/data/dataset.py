"""Data that is ready to train on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from layerloom.data.encoding import Classes, Encoder, Raw
from layerloom.data.findings import Finding
from layerloom.data.preparing.examples import Examples
from layerloom.data.recipe import Recipe, Role
from layerloom.data.table import Table
from layerloom.engine.ops import FLOAT, Array


@dataclass(frozen=True, eq=False)
class Samples:
    """What the trainer reads. Rows are picked by index, so no part is ever copied."""

    x: Array
    """One sample per row, in its source type. Rows may overlap, as sliding windows do."""
    y: Array | None
    """int32 class numbers, or scaled float32 numbers, per row. None asks for the input back."""
    train: Array
    validation: Array
    centre: float = 0.0
    spread: float = 1.0
    """The network sees `(x - centre) / spread`, so pixels can stay whole numbers until batched."""

    def inputs(self, rows: Array) -> Array:
        return ((np.asarray(self.x[rows], np.float64) - self.centre) / self.spread).astype(FLOAT)


@dataclass(frozen=True, eq=False)
class Dataset:
    recipe: Recipe
    encoder: Encoder
    samples: Samples
    test: Array
    """Rows of `samples` that neither training nor early stopping ever sees."""
    raw: Callable[[Array], Raw]
    """The given rows of `samples` as the user had them, before encoding."""
    fingerprint: str
    """Changes when the data's contents do."""
    findings: tuple[Finding, ...] = ()
    source: object = None
    """What `load.read` gave. It can be prepared again with another recipe."""
    settled: Recipe | None = None
    """The recipe with its guesses filled in: targets, task, split, window and so on."""
    table: Table | None = None
    """The table behind the samples, with the chosen kinds. A test file's rows come last."""
    origin: Array | None = None
    """For each row of `samples`, its row in `table`. For a series, that is the row forecast."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    examples: Examples | None = None
    """Which rows of `table` make each sample."""

    @property
    def history(self) -> dict[str, Array]:
        """For a series, its inputs and times in order, up to the last target: see `forecast`."""
        return self.examples.history() if self.examples is not None else {}

    def cells(self, rows: Array) -> dict[str, list[str]]:
        """Every column of the table behind these rows of `samples`, as text. Empty if no table."""
        if self.table is None:
            return {}
        return self.table.texts(rows if self.origin is None else self.origin[rows])

    def truth(self, rows: Array) -> Array:
        """The right answers for these rows of `samples`, in the form that `Model.predict` gives."""
        y, target = self.samples.y, self.encoder.target
        if y is None:
            return self.samples.inputs(rows)
        if isinstance(target, Classes):
            return np.asarray(np.array(target.names, object)[y[rows]])
        if self.table is not None and self.origin is not None and self.settled:
            columns = [self.table[name] for name in self.settled.targets]
            return np.stack([column.values[self.origin[rows]] for column in columns], axis=-1)
        return target.decode(y[rows])
