"""What a network answers everywhere, when it has only one or two inputs."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from layerloom.analysis.inside.watched import Part, Watched, spread_out
from layerloom.data.encoding import InputColumn, Reconstruction, TableInputs
from layerloom.data.steps import LookUp
from layerloom.engine.ops import Array
from layerloom.training.records import Weights

MOST_POINTS = 600
MOST_UNITS = 24
NUMBERS_AT_ONCE, MOST_OPERATIONS = 1_000_000, 4_000_000_000


@dataclass(frozen=True)
class Side:
    """One input as an axis. A category's levels lie at 0, 1, 2, …"""

    name: str
    low: float
    high: float
    levels: tuple[str, ...] = ()
    is_date: bool = False

    def middles(self, cells: int) -> Array:
        return self.low + (np.arange(cells) + 0.5) * (self.high - self.low) / cells

    def raw(self, places: Array) -> Array:
        return np.array(self.levels, object)[places.round().astype(int)] if self.levels else places


@dataclass(frozen=True)
class Scatter:
    places: Array
    """(rows, inputs)."""
    answers: Array
    """Class numbers, or (rows, targets) in the user's units."""


def input_count(watched: Watched) -> int:
    """How many columns or numbers make up a sample, or 0 if a surface would make no sense."""
    inputs = watched.encoder.inputs
    if not watched.dataset or isinstance(watched.encoder.target, Reconstruction):
        return 0
    if len(inputs.shape) > 1 or len(watched.graph.output.shape) > 1:
        return 0
    return len(inputs.columns) if isinstance(inputs, TableInputs) else inputs.shape[0]


class Plane:
    """The space that the inputs span, with the training and validation rows placed in it."""

    def __init__(self, watched: Watched) -> None:
        self._watched = watched
        samples, inputs = watched.data.samples, watched.encoder.inputs
        self._columns = inputs.columns if isinstance(inputs, TableInputs) else ()
        self.train = self._scatter(spread_out(samples.train, MOST_POINTS))
        self.validation = self._scatter(spread_out(samples.validation, MOST_POINTS // 4))
        places = np.concatenate([self.train.places, self.validation.places])
        self.sides = [self._side(number, along) for number, along in enumerate(places.T)]
        self._grids: dict[int, Array] = {}

    def _scatter(self, rows: Array) -> Scatter:
        data = self._watched.data
        raw, y = data.raw(rows), data.samples.y
        assert y is not None
        if isinstance(raw, np.ndarray):
            places = raw.astype(float)
        else:
            places = np.stack([_places(one, raw[one.name]) for one in self._columns], axis=-1)
        return Scatter(places, y[rows] if y.dtype == np.int32 else data.truth(rows))

    def _side(self, number: int, places: Array) -> Side:
        column = self._columns[number] if self._columns else None
        if column and (levels := _levels(column)):
            return Side(column.name, -0.5, len(levels) - 0.5, levels)
        known = places[np.isfinite(places)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        margin = 0.06 * (high - low) or 1.0
        name = column.name if column else f"Input {number + 1}"
        return Side(name, low - margin, high + margin, (), bool(column and column.kind == "date"))

    def affordable(self, cells: int) -> int:
        """A large network gets a coarser grid."""
        most = (MOST_OPERATIONS / self._watched.graph.operations) ** (1 / len(self.sides))
        return max(8, min(cells, int(most)))

    def _grid(self, cells: int) -> Array:
        """Encoded samples at the middle of every cell, with the first input changing fastest."""
        if cells not in self._grids:
            mesh = np.meshgrid(*(side.middles(cells) for side in self.sides))
            raw = {s.name: s.raw(at.ravel()) for s, at in zip(self.sides, mesh, strict=True)}
            encode = self._watched.encoder.inputs.encode
            self._grids[cells] = encode(raw if self._columns else np.stack([*raw.values()], -1))
        return self._grids[cells]

    def answers(self, weights: Weights, cells: int) -> Array:
        """Probabilities, or numbers in the user's units, with an axis of `cells` for each input."""
        watched, target = self._watched, self._watched.encoder.target
        (outputs,) = watched.compute(weights, [watched.graph.output], self._grid(cells))
        answers = outputs if target.kind == "classes" else target.decode(outputs)
        return answers.reshape(*[cells] * len(self.sides), -1)

    def units(self, weights: Weights, part: Part, cells: int) -> Array:
        """The same for each of a layer's first units, along the first axis."""
        grid, compute = self._grid(cells), self._watched.compute
        pieces = np.array_split(grid, ceil(len(grid) * part.output.size / NUMBERS_AT_ONCE))
        results = (
            compute(weights, [part.output], x)[0].reshape(len(x), part.output.size) for x in pieces
        )
        first = np.concatenate([values[:, :MOST_UNITS].copy() for values in results])
        return first.T.reshape(-1, *[cells] * len(self.sides))


def _levels(column: InputColumn) -> tuple[str, ...]:
    looked_up = (step.levels for step in column.steps if isinstance(step, LookUp))
    return next(looked_up, ()) if column.kind == "category" else ()


def _places(column: InputColumn, values: Array) -> Array:
    if column.kind != "category":
        return column.without_codes(values)
    numbers = {level: number for number, level in enumerate(_levels(column))}
    # Rows of one level would hide each other, so they are shaken apart.
    shake = np.random.default_rng(list(column.name.encode())).uniform(-0.3, 0.3, len(values))
    return np.asarray(np.array([numbers.get(value, np.nan) for value in values]) + shake)
