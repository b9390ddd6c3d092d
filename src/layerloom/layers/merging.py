"""Layers that bring two branches together."""

from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.layers.base import Fault, Layer, Scope, shape_text


class _Merge(Layer):
    family = "Merge"
    ports = 2

    def _mismatch(self, need: str, first: Tensor, second: Tensor) -> Fault:
        return Fault(
            f"{self.title} needs two inputs {need}, but gets {shape_text(first.shape)} and "
            f"{shape_text(second.shape)}. Change a layer on one branch so that they match."
        )


class Add(_Merge):
    """Adds two branches. With one branch left untouched, this is a skip connection."""

    title = "Add"
    formula = "y = a + b"

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        if inputs[0].shape != inputs[1].shape:
            raise self._mismatch("of one shape", *inputs)
        return scope.apply(ops.Sum(), *inputs)


class Multiply(_Merge):
    """Multiplies two branches number by number, so that one can gate the other."""

    title = "Multiply"
    formula = "y = a × b"

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        if inputs[0].shape != inputs[1].shape:
            raise self._mismatch("of one shape", *inputs)
        return scope.apply(ops.Product(), *inputs)


class Concatenate(_Merge):
    """Sets the features or channels of two branches side by side."""

    title = "Concatenate"
    formula = "y = [a, b]"

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        if inputs[0].shape[:-1] != inputs[1].shape[:-1]:
            raise self._mismatch("that differ only in their last side", *inputs)
        return scope.apply(ops.Join(), *inputs)
