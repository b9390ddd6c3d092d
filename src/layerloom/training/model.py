"""A trained network with its encoder: raw samples in, answers in the user's terms out."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from layerloom.data.encoding import Encoder, Raw
from layerloom.engine.ops import Array
from layerloom.network.build import Built
from layerloom.network.model import Network
from layerloom.progress import Progress, quietly
from layerloom.training.records import Weights

if TYPE_CHECKING:
    from layerloom.engine.cpu.predictor import Predictor

NUMBERS_PER_PART = 4_000_000
OPERATIONS_PER_PART = 20_000_000_000


def count_rows(raw: Raw) -> int:
    return len(next(iter(raw.values())) if isinstance(raw, Mapping) else raw)


def take_rows(raw: Raw, rows: slice | Array) -> Raw:
    if isinstance(raw, Mapping):
        return {name: values[rows] for name, values in raw.items()}
    return raw[rows]


@dataclass(frozen=True, eq=False)
class Model:
    network: Network
    weights: Weights
    encoder: Encoder

    @cached_property
    def built(self) -> Built:
        return Built(self.network)

    @cached_property
    def _predictor(self) -> "Predictor":
        from layerloom.engine.cpu.predictor import Predictor

        return Predictor(self.built.graph, self.weights)

    def forward(self, encoded: Array) -> Array:
        """The network alone: probabilities, or numbers on the target's fitted scale."""
        return self._predictor(encoded)[0]

    def outputs(self, raw: Raw, progress: Progress = quietly) -> Array:
        """`forward` of raw samples, encoded a part at a time to keep memory small."""
        graph, count = self.built.graph, count_rows(raw)
        size = min(NUMBERS_PER_PART // graph.source.size, OPERATIONS_PER_PART // graph.operations)
        outputs = np.empty((count, *graph.output.shape), np.float32)
        for start in range(0, count, max(1, size)):
            progress(start / count, "Predicting")
            part = slice(start, start + max(1, size))
            outputs[part] = self.forward(self.encoder.inputs.encode(take_rows(raw, part)))
        return outputs

    def predict(self, raw: Raw, progress: Progress = quietly) -> Array:
        """Class names, or numbers in the user's units as (rows, targets)."""
        return self.encoder.decode(self.outputs(raw, progress), raw)
