"""The curves that bend a neuron's sum, each with its slope right under it.

The engine fuses these into its loops and keeps no slopes, so the lessons spell them out.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from layerloom.engine.ops import LEAKY_SLOPE, Array


@dataclass(frozen=True)
class Activation:
    value: Callable[[Array], Array]
    slope: Callable[[Array], Array]


def _sigmoid(z: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -z)))  # 1 / (1 + exp(-z)), without overflow.


_BEND, _CUBE = np.sqrt(2 / np.pi), 0.044715


def _gelu_gate(z: Array) -> Array:
    return _sigmoid(2 * _BEND * (z + _CUBE * z**3))


def _gelu_slope(z: Array) -> Array:
    gate = _gelu_gate(z)
    return np.asarray(gate + z * gate * (1 - gate) * 2 * _BEND * (1 + 3 * _CUBE * z**2))


ACTIVATIONS = {
    "none": Activation(
        value=lambda z: z,
        slope=lambda z: np.ones_like(z),
    ),
    "step": Activation(
        value=lambda z: np.where(z > 0, 1.0, 0.0),
        slope=lambda z: np.zeros_like(z),
    ),
    "sigmoid": Activation(
        value=_sigmoid,
        slope=lambda z: _sigmoid(z) * _sigmoid(-z),
    ),
    "tanh": Activation(
        value=np.tanh,
        slope=lambda z: 1 - np.tanh(z) ** 2,
    ),
    "relu": Activation(
        value=lambda z: np.maximum(z, 0),
        slope=lambda z: np.where(z > 0, 1.0, 0.0),
    ),
    "leaky_relu": Activation(
        value=lambda z: np.where(z > 0, z, LEAKY_SLOPE * z),
        slope=lambda z: np.where(z > 0, 1.0, LEAKY_SLOPE),
    ),
    "gelu": Activation(
        value=lambda z: z * _gelu_gate(z),
        slope=_gelu_slope,
    ),
}
