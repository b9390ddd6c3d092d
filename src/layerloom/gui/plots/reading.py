"""Reading marks back: as hover text, and as the table that a plot saves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from layerloom.engine.ops import Array
from layerloom.gui.plots.axis import Axis, number_text
from layerloom.gui.plots.frame import Frame
from layerloom.gui.plots.marks import Band, Bars, Image, Line, Mark, Points, Series

Table = tuple[list[str], list[Any]]
"""The names of some columns, and the columns."""
NEAR_PIXELS = 12


def nearest(marks: Sequence[Mark], frame: Frame, x: float, y: float) -> tuple[Series, int] | None:
    """The point or bar at these positions along the axes. Points win over the lines they lie on."""
    found, best = None, float(NEAR_PIXELS)
    x_pixels = frame.area.width() / (frame.x_span[1] - frame.x_span[0])
    y_pixels = frame.area.height() / (frame.y_span[1] - frame.y_span[0])
    for mark in marks:
        if isinstance(mark, Bars):
            under = np.abs(mark.places - (y if mark.horizontal else x)) <= mark.width / 2
            if under.any():
                return mark, int(under.argmax())
        elif isinstance(mark, Line | Points):
            across = (frame.x.position(mark.x) - x) * x_pixels
            close = np.flatnonzero(np.abs(across) < NEAR_PIXELS)
            far = np.hypot(across[close], (frame.y.position(mark.y[close]) - y) * y_pixels)
            far += 0 if isinstance(mark, Points) else 6 if mark.faint else 2
            if (far < best).any():
                found, best = (mark, int(close[np.nanargmin(far)])), float(np.nanmin(far))
    return found


def describe(mark: Series, index: int, x: Axis, y: Axis) -> str:
    if isinstance(mark, Points) and mark.notes:
        return mark.notes[index]
    lines = [mark.name] if mark.name else []
    for axis, value in ((x, mark.x[index]), (y, mark.y[index])):
        lines.append(f"{axis.label}: " * bool(axis.label) + axis.text(float(value)))
    if isinstance(mark, Points) and mark.shaded:
        lines.append(f"Value: {number_text(float(mark.shaded[0][index]))}")
    if isinstance(mark, Bars) and mark.ends is not None:
        axis = x if mark.horizontal else y
        lines.append("From {} to {}".format(*map(axis.text, mark.ends[:, index].tolist())))
    return "\n".join(lines)


def describe_cell(image: Image, x: float, y: float) -> str:
    cell = image.cell_at(x, y)
    if cell and image.classes:
        chances = image.values[cell]
        return "\n".join(f"{image.classes[n]}: {chances[n]:.1%}" for n in np.argsort(-chances)[:4])
    if not cell or not image.scale or np.isnan(image.values[cell]):
        return ""
    return f"{image.name}: " * bool(image.name) + number_text(float(image.values[cell]))


def table_of(marks: Sequence[Mark], x: Axis, y: Axis) -> Table:
    """A row for every point of every mark, and for every cell of an image of numbers."""
    parts: list[dict[str, Array]] = []
    for mark in marks:
        if isinstance(mark, Image):
            parts.append(_cells(mark))
        elif isinstance(mark, Series):
            parts.append({"series": np.full(len(mark.x), mark.name), "x": mark.x, "y": mark.y})
            if isinstance(mark, Band):
                parts[-1] |= {"y": (mark.y + mark.high) / 2, "lowest": mark.y, "highest": mark.high}
            elif isinstance(mark, Bars) and mark.ends is not None:
                parts[-1] |= {"lowest": mark.ends[0], "highest": mark.ends[1]}
            elif isinstance(mark, Points) and mark.shaded:
                parts[-1] |= {"value": mark.shaded[0]}
    columns = {
        name: np.concatenate([part.get(name, np.full(len(part["x"]), np.nan)) for part in parts])
        for name in dict.fromkeys(name for part in parts for name in part)
    }
    for name, axis in (("x", x), ("y", y)):
        if parts and (axis.names or axis.style == "date"):
            columns[name] = np.array([axis.text(value) for value in columns[name].tolist()])
    titles = {"x": x.label or "x", "y": y.label or "y"}
    return [titles.get(name, name) for name in columns], list(columns.values())


def _cells(image: Image) -> dict[str, Array]:
    counts = image.values.shape[1::-1]
    x, y = np.meshgrid(
        *(
            low + (np.arange(count) + 0.5) * (high - low) / count
            for (low, high), count in zip(image.edges, counts, strict=True)
        )
    )
    values = image.values.reshape(x.size, -1).T
    names = ["value"] if image.scale else ["red", "green", "blue"]
    names = [f"probability_{name}" for name in image.classes] or names
    cells = {"series": np.full(x.size, image.name), "x": x.ravel(), "y": y.ravel()}
    return cells | dict(zip(names, values, strict=True))


def matrix_table(values: Array, label: str, rows: Sequence[str], columns: Sequence[str]) -> Table:
    """The matrix as it stands. Rows and columns without names are numbered."""
    names = [label or "row", *(columns or map(str, range(values.shape[1])))]
    return names, [list(rows or range(len(values))), *values.T]
