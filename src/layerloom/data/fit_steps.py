"""Choosing and fitting the steps that encode a column. Only training rows are ever passed in.

`room` is how many features the column may have, so that a big table still fits in memory.
"""

from collections.abc import Sequence

import numpy as np

from layerloom.data.steps import Bin, Cycle, FlagMissing, LookUp, Scale, Step
from layerloom.engine.ops import Array

SOFT_LIMIT = 8.0
USUAL_BINS, MOST_BINS = 8, 32
ROWS_PER_BIN, ROWS_PER_EXTRA_BIN = 30, 400
MOST_LEVELS = 100
ROWS_FOR_QUANTILES = 50_000
CYCLES = {"day": 1.0, "week": 7.0, "year": 365.2425}


def centre_and_spread(values: Array) -> tuple[float, float]:
    """Of the values that are not missing. A constant gets a spread of 1."""
    present = values[~np.isnan(values)]
    if not len(present):
        return 0.0, 1.0
    varies = present.min() < present.max()
    return float(present.mean()), float(present.std()) if varies and present.std() > 0 else 1.0


def number_steps(values: Array, room: int) -> tuple[Step, ...]:
    present = values[~np.isnan(values)]
    centre, spread = centre_and_spread(present)
    steps: list[Step] = [Scale(centre=centre, spread=spread, limit=SOFT_LIMIT)]
    if len(present) < len(values):
        steps.append(FlagMissing())
    bins = min(MOST_BINS, max(USUAL_BINS, len(present) // ROWS_PER_EXTRA_BIN))
    bins = min(bins, room - len(steps), len(present) // ROWS_PER_BIN)
    if bins > 1 and len(edges := _edges(present, bins)) > 2:
        steps.append(Bin(edges=tuple(edges.tolist())))
    return tuple(steps)


def _edges(present: Array, bins: int) -> Array:
    """Quantiles. With rows to spare, a column that is mostly one value bins the others finely."""
    values, counts = np.unique(
        present[:: len(present) // ROWS_FOR_QUANTILES + 1], return_counts=True
    )
    if bins > USUAL_BINS:
        counts = np.minimum(counts, max(1, (counts.sum() - counts.max()) // bins))
    reached = np.cumsum(counts)
    return np.unique(values[np.searchsorted(reached, np.linspace(0, reached[-1], bins + 1))])


def series_steps(windows: Array) -> tuple[Step, ...]:
    """A series keeps its shape: no bins, and no limit on how far it may go."""
    centre, spread = centre_and_spread(windows.ravel())
    scale = Scale(centre=centre, spread=spread)
    return (scale, FlagMissing()) if np.isnan(windows).any() else (scale,)


def category_steps(levels: Sequence[str], counts: Array, room: int) -> tuple[Step, ...]:
    """One feature for each of the commonest levels. The rest look like unseen ones."""
    commonest = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, max(room, 2))]
    kept = sorted(place for place in commonest.tolist() if counts[place])
    return (LookUp(levels=tuple(levels[place] for place in kept)),)


def date_steps(days: Array, in_series: bool) -> tuple[Step, ...]:
    """How late the date is, and its place in each cycle that the dates are fine enough to show."""
    distinct = np.unique(days[~np.isnan(days)])
    steps: list[Step] = []
    if len(distinct) > 1:
        gap, span = float(np.median(np.diff(distinct))), distinct[-1] - distinct[0]
        steps += [
            Cycle(name=name, period=period)
            for name, period in CYCLES.items()
            if gap <= period / 3 and span >= 0.9 * period
        ]
    if not (in_series and steps):  # A forecast's dates all lie beyond training's.
        centre, spread = centre_and_spread(days)
        steps.insert(0, Scale(centre=centre, spread=spread, limit=SOFT_LIMIT))
    return (*steps, FlagMissing()) if np.isnan(days).any() else tuple(steps)
