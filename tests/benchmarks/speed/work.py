"""The networks that are timed, and how one is timed."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np


@dataclass(frozen=True)
class Work:
    kind: str
    shape: tuple[int, ...]
    widths: tuple[int, ...]
    classes: int
    batch: int
    steps: int
    """In one timed epoch."""

    def data(self, rows=None):
        random, rows = np.random.default_rng(0), rows or self.batch * self.steps
        if self.kind == "gpt":
            return random.integers(self.classes, size=(2, rows, *self.shape), dtype=np.int32)
        x = random.standard_normal((rows, *self.shape), np.float32)
        return x, random.integers(self.classes, size=rows, dtype=np.int32)


WORK = {
    "tiny": Work("dense", (2,), (8, 8), 2, 16, 1000),
    "table": Work("dense", (32,), (64, 64), 2, 32, 1000),
    "mlp": Work("dense", (784,), (256, 128), 10, 128, 200),
    "cnn": Work("cnn", (28, 28, 1), (32, 64), 10, 128, 20),
    "cnn3": Work("cnn", (32, 32, 3), (32, 64), 10, 128, 20),
    "resnet": Work("resnet", (32, 32, 3), (16, 32, 64), 10, 64, 8),
    "lstm": Work("lstm", (48, 8), (64,), 2, 64, 60),
    "gpt": Work("gpt", (64,), (128,) * 4, 65, 12, 12),
    # Other sizes, to show that nothing is fitted to the ones above.
    "odd-table": Work("dense", (19,), (100, 50), 3, 50, 600),
    "odd-mlp": Work("dense", (600,), (300, 200), 7, 100, 150),
    "odd-cnn": Work("cnn", (40, 36, 3), (24, 40), 5, 50, 30),
    "odd-lstm": Work("lstm", (30, 3), (100,), 2, 32, 60),
}


def best_seconds(action, budget=1.5):
    """The quickest of several runs, after one to warm up."""
    action()
    times, began = [], perf_counter()
    while len(times) < 3 or perf_counter() - began < budget:
        start = perf_counter()
        action()
        times.append(perf_counter() - start)
    return min(times)
