"""Where a classifier goes wrong, and how far its probabilities can be trusted."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from sklearn import metrics
from sklearn.calibration import calibration_curve

from layerloom.analysis.cases import Answers, spread_over
from layerloom.analysis.figures import Chart, Confusion, Series, guide
from layerloom.analysis.metrics import log_loss
from layerloom.data.encoding import Classes
from layerloom.engine.ops import Array

MOST_IN_MATRIX = 40
MOST_CURVES = 6
FEWEST_IN_BIN = 5
"""A calibration point from fewer rows would be only noise."""
MOST_ROWS, MOST_POINTS = 100_000, 400


def class_names(answers: Answers) -> Sequence[str]:
    target = answers.cases.encoder.target
    assert isinstance(target, Classes)
    return target.names


def _mistakes(answers: Answers) -> Array:
    """For each class, how often it was missed or wrongly named."""
    truth, guesses = answers.cases.truth, answers.guesses
    wrong = np.concatenate([truth[truth != guesses], guesses[truth != guesses]])
    return np.bincount(wrong, minlength=len(class_names(answers)))


def confusion(answers: Answers) -> Confusion:
    names, truth = class_names(answers), answers.cases.truth
    caption = "Right answers lie on the diagonal."
    classes = np.arange(len(names))
    if len(names) > MOST_IN_MATRIX:
        trouble = _mistakes(answers) + np.isin(classes, truth) / 2
        classes = np.sort(np.argsort(-trouble, kind="stable")[:MOST_IN_MATRIX])
        caption += f" These are the {MOST_IN_MATRIX} most confused of {len(names):,} classes."
    counts = metrics.confusion_matrix(truth, answers.guesses, labels=classes)
    return Confusion(
        "Confusion matrix", caption, [names[n] for n in classes.tolist()], counts, classes
    )


def behind(answers: Answers, true_class: int, guessed_class: int) -> Array:
    """The places among the cases of those in one cell of the matrix, the surest first."""
    assert answers.probabilities is not None
    found = np.flatnonzero((answers.cases.truth == true_class) & (answers.guesses == guessed_class))
    return found[np.argsort(-answers.probabilities[found, guessed_class], kind="stable")]


def curved_classes(answers: Answers) -> list[int]:
    """The classes that can have curves: those that some of the rows have, but not all."""
    counts = np.bincount(answers.cases.truth)
    return list(np.flatnonzero((counts > 0) & (counts < counts.sum())).tolist())


def classes_to_show(answers: Answers) -> list[int]:
    """Of two classes, the rarer. Of many, the most confused."""
    classes = curved_classes(answers)
    if len(class_names(answers)) == 2:
        counts = np.bincount(answers.cases.truth)
        return sorted(classes, key=lambda n: (counts[n], -n))[:1]
    mistakes = _mistakes(answers)
    return sorted(sorted(classes, key=lambda n: -mistakes[n])[:MOST_CURVES])


def curves(answers: Answers, classes: Sequence[int]) -> list[Chart]:
    """Each class against all the others."""
    assert answers.probabilities is not None
    roc, precise, gains, lift, calibrated = [], [], [], [], []
    for colour, number in enumerate(classes):
        name, is_it = class_names(answers)[number], answers.cases.truth == number
        chance = np.clip(answers.probabilities[:, number].astype(np.float64), 0, 1)
        false, true, _ = metrics.roc_curve(is_it, chance, drop_intermediate=False)
        roc.append(_line(f"{name} (AUC {metrics.auc(false, true):.3f})", false, true, colour))
        taken = true * is_it.mean() + false * (1 - is_it.mean())
        gains.append(_line(name, 100 * taken, 100 * true, colour))
        lift.append(_line(name, 100 * taken[1:], true[1:] / taken[1:], colour))
        precision, recall, _ = metrics.precision_recall_curve(is_it, chance)
        precise.append(_line(name, recall[::-1], precision[::-1], colour))
        calibrated.append(_calibration(name, is_it, chance, colour))
    return [
        Chart(
            "ROC",
            "The nearer the top left corner, the better. The dashed line is guessing.",
            "False positive rate",
            "True positive rate",
            [*roc, guide([0, 1], [0, 1], "Guessing")],
        ),
        Chart(
            "Precision and recall",
            "How many of the rows picked are right, as more of the class is found.",
            "Recall",
            "Precision",
            precise,
            y_range=(0, 1),
        ),
        Chart(
            "Gains",
            "How much of the class is found by taking the likeliest rows first.",
            "Rows taken (%)",
            "Class found (%)",
            [*gains, guide([0, 100], [0, 100], "Guessing")],
        ),
        Chart(
            "Lift",
            "How many times richer in the class the likeliest rows are than all rows.",
            "Rows taken (%)",
            "Lift",
            [*lift, guide([0, 100], [1, 1], "Guessing")],
        ),
        _calibration_chart(calibrated),
    ]


def _line(name: str, x: Array, y: Array, colour: int) -> Series:
    """Thinned evenly along its own length, so that steep stretches keep their shape."""
    if len(x) > MOST_POINTS:
        steps = np.hypot(np.diff(x) / (np.ptp(x) or 1), np.diff(y) / (np.ptp(y) or 1))
        length = np.concatenate([[0], np.cumsum(steps)])
        kept = np.unique(np.searchsorted(length, np.linspace(0, length[-1], MOST_POINTS)))
        x, y = x[kept], y[kept]
    return Series(name, x, y, "line", colour)


def _calibration(name: str, happened: Array, chance: Array, colour: int) -> Series:
    bins = int(np.clip(len(chance) // 20, 3, 10))
    observed, promised = calibration_curve(happened, chance, n_bins=bins, pos_label=True)
    counts = np.bincount(np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], chance))
    enough = counts[counts > 0] >= min(FEWEST_IN_BIN, counts.max())
    return Series(name, promised[enough], observed[enough], "marked", colour)


def _calibration_chart(series: Sequence[Series]) -> Chart:
    return Chart(
        "Calibration",
        "On the dashed line, a probability of 0.8 comes true 8 times in 10.",
        "Predicted probability",
        "Share that came true",
        [*series, guide([0, 1], [0, 1], "Perfect")],
    )


def text_charts(answers: Answers) -> list[Chart]:
    assert answers.probabilities is not None
    truth, chances = answers.cases.truth, answers.probabilities
    context = len(truth) // len(answers.cases.rows)
    places = np.unique(np.geomspace(1, context + 1, 24).astype(int))
    read = np.arange(len(truth)) % context + 1
    spans = [(read >= low) & (read < high) for low, high in pairwise(places)]
    losses = [log_loss(truth[span], chances[span]) for span in spans]
    some = spread_over(np.arange(len(truth)), MOST_ROWS)
    surest = np.clip(chances[some].max(axis=1), 0, 1)
    return [
        Chart(
            "Loss by context",
            "A network that uses its context guesses better the more of it there is.",
            "Characters read so far",
            "Loss (nats)",
            [Series("Loss", places[:-1], np.array(losses), "marked")],
        ),
        _calibration_chart(
            [_calibration("Likeliest character", (answers.guesses == truth)[some], surest, 0)]
        ),
    ]
