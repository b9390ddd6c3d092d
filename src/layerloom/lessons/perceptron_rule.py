"""Rosenblatt's rule: after each wrong answer, add rate × error × input to the weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from layerloom.engine.ops import Array

CORNERS = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
GATES = {"AND": (0, 0, 0, 1), "OR": (0, 1, 1, 1), "XOR": (0, 1, 1, 0)}
"""The right answer at each of the `CORNERS`."""


def sweep(
    x: Array, classes: Array, rows: Array, rate: float, wanted: Array, weights: Array, biases: Array
) -> int:
    """Apply the rule to these rows in turn, and count the rows that needed an update.

    Each unit learns to answer 1 to its `wanted` class and 0 to the rest. These plain loops run as
    they stand for a single sample, and compiled for a table.
    """
    mistakes = 0
    for row in rows:
        inputs, wrong = x[row], False
        for unit in range(len(wanted)):
            own, total = weights[unit], 0.0
            for i in range(len(inputs)):
                total += own[i] * inputs[i]
            error = int(classes[row] == wanted[unit]) - int(total + biases[unit] > 0)
            if error:
                wrong = True
                for i in range(len(inputs)):
                    own[i] += rate * error * inputs[i]
                biases[unit] += rate * error
        mistakes += wrong
    return mistakes


@cache
def _compiled_sweep() -> Callable[..., int]:
    from layerloom.engine.cpu.compiler import cached

    return cached(sweep)


@dataclass(frozen=True, eq=False)
class Units:
    """One perceptron for two classes. For more, one per class, each against the rest."""

    wanted: Array
    weights: Array
    """(units, inputs)."""
    biases: Array

    @classmethod
    def zeros(cls, classes: int, inputs: int) -> "Units":
        wanted = np.arange(classes) if classes > 2 else np.array([1])
        return cls(wanted, np.zeros((len(wanted), inputs)), np.zeros(len(wanted)))

    def train(
        self,
        x: Array,
        classes: Array,
        rate: float,
        epochs: int,
        shuffle: np.random.Generator | None,
    ) -> Iterator[int]:
        """Yield each epoch's mistakes. After an epoch with none, no later one changes anything."""
        x, classes = np.ascontiguousarray(x), np.ascontiguousarray(classes, np.int64)
        rows, run = np.arange(len(x)), _compiled_sweep()
        for _ in range(epochs):
            if shuffle:
                shuffle.shuffle(rows)
            mistakes = run(x, classes, rows, float(rate), self.wanted, self.weights, self.biases)
            yield mistakes
            if not mistakes:
                return

    def sums(self, x: Array) -> Array:
        return np.asarray(x @ self.weights.T + self.biases)


def winners(sums: Array) -> Array:
    """The class that each row of sums stands for."""
    return np.asarray(sums.argmax(axis=1) if sums.shape[1] > 1 else sums[:, 0] > 0, np.int64)


@dataclass(frozen=True)
class Move:
    """The rule's work on one sample. Weights are listed with the bias last."""

    row: int
    label: int
    total: float
    before: tuple[float, ...]
    after: tuple[float, ...]

    @property
    def output(self) -> int:
        return int(self.total > 0)

    @property
    def error(self) -> int:
        return self.label - self.output


class GateLearner:
    """A perceptron that goes round the four corners of a gate, a sample at a time."""

    def __init__(self, gate: str, rate: float = 0.5) -> None:
        self.labels, self.rate = np.array(GATES[gate]), rate
        self.moves: list[Move] = []
        self._units = Units.zeros(2, 2)

    @property
    def weights(self) -> tuple[float, ...]:
        return (*self._units.weights[0].tolist(), *self._units.biases.tolist())

    def step(self) -> None:
        units, row, before = self._units, len(self.moves) % len(CORNERS), self.weights
        total = float(units.sums(CORNERS[row])[0])
        given = (CORNERS, self.labels, np.array([row]), self.rate)
        sweep(*given, units.wanted, units.weights, units.biases)
        self.moves.append(Move(row, int(self.labels[row]), total, before, self.weights))

    @property
    def mistakes(self) -> list[int]:
        """For each finished epoch."""
        wrong, size = [abs(move.error) for move in self.moves], len(CORNERS)
        return [sum(wrong[end - size : end]) for end in range(size, len(wrong) + 1, size)]

    @property
    def settled(self) -> bool:
        return self.mistakes[-1:] == [0]

    @property
    def going_in_circles(self) -> bool:
        """An epoch with mistakes ended on weights that an earlier epoch began with."""
        epochs, size = len(self.mistakes), len(CORNERS)
        starts = [self.moves[size * number].before for number in range(epochs)]
        return bool(epochs) and not self.settled and self.moves[size * epochs - 1].after in starts
