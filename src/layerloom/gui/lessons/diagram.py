"""Neurons with their numbers written in them, and the wires between."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from layerloom.gui.plots.colours import colour
from layerloom.gui.plots.frame import CENTRE, LEFT, RIGHT, write


@dataclass(frozen=True, eq=False)
class Box:
    """`x` and `y` run from 0 to 1, from the top left."""

    x: float
    y: float
    text: str = ""
    ink: str = "muted"
    lit: bool = False
    """Tinted with its ink."""
    marked: bool = False
    """Ringed heavily."""
    left: str = ""
    right: str = ""
    above: str = ""
    """Names to write beside it."""
    bare: bool = False
    """Only its words are drawn."""


@dataclass(frozen=True, eq=False)
class Wire:
    start: Box
    end: Box
    ink: str = "muted"
    width: float = 1.5
    opacity: float = 1.0
    text: str = ""
    key: object = None
    """What a click on it reports. None cannot be clicked."""


class Diagram(QWidget):
    wire_clicked = Signal(object)

    def __init__(self, name: str, box_size: tuple[float, float]) -> None:
        super().__init__()
        self._box_size = box_size
        self.boxes: Sequence[Box] = ()
        self.wires: Sequence[Wire] = ()
        self._left = self._right = self._columns = 1
        self.setAccessibleName(name)
        self.setMinimumSize(330, 150)
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def draw(self, boxes: Sequence[Box], wires: Sequence[Wire], widest_right: str = "") -> None:
        """`widest_right` keeps room for a name that comes and goes, so that nothing jumps."""
        self.boxes, self.wires = boxes, wires
        size = self.fontMetrics().horizontalAdvance
        self._left = max(size(box.left) for box in boxes) + 9
        self._right = max(map(size, [widest_right, *(box.right for box in boxes)])) + 9
        self._columns = len({box.x for box in boxes})
        self.update()

    def _margins(self) -> tuple[float, float]:
        return min(self._left, 0.25 * self.width()), min(self._right, 0.18 * self.width())

    def area_of(self, box: Box) -> QRectF:
        (left, right), (wide, tall) = self._margins(), self._box_size
        room, top = self.width() - left - right, self.fontMetrics().height() + 8
        wide = min(wide, 0.7 * room / self._columns)
        x, y = left + box.x * (room - wide), top + box.y * (self.height() - top - tall - 3)
        return QRectF(x, y, wide, tall)

    def line_of(self, wire: Wire) -> QLineF:
        a, b = self.area_of(wire.start), self.area_of(wire.end)
        return QLineF(a.right(), a.center().y(), b.left(), b.center().y())

    def _wire_at(self, at: QPointF) -> Wire | None:
        def distance(wire: Wire) -> float:
            line = self.line_of(wire)
            along = (at.x() - line.x1()) / max(line.dx(), 1)
            return abs(line.pointAt(along).y() - at.y()) if 0 <= along <= 1 else 99

        near = (wire for wire in self.wires if wire.key is not None and distance(wire) < 8)
        return min(near, key=distance, default=None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shapes, over = Qt.CursorShape, self._wire_at(event.position())
        self.setCursor(shapes.PointingHandCursor if over else shapes.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if wire := self._wire_at(event.position()):
            self.wire_clicked.emit(wire.key)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for wire in self.wires:
                pen = QPen(colour(wire.ink, wire.opacity), wire.width)
                pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                painter.setPen(pen)
                painter.drawLine(self.line_of(wire))
            for box in self.boxes:
                self._paint_box(painter, box)
            for wire in self.wires:
                if wire.text:
                    self._paint_tag(painter, wire)

    def _paint_box(self, painter: QPainter, box: Box) -> None:
        area, metrics = self.area_of(box), self.fontMetrics()
        middle, radius = area.center(), area.height() / 2
        if not box.bare:
            painter.setPen(QPen(colour(box.ink), 2.6 if box.marked else 1.1))
            for fill in (colour("surface"), colour(box.ink, 0.16 * box.lit)):
                painter.setBrush(fill)
                painter.drawRoundedRect(area, radius, radius)
        font = QFont(self.font())
        squeeze = (area.width() - 6) / max(1, metrics.horizontalAdvance(box.text))
        font.setPixelSize(round(self.fontInfo().pixelSize() * (1 if box.bare else min(1, squeeze))))
        painter.setFont(font)
        painter.setPen(colour("muted" if box.bare else "text"))
        write(painter, middle.x(), middle.y(), box.text, CENTRE)

        painter.setFont(self.font())
        cut, (left, right) = Qt.TextElideMode.ElideMiddle, self._margins()
        name = metrics.elidedText(box.left, cut, int(left - 6))
        write(painter, area.left() - 6, middle.y(), name, RIGHT)
        name = metrics.elidedText(box.right, cut, int(right - 6))
        write(painter, area.right() + 6, middle.y(), name, LEFT)
        painter.setPen(colour("muted"))
        name = metrics.elidedText(box.above, cut, int((self.width() - left) / self._columns))
        write(painter, middle.x(), area.top() - metrics.height() / 2 - 4, name, CENTRE)

    def _paint_tag(self, painter: QPainter, wire: Wire) -> None:
        metrics, at = self.fontMetrics(), self.line_of(wire).center()
        tag = QRectF(0, 0, metrics.horizontalAdvance(wire.text) + 10, metrics.height() + 3)
        tag.moveCenter(at)
        painter.setPen(QPen(colour(wire.ink, wire.opacity), 1))
        painter.setBrush(colour("surface"))
        painter.drawRoundedRect(tag, 4, 4)
        painter.setPen(colour("text"))
        write(painter, at.x(), at.y(), wire.text, CENTRE)
