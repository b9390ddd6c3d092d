"""Dividing rows among training, validation and test."""

from typing import NamedTuple

import numpy as np

from layerloom.data.recipe import Recipe
from layerloom.engine.ops import Array
from layerloom.errors import Refusal

HELD_BACK = 0.15
ENOUGH_HELD_BACK = 10_000
"""More rows than this would barely sharpen a score, so large sets hold back a smaller share."""
LEAST_HELD_BACK = 0.02


class Split(NamedTuple):
    train: Array
    validation: Array
    test: Array


def fractions(count: int, recipe: Recipe, has_test: bool = False) -> tuple[float, float]:
    """The shares of `count` rows that go to validation and to test."""
    usual = max(LEAST_HELD_BACK, min(HELD_BACK, ENOUGH_HELD_BACK / max(count, 1)))
    validation = usual if recipe.validation_fraction is None else recipe.validation_fraction
    test = 0.0 if has_test else usual if recipe.test_fraction is None else recipe.test_fraction
    if validation + test >= 1:
        raise Refusal("Validation and test would take every row. Hold back smaller shares.")
    return validation, test


def split_rows(
    count: int,
    recipe: Recipe,
    *,
    classes: Array | None = None,
    groups: Array | None = None,
    times: Array | None = None,
    has_test: bool = False,
) -> Split:
    """Share out rows 0 to `count`, by the recipe's seed and fractions.

    Each part gets its share of every one of `classes`. Rows with equal `groups` stay together.
    With `times`, test gets the latest rows and all their equals. `has_test` says that the test
    rows come from elsewhere.
    """
    shares = fractions(count, recipe, has_test)
    first, unit_of_row, sizes = _units(count, groups if times is None else times)
    part_of_unit = np.zeros(len(first), np.int8)
    if times is not None:
        part_of_unit[:] = _deal(sizes, *shares)
    else:
        order = np.random.default_rng(recipe.seed).permutation(len(first))
        for units in _by_class(order, classes, first, unit_of_row):
            part_of_unit[units] = _deal(sizes[units], *shares)
    part = part_of_unit[unit_of_row]
    if times is not None and not (recipe.window or recipe.late_validation):
        # The most recent rows say most about what comes next, so training must have its share.
        part[part < 2] = np.random.default_rng(recipe.seed).permutation(part[part < 2])
    return Split(*(np.flatnonzero(part == number) for number in range(3)))


def fold_numbers(
    count: int,
    folds: int,
    seed: int,
    *,
    classes: Array | None = None,
    groups: Array | None = None,
    times: Array | None = None,
) -> Array:
    """Each row's fold, on the same terms as `split_rows`."""
    first, unit_of_row, sizes = _units(count, groups if times is None else times)
    if times is not None:
        return np.asarray(((np.cumsum(sizes) - sizes) * folds // count)[unit_of_row])
    order = np.random.default_rng(seed).permutation(len(first))
    fold_of_unit = np.empty(len(first), np.int64)
    fold_of_unit[np.concatenate(_by_class(order, classes, first, unit_of_row))] = (
        np.arange(len(first)) % folds
    )
    return np.asarray(fold_of_unit[unit_of_row])


def _units(count: int, together: Array | None) -> tuple[Array, Array, Array]:
    """Rows that stay together form a unit: each unit's first row, each row's unit, and sizes."""
    if together is None:
        return np.arange(count), np.arange(count), np.ones(count, np.int64)
    return np.unique(together, return_index=True, return_inverse=True, return_counts=True)[1:]


def _by_class(order: Array, classes: Array | None, first: Array, unit_of_row: Array) -> list[Array]:
    """The shuffled units, class by class. Groups that mostly mix classes are not told apart."""
    if classes is None or not len(order):
        return [order]
    of_unit = classes[first]
    if np.mean(of_unit[unit_of_row] != classes) > 0.25:
        return [order]
    order = order[np.argsort(of_unit[order], kind="stable")]
    return np.split(order, np.flatnonzero(of_unit[order][1:] != of_unit[order][:-1]) + 1)


def _deal(sizes: Array, validation: float, test: float) -> Array:
    """0 (training), 1 (validation) or 2 (test) for each unit of rows, in that order.

    While units last, each part gets at least one: training first, then test, then validation.
    """
    parts = np.zeros(len(sizes), np.int8)
    end = len(sizes)
    for part, share, spare in ((2, test, 1 + (validation > 0 and end > 2)), (1, validation, 1)):
        if share and end > spare:
            from_the_end = np.cumsum(sizes[:end][::-1])
            nearest = 1 + int(np.abs(from_the_end - share * sizes.sum()).argmin())
            start = max(spare, end - nearest)
            parts[start:end], end = part, start
    return parts
