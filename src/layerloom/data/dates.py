"""Dates as people write them, as days since 1970."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np

from layerloom.data.reading import DateOrder
from layerloom.engine.ops import Array

SERIAL_DAYS = (10_000, 73_050)
"""1927 to 2099, as spreadsheets count days."""
WORDS_AT_ONCE = 5000

_ISO_TIME = re.compile(r"[12]\d{3}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d)?", re.ASCII)
_EPOCH = date(1970, 1, 1).toordinal()
_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
MONTHS = {
    spelling: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for spelling in (name, name[:3], name[:4])
    if spelling != "jui"
} | {"mrz": 3}
_TIME = re.compile(
    r"(?P<hours>\d\d?):(?P<minutes>\d\d)(?::(?P<seconds>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?:Z|UTC|GMT)?(?:(?P<zone>[-+]\d\d):?(?P<more>\d\d)?)?",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+|(?<=\d)(?:st|nd|rd|th)\b")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_UNMISTAKABLE = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})([-/.]) ?(?P<month>\d\d?)\2 ?(?P<day>\d\d?)",
        r"(?P<year>\d{4})年(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?",
        r"(?P<year>[12]\d{3})[-/m](?P<month>\d\d?)",
        r"(?P<month>\d\d?)[-/](?P<year>[12]\d{3})",
        r"(?P<month>\d\d)\.(?P<year>[12]\d{3})",
        r"(?P<year>\d{4})[-/ ]?q(?P<quarter>[1-4])",
        r"q(?P<quarter>[1-4])[-/ ]?(?P<year>\d{4})",
        rf"(?P<day>\d\d?)\.?[-/ ]?{_NAME},?[-/ ]?(?P<year>\d{{4}}|\d\d)",
        rf"{_NAME}[-/ ](?P<day>\d\d?)(?:, ?|[-/ ])(?P<year>\d{{4}}|\d\d)",
        rf"{_NAME},?[-/ ](?P<year>\d{{4}}|\d\d)",
        rf"(?P<year>\d{{4}})[-/ ]{_NAME}(?:[-/ ](?P<day>\d\d?))?",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    )
]


def parse_date(word: str, order: DateOrder) -> float:
    """NaN if the word is no date. A time with a zone becomes universal time."""
    if not 6 <= len(word) <= 50:
        return math.nan
    colon = word.find(":")
    if colon < 5:
        return _parse_day(word, order)
    cut = colon - 2 if word[colon - 2].isdecimal() else colon - 1
    return _parse_day(word[:cut].rstrip(" T,_"), order) + _parse_time(word[cut:])


def parse_dates(words: Sequence[str], order: DateOrder) -> Array:
    """NumPy reads ISO times, of which a log may hold millions, many at once."""
    days = np.empty(len(words))
    for start in range(0, len(words), WORDS_AT_ONCE):
        some = words[start : start + WORDS_AT_ONCE]
        try:
            if not all(map(_ISO_TIME.fullmatch, some)):
                raise ValueError
            whole, seconds = np.divmod(np.array(some, "datetime64[s]").astype(np.int64), 86400)
            days[start : start + len(some)] = whole + seconds / 86400
        except ValueError:
            days[start : start + len(some)] = [parse_date(word, order) for word in some]
    return days


@lru_cache(maxsize=100_000)  # Many dates share a time of day, and many times a day.
def _parse_time(word: str) -> float:
    if not (time := _TIME.fullmatch(word)):
        return math.nan
    hours, minutes = int(time["hours"]), int(time["minutes"])
    seconds = float((time["seconds"] or "0").replace(",", "."))
    if hours > 24 or minutes > 59 or seconds > 61:
        return math.nan
    if time["half"]:
        hours = hours % 12 + 12 * (time["half"] in "pP")
    if time["zone"]:
        hours -= int(time["zone"])
        minutes -= int(time["zone"][0] + (time["more"] or "0"))
    return (hours * 3600 + minutes * 60 + seconds) / 86400


@lru_cache(maxsize=100_000)
def _parse_day(word: str, order: DateOrder) -> float:
    word = _WEEKDAY.sub("", word.lower())
    if short := _YEAR_LAST.fullmatch(word):
        day, month = (short[1], short[3]) if order == "day_first" else (short[3], short[1])
        return _days(short[4], int(month), int(day))
    for pattern in _UNMISTAKABLE:
        if found := pattern.fullmatch(word):
            parts = found.groupdict()
            if "quarter" in parts:
                return _days(parts["year"], 3 * int(parts["quarter"]) - 2, 1)
            number = MONTHS.get(parts["name"], 0) if "name" in parts else int(parts["month"])
            return _days(parts["year"], number, int(parts.get("day") or 1))
    return math.nan


def _days(year: str, month: int, day: int) -> float:
    # Two digits mean 1950 to 2049.
    century = 0 if len(year) == 4 else 1900 if int(year) >= 50 else 2000
    try:
        return float(date(century + int(year), month, day).toordinal() - _EPOCH)
    except ValueError:
        return math.nan


def date_of_number(number: float) -> float:
    """A year, a spreadsheet's count of days, or Unix time in seconds or milliseconds."""
    if 1000 <= number <= 2999 and number.is_integer():
        return _days(str(int(number)), 1, 1)
    if SERIAL_DAYS[0] <= number <= SERIAL_DAYS[1]:
        return number - 25569
    per_day = 86_400 if number < 1e11 else 86_400_000
    return number / per_day if 1e8 <= number < 1e13 else math.nan


def order_votes(words: Iterable[str]) -> tuple[int, int, str]:
    """How many dates need the day first, how many the month, and one that could have either."""
    days = months = 0
    doubtful = ""
    for word in words:
        if found := _YEAR_LAST.match(word):
            first, second = int(found[1]), int(found[3])
            days += second <= 12 < first <= 31
            months += first <= 12 < second <= 31
            if not doubtful and first != second and max(first, second) <= 12:
                doubtful = word
    return days, months, doubtful


def date_text(days: float) -> str:
    """Such as 2024-02-13, with the time of day if there is one."""
    try:
        moment = datetime(1970, 1, 1) + timedelta(milliseconds=round(days * 86_400_000))
    except (OverflowError, ValueError):
        return ""
    text = moment.isoformat(" ", "milliseconds")
    return text.removesuffix(".000").removesuffix(" 00:00:00")
