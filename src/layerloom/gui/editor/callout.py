"""A node's fault or hint in full, in a bubble that points at it, with any repair."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QDragEnterEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QHBoxLayout, QWidget

from layerloom.gui.editor import commands
from layerloom.gui.editor.faces import DEAD_END
from layerloom.gui.editor.layer_list import LAYERS_TYPE
from layerloom.gui.style import mix
from layerloom.gui.theme import theme
from layerloom.gui.widgets import button, icon_button, label

if TYPE_CHECKING:
    from layerloom.gui.editor.canvas import Canvas

POINTER = 7
WIDEST = 760


class Callout(QWidget):
    """It speaks for one node at a time: the selected one, or else the first with a fault.

    A missing wire gets no bubble, which would only cover the ports that need wiring.
    """

    def __init__(self, canvas: "Canvas") -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.node_id: str | None = None
        self._fault = ""
        self._dismissed: set[tuple[str, str]] = set()
        self._remedy: tuple[str, Callable[[], None]] | None = None
        self._tip = QPointF()
        self.message = label(wrap=True)
        self.repair = button("", self._repair, primary=True)
        self.dismiss = icon_button("close", "Hide this message", self._dismiss)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, POINTER + 5, 4, POINTER + 5)
        row.addWidget(self.message, 1)
        row.addWidget(self.repair)
        row.addWidget(self.dismiss)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setAcceptDrops(True)
        self.hide()

    def refresh(self) -> None:
        bench = self._canvas.bench
        faces = {node_id: item.face for node_id, item in self._canvas.drawing.nodes.items()}
        troubled = [
            node_id
            for node_id, face in faces.items()
            if all(face.wired)
            and (face.fault or face.hint not in ("", DEAD_END))
            and (node_id, face.fault) not in self._dismissed
        ]
        selected = bench.selected_ids
        troubled.sort(key=lambda node_id: (node_id not in selected, not faces[node_id].fault))
        nodes = {node.id: node for node in bench.level.nodes} if troubled else {}
        self.node_id = next((node_id for node_id in troubled if node_id in nodes), None)
        if self.node_id:
            face = faces[self.node_id]
            self._fault = face.fault
            self._remedy = commands.remedy(bench, nodes[self.node_id]) if face.fault else None
            self.message.setText((face.fault or face.hint).replace(" × ", "\u00a0×\u00a0"))
            self.repair.setText(self._remedy[0] if self._remedy else "")
            self.repair.setVisible(bool(self._remedy))
        self.follow()

    def follow(self) -> None:
        """Stand below the node or above it, whichever is in sight and hides less."""
        canvas = self._canvas
        if self.node_id not in canvas.drawing.places or not self.node_id or canvas.dragging:
            self.hide()
            return
        node = canvas.mapFromScene(canvas.drawing.node_rect(self.node_id)).boundingRect()
        words = self.message.fontMetrics().horizontalAdvance(self.message.text())
        buttons = 56 + (self.repair.sizeHint().width() + 6 if self._remedy else 0)
        width = min(WIDEST, canvas.width() - 8, min(words, words // 2 + 50) + buttons)
        left = max(4, min(node.center().x() - width // 2, canvas.width() - width - 4))
        height = max(self.heightForWidth(width), self.minimumSizeHint().height())
        sides = [QRect(left, top, width, height) for top in (node.bottom(), node.top() - height)]

        def cost(side: QRect) -> tuple[int, int]:
            covered = canvas.drawing.nodes_in(canvas.mapToScene(side).boundingRect())
            cut_off = height - side.intersected(canvas.rect()).height()
            return max(0, cut_off - POINTER), len(covered)

        self.setGeometry(min(sides, key=cost))
        below = self.y() >= node.center().y()
        self._tip = QPointF(
            min(max(node.center().x() - left, 16), width - 16), 0 if below else height
        )
        self.setVisible(canvas.rect().intersects(node))
        self.update()

    def _repair(self) -> None:
        self._canvas.setFocus()
        if self._remedy:
            self._remedy[1]()

    def _dismiss(self) -> None:
        self._canvas.setFocus()
        if self.node_id:
            self._dismissed.add((self.node_id, self._fault))
        self.refresh()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Make way for a layer, so that it lands on the canvas beneath."""
        if event.mimeData().hasFormat(LAYERS_TYPE):
            self.hide()
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours
        colour = colours.fault if self._fault else colours.warning
        bubble = QPainterPath()
        bubble.addRoundedRect(
            QRectF(self.rect()).adjusted(0.5, POINTER + 0.5, -0.5, -POINTER - 0.5), 7, 7
        )
        pointer, inwards = QPainterPath(self._tip), -1 if self._tip.y() else 1
        for side in (-1, 1):
            pointer.lineTo(self._tip + QPointF(side, inwards) * (POINTER + 1))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colour), 1))
            painter.setBrush(QColor(mix(colours.surface, colour, 0.08)))
            painter.drawPath(bubble.united(pointer))
