"""Rows whose right answers are known, and what a network answers on them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np

from layerloom.data.dataset import Dataset
from layerloom.data.encoding import ArrayInputs, Classes, Encoder, Numbers, Raw, TextInputs
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress, quietly
from layerloom.training.model import Model

Kind = Literal["classes", "numbers", "text", "reconstruction"]

MOST_CHARACTERS = 120_000
MOST_NUMBERS = 12_000_000
"""A text's or an autoencoder's answers are large, so they are judged on a spread of the rows."""
NUMBERS_PER_PART = 4_000_000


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
    """Which rows these are: "test", "validation" or "new"."""
    notes: tuple[str, ...] = ()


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


def in_users_terms(encoder: Encoder, outputs: Array) -> Array:
    """A network's outputs, laid out as `Cases.truth` is."""
    if isinstance(encoder.target, Classes):
        return np.asarray(outputs.argmax(axis=-1).ravel())
    if isinstance(encoder.target, Numbers):
        return encoder.target.decode(outputs)
    flat = outputs.reshape(len(outputs), -1)
    if isinstance(encoder.inputs, ArrayInputs):
        return flat * np.float32(encoder.inputs.spread) + np.float32(encoder.inputs.centre)
    return flat


def truth_of(dataset: Dataset, rows: Array) -> Array:
    samples, encoder = dataset.samples, dataset.encoder
    if samples.y is None:
        return in_users_terms(encoder, samples.inputs(rows))
    if isinstance(encoder.target, Classes):
        return np.asarray(samples.y[rows].ravel())
    return in_users_terms(encoder, samples.y[rows])


def held_back(dataset: Dataset) -> Cases:
    """The test rows. A text often has none, and is then judged on its validation part."""
    rows, origin = dataset.test, "test"
    if not len(rows) and kind_of(dataset.encoder) == "text":
        rows, origin = dataset.samples.validation, "validation"
    if not len(rows):
        raise Refusal(
            "No rows were held back for testing. Hold some back and train again, "
            "or evaluate on another file."
        )
    if isinstance(dataset.encoder.inputs, TextInputs) and np.all(np.diff(rows) == 1):
        rows = rows[:: dataset.encoder.inputs.context]  # So each character is guessed once.
    chosen, notes = affordable(dataset.encoder, rows), []
    if len(chosen) < len(rows):
        notes.append(f"The scores are of a random {len(chosen) / len(rows):.0%} of the samples.")
    truth = truth_of(dataset, chosen)
    return Cases(dataset.encoder, chosen, dataset.raw, truth, origin, tuple(notes))


def in_parts(encoder: Encoder, rows: Array) -> list[Array]:
    size = max(1, NUMBERS_PER_PART // prod(encoder.inputs.shape))
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def share_of(progress: Progress, start: float, stop: float, doing: str = "") -> Progress:
    """The progress of one stage of a longer piece of work."""
    return lambda fraction, its: progress(start + (stop - start) * fraction, doing or its)


def answer(model: Model, cases: Cases, progress: Progress = quietly) -> Answers:
    parts = in_parts(model.encoder, cases.rows)
    outputs = np.concatenate(
        [
            model.outputs(cases.raw(rows), share_of(progress, n / len(parts), (n + 1) / len(parts)))
            for n, rows in enumerate(parts)
        ]
    )
    if not np.isfinite(outputs).all():
        raise Refusal(
            "The network's answers are not finite numbers. "
            "Train it again with a lower learning rate."
        )
    classifies = isinstance(model.encoder.target, Classes)
    probabilities = outputs.reshape(-1, outputs.shape[-1]) if classifies else None
    return Answers(cases, in_users_terms(model.encoder, outputs), probabilities)
