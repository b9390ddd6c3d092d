"""A dense network and its data, with the names by which the backpropagation lesson calls things."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from layerloom.data.dataset import Dataset, Samples
from layerloom.data.encoding import Classes, Encoder, InputColumn, Numbers, Raw, TableInputs
from layerloom.data.recipe import Recipe
from layerloom.data.steps import Scale
from layerloom.engine import ops
from layerloom.engine.graph import Graph
from layerloom.engine.ops import Array
from layerloom.engine.weights import initial_weights
from layerloom.errors import Refusal
from layerloom.layers import Dense, Input, Output
from layerloom.lessons.backpropagation import DenseLayer, Layers, Place, Trace
from layerloom.lessons.columns import cells_behind, class_names, plain_inputs
from layerloom.network.build import Built
from layerloom.network.sketch import chain
from layerloom.training.model import take_rows

MOST_WEIGHTS, MOST_UNITS, MOST_LAYERS = 300_000, 2000, 12
MOST_SHOWN = 6

FLOWER_NETWORK = chain(
    [
        Input(shape=(4,)),
        Dense(units=3, activation="sigmoid", initialiser="glorot"),
        Output(shape=(3,), initialiser="glorot"),
    ]
)
# Rows 1, 51, 101, 2, 52 and 102 of Fisher's iris data (1936), so that nothing has to be loaded.
_FLOWERS = {
    "sepal length": np.array([5.1, 7.0, 6.3, 4.9, 6.4, 5.8]),
    "sepal width": np.array([3.5, 3.2, 3.3, 3.0, 3.2, 2.7]),
    "petal length": np.array([1.4, 4.7, 6.0, 1.4, 4.5, 5.1]),
    "petal width": np.array([0.2, 1.4, 2.5, 0.2, 1.5, 1.9]),
}
_SPECIES = np.array([0, 1, 2, 0, 1, 2], np.int32)


@dataclass(frozen=True, eq=False)
class Example:
    layers: Layers
    samples: Samples
    input_names: list[str]
    output_names: list[str]
    table: TableInputs | None
    raw: Callable[[Array], Raw]

    @classmethod
    def of(cls, graph: Graph, kept: Mapping[str, Array], seed: int, dataset: Dataset) -> "Example":
        """Weights that are not in `kept` are those that training would start from."""
        if sum(weight.size for weight in graph.weights.values()) > MOST_WEIGHTS:
            raise Refusal(f"Your network is too large to follow: over {MOST_WEIGHTS:,} weights.")
        layers = _dense_layers(graph, initial_weights(graph, seed) | dict(kept))
        if len(layers) > MOST_LAYERS or max(max(a.weights.shape) for a in layers) > MOST_UNITS:
            raise Refusal(
                f"Your network is too large to follow: over {MOST_LAYERS} layers deep or "
                f"{MOST_UNITS:,} wide."
            )
        inputs = [f"input {number + 1}" for number in range(graph.source.size)]
        encoder, table = dataset.encoder, None
        if isinstance(encoder.inputs, TableInputs) and not encoder.inputs.window:
            table, inputs = encoder.inputs, encoder.inputs.feature_names
        outputs = inputs
        if isinstance(encoder.target, Classes):
            outputs = class_names(encoder.target)
        elif isinstance(encoder.target, Numbers):
            outputs = list(encoder.target.columns)
        return cls(layers, dataset.samples, inputs, outputs, table, dataset.raw)

    @property
    def rows(self) -> int:
        x, y = self.samples.x, self.samples.y
        return len(x) if y is None else min(len(x), len(y))

    def trace(self, row: int, layers: Layers) -> Trace:
        x, y = self.samples.inputs(np.array([row])).ravel().astype(float), self.samples.y
        if y is None:
            target = x
        elif y.dtype == np.int32:
            target = np.arange(len(self.output_names)) == y[row]
        else:
            target = y[row].ravel()
        return Trace(layers, x, target.astype(float))

    def hardest_row(self) -> int:
        """Of the first few. A row that the network already gets right has no slopes to show."""
        return max(range(min(self.rows, 40)), key=lambda row: self.trace(row, self.layers).loss)

    def cells(self, row: int) -> list[str]:
        """What the table holds behind each input."""
        raw = self.raw(np.array([row])) if self.table else None
        if self.table and isinstance(raw, Mapping):
            return cells_behind(self.table, raw)
        return [""] * len(self.input_names)

    def _plain_units(self, layer: int) -> list[int]:
        """A table's bins only restate its numbers, and would puzzle a beginner."""
        if layer < 0 and self.table:
            return plain_inputs(self.table)
        return list(range(len(self.unit_names(layer))))

    def liveliest(self, trace: Trace, layer: int) -> Place:
        """The layer's weight with the steepest slope, which is a good one to follow."""
        sources = self._plain_units(layer - 1)
        slopes = np.abs(trace.gradients(layer)[sources])
        source, unit = np.unravel_index(slopes.argmax(), slopes.shape)
        return Place(layer, sources[source], int(unit))

    def shown_units(self, layer: int, followed: int) -> list[int]:
        """The first few, among them the one being followed. Layer -1 is the inputs."""
        count = len(self.unit_names(layer))
        units = list(range(count)) if count <= MOST_SHOWN else self._plain_units(layer)[:MOST_SHOWN]
        if followed < count and followed not in units:
            units = sorted([*units[: MOST_SHOWN - 1], followed])
        return units

    def unit_names(self, layer: int) -> list[str]:
        """Layer -1 is the inputs."""
        if layer < 0:
            return self.input_names
        if layer == len(self.layers) - 1:
            return self.output_names
        return [f"unit {number + 1}" for number in range(self.layers[layer].weights.shape[1])]

    def is_bias(self, place: Place) -> bool:
        return place.source == len(self.unit_names(place.layer - 1))

    def source_names(self, layer: int) -> list[str]:
        return self.unit_names(layer - 1) + ["bias"] * self.layers[layer].has_bias


def _dense_layers(graph: Graph, values: Mapping[str, Array]) -> Layers:
    """Dropout is off and reshaping changes no number, so both are passed over."""
    layers: list[DenseLayer] = []
    for tensor in graph.tensors[1:]:
        op = tensor.op
        can_bend = bool(layers) and layers[-1].activation == "none"
        if isinstance(op, ops.Affine) and len(tensor.shape) == 1:
            weights = np.vstack([values[weight.name] for weight in op.weights], dtype=float)
            layers.append(DenseLayer(tensor.owner, weights, op.bias is not None))
        elif isinstance(op, ops.Activate) and can_bend:
            layers[-1] = replace(layers[-1], activation=op.function)
        elif isinstance(op, ops.Softmax) and tensor is graph.output and len(tensor.shape) == 1:
            layers[-1] = replace(layers[-1], activation="softmax")
        elif not isinstance(op, ops.Drop | ops.View):
            raise Refusal(f"Yours cannot be followed: {tensor.owner} is not a plain dense layer.")
    return tuple(layers)


def flowers() -> Example:
    columns = tuple(
        InputColumn(name=name, kind="number", steps=(Scale(centre=v.mean(), spread=v.std()),))
        for name, v in _FLOWERS.items()
    )
    species = Classes(column="species", names=("setosa", "versicolor", "virginica"))
    encoder = Encoder(inputs=TableInputs(columns=columns), target=species)
    samples = Samples(encoder.inputs.encode(_FLOWERS), _SPECIES, np.arange(6), np.arange(0))
    raw = partial(take_rows, _FLOWERS)
    dataset = Dataset(Recipe(), encoder, samples, np.arange(0), raw, fingerprint="flowers")
    return Example.of(Built(FLOWER_NETWORK).graph, {}, 0, dataset)
