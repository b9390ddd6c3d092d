"""Filling in a recipe's guesses: the target, the task, each column's role, and the window."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from layerloom.data.findings import Finding, counted, listed, quoted
from layerloom.data.preparing import hints
from layerloom.data.recipe import Recipe, Role
from layerloom.data.table import Column, Table
from layerloom.errors import Refusal

MOST_CLASSES = 1000
LEAST_FOR_SERIES = 24
SEASONS = ((1 / 24, 24), (1.0, 7), (7.0, 52), (30.4, 12), (91.3, 4))
"""Days between rows, and the rows in one season: hours, days, weeks, months and quarters."""


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    """With targets, task, window and split all settled."""
    roles: dict[str, Role]
    findings: tuple[Finding, ...]

    @property
    def inputs(self) -> list[str]:
        return [name for name, role in self.roles.items() if role == "input"]


def make_plan(table: Table, recipe: Recipe) -> Plan:
    for name in (*recipe.targets, *(choice.name for choice in recipe.columns)):
        table[name]  # Refuses a name that is not there.
    useless = {c.name: found for c in table.columns if (found := _uselessness(c, recipe))}
    findings = []
    targets = () if recipe.task == "reconstruction" else tuple(dict.fromkeys(recipe.targets))
    if not targets and recipe.task != "reconstruction":
        targets = _guess_targets(table, recipe, set(useless))
        message = f"No target was named, so {listed(targets)} will be predicted."
        findings.append(Finding("target", targets, message))
    task = recipe.task or _guess_task([table[name] for name in targets])
    for name in targets:
        _check_target(table[name], task, several=len(targets) > 1)
    if not recipe.task and len(targets) == 1:
        findings += _task_findings(table[targets[0]], task, recipe)

    roles: dict[str, Role] = {
        name: "target" if name in targets else _role(name, recipe, name in useless)
        for name in table.names
    }
    if "input" not in roles.values() and recipe.window is None and not recipe.encoding:
        # With nothing else to go on, 1, 2, 3 is the x of a curve.
        counters = [
            name for name in useless if roles[name] == "ignored" and not recipe.choice(name).role
        ]
        if counter := [
            n for n in counters if hints.counts_rows(table[n]) and not hints.named_as_id(n)
        ]:
            roles[counter[0]] = "input"
    findings += [
        found
        for name, found in useless.items()
        if roles[name] == "ignored" and not recipe.choice(name).role and not recipe.encoding
    ]

    settled = _with_window_and_split(table, recipe.changed(targets=targets, task=task), roles)
    if settled.window and recipe.window is None and not recipe.encoding:
        findings.append(_series_finding(settled, recipe))
    clock = settled.split_column
    numbers_the_steps = settled.window and clock and table[clock].kind != "date"
    if clock and (settled.split == "group" or numbers_the_steps) and roles[clock] == "input":
        # No test row shares its group, or its time, with a training row.
        roles[clock] = recipe.choice(clock).role or "ignored"
    if "input" not in roles.values() and not settled.window:
        raise Refusal("No column is left to predict from. Make at least one column an input.")
    return Plan(settled, roles, tuple(findings))


def _role(name: str, recipe: Recipe, useless: bool) -> Role:
    if recipe.encoding:
        return "input" if name in (one.name for one in recipe.encoding.columns) else "ignored"
    return recipe.choice(name).role or ("ignored" if useless else "input")


def _uselessness(column: Column, recipe: Recipe) -> Finding | None:
    """Why a column is ignored unless the user says otherwise."""
    name, present = column.name, len(column) - column.missing

    def finding(kind: str, reason: str) -> Finding:
        message = f"{quoted(name)} {reason}, so it is ignored."
        return Finding(kind, (name,), message, recipe.with_role(name, "input"), "Use it anyway")

    if not present:
        return finding("constant", "has no values")
    if column.is_constant and not column.missing:
        return finding("constant", f"is {quoted(column.text(0))} in every row")
    if column.kind == "date" or recipe.choice(name).kind == "category":
        return None
    if hints.counts_rows(column):
        return finding("identifier", "only numbers the rows")
    if column.kind == "text":
        if column.distinct >= 0.9 * present:
            return finding("identifier", "is different in nearly every row, like a name")
        return finding("text", f"is text with {column.distinct:,} different values")
    named = hints.named_as_id(name) or hints.named_as_subject(name)
    if named and (column.kind != "number" or hints.is_whole(column.values)):
        many = 20 if column.kind == "number" or hints.named_as_subject(name) else 100
        if column.distinct > min(many, 0.9 * len(column)):
            return finding("identifier", "identifies rows instead of describing them")
    return None


def _guess_targets(table: Table, recipe: Recipe, useless: set[str]) -> tuple[str, ...]:
    """A column with a telling name, or else the last."""
    taken = (
        {one.name for one in recipe.encoding.columns}
        if recipe.encoding and not recipe.encoding.window
        else set()
    )
    free = [
        column.name
        for column in table.columns
        if not recipe.choice(column.name).role
        and column.name not in (*useless, *taken, recipe.split_column)
        and column.kind in ("number", "category")
        and not column.is_constant
        and len(column.levels) <= MOST_CLASSES
        and (column.kind == "number" or recipe.task != "regression" or column.mean is not None)
    ]
    if not free:
        raise Refusal("No column looks like something to predict. Name the target.")
    lowered = {name.lower(): name for name in free}
    if {"x", "y"} <= set(lowered):
        del lowered["y"]  # A place, unless it comes last.
    named = [lowered[name] for name in hints.TARGETS if name in lowered]
    numbered = [n for n in free if re.fullmatch(r"[yY]_?\d+", n) and table[n].kind == "number"]
    if (
        not named
        and numbered == free[-len(numbered) :]
        and not any(
            re.fullmatch(r"[xX]_?\d+", a)
            and a[1:] == b[1:]
            and table.names.index(b) == table.names.index(a) + 1
            for a, b in zip(free, free[1:], strict=False)
        )
    ):
        return tuple(numbered if recipe.task != "classification" else numbered[-1:])
    return (named[0] if named else free[-1],)


def _guess_task(targets: list[Column]) -> str:
    column = targets[0]
    if len(targets) > 1:
        return "regression"
    if column.kind != "number":
        return "classification"
    values, rows = column.values, len(column) - column.missing
    if not rows or not hints.is_whole(values) or rows < 2 * column.distinct:
        return "classification" if column.distinct == 2 and rows > 3 else "regression"
    words = set(hints.words_of(column.name))
    if column.distinct <= 2 or (words & hints.CLASSES and column.distinct <= MOST_CLASSES):
        return "classification"
    # Codes are few, and start from the first number.
    codes = column.distinct <= 12 and -1 <= np.nanmin(values) <= 1
    codes = codes and np.nanmax(values) <= column.distinct + 1
    return "classification" if codes and not words & hints.AMOUNTS else "regression"


def _check_target(column: Column, task: str, several: bool) -> None:
    name = f"The target {quoted(column.name)}"
    if column.missing == len(column):
        raise Refusal(f"{name} has no values. Choose another column.")
    if column.kind == "date":
        raise Refusal(f"{name} holds dates. Choose a column of numbers or categories.")
    if column.is_constant:
        only = quoted(column.text(int(np.argmin(column.is_missing))))
        thing = "class" if task == "classification" else "value"
        raise Refusal(
            f"{name} has only one {thing}, {only}, so there is nothing to learn. "
            "Choose another column, or add rows that differ."
        )
    if several and (task == "classification" or column.mean is None):
        raise Refusal(
            f"Several targets must all be numbers to regress on, unlike {quoted(column.name)}. Choose one target."
        )
    if task == "regression" and column.mean is None:
        raise Refusal(f"{name} is not a column of numbers. Make the task classification.")
    rows = len(column) - column.missing
    if task == "classification" and column.distinct > min(MOST_CLASSES, max(20, rows / 2)):
        cure = "Make the task regression" if column.mean is not None else "Choose another column"
        raise Refusal(
            f"{name} has {column.distinct:,} different values in {counted(rows, 'row')}, too many "
            f"to be classes (the limit is {MOST_CLASSES:,}, with two rows each). {cure}."
        )


def _task_findings(column: Column, task: str, recipe: Recipe) -> Iterator[Finding]:
    """A few whole numbers could be classes or amounts, so say which was taken."""
    if column.kind == "number" and hints.is_whole(column.values) and 2 < column.distinct <= 20:
        taken, other = (
            ("classes", "amounts") if task == "classification" else ("amounts", "classes")
        )
        yield Finding(
            "task",
            (column.name,),
            f"The {column.distinct} whole numbers in {quoted(column.name)} are taken as {taken}, "
            f"so the task is {task}.",
            recipe.changed(task="regression" if task == "classification" else "classification"),
            f"Treat them as {other}",
        )


def _with_window_and_split(table: Table, recipe: Recipe, roles: dict[str, Role]) -> Recipe:
    clock = table[recipe.split_column] if recipe.split_column else time_column(table, recipe)
    window = recipe.encoding.window if recipe.encoding else recipe.window
    if window is None:
        alone = all(
            role != "input" or (clock and name == clock.name) for name, role in roles.items()
        )
        wanted = alone and recipe.task == "regression" and recipe.split in (None, "time")
        window = (
            _usual_window(len(table), clock)
            if wanted and (clock or len(table.columns) == len(recipe.targets))
            else 0
        )
    split = recipe.split or ("time" if window else "random")
    if window and split != "time":
        raise Refusal("Windows overlap, so any split but time order would leak. Split by time.")
    if split == "group" and not recipe.split_column:
        raise Refusal("A split by group needs a column that names each row's group. Choose one.")
    if split == "time" and clock and not clock.is_numeric:
        raise Refusal(f"{quoted(clock.name)} holds neither dates nor numbers. Choose another time.")
    column = clock.name if clock and split != "random" else None
    return recipe.changed(window=window, split=split, split_column=column)


def time_column(table: Table, recipe: Recipe) -> Column | None:
    """The column that best says when each row happened."""
    others = [column for column in table.columns if column.name not in recipe.targets]
    dates = [column for column in others if column.kind == "date" and not column.is_constant]
    if dates:
        return min(dates, key=lambda column: column.missing)
    named = (c for c in others if c.kind == "number" and c.name.lower() in hints.TIMES)
    return next((c for c in named if _is_in_order(c) and c.distinct >= 10), None)


def _is_in_order(column: Column) -> bool:
    steps = np.diff(column.values)
    return bool(np.all(steps >= 0) or np.all(steps <= 0))


def _usual_window(rows: int, clock: Column | None) -> int:
    """A season and one step more, so that the same step of the last season is in view."""
    if rows < LEAST_FOR_SERIES:
        return 0
    season = 11
    if clock is not None:
        gaps = np.diff(np.sort(clock.values[~clock.is_missing]))
        gap = float(np.median(gaps)) if len(gaps) else 0
        if not gap or not gaps.all() or np.mean(np.abs(gaps / gap - 1) < 0.15) < 0.6:
            return 0  # Not one row for each step.
        if clock.kind != "date" and not hints.is_whole(clock.values):
            return 0
        if clock.kind == "date":
            season = next((steps for days, steps in SEASONS if abs(gap / days - 1) < 0.1), season)
    return min(season * (2 if season < 10 else 1) + 1, rows // 5)


def _series_finding(settled: Recipe, recipe: Recipe) -> Finding:
    return Finding(
        "series",
        settled.targets,
        f"The table is a series, so each {listed(settled.targets)} is forecast from the "
        f"{settled.window} before it, and the latest rows are the test.",
        recipe.changed(window=0),
        "Treat rows separately",
    )
