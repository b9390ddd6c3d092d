"""The ways to write a category's levels. The app folds case, but ONNX needs each one listed."""

from collections import Counter
from collections.abc import Sequence
from math import isfinite

from layerloom.data.encoding import InputColumn
from layerloom.data.numbers import EXACT_DIGITS, parse_number


def spellings(column: InputColumn, levels: Sequence[str]) -> dict[str, int]:
    """Each spelling, with its level's place. One that could be either of two levels is left out."""
    places = {level: place for place, level in enumerate(levels)}
    forms = [_usual_forms(level) for level in levels]
    claims = Counter(form for own in forms for form in own)
    found = {form: place for place, own in enumerate(forms) for form in own if claims[form] == 1}
    met = [*column.respelt, *((word, "") for word in column.missing_words)]
    found |= {word: places[level] for word, level in met if level in places} | places
    # Files often put a space beside each separator.
    padded = {text: place for word, place in found.items() for text in (f" {word}", f"{word} ")}
    return dict(sorted((padded | found).items()))


def _usual_forms(level: str) -> set[str]:
    if len(level) <= EXACT_DIGITS and isfinite(number := parse_number(level, ".")):
        return {str(number), str(number).removesuffix(".0")}
    return {level.lower(), level.upper(), level.title(), level.capitalize()}
