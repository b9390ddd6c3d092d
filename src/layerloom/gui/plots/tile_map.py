"""Many small pictures side by side: filters, feature maps, or each neuron's surface."""

from collections.abc import Callable
from math import ceil
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from layerloom.engine.ops import Array
from layerloom.gui.plots.axis import Axis, number_text
from layerloom.gui.plots.colours import Scale, colour
from layerloom.gui.plots.marks import Image
from layerloom.gui.plots.plot import Plot
from layerloom.gui.plots.reading import Table

BARE = Axis(hidden=True)


class TileMap(Plot):
    def __init__(self) -> None:
        super().__init__(BARE, BARE, square=True)
        self.tiles: Array = np.zeros((0, 1, 1))
        self._scale, self._name, self._exact = Scale(), "", self.tiles
        self._fixed_columns, self._columns = 0, 1
        self._caption: Callable[[int], str] = str
        self._axes = (BARE, BARE)
        self.hover = self._describe

    def show_tiles(
        self,
        tiles: Array,
        title: str,
        caption: Callable[[int], str],
        name: str = "",
        scale: Scale | None = None,
        *,
        columns: int = 0,
        x: Axis = BARE,
        y: Axis = BARE,
        exact: Array | None = None,
    ) -> None:
        """`tiles` is (count, height, width), or (count, height, width, 3) of bytes.

        `caption` names a tile by its number, and `name` labels the colour bar. Without `columns`
        the tiles wrap to fill the plot. With it, the axes may name the columns and rows of tiles.
        If the tiles were rescaled to show well, `exact` holds the numbers to report.
        """
        self.tiles, self.title, self._caption, self._name = tiles, title, caption, name
        self._scale, self._exact = scale or Scale.signed(tiles), tiles if exact is None else exact
        self._fixed_columns, self._axes = columns, (x, y)
        self._arrange()

    def _arrange(self) -> None:
        count, height, width, *colours = self.tiles.shape
        if not count:
            self.draw([])
            return
        columns = self._columns = self._fixed_columns or self._roomiest_columns()
        rows = ceil(count / columns)
        blank = colour("surface").getRgb()[:3] if colours else np.nan  # type: ignore[index]
        shape = (rows * columns, height, width, *colours)
        padded = np.full(shape, blank, np.uint8 if colours else np.float32)
        padded[:count] = self.tiles
        mosaic = padded.reshape(rows, columns, height, width, *colours).swapaxes(1, 2)
        mosaic = mosaic.reshape(rows * height, columns * width, *colours)
        image = Image(
            mosaic, None if colours else self._scale, (0, columns * width), (0, rows * height),
            self._name,
        )  # fmt: skip
        x, y = (
            Axis(
                axis.label, names=axis.names, hidden=axis.hidden, reverse=reverse,
                places=tuple((n + 0.5) * side for n in range(len(axis.names))),
            )
            for axis, side, reverse in zip(self._axes, (width, height), (False, True), strict=True)
        )  # fmt: skip
        self.draw([image], x, y)

    def _roomiest_columns(self) -> int:
        count, height, width = self.tiles.shape[:3]
        across, down = self.width() - (75 if self._name else 16), self.height() - 36
        choices = np.arange(1, count + 1)
        sizes = np.minimum(across / (choices * width), down / (np.ceil(count / choices) * height))
        rows = ceil(count / choices[sizes.argmax()])
        return ceil(len(self.tiles) / int(rows))

    def _describe(self, x: float, y: float) -> str:
        count, height, width = self.tiles.shape[:3]
        (row, down), (column, across) = divmod(int(y), height), divmod(int(x), width)
        number = row * self._columns + column
        if number >= count or column >= self._columns:
            return ""
        if self.tiles.ndim == 4:
            return self._caption(number)
        value = number_text(float(self._exact[number, down, across]))
        return f"{self._caption(number)}\n{self._name or 'Value'}: {value}"

    def _own_table(self) -> Table:
        tile, row, column = np.indices(self.tiles.shape[:3]).reshape(3, -1)
        captions = np.array([self._caption(number) for number in range(len(self.tiles))])
        names = ["red", "green", "blue"] if self.tiles.ndim == 4 else [self._name or "value"]
        values = self._exact.reshape(len(tile), len(names)).T
        return ["tile", "row", "column", *names], [captions[tile], row, column, *values]

    def paint_over(self, painter: QPainter) -> None:
        """Gutters and outlines, without which a tile's zeros would melt into the background."""
        count, height, width = self.tiles.shape[:3]
        frame, columns, rows = self.frame, self._columns, ceil(count / self._columns)
        area = frame.area
        xs = [round(frame.across(n * width)) for n in range(columns + 1)]
        ys = [round(frame.down(n * height)) for n in range(rows + 1)]
        gap = min(3, ceil((xs[1] - xs[0] - 12) / 20)) * (count > 1) if xs[1] - xs[0] > 12 else 0
        gutters = [QLineF(x, area.top(), x, area.bottom()) for x in xs]
        gutters += [QLineF(area.left(), y, area.right(), y) for y in ys]
        painter.setPen(QPen(colour("surface"), max(1, 2 * gap)))
        painter.drawLines(gutters)
        if gap:
            painter.setPen(colour("border"))
            inset = QMarginsF(gap, gap, gap + 1, gap + 1)
            cells = (divmod(number, columns) for number in range(count))
            painter.drawRects(
                [
                    QRectF(QPointF(xs[c], ys[r]), QPointF(xs[c + 1], ys[r + 1])) - inset
                    for r, c in cells
                ]
            )

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._arrange()
