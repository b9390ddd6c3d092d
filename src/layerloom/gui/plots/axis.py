"""An axis: how far it reaches, and where its ticks go."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, isfinite, log10
from typing import Literal

import numpy as np

from layerloom.engine.ops import Array

Span = tuple[float, float]
"""The two ends of what is in view; on a log axis, their logarithms."""
LAST_DAY = 3e6
"""Days since 1970 at which years outgrow four digits."""


@dataclass(frozen=True)
class Axis:
    label: str = ""
    low: float | None = None
    high: float | None = None
    """Where it ends. None fits the marks."""
    log: bool = False
    names: Sequence[str] = ()
    """Written instead of numbers, at 0, 1, 2, … or at `places`."""
    places: Sequence[float] = ()
    """Where the ticks go, if not at round numbers."""
    style: Literal["number", "whole", "percent", "date"] = "number"
    """Percentages are given as shares of 1, and dates as days since 1970."""
    reverse: bool = False
    hidden: bool = False

    def position(self, values: Array) -> Array:
        if not self.log:
            return values
        return np.asarray(np.log10(np.where(values > 0, values, np.nan)))

    def value(self, position: float) -> float:
        return float(10**position) if self.log else position

    def span(self, arrays: Sequence[Array], tight: bool = False) -> Span:
        """Round ends around these values. Rounding keeps a live plot's axes steady."""
        low, high = self._extremes(arrays)
        if self.names and not self.places:
            low, high = min(low, -0.5), max(high, len(self.names) - 0.5)
        elif not tight or low == high:
            size = high - low
            if size <= 1e-12 * abs(high) + 1e-100:  # The values are all alike.
                size = 0.1 * abs(high) if abs(high) > 1e-100 else 1.0
            step, margin = _round_step(size / 20), size * 0.02
            zero_ended = not self.log and low == 0 < high
            low = 0.0 if zero_ended else floor((low - margin) / step) * step
            high = ceil((high + margin) / step) * step
        given = self.position(np.array([self.low, self.high], float)).tolist()
        low = given[0] if isfinite(given[0]) else low
        high = given[1] if isfinite(given[1]) else high
        if high <= low:
            return (high - 1, high) if self.low is None else (low, low + 1)
        return low, high

    def _extremes(self, arrays: Sequence[Array]) -> Span:
        ends = []
        for values in filter(np.size, arrays):
            low, high = values.min(), values.max()
            if not isfinite(low + high) or (self.log and low <= 0):
                values = values[np.isfinite(self.position(values))]
                if not values.size:
                    continue
                low, high = values.min(), values.max()
            ends += [low, high]
        if not ends:
            return 0.0, 1.0
        ends += [end for end in (self.low, self.high) if end is not None and not self.log]
        low, high = self.position(np.array([min(ends), max(ends)], float)).tolist()
        return low, high

    def ticks(self, span: Span, most: int) -> list[tuple[float, str]]:
        """Up to about `most` positions, each with its text."""
        low, high = span
        if self.hidden:
            return []
        if self.names:
            places = np.asarray(self.places or range(len(self.names)), float)
            seen = np.flatnonzero((low <= places) & (places <= high))
            if len(seen) > most and not self.places:
                seen = seen[seen % ceil(len(seen) / most) == 0]
            return [(float(places[each]), self.names[each]) for each in seen.tolist()]
        if self.places:
            return [(place, self.text(place)) for place in self.places if low <= place <= high]
        if self.log and high - low > 0.7:
            return [(log10(value), number_text(value)) for value in _log_ticks(span, most)]
        if self.style == "date" and high - low > 1 and max(-low, high) < LAST_DAY:
            return _date_ticks(span, most)
        low, high = self.value(low), self.value(high)
        step = _round_step((high - low) / most)
        if floor(high / step) <= ceil(low / step):  # One tick would give no sense of scale.
            step = _round_step(step / 2.5)
        step = max(1.0, step) if self.style == "whole" else step
        values = np.arange(ceil(low / step - 1e-9), floor(high / step + 1e-9) + 1) * step
        digits = 2 + max(0, ceil(log10(max(abs(low), abs(high)) / step)))
        texts = [self.text(value, digits) for value in values.tolist()]
        return list(zip(self.position(values).tolist(), texts, strict=True))

    def text(self, value: float, digits: int = 4) -> str:
        if self.names and isfinite(value):
            places = np.asarray(self.places or range(len(self.names)))
            return self.names[int(np.abs(places - value).argmin())]
        if self.style == "date" and abs(value) < LAST_DAY:
            moment = np.datetime64(round(value * 1440), "m")
            return str(np.datetime_as_string(moment, "auto")).replace("T", " ")
        if self.style == "percent":
            return f"{number_text(100 * value, digits)}%"
        return number_text(value, digits)


def number_text(value: float, digits: int = 4) -> str:
    if 1000 <= abs(value) < 1e9:
        decimals = max(0, digits - 1 - floor(log10(abs(value))))
        text = f"{round(value, decimals):,}".removesuffix(".0")
    else:
        text = f"{value + 0.0:.{max(3, digits)}g}".replace("e-0", "e-").replace("e+0", "e+")
    return text.replace("-", "−").replace("e+", "e")


def _round_step(least: float) -> float:
    power = 10.0 ** floor(log10(least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least * 0.999999)


def _log_ticks(span: Span, most: int) -> list[float]:
    powers = range(floor(span[0]), ceil(span[1]) + 1)
    for steps in ((1, 2, 5), (1, 3), (1,)):
        values = [step * 10.0**power for power in powers for step in steps]
        values = [value for value in values if span[0] <= log10(value) <= span[1]]
        if len(values) <= most + 1:
            return values
    return values[:: ceil(len(values) / most)]


def _date_ticks(span: Span, most: int) -> list[tuple[float, str]]:
    days = span[1] - span[0]
    unit = "Y" if days > 1000 else "M" if days > 90 else "D"
    first, last = np.array([ceil(span[0]), floor(span[1])], "M8[D]").astype(f"M8[{unit}]")
    dates = np.arange(first, last + 1)
    dates = dates[dates.astype("M8[D]").astype(float) >= span[0]]
    dates = dates[:: max(1, ceil(len(dates) / most))]
    return list(zip(dates.astype("M8[D]").astype(float).tolist(), map(str, dates), strict=True))
