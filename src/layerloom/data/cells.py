"""One column's cells as a file holds them, before anything is made of them."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from layerloom.engine.ops import Array

TEXTS_AT_ONCE = 20_000
"""The window cannot run while one call goes through them."""
_UNSEEN = str.maketrans("\u00a0\u202f", "  ", "\0\u200b\ufeff\u00ad")


def _hashes(words: Iterable[str]) -> Array:
    return np.fromiter(map(hash, words), np.int64)


def _numbered(hashes: Array) -> tuple[Array, Array]:
    """Which words come for the first time, and each word's place among those.

    Sorting 64-bit hashes finds equal words much faster than a dictionary of millions does.
    """
    distinct, group = np.unique(hashes, return_inverse=True)
    first = np.full(len(distinct), len(hashes))
    np.minimum.at(first, group, np.arange(len(hashes)))
    is_first = np.zeros(len(hashes), bool)
    is_first[first] = True
    return is_first, (np.cumsum(is_first, dtype=np.int32) - 1)[first][group]


def tidy(text: str) -> str:
    """Without the differences that nobody can see, such as how an accent is stored."""
    return unicodedata.normalize("NFC", text.translate(_UNSEEN)).strip()


class Words(Sequence[str]):
    """Texts in an array, which Python's garbage collector never looks into.

    Going through a tuple of a million names, it would stop the window for a tenth of a second.
    """

    def __init__(self, texts: Iterable[str] | Array = ()) -> None:
        self.array: Array = texts if isinstance(texts, np.ndarray) else np.fromiter(texts, object)

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, place: Any) -> Any:
        return tuple(self.array[place]) if isinstance(place, slice) else self.array[place]

    def __iter__(self) -> Iterator[str]:
        return iter(self.array)

    def picked(self, wanted: Array) -> "Words":
        return self if wanted.all() else Words(self.array[wanted])


@dataclass(frozen=True, eq=False)
class Cells:
    """Each cell is a number or a word. A word is kept once, so it is interpreted only once."""

    numbers: Array | None = None
    """float64, NaN where the cell is a word. None if all cells are words."""
    codes: Array | None = None
    """Places in `words`, -1 where the cell is a number. None if all cells are numbers."""
    words: Words = field(default_factory=Words)
    """Distinct texts without their outer spaces. An empty cell is the word ""."""
    hashes: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    """Of the words. NumPy searches these far faster than Python would a million words."""

    def __post_init__(self) -> None:
        if len(self.hashes) != len(self.words):
            object.__setattr__(self, "hashes", _hashes(self.words))

    @staticmethod
    def of_texts(texts: Iterable[str]) -> "Cells":
        texts = list(texts)
        hashes = _hashes(texts)
        is_first, codes = _numbered(hashes)
        written = list(compress(texts, is_first.tolist()))
        whole = "".join(written)
        words = list(map(str.strip if whole.isascii() and "\0" not in whole else tidy, written))
        if words != written:
            hashes = _hashes(words)
            is_first, places = _numbered(hashes)
            codes, words = places[codes], list(compress(words, is_first.tolist()))
        return Cells(None, codes, Words(words), hashes[is_first])

    @staticmethod
    def of_numbers(values: Array) -> "Cells":
        numbers = np.asarray(values, np.float64)
        odd = ~np.isfinite(numbers)
        if not odd.any():
            return Cells(numbers)
        texts = ["" if np.isnan(value) else str(value) for value in numbers[odd].tolist()]
        return Cells.mixed(numbers, odd, texts)

    @staticmethod
    def of_array(values: Array) -> "Cells":
        if values.dtype.kind in "iuf":
            return Cells.of_numbers(values)
        starts = range(0, max(1, len(values)), TEXTS_AT_ONCE)
        parts = (values[start : start + TEXTS_AT_ONCE].tolist() for start in starts)
        return joined([Cells.of_texts(map(str, part)) for part in parts])

    @staticmethod
    def mixed(numbers: Array, odd: Array, texts: Iterable[str]) -> "Cells":
        """`numbers`, except that the cells where `odd` is true hold `texts`."""
        if not odd.any():
            return Cells(numbers)
        words = Cells.of_texts(texts)
        codes = np.full(len(numbers), -1, np.int32)
        assert words.codes is not None
        codes[odd] = words.codes
        return replace(
            words, numbers=None if odd.all() else np.where(odd, np.nan, numbers), codes=codes
        )

    def __len__(self) -> int:
        held = self.codes if self.numbers is None else self.numbers
        return 0 if held is None else len(held)

    @cached_property
    def counts(self) -> Array:
        """How many cells hold each word."""
        if self.codes is None:
            return np.zeros(0, np.int64)
        return np.bincount(self.codes + 1, minlength=len(self.words) + 1)[1:]

    def among(self, words: Iterable[str]) -> Array:
        """Which of its words are among these."""
        return np.isin(self.hashes, _hashes(words))

    def take(self, rows: Array) -> "Cells":
        numbers = None if self.numbers is None else self.numbers[rows]
        if self.codes is None:
            return Cells(numbers)
        codes = self.codes[rows]
        used = np.bincount(codes + 1, minlength=len(self.words) + 1)[1:] > 0
        renumbered = np.append(np.cumsum(used) - 1, -1).astype(np.int32)
        words = self.words.picked(used)
        return (
            Cells(numbers, renumbered[codes], words, self.hashes[used]) if words else Cells(numbers)
        )


def joined(parts: Sequence[Cells]) -> Cells:
    """The cells of `parts`, one after another."""
    if len(parts) == 1:
        return parts[0]
    numbers = None
    if any(part.numbers is not None for part in parts):
        numbers = np.concatenate(
            [np.full(len(part), np.nan) if part.numbers is None else part.numbers for part in parts]
        )
    if not any(part.words for part in parts):
        return Cells(numbers)
    hashes = np.concatenate([part.hashes for part in parts])
    is_first, places = _numbered(hashes)
    places = np.append(places, np.int32(-1))
    codes, words, start = [], [], 0
    for part in parts:
        own = np.full(len(part), -1) if part.codes is None else part.codes
        codes.append(places[np.where(own < 0, -1, own + start)])
        words.append(part.words.picked(is_first[start : start + len(part.words)]).array)
        start += len(part.words)
    return Cells(numbers, np.concatenate(codes), Words(np.concatenate(words)), hashes[is_first])
