"""Filters that slide over a picture or a sequence."""

from typing import Literal

from pydantic import Field

from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.engine.ops import Pair
from layerloom.layers.base import (
    ActivationSetting,
    Fault,
    FrozenSetting,
    InitialiserSetting,
    Layer,
    Scope,
    shape_text,
    with_activation,
)
from layerloom.layers.shapes import require_axes


class _Convolution(Layer):
    family = "Convolution"

    filters: int = Field(16, ge=1, le=10_000, description="How many patterns it looks for.")
    kernel_size: int = Field(3, ge=1, le=255, description="How far each filter reaches.")
    stride: int = Field(1, ge=1, le=255, description="How far the filter moves each time.")
    padding: Literal["same", "valid"] = Field(
        "same", description="Same adds zeros around the edge to keep the size; valid adds none."
    )
    dilation: int = Field(1, ge=1, le=255, description="The spacing between a filter's taps.")
    activation: ActivationSetting = "relu"
    bias: bool = Field(True, description="Give each filter an offset of its own.")
    initialiser: InitialiserSetting = "fan_in"
    frozen: FrozenSetting = False

    def _margins(self, side: int) -> Pair:
        reach = self.dilation * (self.kernel_size - 1) + 1
        if self.padding == "same":
            total = max(0, (side - 1) // self.stride * self.stride + reach - side)
            return total // 2, total - total // 2
        if reach > side:
            raise Fault(
                f"The filter reaches across {reach}, but the input is only {side} across. "
                "Use a smaller kernel, or set padding to same."
            )
        return 0, 0

    def _convolve(self, scope: Scope, x: Tensor, height: int, rows_margin: Pair) -> Tensor:
        shape = (height, self.kernel_size, x.shape[2], self.filters)
        op = ops.Convolve(
            scope.weight("weight", shape, self.initialiser),
            scope.weight("bias", (self.filters,), "zeros") if self.bias else None,
            stride=(self.stride, self.stride),
            padding=(rows_margin, self._margins(x.shape[1])),
            dilation=(self.dilation, self.dilation),
        )
        return scope.activate(scope.apply(op, x), self.activation)


class Conv2D(_Convolution):
    """Slides small filters over a picture. Each gives a map of where its pattern is."""

    title = "Conv2D"
    formula = "y[r, c] = f(Σ x[r + i, c + j]·W[i, j] + b)"

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        (x,) = inputs
        require_axes(x, self, "height", "width", "channels")
        return self._convolve(scope, x, self.kernel_size, self._margins(x.shape[0]))

    def caption(self) -> str:
        size = shape_text((self.kernel_size, self.kernel_size)).replace(" ", "")
        return with_activation(f"{self.filters} of {size}", self.activation)


class Conv1D(_Convolution):
    """Slides short filters along a sequence. Each gives a trace of where its pattern is."""

    title = "Conv1D"
    formula = "y[t] = f(Σ x[t + i]·W[i] + b)"

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        (x,) = inputs
        require_axes(x, self, "steps", "channels")
        # A sequence is a picture one row high.
        y = self._convolve(scope, scope.apply(ops.View((1, *x.shape)), x), 1, (0, 0))
        return scope.apply(ops.View(y.shape[1:]), y)

    def caption(self) -> str:
        return with_activation(f"{self.filters} of length {self.kernel_size}", self.activation)
