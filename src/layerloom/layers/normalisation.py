"""Layers that keep numbers at a steady scale, so that deep networks train."""

from pydantic import Field

from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.layers.base import ActivationSetting, FrozenSetting, Layer, Scope, with_activation


class BatchNorm(Layer):
    """Centres and scales each channel over the batch, and learns the best scale and shift.

    When predicting, or when frozen, it uses the averages that it stored in training.
    """

    title = "Batch norm"
    family = "Normalisation"
    formula = "y = f((x − μ) / σ · γ + β), with μ and σ over the batch"

    activation: ActivationSetting = "none"
    momentum: float = Field(
        0.1, gt=0, le=1, description="How far each batch moves the stored averages."
    )
    frozen: FrozenSetting = False

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        channels = inputs[0].shape[-1:]
        op = ops.NormaliseBatch(
            scope.weight("scale", channels, "ones"),
            scope.weight("shift", channels, "zeros"),
            scope.weight("mean", channels, "zeros", trainable=False),
            scope.weight("variance", channels, "ones", trainable=False),
            self.momentum,
        )
        return scope.activate(scope.apply(op, *inputs), self.activation)

    def caption(self) -> str:
        return with_activation("per channel", self.activation)


class LayerNorm(Layer):
    """Centres and scales the features of each sample or step, and learns a scale and shift."""

    title = "Layer norm"
    family = "Normalisation"
    formula = "y = (x − μ) / σ · γ + β, with μ and σ over the features"

    frozen: FrozenSetting = False

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        features = inputs[0].shape[-1:]
        scale = scope.weight("scale", features, "ones")
        shift = scope.weight("shift", features, "zeros")
        return scope.apply(ops.NormaliseLayer(scale, shift), *inputs)
