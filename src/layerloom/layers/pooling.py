"""Layers that shrink a picture or a sequence by summing up its parts."""

from typing import ClassVar, Literal

from pydantic import Field

from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.layers.base import Fault, Layer, Scope, shape_text, zero_means
from layerloom.layers.shapes import require_axes


class _Pooling(Layer):
    family = "Pooling"
    kind: ClassVar[Literal["max", "average"]]
    axes: ClassVar[tuple[str, ...]]

    size: int = Field(2, ge=1, le=255, description="How far each window reaches.")
    stride: int = Field(
        0,
        ge=0,
        le=255,
        description="How far the window moves; 0 is its size.",
        json_schema_extra=zero_means("same as size"),
    )

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        (x,) = inputs
        require_axes(x, self, *self.axes, "channels")
        if self.size > min(x.shape[:-1]):
            raise Fault(
                f"A window of {self.size} does not fit in {shape_text(x.shape[:-1])}. "
                "Use a smaller size, or remove this layer.",
                needless=True,
            )
        stride = self.stride or self.size
        if len(self.axes) == 2:
            return scope.apply(ops.Pool(self.kind, (self.size, self.size), (stride, stride)), x)
        one_row = scope.apply(ops.View((1, *x.shape)), x)
        y = scope.apply(ops.Pool(self.kind, (1, self.size), (1, stride)), one_row)
        return scope.apply(ops.View(y.shape[1:]), y)

    def caption(self) -> str:
        window = "×".join([str(self.size)] * len(self.axes))
        if self.stride in (0, self.size):
            return f"windows of {window}"
        return f"{window}, stride {self.stride}"


class MaxPool2D(_Pooling):
    """Keeps the strongest answer in each small square of a picture."""

    title = "Max pool 2D"
    formula = "y = the largest x in the window"
    kind = "max"
    axes = ("height", "width")


class AveragePool2D(_Pooling):
    """Keeps the mean of each small square of a picture."""

    title = "Average pool 2D"
    formula = "y = the mean of x in the window"
    kind = "average"
    axes = ("height", "width")


class MaxPool1D(_Pooling):
    """Keeps the strongest answer in each short stretch of a sequence."""

    title = "Max pool 1D"
    formula = "y = the largest x in the window"
    kind = "max"
    axes = ("steps",)


class AveragePool1D(_Pooling):
    """Keeps the mean of each short stretch of a sequence."""

    title = "Average pool 1D"
    formula = "y = the mean of x in the window"
    kind = "average"
    axes = ("steps",)


class GlobalPool(Layer):
    """Sums up each channel of a whole picture or sequence in one number."""

    title = "Global pool"
    family = "Pooling"
    formula = "y[channel] = the mean or the largest x[…, channel]"

    kind: Literal["average", "max"] = Field("average", description="Which summary to keep.")

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        (x,) = inputs
        if len(x.shape) == 1:
            message = "A flat list of numbers has nothing to pool over. Remove this layer."
            raise Fault(message, needless=True)
        channels = x.shape[-1]
        places = x.size // channels
        one_row = scope.apply(ops.View((1, places, channels)), x)
        y = scope.apply(ops.Pool(self.kind, (1, places), (1, places)), one_row)
        return scope.apply(ops.View((channels,)), y)

    def caption(self) -> str:
        return self.kind
