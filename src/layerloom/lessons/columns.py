"""Relating a network's inputs to the columns of the table that they came from."""

from collections.abc import Mapping

import numpy as np

from layerloom.data.encoding import Classes, TableInputs
from layerloom.data.steps import Bin
from layerloom.engine.ops import Array
from layerloom.lessons.figures import figure


def plain_inputs(table: TableInputs) -> list[int]:
    """The places of all inputs but the bins, which restate a number that is there already."""
    steps = [s for column in table.columns for s in column.steps for _ in s.names(column.name)]
    return [place for place, step in enumerate(steps) if not isinstance(step, Bin)]


def class_names(target: Classes) -> list[str]:
    """Among a lesson's numbers a class called 1 would be lost, so it becomes "survived = 1"."""
    column = target.column or "class"
    return [name if any(map(str.isalpha, name)) else f"{column} = {name}" for name in target.names]


def cells_behind(table: TableInputs, raw: Mapping[str, Array]) -> list[str]:
    """For each input, what its column holds in the first row of `raw`."""
    cells = []
    for column in table.columns:
        value = raw[column.name][0]
        if column.kind == "category":
            text = str(value)
        elif np.isnan(value):
            text = ""
        else:
            text = (
                str(np.datetime64(int(value), "D")) if column.kind == "date" else figure(value, 6)
            )
        cells += [text or "missing"] * len(column.feature_names)
    return cells
