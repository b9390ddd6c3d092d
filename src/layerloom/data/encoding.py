"""How raw samples become a network's inputs, and its outputs become answers.

An encoder is fitted on training rows only and is saved with the model.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from layerloom.data.steps import Step
from layerloom.engine.ops import FLOAT, Array, Shape
from layerloom.frozen import Frozen

Raw = Mapping[str, Array] | Array
"""Samples in the user's own terms: columns by name, or pixels, or character codes."""
Task = Literal["classification", "regression"]


class InputColumn(Frozen):
    name: str
    kind: Literal["number", "category", "date"]
    steps: tuple[Step, ...]
    lowest: float | None = None
    highest: float | None = None
    """The range of a number or a date in the training rows."""

    @property
    def feature_names(self) -> list[str]:
        return [name for step in self.steps for name in step.names(self.name)]


class TableInputs(Frozen):
    """Raw columns are (rows,) or, for a series, (rows, window) with the oldest step first."""

    kind: Literal["table"] = "table"
    columns: tuple[InputColumn, ...]
    window: int = 0

    @property
    def feature_names(self) -> list[str]:
        return [name for column in self.columns for name in column.feature_names]

    @property
    def shape(self) -> Shape:
        features = len(self.feature_names)
        return (self.window, features) if self.window else (features,)

    def encode(self, raw: Raw) -> Array:
        assert isinstance(raw, Mapping)
        parts = [
            step.apply(raw[column.name]).astype(FLOAT)
            for column in self.columns
            for step in column.steps
        ]
        return np.concatenate(parts, axis=-1)


class ArrayInputs(Frozen):
    """Pictures, as (rows, height, width, channels), or any array: `(raw - centre) / spread`."""

    kind: Literal["array"] = "array"
    shape: Shape
    centre: float = 0.0
    spread: float = Field(1.0, gt=0)

    def encode(self, raw: Raw) -> Array:
        return ((np.asarray(raw, np.float64) - self.centre) / self.spread).astype(FLOAT)


class TextInputs(Frozen):
    """Raw samples are (rows, context) places in `alphabet`."""

    kind: Literal["text"] = "text"
    alphabet: str
    context: int = Field(ge=1)

    @property
    def shape(self) -> Shape:
        return (self.context,)

    def encode(self, raw: Raw) -> Array:
        return np.asarray(raw, FLOAT)


class Classes(Frozen):
    """One of several names. For a text, the names are the alphabet and each step has an answer."""

    kind: Literal["classes"] = "classes"
    column: str
    names: tuple[str, ...]

    def decode(self, outputs: Array) -> Array:
        return np.asarray(np.array(self.names, object)[outputs.argmax(axis=-1)])


class Numbers(Frozen):
    """One number per column: `output * spread + centre`, as (rows, columns)."""

    kind: Literal["numbers"] = "numbers"
    columns: tuple[str, ...]
    centres: tuple[float, ...]
    spreads: tuple[float, ...]

    def decode(self, outputs: Array) -> Array:
        return np.asarray(outputs * np.array(self.spreads) + np.array(self.centres))


class Reconstruction(Frozen):
    """An autoencoder's target: the encoded input itself."""

    kind: Literal["reconstruction"] = "reconstruction"

    def decode(self, outputs: Array) -> Array:
        return outputs


@dataclass(frozen=True)
class Signature:
    """What a network must take and give to suit some data."""

    input_shape: Shape
    output_shape: Shape
    task: Task
    vocabulary: int = 0


class Encoder(Frozen):
    inputs: Annotated[TableInputs | ArrayInputs | TextInputs, Field(discriminator="kind")]
    target: Annotated[Classes | Numbers | Reconstruction, Field(discriminator="kind")]

    @property
    def signature(self) -> Signature:
        shape = self.inputs.shape
        if isinstance(self.inputs, TextInputs):
            letters = len(self.inputs.alphabet)
            return Signature(shape, (*shape, letters), "classification", letters)
        if isinstance(self.target, Classes):
            return Signature(shape, (len(self.target.names),), "classification")
        if isinstance(self.target, Numbers):
            return Signature(shape, (len(self.target.columns),), "regression")
        return Signature(shape, shape, "regression")
