"""How wires are drawn, on the canvas and in exported diagrams."""

from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsSimpleTextItem

from layerloom.gui.editor.node_item import PORT_RADIUS, font, text_width
from layerloom.gui.style import mix
from layerloom.gui.theme import Colours
from layerloom.network.layout import HEIGHT, Point
from layerloom.network.routing import Route


def wire_path(points: list[Point]) -> QPainterPath:
    """A curve between two points, or a line through more with its corners rounded."""
    corners = [QPointF(*point) for point in points]
    path = QPainterPath(corners[0])
    if len(corners) == 2:
        start, end = corners
        pull = QPointF(max(abs(end.x() - start.x()) / 2, min(30, abs(end.y() - start.y()))), 0)
        if start.y() == end.y():
            path.lineTo(end)
        else:
            path.cubicTo(start + pull, end - pull, end)
        return path
    for (before, corner), after in zip(pairwise(corners), corners[2:], strict=False):
        back, on = QLineF(corner, before), QLineF(corner, after)
        radius = min(7, back.length() / 2, on.length() / 2)
        back.setLength(radius)
        on.setLength(radius)
        path.lineTo(back.p2())
        path.quadTo(corner, on.p2())
    path.lineTo(corners[-1])
    return path


class WireItem(QGraphicsPathItem):
    """A wire with an arrowhead, labelled with the shape that it carries."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.source = source
        self.line = QPainterPath()
        """From the wire's start, and without the arrowhead."""
        self.label = QGraphicsSimpleTextItem(self)
        self.label.setFont(font(9))
        self.route: Route = []
        self.shape_text = ""
        self._course: object = None
        self._look: object = None

    def lay(self, route: Route, shape: str, below: bool) -> None:
        """`below` asks for the label under the wire, where there is a choice."""
        self.route, self.shape_text = route, shape
        x, y = route[0]
        self.setPos(x, y)
        route = [(each[0] - x, each[1] - y) for each in route]
        if (route, shape, below) == self._course:
            return
        self._course = route, shape, below
        self.line = wire_path(route)
        path, tip = QPainterPath(self.line), QPointF(*route[-1]) - QPointF(PORT_RADIUS + 1, 0)
        path.moveTo(tip + QPointF(-3.5, -3))
        path.lineTo(tip)
        path.lineTo(tip + QPointF(-3.5, 3))
        self.setPath(path)
        self._place_label(route, shape, below)

    def dress(self, colours: Colours, lit: bool, carries_data: bool) -> None:
        if (colours, lit, carries_data) == self._look:
            return
        self._look = colours, lit, carries_data
        colour = colours.accent if lit else mix(colours.canvas, colours.muted, 0.8)
        style = Qt.PenStyle.SolidLine if carries_data or lit else Qt.PenStyle.DotLine
        self.setPen(QPen(QColor(colour), 2.6 if lit else 1.4, style, Qt.PenCapStyle.RoundCap))
        self.label.setBrush(QColor(colours.accent if lit else colours.muted))

    def _place_label(self, route: Route, text: str, below: bool) -> None:
        across, down = route[-1]
        if len(route) == 2 and text_width(text, 9) > across - 5:
            text = "\n×".join(text.rsplit("×", 1))
        self.label.setText(text)
        size = self.label.boundingRect()
        if len(route) > 2:
            x, y = (route[2][0] + route[3][0]) / 2, route[2][1] - size.height()
        elif abs(down) >= HEIGHT / 2:  # A steep wire leaves room only on its outer side.
            x, y = min(across / 2, size.width() / 2 + 6), 4 if down < 0 else -size.height() - 4
        elif down > 0 or (below and not down):
            x, y = across / 2, down + 4
        else:
            x, y = across / 2, down - size.height() - 4
        self.label.setPos(x - size.width() / 2, y)
