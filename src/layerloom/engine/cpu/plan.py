"""Turning a graph into a flat list of kernel calls, forward and then backward.

Planning looks like running the network once, except that no arithmetic is done: each rule asks for
arrays and writes down the calls that will fill them. The calls are then replayed for every batch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import kernel
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.runner import Program
from layerloom.engine.cpu.stages import Stage, stages_for
from layerloom.engine.cpu.threads import cores
from layerloom.engine.cpu.workspace import Workspace
from layerloom.engine.graph import Tensor
from layerloom.engine.ops import Array, Op, Weight
from layerloom.engine.weights import Layout

Backward = Callable[[Array], Sequence[Array]]
"""Given the gradient of the output, plans those of the weights and returns those of the inputs."""
Rule = Callable[..., tuple[Array, Backward]]
"""`rule(plan, stage, op, *inputs)` plans the output and returns it with its `Backward`."""

RULES: dict[type[Op], Rule] = {}
OPERATIONS_PER_LANE = 400_000
"""With less work than this in a batch, a thread spends longer waiting than it saves."""


def rule(op: type[Op]) -> Callable[[Rule], Rule]:
    return lambda function: RULES.setdefault(op, function)


def lanes_for(operations: int) -> int:
    return max(1, min(cores(), operations // OPERATIONS_PER_LANE))


@dataclass
class State:
    """What the plans of one network share."""

    layout: Layout
    values: Array
    gradients: Array | None = None
    """Only a plan that has these behaves as in training."""
    workspace: Workspace = field(default_factory=Workspace)
    clock: Array = field(default_factory=lambda: np.zeros(2, np.int64))
    """The seed, and how many steps came before this epoch."""
    halt: Array = field(default_factory=lambda: np.zeros(1, np.int64))


class Plan:
    def __init__(self, state: State, batch: int, lanes: int) -> None:
        self.state = state
        self.batch = batch
        self.lanes = lanes
        self.dtype = state.values.dtype
        self.training = state.gradients is not None
        self.program = Program(lanes, state.halt)
        self.call = self.program.call
        self.nothing = np.empty(0, self.dtype)
        """Passed to a kernel in place of a bias or a gradient that is not there."""
        self.updates: list[tuple[Any, ...]] = []
        """Calls that change stored statistics. They wait until the step is sure to complete."""
        self.tracing = False
        """Whether `backward` will follow, so that rules must keep what their gradients need."""
        self._tape: list[tuple[Stage, Backward]] = []
        self._traced: set[Tensor] = set()

    def array(self, *shape: int, dtype: DTypeLike | None = None) -> Array:
        return self.state.workspace.lend(shape, self.dtype if dtype is None else dtype)

    def per_lane(self, size: int) -> Array:
        """A row of at least `size` numbers for each lane. No two share a cache line."""
        return self.array(self.lanes, -(-size // 16) * 16)

    def constants(self, *numbers: float) -> Array:
        return np.array(numbers, self.dtype)

    def value(self, weight: Weight | None) -> Array:
        return self.state.layout.view(self.state.values, weight) if weight else self.nothing

    def gradient(self, weight: Weight | None) -> Array:
        """Where a weight's gradient goes. It has no rows if the weight is not trained."""
        if weight and weight.trainable and self.state.gradients is not None:
            return self.state.layout.view(self.state.gradients, weight)
        return self.value(weight)[:0]

    def input_gradient(self, stage: Stage, x: Array) -> Array:
        """Where an input's gradient goes. It has no rows if nothing needs it."""
        return self.array(*x.shape) if stage.wants_dx else x[:0]

    def add_up(self, parts: Array, total: Array) -> None:
        """Sum what each lane found into a gradient."""
        if total.size:
            self.call(_add_up, parts, total.reshape(-1))

    def forward(
        self, x: Array, source: Tensor, results: Sequence[Tensor], trace_source: bool = False
    ) -> list[Array]:
        """Plan the results. `trace_source` asks `backward` for the gradient of the samples too."""
        self.tracing = self.training or trace_source
        stages = stages_for(results)
        last_reader = {tensor: stage for stage in stages for tensor in stage.first.inputs}
        arrays = {source: x}
        trained = self._traced = {source} if trace_source else set()
        for stage in stages:
            op, inputs = stage.first.op, stage.first.inputs
            stage.wants_dx = not trained.isdisjoint(inputs)
            arrays[stage.last], backward = RULES[type(op)](
                self, stage, op, *(arrays[tensor] for tensor in inputs)
            )
            if stage.wants_dx or any(len(self.gradient(weight)) for weight in op.weights):
                trained.add(stage.last)
                self._tape.append((stage, backward))
            del backward  # It holds the arrays that the gradient would need.
            for tensor in set(inputs):
                if last_reader[tensor] is stage and tensor not in results:
                    del arrays[tensor]
        return [arrays[tensor] for tensor in results]

    def backward(self, result: Tensor, gradient: Array) -> dict[Tensor, Array]:
        """The chain rule: pass each stage the gradient of its output, last stage first."""
        gradients = {result: gradient}
        while self._tape:
            stage, backward = self._tape.pop()
            found = backward(gradients.pop(stage.last))
            for tensor, dx in zip(stage.first.inputs, found, strict=True):
                if tensor in gradients:  # It feeds several ops, so their gradients add.
                    gradients[tensor] = self.sum(gradients[tensor], dx, maths.NONE)
                elif tensor in self._traced:
                    gradients[tensor] = dx
        return gradients

    def sum(self, a: Array, b: Array, activation: int) -> Array:
        total = self.array(*a.shape)
        self.call(_sum, a.reshape(-1), b.reshape(-1), activation, total.reshape(-1))
        return total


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
