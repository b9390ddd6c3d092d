"""The items that show one level of a network, kept in step with it by node id."""

from collections.abc import Collection, Iterable, Mapping
from math import dist

from PySide6.QtCore import QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QPainterPathStroker
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene

from layerloom.gui.editor.faces import DEAD_END, face_of
from layerloom.gui.editor.node_item import NodeItem
from layerloom.gui.editor.wire_item import WireItem
from layerloom.gui.theme import LIGHT, Colours
from layerloom.network.build import Report
from layerloom.network.layout import HEIGHT, WIDTH, Point
from layerloom.network.model import Network
from layerloom.network.routing import Router, input_point, output_point
from layerloom.network.wiring import Port, dead_ends, wires


class Scene(QGraphicsScene):
    """`nodes` and `wires` own the items. A scene for export draws vectors, so it caches nothing."""

    def __init__(self, parent: QObject | None = None, cached: bool = True) -> None:
        super().__init__(parent)
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.nodes: dict[str, NodeItem] = {}
        self.wires: dict[Port, WireItem] = {}
        self.places: dict[str, Point] = {}
        self._cached, self._colours, self._labelled = cached, LIGHT, True
        self._lit_nodes: Collection[str] = ()
        self._lit_wire: Port | None = None

    def show_level(
        self,
        level: Network,
        reports: Mapping[str, Report],
        hints: Mapping[str, str],
        colours: Colours,
        columns: str = "",
    ) -> None:
        self._colours = colours
        sources, places = wires(level), {node.id: (node.x, node.y) for node in level.nodes}
        for node_id in self.nodes.keys() - places:
            self.removeItem(self.nodes.pop(node_id))
        for port in self.wires.keys() - sources:
            self.removeItem(self.wires.pop(port))
        hints = {**hints, **dict.fromkeys(dead_ends(level), DEAD_END)}
        for node in level.nodes:
            face = face_of(node, reports, hints, columns)
            if node.id not in self.nodes:
                item = self.nodes[node.id] = NodeItem(face, colours)
                if self._cached:
                    item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
                self.addItem(item)
            self.nodes[node.id].dress(face, colours, node.id in self._lit_nodes)
        for port, source in sources.items():
            if port not in self.wires:
                self.wires[port] = WireItem(source)
                self.wires[port].label.setVisible(self._labelled)
                self.addItem(self.wires[port])
            self.wires[port].source = source
            self._dress_wire(port)
        self.places = {}
        self.move_nodes(places)

    def move_nodes(self, places: Mapping[str, Point]) -> None:
        self.places |= places
        for node_id, place in places.items():
            self.nodes[node_id].setPos(*place)
        stale = [p for p, wire in self.wires.items() if p.node in places or wire.source in places]
        kept = self.wires.keys() - stale
        router = Router(self.places.values(), (self.wires[port].route for port in kept))
        # Short wires go first, so that long ones pass outside them.
        stale.sort(key=lambda p: abs(self.places[p.node][0] - self.places[self.wires[p].source][0]))
        for port in stale:
            wire, ports = self.wires[port], len(self.nodes[port.node].face.wired)
            ends = self.places[wire.source], self.places[port.node]
            wire.lay(router.route(*ends, port.number, ports))
        if not self._labelled:
            return
        # Wires from one node all carry the same shape, so one label does for them all.
        labelled = {self.wires[port].source for port in kept if self.wires[port].label.text()}
        for wire in (self.wires[port] for port in stale):
            shape = "" if wire.source in labelled else self.nodes[wire.source].face.shape
            if wire.set_label(shape, router):
                labelled.add(wire.source)

    def light_nodes(self, node_ids: Collection[str]) -> None:
        changed, self._lit_nodes = set(node_ids) ^ set(self._lit_nodes), set(node_ids)
        for node_id in changed & self.nodes.keys():
            item = self.nodes[node_id]
            item.dress(item.face, self._colours, node_id in self._lit_nodes)

    def light_wire(self, port: Port | None) -> None:
        changed, self._lit_wire = {port, self._lit_wire}, port
        for each in changed:
            if each and each in self.wires:
                self._dress_wire(each)

    def show_labels(self, shown: bool) -> None:
        if shown != self._labelled:
            self._labelled = shown
            for wire in self.wires.values():
                wire.label.setVisible(shown)
            self.move_nodes(self.places)

    def _dress_wire(self, port: Port) -> None:
        wire = self.wires[port]
        wire.dress(self._colours, port == self._lit_wire, bool(self.nodes[wire.source].face.shape))

    def node_rect(self, node_id: str) -> QRectF:
        return QRectF(*self.places[node_id], WIDTH, HEIGHT)

    def input_point(self, port: Port) -> Point:
        ports = len(self.nodes[port.node].face.wired)
        return input_point(self.places[port.node], port.number, ports)

    def output_point(self, node_id: str) -> Point:
        return output_point(self.places[node_id])

    def nodes_in(self, area: QRectF) -> list[str]:
        left, right = area.left() - WIDTH, area.right()
        top, bottom = area.top() - HEIGHT, area.bottom()
        return [n for n, (x, y) in self.places.items() if left <= x <= right and top <= y <= bottom]

    def node_at(self, point: QPointF) -> str | None:
        """Where nodes overlap, the one on top."""
        found = reversed(self.nodes_in(QRectF(point, point)))
        return max(found, key=lambda node_id: node_id in self._lit_nodes, default=None)

    def port_at(self, point: QPointF, reach: float) -> Port | str | None:
        """The nearest input port, or the id of the node whose output port is nearer."""
        ports: dict[Port | str, Point] = {}
        for node_id in self.nodes_in(_around(point, reach)):
            face = self.nodes[node_id].face
            inputs = (Port(node_id, number) for number in range(len(face.wired)))
            ports |= {port: self.input_point(port) for port in inputs}
            if face.has_output:
                ports[node_id] = self.output_point(node_id)
        gaps = {port: dist(place, (point.x(), point.y())) for port, place in ports.items()}
        return min(
            (port for port in gaps if gaps[port] <= reach), key=gaps.__getitem__, default=None
        )

    def wire_at(self, point: QPointF, reach: float, ignored: Iterable[str] = ()) -> Port | None:
        """The nearest wire within reach, among those that touch no `ignored` node."""
        near = self.items(_around(point, reach), Qt.ItemSelectionMode.IntersectsItemBoundingRect)
        items, ignored = set(near), set(ignored)
        candidates = {p: w for p, w in self.wires.items() if w in items and p.node not in ignored}
        stroker = QPainterPathStroker()
        for share in (0.25, 0.5, 0.75, 1):
            stroker.setWidth(2 * reach * share)
            for port, wire in candidates.items():
                if stroker.createStroke(wire.line).contains(point - wire.pos()):
                    return port
        return None


def _around(point: QPointF, reach: float) -> QRectF:
    return QRectF(point.x() - reach, point.y() - reach, 2 * reach, 2 * reach)
