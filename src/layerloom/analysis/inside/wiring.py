"""A plain stack of dense layers, cut down to what a neuron diagram can show."""

from dataclasses import dataclass

import numpy as np

from layerloom.analysis.inside.watched import Part, Watched
from layerloom.data.encoding import TableInputs
from layerloom.data.steps import Bin, Scale
from layerloom.engine import ops
from layerloom.engine.ops import Array
from layerloom.training.records import Weights

MOST_LAYERS = 8
_PLAIN = ops.Affine | ops.Activate | ops.Softmax | ops.Drop


@dataclass(frozen=True)
class Wiring:
    matrices: list[Array]
    names: list[list[str]]
    headings: list[str]
    summed: bool
    """Whether some input's wire stands for several weights."""


def dense_stack(watched: Watched) -> list[Part]:
    """The dense layers, if they are all that the network has."""
    plain = all(isinstance(tensor.op, _PLAIN) for tensor in watched.graph.tensors[1:])
    stack = [part for part in watched.parts if part.weights]
    fits = len(watched.graph.source.shape) == 1 and len(stack) <= MOST_LAYERS
    return stack if plain and fits else []


def wiring_of(watched: Watched, weights: Weights, most: int) -> Wiring:
    """The first `most` neurons of each layer."""
    stack = dense_stack(watched)
    matrices = [weights[part.weights[0].name] for part in stack]
    inputs, starts = _inputs(watched)
    summed = len(starts) < len(matrices[0])
    sizes = [len(starts), *(matrix.shape[1] for matrix in matrices)]
    matrices[0] = np.add.reduceat(matrices[0][:, :most], starts)
    headings = [
        title + f"\n{most} of {size:,}" * (size > most)
        for title, size in zip(["input", *(part.name for part in stack)], sizes, strict=True)
    ]
    outputs = watched.names_along(watched.graph.output)
    names = [inputs[:most], *([] for _ in stack[1:]), outputs[:most]]
    return Wiring([matrix[:most, :most] for matrix in matrices], names, headings, summed)


def _inputs(watched: Watched) -> tuple[list[str], list[int]]:
    """Each input neuron's name and first feature.

    A number's scaled value and its bins all rise with it, so they count as one neuron.
    """
    inputs = watched.encoder.inputs
    if not isinstance(inputs, TableInputs):
        return [], list(range(watched.graph.source.size))
    names, starts, feature = [], [], 0
    for column in inputs.columns:
        rose = False
        for step in column.steps:
            own, rises = step.names(column.name), isinstance(step, Scale | Bin)
            if not rises:
                names += own
                starts += range(feature, feature + len(own))
            elif not rose:
                names.append(column.name)
                starts.append(feature)
            feature, rose = feature + len(own), rises
    return names, starts
