"""What reading gives for data that is not a table, before it is split and encoded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from layerloom.data.cells import Cells, Words, joined
from layerloom.data.encoding import ArrayInputs
from layerloom.data.findings import Finding
from layerloom.data.numbers import parse_number
from layerloom.data.recipe import Kind, Recipe
from layerloom.data.table import Column, Table
from layerloom.data.tables.kinds import natural_order
from layerloom.engine.ops import Array

TRAIN, VALIDATION, TEST = range(3)
FILE, CLASS = "file", "class"
WHITES = (1, 16, 255, 1023, 4095, 16383, 65535)


class Skipped(NamedTuple):
    name: str
    reason: str
    """It reads on from the name: "is an animation"."""


@dataclass(frozen=True, eq=False)
class ArraySource:
    """Samples of one shape: pictures, as (rows, height, width, channels), sequences or vectors."""

    x: Array
    parts: Array
    """Each row's part as the files state it. Rows of TRAIN may yet be held back."""
    columns: Mapping[str, Column]
    """What is known of each row: its file, its class, its measurements."""
    targets: tuple[str, ...]
    """The columns to predict, unless the user chooses others."""
    white: float = 255.0
    findings: tuple[Finding, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    sizes: tuple[tuple[int, int], ...] = ()
    """If the pictures come from files, some of their first sizes, the commonest first."""
    pages: int = 1
    labels_path: str = ""
    could_be_either: bool = False
    """Whether the samples might be grey pictures or sequences."""
    are_codes: bool = False
    """Whether each sample is a sequence of whole numbers that stand for words or the like."""
    extra_rows: int = 0
    """How many rows at the end come from a test file or folder other than the one opened."""

    @cached_property
    def hashes(self) -> Array:
        """Equal for rows that are the same."""
        digests = b"".join(
            [sha256(row.data).digest()[:8] for row in self.x.reshape(len(self.x), -1)]
        )
        return np.frombuffer(digests, "<u8")

    @property
    def is_pictures(self) -> bool:
        return self.x.ndim == 4

    @property
    def table(self) -> Table | None:
        return Table(tuple(self.columns.values())) if self.columns else None

    def inputs(self, recipe: Recipe) -> ArrayInputs:
        """The rules by which further samples must be read to match these."""
        return ArrayInputs(
            shape=self.x.shape[1:],
            resize=recipe.resize,
            background=recipe.background,
            white=self.white,
            vocabulary=int(self.x.max()) + 1 if self.are_codes else 0,
        )


@dataclass(frozen=True, eq=False)
class TextSource:
    codes: Array
    """int32 places in `alphabet`."""
    alphabet: str
    encoding: str
    fingerprint: str
    extra_rows: int = 0
    """How many characters at the end come from a test file."""

    def text(self, start: int, stop: int) -> str:
        return "".join([self.alphabet[code] for code in self.codes[start:stop].tolist()])


MediaSource = ArraySource | TextSource


def white_of(brightest: float) -> float:
    """The top of the usual scale that pixels this bright are on."""
    return float(next((white for white in WHITES if brightest <= white), brightest))


def word_column(name: str, words: Sequence[str], kind: Kind = "category") -> Column:
    """Only "" is missing here: a class may well be called None or NA."""
    cells = Cells.of_texts(words) if kind == "category" else _verbatim(words)
    assert cells.codes is not None
    levels = [word for word in cells.words if word]
    if kind == "category":
        levels.sort(key=natural_order)
    places = {level: place for place, level in enumerate(levels)}
    values = np.array([places.get(word, -1) for word in cells.words], np.int32)[cells.codes]
    mean = None
    if kind == "category" and levels:
        numbers = np.array([parse_number(level, ".") for level in levels])[values[values >= 0]]
        mean = None if np.isnan(numbers).any() else float(numbers.mean())
    return Column(name, kind, values, cells, tuple(levels), mean)


def _verbatim(words: Sequence[str]) -> Cells:
    places = {word: place for place, word in enumerate(dict.fromkeys(words))}
    return Cells(None, np.array([places[word] for word in words], np.int32), Words(places))


def number_column(name: str, values: Array) -> Column:
    numbers = np.where(np.isfinite(values), values, np.nan).astype(np.float64)
    mean = None if np.isnan(numbers).all() else float(np.nanmean(numbers))
    return Column(name, "number", numbers, Cells.of_numbers(values), mean=mean)


def rows_of(column: Column, rows: Array) -> Column:
    return replace(column, values=column.values[rows], cells=column.cells.take(rows))


def joined_columns(first: Column, second: Column | None, rows: int) -> Column:
    """The second's `rows` after the first's. They are missing if there is no second."""
    if first.is_numeric:
        fits = second is not None and second.is_numeric
        more = second if second and fits else number_column("", np.full(rows, np.nan))
        values = np.concatenate([first.values, more.values])
        return replace(first, values=values, cells=joined([first.cells, more.cells]))
    words = [
        "" if column is None or column.is_missing[row] else column.text(row)
        for column, count in ((first, len(first)), (second, rows))
        for row in range(count)
    ]
    return word_column(first.name, words, first.kind)
