"""Rows that hang together, as one subject's or one week's do. A random split leaks across them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from layerloom.data.clocks import calendar_of
from layerloom.data.findings import Finding, quoted
from layerloom.data.preparing import hints
from layerloom.data.preparing.timing import is_in_order, time_column
from layerloom.data.recipe import Recipe, Role
from layerloom.data.table import Column, Table

LEAST_GROUPS = 5
LEAST_TIMES = 20
ROWS_TO_JUDGE = 100_000


def with_safe_split(
    table: Table, settled: Recipe, roles: Mapping[str, Role], recipe: Recipe
) -> tuple[Recipe, list[Finding]]:
    """Split by group or by time where the table leaves no doubt that it should be."""

    undone = recipe.changed(split="random")
    for subject in subject_columns(table, settled):
        name = subject.name
        # A few stores' numbers describe the rows. So does whatever the user has made an input.
        names_them = hints.named_as_subject(name) or roles[name] == "ignored"
        if names_them and recipe.choice(name).role != "input" and _divides_well(subject):
            message = (
                f"The {subject.distinct:,} values of {quoted(name)} repeat, so each one's "
                "rows stay on one side of the split, and the test is on new subjects."
            )
            found = Finding("subjects", (name,), message, undone, "Split at random")
            return settled.changed(split="group", split_column=name), [found]
    clock, column = _clock(table, settled)
    if clock and _is_a_log(table, clock, settled) and (name := _drifting(table, clock, settled)):
        message = f"{_drift(clock, name)}, so the latest rows are held back for the test."
        found = Finding("time_order", (clock.name,), message, undone, "Split at random")
        return settled.changed(split="time", split_column=column), [found]
    return settled, []


def doubts_about_random_split(table: Table, settled: Recipe, recipe: Recipe) -> Iterator[Finding]:
    for column in subject_columns(table, settled):
        yield Finding(
            "subjects",
            (column.name,),
            f"The {column.distinct:,} values of {quoted(column.name)} repeat, so a random "
            "split tests on subjects that training has already seen.",
            recipe.changed(split="group", split_column=column.name),
            "Split by group",
            serious=True,
        )
    clock, by = _clock(table, settled)
    if clock and (name := _drifting(table, clock, settled)):
        yield Finding(
            "time_order",
            (clock.name,),
            f"{_drift(clock, name)}, so a random split scores better than a forecast would.",
            recipe.changed(split="time", split_column=by),
            "Split in time order",
            serious=True,
        )


def _clock(table: Table, settled: Recipe) -> tuple[Column | None, str | None]:
    """The rows' times, and the column to split by. A split finds a calendar by itself."""
    calendar = calendar_of(table)
    if calendar and not set(calendar.columns) & set(settled.targets):
        first = table[calendar.columns[0]]
        return replace(first, kind="date", values=calendar.days), None
    clock = time_column(table, settled)
    return clock, clock.name if clock else None


def _drift(clock: Column, target: str) -> str:
    return f"Rows close in {quoted(clock.name)} have a similar {quoted(target)}"


def subject_columns(table: Table, settled: Recipe) -> list[Column]:
    """Columns named like patient or order_id whose values repeat. People come first."""
    found = [
        column
        for column in table.columns
        if (hints.named_as_subject(column.name) or hints.named_as_id(column.name))
        and column.name not in settled.targets
        and column.kind != "date"
        and hints.is_whole(column.values)
        and LEAST_GROUPS <= column.distinct <= 0.8 * (len(column) - column.missing)
    ]
    return sorted(found, key=lambda column: not hints.named_as_subject(column.name))


def _divides_well(column: Column) -> bool:
    """One huge group would unbalance the split, and suggests a count, such as household size."""
    return bool(np.unique(column.values, return_counts=True)[1].max() <= len(column) / LEAST_GROUPS)


def _is_a_log(table: Table, clock: Column, settled: Recipe) -> bool:
    """Whether the rows were written down as time went by. Dates of birth, say, are in no order."""
    if clock.kind != "date" or clock.distinct < LEAST_TIMES or not is_in_order(clock.values):
        return False
    if settled.task != "classification":
        return True
    # A class that was collected only late would never be trained on.
    target = table[settled.targets[0]]
    early = (clock.values <= np.quantile(clock.values, 0.6)) & ~target.is_missing
    return len(np.unique(target.values[early])) == target.distinct


def _drifting(table: Table, clock: Column, settled: Recipe) -> str:
    """A target that is more like its value in the row before than chance would have it, if any."""
    for name in settled.targets:
        rows = np.flatnonzero(~table[name].is_missing & ~clock.is_missing)[:ROWS_TO_JUDGE]
        if len(rows) < LEAST_TIMES:
            continue
        rows = np.random.default_rng(0).permutation(rows)
        values = table[name].values[rows[np.argsort(clock.values[rows], kind="stable")]]
        if settled.task == "regression":
            unlike, by_chance = np.mean(np.diff(values) ** 2), 2 * values.var()
        else:
            shares = np.unique(values, return_counts=True)[1] / len(rows)
            unlike, by_chance = np.mean(np.diff(values) != 0), 1 - np.sum(shares**2)
        if unlike < by_chance * (1 - max(0.1, 3 / np.sqrt(len(rows)))):
            return name
    return ""
