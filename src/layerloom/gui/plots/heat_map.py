"""A matrix in colours, with named rows and columns, a colour bar, and values on hover."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import ceil, floor

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from layerloom.engine.ops import Array
from layerloom.gui.plots.axis import Axis, number_text
from layerloom.gui.plots.colours import Scale, colour
from layerloom.gui.plots.frame import CENTRE, write
from layerloom.gui.plots.marks import Image, Mark
from layerloom.gui.plots.plot import Plot
from layerloom.gui.plots.reading import Table, matrix_table
from layerloom.gui.theme import DARK, LIGHT

SAMPLED_SIDE = 256
"""The scale of a larger matrix is chosen from a sample of its rows."""


class HeatMap(Plot):
    """Row 0 is at the top. `x` and `y` say what the columns and the rows are."""

    cell_clicked = Signal(int, int)
    """Its row and its column."""

    def __init__(
        self,
        x: str = "",
        y: str = "",
        title: str = "",
        square: bool = False,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(x, y, title, square, parent)
        self.values: Array = np.zeros((0, 0))
        self.cell_text: Callable[[int, int], str] | None = None
        """Gives what is written in the cell at a row and a column, where there is room."""
        self.cell_note: Callable[[int, int], str] | None = None
        """Gives a cell's hover text, in place of its names and its value."""
        self.chosen: tuple[int, int] | None = None
        """A cell to outline. Call `redraw` after changing it."""
        self._image = Image(self.values)
        self._rows: Sequence[str] = ()
        self._columns: Sequence[str] = ()
        self.hover = self._describe
        self.clicked.connect(self._click)

    def show_values(
        self,
        values: Array,
        name: str = "Value",
        rows: Sequence[str] = (),
        columns: Sequence[str] = (),
        scale: Scale | None = None,
        *,
        x: Axis | str | None = None,
        y: Axis | str | None = None,
        title: str | None = None,
        over: Sequence[Mark] = (),
    ) -> None:
        """`name` labels the colour bar; "" leaves it out. The scale is signed unless one is given.

        Bytes of shape (rows, columns, 3) are shown as a picture. `over` is drawn on top.
        """
        if values.shape != self.values.shape:
            self._zoomed = None
        self.values, self._rows, self._columns = values, rows, columns
        if values.ndim == 2 and not scale:
            scale = Scale.signed(values[:: max(1, values.size // SAMPLED_SIDE**2)])
        self._image = Image(values, scale, name=name)
        if not isinstance(x, Axis):
            x = Axis(self.x_axis.label if x is None else x, names=tuple(columns), style="whole")
        if not isinstance(y, Axis):
            y = Axis(self.y_axis.label if y is None else y, names=tuple(rows), style="whole")
        marks = [self._image, *over] if values.size else []
        self.draw(marks, x, replace(y, reverse=True), title)

    def _own_table(self) -> Table:
        if self.values.ndim == 3:
            return super()._own_table()
        return matrix_table(self.values, self.y_axis.label, self._rows, self._columns)

    def _describe(self, x: float, y: float) -> str:
        cell = self._image.cell_at(x, y)
        if cell and self.cell_note:
            return self.cell_note(*cell)
        if not cell or self.values.ndim == 3 or np.isnan(self.values[cell]):
            return ""
        row, column = cell
        return (
            f"{self.y_axis.label or 'Row'}: {self._rows[row] if self._rows else row}\n"
            f"{self.x_axis.label or 'Column'}: {self._columns[column] if self._columns else column}"
            f"\n{self._image.name or 'Value'}: {number_text(float(self.values[cell]))}"
        )

    def _click(self, x: float, y: float) -> None:
        if cell := self._image.cell_at(x, y):
            self.cell_clicked.emit(*cell)

    def paint_over(self, painter: QPainter) -> None:
        frame = self.frame
        super().paint_over(painter)
        if self.cell_text and self._image.scale:
            self._write_cells(painter, self.cell_text, self._image.scale)
        if self.chosen:
            row, column = self.chosen
            corner, far = frame.pixel(column - 0.5, row - 0.5), frame.pixel(column + 0.5, row + 0.5)
            size = far - corner
            painter.setPen(colour("text"))
            for inset in (0, 1):
                left, top = round(corner.x()) + inset, round(corner.y()) + inset
                width, height = round(size.x()) - 2 * inset - 1, round(size.y()) - 2 * inset - 1
                painter.drawRect(left, top, width, height)

    def _write_cells(
        self, painter: QPainter, text_of: Callable[[int, int], str], scale: Scale
    ) -> None:
        frame, metrics = self.frame, painter.fontMetrics()
        cell = frame.pixel(1, 1) - frame.pixel(0, 0)
        if cell.y() < metrics.ascent() or cell.x() < metrics.ascent():
            return
        rows, columns = (
            range(max(0, ceil(low)), min(count, floor(high) + 1))
            for (low, high), count in zip(
                (frame.y_span, frame.x_span), self.values.shape, strict=True
            )
        )
        for row in rows:
            for column in columns:
                text, at = text_of(row, column), frame.pixel(column, row)
                if text and metrics.horizontalAdvance(text) < cell.x():
                    behind = scale.colour(float(self.values[row, column]))
                    light = 0.3 * behind.red() + 0.6 * behind.green() + 0.1 * behind.blue() > 135
                    painter.setPen(LIGHT.text if light else DARK.text)
                    write(painter, at.x(), at.y(), text, CENTRE)
