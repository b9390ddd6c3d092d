"""Layers for text and series."""

from typing import ClassVar, Literal

from pydantic import Field

from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.layers.base import Fault, FrozenSetting, InitialiserSetting, Layer, Scope, zero_means
from layerloom.layers.shapes import require_axes


class Embedding(Layer):
    """Gives each character or code a list of numbers to learn, and each position another."""

    title = "Embedding"
    family = "Sequence"
    formula = "y[t] = E[x[t]] + P[t]"

    size: int = Field(32, ge=1, le=100_000, description="How many numbers stand for each code.")
    vocabulary: int = Field(
        0,
        ge=0,
        le=10_000_000,
        description="How many codes there are; 0 takes it from the data.",
        json_schema_extra=zero_means("from the data"),
    )
    positions: bool = Field(True, description="Add where each code stands. Attention needs this.")
    initialiser: InitialiserSetting = "small"
    frozen: FrozenSetting = False

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        (x,) = inputs
        if not isinstance(x.op, ops.Source):
            raise Fault("Embedding reads whole-number codes. Wire it straight to the input.")
        vocabulary = max(self.vocabulary, x.op.vocabulary)
        if not vocabulary:
            raise Fault(
                "Embedding reads whole-number codes, and the input has none. "
                "Load a text, read an .npz as codes, or set the vocabulary."
            )
        table = scope.weight("table", (vocabulary, self.size), self.initialiser)
        y = scope.apply(ops.Gather(table), x)
        if self.positions:
            y = scope.apply(ops.Shift(scope.weight("positions", y.shape, self.initialiser)), y)
        return y

    def caption(self) -> str:
        return f"size {self.size}" + ", positions" * self.positions


class _Recurrent(Layer):
    family = "Sequence"
    cell: ClassVar[Literal["lstm", "gru"]]
    gates: ClassVar[int]

    units: int = Field(32, ge=1, le=100_000, description="How many numbers it remembers.")
    every_step: bool = Field(False, description="Pass on every step, not only the last one.")
    initialiser: InitialiserSetting = "glorot"
    frozen: FrozenSetting = False

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        (x,) = inputs
        require_axes(x, self, "steps", "features")
        width = self.gates * self.units
        projected = scope.affine(x, width, self.initialiser, prefix="input_")
        weight = scope.weight("state_weight", (self.units, width), self.initialiser)
        bias = scope.weight("state_bias", (width,), "zeros") if self.cell == "gru" else None
        states = scope.apply(ops.Recur(self.cell, weight, bias), projected)
        return states if self.every_step else scope.apply(ops.LastStep(), states)

    def caption(self) -> str:
        return f"{self.units} units, " + ("every step" if self.every_step else "last step")


class LSTM(_Recurrent):
    """Reads a sequence step by step, with gates that choose what to remember and to forget."""

    title = "LSTM"
    formula = "c = forget·c + input·candidate;  h = output·tanh(c)"
    cell = "lstm"
    gates = 4


class GRU(_Recurrent):
    """Reads a sequence step by step, as an LSTM does, with fewer gates."""

    title = "GRU"
    formula = "h = update·h + (1 − update)·candidate"
    cell = "gru"
    gates = 3


class MultiHeadAttention(Layer):
    """Lets each step look at the others and take from those that matter to it."""

    title = "Attention"
    family = "Sequence"
    formula = "y = softmax(Q·Kᵀ / √d)·V for each head"

    heads: int = Field(4, ge=1, le=1024, description="How many ways of looking run side by side.")
    causal: bool = Field(False, description="Hide later steps, as predicting the next one needs.")
    initialiser: InitialiserSetting = "glorot"
    frozen: FrozenSetting = False

    def build(self, scope: Scope, *inputs: Tensor) -> Tensor:
        (x,) = inputs
        require_axes(x, self, "steps", "features")
        width = x.shape[1]
        if width % self.heads:
            raise Fault(
                f"{width} features cannot be shared equally among {self.heads} heads. "
                f"Choose a number of heads that divides {width}."
            )
        questions = scope.affine(x, 3 * width, self.initialiser, prefix="input_")
        answers = scope.apply(ops.Attend(self.heads, self.causal), questions)
        return scope.affine(answers, width, self.initialiser, prefix="output_")

    def caption(self) -> str:
        return f"{self.heads} head{'s' * (self.heads > 1)}" + ", causal" * self.causal
