"""How a network follows a series, and where it goes when left to itself."""

from dataclasses import dataclass

import numpy as np

from layerloom.analysis.inside.watched import Watched
from layerloom.data.encoding import Numbers, Raw, TableInputs
from layerloom.engine.ops import Array
from layerloom.training.model import take_rows
from layerloom.training.records import Weights

ROWS_EACH_SIDE = 120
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

        def answers(raw: Raw, x: Array) -> Array:
            return encoder.decode(watched.compute(weights, [watched.graph.output], x)[0], raw)

        followed = answers(self._raw, self._x)
        assert isinstance(encoder.target, Numbers)
        guesses = followed[self.boundary : self.boundary + MOST_STEPS].copy()
        for step in range(1, len(guesses)):
            # Other columns keep their true values. Only the targets are the network's own.
            row = self.boundary + step
            raw = take_rows(self._raw, np.array([row]))
            for place, name in enumerate(encoder.target.columns):
                if isinstance(raw, dict) and name in raw:
                    own = guesses[:step, place][-raw[name].shape[1] :]
                    raw[name][0, -len(own) :] = own
            guesses[step] = answers(raw, encoder.inputs.encode(raw))[0]
        return Forecast(followed, guesses)
