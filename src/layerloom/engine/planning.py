"""Turning a graph into a flat list of kernel calls, forward and then backward.

Planning looks like running the network once, except that no arithmetic is done: each rule asks for
arrays and writes down the calls that will fill them. The calls are then replayed for every batch.
This much is the same on every device. The rules and their kernels are in `cpu/` and `gpu/`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import DTypeLike

from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.engine.ops import Array, Op, Weight
from layerloom.engine.stages import Stage, stages_for
from layerloom.engine.weights import Layout
from layerloom.engine.workspace import Workspace

Backward = Callable[[Array], Sequence[Array]]
"""Given the gradient of the output, plans those of the weights and returns those of the inputs."""
Rule = Callable[..., tuple[Array, Backward]]
"""`rule(plan, stage, op, *inputs)` plans the output and returns it with its `Backward`."""

SEED, STEPS_BEFORE_EPOCH = range(2)
"""The two numbers in a plan's clock."""


@dataclass
class State:
    """What the plans of one network share."""

    layout: Layout
    values: Array
    gradients: Array | None = None
    """Only a plan that has these behaves as in training."""
    workspace: Workspace = field(default_factory=Workspace)
    clock: Array = field(default_factory=lambda: np.zeros(2, np.int64))
    halt: Array = field(default_factory=lambda: np.zeros(1, np.int64))
    """Set from any thread to have a running plan stop as soon as it can."""


class BasePlan(ABC):
    rules: ClassVar[dict[type[Op], Rule]]

    def __init_subclass__(cls) -> None:
        cls.rules = {ops.View: _view}

    @classmethod
    def rule(cls, op: type[Op]) -> Callable[[Rule], Rule]:
        return lambda function: cls.rules.setdefault(op, function)

    def __init__(self, state: State, batch: int) -> None:
        self.state = state
        self.batch = batch
        self.dtype = state.values.dtype
        self.training = state.gradients is not None
        self.nothing = state.values[:0]
        """Passed to a kernel in place of a bias or a gradient that is not there."""
        self.tracing = False
        """Whether `backward` will follow, so that rules must keep what their gradients need."""
        self._tape: list[tuple[Stage, Backward]] = []
        self._traced: set[Tensor] = set()

    def array(self, *shape: int, dtype: DTypeLike | None = None) -> Array:
        return self.state.workspace.lend(shape, self.dtype if dtype is None else dtype)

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
            arrays[stage.last], backward = self.rules[type(op)](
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
                    gradients[tensor] = self.sum(gradients[tensor], dx, ops.CODES[None])
                elif tensor in self._traced:
                    gradients[tensor] = dx
        return gradients

    @abstractmethod
    def sum(self, a: Array, b: Array, activation: int) -> Array:
        """Plan the activation of `a + b`."""


def _view(plan: BasePlan, stage: Stage, op: ops.View, x: Array) -> tuple[Array, Backward]:
    shape = x.shape
    return x.reshape(plan.batch, *op.shape), lambda dy: (dy.reshape(shape),)


def rows(x: Array) -> Array:
    """An array as a matrix whose columns are its last axis."""
    return x.reshape(-1, x.shape[-1])
