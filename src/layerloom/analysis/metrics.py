"""Scores and their bootstrap intervals. Every formula is scikit-learn's."""

from collections.abc import Mapping, Sequence
from math import isfinite

import numpy as np
from sklearn import metrics

from layerloom.analysis.cases import Kind
from layerloom.engine.ops import Array

Figures = dict[str, float | None]
"""Scores by name. None is a score that these rows leave undefined."""
Resampled = dict[str, dict[str, Array]]
"""By guesser, then by score, its value on each resample. All guessers share the resamples."""

MOST_RESAMPLES, FEWEST_RESAMPLES = 1000, 200
CLASS_BUDGET, NUMBER_BUDGET = 150_000, 1_000_000
"""How many values all the resamples may hold together."""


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


def resample(kind: Kind, truth: Array, guesses: Mapping[str, Array]) -> Resampled:
    """A call of scikit-learn costs a millisecond, so each one scores all the resamples."""
    if kind in ("classes", "text"):
        return _resample_classes(truth, guesses)
    if kind == "numbers":
        return _resample_numbers(truth, guesses)
    errors = {name: row_errors(truth, each)[:, None] for name, each in guesses.items()}
    found = _resample_numbers(np.zeros((len(truth), 1)), errors)
    return {name: {"rmse": each["rmse"]} for name, each in found.items()}


def interval(values: Array) -> list[float]:
    """The middle 95% of the resamples."""
    return [float(end) for end in np.percentile(values, [2.5, 97.5])]


def _resample_classes(truth: Array, guesses: Mapping[str, Array]) -> Resampled:
    """Rows with the same answers are alike, so a resample is just a count for each pattern."""
    answers = np.stack([truth, *guesses.values()])
    classes = int(answers.max()) + 1
    codes = np.ravel_multi_index(tuple(answers), (classes,) * len(answers))
    _, first, counts = np.unique(codes, return_index=True, return_counts=True)
    times = int(np.clip(CLASS_BUDGET // len(first), FEWEST_RESAMPLES, MOST_RESAMPLES))
    drawn = np.random.default_rng(0).multinomial(len(truth), counts / len(truth), times)
    own_classes = classes * np.arange(times)[:, None]  # No two resamples share a class number.
    found = {}
    for name, guess in guesses.items():
        pairs, pair_of = np.unique(truth[first] * classes + guess[first], return_inverse=True)
        _, recall, f1, rows = metrics.precision_recall_fscore_support(
            (own_classes + pairs // classes).ravel(),
            (own_classes + pairs % classes).ravel(),
            labels=np.arange(times * classes),
            sample_weight=np.concatenate([np.bincount(pair_of, each) for each in drawn]),
            zero_division=np.nan,
        )
        found[name] = {
            "accuracy": np.nansum((recall * rows).reshape(times, -1), axis=1) / len(truth),
            "macro_f1": np.nanmean(f1.reshape(times, -1), axis=1),
        }
    return found


def _resample_numbers(truth: Array, guesses: Mapping[str, Array]) -> Resampled:
    """Each resample is a column. On large data they are smaller, and their scatter is rescaled."""
    count, targets = truth.shape
    times = int(np.clip(NUMBER_BUDGET // truth.size, FEWEST_RESAMPLES, MOST_RESAMPLES))
    size = min(count, max(100, NUMBER_BUDGET // (times * targets)))
    drawn = np.random.default_rng(0).integers(count, size=(size, times))
    observed = truth[drawn].reshape(size, -1)
    found: Resampled = {}
    for name, guess in guesses.items():
        found[name], predicted = {}, guess[drawn].reshape(size, -1)
        for key, score in (
            ("rmse", metrics.root_mean_squared_error),
            ("mae", metrics.mean_absolute_error),
            ("r2", metrics.r2_score),
        ):
            values = score(observed, predicted, multioutput="raw_values").reshape(times, -1).mean(1)
            if size < count:
                values = score(truth, guess) + (values - values.mean()) * np.sqrt(size / count)
            found[name][key] = values
    return found
