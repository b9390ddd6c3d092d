"""A run's network, taken apart into layers so that any of them can be looked into."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from layerloom.data.dataset import Dataset
from layerloom.data.encoding import Classes, Encoder, Numbers, TableInputs, TextInputs
from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.engine.ops import Array, Weight
from layerloom.network.build import Built
from layerloom.network.model import Network
from layerloom.training.records import Weights

if TYPE_CHECKING:
    from layerloom.engine.cpu.predictor import Predictor

PREDICTORS_KEPT = 4
ROWS_OFFERED = 5000


@dataclass(frozen=True, eq=False)
class Part:
    """One layer. In a repeated block, each copy is a part of its own."""

    node_id: str
    name: str
    tensors: tuple[Tensor, ...]

    @property
    def output(self) -> Tensor:
        return self.tensors[-1]

    @property
    def weights(self) -> list[Weight]:
        return [weight for tensor in self.tensors for weight in tensor.op.weights]

    def find(self, kind: type[ops.Op]) -> Tensor | None:
        return next((tensor for tensor in self.tensors if isinstance(tensor.op, kind)), None)


def origin_of(tensor: Tensor) -> Tensor:
    """Where these numbers were made: reshaping and, outside training, dropout change none."""
    while isinstance(tensor.op, ops.View | ops.Drop):
        tensor = tensor.inputs[0]
    return tensor


def spread_out(rows: Array, most: int) -> Array:
    """Up to `most` of the rows, the same ones every time."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


def visible(letter: str) -> str:
    return {" ": "␣", "\n": "↵", "\t": "→"}.get(letter, letter)


class Watched:
    """Use it from one thread at a time. Without a data set, only the weights can be looked at."""

    def __init__(self, network: Network, encoder: Encoder, dataset: Dataset | None) -> None:
        self.built, self.encoder, self.dataset = Built(network), encoder, dataset
        self.graph = self.built.graph
        self._predictors: dict[tuple[Tensor, ...], tuple[Predictor, Weights]] = {}

    @cached_property
    def parts(self) -> list[Part]:
        """The layers after the input, in the order in which they run."""
        # A block reports its layers' tensors too. Their own names are longer, so they win.
        reports = sorted(self.built.reports.items(), key=lambda item: len(item[1].name))
        nodes = {tensor: node_id for node_id, report in reports for tensor in report.tensors}
        layers = groupby(self.graph.tensors[1:], key=lambda tensor: tensor.owner)
        grouped = [(name, tuple(tensors)) for name, tensors in layers]
        return [Part(nodes[tensors[0]], name, tensors) for name, tensors in grouped]

    def part_for(self, node_id: str, choices: Sequence[Part]) -> Part | None:
        """The choice that is this node or in it, or else the next one on from it."""
        report = self.built.reports.get(node_id)
        if not report or not report.tensors or not choices:
            return None
        start = report.tensors[0].serial
        return next((part for part in choices if part.output.serial >= start), choices[-1])

    @property
    def data(self) -> Dataset:
        assert self.dataset
        return self.dataset

    @cached_property
    def rows(self) -> Array:
        """The samples that may be looked at. Test rows stay unseen, by people too."""
        samples, shuffled = self.data.samples, np.random.default_rng(0).permutation
        parts = samples.validation, samples.train
        return np.concatenate([shuffled(spread_out(rows, ROWS_OFFERED)) for rows in parts])

    def compute(self, weights: Weights, tensors: Sequence[Tensor], x: Array) -> list[Array]:
        """The values of some tensors for the encoded samples `x`."""
        from layerloom.engine.cpu.predictor import Predictor

        key = tuple(tensors)
        if key in self._predictors:
            predictor, loaded = self._predictors.pop(key)
            if loaded is not weights:
                predictor.load(weights)
        else:
            predictor = Predictor(self.graph, weights, tensors, lanes=1)  # Training has the rest.
        self._predictors[key] = predictor, weights
        if len(self._predictors) > PREDICTORS_KEPT:
            del self._predictors[next(iter(self._predictors))]
        return predictor(x)

    def names_along(self, tensor: Tensor) -> list[str]:
        """The user's names for the last axis of a tensor, if it is the input or the answer."""
        inputs, target, last = self.encoder.inputs, self.encoder.target, self.parts[-1]
        names: list[str] = []
        if isinstance(origin_of(tensor).op, ops.Source) and isinstance(inputs, TableInputs):
            names = inputs.feature_names
            if inputs.window and len(tensor.shape) == 1:
                ages = range(inputs.window, 0, -1)
                names = [f"{name}, {age} back" for age in ages for name in names]
        elif tensor in last.tensors and isinstance(target, Classes):
            names = list(map(visible if isinstance(inputs, TextInputs) else str, target.names))
        elif tensor in last.tensors and isinstance(target, Numbers):
            names = list(target.columns)
        elif tensor in last.tensors:
            names = self.names_along(self.graph.source)
        return names if len(names) == tensor.shape[-1] else []
