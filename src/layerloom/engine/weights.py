"""A graph's weights: how they start, and how they lie side by side in one array."""

from collections.abc import Mapping
from math import prod, sqrt

import numpy as np
from numpy.typing import DTypeLike

from layerloom.engine.graph import Graph
from layerloom.engine.ops import Array, Shape, Weight
from layerloom.errors import Refusal

CACHE_LINE = 64


def aligned_zeros(size: int, dtype: DTypeLike) -> Array:
    """Vector instructions are fastest on arrays that start at a cache line."""
    length = size * np.dtype(dtype).itemsize
    memory = np.zeros(length + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + length].view(dtype)


class Layout:
    """Each weight's place in a flat array, so that an optimiser needs only one pass.

    Trained matrices come first, since only they are penalised and decayed. Then come the other
    trained weights, and last those that are not trained.
    """

    def __init__(self, graph: Graph) -> None:
        self.weights = graph.weights
        self._starts: dict[str, int] = {}
        ends = []
        size = 0
        for group in range(3):
            for weight in self.weights.values():
                if self._group(weight) == group:
                    self._starts[weight.name] = size
                    size += -(-weight.size // 16) * 16
            ends.append(size)
        self.decayed, self.trained, self.size = ends

    @staticmethod
    def _group(weight: Weight) -> int:
        if not weight.trainable:
            return 2
        return 0 if len(weight.shape) > 1 and weight.initialiser != "centres" else 1

    def view(self, flat: Array, weight: Weight) -> Array:
        start = self._starts[weight.name]
        return flat[start : start + weight.size].reshape(weight.shape)

    def views(self, flat: Array) -> dict[str, Array]:
        """The weights by name. A flat array of gradients holds only the trained ones."""
        present = (each for each in self.weights.values() if self._starts[each.name] < len(flat))
        return {weight.name: self.view(flat, weight) for weight in present}

    def pack(self, values: Mapping[str, Array], dtype: DTypeLike) -> Array:
        return self.fill(aligned_zeros(self.size, dtype), values)

    def fill(self, flat: Array, values: Mapping[str, Array]) -> Array:
        check_weights(self.weights, values)
        for name, view in self.views(flat).items():
            view[...] = values[name]
        return flat


def check_weights(expected: Mapping[str, Weight], values: Mapping[str, Array]) -> None:
    """Refuse values that are not exactly these weights, naming the first that is wrong."""
    for name, weight in expected.items():
        if name not in values:
            raise Refusal(f"The weights lack {name}, which the network needs.")
        if values[name].shape != weight.shape:
            found = values[name].shape
            raise Refusal(f"{name} has shape {found}, but the network needs {weight.shape}.")
    for name in values:
        if name not in expected:
            raise Refusal(f"The weights include {name}, which the network does not have.")


def initial_weights(graph: Graph, seed: int) -> dict[str, Array]:
    return {
        name: _draw(weight, np.random.default_rng([seed, place])).astype(np.float32)
        for place, (name, weight) in enumerate(graph.weights.items())
    }


def _draw(weight: Weight, random: np.random.Generator) -> Array:
    shape = weight.shape
    fan_in, fan_out = prod(shape[:-1]), prod(shape[:-2]) * shape[-1]
    match weight.initialiser:
        case "fan_in":
            return _uniform(random, shape, sqrt(1 / fan_in))
        case "glorot":
            return _uniform(random, shape, sqrt(6 / (fan_in + fan_out)))
        case "he":
            return random.standard_normal(shape, np.float32) * sqrt(2 / fan_in)
        case "small":
            return random.standard_normal(shape, np.float32) * 0.02
        case "orthogonal":
            sides = sorted((fan_in, shape[-1]), reverse=True)
            q, r = np.linalg.qr(random.standard_normal(sides))
            q = q * np.sign(np.diag(r))
            return np.asarray(q if fan_in >= shape[-1] else q.T).reshape(shape)
        case "centres":  # The trainer moves these onto the data.
            return random.standard_normal(shape, np.float32)
        case "ones":
            return np.ones(shape)
        case "zeros" | "widths":
            return np.zeros(shape)


def _uniform(random: np.random.Generator, shape: Shape, limit: float) -> Array:
    return (random.random(shape, np.float32) * 2 - 1) * limit
