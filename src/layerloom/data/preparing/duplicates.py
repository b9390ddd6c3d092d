"""Rows that repeat. A copy of a training row among the test rows would flatter the scores."""

import math

import numpy as np

from layerloom.data.findings import Finding, counted
from layerloom.data.preparing import hints
from layerloom.data.recipe import Recipe
from layerloom.data.table import Column, Table
from layerloom.engine.ops import Array

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def compared_columns(table: Table, recipe: Recipe) -> list[Column]:
    """All but the row numbers, since a copied row is often given a fresh one."""

    def is_row_number(column: Column) -> bool:
        if column.name in (*recipe.targets, recipe.split_column):
            return False
        fresh = hints.named_as_id(column.name) and column.distinct == len(column)
        return fresh or (hints.counts_rows(column) and len(table.columns) > 2)

    return [column for column in table.columns if not is_row_number(column)]


def row_keys(columns: list[Column], rows: Array) -> Array:
    """A 64-bit hash of each row."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        keys ^= (column.values + 0.0).view(np.uint64)  # Adding zero makes -0 and 0 alike.
        keys ^= keys >> np.uint64(29)
        keys *= _ODD_MULTIPLIER
        keys ^= keys >> np.uint64(32)
    return np.asarray(keys[rows])


def count_repeats(keys: Array) -> int:
    ordered = np.sort(keys)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def repeat_by_chance(columns: list[Column], rows: int) -> bool:
    """Whether the inputs allow so few different rows that new ones would repeat them too."""
    return math.prod(column.distinct + bool(column.missing) for column in columns[:30]) <= rows


def duplicates_finding(repeats: int, rule: str, recipe: Recipe) -> Finding:
    start = f"{counted(repeats, 'row')} {'is a copy' if repeats == 1 else 'are copies'} of others"
    if rule == "drop":
        fix, label = recipe.changed(duplicates=None), "Keep the copies"
        return Finding("duplicates", (), f"{start}, and left out.", fix, label)
    if rule == "together":
        fix, label = recipe.changed(duplicates="drop"), "Leave the copies out"
        return Finding(
            "duplicates", (), f"{start}; copies stay on one side of the split.", fix, label
        )
    why = "" if recipe.duplicates else ", as they must be with so few different values"
    fix, label = recipe.changed(duplicates="together"), "Keep copies together"
    return Finding(
        "duplicates", (), f"{start}{why}; copies may fall on both sides of the split.", fix, label
    )
