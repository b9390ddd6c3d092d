"""The backpropagation lesson's network, with the numbers that have been found so far."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from layerloom.gui.lessons.diagram import Box, Wire
from layerloom.lessons.backpropagation import Place, Trace
from layerloom.lessons.figures import figure
from layerloom.lessons.worked_example import Example
from layerloom.lessons.working import Step, followed_units

MOST_COLUMNS = 4
SYMBOLS = {"z": "z", "h": "h", "loss_by_h": "∂L/∂h", "loss_by_z": "∂L/∂z"}


def picture_of(
    example: Example, trace: Trace, place: Place, steps: Sequence[Step]
) -> tuple[list[Box], list[Wire]]:
    """The last of `steps` is the one in hand. Columns are numbered as layers, from -1."""
    followed = dict(enumerate(followed_units(trace, place)))
    followed[-1] = place.source if place.layer == 0 else 0
    boxes: list[Box] = []
    now, wires, chosen = steps[-1], [], []
    # A deep network shows only the columns around the step in hand.
    first = max(-1, min(now.layer - 2, len(trace.layers) - MOST_COLUMNS))
    shown = range(first, min(first + MOST_COLUMNS, len(trace.layers)))
    columns = {
        layer: _column(example, trace, layer, followed[layer], x, steps, boxes)
        for layer, x in zip(shown, np.linspace(0, 1, len(shown)), strict=True)
    }
    for number in shown[1:]:
        layer = trace.layers[number]
        largest = np.abs(layer.weights).max() or 1
        for (i, start), (j, end) in product(columns[number - 1].items(), columns[number].items()):
            key, weight = Place(number, i, j), layer.weights[i, j]
            into = now.finds == "z" and (now.layer, followed[number]) == (number, j)
            out_of = now.finds == "loss_by_h" and (now.layer, followed[now.layer]) == (
                number - 1,
                i,
            )
            ink, width = "negative" if weight < 0 else "positive", 1 + 2.5 * abs(weight) / largest
            if key == place:
                chosen.append(Wire(start, end, "text", 4, key=key))
            else:
                wires.append(Wire(start, end, ink, width, 1 if into or out_of else 0.22, key=key))
    return boxes, wires + chosen


def _column(
    example: Example,
    trace: Trace,
    layer: int,
    followed: int,
    x: float,
    steps: Sequence[Step],
    boxes: list[Box],
) -> dict[int, Box]:
    """Add a column to `boxes`, and return its units by number. A wide layer shows only a few."""
    names, last = example.unit_names(layer), layer == len(trace.layers) - 1
    units = example.shown_units(layer, followed)
    found = next((s for s in reversed(steps) if s.layer == layer and s.finds), None)
    values = trace.x if layer < 0 else getattr(trace, found.finds)[layer] if found else None
    symbol = "x" if layer < 0 else SYMBOLS[found.finds] if found else ""
    if last:
        symbol = symbol.replace("h", "p" if trace.classifies else "ŷ")
    ink = "warning" if found and found.backward else "accent" if found else "muted"

    slots = len(units) + (len(units) < len(names))
    heights = 0.53 + (np.arange(slots) - (slots - 1) / 2) * min(0.22, 0.86 / max(1, slots - 1))
    here = steps[-1].layer == layer
    column = {
        unit: Box(
            x,
            y,
            "" if values is None else figure(values[unit], 3 if abs(values[unit]) >= 0.01 else 2),
            ink,
            lit=here,
            marked=here and unit == followed and layer >= 0,
            left=names[unit] if layer < 0 else "",
            right=names[unit] if last else "",
        )
        for unit, y in zip(units, heights, strict=False)
    }
    title = "Inputs" if layer < 0 else trace.layers[layer].name
    boxes += [*column.values(), Box(x, 0, symbol, above=title, bare=True)]
    if len(units) < len(names):
        boxes.append(Box(x, heights[-1], f"{len(names) - len(units):,} more", bare=True))
    return column
