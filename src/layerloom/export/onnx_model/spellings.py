"""For each of a category's levels, a regular expression for the ways in which the app reads it.

ONNX's own operator for folding case needs a locale that many machines lack. The expressions keep to
what RE2, which ONNX specifies, and Python's `re`, which runs the check, read alike.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np

from layerloom.data.encoding import InputColumn
from layerloom.data.tables.conform import essence
from layerloom.data.tables.kinds import plain_spelling

_SPACE = r"[\s\xa0]"
LONGEST_FOLDED = 200
"""Characters. RE2 refuses a huge expression, so a longer level must be written exactly."""


def patterns(column: InputColumn, levels: Sequence[str]) -> list[str]:
    """Levels that differ only in spelling, such as the genes Aa and AA, must be written exactly."""
    claims = Counter(essence(level, ".") for level in levels)
    found = []
    for level in levels:
        meaning = essence(level, ".")
        ways = [re.escape(word) for word, meant in column.respelt if meant == level]
        ways.append(re.escape(level))
        if not level:
            ways += map(re.escape, column.missing_words)
        elif claims[meaning] == 1 and len(level) <= LONGEST_FOLDED:
            ways.append(_word(level) if isinstance(meaning, str) else _number(meaning))
        found.append(f"{_SPACE}*{_any_of(ways)}{_SPACE}*")
    return found


def _any_of(ways: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(set(ways)))})"


def _word(level: str) -> str:
    """In any case, with any gaps between its parts, and with or without a full stop."""
    parts = ("".join(map(_character, part)) for part in level.rstrip(".").split())
    return f"{_SPACE}+".join(parts) + rf"{_SPACE}*\.*"


def _character(character: str) -> str:
    """Spelt out, because the two libraries' own `(?i)` disagree about letters such as ı."""
    plain = plain_spelling(character)
    cases = (character, character.lower(), character.upper(), plain or character)
    forms = {normalize(form, case) for case in cases for form in ("NFC", "NFD")}
    return _any_of(re.escape(form) for form in forms if plain_spelling(form) == plain)


def _number(value: float) -> str:
    """With any zeros before and after, so that 1 is also 01 and 1.0."""
    whole, _, fraction = np.format_float_positional(abs(value), trim="-").partition(".")
    after = rf"\.{fraction}0*" if fraction else r"(?:\.0*)?"
    before = "0*" if whole == "0" and fraction else f"0*{whole}"
    return ("-" if value < 0 else r"\+?") + before + after
