"""How raw samples become a network's inputs, and its outputs become answers.

An encoder is fitted on training rows only and is saved with the model.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from layerloom.data.reading import Background, DateOrder, Reading, ResizeRule
from layerloom.data.steps import LookUp, Step
from layerloom.engine.ops import FLOAT, Array, Shape
from layerloom.errors import Refusal
from layerloom.frozen import Frozen

Raw = Mapping[str, Array] | Array
"""Samples in the user's own terms: columns by name, or pixels, or character codes."""
Task = Literal["classification", "regression"]


class Anchor(Frozen):
    """Measures a series from its latest value, so that a trend never leaves the trained range.

    `last` is the window's last value, or `fallback` if that is missing. A value becomes
    `(value - last) / unit`, where `unit` is `max(|last|, floor)`, or 1 if there is no floor.
    """

    fallback: float
    floor: float | None = Field(None, gt=0)

    def last_and_unit(self, windows: Array) -> tuple[Array, Array]:
        """Each as (rows, 1)."""
        last = np.where(np.isnan(windows[:, -1:]), self.fallback, windows[:, -1:])
        return last, np.maximum(np.abs(last), self.floor) if self.floor else np.ones_like(last)


class InputColumn(Frozen):
    name: str
    kind: Literal["number", "category", "date"]
    steps: tuple[Step, ...]
    lowest: float | None = None
    highest: float | None = None
    """The range of a number or a date in the training rows."""
    commonest: str | None = None
    """A category's commonest level in the training rows, or "" if it is most often missing."""
    respelt: tuple[tuple[str, str], ...] = ()
    """Rarer spellings in the training file, each with its level. ONNX exports need them."""
    missing_codes: tuple[float, ...] = ()
    """Numbers that count as missing, such as -999. They become NaN before anything else."""
    anchor: Anchor | None = None
    """For a series that is being forecast. It applies before the steps."""
    missing_words: tuple[str, ...] = ()
    date_order: DateOrder | None = None
    """How the column's text was read in training. Only readers of files need these two."""

    @property
    def feature_names(self) -> list[str]:
        return [name for step in self.steps for name in step.names(self.name)]

    @property
    def levels(self) -> list[str]:
        """The categories that the network can tell apart. "" is a missing one."""
        return [level for step in self.steps if isinstance(step, LookUp) for level in step.levels]

    def without_codes(self, values: Array) -> Array:
        if not self.missing_codes:
            return values
        return np.where(np.isin(values, self.missing_codes), np.nan, values)

    def encode(self, values: Array) -> Array:
        values = self.without_codes(values)
        if self.anchor:
            last, unit = self.anchor.last_and_unit(values)
            values = (values - last) / unit
        return np.concatenate([step.apply(values) for step in self.steps], axis=-1, dtype=FLOAT)


class TableInputs(Frozen):
    """Raw columns are (rows,) or, for a series, (rows, window) with the oldest step first."""

    kind: Literal["table"] = "table"
    columns: tuple[InputColumn, ...]
    window: int = 0
    reading: Reading = Reading()
    file_columns: tuple[str, ...] = ()
    """How the training file was written, and all its columns, so that new rows read alike."""
    time_column: str | None = None
    """The column that puts a series in order."""

    @property
    def feature_names(self) -> list[str]:
        return [name for column in self.columns for name in column.feature_names]

    @property
    def blocks(self) -> dict[str, slice]:
        """By name, where each column's features lie along the last axis of the encoded rows."""
        ends = accumulate((len(column.feature_names) for column in self.columns), initial=0)
        spans = (slice(*pair) for pair in pairwise(ends))
        return dict(zip((column.name for column in self.columns), spans, strict=True))

    @cached_property
    def shape(self) -> Shape:
        features = len(self.feature_names)
        return (self.window, features) if self.window else (features,)

    def encode(self, raw: Raw) -> Array:
        assert isinstance(raw, Mapping)
        parts = [column.encode(raw[column.name]) for column in self.columns]
        return np.ascontiguousarray(np.concatenate(parts, axis=-1))


def are_codes(x: Array, vocabulary: int) -> bool:
    within = not x.size or 0 <= x.min() <= x.max() < vocabulary
    return bool(within) and not (x.dtype.kind == "f" and (x % 1).any())


class ArrayInputs(Frozen):
    """Pictures, as (rows, height, width, channels), or any array: `(raw - centre) / spread`."""

    kind: Literal["array"] = "array"
    shape: Shape
    centre: float = 0.0
    spread: float = Field(1.0, gt=0)
    resize: ResizeRule = "stretch"
    background: Background = "white"
    white: float = 255.0
    """How pictures were read in training. `white` is the raw value of a white pixel."""
    vocabulary: int = Field(0, ge=0)
    """If the samples are sequences of codes, such as words' numbers, how many codes there are."""

    def encode(self, raw: Raw) -> Array:
        if self.vocabulary and not are_codes(np.asarray(raw), self.vocabulary):
            raise Refusal(
                f"This model reads whole numbers from 0 to {self.vocabulary - 1:,}, but the data "
                "has others. Number them as training's were."
            )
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
    missing_words: tuple[str, ...] = ()
    """Cells that meant "no target" in training, besides the usual words."""

    def decode(self, outputs: Array) -> Array:
        return np.asarray(np.array(self.names, object)[outputs.argmax(axis=-1)])


class Numbers(Frozen):
    """One number per column: `output * spread + centre`, as (rows, columns).

    If an input of the same name has an `Anchor`, that is a change: see `Encoder.decode`.
    """

    kind: Literal["numbers"] = "numbers"
    columns: tuple[str, ...]
    centres: tuple[float, ...]
    spreads: tuple[float, ...]
    missing_words: tuple[str, ...] = ()
    """Cells that meant "no target" in training, besides the usual words."""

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

    @property
    def is_text(self) -> bool:
        """Whether every step of a sequence of codes has an answer."""
        return bool(self.vocabulary) and len(self.output_shape) == 2


class Encoder(Frozen):
    inputs: Annotated[TableInputs | ArrayInputs | TextInputs, Field(discriminator="kind")]
    target: Annotated[Classes | Numbers | Reconstruction, Field(discriminator="kind")]

    @property
    def target_names(self) -> tuple[str, ...]:
        if isinstance(self.target, Classes):
            return (self.target.column,)
        return self.target.columns if isinstance(self.target, Numbers) else ()

    @property
    def anchored(self) -> dict[int, InputColumn]:
        """By its place among the targets, each input whose change the network predicts."""
        if not (isinstance(self.inputs, TableInputs) and isinstance(self.target, Numbers)):
            return {}
        places = {name: place for place, name in enumerate(self.target.columns)}
        return {places[one.name]: one for one in self.inputs.columns if one.anchor}

    def decode(self, outputs: Array, raw: Raw) -> Array:
        """The answers, in the user's terms, that `outputs` give for the samples `raw`."""
        answers = self.target.decode(outputs)
        for place, column in self.anchored.items():
            assert column.anchor and isinstance(raw, Mapping)
            last, unit = column.anchor.last_and_unit(column.without_codes(raw[column.name]))
            answers[:, place] = last[:, 0] + answers[:, place] * unit[:, 0]
        return answers

    @property
    def signature(self) -> Signature:
        shape = self.inputs.shape
        if isinstance(self.inputs, TextInputs):
            letters = len(self.inputs.alphabet)
            return Signature(shape, (*shape, letters), "classification", letters)
        codes = self.inputs.vocabulary if isinstance(self.inputs, ArrayInputs) else 0
        if isinstance(self.target, Classes):
            return Signature(shape, (len(self.target.names),), "classification", codes)
        if isinstance(self.target, Numbers):
            return Signature(shape, (len(self.target.columns),), "regression", codes)
        return Signature(shape, shape, "regression")
