"""One layer's weights as a table, with every row and column labelled."""

from itertools import product

import numpy as np

from layerloom.data.encoding import Classes, Numbers, TableInputs, TextInputs
from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.engine.ops import Weight
from layerloom.training.model import Model

KEEPING_FEATURES = (ops.Drop, ops.Activate, ops.NormaliseBatch, ops.NormaliseLayer, ops.Pool)
"""Ops after which each place on the last axis still stands for the same thing."""


def layers_with_weights(model: Model) -> list[str]:
    """Their dotted names. Each copy in a repeated block has its own."""
    tensors = model.built.graph.tensors
    return list(dict.fromkeys(tensor.owner for tensor in tensors if tensor.op.weights))


def preview(model: Model, layer: str) -> str:
    """The table's top left corner, lined up as text."""
    names, columns = layer_table(model, layer, most_rows=12, most_units=4)
    cells = [
        [name, *(cell if isinstance(cell, str) else f"{cell: .4f}" for cell in column)]
        for name, column in zip(names, columns, strict=True)
    ]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in cells]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def layer_table(
    model: Model, layer: str, most_rows: int | None = None, most_units: int | None = None
) -> tuple[list[str], list[ops.Array]]:
    """A column per unit. A matrix takes a row per input, and a bias takes one row."""
    tensors = [t for t in model.built.graph.tensors if t.owner == layer and t.op.weights]
    parts = [(tensor, weight) for tensor in tensors for weight in tensor.op.weights]
    width = max(weight.shape[-1] for _, weight in parts)
    units = _column_labels(model, tensors[0], width)[:most_units]
    names, labels, blocks = [], [], []
    for tensor, weight in parts:
        block = model.weights[weight.name].reshape(-1, weight.shape[-1])[:most_rows, :most_units]
        blanks = ((0, 0), (0, len(units) - block.shape[1]))
        blocks.append(np.pad(block, blanks, constant_values=np.nan))
        names += [weight.name] * len(block)
        labels += _row_labels(model, tensor, weight)[:most_rows]
    columns = [np.array(names, object), np.array(labels, object), *np.concatenate(blocks).T]
    return ["weight", "from", *units], columns


def _numbered(word: str, count: int) -> list[str]:
    return [f"{word} {number}" for number in range(1, count + 1)]


def _features(model: Model, tensor: Tensor) -> list[str]:
    """What each place on a tensor's last axis stands for."""
    size, inputs = tensor.shape[-1], model.encoder.inputs
    while isinstance(tensor.op, KEEPING_FEATURES) or (
        isinstance(tensor.op, ops.View) and tensor.inputs[0].shape[-1] == size
    ):
        tensor = tensor.inputs[0]
    if isinstance(tensor.op, ops.Source) and isinstance(inputs, TableInputs):
        return inputs.feature_names
    return _numbered(f"{tensor.owner} {'channel' if len(tensor.shape) == 3 else 'unit'}", size)


def _row_labels(model: Model, tensor: Tensor, weight: Weight) -> list[str]:
    rows, inputs = weight.size // weight.shape[-1], model.encoder.inputs
    if len(weight.shape) == 1:
        return [""]
    match tensor.op:
        case ops.Convolve():
            taps = _numbered("row", weight.shape[0]), _numbered("column", weight.shape[1])
            return list(map(", ".join, product(*taps, _features(model, tensor.inputs[0]))))
        case ops.Gather():
            known = map(repr, inputs.alphabet) if isinstance(inputs, TextInputs) else ()
            labels = list(known)
            return labels + [f"code {code}" for code in range(len(labels), rows)]
        case ops.Shift():
            return _numbered("position", rows)
        case ops.Recur():
            return _numbered("state", rows)
    return _features(model, tensor.inputs[0])


def _column_labels(model: Model, tensor: Tensor, width: int) -> list[str]:
    graph, target = model.built.graph, model.encoder.target
    if tensor.owner == graph.output.owner and isinstance(target, Classes | Numbers):
        return list(target.names if isinstance(target, Classes) else target.columns)
    if isinstance(tensor.op, KEEPING_FEATURES):
        return _features(model, tensor)
    groups = ["filter" if isinstance(tensor.op, ops.Convolve) else "unit"]
    for op in (each.op for each in graph.tensors if each.owner == tensor.owner):
        if isinstance(op, ops.Attend):
            groups = ["query or output", "key", "value"]
        elif isinstance(op, ops.Recur) and op.cell == "lstm":
            groups = ["input gate", "forget gate", "candidate", "output gate"]
        elif isinstance(op, ops.Recur):
            groups = ["reset gate", "update gate", "candidate"]
    return [label for group in groups for label in _numbered(group, width // len(groups))]
