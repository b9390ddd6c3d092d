"""Marks as pyqtgraph items. However large a mark is, only about a pixel's worth of it is drawn.

Items are placed in pixels, not in the data's units, so pens keep their width in saved drawings.
"""

from math import ceil, floor
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QImage, QPainter, QPen, QPixmap, QTransform
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsPixmapItem

from layerloom.engine.ops import Array
from layerloom.gui.plots.colours import SHADES, class_pixels, colour
from layerloom.gui.plots.frame import CENTRE, LEFT, RIGHT, Frame, Key, write
from layerloom.gui.plots.marks import Band, Bars, Guide, Image, Line, Mark, Points, Text

MOST_POINTS = 10_000


class _SmoothPath(QGraphicsPathItem):
    def paint(self, painter: QPainter, *rest: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        super().paint(painter, *rest)


def new_item(mark: Mark) -> Any:
    """None for the marks that `paint_words` draws."""
    match mark:
        case Line():
            return pg.PlotCurveItem(antialias=True)
        case Points():
            return pg.ScatterPlotItem()
        case Bars():
            return QGraphicsPathItem()
        case Band():
            return _SmoothPath()
        case Image():
            item = QGraphicsPixmapItem()
            item.setShapeMode(QGraphicsPixmapItem.ShapeMode.BoundingRectShape)
            return item
    return None


def update_item(item: Any, mark: Mark, frame: Frame) -> None:
    match mark:
        case Line():
            _update_line(item, mark, frame)
        case Points():
            _update_points(item, mark, frame)
        case Bars():
            _update_bars(item, mark, frame)
        case Band():
            x, y = frame.pixels_of(np.r_[mark.x, mark.x[::-1]], np.r_[mark.y, mark.high[::-1]])
            known = np.isfinite(x + y)
            _fill(item, pg.arrayToQPath(x[known], y[known]), colour(mark.colour, mark.opacity))
        case Image():
            _update_image(item, mark, frame)


def key_of(mark: Mark) -> Key | None:
    if isinstance(mark, Guide | Text | Image) or not mark.name:
        return None
    if isinstance(mark, Line):
        shape = "dashed" if mark.dashed else "line"
        return Key(mark.name, mark.colour, shape, 0.4 if mark.faint else 1)
    if isinstance(mark, Points):
        return Key(mark.name, mark.colour, "ring" if mark.hollow else "dot")
    return Key(mark.name, mark.colour, "block", mark.opacity if isinstance(mark, Band) else 1)


def thinned(x: Array, y: Array, runs: int) -> tuple[Array, Array]:
    """The ends, and the lowest and highest point of each of some runs, so no spike is lost."""
    length = len(y) // runs
    if length < 3:
        return x, y
    whole = y[: len(y) // length * length].reshape(-1, length)
    starts = np.arange(len(whole)) * length
    rest = np.arange(whole.size, len(y))
    if len(rest):
        rest = rest[[y[rest].argmin(), y[rest].argmax()]]
    picks = [starts + whole.argmin(axis=1), starts + whole.argmax(axis=1), rest, [0, len(y) - 1]]
    kept = np.unique(np.concatenate(picks))
    return x[kept], y[kept]


def _update_line(item: Any, line: Line, frame: Frame) -> None:
    x, y, pixels = line.x, line.y, int(frame.area.width())
    if len(x) > pixels and (x[1:] >= x[:-1]).all():
        first, last = np.searchsorted(x, [frame.x.value(end) for end in frame.x_span])
        seen = slice(max(0, first - 1), last + 1)
        x, y = x[seen], y[seen]
        if len(x):
            ends = frame.x.position(x[[0, -1]])
            share = np.fmin(1, (ends[1] - ends[0]) / (frame.x_span[1] - frame.x_span[0]))
            x, y = thinned(x, y, max(1, int(pixels * share / 2)))
    x, y = frame.pixels_of(x, y)
    pen = QPen(colour(line.colour, 0.4 if line.faint else 1), 1 if line.faint else 1.8)
    if line.dashed:
        pen.setDashPattern([3.0, 2.5])
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    # Qt strokes a wide path very slowly, and separate segments quickly. Dashes need the path.
    item.setSegmentedLineMode("off" if line.dashed else "on")
    whole = bool(np.isfinite(x + y).all())
    item.setData(
        x, y, pen=pen, antialias=True, connect="all" if whole else "finite", skipFiniteCheck=whole
    )


def _update_points(item: Any, points: Points, frame: Frame) -> None:
    x, y = frame.pixels_of(points.x, points.y)
    kept = np.flatnonzero(np.isfinite(x + y))
    kept = kept[:: max(1, ceil(len(kept) / MOST_POINTS))]
    ink = colour(points.colour, points.opacity)
    if points.shaded:  # Below, an outline's width is a share of its symbol's size.
        values, scale = points.shaded
        brushes = [QBrush(scale.shade(place)) for place in range(4, SHADES, 8)]
        pen = QPen(colour("text", 0.55), 0.8 / points.size)
        brush = [brushes[place // 8] for place in scale.places(values[kept]).tolist()]
    elif points.hollow:
        pen, brush = QPen(ink, 1.3 / points.size), pg.mkBrush(colour("surface", points.opacity))
    else:
        pen, brush = (
            QPen(colour("surface", 0.8 * points.opacity), 0.7 / points.size),
            pg.mkBrush(ink),
        )
    item.setData(
        x[kept], y[kept], size=points.size, symbol=points.symbol, pen=pen, brush=brush,
        antialias=True,
    )  # fmt: skip


def _update_bars(item: Any, bars: Bars, frame: Frame) -> None:
    axis, span = (frame.x, frame.x_span) if bars.horizontal else (frame.y, frame.y_span)
    base = axis.value(span[0]) if axis.log else 0.0
    tops = np.where(np.isnan(axis.position(bars.values)), base, bars.values)
    along = (bars.places[:, None] + np.array([-0.5, -0.5, 0.5, 0.5]) * bars.width).ravel()
    across = np.where(np.array([False, True, True, False]), tops[:, None], base).ravel()
    corners = frame.pixels_of(across, along) if bars.horizontal else frame.pixels_of(along, across)
    joined = np.tile([1, 1, 1, 0], len(tops))
    _fill(item, pg.arrayToQPath(*corners, connect=joined), colour(bars.colour))


def _fill(item: QGraphicsPathItem, path: Any, brush: Any) -> None:
    item.setPen(QPen(Qt.PenStyle.NoPen))
    item.setBrush(brush)
    item.setPath(path)


def _update_image(item: QGraphicsPixmapItem, image: Image, frame: Frame) -> None:
    (rows, top, tall), (columns, left, wide) = (
        _cells_in_view(image.values.shape[0], image.edges[1], frame.y_span, frame.area.height()),
        _cells_in_view(image.values.shape[1], image.edges[0], frame.x_span, frame.area.width()),
    )
    values = image.values[rows, columns]
    if not values.size:
        item.setPixmap(QPixmap())
        return
    if image.scale:
        pixels = image.scale.shades().view(np.uint32).ravel().take(image.scale.places(values))
        form = QImage.Format.Format_RGBA8888
    else:
        values = class_pixels(values) if image.classes else values
        pixels, form = np.ascontiguousarray(values, np.uint8), QImage.Format.Format_RGB888
    height, width = values.shape[:2]
    picture = QImage(pixels.data, width, height, pixels.strides[0], form)
    item.setPixmap(QPixmap.fromImage(picture))
    corner = frame.pixel(left, top)
    size = frame.pixel(left + wide, top + tall) - corner
    item.setTransform(QTransform(size.x() / width, 0, 0, size.y() / height, corner.x(), corner.y()))
    modes = Qt.TransformationMode
    item.setTransformationMode(
        modes.SmoothTransformation if image.smooth else modes.FastTransformation
    )
    item.setOpacity(image.opacity)


def _cells_in_view(
    count: int, edges: tuple[float, float], span: tuple[float, float], pixels: float
) -> tuple[slice, float, float]:
    """The cells to draw along one axis, where they start, and how far they reach."""
    cell = (edges[1] - edges[0]) / count
    first = min(count, max(0, floor((span[0] - edges[0]) / cell)))
    last = max(first, min(count, ceil((span[1] - edges[0]) / cell)))
    stride = max(1, int((last - first) / pixels))
    return slice(first, last, stride), edges[0] + first * cell, (last - first) * cell


def paint_words(painter: QPainter, mark: Mark, frame: Frame) -> None:
    """Draw what keeps its size in pixels: guides, texts and error bars."""

    pixel = frame.pixel_of
    if isinstance(mark, Text):
        at = pixel(mark.x, mark.y) + QPointF(*mark.offset)
        painter.setPen(colour(mark.colour))
        write(painter, at.x(), at.y(), mark.text, CENTRE)
    elif isinstance(mark, Guide):
        _paint_guide(painter, mark, pixel(mark.x or 0, mark.y or 0), frame.area)
    elif isinstance(mark, Bars) and mark.ends is not None:
        painter.setPen(QPen(colour("text"), 1))
        cap = QPointF(0, 3) if mark.horizontal else QPointF(3, 0)
        for place, *values in zip(mark.places, *mark.ends, strict=True):
            if np.isfinite(values).all():
                a, b = (pixel(v, place) if mark.horizontal else pixel(place, v) for v in values)
                lines = [QLineF(a, b), QLineF(a - cap, a + cap), QLineF(b - cap, b + cap)]
                painter.drawLines(lines)


def _paint_guide(painter: QPainter, guide: Guide, at: QPointF, area: QRectF) -> None:
    if not np.isfinite(at.y() if guide.x is None else at.x()):
        return
    dotted = QPen(colour(guide.colour), 1, Qt.PenStyle.DotLine)
    painter.setPen(QPen(colour(guide.colour, 0.6)) if guide.solid else dotted)
    if guide.x is None:
        painter.drawLine(QLineF(area.left(), at.y(), area.right(), at.y()))
        above = at.y() - area.top() > 16
        write(painter, area.right() - 4, at.y() + (-8 if above else 8), guide.text, RIGHT)
    else:
        painter.drawLine(QLineF(at.x(), area.top(), at.x(), area.bottom()))
        side = RIGHT if at.x() > area.center().x() and not guide.after else LEFT
        width = painter.fontMetrics().horizontalAdvance(guide.text) + 4
        backing = QRectF(at.x() + (-2 - width if side else 2), area.top() + 2, width, 14)
        if guide.text:
            painter.fillRect(backing, colour("surface", 0.85))
            write(painter, backing.center().x(), backing.center().y(), guide.text, CENTRE)
