"""Times scoring, importance, the report and predicting, on a table and on one ten times as long.

    python tests/benchmarks/results.py [ROWS]

Where scikit-learn has a usual way to do the same, that is timed in the same run.
"""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
from sklearn import metrics as reference
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.inspection import permutation_importance

from layerloom.analysis import importance
from layerloom.analysis.bootstrap import Bootstrap
from layerloom.analysis.cases import answer, held_back
from layerloom.analysis.evaluation import scores
from layerloom.data.load import load
from layerloom.data.new_rows import read_new, typed_rows
from layerloom.data.recipe import Recipe
from layerloom.export.predictions import predict
from layerloom.export.report import save_report
from layerloom.export.spreadsheet import save_columns
from layerloom.project.model import Design
from layerloom.project.runs import train
from layerloom.training.defaults import suggest

COLUMNS = [f"x{n}" for n in range(16)]


class Wrapped(ClassifierMixin, BaseEstimator):
    """The same trained model, as scikit-learn's own tools take it."""

    def __init__(self, model):
        self.model = model

    def fit(self, x, y):
        return self

    def predict(self, x):
        return self.model.outputs(dict(zip(COLUMNS, x.T, strict=True))).argmax(axis=1)


def timed(work):
    began = perf_counter()
    result = work()
    return perf_counter() - began, result


def plain_bootstrap(truth, guesses, times):
    for pick in np.random.default_rng(0).integers(len(truth), size=(times, len(truth))):
        reference.accuracy_score(truth[pick], guesses[pick])
        reference.f1_score(truth[pick], guesses[pick], average="macro")


def measure(rows, folder):
    random, path = np.random.default_rng(rows), folder / "table.csv"
    x = random.normal(size=(len(COLUMNS), rows)).round(4)
    signal = x[0] * x[1] + np.sin(2 * x[2]) + random.normal(0, 0.3, rows)
    label = np.array(["low", "middle", "high"], object)[np.digitize(signal, [-0.5, 0.5])]
    save_columns(path, [*COLUMNS, "label"], [*x, label])
    dataset = load(Recipe(path=str(path), targets=("label",)))
    network, settings = suggest(dataset)
    run = train(Design(network=network, settings=settings.changed(epochs=1)), dataset)
    model, cases, seconds = run.model, held_back(dataset), {}

    seconds["scores, baselines and intervals"], found = timed(lambda: scores(model, dataset))
    seconds["  again, for another run"], _ = timed(lambda: scores(model, dataset))
    answers = answer(model, cases)
    truth, guesses = cases.truth, answers.guesses
    seconds["1,000 resamples"], _ = timed(
        lambda: Bootstrap(np.arange(len(truth))).scores("classes", truth, guesses)
    )
    seconds["  a loop over scikit-learn, 10 × 100"] = (
        10 * timed(lambda: plain_bootstrap(truth, guesses, 100))[0]
    )
    seconds["importance"], (losses, used) = timed(
        lambda: importance.permutation_losses(model, cases, "accuracy")
    )
    table = np.stack([dataset.raw(cases.rows[:used])[name] for name in COLUMNS], axis=1)
    seconds["  scikit-learn's, same rows and model"], _ = timed(
        lambda: permutation_importance(
            Wrapped(model), table, truth[:used], n_repeats=len(losses["x0"])
        )
    )
    seconds["report"], _ = timed(lambda: save_report(folder / "report.html", run, found, answers))
    seconds["predict: reading"], new = timed(lambda: read_new(path, run.encoder))
    seconds["predict: answering"], predictions = timed(lambda: predict(model, new))
    seconds["predict: writing CSV"], _ = timed(
        lambda: save_columns(folder / "out.csv", *predictions.table())
    )
    row = dict.fromkeys(COLUMNS, "0.5")
    seconds["predict: a typed row"] = min(
        timed(lambda: model.outputs(typed_rows(row, run.encoder).raw))[0] for _ in range(5)
    )
    return seconds


def main():
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
    with tempfile.TemporaryDirectory() as folder:
        measure(500, Path(folder))  # Imports and kernels are loaded before anything counts.
        small, large = (measure(count, Path(folder)) for count in (rows, 10 * rows))
    print(f"{'seconds':<40}{rows:>12,}{10 * rows:>12,}{'ratio':>8}")
    for name in small:
        print(
            f"{name:<40}{small[name]:>12.3f}{large[name]:>12.3f}{large[name] / small[name]:>8.1f}"
        )


if __name__ == "__main__":
    main()
