"""One column's cells as a file holds them, before anything is made of them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from layerloom.engine.ops import Array

_UNSEEN = str.maketrans("\u00a0\u202f", "  ", "\0\u200b\ufeff\u00ad")


def tidy(text: str) -> str:
    """Without the differences that nobody can see, such as how an accent is stored."""
    return unicodedata.normalize("NFC", text.translate(_UNSEEN)).strip()


@dataclass(frozen=True, eq=False)
class Cells:
    """Each cell is a number or a word. A word is kept once, so it is interpreted only once."""

    numbers: Array | None = None
    """float64, NaN where the cell is a word. None if all cells are words."""
    codes: Array | None = None
    """Places in `words`, -1 where the cell is a number. None if all cells are numbers."""
    words: Sequence[str] = ()
    """Distinct texts without their outer spaces. An empty cell is the word ""."""

    @staticmethod
    def of_texts(texts: Iterable[str]) -> "Cells":
        places: defaultdict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(places.__getitem__, map(str.strip, texts)), np.int32)
        words = list(places)
        whole = "".join(words)
        if "\0" in whole or not whole.isascii():
            places = defaultdict(count().__next__)
            codes = np.array([places[tidy(word)] for word in words], np.int32)[codes]
        return Cells(None, codes, list(places))

    @staticmethod
    def of_numbers(values: Array) -> "Cells":
        numbers = np.asarray(values, np.float64)
        odd = ~np.isfinite(numbers)
        texts = ["" if np.isnan(value) else str(value) for value in numbers[odd].tolist()]
        return Cells.mixed(numbers, odd, texts)

    @staticmethod
    def mixed(numbers: Array, odd: Array, texts: Iterable[str]) -> "Cells":
        """`numbers`, except that the cells where `odd` is true hold `texts`."""
        if not odd.any():
            return Cells(numbers)
        words = Cells.of_texts(texts)
        codes = np.full(len(numbers), -1, np.int32)
        codes[odd] = words.codes
        return Cells(None if odd.all() else np.where(odd, np.nan, numbers), codes, words.words)

    def __len__(self) -> int:
        held = self.codes if self.numbers is None else self.numbers
        return 0 if held is None else len(held)

    @cached_property
    def counts(self) -> Array:
        """How many cells hold each word."""
        if self.codes is None:
            return np.zeros(0, np.int64)
        return np.bincount(self.codes + 1, minlength=len(self.words) + 1)[1:]

    def take(self, rows: Array) -> "Cells":
        numbers = None if self.numbers is None else self.numbers[rows]
        if self.codes is None:
            return Cells(numbers)
        codes = self.codes[rows]
        used = np.bincount(codes + 1, minlength=len(self.words) + 1)[1:] > 0
        renumbered = np.append(np.cumsum(used) - 1, -1).astype(np.int32)
        words = [self.words[place] for place in np.flatnonzero(used)]
        return Cells(numbers, renumbered[codes], words) if words else Cells(numbers)


def joined(parts: Sequence[Cells]) -> Cells:
    """The cells of `parts`, one after another."""
    if len(parts) == 1:
        return parts[0]
    numbers = codes = None
    places: defaultdict[str, int] = defaultdict(count().__next__)
    if any(part.numbers is not None for part in parts):
        numbers = np.concatenate(
            [np.full(len(part), np.nan) if part.numbers is None else part.numbers for part in parts]
        )
    if any(part.codes is not None for part in parts):
        codes = np.concatenate(
            [
                np.full(len(part), -1, np.int32)
                if part.codes is None
                else np.array([*map(places.__getitem__, part.words), -1], np.int32)[part.codes]
                for part in parts
            ]
        )
    return Cells(numbers, codes, list(places))
