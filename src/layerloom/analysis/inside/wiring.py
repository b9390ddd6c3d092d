"""A plain stack of dense layers, cut down to what a neuron diagram can show."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from layerloom.analysis.inside.watched import Part, Watched
from layerloom.data.encoding import TableInputs
from layerloom.data.steps import Bin, FlagMissing, Scale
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
    inputs, features, total = _inputs(watched, most)
    summed = any(len(own) > 1 for own in features)
    sizes = [total, *(matrix.shape[1] for matrix in matrices)]
    matrices[0] = np.array([matrices[0][own, :most].sum(axis=0) for own in features])
    headings = [
        title + f"\n{most} of {size:,}" * (size > most)
        for title, size in zip(["input", *(part.name for part in stack)], sizes, strict=True)
    ]
    outputs = watched.names_along(watched.graph.output)
    names = [inputs, *([] for _ in stack[1:]), outputs[:most]]
    return Wiring([matrix[:most, :most] for matrix in matrices], names, headings, summed)


def _inputs(watched: Watched, most: int) -> tuple[list[str], list[list[int]], int]:
    """The names of the first input neurons, the features behind each, and how many there are.

    A number's scaled value and its bins all rise with it, so they count as one neuron. Flags for
    missing numbers are left out.
    """
    inputs, size = watched.encoder.inputs, watched.graph.source.size
    if not isinstance(inputs, TableInputs):
        return [], [[feature] for feature in range(min(most, size))], size
    features = count()
    neurons: dict[str, list[int]] = {}
    for column in inputs.columns:
        for step in column.steps:
            for name, feature in zip(step.names(column.name), features, strict=False):
                if not isinstance(step, FlagMissing):
                    rises = isinstance(step, Scale | Bin)
                    neurons.setdefault(column.name if rises else name, []).append(feature)
    return list(neurons)[:most], list(neurons.values())[:most], len(neurons)
