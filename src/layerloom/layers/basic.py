"""The layers of a plain network."""

from pydantic import Field

from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.layers.base import (
    ActivationSetting,
    FrozenSetting,
    InitialiserSetting,
    Layer,
    Scope,
    choice_text,
    with_activation,
)


class Dense(Layer):
    """Each unit weighs every input, adds a bias, and bends the sum.

    On a sequence or a picture it treats each step or pixel separately, with the same weights.
    """

    title = "Dense"
    family = "Basic"
    formula = "y = f(x·W + b)"

    units: int = Field(32, ge=1, le=1_000_000, description="How many neurons it has.")
    activation: ActivationSetting = "relu"
    bias: bool = Field(True, description="Give each unit an offset of its own.")
    initialiser: InitialiserSetting = "fan_in"
    frozen: FrozenSetting = False

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        sums = scope.affine(inputs[0], self.units, self.initialiser, self.bias)
        return scope.activate(sums, self.activation)

    def caption(self) -> str:
        return with_activation(f"{self.units:,} unit{'s' * (self.units > 1)}", self.activation)


class Activation(Layer):
    """Bends each number. Use it after a normalisation or an Add."""

    title = "Activation"
    family = "Basic"
    formula = "y = f(x)"

    function: ActivationSetting = "relu"

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        return scope.activate(inputs[0], self.function)

    def caption(self) -> str:
        return choice_text(self.function)


class Dropout(Layer):
    """Silences random numbers in training, so that the network cannot lean on any one of them."""

    title = "Dropout"
    family = "Basic"
    formula = "y = 0 with chance p, else x / (1 − p)"

    rate: float = Field(0.1, ge=0, le=0.95, description="The share that is silenced at each step.")

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        return scope.apply(ops.Drop(self.rate), *inputs)

    def caption(self) -> str:
        return f"{self.rate:.0%} dropped"


class RadialBasis(Layer):
    """Each unit answers most to inputs near its centre. The centres start from k-means."""

    title = "Radial basis"
    family = "Basic"
    formula = "y = exp(−|x − c|² / 2σ²)"

    units: int = Field(16, ge=1, le=10_000, description="How many centres it has.")
    normalised: bool = Field(True, description="Scale the units' answers to sum to one.")
    frozen: FrozenSetting = False

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        (x,) = inputs
        centres = scope.weight("centres", (x.shape[-1], self.units), "centres")
        log_widths = scope.weight("log_widths", (self.units,), "widths")
        nearness = scope.apply(ops.Nearness(centres, log_widths), x)
        return scope.apply(ops.Softmax() if self.normalised else ops.Activate("exp"), nearness)

    def caption(self) -> str:
        return f"{self.units:,} centres"
