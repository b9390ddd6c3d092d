"""Networks that solve a problem by settling (Tank and Hopfield, 1986), and their simulator.

Each neuron has a voltage u and an output V. The voltage leaks away while the others push on it:

    du/dt = −u + push(V)

The push is minus the slope of a cost, so the circuit's energy can only fall.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from layerloom.engine.ops import Array

STEPS = 2000


class Circuit(Protocol):
    @property
    def tick(self) -> float:
        """A time step that is short enough to follow it."""

    def outputs(self, u: Array) -> Array: ...

    def push(self, outputs: Array) -> Array: ...

    def energy(self, outputs: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Settling:
    """A circuit's course, with one row per moment."""

    outputs: Array
    energies: Array
    voltages: Array
    """At the end."""

    def trial(self, number: int) -> "Settling":
        return Settling(self.outputs[:, number], self.energies[:, number], self.voltages[number])

    @property
    def calm_from(self) -> int:
        """The moment after which the outputs hardly move."""
        away = np.abs(self.outputs - self.outputs[-1]).max(axis=1)
        return int(np.flatnonzero(away > 0.005).max(initial=0)) + 1


def settle(circuit: Circuit, start: Array) -> Settling:
    """Follow the voltages by Euler's method. Leading axes of `start` are separate trials."""
    u, tick = start.astype(float), circuit.tick
    course = np.empty((STEPS + 1, *u.shape))
    course[0] = circuit.outputs(u)
    for step in range(STEPS):
        u += tick * (circuit.push(course[step]) - u)
        course[step + 1] = circuit.outputs(u)
    return Settling(course, circuit.energy(course), u)


@dataclass(frozen=True, eq=False)
class Switches:
    """Neurons that end up on or off: push = T·V + I, and V = (1 + tanh(gain·u)) / 2."""

    connections: Array
    """T, which is symmetric."""
    currents: Array
    """I."""
    gain: float
    tick: float = 0.01

    @classmethod
    def choosing(cls, parts: Array, signal: Array, gain: float) -> "Switches":
        """The circuit that switches on those rows of `parts` which add up to the signal.

        Half the squared error, with eᵢ for a part and x for the signal, is

            ½|x − Σ Vᵢeᵢ|² = ½|x|² − Σ Vᵢ x·eᵢ + ½ Σ Vᵢ² eᵢ·eᵢ + ½ Σ(i≠j) VᵢVⱼ eᵢ·eⱼ.

        For a switch Vᵢ² = Vᵢ, and |x|² is fixed. What is left is −½ V·T·V − I·V, where
        Tᵢⱼ = −eᵢ·eⱼ off the diagonal and Iᵢ = x·eᵢ − ½ eᵢ·eᵢ.
        """
        overlaps = parts @ parts.T
        own = np.diag(overlaps)
        return cls(np.diag(own) - overlaps, signal @ parts.T - own / 2, gain)

    def outputs(self, u: Array) -> Array:
        return np.asarray(0.5 + 0.5 * np.tanh(self.gain * u))

    def push(self, outputs: Array) -> Array:
        return np.asarray(outputs @ self.connections + self.currents)

    def energy(self, outputs: Array) -> Array:
        cost = -outputs * (outputs @ self.connections / 2 + self.currents)
        # The leak's share is the integral of u over V. It favours outputs near a half.
        leak = sum(v * np.log(np.maximum(v, 1e-300)) for v in (outputs, 1 - outputs))
        return np.asarray((cost + leak / (2 * self.gain)).sum(axis=-1))


@dataclass(frozen=True, eq=False)
class LinearProgram:
    """Make `profits · V` as large as `uses @ V <= limits` allows, with V = gain·u.

    Each limit has a neuron that is silent until the limit is broken, and then pushes back.
    """

    profits: Array
    uses: Array
    limits: Array
    gain: float = 10_000.0
    stiffness: float = 30.0

    @property
    def tick(self) -> float:
        return float(1.9 / (self.gain * self.stiffness * np.linalg.norm(self.uses, 2) ** 2))

    def outputs(self, u: Array) -> Array:
        return self.gain * u

    def _excess(self, outputs: Array) -> Array:
        return np.asarray(np.maximum(outputs @ self.uses.T - self.limits, 0))

    def push(self, outputs: Array) -> Array:
        return np.asarray(self.profits - self.stiffness * self._excess(outputs) @ self.uses)

    def energy(self, outputs: Array) -> Array:
        penalty = self.stiffness * (self._excess(outputs) ** 2).sum(axis=-1) / 2
        leak = (outputs**2).sum(axis=-1) / (2 * self.gain)
        return np.asarray(penalty + leak - outputs @ self.profits)
