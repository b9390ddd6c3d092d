"""How much the scores would vary on other test rows.

Rows that hang together, such as one subject's or one week's, are drawn together as a unit.
Drawn one by one they would pass for independent evidence, and the intervals would be too narrow.
"""

from collections.abc import Mapping
from math import sqrt

import numpy as np
from scipy import special

from layerloom.analysis.cases import Kind
from layerloom.analysis.metrics import row_errors
from layerloom.engine.ops import Array

RESAMPLES = 1000
MOST_UNITS = 1000
"""More are bundled at random, which keeps the scatter and bounds the work."""


class Bootstrap:
    """Every score is made of sums over rows, so a resample just weighs each unit's sums."""

    def __init__(self, units: Array) -> None:
        """Rows with equal `units` are drawn together."""
        random = np.random.default_rng(0)
        distinct, unit_of_row = np.unique(units, return_inverse=True)
        self.count = min(len(distinct), MOST_UNITS)
        self._unit_of_row = random.permutation(len(distinct))[unit_of_row] % self.count
        chances = np.full(self.count, 1 / self.count)
        self._times_drawn = random.multinomial(self.count, chances, RESAMPLES).astype(np.float64)
        self._rows = self._sums(np.ones((len(units), 1)))

    def scores(self, kind: Kind, truth: Array, guesses: Array) -> Mapping[str, Array]:
        """Each score's value on each resample. All calls share the same resamples."""
        if kind in ("classes", "text"):
            return self._class_scores(truth, guesses)
        if kind == "numbers":
            return self._number_scores(truth, guesses)
        squares = self._sums(row_errors(truth, guesses)[:, None] ** 2)
        return {"rmse": np.sqrt(squares / self._rows)[:, 0]}

    def interval(self, values: Array) -> list[float]:
        """A 95% interval. Few units scatter too little, so Student's t sets how far out it goes."""
        reach = special.stdtrit(self.count - 1, 0.975) * sqrt(self.count / (self.count - 1))
        return [float(end) for end in np.quantile(values, special.ndtr([-reach, reach]))]

    def _sums(self, values: Array) -> Array:
        """From (rows, columns) to (resamples, columns)."""
        of_units = [np.bincount(self._unit_of_row, column, self.count) for column in values.T]
        return np.asarray(self._times_drawn @ np.stack(of_units, axis=1))

    def _class_scores(self, truth: Array, guesses: Array) -> dict[str, Array]:
        classes = int(max(truth.max(), guesses.max())) + 1

        def tally(labels: Array, counted: Array | None = None) -> Array:
            of_units = np.bincount(
                self._unit_of_row * classes + labels, counted, self.count * classes
            )
            return np.asarray(self._times_drawn @ of_units.reshape(self.count, classes))

        right, named = tally(truth, truth == guesses), tally(truth) + tally(guesses)
        f1 = 2 * right / np.maximum(named, 1)
        return {
            "accuracy": right.sum(axis=1) / self._rows[:, 0],
            "macro_f1": f1.sum(axis=1) / np.count_nonzero(named, axis=1),
        }

    def _number_scores(self, truth: Array, guesses: Array) -> dict[str, Array]:
        truth = truth.astype(np.float64)
        errors, centred = truth - guesses, truth - truth.mean(axis=0)
        squared, absolute, mean, power = (
            self._sums(values) / self._rows
            for values in (errors**2, np.abs(errors), centred, centred**2)
        )
        variance = power - mean**2
        varies = variance > 1e-12 * power
        # As in scikit-learn, a target that never varies gives 1 if it is met exactly, or else 0.
        r2 = np.where(varies, 1 - squared / np.where(varies, variance, 1), squared == 0)
        return {
            "rmse": np.sqrt(squared).mean(axis=1),
            "mae": absolute.mean(axis=1),
            "r2": r2.mean(axis=1),
        }
