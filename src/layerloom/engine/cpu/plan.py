"""A plan whose calls are shared among the processor's cores."""

from typing import Any

import numpy as np

from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import kernel
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.matmul import choose_method
from layerloom.engine.cpu.runner import Program
from layerloom.engine.cpu.threads import cores
from layerloom.engine.ops import Array
from layerloom.engine.planning import BasePlan, State

OPERATIONS_PER_LANE = 400_000
"""With less work than this in a batch, a thread spends longer waiting than it saves."""


def lanes_for(operations: int) -> int:
    return max(1, min(cores(), operations // OPERATIONS_PER_LANE))


class Plan(BasePlan):
    def __init__(self, state: State, batch: int, lanes: int) -> None:
        super().__init__(state, batch)
        choose_method(self.dtype)
        self.lanes = lanes
        self.program = Program(lanes, state.halt)
        self.call = self.program.call
        self.updates: list[tuple[Any, ...]] = []
        """Calls that change stored statistics. They wait until the step is sure to complete."""

    def per_lane(self, size: int) -> Array:
        """A row of at least `size` numbers for each lane. No two share a cache line."""
        return self.array(self.lanes, -(-size // 16) * 16)

    def constants(self, *numbers: float) -> Array:
        return np.array(numbers, self.dtype)

    def add_up(self, parts: Array, total: Array) -> None:
        """Sum what each lane found into a gradient."""
        if total.size:
            self.call(_add_up, parts, total.reshape(-1))

    def sum(self, a: Array, b: Array, activation: int) -> Array:
        total = self.array(*a.shape)
        self.call(_sum, a.reshape(-1), b.reshape(-1), activation, total.reshape(-1))
        return total


rule = Plan.rule


@kernel
def _sum(lane: Lane, a: Array, b: Array, activation: int, total: Array) -> None:
    first, last = share(lane, len(a))
    for start in range(first, last, maths.CHUNK):
        stop = min(start + maths.CHUNK, last)
        left, right, out = a[start:stop], b[start:stop], total[start:stop]
        for i in range(len(out)):
            out[i] = left[i] + right[i]
        maths.activate(activation, out)


@kernel
def _add_up(lane: Lane, parts: Array, total: Array) -> None:
    maths.add_up(lane, parts, total)
