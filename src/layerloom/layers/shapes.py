"""Layers that rearrange numbers without changing them."""

from math import prod
from typing import Annotated

from pydantic import Field

from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.layers.base import Fault, Layer, Scope, shape_text

ShapeSetting = Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(min_length=1, max_length=4)]


class Flatten(Layer):
    """Lays all the numbers of a picture or a sequence out in one list."""

    title = "Flatten"
    family = "Shape"
    formula = "height × width × channels → one list"

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        return scope.apply(ops.View((inputs[0].size,)), *inputs)


class Reshape(Layer):
    """Gives the same numbers another shape. One side may be -1, meaning whatever is left."""

    title = "Reshape"
    family = "Shape"
    formula = "the same numbers, in the same order"

    shape: tuple[Annotated[int, Field(ge=-1)], ...] = Field(
        (-1, 1), min_length=1, max_length=4, description="The new shape. -1 is whatever is left."
    )

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        (x,) = inputs
        left = x.size // max(1, prod(side for side in self.shape if side != -1))
        shape = tuple(left if side == -1 else side for side in self.shape)
        if prod(shape) != x.size or self.shape.count(-1) > 1:
            raise Fault(
                f"The {x.size:,} numbers that arrive do not fill {shape_text(self.shape)}. "
                f"Choose sides that multiply to {x.size:,}, with at most one -1."
            )
        return scope.apply(ops.View(shape), x)


def require_axes(x: Tensor, layer: Layer, *axes: str) -> None:
    """Refuse an input that lacks the named axes, offering the Reshape that would give them."""
    if len(x.shape) == len(axes):
        return
    message = f"{layer.title} needs {' × '.join(axes)}, but gets {shape_text(x.shape)}."
    if len(x.shape) == len(axes) - 1:
        repair = Reshape(shape=(*x.shape, 1))
    elif len(axes) == 2:
        repair = Reshape(shape=(x.shape[0], -1))
    else:
        raise Fault(f"{message} It suits pictures; for a flat list of numbers, use Dense.")
    raise Fault(f"{message} Put a Reshape layer before it.", repair)
