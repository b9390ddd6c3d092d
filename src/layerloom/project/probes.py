"""Made-up samples for checking exports. They come from the encoder, never from real rows."""

import numpy as np

from layerloom.data.encoding import ArrayInputs, InputColumn, Raw, TableInputs, TextInputs
from layerloom.data.steps import LookUp
from layerloom.engine.ops import Array, Shape

TABLE_ROWS = 32
OTHER_ROWS = 4
UNSEEN = "a category that training never saw"


def make_probes(inputs: TableInputs | ArrayInputs | TextInputs) -> Raw:
    random = np.random.default_rng(0)
    if isinstance(inputs, TextInputs):
        return random.integers(len(inputs.alphabet), size=(OTHER_ROWS, inputs.context))
    if isinstance(inputs, ArrayInputs) and inputs.vocabulary:
        return random.integers(inputs.vocabulary, size=(OTHER_ROWS, *inputs.shape))
    if isinstance(inputs, ArrayInputs):
        return inputs.centre + inputs.spread * random.uniform(-1, 1, (OTHER_ROWS, *inputs.shape))
    shape = (TABLE_ROWS, inputs.window) if inputs.window else (TABLE_ROWS,)
    return {column.name: _column(column, shape, random) for column in inputs.columns}


def _column(column: InputColumn, shape: Shape, random: np.random.Generator) -> Array:
    """Ordinary values, with a few rows that are missing and a few that training never met."""
    awkward = random.permutation(TABLE_ROWS)
    missing, strange = awkward[:3], awkward[3:6]
    if column.kind == "category":
        levels = [each for step in column.steps if isinstance(step, LookUp) for each in step.levels]
        values = random.choice(np.array(levels or [""], object), shape)
        values[missing], values[strange] = "", UNSEEN
        return values
    lowest, highest = column.lowest or 0.0, column.highest or 0.0
    shares = random.random(shape)
    shares[strange] = 3 * shares[strange] - 1
    values = lowest * (1 - shares) + highest * shares
    values[missing] = np.nan
    return values.round() if column.kind == "date" else values
