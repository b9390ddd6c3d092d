"""The canvas: it draws the open level, and turns pointer, keys and drops into commands."""

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QCursor,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip

from layerloom.gui.editor import commands, keys
from layerloom.gui.editor.callout import Callout
from layerloom.gui.editor.commands import Place
from layerloom.gui.editor.empty import EmptyCanvas
from layerloom.gui.editor.faces import columns_text, description
from layerloom.gui.editor.gestures import DROP_REACH, Gesture, Pan, gesture_at
from layerloom.gui.editor.layer_list import LAYERS_TYPE, dragged_piece
from layerloom.gui.editor.node_item import SMALLEST_TEXT_ZOOM
from layerloom.gui.editor.scene import Scene
from layerloom.gui.editor.search import Search
from layerloom.gui.editor.viewport import Viewport
from layerloom.gui.editor.workbench import Workbench
from layerloom.gui.theme import theme
from layerloom.gui.widgets import tooltip
from layerloom.network.layout import HEIGHT, WIDTH, Point
from layerloom.network.model import Network

Button, Modifier = Qt.MouseButton, Qt.KeyboardModifier


class Canvas(Viewport):
    menu_wanted = Signal(QPointF)
    """A context menu, at this position on the screen."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench, self.drawing = bench, Scene(self)
        self.gesture: Gesture | None = None
        self._dragging = self._space_held = False
        self._level: Network | None = None
        self.setScene(self.drawing)
        self.setInteractive(False)  # Gestures do the work, not the items.
        self.setMouseTracking(True)
        self.viewport().setMouseTracking(True)
        self.setAcceptDrops(True)
        self.setAccessibleName("Network canvas")
        self.empty, self.callout = EmptyCanvas(bench, self.viewport()), Callout(self)
        self.finder = Search(bench, self)
        document = bench.document
        for signal in (bench.changed, document.hints_changed, document.dataset_changed):
            signal.connect(self.refresh)
        theme.changed.connect(self.refresh)
        bench.selection_changed.connect(self._show_selection)
        bench.fit_wanted.connect(self.fit)
        bench.canvas_wanted.connect(self.setFocus)
        self.view_changed.connect(self._follow_view)

    @property
    def reach(self) -> float:
        """How near the pointer must come to a port, in the scene's units."""
        return min(10 / self.zoom, 16)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        document, before, level = self.bench.document, self.drawing.places, self.bench.level
        if level is not self._level:
            self.cancel_gesture()
            self.finder.close_search()
        elif self._dragging:
            return  # Hints can wait until the drag ends.
        self._level = level
        reports, columns = document.built.reports, columns_text(document.dataset)
        self.drawing.show_level(level, reports, document.hints, theme.colours, columns)
        self.empty.setVisible(not level.nodes)
        self._follow_drawing(before)
        self._show_selection(reveal=False)
        self.viewport().update()

    def fit(self) -> None:
        self.fit_to(self.drawing.itemsBoundingRect())

    def _follow_drawing(self, before: dict[str, Point]) -> None:
        """Fit a network that has just arrived. Keep a fitted one in sight as it changes."""
        now = self.drawing.places
        stayed = before.keys() & now.keys()
        rearranged = any(before[n] != now[n] for n in stayed - self.bench.selected_ids)
        grew = len(now) > len(stayed) and not self.visible_area().contains(
            self.drawing.itemsBoundingRect()
        )
        halved = 2 * len(now) < len(before)
        if not stayed or (self.fitted and (rearranged or grew or halved)):
            self.fit()

    def _show_selection(self, reveal: bool = True) -> None:
        if not self.isVisible() or self.bench.level is not self._level:
            return
        selected = self.bench.selected
        self.drawing.light_nodes({node.id for node in selected})
        self.drawing.light_wire(self.bench.wire)
        spoken = description(self.drawing.nodes[selected[-1].id].face) if selected else keys.HELP
        self.setAccessibleDescription(spoken)
        if reveal and selected and not self.gesture:
            last = self.drawing.node_rect(selected[-1].id)
            if not self.visible_area().contains(last):
                self.ensureVisible(last, 20, 20)
        self.callout.refresh()

    def _follow_view(self) -> None:
        self.drawing.show_labels(self.zoom >= SMALLEST_TEXT_ZOOM + 0.15)
        self.callout.follow()
        self.empty.setGeometry(self.rect())  # Scrolling moves whatever lies in the viewport.

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.bench.room = (self.width(), self.height())
        self.empty.setGeometry(self.rect())
        if self.fitted:
            self.fit()

    def spot(self, point: QPointF) -> Point:
        """The corner of a node that is centred on this point."""
        return round(point.x() - WIDTH / 2), round(point.y() - HEIGHT / 2)

    def pointer(self) -> QPointF | None:
        """Where the pointer is in the scene, if it is over the canvas."""
        position = self.viewport().mapFromGlobal(QCursor.pos())
        return self.mapToScene(position) if self.viewport().underMouse() else None

    def search(self, place: Place | None = None, text: str = "") -> None:
        """Open the search for a layer to add. By default it goes where the user is working."""
        if not place:
            pointer = self.pointer()
            place = commands.next_place(self.bench, self.spot(pointer) if pointer else None)
            if pointer and not (place.after or place.wire):
                place = self.place_at(pointer)
        self.finder.open_search(place, self.mapFromScene(*place.at), text)

    def place_at(self, point: QPointF) -> Place:
        """Where a layer dropped here goes: into the wire nearby, or beside the node under it."""
        scene = self.drawing
        if node_id := scene.node_at(point):
            box, face = scene.node_rect(node_id), scene.nodes[node_id].face
            before = face.wired and (point.x() < box.center().x() or not face.has_output)
            near = (
                p for p, w in scene.wires.items() if (p.node if before else w.source) == node_id
            )
            return Place(self.spot(point), wire=next(near, None))
        return Place(self.spot(point), wire=scene.wire_at(point, DROP_REACH))

    def cancel_gesture(self) -> None:
        gesture, dragging = self.gesture, self._dragging
        self.gesture, self._dragging = None, False
        if gesture and dragging:
            gesture.put_back()
            self.viewport().unsetCursor()
            self.callout.refresh()

    @property
    def dragging(self) -> bool:
        return self._dragging

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()
        self.cancel_gesture()
        point = self.to_scene(event.position())
        pans = self._space_held or event.modifiers() & Modifier.AltModifier
        if event.button() == Button.MiddleButton or (event.button() == Button.LeftButton and pans):
            self.gesture = Pan(self, point)
        elif event.button() == Button.LeftButton:
            adding = event.modifiers() & (Modifier.ShiftModifier | Modifier.ControlModifier)
            self.gesture = Gesture(self, point)  # So that selecting does not scroll the view.
            self.gesture = gesture_at(self, point, bool(adding))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, gesture = self.to_scene(event.position()), self.gesture
        if not gesture:
            on_port = self.drawing.port_at(point, self.reach)
            self.viewport().setCursor(
                Qt.CursorShape.CrossCursor if on_port else Qt.CursorShape.ArrowCursor
            )
            return
        if not self._dragging:
            travelled = (point - gesture.start).manhattanLength() * self.zoom
            if travelled < QApplication.startDragDistance() / 2:
                return
            self._dragging = True
            self.callout.hide()
            gesture.begin()
        if isinstance(gesture, Pan):
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
        elif not self.rect().contains(event.position().toPoint()):
            self._creep_towards(event.position())
        gesture.move(point)

    def _creep_towards(self, position: QPointF) -> None:
        """Dragging past the edge scrolls, a little at a time."""
        x, y = position.x(), position.y()
        self.pan(QPointF((x < 0) - (x > self.width()), (y < 0) - (y > self.height())) * 8)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture, dragged = self.gesture, self._dragging
        self.cancel_gesture()
        if gesture and dragged:
            gesture.finish(self.to_scene(event.position()))
            self.refresh()
        elif gesture:
            gesture.click()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = self.to_scene(event.position())
        if event.button() != Button.LeftButton or event.modifiers() or self._space_held:
            self.mousePressEvent(event)
        elif node_id := self.drawing.node_at(point):
            self.bench.select([node_id])
            keys.enter(self.bench)
        else:
            self.search(self.place_at(point))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        point = self.to_scene(QPointF(event.pos()))
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            node_id = self.drawing.node_at(point)
            if not node_id:
                self.bench.select(wire=self.drawing.wire_at(point, self.reach))
            elif node_id not in self.bench.selected_ids:
                self.bench.select([node_id])
        self.menu_wanted.emit(QPointF(event.globalPos()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._space_held = True
        elif self.gesture and event.key() == Qt.Key.Key_Escape:
            self.cancel_gesture()
        elif not self.gesture and not keys.handle(self, event):
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._space_held = False

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._space_held = False
        self.cancel_gesture()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            node_id = self.drawing.node_at(self.mapToScene(event.pos()))
            text = description(self.drawing.nodes[node_id].face) if node_id else ""
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().viewportEvent(event)

    def dragEnterEvent(self, event: QDragMoveEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        """Anything but layers is left for the window, which opens dropped files."""
        event.setAccepted(event.mimeData().hasFormat(LAYERS_TYPE))
        if event.isAccepted():
            self.callout.hide()
            self.drawing.light_wire(self.place_at(self.to_scene(event.position())).wire)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._show_selection(reveal=False)

    def dropEvent(self, event: QDropEvent) -> None:
        piece = dragged_piece(event.mimeData())
        event.setAccepted(piece is not None)
        if piece:
            self.setFocus()
            commands.add(self.bench, piece, self.place_at(self.to_scene(event.position())))
            self._show_selection(reveal=False)
