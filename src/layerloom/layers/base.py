"""What every layer is: settings, and one method that builds its output from ops."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.engine.ops import Initialiser, Op, Shape, Weight
from layerloom.errors import Refusal
from layerloom.frozen import Frozen

ActivationSetting = Annotated[
    Literal["none", "relu", "leaky_relu", "sigmoid", "tanh", "gelu", "softmax"],
    Field(description="The curve that bends each sum. Without one, layers can only draw lines."),
]
InitialiserSetting = Annotated[
    Literal["fan_in", "he", "glorot", "small", "orthogonal", "zeros"],
    Field(description="How the weights are drawn before training."),
]
FrozenSetting = Annotated[bool, Field(description="Keep these weights as they are in training.")]

LAYERS: dict[str, type["Layer"]] = {}
"""Every layer by its class name. The palette, the inspector and saved files all read this."""


class Fault(Refusal):
    """A layer cannot work with its input.

    `repair` is a layer that would help if put before it. A `needless` layer is best removed.
    """

    def __init__(self, message: str, repair: "Layer | None" = None, needless: bool = False) -> None:
        super().__init__(message)
        self.repair, self.needless = repair, needless


class Scope:
    """What a layer builds with. It files the layer's weights and tensors under the layer's name."""

    def __init__(self, name: str, trainable: bool = True) -> None:
        self.name = name
        self.trainable = trainable
        self.tensors: list[Tensor] = []

    def weight(
        self, name: str, shape: Shape, initialiser: Initialiser, trainable: bool = True
    ) -> Weight:
        return Weight(f"{self.name}.{name}", shape, initialiser, trainable and self.trainable)

    def apply(self, op: Op, *inputs: Tensor) -> Tensor:
        shape = op.output_shape(*(tensor.shape for tensor in inputs))
        self.tensors.append(Tensor(op, inputs, shape, self.name))
        return self.tensors[-1]

    def affine(
        self, x: Tensor, units: int, initialiser: Initialiser, bias: bool = True, prefix: str = ""
    ) -> Tensor:
        matrix = self.weight(f"{prefix}weight", (x.shape[-1], units), initialiser)
        offsets = self.weight(f"{prefix}bias", (units,), "zeros") if bias else None
        return self.apply(ops.Affine(matrix, offsets), x)

    def activate(self, x: Tensor, function: ActivationSetting) -> Tensor:
        if function == "none":
            return x
        return self.apply(ops.Softmax() if function == "softmax" else ops.Activate(function), x)


class Layer(Frozen):
    """Subclass this to add a layer. The docstring is its help, and the fields are its settings."""

    title: ClassVar[str]
    family: ClassVar[str]
    """Its heading in the palette. A layer with an empty family is not offered there."""
    formula: ClassVar[str] = ""
    ports: ClassVar[int] = 1
    """How many inputs it takes."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "title" in vars(cls):
            LAYERS[cls.__name__] = cls

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        """Apply ops to the inputs and return the last result, or raise a `Fault`."""
        raise NotImplementedError

    def caption(self) -> str:
        """The settings that matter most, in a few words, for its node on the canvas."""
        return ""


def zero_means(words: str) -> dict[str, Any]:
    """The `json_schema_extra` of a setting whose 0 is no amount. Forms show the words instead."""
    return {"zero": words}


def shape_text(shape: Shape) -> str:
    return " × ".join(f"{side:,}" for side in shape)


def choice_text(choice: str) -> str:
    """How a setting's value, such as `leaky_relu`, is written for people."""
    spellings = {"relu": "ReLU", "leaky_relu": "leaky ReLU", "gelu": "GELU", "he": "He"}
    spellings |= {"glorot": "Glorot", "sgd": "SGD", "adam": "Adam", "adamw": "AdamW"}
    spellings |= {"cpu": "CPU", "cuda": "NVIDIA GPU"}
    return spellings.get(choice, choice.replace("_", " "))


def with_activation(caption: str, activation: str) -> str:
    return caption if activation == "none" else f"{caption}, {choice_text(activation)}"
