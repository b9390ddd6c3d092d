"""How wires are drawn, on the canvas and in exported diagrams."""

from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsSimpleTextItem

from layerloom.gui.editor.node_item import PORT_RADIUS, font, text_width
from layerloom.gui.style import mix
from layerloom.gui.theme import Colours
from layerloom.network.layout import Point
from layerloom.network.routing import Route, Router, is_steep

LINE_HEIGHT = 11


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
        self._course: Route = []
        self._look: object = None

    def lay(self, route: Route) -> None:
        self.route = route
        x, y = route[0]
        self.setPos(x, y)
        route = [(each[0] - x, each[1] - y) for each in route]
        if route == self._course:
            return
        self._course = route
        self.line = wire_path(route)
        path, tip = QPainterPath(self.line), QPointF(*route[-1]) - QPointF(PORT_RADIUS + 1, 0)
        path.moveTo(tip + QPointF(-3.5, -3))
        path.lineTo(tip)
        path.lineTo(tip + QPointF(-3.5, 3))
        self.setPath(path)

    def dress(self, colours: Colours, lit: bool, carries_data: bool) -> None:
        if (colours, lit, carries_data) == self._look:
            return
        self._look = colours, lit, carries_data
        colour = colours.accent if lit else mix(colours.canvas, colours.muted, 0.8)
        style = Qt.PenStyle.SolidLine if carries_data or lit else Qt.PenStyle.DotLine
        self.setPen(QPen(QColor(colour), 2.6 if lit else 1.4, style, Qt.PenCapStyle.RoundCap))
        self.label.setBrush(QColor(colours.accent if lit else colours.muted))

    def set_label(self, text: str, router: Router) -> bool:
        """Write the shape beside the wire if there is a clear spot for it, and say if there was."""
        (x, y), lines = self.route[0], [text]
        if len(self._course) == 2 and text_width(text, 9) > self._course[-1][0] - 5:
            lines = "\n×".join(text.rsplit("×", 1)).split()
        width, height = max(text_width(line, 9) for line in lines or [""]), LINE_HEIGHT * len(lines)
        for middle, top in self._label_spots(width, height) if text else ():
            if router.is_clear(x + middle - width / 2, y + top, width, height):
                self.label.setText("\n".join(lines))
                self.label.setPos(middle - width / 2, top)
                return True
        self.label.setText("")
        return False

    def _label_spots(self, width: float, height: float) -> list[Point]:
        """The middle of the label's top edge, from the wire's start, best first."""
        route = self._course
        across, down = route[-1]
        if len(route) > 2:
            middle, y = (route[2][0] + route[3][0]) / 2, route[2][1]
            return [(middle, y - height - 0.5), (middle, y + 0.5)]
        if is_steep(route):  # There is room only on the outside of its bends.
            inset = min(across / 2, width / 2 + 6)
            first, last = (4, -height - 4) if down < 0 else (-height - 4, 4)
            return [(inset, first), (across - inset, down + last)]
        above, below = (across / 2, min(0, down) - height - 4), (across / 2, max(0, down) + 4)
        return [below, above] if down > 0 else [above, below]
