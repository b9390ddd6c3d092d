"""What a plot can draw. Marks are plain values, so a plot can redraw and save them at any time.

A mark's `name` goes in the legend, the hover text and the saved table; without one it has no entry.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from layerloom.engine.ops import Array
from layerloom.gui.plots.colours import Colour, Scale


@dataclass(eq=False)
class _Series:
    x: Array
    y: Array
    name: str
    colour: Colour

    def __init__(self, x: ArrayLike, y: ArrayLike, name: str, colour: Colour) -> None:
        self.x, self.y = np.asarray(x, float), np.asarray(y, float)
        self.name, self.colour = name, colour


class Line(_Series):
    """NaN leaves a gap. A `faint` line is thin and pale, and is the quickest to draw."""

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        name: str = "",
        colour: Colour = 0,
        *,
        dashed: bool = False,
        faint: bool = False,
    ) -> None:
        super().__init__(x, y, name, colour)
        self.dashed, self.faint = dashed, faint


class Points(_Series):
    """`notes` holds each point's hover text. The symbols are "o", "s", "t", "d", "x" and "+".

    With `shaded`, each point takes its colour from a value on a scale.
    """

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        name: str = "",
        colour: Colour = 0,
        *,
        size: float = 7,
        opacity: float = 1.0,
        hollow: bool = False,
        symbol: str = "o",
        notes: Sequence[str] = (),
        shaded: tuple[Array, Scale] | None = None,
    ) -> None:
        super().__init__(x, y, name, colour)
        self.size, self.opacity, self.hollow = size, opacity, hollow
        self.symbol, self.notes, self.shaded = symbol, notes, shaded


class Bars(_Series):
    """Bars from zero, at 0, 1, 2, … unless `places` says otherwise.

    `errors` is one distance either side of each value, or a pair (lowest, highest) of arrays.
    """

    def __init__(
        self,
        values: ArrayLike,
        name: str = "",
        colour: Colour = 0,
        *,
        places: ArrayLike | None = None,
        errors: ArrayLike | None = None,
        width: float = 0.7,
        horizontal: bool = False,
    ) -> None:
        self.values = np.asarray(values, float)
        self.places = np.asarray(np.arange(len(self.values)) if places is None else places, float)
        self.width, self.horizontal = width, horizontal
        self.ends: Array | None = None
        if errors is not None:
            given = np.asarray(errors, float)
            pair = given.ndim == 2
            self.ends = given if pair else np.array([self.values - given, self.values + given])
        x, y = (self.values, self.places) if horizontal else (self.places, self.values)
        super().__init__(x, y, name, colour)


class Band(_Series):
    """The area between two curves."""

    def __init__(
        self,
        x: ArrayLike,
        low: ArrayLike,
        high: ArrayLike,
        name: str = "",
        colour: Colour = 0,
        *,
        opacity: float = 0.2,
    ) -> None:
        super().__init__(x, low, name, colour)
        self.high, self.opacity = np.asarray(high, float), opacity


@dataclass(eq=False)
class Guide:
    """A dotted or solid line right across the plot, at `x` or at `y`."""

    x: float | None = None
    y: float | None = None
    text: str = ""
    colour: Colour = "muted"
    solid: bool = False
    after: bool = False
    """Keep the text to the right of an upright line, since it names what lies there."""


@dataclass(eq=False)
class Text:
    """Words centred on a place, or moved from it by `offset` pixels."""

    x: float
    y: float
    text: str
    colour: Colour = "text"
    offset: tuple[float, float] = (0, 0)


@dataclass(eq=False)
class Image:
    """(rows, columns) of numbers with a `scale`, or (rows, columns, 3) of bytes. NaN is clear.

    With `classes`, it is a decision surface: (rows, columns, classes) of probabilities, in the
    likeliest class's series colour, which fades as that class loses its lead.

    Row 0 lies at the low end of `y`. Without `x` and `y`, cells are centred on whole numbers.
    """

    values: Array
    scale: Scale | None = None
    x: tuple[float, float] | None = None
    y: tuple[float, float] | None = None
    name: str = ""
    """What the numbers are. A name gives the image a colour bar."""
    smooth: bool = False
    opacity: float = 1.0
    classes: Sequence[str] = ()

    @property
    def edges(self) -> tuple[tuple[float, float], tuple[float, float]]:
        rows, columns = self.values.shape[:2]
        return self.x or (-0.5, columns - 0.5), self.y or (-0.5, rows - 0.5)

    def cell_at(self, x: float, y: float) -> tuple[int, int] | None:
        (left, right), (low, high) = self.edges
        rows, columns = self.values.shape[:2]
        row, column = (y - low) / (high - low) * rows, (x - left) / (right - left) * columns
        return (int(row), int(column)) if 0 <= row < rows and 0 <= column < columns else None


Series = Line | Points | Bars | Band
Mark = Series | Guide | Text | Image


def reach(mark: Mark) -> tuple[list[Array], list[Array]]:
    """The values along x and along y that must be in view for the mark to show whole."""
    match mark:
        case Bars():
            along = [mark.places - mark.width / 2, mark.places + mark.width / 2]
            across = [mark.values, np.zeros(1), *([] if mark.ends is None else mark.ends)]
            return (across, along) if mark.horizontal else (along, across)
        case Band():
            return [mark.x], [mark.y, mark.high]
        case Line() | Points():
            return [mark.x], [mark.y]
        case Image():
            return [np.array(mark.edges[0])], [np.array(mark.edges[1])]
        case Guide() | Text():
            return [np.array([mark.x], float)], [np.array([mark.y], float)]
