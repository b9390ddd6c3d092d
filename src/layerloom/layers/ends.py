"""Where samples enter the network and answers leave it. Loaded data sizes both."""

from math import prod
from typing import Annotated, Literal

from pydantic import Field

from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.layers.base import (
    Fault,
    FrozenSetting,
    InitialiserSetting,
    Layer,
    Scope,
    shape_text,
    zero_means,
)
from layerloom.layers.shapes import Flatten, ShapeSetting


class Input(Layer):
    """One sample: a row of a table, a picture, or a stretch of a series or a text."""

    title = "Input"
    family = ""
    ports = 0

    shape: Annotated[ShapeSetting, Field(description="The size of one sample.")] = (4,)
    vocabulary: int = Field(
        0,
        ge=0,
        description="How many different characters or codes there are.",
        json_schema_extra=zero_means("none"),
    )

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        return scope.apply(ops.Source(self.shape, self.vocabulary))


class Output(Layer):
    """A last dense layer that gives the answer: a probability per class, or numbers."""

    title = "Output"
    family = ""
    formula = "y = softmax(x·W + b) for classes, y = x·W + b for numbers"

    task: Literal["classification", "regression"] = Field(
        "classification", description="Whether the answer is a class or a number."
    )
    shape: Annotated[ShapeSetting, Field(description="How many classes or numbers.")] = (3,)
    initialiser: InitialiserSetting = "fan_in"
    frozen: FrozenSetting = False

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        (x,) = inputs
        if x.shape[:-1] == self.shape[:-1]:
            y = scope.affine(x, self.shape[-1], self.initialiser)
        elif len(x.shape) == 1:
            y = scope.affine(x, prod(self.shape), self.initialiser)
            y = scope.apply(ops.View(self.shape), y)
        else:
            raise Fault(
                f"The output needs a flat list of numbers, but gets {shape_text(x.shape)}. "
                "Put a Flatten layer before it.",
                repair=Flatten(),
            )
        return scope.activate(y, "softmax" if self.task == "classification" else "none")

    def caption(self) -> str:
        if self.task == "classification":
            return f"{self.shape[-1]:,} classes"
        return "a number" if self.shape == (1,) else f"{prod(self.shape):,} numbers"
