"""Deciding what a column holds, and reading its cells as that."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from layerloom.data.cells import Cells
from layerloom.data.dates import SERIAL_DAYS, date_of_number, order_votes, parse_date, parse_dates
from layerloom.data.numbers import LARGEST, is_code, number_text, parse_number
from layerloom.data.reading import DateOrder, DecimalMark
from layerloom.data.recipe import ColumnChoice, Kind
from layerloom.data.table import Column
from layerloom.data.tables.missing import AMONG_NUMBERS, is_error, missing_among_categories
from layerloom.engine.ops import Array

WORDS_TO_JUDGE = 1000
FEW_VALUES = 10
MOST_TO_SORT = 10_000


@dataclass(frozen=True)
class Habits:
    """How a file writes things."""

    decimal: DecimalMark = "."
    date_order: DateOrder | None = None
    """For dates that do not settle it themselves."""
    missing: Collection[str] = ()
    """The words that mark its missing numbers."""


def guess_kind(name: str, cells: Cells, choice: ColumnChoice, decimal: DecimalMark) -> Kind:
    # Evenly spaced words stand for the rest, so a million names cost no more than a thousand.
    step = len(cells.words) // WORDS_TO_JUDGE + 1
    counts = {
        word: count * step
        for word, count in zip(cells.words[::step], cells.counts[::step].tolist(), strict=True)
        if word.lower() not in AMONG_NUMBERS and not is_error(word) and word not in choice.missing
    }
    plain = np.zeros(0) if cells.numbers is None else cells.numbers[:10_000]
    plain = plain[~np.isnan(plain)]
    parsed = {word: parse_number(word, decimal) for word in counts}
    odd = {word: count for word, count in counts.items() if math.isnan(parsed[word])}
    present = len(cells) - int(cells.counts.sum()) + sum(counts.values())
    distinct = np.union1d(plain, [parsed[word] for word in counts if word not in odd])

    if not present:
        return "number" if _all_missing(cells.words) else "category"
    if _are_numbers(present, list(odd.values()), len(distinct)):
        if _are_dates_in_digits(name, distinct):
            return "date"
        if not any(map(is_code, counts)) or np.any(distinct % 1):
            return "number"
    elif _are_dates(counts, present):
        return "date"
    different = len(cells.words) + len(np.unique(plain))
    return "text" if different > max(2 * FEW_VALUES, present / 2) else "category"


def _all_missing(words: Sequence[str]) -> bool:
    return all(word.lower() not in ("none", "unknown", "nil") for word in words)


def _are_numbers(present: int, odd: list[int], distinct: int) -> bool:
    repeated = sum(count >= max(5, 0.02 * present) for count in odd)
    if distinct <= FEW_VALUES * min(repeated, 2):
        return False  # Levels among levels, as in 0, 1, 2, 3+.
    if distinct <= FEW_VALUES:
        return sum(odd) <= max(0.1 * present, min(2, present / 3))
    # One remark, such as <0.01, may stand in for many measurements.
    return sum(odd) <= present * (0.5 if len(odd) <= 3 else 0.2)


def _are_dates(counts: dict[str, int], present: int) -> bool:
    def dates(order: DateOrder) -> int:
        return sum(n for word, n in counts.items() if not math.isnan(parse_date(word, order)))

    most = max(dates("day_first"), dates("month_first"))
    return present - most <= max(0.1 * present, min(2, present / 3))


def _are_dates_in_digits(name: str, distinct: Array) -> bool:
    """Such as 20240213, or a spreadsheet's 45335 in a column named as a date."""
    if not len(distinct):
        return False
    if SERIAL_DAYS[0] <= distinct[0] and distinct[-1] <= SERIAL_DAYS[1]:
        return bool(re.search(r"(?:^|[\W_])(?i:date|datum)\b|[a-z]Date\b", name))
    if distinct[0] < 19000101 or distinct[-1] > 20991231:
        return False
    days = (parse_date(number_text(value), "day_first") for value in distinct)
    named = re.search("date|day|datum", name.lower())
    return bool(named or len(distinct) > FEW_VALUES) and not any(map(math.isnan, days))


def read_column(
    name: str, cells: Cells, kind: Kind, choice: ColumnChoice, habits: Habits
) -> Column:
    if kind == "number":
        values = _numbers(cells, choice, habits.decimal)
        return _measured(name, kind, cells, values, choice)
    if kind == "date":
        return _dates(name, cells, choice, habits)
    return _categories(name, kind, cells, choice, habits)


def _numbers(cells: Cells, choice: ColumnChoice, decimal: DecimalMark) -> Array:
    values = cells.numbers
    if cells.codes is not None:
        parsed = np.array([*(parse_number(word, decimal) for word in cells.words), np.nan])
        of_words = parsed[cells.codes]
        values = of_words if values is None else np.where(cells.codes < 0, values, of_words)
    assert values is not None
    if codes := missing_codes(choice):
        values = np.where(np.isin(values, codes), np.nan, values)
    huge = np.abs(values) > LARGEST
    return np.where(huge, np.nan, values) if huge.any() else values


def missing_codes(choice: ColumnChoice) -> tuple[float, ...]:
    codes = (parse_number(word, ".") for word in choice.missing)
    return tuple(code for code in codes if not math.isnan(code))


def _as_words(cells: Cells) -> Cells:
    if cells.numbers is None:
        return cells
    plain = ~np.isnan(cells.numbers)
    distinct, places = np.unique(cells.numbers[plain], return_inverse=True)
    words = Cells.of_texts([*cells.words, *map(number_text, distinct.tolist())])
    codes = np.zeros(len(cells), np.int32) if cells.codes is None else cells.codes.copy()
    codes[plain] = len(cells.words) + places
    assert words.codes is not None
    return replace(words, codes=words.codes[codes])


def _measured(name: str, kind: Kind, cells: Cells, values: Array, choice: ColumnChoice) -> Column:
    """A column of numbers or dates, with a tally of the cells that are neither."""
    absent = np.isnan(values)
    lost = _as_words(cells.take(np.flatnonzero(absent)))
    tally = dict(zip(lost.words, lost.counts.tolist(), strict=True))
    meant = {w: n for w, n in tally.items() if w.lower() in AMONG_NUMBERS or w in choice.missing}
    odd = {word: count for word, count in tally.items() if word not in meant}
    meant.pop("", None)
    mean = float(values[~absent].mean()) if kind == "number" and not absent.all() else None
    return Column(name, kind, values, cells, (), mean, meant, odd, choice=choice)


def _dates(name: str, cells: Cells, choice: ColumnChoice, habits: Habits) -> Column:
    words = _as_words(cells)
    days, months, doubtful = order_votes(words.words)
    settled = habits.date_order
    if days != months:
        settled = "day_first" if days > months else "month_first"
    order = settled or _likelier_order(words.words, doubtful)

    of_words = parse_dates(words.words, order)
    for at in np.flatnonzero(np.isnan(of_words)):
        of_words[at] = date_of_number(parse_number(words.words[at], habits.decimal))
    of_words[words.among(choice.missing)] = np.nan
    values = of_words[words.codes]
    return replace(
        _measured(name, "date", cells, values, choice),
        date_order=order if days or months or doubtful else None,
        doubtful_date="" if settled else doubtful,
    )


def _likelier_order(words: Sequence[str], example: str) -> DateOrder:
    """Dates with dots have the day first. Otherwise, take the order with the smoother steps."""

    def roughness(order: DateOrder) -> float:
        steps = np.diff([parse_date(word, order) for word in words[:WORDS_TO_JUDGE]])
        steps = steps[~np.isnan(steps)]
        return float(np.sum(np.abs(steps - np.median(steps)) > 3)) if len(steps) else 0.0

    if not example or "." in example[:3]:
        return "day_first"
    return "month_first" if roughness("month_first") < roughness("day_first") else "day_first"


def _categories(
    name: str, kind: Kind, cells: Cells, choice: ColumnChoice, habits: Habits
) -> Column:
    words = _as_words(cells)
    missing = missing_among_categories(words.words, habits.missing)
    missing = (missing - set(choice.kept)) | {"", *choice.missing}
    absent = words.among(missing)
    meant = {words.words[at]: int(words.counts[at]) for at in np.flatnonzero(absent)}
    meant.pop("", None)
    levels: Sequence[str] = words.words.picked(~absent)
    places = np.where(absent, -1, np.cumsum(~absent) - 1).astype(np.int32)
    respelt = {}
    if len(levels) <= MOST_TO_SORT:
        if not choice.exact and kind != "text":
            respelt = _rarer_spellings(
                dict(zip(levels, words.counts[~absent].tolist(), strict=True))
            )
        ordered = sorted((level for level in levels if level not in respelt), key=natural_order)
        place_of = {level: place for place, level in enumerate(ordered)}
        places[~absent] = [place_of[respelt.get(level, level)] for level in levels]
        levels = tuple(ordered)
    values = places[words.codes]
    mean = None
    if levels and not any(math.isnan(parse_number(level, habits.decimal)) for level in levels):
        mean = float(np.nanmean(_numbers(cells, choice, habits.decimal)))
    return Column(name, kind, values, cells, levels, mean, meant, {}, respelt, choice=choice)


def plain_spelling(word: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", word).casefold().rstrip(".").split())


def _rarer_spellings(tally: dict[str, int]) -> dict[str, str]:
    """MALE and "male." are slips for male. In short codes, and genes such as AaBb, case counts."""
    alike = defaultdict(list)
    for level in sorted(tally, key=lambda level: (-tally[level], level)):
        plain = plain_spelling(level)
        alike[plain if len(plain) > 2 or plain == "no" else level].append(level)
    if any(
        len(forms) > 1 and any(re.search("[a-z][A-Z]", one) for one in forms)
        for forms in alike.values()
    ):
        return {}
    return {form: forms[0] for forms in alike.values() for form in forms[1:]}


def natural_order(word: str) -> tuple[float, list[str], str]:
    """A key that sorts numbers by value, and "step 2" before "step 10"."""
    number = parse_number(word, ".")
    parts = re.split(r"(\d+)", word.casefold())
    padded = [part.zfill(20) if at % 2 else part for at, part in enumerate(parts)]
    return math.inf if math.isnan(number) else number, padded, word
