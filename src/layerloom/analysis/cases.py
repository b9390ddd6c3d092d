"""Rows whose right answers are known, and what a network answers on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import isqrt, prod
from typing import Literal

import numpy as np

from layerloom.data.clocks import calendar_of
from layerloom.data.dataset import Dataset
from layerloom.data.encoding import (
    ArrayInputs,
    Classes,
    Encoder,
    Numbers,
    Raw,
    TableInputs,
    TextInputs,
)
from layerloom.data.folds import split_keys_of
from layerloom.data.table import Table
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress, quietly
from layerloom.training.model import Model

Kind = Literal["classes", "numbers", "text", "reconstruction"]

MOST_CHARACTERS = 120_000
MOST_NUMBERS = 12_000_000
"""A text's or an autoencoder's answers are large, so they are judged on a spread of the rows."""
NUMBERS_PER_PART = 4_000_000
FEWEST_UNITS = 5
"""With fewer independent rows, groups or stretches there are no intervals, and no verdict."""


def kind_of(encoder: Encoder) -> Kind:
    return "text" if isinstance(encoder.inputs, TextInputs) else encoder.target.kind


@dataclass(frozen=True, eq=False)
class Cases:
    encoder: Encoder
    rows: Array
    raw: Callable[[Array], Raw]
    """Takes some of `rows`."""
    truth: Array
    """Class numbers, one per character for a text; or (rows, numbers) in the user's units."""
    origin: str = "test"
    """Which rows these are: "test" or "new"."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """Reasons why the scores may mislead."""
    cells: Callable[[Array], dict[str, list[str]]] = lambda rows: {}
    """The table behind some of `rows`, as text."""
    times: Array | None = None
    dated: bool = False
    """When each row of a series is, and whether that is in days since 1970."""
    units: Array | None = None
    """Equal for rows that hang together: a group, copies, or a stretch of time or text."""

    def unit_of_each_answer(self) -> Array:
        units = np.arange(len(self.rows)) if self.units is None else self.units
        return np.repeat(units, len(self.truth) // len(self.rows))


@dataclass(frozen=True, eq=False)
class Answers:
    cases: Cases
    guesses: Array
    """Laid out as `cases.truth` is."""
    probabilities: Array | None


def spread_over(rows: Array, most: int) -> Array:
    """At most so many of the rows, in order. The choice is random, since data often has a beat."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), max(1, most), replace=False))]


def affordable(encoder: Encoder, rows: Array) -> Array:
    inputs, size = encoder.inputs, prod(encoder.signature.output_shape)
    if isinstance(inputs, TextInputs):
        return spread_over(rows, min(MOST_CHARACTERS // inputs.context, MOST_NUMBERS // size))
    return spread_over(rows, MOST_NUMBERS // size) if kind_of(encoder) == "reconstruction" else rows


def in_users_terms(encoder: Encoder, outputs: Array, raw: Raw) -> Array:
    """A network's outputs for the samples `raw`, laid out as `Cases.truth` is."""
    if isinstance(encoder.target, Classes):
        return np.asarray(outputs.argmax(axis=-1).ravel())
    if isinstance(encoder.target, Numbers):
        return encoder.decode(outputs, raw)
    flat = outputs.reshape(len(outputs), -1)
    if isinstance(encoder.inputs, ArrayInputs):
        return flat * np.float32(encoder.inputs.spread) + np.float32(encoder.inputs.centre)
    return flat


def own_copy(encoder: Encoder, raw: Raw) -> Array:
    """What a perfect autoencoder answers: pixels as they are, or a table's encoded row."""
    inputs = encoder.inputs
    x = np.asarray(raw, np.float32) if isinstance(inputs, ArrayInputs) else inputs.encode(raw)
    return x.reshape(len(x), -1)


def cases_of(dataset: Dataset, rows: Array) -> Cases:
    encoder, y = dataset.encoder, dataset.samples.y
    if y is None:
        truth = own_copy(encoder, dataset.raw(rows))
    else:
        truth = y[rows].ravel() if isinstance(encoder.target, Classes) else dataset.truth(rows)
    cases = Cases(encoder, rows, dataset.raw, truth, cells=dataset.cells)
    if dataset.table is None or dataset.origin is None:
        return cases
    return with_times(cases, dataset.table, dataset.origin[rows])


def with_times(cases: Cases, table: Table, places: Array) -> Cases:
    inputs = cases.encoder.inputs
    if not (isinstance(inputs, TableInputs) and inputs.window):
        return cases
    if (name := inputs.time_column) and name in table and table[name].is_numeric:
        return replace(cases, times=table[name].values[places], dated=table[name].kind == "date")
    calendar = calendar_of(table)
    return replace(cases, times=calendar.days[places], dated=True) if calendar else cases


def stretches(times: Array) -> Array:
    """Cut the rows into about √n stretches of time, so that they grow both long and many."""
    earlier = np.searchsorted(np.sort(times), times)
    return np.asarray(earlier * max(FEWEST_UNITS, isqrt(len(times))) // len(times))


def grouped(groups: Array, unknown: Array) -> Array:
    """A number for each group. A row whose group is unknown stands alone."""
    return np.where(unknown, -1 - np.arange(len(groups)), np.unique(groups, return_inverse=True)[1])


def held_back(dataset: Dataset) -> Cases:
    rows = dataset.test
    if not len(rows):
        raise Refusal(
            "No rows were held back for testing. Hold some back and train again, "
            "or evaluate on another file."
        )
    chosen, notes = affordable(dataset.encoder, rows), []
    if len(chosen) < len(rows):
        notes.append(f"The scores are of a random {len(chosen) / len(rows):.0%} of the samples.")
    warnings = tuple(finding.message for finding in dataset.findings if finding.serious)
    keys = split_keys_of(dataset, chosen)
    units = stretches(keys["times"]) if "times" in keys else None
    if "groups" in keys:
        units = grouped(keys["groups"], np.isinf(keys["groups"]))
    return replace(cases_of(dataset, chosen), notes=tuple(notes), warnings=warnings, units=units)


def in_parts(encoder: Encoder, rows: Array) -> list[Array]:
    size = max(1, NUMBERS_PER_PART // prod(encoder.inputs.shape))
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def share_of(progress: Progress, start: float, stop: float, doing: str = "") -> Progress:
    """The progress of one stage of a longer piece of work."""
    return lambda fraction, its: progress(start + (stop - start) * fraction, doing or its)


def answer(model: Model, cases: Cases, progress: Progress = quietly) -> Answers:
    parts, guesses, probabilities = in_parts(model.encoder, cases.rows), [], []
    for number, rows in enumerate(parts):
        raw = cases.raw(rows)
        outputs = model.outputs(
            raw, share_of(progress, number / len(parts), (number + 1) / len(parts))
        )
        if not np.isfinite(outputs).all():
            raise Refusal(
                "The network's answers are not finite numbers. "
                "Train it again with a lower learning rate."
            )
        guesses.append(in_users_terms(model.encoder, outputs, raw))
        if isinstance(model.encoder.target, Classes):
            probabilities.append(outputs.reshape(-1, outputs.shape[-1]))
    chances = np.concatenate(probabilities) if probabilities else None
    return Answers(cases, np.concatenate(guesses), chances)
