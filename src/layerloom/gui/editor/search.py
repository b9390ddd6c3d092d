"""The search that opens on the canvas, at the place where the layer will go."""

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QVBoxLayout, QWidget

from layerloom.gui.editor import commands
from layerloom.gui.editor.catalogue import Entry
from layerloom.gui.editor.commands import Place
from layerloom.gui.editor.layer_list import LayerList
from layerloom.gui.editor.workbench import Workbench
from layerloom.gui.widgets import label


class Search(QFrame):
    def __init__(self, bench: Workbench, canvas: QWidget) -> None:
        super().__init__(canvas)
        self._bench, self._canvas, self._place = bench, canvas, Place((0, 0))
        self.setProperty("role", "card")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.layers, self.where = LayerList(), label("", "muted")
        self.layers.column.insertWidget(0, self.where)
        self.layers.rows.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFocusProxy(self.layers.query)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(1, 1, 1, 1)
        layout.addWidget(self.layers)
        self.layers.rows.itemClicked.connect(self.layers.choose)
        self.layers.chosen.connect(self._add)
        self.layers.query.installEventFilter(self)
        self.hide()

    def open_search(self, place: Place, position: QPoint, text: str) -> None:
        self._place = place
        self.where.setText(self._describe(place))
        self.layers.query.setText(text)
        self.layers.reload()
        room = self._canvas.rect()
        self.resize(min(220, room.width()), min(220, room.height() - 8))
        self.move(
            max(0, min(position.x(), room.width() - self.width() - 4)),
            max(4, min(position.y(), room.height() - self.height() - 4)),
        )
        self.show()
        self.raise_()
        self.layers.query.setFocus(Qt.FocusReason.OtherFocusReason)

    def close_search(self) -> None:
        if self.layers.query.hasFocus():
            self._canvas.setFocus()
        self.hide()

    def _describe(self, place: Place) -> str:
        level = self._bench.level
        if source := place.after or place.source:
            return f"Add after {level.node(source).name}"
        if port := place.wire or place.port:
            return f"Add before {level.node(port.node).name}"
        return "Add here"

    def _add(self, entry: Entry) -> None:
        self.close_search()
        commands.add(self._bench, entry.piece(), self._place)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.hide()
        elif isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            if event.type() == QEvent.Type.KeyPress:
                self.close_search()
            event.accept()
            return True
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that the search has no use for must not reach the canvas beneath it."""
