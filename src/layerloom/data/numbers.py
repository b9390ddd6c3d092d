"""Numbers as people write them: 1,234.5 or 1.234,5, with a sign, a currency or a per cent."""

import math
import re
from collections.abc import Iterable

from layerloom.data.reading import DecimalMark

LARGEST = 1e100
"""Beyond this, sums of squares overflow. Such cells are error codes, not measurements."""
EXACT_DIGITS = 15
"""Whole numbers with more digits than this do not fit a double, so they are codes."""

_SPACES = " \u00a0\u202f\u2009"
_LOOKALIKES = str.maketrans("−–－＋．，％０１２３４５６７８９", "---+.,%0123456789")
_DRESSED = re.compile(
    r"(?P<open>\()?(?P<before>[-+])?(?:(?:US|R)?[$€£¥₹]|EUR|USD|GBP|CHF)?\s?(?P<sign>[-+])?"
    r"(?P<digits>[\d.,](?:[\d.,'’\s]*[\d.,])?(?:[eE][-+]?\d+)?)"
    r"\s?(?:[%$€£¥₹]|EUR|USD|GBP|CHF)?(?P<after>-)?(?(open)\))"
)
_MONTH = re.compile(r"0[1-9]\.(19|20)\d\d")
"""February 2024 is 02.2024 in much of Europe. No number is written so."""
_GROUPED = {
    decimal: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:(?P<mark>[{marks}'’{_SPACES}])\d{{3}}(?:(?P=mark)\d{{3}})*"
        rf"|(?:{re.escape(marks)}\d\d)+{re.escape(marks)}\d{{3}}))"  # As in India: 12,34,567.
        rf"(?:{re.escape(decimal)}\d*)?(?:[eE][-+]?\d+)?"
    )
    for decimal, marks in ((".", ","), (",", "."))
}
_MISGROUPED = {
    decimal: re.compile(
        rf"\0(?!-?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[{decimal}]\d*)?(?:\0|$))[^\0{mark}]*+[{mark}]"
    )
    for decimal, mark in (".,", ",.")
}
_PLAIN = {
    ".": str.maketrans("", "", f",'’{_SPACES}"),
    ",": str.maketrans(",", ".", f".'’{_SPACES}"),
}


def parse_number(word: str, decimal: DecimalMark) -> float:
    """NaN if the word is no finite number. A per cent keeps its face value: 12% is 12."""
    if not word.isascii():
        word = word.translate(_LOOKALIKES)
    found = _DRESSED.fullmatch(word) if len(word) < 400 else None
    if not found or not _GROUPED[decimal].fullmatch(found["digits"]) or _MONTH.fullmatch(word):
        return math.nan
    try:
        value = float(found["digits"].translate(_PLAIN[decimal]))
    except ValueError:
        return math.nan
    negative = found["open"] or "-" in (found["before"], found["sign"], found["after"])
    return math.nan if value > LARGEST else -value if negative else value


def without_thousands(cells: str, decimal: DecimalMark) -> str:
    """Cells that each start with a NUL, made fit for `float`. If any mark is in doubt, none is."""
    mark = "," if decimal == "." else "."
    if mark in cells:
        cells = cells.replace(mark, "?" if _MISGROUPED[decimal].search(cells) else "")
    return cells.replace(",", ".")


def is_number(word: str) -> bool:
    """With either decimal mark."""
    return not (math.isnan(parse_number(word, ".")) and math.isnan(parse_number(word, ",")))


def is_code(word: str) -> bool:
    """Whether reading these digits as a number would lose some: 02100, or a card's number."""
    return word.isdecimal() and (len(word) > EXACT_DIGITS or (len(word) > 1 and word[0] == "0"))


def decimal_votes(words: Iterable[str]) -> tuple[int, int, str]:
    """How many words need a decimal point, how many a comma, and one that could have either."""
    points = commas = 0
    doubtful = ""
    for word in words:
        if "." in word or "," in word:
            by_point = not math.isnan(parse_number(word, "."))
            by_comma = not math.isnan(parse_number(word, ","))
            points += by_point and not by_comma
            commas += by_comma and not by_point
            doubtful = doubtful or (word if by_point and by_comma else "")
    return points, commas, doubtful


def number_text(value: float) -> str:
    """The shortest text that reads back as this number, and none for a missing one."""
    return "" if math.isnan(value) else repr(float(value) + 0.0).removesuffix(".0")
