"""The scores. Every formula is scikit-learn's."""

from collections.abc import Sequence
from math import isfinite

import numpy as np
from sklearn import metrics

from layerloom.analysis.cases import Kind
from layerloom.engine.ops import Array

Figures = dict[str, float | None]
"""Scores by name. None is a score that these rows leave undefined."""


def finite(value: float) -> float | None:
    return float(value) if isfinite(value) else None


def measure(kind: Kind, truth: Array, guesses: Array) -> Figures:
    if kind in ("classes", "text"):
        return {
            "accuracy": float(metrics.accuracy_score(truth, guesses)),
            "macro_f1": float(metrics.f1_score(truth, guesses, average="macro")),
        }
    r2 = None
    if len(truth) > 1:
        # A picture's corner pixels hardly vary, and must not count as much as its middle.
        weighing = "variance_weighted" if kind == "reconstruction" else "uniform_average"
        r2 = finite(metrics.r2_score(truth, guesses, multioutput=weighing))
    if kind == "reconstruction":
        truth, guesses = truth.ravel(), guesses.ravel()
    return {
        "rmse": finite(metrics.root_mean_squared_error(truth, guesses)),
        "mae": finite(metrics.mean_absolute_error(truth, guesses)),
        "r2": r2,
    }


def log_loss(truth: Array, probabilities: Array) -> float:
    """Only the right class's probability counts, which spares a table of rows × classes."""
    right = np.clip(probabilities[np.arange(len(truth)), truth].astype(np.float64), 0, 1)
    return float(metrics.log_loss(np.ones(len(truth), int), right, labels=[0, 1]))


def per_class(names: Sequence[str], truth: Array, guesses: Array) -> dict[str, Figures]:
    *shares, rows = metrics.precision_recall_fscore_support(
        truth, guesses, labels=np.arange(len(names)), zero_division=np.nan
    )
    return {
        name: {"precision": finite(p), "recall": finite(r), "f1": finite(f), "rows": int(count)}
        for name, p, r, f, count in zip(names, *shares, rows, strict=True)
    }


def row_errors(truth: Array, guesses: Array) -> Array:
    """Each row's RMSE over its own numbers."""
    return np.asarray(metrics.root_mean_squared_error(truth.T, guesses.T, multioutput="raw_values"))
