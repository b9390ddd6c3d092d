"""What training leaves behind: its curves, and checkpoints from which it can go on."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from layerloom.engine.ops import Array

Weights = dict[str, Array]
"""Arrays by dotted name, such as `dense_1.weight`."""
Status = Literal["unfinished", "finished", "stopped_early", "diverged"]

EPOCH_COLUMNS = (
    "epoch", "step", "learning_rate", "loss", "score", "validation_loss", "validation_score",
)  # fmt: skip
MOST_POINTS = 8192


@dataclass(frozen=True)
class History:
    """The curves. Long runs are thinned, so neither table grows past `MOST_POINTS` rows."""

    epochs: Array = field(default_factory=lambda: np.empty((0, len(EPOCH_COLUMNS))))
    """A row of `EPOCH_COLUMNS` per epoch. The score is accuracy or R²; NaN means not measured."""
    batches: Array = field(default_factory=lambda: np.empty((0, 2)))
    """Rows of (epoch as a fraction, mean training loss since the row before)."""

    def column(self, name: str) -> Array:
        return self.epochs[:, EPOCH_COLUMNS.index(name)]


@dataclass(frozen=True)
class Snapshot:
    """A copy of how training stands, for others to read while it goes on."""

    step: int
    total_steps: int
    steps_per_epoch: int
    status: Status
    weights: Weights
    """What to predict with: averaged if that is on, and at the end the best epoch's."""
    history: History
    best_epoch: int = 0
    """The epoch with the lowest validation loss so far, or 0."""
    gradient_sizes: dict[str, float] = field(default_factory=dict)
    """The root mean square of each trained weight's latest gradient."""
    message: str = ""
    """Why training ended early, and what to change."""


@dataclass(frozen=True)
class Checkpoint:
    """All that is needed to go on, bit for bit, with the same network, data and settings."""

    snapshot: Snapshot
    state: dict[str, Array]
    """The trainer's own arrays. Save them as they are."""
