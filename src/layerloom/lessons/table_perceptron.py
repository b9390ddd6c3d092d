"""The perceptron rule on a loaded data set."""

from dataclasses import dataclass

import numpy as np

from layerloom.data.dataset import Dataset
from layerloom.data.encoding import Classes, TableInputs
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.lessons.columns import class_names, plain_inputs
from layerloom.lessons.perceptron_rule import Units, winners
from layerloom.progress import Progress, quietly

EPOCHS = 30


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the rule had reached at the end of each epoch."""

    inputs: list[str]
    units: list[str]
    """The class that each perceptron answers 1 to."""
    weights: list[Array]
    mistakes: list[int]
    accuracies: list[float]
    """On the test rows; NaN if there are none."""
    rows: int


def table_in(dataset: Dataset) -> tuple[TableInputs, Classes]:
    inputs, target = dataset.encoder.inputs, dataset.encoder.target
    if not isinstance(inputs, TableInputs) or inputs.window or not isinstance(target, Classes):
        raise Refusal("The rule needs a table with a column of classes to predict.")
    return inputs, target


def train_on(dataset: Dataset, progress: Progress = quietly) -> Outcome:
    """Bins are left out, so that each number column has one weight to read."""
    (table, target), samples = table_in(dataset), dataset.samples
    assert samples.y is not None
    plain, names, classes = plain_inputs(table), table.feature_names, class_names(target)
    inputs = [names[place] for place in plain]
    units = Units.zeros(len(classes), len(inputs))
    x, unseen = (samples.x[rows[:, None], plain] for rows in (samples.train, dataset.test))
    outcome = Outcome(inputs, [classes[each] for each in units.wanted], [], [], [], len(x))
    shuffle = np.random.default_rng(dataset.recipe.seed)
    for mistakes in units.train(x, samples.y[samples.train], 1.0, EPOCHS, shuffle):
        right = winners(units.sums(unseen)) == samples.y[dataset.test]
        outcome.weights.append(units.weights.copy())
        outcome.mistakes.append(mistakes)
        outcome.accuracies.append(float(right.mean()) if len(right) else np.nan)
        progress(len(outcome.mistakes) / EPOCHS, "Applying the perceptron rule")
    return outcome
