"""The columns to predict: guessing them and the task, checking them, and fitting their encoding."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from layerloom.data.encoding import Classes, Numbers
from layerloom.data.findings import Finding, counted, listed, quoted
from layerloom.data.fit_steps import centre_and_spread
from layerloom.data.preparing import hints
from layerloom.data.recipe import Recipe
from layerloom.data.table import Column
from layerloom.engine.ops import FLOAT, Array
from layerloom.errors import Refusal

MOST_CLASSES = 1000
MOST_CODES = 12
FEW_ROWS = 10
FARTHEST = 1e15
"""Even squared, a held-back answer this many spreads out fits in single precision."""


def guess_targets(columns: Sequence[Column], task: str | None) -> tuple[str, ...]:
    """A column with a telling name; or Y1, Y2 and so on at the end; or else the last."""
    names = [
        column.name
        for column in columns
        if column.kind in ("number", "category")
        and len(column.levels) <= MOST_CLASSES
        and column.missing < len(column)
        and not column.is_constant
        and (task != "regression" or column.mean is not None)
    ]
    if not names:
        raise Refusal("No column looks like something to predict. Name the target.")
    lowered = {name.lower(): name for name in names}
    if "x" in lowered:
        lowered.pop("y", None)  # It is half of a place, unless it comes last.
    if named := [lowered[name] for name in hints.TARGETS if name in lowered]:
        return (named[0],)
    numbers = {column.name for column in columns if column.kind == "number"}
    numbered = [name for name in names if name in numbers and re.fullmatch(r"[yY]_?\d+", name)]
    several = task != "classification" and numbered == names[-len(numbered) :] != names
    return tuple(numbered) if several else (names[-1],)


def guess_task(targets: Sequence[Column]) -> Literal["classification", "regression"]:
    column = targets[0]
    if len(targets) > 1:
        return "regression"
    if column.kind != "number":
        return "classification"
    rows = len(column) - column.missing
    if not rows or not hints.is_whole(column.values):
        return "classification" if column.distinct == 2 and rows > 3 else "regression"
    words = set(hints.words_of(column.name))
    if column.distinct <= 2:
        return "classification"
    if words & hints.AMOUNTS or rows < 2 * column.distinct:
        return "regression"
    dense = column.highest - column.lowest < min(1.5 * column.distinct, MOST_CLASSES)
    if words & hints.CLASSES and (dense or column.distinct <= MOST_CODES):
        return "classification"
    # Codes start from the first number. They are few, or else about equally common.
    if not (-1 <= column.lowest <= 1 and column.highest <= column.distinct + 1):
        return "regression"
    counts = np.unique(column.values[~column.is_missing], return_counts=True)[1]
    even = column.distinct <= 30 and counts.min() >= max(FEW_ROWS, 0.85 * counts.max())
    return "classification" if column.distinct <= MOST_CODES or even else "regression"


def check_target(column: Column, task: str, several: bool = False) -> None:
    name, rows = f"The target {quoted(column.name)}", len(column) - column.missing
    if not rows:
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
            f"Several targets work only for regression on numbers, and {quoted(column.name)} "
            "would be classes. Choose one target."
        )
    if task == "regression" and column.mean is None:
        raise Refusal(f"{name} is not a column of numbers. Make the task classification.")
    if task == "classification" and column.distinct > min(MOST_CLASSES, max(20, rows / 2)):
        cure = "Make the task regression" if column.mean is not None else "Choose another column"
        raise Refusal(
            f"{name} has {column.distinct:,} different values in {counted(rows, 'row')}, too many "
            f"to be classes (the limit is {MOST_CLASSES:,}, with two rows each). {cure}."
        )


def doubtful_task(column: Column, task: str, recipe: Recipe) -> Iterator[Finding]:
    """A few whole numbers could be classes or amounts, so say which was taken."""
    whole = column.kind == "number" and hints.is_whole(column.values)
    if whole and 2 < column.distinct <= min(30, len(column) / 3):
        classes = task == "classification"
        yield Finding(
            "task",
            (column.name,),
            f"The {column.distinct} whole numbers in {quoted(column.name)} are taken as "
            f"{'classes' if classes else 'amounts'}, so the task is {task}.",
            recipe.changed(task="regression" if classes else "classification"),
            f"Treat them as {'amounts' if classes else 'classes'}",
        )


def rare_classes(target: Column, rows: Array, recipe: Recipe) -> Iterator[Finding]:
    """`target` is a category, and has a value in each of `rows`."""
    counts = np.bincount(target.values[rows], minlength=len(target.levels))
    few = min(max(FEW_ROWS, min(0.01 * len(rows), 50)), counts.mean() / 2)
    rare = np.flatnonzero((counts > 0) & (counts < max(3, few)))
    if not len(rare):
        return
    names, most = (
        [target.levels[place] for place in rare.tolist()],
        counted(int(counts[rare].max()), "row"),
    )
    if len(rare) == 1:
        message = f"Class {listed(names)} has only {most}, too few to learn or to score well."
    else:
        message = f"Classes {listed(names)} have at most {most} each, too few to learn well."
    if np.count_nonzero(counts) - len(rare) < 2:
        yield Finding("rare_class", (target.name,), message)
        return
    missing = (*recipe.choice(target.name).missing, *names)
    fix = recipe.with_column(target.name, missing=missing).changed(task="classification")
    yield Finding("rare_class", (target.name,), message, fix, "Leave those rows out")


def fit_target(
    columns: Sequence[Column], task: str, rows: Array, train: Array, changes: Array | None = None
) -> tuple[Classes | Numbers, Array]:
    """The target's encoding, and `y` for the table's `rows`, of which `train` picks some.

    The columns must have their task's kind: see `with_kinds`. `changes`, as (rows, columns), are
    numbers to predict in place of the columns' own.
    """
    words = tuple(sorted({word for column in columns for word in column.missing_words}))
    if task == "classification":
        (column,) = columns
        codes = column.values[rows]
        used = np.bincount(codes, minlength=len(column.levels)) > 0
        names = tuple(level for level, is_used in zip(column.levels, used, strict=True) if is_used)
        classes = Classes(column=column.name, names=names, missing_words=words)
        return classes, (np.cumsum(used) - 1).astype(np.int32)[codes]
    y = np.stack([one.values[rows] for one in columns], axis=-1) if changes is None else changes
    centres, spreads = zip(*map(centre_and_spread, y[train].T), strict=True)
    names = tuple(column.name for column in columns)
    numbers = Numbers(columns=names, centres=centres, spreads=spreads, missing_words=words)
    return numbers, np.clip((y - centres) / spreads, -FARTHEST, FARTHEST).astype(FLOAT)
