"""All that surrounds a plot's marks: title, legend, axes, grid and colour bar."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QLinearGradient, QPainter, QPen

from layerloom.engine.ops import Array
from layerloom.gui.plots.axis import Axis, Span, number_text
from layerloom.gui.plots.colours import SHADES, Colour, Scale, colour
from layerloom.gui.theme import Colours

MARGIN, GAP, BAR, SWATCH = 8.0, 5.0, 9.0, 16.0
FAR = 1e7
SLANT = 40
"""The angle, in degrees, of names that are too long to stand side by side."""
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


@dataclass(frozen=True)
class Key:
    """An entry in the legend."""

    name: str
    colour: Colour
    shape: str
    """One of "line", "dashed", "dot", "ring" and "block", or "" for a remark."""
    opacity: float = 1.0


def write(painter: QPainter, x: float, y: float, text: str, anchor: float = LEFT) -> None:
    """One line of plain text, with its middle at the height `y`."""
    metrics = painter.fontMetrics()
    x -= anchor * metrics.horizontalAdvance(text) if anchor else 0
    painter.drawText(QPointF(x, y + (metrics.ascent() - metrics.descent()) / 2), text)


@dataclass(frozen=True)
class Frame:
    """Equal frames look the same, so a plot repaints its frame only when this value changes."""

    width: float
    height: float
    font: QFont
    colours: Colours
    x: Axis
    y: Axis
    x_span: Span
    y_span: Span
    title: str = ""
    keys: tuple[Key, ...] = ()
    scale: Scale | None = None
    scale_label: str = ""
    square: bool = False
    grid: bool = True

    @cached_property
    def _metrics(self) -> QFontMetricsF:
        return QFontMetricsF(self.font)

    @cached_property
    def _line(self) -> float:
        return self._metrics.height()

    @cached_property
    def _bold(self) -> QFont:
        font = QFont(self.font)
        font.setWeight(QFont.Weight.DemiBold)
        return font

    def _size(self, text: str) -> float:
        return self._metrics.horizontalAdvance(text)

    def _fit(self, text: str, room: float) -> str:
        one_line = " ".join(text[:400].splitlines())
        return self._metrics.elidedText(one_line, Qt.TextElideMode.ElideRight, room + 1)

    def _wrap(self, text: str, room: float) -> list[str]:
        """An axis's label: on one line if it fits, or else on two that are about as long."""
        words = text[:400].split()
        if len(words) < 2 or self._size(" ".join(words)) <= room:
            return [self._fit(text, room)] if words else []
        pairs = ((" ".join(words[:cut]), " ".join(words[cut:])) for cut in range(1, len(words)))
        lines = min(pairs, key=lambda pair: max(map(len, pair)))
        return [self._fit(line, room) for line in lines]

    @cached_property
    def _legend(self) -> list[tuple[float, int, Key, str]]:
        """Each key's left edge, row and text. They follow the title, and wrap."""
        end, rows = self.width - MARGIN, 3 if self.height > 240 else 2
        left = MARGIN + (QFontMetricsF(self._bold).horizontalAdvance(self.title) + 14) * bool(
            self.title
        )
        placed: list[tuple[float, int, Key, str]] = []
        row = 0
        for key in self.keys:
            text = self._fit(key.name, min(190 if key.shape else end, end - 2 * SWATCH))
            size = SWATCH + GAP + self._size(text)
            if left + size > end and left > MARGIN:
                left, row = MARGIN, row + 1
            if row == rows:
                left, row, key, _ = placed.pop()
                more = f"{len(self.keys) - len(placed)} more"
                return [*placed, (left, row, Key(more, "muted", ""), more)]
            placed.append((left, row, key, text))
            left += size + 11
        return placed

    @cached_property
    def _top(self) -> float:
        rows = self._legend[-1][1] + 1 if self._legend else int(bool(self.title))
        return MARGIN + (rows * (self._line + 1) + GAP) * bool(rows)

    @cached_property
    def _y_label(self) -> list[str]:
        return self._wrap(self.y.label, self._turned_room)

    @cached_property
    def _scale_label(self) -> list[str]:
        return self._wrap(self.scale_label, self._turned_room)

    @property
    def _turned_room(self) -> float:
        return self.height - self._top - MARGIN

    @cached_property
    def _x_label(self) -> list[str]:
        return [] if self.x.hidden else self._wrap(self.x.label, self.width - 2 * MARGIN)

    @cached_property
    def _y_ticks(self) -> list[tuple[float, str]]:
        room = self.height - self._top - 2.5 * self._line
        most = room / (self._line * (0.85 if self.y.names else 1.7))
        ticks = self.y.ticks(self.y_span, max(2, int(most)))
        widest = self.width * (0.3 if self.scale else 0.42)
        return [(place, self._fit(text, widest)) for place, text in ticks]

    @cached_property
    def _scale_ticks(self) -> list[tuple[float, str]]:
        if not self.scale:
            return []
        low, high = self.scale.low, self.scale.high
        return [(share, number_text(low + share * (high - low), 3)) for share in (0, 0.5, 1)]

    @cached_property
    def _sides(self) -> tuple[float, float]:
        """The room that is taken to the left and to the right of the marks."""
        left = right = MARGIN
        if not self.y.hidden:
            left += max((self._size(text) for _, text in self._y_ticks), default=0) + GAP
            left += (self._line * len(self._y_label) + 2) * bool(self._y_label)
        if self.scale:
            widest = max(self._size(text) for _, text in self._scale_ticks)
            right += 8 + BAR + GAP + widest + self._line * max(1, len(self._scale_label))
        elif not self.x.hidden:
            right += 4
        return left, right

    @cached_property
    def _x_ticks(self) -> tuple[list[tuple[float, str]], bool]:
        """The ticks, and whether their texts must slant."""
        room = max(1.0, self.width - sum(self._sides))
        if self.square:
            tall = self.height - self._top - 2.5 * self._line
            room = max(1.0, min(room, tall * self._aspect))
        ticks = self.x.ticks(self.x_span, max(2, int(room / (self._line if self.x.names else 50))))
        widest = max((self._size(text) for _, text in ticks), default=0) + 6
        if widest * len(ticks) <= room:
            return ticks, False
        if not self.x.names or widest < 2.6 * self._line:
            return self.x.ticks(self.x_span, max(1, int(room / widest))), False
        return [(place, self._fit(text, self.height * 0.32)) for place, text in ticks], True

    @property
    def _aspect(self) -> float:
        return (self.x_span[1] - self.x_span[0]) / (self.y_span[1] - self.y_span[0])

    @cached_property
    def _x_ticks_height(self) -> float:
        ticks, slanted = self._x_ticks
        longest = max((self._size(text) for _, text in ticks), default=0)
        return (self._line + 3 + 0.64 * longest * slanted) * bool(ticks)

    @cached_property
    def area(self) -> QRectF:
        """Where the marks go."""
        bottom = self._x_ticks_height + self._line * len(self._x_label)
        left, top = self._sides[0], self._top
        width = max(1.0, self.width - sum(self._sides))
        height = max(1.0, self.height - top - bottom - MARGIN + 3 * bool(bottom))
        if self.square:
            fitted = min(width, height * self._aspect)
            left, top = left + (width - fitted) / 2, top + (height - fitted / self._aspect) / 2
            width, height = max(1.0, fitted), max(1.0, fitted / self._aspect)
        return QRectF(round(left), round(top), round(width), round(height))

    def across(self, x: Any) -> Any:
        """The distance from the left edge of a position on the x axis, or of an array of them."""
        share = (x - self.x_span[0]) / (self.x_span[1] - self.x_span[0])
        return self.area.left() + self.area.width() * (1 - share if self.x.reverse else share)

    def down(self, y: Any) -> Any:
        share = (y - self.y_span[0]) / (self.y_span[1] - self.y_span[0])
        return self.area.top() + self.area.height() * (share if self.y.reverse else 1 - share)

    def pixel(self, x: float, y: float) -> QPointF:
        """Where a pair of positions along the axes lies in the widget."""
        return QPointF(self.across(x), self.down(y))

    def pixels_of(self, x: Array, y: Array) -> tuple[Array, Array]:
        """The same for values. Qt loses lines that end astronomically far away, so none does."""
        across, down = self.across(self.x.position(x)), self.down(self.y.position(y))
        return across.clip(-FAR, FAR), down.clip(-FAR, FAR)

    def pixel_of(self, x: float, y: float) -> QPointF:
        across, down = self.pixels_of(np.array([x], float), np.array([y], float))
        return QPointF(across[0], down[0])

    def positions(self, pixel: QPointF) -> tuple[float, float]:
        """The reverse of `pixel`."""
        across = (pixel.x() - self.area.left()) / self.area.width()
        down = (pixel.y() - self.area.top()) / self.area.height()
        across, up = 1 - across if self.x.reverse else across, down if self.y.reverse else 1 - down
        (left, right), (low, high) = self.x_span, self.y_span
        return left + across * (right - left), low + up * (high - low)

    def paint(self, painter: QPainter) -> None:
        painter.save()
        painter.fillRect(QRectF(0, 0, self.width, self.height), colour("surface"))
        painter.setFont(self.font)
        if not self.x.hidden:
            self._paint_x(painter)
        if not self.y.hidden:
            self._paint_y(painter)
        if not (self.x.hidden or self.y.hidden):
            painter.setPen(colour("border"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(self.area.adjusted(-1, -1, 0, 0))
        if self.scale:
            self._paint_scale(painter, self.scale)
        self._paint_header(painter)
        painter.restore()

    def _paint_x(self, painter: QPainter) -> None:
        area, (ticks, slanted) = self.area, self._x_ticks
        free_from = -self.width
        for place, text in ticks:
            x = self.across(place)
            if self.grid and not self.x.names:
                painter.setPen(colour("border", 0.45))
                painter.drawLine(QLineF(round(x), area.top(), round(x), area.bottom()))
            painter.setPen(colour("muted"))
            half = self._line * 0.45 if slanted else self._size(text) / 2
            if x - half < free_from and not self.x.reverse:
                continue
            free_from = x + half
            if slanted:
                _write_turned(painter, x + 2, area.bottom() + 7, text, SLANT, RIGHT)
            else:
                x = min(x, self.width - half - 2)
                write(painter, x, area.bottom() + 3 + self._line / 2, text, CENTRE)
        painter.setPen(colour("muted"))
        for row, text in enumerate(self._x_label):
            half = self._size(text) / 2
            x = max(min(area.center().x(), self.width - MARGIN - half), MARGIN + half)
            y = area.bottom() + self._x_ticks_height + (row + 0.5) * self._line
            write(painter, x, y, text, CENTRE)

    def _paint_y(self, painter: QPainter) -> None:
        area, last = self.area, -self.height
        for place, text in self._y_ticks:
            y = self.down(place)
            if self.grid and not self.y.names:
                painter.setPen(colour("border", 0.45))
                painter.drawLine(QLineF(area.left(), round(y), area.right(), round(y)))
            if abs(y - last) >= self._line * 0.75:
                painter.setPen(colour("muted"))
                write(painter, area.left() - GAP, y, text, RIGHT)
                last = y
        painter.setPen(colour("muted"))
        self._write_upwards(painter, area.left() - self._sides[0] + MARGIN - 2, self._y_label)

    def _write_upwards(self, painter: QPainter, left: float, lines: list[str]) -> None:
        """Level with the marks' middle, or as near as keeps the lines clear of the legend."""
        half = max(map(self._size, lines), default=0) / 2
        y = max(min(self.area.center().y(), self.height - 2 - half), self._top - GAP + half)
        for row, text in enumerate(lines):
            _write_turned(painter, left + (row + 0.5) * self._line, y, text, 90, CENTRE)

    def _paint_scale(self, painter: QPainter, scale: Scale) -> None:
        height = max(self.area.height(), min(4 * self._line, self.height - self._top))
        bar = QRectF(self.area.right() + 8, round(self.area.center().y() - height / 2), BAR, height)
        gradient = QLinearGradient(bar.bottomLeft(), bar.topLeft())
        for share in (0, 0.5, 1):
            gradient.setColorAt(share, scale.shade(int(share * (SHADES - 1))))
        painter.setPen(colour("border"))
        painter.setBrush(gradient)
        painter.drawRect(bar.adjusted(0, -1, 0, 0))
        painter.setPen(colour("muted"))
        inset = self._line / 3
        for share, text in self._scale_ticks:
            y = bar.bottom() - inset - share * (bar.height() - 2 * inset)
            write(painter, bar.right() + GAP, y, text)
        right = self.area.right() + self._sides[1] - MARGIN + 2
        self._write_upwards(painter, right - self._line * len(self._scale_label), self._scale_label)

    def _paint_header(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        middle = MARGIN - 2 + self._line / 2
        for left, row, key, text in self._legend:
            y = middle + row * (self._line + 1)
            _paint_swatch(painter, left, y, key)
            painter.setPen(colour("text" if key.shape else "muted"))
            write(painter, left + SWATCH + GAP, y, text)
        painter.setPen(colour("text"))
        painter.setFont(self._bold)
        room = int(self.width - 2 * MARGIN)
        title = painter.fontMetrics().elidedText(self.title, Qt.TextElideMode.ElideRight, room)
        write(painter, MARGIN, middle, title)


def _write_turned(
    painter: QPainter, x: float, y: float, text: str, angle: float, anchor: float
) -> None:
    painter.save()
    painter.translate(x, y)
    painter.rotate(-angle)
    write(painter, 0, 0, text, anchor)
    painter.restore()


def _paint_swatch(painter: QPainter, left: float, y: float, key: Key) -> None:
    ink, centre = colour(key.colour, key.opacity), QPointF(left + SWATCH - 5, y)
    painter.setPen(QPen(ink, 1.5) if key.shape == "ring" else Qt.PenStyle.NoPen)
    painter.setBrush(Qt.BrushStyle.NoBrush if key.shape == "ring" else ink)
    if key.shape in ("dot", "ring"):
        painter.drawEllipse(centre, 3.5, 3.5)
    elif key.shape == "block":
        painter.drawRoundedRect(QRectF(centre.x() - 5, y - 5, 10, 10), 2, 2)
    elif key.shape:
        stops = (0, 6, 10, SWATCH) if key.shape == "dashed" else (0, SWATCH)
        for start, stop in list(pairwise(stops))[::2]:
            painter.drawRect(QRectF(left + start, round(y) - 1, stop - start, 2))
