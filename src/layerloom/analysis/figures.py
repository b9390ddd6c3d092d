"""Charts, tables and pictures as plain data. The window and the report each draw the same ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from layerloom.engine.ops import Array

Style = Literal["line", "points", "marked", "columns", "guide"]


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    x: Array
    y: Array
    style: Style = "line"
    """A marked line shows its points. A guide is dashed and grey, and stays out of the legend."""
    colour: int = 0
    """A place in the list of colours."""


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    caption: str
    """One sentence on how to read it."""
    x_label: str
    y_label: str
    series: Sequence[Series]
    ticks: Sequence[str] = ()
    """Names for x = 0, 1, 2, ..., if x is a category."""
    dates: bool = False
    """Whether x is days since 1970."""
    y_range: tuple[float, float] | None = None
    """What y covers, if that is not just the series."""

    @property
    def named(self) -> list[Series]:
        """What the legend lists. A lone series needs none."""
        series = [one for one in self.series if one.style != "guide"]
        return series if len(series) > 1 else []


@dataclass(frozen=True, eq=False)
class Bars:
    """Level bars from the top down, with error bars from `lows` to `highs`."""

    title: str
    caption: str
    label: str
    names: Sequence[str]
    values: Array
    lows: Array
    highs: Array
    lead: int = 0
    """If set, only this many bars at the top are in colour."""


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts[true class, predicted class]`."""

    title: str
    caption: str
    names: Sequence[str]
    counts: Array
    classes: Array
    """The class number of each row and column, since a large matrix shows only some."""


@dataclass(frozen=True, eq=False)
class Listing:
    """A small table of text. Its first column names the rows."""

    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Gallery:
    title: str
    caption: str
    pictures: Sequence[Array]
    """Each is (height, width, 3), of bytes."""
    labels: Sequence[str]


Figure = Chart | Bars | Confusion | Listing | Gallery


def guide(x: Sequence[float], y: Sequence[float], name: str) -> Series:
    return Series(name, np.array(x, float), np.array(y, float), "guide")


def histogram(name: str, values: Array) -> Series:
    counts, edges = np.histogram(values, bins=int(np.clip(len(values) ** 0.5, 5, 40)))
    return Series(name, (edges[:-1] + edges[1:]) / 2, counts, "columns")


def as_pictures(pixels: Array, like: Array | None = None) -> Array:
    """(rows, height, width, channels) as colour bytes. `like` says what is black and white."""
    scale = pixels if like is None else like
    low, high = (float(scale.min()), float(scale.max())) if scale.size else (0, 1)
    shown = pixels if pixels.shape[-1] == 3 else pixels.mean(-1, keepdims=True).repeat(3, -1)
    shares = (shown.astype(np.float32) - low) / (high - low or 1)
    return np.asarray(np.round(255 * np.clip(shares, 0, 1)), np.uint8)


def side_by_side(left: Array, right: Array) -> list[Array]:
    """Each of the left pictures beside its right one."""
    return list(np.concatenate([left, right], axis=2))
