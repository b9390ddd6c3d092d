"""One object per thing that the pointer can be doing on the canvas.

A gesture only moves items about. The document changes once, when it finishes.
"""

from math import dist
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from layerloom.gui.editor import commands
from layerloom.gui.editor.commands import Place
from layerloom.gui.editor.wire_item import wire_path
from layerloom.gui.theme import theme
from layerloom.network import edits, repairs
from layerloom.network.layout import HEIGHT, WIDTH, Point
from layerloom.network.wiring import Port

if TYPE_CHECKING:
    from layerloom.gui.editor.canvas import Canvas

GRID = 4
MAGNET = 6
"""A dragged node lines up with another when it comes this near."""
DROP_REACH = 26


class Gesture:
    def __init__(self, canvas: "Canvas", start: QPointF) -> None:
        self.canvas, self.bench, self.scene = canvas, canvas.bench, canvas.drawing
        self.start = start
        self._overlays: list[QGraphicsPathItem] = []

    def begin(self) -> None:
        """The pointer has moved far enough for this to be a drag."""

    def move(self, point: QPointF) -> None:
        pass

    def click(self) -> None:
        """The button came up where it went down."""

    def finish(self, point: QPointF) -> None:
        """The button came up after a drag. The canvas has already been put back."""

    def put_back(self) -> None:
        """Undo whatever the drag did to the canvas."""
        while self._overlays:
            self.scene.removeItem(self._overlays.pop())

    def _overlay(self, colour: str, width: float, fill: int = 0) -> QGraphicsPathItem:
        item, shade = QGraphicsPathItem(), QColor(colour)
        item.setPen(QPen(shade, width, c=Qt.PenCapStyle.RoundCap))
        if fill:
            shade.setAlpha(fill)
            item.setBrush(shade)
        item.setZValue(3)
        self.scene.addItem(item)
        self._overlays.append(item)
        return item


class Pan(Gesture):
    def move(self, point: QPointF) -> None:
        self.canvas.pan((point - self.start) * self.canvas.zoom)


class RubberBand(Gesture):
    def __init__(self, canvas: "Canvas", start: QPointF, adding: bool) -> None:
        super().__init__(canvas, start)
        self._kept = [node.id for node in self.bench.selected] if adding else []

    def begin(self) -> None:
        self._band = self._overlay(theme.colours.accent, 0, fill=28)

    def move(self, point: QPointF) -> None:
        outline = QPainterPath()
        outline.addRect(QRectF(self.start, point).normalized())
        self._band.setPath(outline)
        self.scene.light_nodes(self._caught(point))

    def click(self) -> None:
        self.bench.select(self._kept)

    def finish(self, point: QPointF) -> None:
        self.bench.select(self._caught(point))

    def put_back(self) -> None:
        super().put_back()
        self.scene.light_nodes(self.bench.selected_ids)

    def _caught(self, point: QPointF) -> list[str]:
        inside = self.scene.nodes_in(QRectF(self.start, point).normalized())
        return list(dict.fromkeys(self._kept + inside))


class MoveNodes(Gesture):
    def __init__(self, canvas: "Canvas", start: QPointF, node_id: str, adding: bool) -> None:
        super().__init__(canvas, start)
        self._held, self._adding = node_id, adding
        self._before = [node.id for node in self.bench.selected]
        self._origins: dict[str, Point] = {}
        self._offset: Point = (0, 0)
        self._wire: Port | None = None
        if node_id not in self._before:
            self.bench.select([*self._before, node_id] if adding else [node_id])

    def click(self) -> None:
        if self._held in self._before:
            others = [node_id for node_id in self._before if node_id != self._held]
            self.bench.select(others if self._adding else [self._held])

    def begin(self) -> None:
        self._origins = {node.id: (node.x, node.y) for node in self.bench.selected}
        self._still = [p for n, p in self.scene.places.items() if n not in self._origins]
        self._is_loose = edits.loose_ends(self.bench.level, self._origins) is not None

    def move(self, point: QPointF) -> None:
        (x, y), drag = self._origins[self._held], point - self.start
        across, down = self._snap(x + drag.x(), 0) - x, self._snap(y + drag.y(), 1) - y
        self._offset = across, down
        self.scene.move_nodes({n: (a + across, b + down) for n, (a, b) in self._origins.items()})
        if self._is_loose:
            centre = self.scene.node_rect(self._held).center()
            self._wire = self.scene.wire_at(centre, DROP_REACH, ignored=self._origins)
            self.scene.light_wire(self._wire)
            # A node is wider than most wires are long, and would hide the one that it goes into.
            self.scene.nodes[self._held].setOpacity(0.45 if self._wire else 1)

    def finish(self, point: QPointF) -> None:
        commands.drop_selection(self.bench, self._offset, self._wire)

    def put_back(self) -> None:
        self.scene.move_nodes(self._origins)
        self.scene.light_wire(None)
        self.scene.nodes[self._held].setOpacity(1)

    def _snap(self, value: float, axis: int) -> float:
        in_line = (place[axis] for place in self._still if abs(place[axis] - value) < MAGNET)
        return next(in_line, GRID * round(value / GRID))


class DragWire(Gesture):
    """Holds one end of a wire: a new one, or `old` picked up. The other end stays at `anchor`.

    Anchored at a node's output it seeks an input port, and the other way round.
    """

    def __init__(
        self, canvas: "Canvas", start: QPointF, anchor: Port | str, old: Port | None = None
    ) -> None:
        super().__init__(canvas, start)
        self._anchor, self._old = anchor, old
        self.targets: dict[Port | str, Point] = {}
        """The ports that are lit."""

    def click(self) -> None:
        if self._old:
            self.bench.select(wire=self._old)
        else:
            self.bench.select([_node_of(self._anchor)])

    def begin(self) -> None:
        level, scene, colours = self.bench.level, self.scene, theme.colours
        if isinstance(self._anchor, Port):
            sources = edits.valid_sources(level, self._anchor)
            self.targets = {source: scene.output_point(source) for source in sources}
        else:
            ports = edits.valid_ports(level, self._anchor)
            self.targets = {port: scene.input_point(port) for port in ports}
        if self._old:
            scene.wires[self._old].hide()
        # A port whose layer cannot take the shape is a hollow ring: the wire would need a repair.
        layers, reports = (
            {node.id: node.layer for node in level.nodes},
            self.bench.document.built.reports,
        )
        fitting, unfitting = QPainterPath(), QPainterPath()
        for target, place in self.targets.items():
            source, port = self._ends(target)
            x = reports[source].output if source in reports else None
            fits = not x or repairs.accepts(layers[port.node], x)
            (fitting if fits else unfitting).addEllipse(QPointF(*place), 7, 7)
        self._overlay(colours.accent, 1.5, fill=110).setPath(fitting)
        self._overlay(colours.warning, 1.5).setPath(unfitting)
        self._line = self._overlay(colours.accent, 2)

    def move(self, point: QPointF) -> None:
        target = self._target(point)
        held = self.targets[target] if target else (point.x(), point.y())
        if isinstance(self._anchor, Port):
            self._line.setPath(wire_path([held, self.scene.input_point(self._anchor)]))
        else:
            self._line.setPath(wire_path([self.scene.output_point(self._anchor), held]))

    def finish(self, point: QPointF) -> None:
        anchor, under = self._anchor, self.scene.node_at(point)
        if target := self._target(point):
            commands.wire(self.bench, *self._ends(target), old=self._old)
        elif under:
            if under != _node_of(anchor):
                self.bench.document.noticed.emit(
                    "That wire would run backwards. Drop it on a port that is lit."
                )
        elif self._old:
            commands.wire(self.bench, None, None, old=self._old)
        elif isinstance(anchor, Port):
            self.canvas.search(Place((point.x() - WIDTH, point.y() - HEIGHT / 2), port=anchor))
        else:
            self.canvas.search(Place((point.x(), point.y() - HEIGHT / 2), source=anchor))

    def put_back(self) -> None:
        super().put_back()
        if self._old:
            self.scene.wires[self._old].show()

    def _ends(self, target: Port | str) -> tuple[str, Port]:
        source, port = (target, self._anchor) if isinstance(target, str) else (self._anchor, target)
        assert isinstance(source, str) and isinstance(port, Port)
        return source, port

    def _target(self, point: QPointF) -> Port | str | None:
        """The nearest lit port that is close by, or that is on the node under the pointer."""
        under, reach = self.scene.node_at(point), 2 * self.canvas.reach
        gaps = {port: dist(place, (point.x(), point.y())) for port, place in self.targets.items()}
        near = (port for port in gaps if gaps[port] <= reach or _node_of(port) == under)
        return min(near, key=gaps.__getitem__, default=None)


def _node_of(port: Port | str) -> str:
    return port.node if isinstance(port, Port) else port


def gesture_at(canvas: "Canvas", point: QPointF, adding: bool) -> Gesture:
    """What a press of the left button here begins."""
    scene = canvas.drawing
    port = scene.port_at(point, canvas.reach)
    if isinstance(port, Port) and port in scene.wires:
        return DragWire(canvas, point, scene.wires[port].source, old=port)
    if port:
        return DragWire(canvas, point, port)
    if node_id := scene.node_at(point):
        return MoveNodes(canvas, point, node_id, adding)
    if wire := scene.wire_at(point, 0.6 * canvas.reach):
        source, here = scene.wires[wire].source, (point.x(), point.y())
        by_start = dist(here, scene.output_point(source)) < dist(here, scene.input_point(wire))
        return DragWire(canvas, point, wire if by_start else source, old=wire)
    return RubberBand(canvas, point, adding)
