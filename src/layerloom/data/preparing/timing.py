"""Whether a table is a series, which column is its clock, and how far back a forecast looks."""

import numpy as np

from layerloom.data.clocks import earliest_first, times_of
from layerloom.data.findings import quoted
from layerloom.data.preparing import hints
from layerloom.data.recipe import Recipe
from layerloom.data.table import Column, Table
from layerloom.engine.ops import Array
from layerloom.errors import Refusal

LEAST_FOR_SERIES = 24
USUAL_WINDOW = 12
WINDOWS = ((1 / 24, 25), (1.0, 15), (7.0, 53), (30.4, 13), (91.3, 9))
"""By the days between rows: a season or two and one step more, so last season's change is seen."""


def time_column(table: Table, recipe: Recipe) -> Column | None:
    """The column that best says when each row happened."""
    others = [column for column in table.columns if column.name not in recipe.targets]
    if dates := [column for column in others if column.kind == "date" and not column.is_constant]:
        return min(dates, key=lambda column: column.missing)
    named = (one for one in others if one.kind == "number" and one.name.lower() in hints.TIMES)
    return next((one for one in named if is_in_order(one.values) and one.distinct >= 10), None)


def is_in_order(values: Array) -> bool:
    steps = np.diff(values)
    return bool(np.all(steps >= 0) or np.all(steps <= 0))


def usual_window(rows: int, times: Array | None, dated: bool) -> int:
    """0 unless there is one row for each step of the times."""
    if rows < LEAST_FOR_SERIES:
        return 0
    window = USUAL_WINDOW
    if times is not None:
        gaps = np.diff(times[earliest_first(times)])
        gap = float(np.median(gaps)) if len(gaps) else 0
        if not gap or repeats_times(gaps) or np.mean(np.abs(gaps / gap - 1) < 0.15) < 0.6:
            return 0
        if dated:
            window = next((steps for days, steps in WINDOWS if abs(gap / days - 1) < 0.1), window)
        elif not hints.is_whole(times):
            return 0
    return min(window, rows // 3 if window <= 13 else rows // 5)


def repeats_times(gaps: Array) -> bool:
    """A few times repeat even in one series, when the clocks go back."""
    return bool(np.count_nonzero(gaps == 0) > 0.01 * len(gaps))


def series_order(table: Table, clock_name: str | None, own_rows: int) -> Array:
    """The rows from earliest to latest. Those from `own_rows` on are a test file's."""
    times = times_of(table, clock_name)
    order = earliest_first(times)
    if clock_name and repeats_times(gaps := np.diff(times[order])):
        clock = table[clock_name]
        raise Refusal(
            f"A series needs one row for each time, but {quoted(clock.name)} is "
            f"{clock.text(order[gaps.argmin()])} in several. Keep one series, or use no window."
        )
    if np.any(order[: np.count_nonzero(order < own_rows)] >= own_rows):
        raise Refusal("The test file's times must all come after training's. Choose later rows.")
    return order
