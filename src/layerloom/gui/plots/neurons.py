"""A small network as circles and wires. Colour shows a weight's sign, and width its size."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPen

from layerloom.engine.ops import Array
from layerloom.gui.plots.axis import Axis, number_text
from layerloom.gui.plots.colours import Scale, colour
from layerloom.gui.plots.frame import CENTRE, LEFT, RIGHT, Key, write
from layerloom.gui.plots.plot import Plot
from layerloom.gui.plots.reading import Table

STRENGTHS = 6
"""Wires are drawn in this many widths, a batch at a time."""


class NeuronDiagram(Plot):
    def __init__(self, title: str = "") -> None:
        super().__init__(Axis(hidden=True), Axis(hidden=True), title)
        self.note = ""
        """A remark after the legend."""
        self.shared_scale = True
        """Whether wires are measured against the strongest of all, or of their own layer."""
        self.matrices: Sequence[Array] = ()
        self._names: Sequence[Sequence[str]] = ()
        self._values: Sequence[Array] = ()
        self._headings: Sequence[str] = ()

    def show_layers(
        self,
        matrices: Sequence[Array],
        names: Sequence[Sequence[str]] = (),
        values: Sequence[Array] = (),
        headings: Sequence[str] = (),
    ) -> None:
        """Each matrix is (inputs, outputs). The rest have an entry for each column of neurons.

        The first and last columns' `names` are written beside them. `values` fill the circles.
        """
        self.matrices, self._names, self._values, self._headings = matrices, names, values, headings
        keys = [Key("Excites", "positive", "line"), Key("Inhibits", "negative", "line")]
        self.keys = keys + [Key(self.note, "muted", "")] * bool(self.note)
        self.redraw()

    def _name(self, column: int, unit: int) -> str:
        if self._names and self._names[column]:
            return self._names[column][unit]
        layer = self._headings[column].partition("\n")[0] if self._headings else f"Layer {column}"
        return f"{layer}, unit {unit}"

    def _margin(self, column: int) -> float:
        """The room for the names beside the first or the last column."""
        metrics = QFontMetricsF(self.frame.font)
        names = self._names[column] if self._names else ()
        widest = max(map(metrics.horizontalAdvance, names), default=0)
        return max(30, min(widest, self.width() * 0.22) + 20)

    def centres(self) -> tuple[list[Array], float]:
        """Each column's neurons as rows of (x, y) pixels, and their radius."""
        area = self.frame.area
        sizes = [len(self.matrices[0]), *(matrix.shape[1] for matrix in self.matrices)]
        xs = np.linspace(area.left() + self._margin(0), area.right() - self._margin(-1), len(sizes))
        tall = max(1.0, area.height() - 18 * bool(self._headings))
        columns = []
        for x, size in zip(xs, sizes, strict=True):
            ys = area.top() + tall / 2 + (np.arange(size) - (size - 1) / 2) * min(tall / size, 64)
            columns.append(np.column_stack([np.full(size, x), ys]))
        return columns, min(12.0, 0.38 * tall / max(sizes))

    def paint_over(self, painter: QPainter) -> None:
        if not self.matrices:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        columns, radius = self.centres()
        self._paint_wires(painter, columns, radius)
        painter.setPen(QPen(colour("muted"), 1.2))
        for number, column in enumerate(columns):
            values = np.asarray(self._values[number]) if self._values else np.zeros(len(column))
            scale = Scale.signed(np.append(values, 1.0))
            for (x, y), shade in zip(column, scale.places(values), strict=True):
                painter.setBrush(scale.shade(shade))
                painter.drawEllipse(QPointF(x, y), radius, radius)
        self._paint_names(painter, columns, radius)

    def _paint_wires(self, painter: QPainter, columns: list[Array], radius: float) -> None:
        reaches = np.array([Scale.signed(matrix).high for matrix in self.matrices])
        if self.shared_scale:
            reaches[:] = (
                max(Scale.signed(matrix).high * matrix.any() for matrix in self.matrices) or 1
            )
        shares = [
            matrix.ravel() / reach for matrix, reach in zip(self.matrices, reaches, strict=True)
        ]
        weights, wires = np.nan_to_num(np.concatenate(shares)), self._wires(columns)
        levels = np.ceil(np.abs(weights) * STRENGTHS).clip(max=STRENGTHS)
        thickest = min(5.0, 0.6 * radius)
        for level, sign in product(range(STRENGTHS + 1), (1, -1)):
            share = level / STRENGTHS
            ink = colour("positive" if sign > 0 else "negative", 0.1 + 0.85 * share)
            pen = QPen(ink if level else colour("border"), max(1.0, thickest * share**1.5))
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            painter.setPen(pen)
            chosen = wires[(levels == level) & ((weights >= 0) == (sign > 0))]
            painter.drawLines([QLineF(*wire) for wire in chosen.tolist()])

    @staticmethod
    def _wires(columns: list[Array]) -> Array:
        """Rows of (x, y, x, y), in the order of the matrices' own numbers."""
        return np.concatenate(
            [
                np.hstack([np.repeat(a, len(b), axis=0), np.tile(b, (len(a), 1))])
                for a, b in pairwise(columns)
            ]
        )

    def _paint_names(self, painter: QPainter, columns: list[Array], radius: float) -> None:
        metrics, area, cut = painter.fontMetrics(), self.frame.area, Qt.TextElideMode.ElideRight
        painter.setPen(colour("text"))
        for side, anchor, shift in ((0, RIGHT, -radius - 5), (-1, LEFT, radius + 5)):
            room = int(self._margin(side) - 16)
            for (x, y), name in zip(
                columns[side], self._names[side] if self._names else (), strict=False
            ):
                write(painter, x + shift, y, metrics.elidedText(name, cut, room), anchor)
        painter.setPen(colour("muted"))
        room = int(columns[1][0, 0] - columns[0][0, 0]) - 6
        for column, heading in zip(columns, self._headings, strict=False):
            text = metrics.elidedText(heading.replace("\n", ", "), cut, room)
            half = metrics.horizontalAdvance(text) / 2
            x = min(max(column[0, 0], area.left() + half), area.right() - half)
            write(painter, x, area.bottom() - 7, text, CENTRE)

    def text_at(self, pixel: QPointF) -> str:
        if not self.matrices:
            return ""
        (columns, radius), at = self.centres(), np.array([pixel.x(), pixel.y()])
        for number, column in enumerate(columns):
            for unit in np.flatnonzero(np.hypot(*(column - at).T) <= radius + 2).tolist():
                value = (
                    f": {number_text(float(self._values[number][unit]))}" if self._values else ""
                )
                return self._name(number, unit) + value
        wires = self._wires(columns)
        along = (at[0] - wires[:, 0]) / (wires[:, 2] - wires[:, 0])
        off = np.abs(wires[:, 1] + along * (wires[:, 3] - wires[:, 1]) - at[1])
        off[(along < 0) | (along > 1)] = np.inf
        if off.min() > 6:
            return ""
        source, target, weight = (column[off.argmin()] for column in self._own_table()[1])
        effect = "excites" if weight > 0 else "inhibits" if weight < 0 else "does nothing to"
        return f"{source} {effect} {target}\nWeight: {number_text(weight)}"

    def _own_table(self) -> Table:
        wires = [
            (self._name(number, source), self._name(number + 1, target), float(weight))
            for number, matrix in enumerate(self.matrices)
            for (source, target), weight in np.ndenumerate(matrix)
        ]
        return ["from", "to", "weight"], list(zip(*wires, strict=True))
