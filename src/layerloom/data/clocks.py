"""When each row happened, also where no single column of dates says so."""

from typing import NamedTuple

import numpy as np

from layerloom.data.dates import MONTHS
from layerloom.data.table import Column, Table
from layerloom.engine.ops import Array

YEAR_NAMES = ("year", "yr", "jahr", "année", "año")
MONTH_NAMES = ("month", "mon", "monat", "mois", "mes")
QUARTER_NAMES = ("quarter", "qtr", "quartal")
DAY_NAMES = ("day", "tag", "jour", "día")
TIME_NAMES = (*YEAR_NAMES, *MONTH_NAMES, *QUARTER_NAMES, "time", "date", "period", "yyyymm")
_QUARTERS = {f"q{number}": number for number in range(1, 5)}


class Calendar(NamedTuple):
    """Dates written as a year beside a month, or as numbers such as 202402 or 2024.083."""

    columns: tuple[str, ...]
    days: Array
    """Since 1970. No two rows have the same."""


def calendar_of(table: Table) -> Calendar | None:
    if any(column.kind == "date" for column in table.columns):
        return None
    named = {column.name.lower(): column for column in table.columns if not column.missing}

    def first(names: tuple[str, ...]) -> Column | None:
        return next((named[name] for name in names if name in named), None)

    year, month, quarter, day = map(first, (YEAR_NAMES, MONTH_NAMES, QUARTER_NAMES, DAY_NAMES))
    if year and (month or quarter) and year.kind == "number":
        within = _counted(month, MONTHS, 12) if month else 3 * _counted(quarter, _QUARTERS, 4)
        used = [one for one in (year, month or quarter, month and day) if one]
        days = _first_days(12 * year.values + within) + (_counted(day, {}, 31) if used[2:] else 0)
    elif (alone := first(TIME_NAMES)) and alone.kind == "number":
        used, days = [alone], _first_days(_months_in(alone.values))
    else:
        return None
    if np.isnan(days).any() or len(np.unique(days)) < len(days):
        return None
    return Calendar(tuple(column.name for column in used), days)


def _counted(column: Column | None, words: dict[str, int], most: int) -> Array:
    """From 0, for a column that counts from 1 in numbers or in words. NaN for anything else."""
    assert column
    values = column.values
    if not column.is_numeric:
        numbers = [int(w) if w.isdecimal() else words.get(w.lower(), 0) for w in column.levels]
        values = np.array(numbers, float)[values]
    return np.where(np.isin(values, np.arange(1, most + 1)), values - 1, np.nan)


def _months_in(values: Array) -> Array:
    """Months since the year 0, of numbers such as 202402 or 2024.083. Whole years give NaN."""
    if np.any(values % 1):
        return np.asarray(np.floor(12 * values + 0.1))  # It may be rounded, or mark mid-month.
    years, months = np.divmod(values, 100)
    return np.where((months >= 1) & (months <= 12), 12 * years + months - 1, np.nan)


def _first_days(months: Array) -> Array:
    known = (months >= 12 * 1000) & (months < 12 * 3000) & (months % 1 == 0)
    since_1970 = np.where(known, months - 12 * 1970, 0).astype(int).astype("datetime64[M]")
    return np.where(known, since_1970.astype("datetime64[D]").astype(float), np.nan)


def times_of(table: Table, clock: str | None) -> Array:
    """The clock's values; without one, the calendar's days, or else the rows' own numbers."""
    if clock and clock in table:
        return table[clock].values
    calendar = calendar_of(table)
    return calendar.days if calendar else np.arange(len(table), dtype=float)


def earliest_first(times: Array) -> Array:
    """The rows that have a time, in its order."""
    return np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
