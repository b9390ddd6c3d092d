"""The small drawings on the samples' cards.

Generated samples are drawn from their own points. The others get an emblem, since loading them
would slow the start.
"""

from collections.abc import Callable
from functools import cache, partial
from math import cos, sin

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPainter, QPainterPath, QPen

from layerloom.data import samples
from layerloom.engine.ops import Array
from layerloom.gui.theme import theme

DOTS = 260
GLYPHS = (
    " ### |#   #|    #|  ## |    #|#   #| ### ",
    "#####|    #|   # |   # |  #  |  #  |  #  ",
)


def draw_preview(painter: QPainter, box: QRectF, name: str) -> None:
    """Each drawing fills -1 to 1 from top to bottom, and -1.4 to 1.4 across."""
    painter.save()
    painter.translate(box.center())
    scale = min(box.height() / 2, box.width() / 2.8)
    painter.scale(scale, scale)
    painter.setPen(Qt.PenStyle.NoPen)
    PREVIEWS[name](painter)
    painter.restore()


def _colour(number: int, opacity: float = 1.0) -> QColor:
    colour = QColor(theme.colours.series[number])
    colour.setAlphaF(opacity)
    return colour


def _pen(number: int, width: float, opacity: float = 1.0) -> QPen:
    round_ends = (Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
    return QPen(_colour(number, opacity), width, *round_ends)


def _points(x: Array, y: Array, across: float, up: float = 0.92) -> list[QPointF]:
    x, y = (2 * (values - values.min()) / np.ptp(values) - 1 for values in (x, y))
    return [QPointF(a, b) for a, b in zip((across * x).tolist(), (-up * y).tolist(), strict=True)]


def _dots(painter: QPainter, points: list[QPointF], number: int, opacity: float) -> None:
    painter.setBrush(_colour(number, opacity))
    for point in points:
        painter.drawEllipse(point, 0.042, 0.042)


@cache
def _classes(make: Callable[[], samples.Columns], across: float) -> list[list[QPointF]]:
    x, y, names = (values[:DOTS] for values in make().values())
    points = _points(x, y, across)
    chosen = (np.flatnonzero(names == name) for name in sorted(set(names.tolist())))
    return [[points[row] for row in rows] for rows in chosen]


def _plane(make: Callable[[], samples.Columns], across: float, painter: QPainter) -> None:
    for number, dots in enumerate(_classes(make, across)):
        _dots(painter, dots, number, 0.85)


def _curve(painter: QPainter) -> None:
    x, y = (values[:110] for values in samples.curve().values())
    line = np.linspace(x.min(), x.max(), 60)
    points = _points(np.append(x, line), np.append(y, samples.wave(line)), 1.3, 0.85)
    _dots(painter, points[: len(x)], 0, 0.7)
    painter.setPen(_pen(1, 0.055))
    painter.drawPolyline(points[len(x) :])


def _sales(painter: QPainter) -> None:
    sales = samples.monthly_sales()["sales"][:48]
    points = _points(np.arange(len(sales)), sales, 1.3, 0.7)
    for number, part in enumerate((points[:36], points[35:])):
        painter.setPen(_pen(number, 0.06))
        painter.drawPolyline(part)


def _iris(painter: QPainter) -> None:
    for number, (x, y, size) in enumerate(
        ((-0.85, 0.3, 0.5), (0, -0.28, 0.66), (0.86, 0.36, 0.54))
    ):
        painter.save()
        painter.translate(x, y)
        for petal in range(6):
            length = size * (1 if petal % 2 else 0.72)
            painter.setBrush(_colour(number, 0.85 if petal % 2 else 0.45))
            painter.drawEllipse(QRectF(-0.2 * length, 0.06, 0.4 * length, length))
            painter.rotate(60)
        painter.restore()


def _wine(painter: QPainter) -> None:
    for row, count in enumerate((4, 3, 2, 1)):
        for place in range(count):
            painter.setBrush(_colour(3, 0.95 - 0.2 * ((row + 2 * place) % 3)))
            centre = QPointF(0.42 * (place - (count - 1) / 2), 0.36 * row - 0.36)
            painter.drawEllipse(centre, 0.195, 0.195)
    leaf = QPainterPath(QPointF(0, -0.6))
    leaf.quadTo(0.1, -1.08, 0.62, -0.92)
    leaf.quadTo(0.45, -0.55, 0, -0.6)
    painter.fillPath(leaf, _colour(2, 0.85))


def _cells(painter: QPainter) -> None:
    cells = ((-0.95, -0.4, 0), (-0.35, -0.55, 0), (-0.95, 0.3, 0), (-0.33, 0.12, 0), (0.6, -0.4, 1))
    for x, y, number in (*cells, (0.55, 0.48, 1)):
        turns = np.linspace(0, 2 * np.pi, 40).tolist()
        radii = [0.4 + 0.045 * sin(5 * turn + 9 * y) if number else 0.27 for turn in turns]
        edge = [QPointF(x + r * cos(t), y + r * sin(t)) for r, t in zip(radii, turns, strict=True)]
        painter.setBrush(_colour(number, 0.3))
        painter.drawPolygon(edge)
        painter.setBrush(_colour(number, 0.9))
        painter.drawEllipse(QPointF(x + 0.04, y), 0.1 + 0.08 * number, 0.1 + 0.06 * number)


def _trend(painter: QPainter) -> None:
    x, scatter = np.random.default_rng(1).uniform(-1, 1, (2, 70))
    _dots(painter, _points(x, x + 0.7 * scatter, 1.2, 0.85), 0, 0.7)
    painter.setPen(_pen(1, 0.055))
    painter.drawLine(QPointF(-1.25, 0.58), QPointF(1.25, -0.58))


def _digits(painter: QPainter) -> None:
    side = 0.215
    for number, glyph in enumerate(GLYPHS):
        for row, line in enumerate(glyph.split("|")):
            for column, mark in enumerate(line):
                ink = 0.95 - 0.15 * ((row * 2 + column) % 3) if mark == "#" else 0.07
                corner = (side * (column + 6 * number - 5.5), side * (row - 3.5))
                painter.fillRect(QRectF(*corner, 0.9 * side, 0.9 * side), _colour(number, ink))


def _sums(painter: QPainter) -> None:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPixelSize(32)
    font.setWeight(QFont.Weight.DemiBold)
    painter.setFont(font)
    painter.scale(0.0112, 0.0112)
    for row, text in enumerate(("17 + 12 = 29", " 6 + 15 = 21", " 9 +  4 = ? ")):
        painter.setPen(_colour(row // 2, (0.5, 0.9, 1)[row]))
        painter.drawText(QRectF(-150, 48 * row - 72, 300, 48), Qt.AlignmentFlag.AlignCenter, text)


def _handwriting(painter: QPainter) -> None:
    two, six = QPainterPath(QPointF(-0.95, -0.35)), QPainterPath(QPointF(0.85, -0.68))
    two.cubicTo(-0.7, -0.95, 0.15, -0.65, -0.5, 0.15)
    two.cubicTo(-1.1, 0.9, -1.2, 0.2, -0.15, 0.58)
    six.cubicTo(0.1, -0.2, 0.15, 0.75, 0.7, 0.6)
    six.cubicTo(1.2, 0.4, 1.0, -0.25, 0.42, 0.22)
    for number, stroke in enumerate((two, six)):
        painter.strokePath(stroke, _pen(number, 0.15))


def _clothes(painter: QPainter) -> None:
    shirt = ((0, -0.48), (0.18, -0.62), (0.48, -0.54), (0.74, -0.16), (0.5, -0.02), (0.4, -0.16))
    trousers = ((0, -0.68), (0.3, -0.68), (0.42, 0.72), (0.12, 0.72), (0, -0.2))
    halves = ((-0.55, (*shirt, (0.4, 0.62), (0, 0.62))), (0.85, trousers))
    for number, (middle, half) in enumerate(halves):
        outline = [*half, *((-x, y) for x, y in reversed(half))]
        painter.setBrush(_colour(number, 0.85))
        painter.drawPolygon([QPointF(middle + x, y) for x, y in outline])


PREVIEWS: dict[str, Callable[[QPainter], None]] = {
    "moons": partial(_plane, samples.moons, 1.3),
    "circles": partial(_plane, samples.circles, 0.92),
    "xor": partial(_plane, samples.xor, 0.92),
    "spirals": partial(_plane, samples.spirals, 0.98),
    "blobs": partial(_plane, samples.blobs, 1.05),
    "curve": _curve,
    "iris": _iris,
    "wine": _wine,
    "breast_cancer": _cells,
    "diabetes": _trend,
    "digits": _digits,
    "sales": _sales,
    "sums": _sums,
    "mnist": _handwriting,
    "fashion-mnist": _clothes,
}
