"""How nodes are drawn, on the canvas and in exported diagrams."""

from functools import cache, lru_cache

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import (
    QGraphicsRectItem,
    QStyleOptionGraphicsItem,
    QWidget,
)

from layerloom.gui.editor.faces import Face, count_text
from layerloom.gui.style import mix
from layerloom.gui.theme import Colours
from layerloom.network.layout import HEIGHT, WIDTH
from layerloom.network.routing import input_point, output_point

BODY = QRectF(0.5, 0.5, WIDTH - 1, HEIGHT - 1)
TEXT = QRectF(9, 0, WIDTH - 18, HEIGHT)
HEADER = 21
ROUNDING = 6
PORT_RADIUS = 4
SMALLEST_TEXT_ZOOM = 0.4
FAMILIES = ("Basic", "Convolution", "Pooling", "Normalisation", "Sequence", "Merge", "Shape")
"""In the order of the theme's series colours. Other families share the last colour."""

Align = Qt.AlignmentFlag


def family_colour(family: str, colours: Colours, is_block: bool = False) -> str:
    if not family:
        return colours.accent if is_block else colours.muted
    return colours.series[FAMILIES.index(family) if family in FAMILIES else -1]


@cache
def font(size: int, bold: bool = False) -> QFont:
    result = QFont()
    result.setPixelSize(size)
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    result.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # It is zoomed.
    return result


@lru_cache(4096)
def text_width(text: str, size: int, bold: bool = False) -> float:
    return QFontMetricsF(font(size, bold)).horizontalAdvance(text)


def paint_tile(painter: QPainter, face: Face, colours: Colours, selected: bool) -> None:
    """A node from so far away that no text could be read."""
    alarm = colours.fault if face.fault else colours.warning if face.hint else ""
    colour = QColor(alarm or family_colour(face.family, colours, face.is_block))
    colour.setAlphaF(1 if alarm else 0.5)
    painter.setPen(QPen(QColor(colours.accent), 8) if selected else Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(BODY, ROUNDING, ROUNDING)


def paint_node(painter: QPainter, face: Face, colours: Colours, selected: bool = False) -> None:
    tint = family_colour(face.family, colours, face.is_block)
    alarm = colours.fault if face.fault else colours.warning if face.hint else ""
    edge = colours.accent if selected else alarm or mix(colours.border, tint, 0.45)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(QColor(colours.surface))
    if face.is_block:
        painter.setPen(QPen(QColor(mix(colours.border, tint, 0.45)), 1))
        painter.drawRoundedRect(BODY.translated(3, 3), ROUNDING, ROUNDING)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.drawRoundedRect(BODY, ROUNDING, ROUNDING)
    painter.setBrush(QColor(mix(colours.surface, tint, 0.22)))
    painter.drawRoundedRect(QRectF(BODY.x(), BODY.y(), BODY.width(), HEADER), ROUNDING, ROUNDING)
    painter.drawRect(QRectF(BODY.x(), BODY.y() + HEADER / 2, BODY.width(), HEADER / 2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(edge), 2 if selected else 1.4 if alarm else 1))
    painter.drawRoundedRect(BODY, ROUNDING, ROUNDING)
    _paint_ports(painter, face, colours)
    _paint_words(painter, face, colours, alarm)


def _paint_ports(painter: QPainter, face: Face, colours: Colours) -> None:
    ports = [(input_point((0, 0), n, len(face.wired)), wired) for n, wired in enumerate(face.wired)]
    for point, sound in ports + [(output_point((0, 0)), True)] * face.has_output:
        painter.setPen(
            QPen(QColor(colours.surface if sound else colours.fault), 1 if sound else 1.6)
        )
        painter.setBrush(QColor(colours.muted if sound else colours.surface))
        painter.drawEllipse(QPointF(*point), PORT_RADIUS, PORT_RADIUS)


def _paint_words(painter: QPainter, face: Face, colours: Colours, alarm: str) -> None:
    def write(
        text: str, top: float, size: int, colour: str, bold: bool = False, spare: float = 0
    ) -> None:
        room = TEXT.width() - spare
        while size > 9 and text_width(text, size, bold) > room:
            size -= 1
        text = QFontMetricsF(font(size, bold)).elidedText(text, Qt.TextElideMode.ElideRight, room)
        painter.setFont(font(size, bold))
        painter.setPen(QColor(colour))
        painter.drawText(QRectF(TEXT.x(), top, room + 2, 16), Align.AlignVCenter, text)

    write(face.name, 3, 12, colours.text, bold=True, spare=15 if alarm or face.frozen else 0)
    if alarm:
        _paint_badge(painter, alarm, colours, is_fault=bool(face.fault))
    elif face.frozen:
        _paint_lock(painter, colours)
    if face.caption:
        write(face.caption, 23, 11, colours.text)
    top = 38 if face.caption else 30
    if face.fault:
        write("Needs a wire" if not all(face.wired) else face.fault, top, 10, colours.fault)
        return
    shape = f"→ {face.shape}" if face.shape and "×" not in face.shape else face.shape
    size, weights = 10, ""
    if face.weights:
        count = count_text(face.weights)
        words = f"{count} weight{'s' * (face.weights > 1)}"
        fitting = (n for n in (10, 9) if text_width(f"{shape} {words}", n) <= TEXT.width())
        size, weights = next(((n, words) for n in fitting), (10, f"{count} w"))
        painter.setFont(font(size))
        painter.setPen(QColor(colours.muted))
        painter.drawText(
            QRectF(TEXT.x(), top, TEXT.width(), 16), Align.AlignVCenter | Align.AlignRight, weights
        )
    write(shape or "no shape yet", top, size, colours.muted, spare=text_width(weights, size))


def _paint_badge(painter: QPainter, colour: str, colours: Colours, is_fault: bool) -> None:
    """A disc for a fault and a triangle for a hint, so that colour is not the only sign."""
    x, y = WIDTH - 13, 11
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    if is_fault:
        painter.drawEllipse(QPointF(x, y), 6.5, 6.5)
    else:
        painter.drawPolygon([QPointF(x, y - 7.5), QPointF(x + 7.5, y + 6), QPointF(x - 7.5, y + 6)])
    painter.setPen(QPen(QColor(colours.surface), 1.6, c=Qt.PenCapStyle.RoundCap))
    painter.drawLine(QLineF(x, y - 3, x, y + 0.6))
    painter.drawPoint(QPointF(x, y + 3.4))


def _paint_lock(painter: QPainter, colours: Colours) -> None:
    x, y = WIDTH - 13, 11
    painter.setPen(QPen(QColor(colours.muted), 1.3))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(QRectF(x - 2.5, y - 5, 5, 8), 2.5, 2.5)
    painter.fillRect(QRectF(x - 4.5, y - 1, 9, 6.5), QColor(colours.muted))


class NodeItem(QGraphicsRectItem):
    """Its bounds are a plain rectangle's, so that Qt calls Python only to repaint it."""

    def __init__(self, face: Face, colours: Colours) -> None:
        super().__init__(BODY.adjusted(-6, -4, 6, 5))
        self.look = face, colours, False
        self.setZValue(1)

    @property
    def face(self) -> Face:
        return self.look[0]

    def dress(self, face: Face, colours: Colours, selected: bool) -> None:
        if (face, colours, selected) != self.look:
            self.look = face, colours, selected
            self.setZValue(1 + selected)
            self.update()

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        zoom = option.levelOfDetailFromTransform(painter.worldTransform())
        (paint_node if zoom >= SMALLEST_TEXT_ZOOM else paint_tile)(painter, *self.look)
