"""One neuron: weigh the inputs, compare the sum with a threshold, and bend the difference."""

from dataclasses import dataclass

import numpy as np

from layerloom.engine.ops import Array
from layerloom.lessons.activations import ACTIVATIONS

VANISHED = 0.02
"""A slope below this passes on too little for learning to get anywhere."""


@dataclass(frozen=True)
class Neuron:
    weights: tuple[float, ...]
    threshold: float
    activation: str = "step"

    def total(self, inputs: Array) -> float:
        # Rounded, so that 0.1 + 0.2 is not over a threshold of 0.3.
        return round(float(np.dot(self.weights, inputs)), 9)

    def z(self, inputs: Array) -> float:
        """How far the sum is over the threshold. A bias is a threshold with its sign turned."""
        return self.total(inputs) - self.threshold

    def says_yes(self, inputs: Array) -> bool:
        return self.z(inputs) > 0

    def output(self, inputs: Array) -> float:
        return float(ACTIVATIONS[self.activation].value(np.array(self.z(inputs))))

    def slope(self, inputs: Array) -> float:
        return float(ACTIVATIONS[self.activation].slope(np.array(self.z(inputs))))


def flat_stretches(activation: str, z: Array) -> list[tuple[float, float]]:
    """The runs of the rising values `z` over which the slope has vanished."""
    flat = np.abs(ACTIVATIONS[activation].slope(z)) < VANISHED
    edges = np.flatnonzero(np.diff(flat, prepend=False, append=False)).reshape(-1, 2)
    return [(float(z[start]), float(z[stop - 1])) for start, stop in edges]
