"""Inputs that give the target away, alone or together."""

from collections.abc import Iterator

import numpy as np

from layerloom.data.findings import Finding, listed, quoted
from layerloom.data.recipe import Recipe
from layerloom.data.table import Column
from layerloom.engine.ops import Array
from layerloom.progress import Progress

ROWS_TO_JUDGE = 4000
LEAST_ROWS = 20
MOST_TOGETHER = 6
MOST_TO_COMBINE = 300
UNEXPLAINED_CLASSES = 0.05
UNEXPLAINED_ALONE = 0.02
UNEXPLAINED_TOGETHER = 1e-4
"""The share of the target's variety that may remain for inputs to count as giving it away."""


def find_leaks(
    inputs: list[Column],
    target: Column,
    classes: bool,
    rows: Array,
    recipe: Recipe,
    progress: Progress,
) -> Iterator[Finding]:
    if len(rows) < LEAST_ROWS:
        return
    # Shuffled, so that rows with equal values do not line up by the file's order.
    rows = np.random.default_rng(0).choice(rows, min(len(rows), ROWS_TO_JUDGE), replace=False)
    answers = target.values[rows]
    _, places, counts = np.unique(answers, return_inverse=True, return_counts=True)
    numbers = []
    for done, column in enumerate(inputs):
        progress(done / len(inputs), "Checking the data")
        if _gives_away(column, rows, places, counts, classes):
            yield _finding([column.name], target, recipe)
        elif column.kind == "number":
            numbers.append(column)
    if target.kind != "number" or len(numbers) < 2:
        return
    values = np.stack([column.values[rows] for column in numbers], axis=1)
    with np.errstate(all="ignore"):
        # A product or a ratio is a sum of logarithms.
        found = _summands(values, answers) or _summands(np.log(values), np.log(answers))
    if found:
        yield _finding([numbers[place].name for place in found], target, recipe)


def _finding(names: list[str], target: Column, recipe: Recipe) -> Finding:
    several = len(names) > 1
    for name in names:
        recipe = recipe.with_role(name, "ignored")
    return Finding(
        "leak",
        tuple(names),
        f"{listed(names, MOST_TOGETHER)} {'together give' if several else 'alone gives'} "
        f"{quoted(target.name)} away; ignore {'them' if several else 'it'} unless "
        f"{'they are' if several else 'it is'} known before the answer is.",
        recipe,
        "Ignore them" if several else "Ignore it",
        serious=True,
    )


def _gives_away(column: Column, rows: Array, places: Array, counts: Array, classes: bool) -> bool:
    """Whether rows that are neighbours in this column nearly always share their answer.

    `places` numbers each row's answer, in order of size, and `counts` tallies those.
    """
    values = column.values[rows]
    order = np.argsort(values)
    values, places = values[order], places[order]
    pairs = np.ones(len(rows) - 1, bool) if column.is_numeric else values[1:] == values[:-1]
    if pairs.mean() < 0.5:
        return False
    if not classes:
        # Ranks keep a few huge answers from deciding the matter.
        ranks = (np.cumsum(counts) - counts / 2)[places]
        return bool(np.mean(np.diff(ranks)[pairs] ** 2) < UNEXPLAINED_ALONE * 2 * ranks.var())
    by_chance = pairs.sum() * (1 - np.sum((counts / len(rows)) ** 2))
    borders = len(counts) - 1 if column.is_numeric else 0
    changes = np.count_nonzero(np.diff(places)[pairs]) - borders
    return bool(by_chance >= 4 * len(counts) and changes <= UNEXPLAINED_CLASSES * by_chance)


def _summands(values: Array, answers: Array) -> list[int]:
    """The few columns of which the answers are a weighted sum, if there are any."""
    known = np.isfinite(answers)
    values, answers = values[known], answers[known]
    if len(answers) < LEAST_ROWS:
        return []
    places = np.flatnonzero(np.isfinite(values).mean(axis=0) > 0.7)[:MOST_TO_COMBINE]
    whole = np.isfinite(values[:, places]).all(axis=1)
    x, y = values[whole][:, places], answers[whole]
    if len(y) < max(LEAST_ROWS, 2 * len(places)) or not len(places) or not y.std():
        return []
    x, y = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-300), (y - y.mean()) / y.std()
    weights = np.linalg.solve(x.T @ x / len(y) + 1e-9 * np.eye(len(places)), x.T @ y / len(y))

    def explains(chosen: list[int]) -> bool:
        fitted = x[:, chosen] @ np.linalg.lstsq(x[:, chosen], y, rcond=None)[0]
        return bool(np.mean((y - fitted) ** 2) < UNEXPLAINED_TOGETHER)

    chosen = np.argsort(-np.abs(weights))[: 3 * MOST_TOGETHER].tolist()
    if not explains(chosen):
        return []
    for place in chosen[::-1]:
        if (fewer := [other for other in chosen if other != place]) and explains(fewer):
            chosen = fewer
    return sorted(places[chosen].tolist()) if len(chosen) <= MOST_TOGETHER else []
