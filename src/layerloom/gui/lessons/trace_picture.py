"""The backpropagation lesson's network, with the numbers that have been found so far."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from layerloom.gui.lessons.diagram import Box, Wire
from layerloom.lessons.backpropagation import Place, Trace
from layerloom.lessons.figures import figure
from layerloom.lessons.worked_example import Example
from layerloom.lessons.working import Step, followed_units

MOST_UNITS = 6
SYMBOLS = {"z": "z", "h": "h", "loss_by_h": "∂L/∂h", "loss_by_z": "∂L/∂z"}


def picture_of(
    example: Example, trace: Trace, place: Place, steps: Sequence[Step]
) -> tuple[list[Box], list[Wire]]:
    """The last of `steps` is the one in hand. Columns are numbered as layers, from -1."""
    followed = dict(enumerate(followed_units(trace, place)))
    followed[-1] = place.source if place.layer == 0 else 0
    boxes: list[Box] = []
    columns = {
        layer: _column(example, trace, layer, followed[layer], steps, boxes)
        for layer in range(-1, len(trace.layers))
    }
    now, wires, chosen = steps[-1], [], []
    for number, layer in enumerate(trace.layers):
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
    steps: Sequence[Step],
    boxes: list[Box],
) -> dict[int, Box]:
    """Add a column to `boxes`, and return its units by number. A wide layer shows only a few."""
    names, last = example.unit_names(layer), layer == len(trace.layers) - 1
    units = list(range(min(len(names), MOST_UNITS)))
    if MOST_UNITS <= followed < len(names):
        units[-1] = followed
    found = next((s for s in reversed(steps) if s.layer == layer and s.finds), None)
    values = trace.x if layer < 0 else getattr(trace, found.finds)[layer] if found else None
    symbol = "x" if layer < 0 else SYMBOLS[found.finds] if found else ""
    if last:
        symbol = symbol.replace("h", "p" if trace.classifies else "ŷ")
    ink = "warning" if found and found.backward else "accent" if found else "muted"

    x, slots = (layer + 1) / len(trace.layers), len(units) + (len(units) < len(names))
    heights = 0.53 + (np.arange(slots) - (slots - 1) / 2) * min(0.22, 0.86 / max(1, slots - 1))
    here = steps[-1].layer == layer
    column = {
        unit: Box(
            x,
            y,
            "" if values is None else figure(values[unit], 3 if abs(values[unit]) >= 1e-3 else 2),
            ink,
            lit=here,
            marked=here and unit == followed,
            left=names[unit] if layer < 0 else "",
            right=names[unit] if last else "",
        )
        for unit, y in zip(units, heights, strict=False)
    }
    title = "Inputs" if layer < 0 else trace.layers[layer].name
    boxes += [*column.values(), Box(x, 0, symbol, above=title, bare=True)]
    if len(units) < len(names):
        boxes.append(Box(x, heights[-1], f"+ {len(names) - len(units):,} more", bare=True))
    return column
