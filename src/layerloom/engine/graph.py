"""Ops joined into a computation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from math import prod

from layerloom.engine.ops import Op, Shape, Weight

_serial_numbers = count()


@dataclass(frozen=True, eq=False)
class Tensor:
    """The result of one op. It has a shape but no values: a plan gives it those."""

    op: Op
    inputs: tuple["Tensor", ...] = field(repr=False)
    shape: Shape
    owner: str
    """The dotted name of the layer that made it."""
    serial: int = field(default_factory=lambda: next(_serial_numbers), repr=False)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def operations(self) -> int:
        return self.op.operations(self.shape, *(tensor.shape for tensor in self.inputs))


def needed_for(results: Sequence[Tensor]) -> list[Tensor]:
    """The results and all they are computed from, each after its own inputs."""
    found: set[Tensor] = set()
    waiting = list(results)
    while waiting:
        tensor = waiting.pop()
        if tensor not in found:
            found.add(tensor)
            waiting.extend(tensor.inputs)
    return sorted(found, key=lambda tensor: tensor.serial)


@dataclass(frozen=True)
class Graph:
    """Everything between the one `Source` and the output."""

    output: Tensor

    @cached_property
    def tensors(self) -> list[Tensor]:
        return needed_for([self.output])

    @property
    def source(self) -> Tensor:
        return self.tensors[0]

    @cached_property
    def weights(self) -> dict[str, Weight]:
        return {weight.name: weight for tensor in self.tensors for weight in tensor.op.weights}

    @cached_property
    def operations(self) -> int:
        return sum(tensor.operations for tensor in self.tensors)
