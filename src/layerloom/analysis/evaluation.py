"""Whether a network is any good: its scores beside the baselines', with intervals and a verdict."""

from collections.abc import Mapping
from dataclasses import replace
from math import exp
from threading import Lock
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from layerloom.analysis import baselines, metrics
from layerloom.analysis.bootstrap import Bootstrap
from layerloom.analysis.cases import (
    FEWEST_UNITS,
    Answers,
    Cases,
    Kind,
    answer,
    cases_of,
    held_back,
    kind_of,
    share_of,
    spread_over,
)
from layerloom.analysis.wording import LOWER_IS_BETTER, verdict
from layerloom.data.dataset import Dataset
from layerloom.data.encoding import Classes, Numbers
from layerloom.engine.ops import Array
from layerloom.progress import Progress, quietly
from layerloom.training.model import Model

FEW_ROWS = 200
"""With fewer, an accuracy is uncertain by about five points either way."""
LOPSIDED = 0.9
"""Where a constant guess is this accurate, accuracy says little and macro F1 decides."""

_fitted: WeakKeyDictionary[Dataset, dict[int, baselines.Baselines]] = WeakKeyDictionary()
"""Runs on the same data share their baselines."""
_latest: WeakKeyDictionary[Dataset, "_Tested"] = WeakKeyDictionary()
_testing = Lock()


class _Tested(NamedTuple):
    """It holds no cases, since they would keep their data set alive."""

    model: Model
    guesses: Array
    probabilities: Array | None
    scores: dict[str, Any]


def scores(model: Model, dataset: Dataset, progress: Progress = quietly) -> dict[str, Any]:
    """The scores on the held-back test rows, as `layerloom evaluate --json` prints them."""
    return answers_and_scores(model, dataset, progress)[1]


def answers_and_scores(
    model: Model, dataset: Dataset, progress: Progress = quietly
) -> tuple[Answers, dict[str, Any]]:
    """As a run ends, two threads may ask at once. The second waits, and shares the first's work."""
    cases = held_back(dataset)
    progress(0, "Scoring")
    while not _testing.acquire(timeout=0.05):
        progress(0, "Scoring")
    try:
        known = _latest.get(dataset)
        if not (
            known and known.model.weights is model.weights and known.model.network is model.network
        ):
            answers = answer(model, cases, share_of(progress, 0, 0.4))
            found = judge(model, answers, dataset, share_of(progress, 0.4, 1))
            known = _Tested(replace(model), answers.guesses, answers.probabilities, found)
            _latest[dataset] = known
    finally:
        _testing.release()
    return Answers(cases, known.guesses, known.probabilities), known.scores


def judge(
    model: Model, answers: Answers, dataset: Dataset | None, progress: Progress = quietly
) -> dict[str, Any]:
    """`dataset` is what the model was trained on, or None if that is no longer to be had."""
    cases = answers.cases
    kind, target = kind_of(cases.encoder), cases.encoder.target
    rivals, notes = rival_guesses(model, cases, dataset, share_of(progress, 0, 0.7))
    progress(0.7, "Measuring the uncertainty")
    guesses = {"network": answers.guesses, **rivals}
    found = compare(kind, cases.truth, guesses, cases.origin, cases.unit_of_each_answer())
    progress(0.9, "Scoring")
    if answers.probabilities is not None:
        found["log_loss"] = metrics.log_loss(cases.truth, answers.probabilities)
    if kind == "text":
        found["perplexity"] = exp(found["log_loss"])
    elif isinstance(target, Classes):
        found["classes"] = metrics.per_class(target.names, cases.truth, answers.guesses)
    elif isinstance(target, Numbers) and len(target.columns) > 1:
        found["targets"] = {
            name: metrics.measure(kind, cases.truth[:, [n]], answers.guesses[:, [n]])
            for n, name in enumerate(target.columns)
        }
        notes.append("Each score is the mean over the targets.")
    return found | {"warnings": list(cases.warnings), "notes": [*cases.notes, *notes]}


def compare(
    kind: Kind, truth: Array, guesses: Mapping[str, Array], origin: str, units: Array | None = None
) -> dict[str, Any]:
    """`guesses` holds the "network" and its rivals. Rows with equal `units` hang together."""
    figures = {name: metrics.measure(kind, truth, each) for name, each in guesses.items()}
    rivals = {name: each for name, each in figures.items() if name != "network"}
    key = _headline(kind, truth, figures["constant"])
    found: dict[str, Any] = {
        **figures["network"],
        "baselines": rivals,
        "kind": kind,
        "rows": len(truth),
        "origin": origin,
        "headline": key,
        "few_rows": len(truth) < FEW_ROWS,
    }
    bootstrap = Bootstrap(np.arange(len(truth)) if units is None else units)
    if bootstrap.count < FEWEST_UNITS:
        few = "rows" if bootstrap.count == len(truth) else "separate groups or times"
        sentence = f"No verdict: there are too few {few} to tell a good network from a lucky one."
        return found | {"intervals": {}, "outcome": "same", "verdict": sentence}
    resampled = {name: bootstrap.scores(kind, truth, each) for name, each in guesses.items()}
    found["intervals"] = {
        name: {score: bootstrap.interval(values) for score, values in each.items()}
        for name, each in resampled.items()
    }
    sign = -1 if key in LOWER_IS_BETTER else 1
    best = max(rivals, key=lambda name: sign * (rivals[name][key] or 0))
    gain = bootstrap.interval(sign * (resampled["network"][key] - resampled[best][key]))
    found["gain"] = {"over": best, "interval": gain}
    found["outcome"], found["verdict"] = verdict(found, best, gain)
    return found


def _headline(kind: Kind, truth: Array, constant: metrics.Figures) -> str:
    if kind in ("classes", "text"):
        return "macro_f1" if (constant["accuracy"] or 0) >= LOPSIDED else "accuracy"
    # Several targets may have different units, and R² has none.
    return "r2" if kind == "numbers" and truth.shape[1] > 1 and len(truth) > 1 else "rmse"


def rival_guesses(
    model: Model, cases: Cases, dataset: Dataset | None, progress: Progress
) -> tuple[dict[str, Array], list[str]]:
    """The baselines' answers to the cases, and notes on how they were come by."""
    narrowest = 0
    if kind_of(cases.encoder) == "reconstruction":
        narrowest = min(tensor.size for tensor in model.built.graph.tensors)
    if dataset is None:
        note = "The training data is absent, so the baselines were cross-validated on these rows."
        return baselines.fitted_on_each_other(cases, narrowest, progress), [note]
    rows = np.concatenate([dataset.samples.train, dataset.samples.validation])
    used = spread_over(rows, baselines.rows_to_fit(dataset.encoder))
    known = _fitted.setdefault(dataset, {})
    if narrowest not in known:
        known[narrowest] = baselines.fit(cases_of(dataset, used), narrowest, progress)
    notes = []
    if len(used) < len(rows) and kind_of(cases.encoder) != "text":
        notes.append(f"The baselines learnt from {len(used):,} of the {len(rows):,} other rows.")
    return known[narrowest].guesses(cases, share_of(progress, 0.8, 1)), notes
