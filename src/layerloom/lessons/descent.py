"""Gradient descent on the smallest problem there is: fitting a straight line to a few points."""

from dataclasses import dataclass

import numpy as np

from layerloom.engine.ops import Array

X = np.array([-0.4, 0.0, 0.3, 0.6, 0.9, 1.2])
Y = np.array([0.2, 0.4, 1.3, 1.3, 2.2, 2.3])
RUNAWAY = 1e6
"""A loss above this is not coming back."""


@dataclass(frozen=True, eq=False)
class Fit:
    """Predicting `Y` as `inputs @ weights`."""

    inputs: Array
    start: Array

    def cumulative_error(self, weights: Array) -> Array:
        """The squared errors of all the points, added up. Weights are (..., weights)."""
        return np.asarray(((weights @ self.inputs.T - Y) ** 2).sum(axis=-1))

    def loss(self, weights: Array) -> Array:
        return self.cumulative_error(weights) / len(Y)

    def gradient(self, weights: Array) -> Array:
        return np.asarray(2 * (self.inputs @ weights - Y) @ self.inputs / len(Y))

    def descend(self, start: Array, rate: float, steps: int) -> Array:
        """The weights at the start and after each step. It stops short if they run away."""
        path = [start]
        while len(path) <= steps and self.loss(path[-1]) < RUNAWAY:
            path.append(path[-1] - rate * self.gradient(path[-1]))
        return np.array(path)

    @property
    def best(self) -> Array:
        return np.asarray(np.linalg.lstsq(self.inputs, Y)[0])

    @property
    def curvature(self) -> Array:
        return np.asarray(2 * self.inputs.T @ self.inputs / len(Y))

    @property
    def largest_safe_rate(self) -> float:
        """Above this, each step overshoots the bottom by more than it was away from it."""
        return float(2 / np.linalg.eigvalsh(self.curvature).max())

    def contour(self, height: float) -> Array:
        """For two weights, the ellipse on which the loss is `height` above its least."""
        angles = np.linspace(0, 2 * np.pi, 121)
        circle = np.sqrt(2 * height) * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        return np.asarray(self.best + circle @ np.linalg.inv(np.linalg.cholesky(self.curvature)))


ONE_WEIGHT = Fit(X[:, None], start=np.array([5.0]))
"""y = w·x"""
TWO_WEIGHTS = Fit(np.stack([X, np.ones_like(X)], axis=1), start=np.array([5.0, 2.0]))
"""y = w·x + b"""
