"""A plan whose kernel launches are captured as a CUDA graph, which replays a whole step at once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

import cupy
import numpy as np

from layerloom.engine.gpu import memory
from layerloom.engine.gpu.maths import activated
from layerloom.engine.gpu.threads import (
    BLOCK,
    STRIP,
    WARP,
    column_and_rows,
    finish_column,
    rawkernel,
    thread,
    zero_for,
)
from layerloom.engine.ops import Array, Shape
from layerloom.engine.planning import BasePlan, State

Kernel = Callable[..., None]

ROWS_PER_BLOCK = 1024
"""Taller columns are summed in two rounds, so that there are enough blocks to fill the GPU."""
_capturing = Lock()


@cache
def capture_stream() -> Any:
    """Nothing runs on it. Graphs and copies take their turns on the default stream."""
    return cupy.cuda.Stream(non_blocking=True)


class Program:
    def __init__(self, state: State) -> None:
        self.step = memory.put(np.zeros(1, np.int64))
        """Which batch of the epoch is being worked on. The graph's last kernel counts it up."""
        self.graph: Any = None
        self.kept: list[object] = [state]
        """The graph knows its arrays only by address, so they are kept alive here."""

    @memory.failures_explained()
    def run(self, first: int, last: int) -> int:
        memory.write(self.step, np.array([first]))
        for _ in range(first, last):
            self.graph.launch()
        return last


class Plan(BasePlan):
    def __init__(self, state: State, batch: int) -> None:
        super().__init__(state, batch)
        self.program = Program(state)
        self.step = self.program.step

    def table(self, array: Array) -> Array:
        """Fixed numbers for kernels to look up."""
        there = memory.put(array)
        self.program.kept.append(there)
        return there

    def for_each(self, kernel: Kernel, count: int, *arguments: Any) -> None:
        """`kernel(count, *arguments)`, with at least `count` threads."""
        self._launch(kernel, (-(-count // BLOCK),), count, *arguments)

    def for_rows(self, kernel: Kernel, x: Array, *arguments: Any) -> None:
        """`kernel(height, width, x, *arguments)`, with a warp for each run of x's last axis."""
        width = x.shape[-1]
        height = x.size // width
        self._launch(kernel, (-(-height * WARP // BLOCK),), height, width, x, *arguments)

    def sum_columns(
        self, kernel: Kernel, shape: Shape, arguments: Sequence[Any], *totals: Array
    ) -> None:
        """`kernel(height, width, *arguments, *totals)`, to sum some columns into each total."""
        (height, width), strips = shape, -(-shape[1] // STRIP)
        parts = 1 if height <= ROWS_PER_BLOCK else min(height // 256, max(1, 2048 // strips), 512)
        sums = [self.array(parts, width) if parts > 1 and each.size else each for each in totals]
        self._launch(kernel, (strips, parts), height, width, *arguments, *sums)
        for found, total in zip(sums, totals, strict=True):
            if found is not total:
                self.add_up(found, total)

    def add_up(self, rows: Array, total: Array) -> None:
        """Sum over the first axis."""
        if total.size:
            self.sum_columns(_add_up, (len(rows), total.size), [rows], total)

    def sum(self, a: Array, b: Array, activation: int) -> Array:
        total = self.array(*a.shape)
        self.for_each(_sum, a.size, a, b, activation, total)
        return total

    def zeros(self, *shape: int) -> Array:
        out = self.array(*shape)
        self.clear(out)
        return out

    def clear(self, x: Array) -> None:
        self.for_each(_clear, x.size, x)

    def _launch(self, kernel: Any, blocks: Shape, *arguments: Any) -> None:
        if all(blocks):
            kernel(blocks, (BLOCK,), tuple(map(self._passed, arguments)), stream=capture_stream())

    def _passed(self, argument: Any) -> Any:
        if isinstance(argument, cupy.ndarray):
            assert argument.flags.c_contiguous
            return argument.reshape(argument.size)
        if isinstance(argument, np.generic):
            return argument
        return self.dtype.type(argument) if isinstance(argument, float) else np.int32(argument)


rule = Plan.rule


@contextmanager
def planning(state: State, batch: int, lanes: int) -> Iterator[Plan]:
    with _capturing, memory.failures_explained():
        plan = Plan(state, batch)
        capture_stream().begin_capture()
        try:
            yield plan
            plan.for_each(_count_step, 1, plan.step)
        finally:
            plan.program.graph = capture_stream().end_capture()


@rawkernel
def _count_step(count: int, step: Array) -> None:
    if thread() < count:
        step[0] += 1


@rawkernel
def _clear(count: int, x: Array) -> None:
    i = thread()
    if i < count:
        x[i] = 0


@rawkernel
def _sum(count: int, a: Array, b: Array, activation: int, total: Array) -> None:
    i = thread()
    if i < count:
        total[i] = activated(activation, a[i] + b[i])


@rawkernel
def _add_up(height: int, width: int, x: Array, sums: Array) -> None:
    column, first, gap = column_and_rows(height, width)
    total = zero_for(x)
    for row in range(first, height, gap):
        total += x[row * width + column]
    finish_column(total, column, width, sums)
