"""Colours for marks, and the scales that turn numbers into colours."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from PySide6.QtGui import QColor

from layerloom.engine.ops import Array
from layerloom.gui.theme import Colours, theme

Colour = int | str
"""A place in the theme's series, or the name of one of its colours, such as "muted"."""
SHADES = 255
"""An odd number, so that zero has a shade of its own."""


def colour(which: Colour, opacity: float = 1.0) -> QColor:
    series = theme.colours.series
    if isinstance(which, str):
        found = QColor(getattr(theme.colours, which))
    elif which < len(series):
        found = QColor(series[which])
    else:  # Steps of the golden angle keep further hues apart.
        found = QColor.fromHslF(which * 0.381966 % 1, 0.6, 0.65 if theme.colours.dark else 0.42)
    found.setAlphaF(opacity)
    return found


def rgb(which: Colour) -> Array:
    found = colour(which)
    return np.array([found.red(), found.green(), found.blue()], np.float32)


def class_pixels(probabilities: Array) -> Array:
    """Bytes of red, green and blue. They stay pale, so that points show on top of them."""
    count, paper = probabilities.shape[-1], rgb("surface")
    inks = np.array([rgb(place) for place in range(count)]) - paper
    best = np.sort(np.nan_to_num(probabilities), axis=-1)[..., -2:]
    lead = np.sqrt(best[..., 1:] - best[..., :1] if count > 1 else best)
    return np.asarray(paper + 0.42 * lead * inks[probabilities.argmax(axis=-1)], np.uint8)


@dataclass(frozen=True)
class Scale:
    """Signed numbers run from orange through the background at zero to blue, everywhere."""

    low: float = -1.0
    high: float = 1.0
    kind: Literal["signed", "amount"] = "signed"

    @staticmethod
    def signed(values: Array) -> "Scale":
        reach = _reach(values)
        return Scale(-reach, reach)

    @staticmethod
    def amount(values: Array) -> "Scale":
        """For numbers that are never negative: the blue half of the signed scale."""
        return Scale(0.0, _reach(values), "amount")

    def shades(self) -> Array:
        """Rows of red, green, blue and opacity from `low` to `high`, then a clear one for NaN."""
        return _shades(self.kind, theme.colours)

    def places(self, values: Array) -> Array:
        """Each value's row in `shades`."""
        with np.errstate(all="ignore"):
            places = np.subtract(values, self.low, dtype=np.float32)
            places *= (SHADES - 1) / (self.high - self.low)
        places += 0.5
        np.clip(places, 0, SHADES - 1, out=places)
        return np.fmin(places, SHADES).astype(np.uint8)

    def colour(self, value: float) -> QColor:
        return self.shade(self.places(np.array([value]))[0])

    def shade(self, place: int) -> QColor:
        return QColor(*self.shades()[place].tolist())


def _reach(values: Array) -> float:
    """A round number at or above the largest size. Rounding keeps a live colour bar steady."""
    largest = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if not np.isfinite(largest):
        largest = float(np.abs(values[np.isfinite(values)]).max(initial=0))
    if largest < 1e-30:
        return 1.0
    power = 10.0 ** np.floor(np.log10(largest))
    steps = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12)
    return float(next(step * power for step in steps if step * power >= largest))


@lru_cache
def _shades(kind: str, colours: Colours) -> Array:
    stops = {
        "signed": [colours.negative, colours.surface, colours.positive],
        "amount": [colours.surface, colours.positive],
    }[kind]
    ends = np.array([QColor(stop).getRgb() for stop in stops])
    places = np.linspace(0, len(stops) - 1, SHADES)
    shades = np.zeros((SHADES + 1, 4), np.uint8)
    for channel in range(4):
        shades[:SHADES, channel] = np.interp(places, range(len(stops)), ends[:, channel]).round()
    return shades
