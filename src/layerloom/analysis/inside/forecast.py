"""How a network follows a series, and where it goes when left to itself."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from layerloom.analysis.inside.watched import Watched
from layerloom.data import series
from layerloom.data.encoding import Numbers, Raw, TableInputs
from layerloom.engine.ops import Array
from layerloom.training.records import Weights

ROWS_EACH_SIDE = 96
MOST_STEPS = 48


@dataclass(frozen=True)
class Forecast:
    followed: Array
    """(rows, targets), each predicted from the true rows before it."""
    unaided: Array
    """(steps, targets) from `Stretch.boundary` on, each predicted from the predictions before."""


def is_series(watched: Watched) -> bool:
    inputs, target = watched.encoder.inputs, watched.encoder.target
    windowed = isinstance(inputs, TableInputs) and inputs.window > 0
    return bool(watched.dataset) and windowed and isinstance(target, Numbers)


class Stretch:
    """The last training rows of a series, and the validation rows that follow them."""

    def __init__(self, watched: Watched) -> None:
        self._watched = watched
        data, inputs = watched.data, watched.encoder.inputs
        assert isinstance(inputs, TableInputs)
        known = np.sort(data.samples.train)[-ROWS_EACH_SIDE:]
        later = np.sort(data.samples.validation)
        later = later[later > known[-1]][:ROWS_EACH_SIDE]
        rows = np.concatenate([known, later])
        self.boundary = len(known)
        """The place of the first validation row."""
        self.truth = data.truth(rows)
        self._raw, self._x = data.raw(rows), data.samples.inputs(rows)
        places = rows if data.origin is None else data.origin[rows]
        self.times, self.time_name, self.is_dated = places + 1.0, "Row", False
        if data.table is not None and inputs.time_column:
            column = data.table[inputs.time_column]
            if column.is_numeric:
                self.times, self.time_name = column.values[places], column.name
                self.is_dated = column.kind == "date"

    def forecast(self, weights: Weights) -> Forecast:
        watched, encoder = self._watched, self._watched.encoder

        def answers(raw: Raw, x: Array | None = None) -> Array:
            x = encoder.inputs.encode(raw) if x is None else x
            return encoder.decode(watched.compute(weights, [watched.graph.output], x)[0], raw)

        followed = answers(self._raw, self._x)
        steps = min(MOST_STEPS, len(followed) - self.boundary)
        if not steps:
            return Forecast(followed, followed[:0])
        assert isinstance(self._raw, Mapping)
        window = {name: values[self.boundary] for name, values in self._raw.items()}
        return Forecast(followed, series.forecast(encoder, window, steps, answers).values)
