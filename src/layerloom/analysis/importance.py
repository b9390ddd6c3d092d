"""Which inputs a network leans on."""

import numpy as np
from sklearn import metrics

from layerloom.analysis.cases import Cases, kind_of, spread_over
from layerloom.analysis.figures import Bars
from layerloom.data.encoding import Classes, Encoder, TableInputs
from layerloom.data.findings import counted
from layerloom.engine.ops import Array
from layerloom.progress import Progress, quietly
from layerloom.training.model import Model

OPERATIONS = 60_000_000_000
NUMBERS = 4_000_000
"""Fewer rows are shuffled where all would take more work, or more memory at once, than this."""
MOST_ROWS, FEWEST_ROWS = 5000, 100
MOST_BARS = 20


def has_columns(encoder: Encoder) -> bool:
    """Whether there are separate inputs to shuffle, and a target to score."""
    inputs = encoder.inputs
    if isinstance(inputs, TableInputs) and inputs.window and len(inputs.columns) == 1:
        return False  # A series that is forecast from itself alone.
    return kind_of(encoder) in ("classes", "numbers") and len(inputs.shape) <= 2


def _blocks(encoder: Encoder) -> dict[str, slice]:
    inputs = encoder.inputs
    if not isinstance(inputs, TableInputs):
        return {f"x[{place}]": slice(place, place + 1) for place in range(inputs.shape[-1])}
    return inputs.blocks


def permutation_losses(
    model: Model, cases: Cases, headline: str, progress: Progress = quietly
) -> tuple[dict[str, Array], int]:
    """By column, how much worse the score gets on each shuffle of it; and how many rows were used.

    Columns are encoded apart from each other, so the rows are encoded once and shuffled as blocks.
    """
    encoder, graph, blocks = model.encoder, model.built.graph, _blocks(model.encoder)
    shuffles = 3 if len(blocks) > 200 else 10 if len(cases.rows) < 500 else 5
    most = min(OPERATIONS // (len(blocks) * graph.operations), NUMBERS // graph.source.size)
    count = int(np.clip(most // shuffles, FEWEST_ROWS, MOST_ROWS))
    places = spread_over(np.arange(len(cases.rows)), count)
    raw, truth, count = cases.raw(cases.rows[places]), cases.truth[places], len(places)
    x = encoder.inputs.encode(raw)

    def badness(outputs: Array) -> Array:
        """`outputs` holds one or more sets of answers, and each gets a score."""
        sets = outputs.reshape(-1, count, outputs.shape[-1])
        if isinstance(encoder.target, Classes):
            return -_class_scores(headline, truth, sets.argmax(axis=-1))
        guesses = np.concatenate([encoder.decode(each, raw) for each in sets], axis=1)
        score, sign = (
            (metrics.r2_score, -1) if headline == "r2" else (metrics.root_mean_squared_error, 1)
        )
        each = score(np.tile(truth, len(sets)), guesses, multioutput="raw_values")
        return np.asarray(sign * each.reshape(len(sets), -1).mean(axis=1))

    before, random = badness(model.forward(x)), np.random.default_rng(0)
    order = np.concatenate([random.permutation(count) for _ in range(shuffles)])
    copies, losses = np.concatenate([x] * shuffles), {}
    for number, (name, block) in enumerate(blocks.items()):
        progress(number / len(blocks), "Shuffling each column in turn")
        kept = copies[..., block].copy()
        copies[..., block] = kept[order]
        losses[name] = badness(model.forward(copies)) - before
        copies[..., block] = kept
    return losses, count


def _class_scores(headline: str, truth: Array, guesses: Array) -> Array:
    if headline == "accuracy":
        return np.array([100 * metrics.accuracy_score(truth, each) for each in guesses])
    return np.array([metrics.f1_score(truth, each, average="macro") for each in guesses])


def importance(model: Model, cases: Cases, headline: str, progress: Progress = quietly) -> Bars:
    losses, rows = permutation_losses(model, cases, headline, progress)
    names = sorted(losses, key=lambda name: -losses[name].mean())[:MOST_BARS]
    shown = np.array([losses[name] for name in names])
    means, spreads = shown.mean(axis=1), shown.std(axis=1, ddof=1)
    label = {
        "accuracy": "Accuracy lost (points)",
        "macro_f1": "Macro F1 lost",
        "rmse": "RMSE gained",
        "r2": "R² lost",
    }[headline]
    caption = (
        f"How much worse the score gets when a column is shuffled: the mean of {shown.shape[1]} "
        f"shuffles of {counted(rows, 'row')}, ± one standard deviation."
    )
    if len(names) < len(losses):
        caption += f" These are the top {len(names)} of {len(losses):,} columns."
    return Bars("Importance", caption, label, names, means, means - spreads, means + spreads)
