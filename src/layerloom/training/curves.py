"""Recording curves in bounded memory."""

import numpy as np

from layerloom.engine.ops import Array
from layerloom.training.records import MOST_POINTS


class Curve:
    """Rows that arrive one by one. When it is full it drops every other row, and from then on
    keeps only every other arrival. The latest row is always shown."""

    def __init__(self, rows: Array, arrived: int = 0) -> None:
        self._rows = np.empty((MOST_POINTS, rows.shape[1]))
        self._rows[: len(rows)] = rows
        self._count = len(rows)
        self.arrived = arrived

    def add(self, row: tuple[float, ...]) -> None:
        spacing = 1
        while self.arrived > (MOST_POINTS - 2) * spacing:
            spacing *= 2
        place = -(-self.arrived // spacing)
        if place < self._count - 1:
            kept = self._rows[: self._count : 2].copy()
            self._rows[: len(kept)] = kept
        self._rows[place] = row
        self._count = place + 1
        self.arrived += 1

    def rows(self) -> Array:
        return self._rows[: self._count].copy()
