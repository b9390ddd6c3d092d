"""Data that is ready to train on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from layerloom.data.encoding import Encoder, Raw
from layerloom.data.recipe import Recipe
from layerloom.engine.ops import FLOAT, Array


@dataclass(frozen=True, eq=False)
class Samples:
    """What the trainer reads. Rows are picked by index, so no part is ever copied."""

    x: Array
    """One sample per row, in its source type. Rows may overlap, as sliding windows do."""
    y: Array | None
    """int32 class numbers, or scaled float32 numbers, per row. None asks for the input back."""
    train: Array
    validation: Array
    centre: float = 0.0
    spread: float = 1.0
    """The network sees `(x - centre) / spread`, so pixels can stay whole numbers until batched."""

    def inputs(self, rows: Array) -> Array:
        return ((np.asarray(self.x[rows], np.float64) - self.centre) / self.spread).astype(FLOAT)


@dataclass(frozen=True, eq=False)
class Dataset:
    recipe: Recipe
    encoder: Encoder
    samples: Samples
    test: Array
    """Rows of `samples` that neither training nor early stopping ever sees."""
    raw: Callable[[Array], Raw]
    """The given rows of `samples` as the user had them, before encoding."""
    fingerprint: str
    """Changes when the data's contents do."""
