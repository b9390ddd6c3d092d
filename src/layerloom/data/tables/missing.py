"""The words that stand for a missing value."""

import re
from collections.abc import Collection, Iterable
from itertools import islice, product

USUAL = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)"}
    | {"\\n", "?", "-", "--", "---", "–", "—", ".", "..", "...", "missing", "(blank)"}
)
AMONG_NUMBERS = USUAL | {"none", "nil", "unknown", "n.d.", "nd", "k.a.", "*"}
"""Among categories, "none" or "unknown" is more often an answer."""
_IN_ANY_CASE = frozenset(
    "".join(letters) for word in USUAL for letters in product(*({c, c.upper()} for c in word))
)
_EVERYDAY_WORDS = {"YES", "NO", "TRUE", "FALSE", "MALE", "HIGH", "LOW", "PASS", "FAIL", "OFF"}


def is_error(word: str) -> bool:
    """Whether a calculation wrote this where it could give no number: #DIV/0!, say, or inf."""
    spreadsheet = word.startswith("#") and (word.endswith(("!", "?")) or not word.strip("#"))
    endless = word.lower().lstrip("+-") in ("inf", "infinity", "∞", "1.#inf")
    return spreadsheet or endless or word.startswith("Err:")


def usual_among(words: Iterable[str]) -> set[str]:
    """The usual words for "missing" that are among these, as they are spelt there."""
    return {word for word in words if word in _IN_ANY_CASE}


def missing_among_categories(words: Collection[str], among_numbers: Collection[str]) -> set[str]:
    """Which of a column's words mean "missing".

    `among_numbers` are the words with which the same file marks missing numbers.
    """
    usual = usual_among(words)
    missing = usual | {word for word in ("None", "nil") if word in among_numbers}
    if usual <= {""}:
        return missing
    others = [word for word in islice(words, 1000) if word not in missing]
    return {word for word in missing if not _belongs(word, others)}


def _belongs(word: str, others: list[str]) -> bool:
    """Whether the word is of a piece with the others: NA by EU, Na by Cl, or - by +."""
    if not word or not others:
        return False
    if word == "Nan":
        return all(other.istitle() for other in others)
    if word == "Na":
        return all(other.istitle() and len(other) <= 2 for other in others)
    if word == "NA":
        codes = [other for other in others if re.fullmatch("[A-Z]{2,5}", other)]
        everyday = len(_EVERYDAY_WORDS.intersection(others)) > (len(others) > 5)
        enough = len(others) / 2 if any(len(code) == 2 for code in codes) else len(others)
        return len(codes) >= enough and not everyday
    return not word.strip("-") and any(not other.strip("+") for other in others)
