"""Monthly series whose dates are not one column of dates."""

import calendar

import numpy as np
import pytest

from layerloom.data.clocks import calendar_of
from layerloom.data.load import load
from layerloom.data.recipe import Recipe

YEARS, MONTHS = np.divmod(np.arange(60) + 12 * 2019, 12)
DAYS = np.arange("2019-01", "2024-01", dtype="M8[M]").astype("M8[D]").astype(float)
SPELLINGS = {
    "Year;Month": lambda year, month: f"{year};{month + 1}",
    "month;year": lambda year, month: f"{calendar.month_abbr[month + 1]};{year}",
    "Jahr;Monat;Tag": lambda year, month: f"{year};{month + 1:02};1",
    "period": lambda year, month: f"{year}{month + 1:02}",
    "time": lambda year, month: f"{year + month / 12:.2f}".replace(".", ","),
    "Date": lambda year, month: f"{year + (month + 0.5) / 12:.3f}".replace(".", ","),
    "Monat": lambda year, month: f"{month + 1:02}.{year}",
}


def opened(header, rows):
    return load(Recipe(pasted="\n".join([header, *rows])))


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("header", SPELLINGS)
def test_months_make_a_series_however_they_are_written(header, direction):
    times = map(SPELLINGS[header], YEARS, MONTHS)
    data = opened(f"{header};sales", [f"{t};{n * n},5" for n, t in enumerate(times)][::direction])
    assert data.settled.window == 13
    assert data.history["sales"].tolist() == [n * n + 0.5 for n in range(60)]
    assert data.truth(data.test).min() > data.truth(data.samples.validation).max()
    assert [one.name for one in data.encoder.inputs.columns if one.kind == "number"] == ["sales"]
    found = calendar_of(data.table)
    np.testing.assert_array_equal(np.sort(found.days if found else data.table[header].values), DAYS)


def test_the_calendar_is_never_guessed_to_be_the_target():
    data = opened("sales;Month;Year", [f"{n * n};{MONTHS[n] + 1};{YEARS[n]}" for n in range(60)])
    assert (data.settled.targets, data.settled.window) == (("sales",), 13)


def test_a_monthly_table_with_other_inputs_is_tested_on_its_latest_rows():
    rows = [f"{YEARS[n]};{MONTHS[n] + 1};{n % 7};{n * n}" for n in range(60)]
    data = opened("Year;Month;price;sales", rows[::-1])
    assert not data.settled.window and data.roles["Month"] == "input"
    assert data.truth(data.test).min() > data.truth(data.samples.train).max()


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Year;Month;sales", lambda n: f"{2019 + n // 24};{n // 2 % 12 + 1};{n * n}"),
        ("Year;Month;sales", lambda n: f"2019;{n + 1};{n * n}"),
        ("time;height", lambda n: f"{n / 8};{n * n}"),
    ],
)
def test_other_numbers_are_no_calendar(header, row):
    data = opened(header, map(row, range(60)))
    assert calendar_of(data.table) is None and not data.settled.window
