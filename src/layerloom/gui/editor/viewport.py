"""An endless, dotted sheet that can be zoomed and panned."""

from math import ceil

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QBrush,
    QColor,
    QNativeGestureEvent,
    QPainter,
    QPixmap,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsView

from layerloom.gui.theme import theme

LEAST_ZOOM, MOST_ZOOM = 0.08, 3.0
MARGIN = 8
DOTS = 20
"""The distance between the background's dots."""


class Viewport(QGraphicsView):
    view_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.fitted = True
        """Whether the view follows the drawing. It does until the user zooms or pans."""
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSceneRect(-1e6, -1e6, 2e6, 2e6)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.BoundingRectViewportUpdate)
        self.setMinimumSize(200, 100)

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def to_scene(self, position: QPointF) -> QPointF:
        return self.viewportTransform().inverted()[0].map(position)

    def visible_area(self) -> QRectF:
        return self.mapToScene(self.viewport().rect()).boundingRect()

    def pan(self, pixels: QPointF) -> None:
        self.fitted = False
        for bar, step in zip(
            (self.horizontalScrollBar(), self.verticalScrollBar()),
            (pixels.x(), pixels.y()),
            strict=True,
        ):
            bar.setValue(bar.value() - round(step))

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """What is under the position `about`, by default the centre, stays there."""
        about = QRectF(self.viewport().rect()).center() if about is None else about
        pinned = self.to_scene(about)
        self._set_zoom(self.zoom * factor)
        self.pan(about - self.viewportTransform().map(pinned))
        self.view_changed.emit()

    def fit_to(self, area: QRectF) -> None:
        room = self.viewport().rect().adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
        self._set_zoom(
            min(1, room.width() / (area.width() or 1), room.height() / (area.height() or 1))
        )
        self.centerOn(area.center())
        self.fitted = True
        self.view_changed.emit()

    def _set_zoom(self, zoom: float) -> None:
        zoom = min(MOST_ZOOM, max(LEAST_ZOOM, zoom))
        self.setTransform(QTransform.fromScale(zoom, zoom))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.view_changed.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms. Two fingers on a touchpad pan, unless Ctrl is held."""
        modifiers, turn = event.modifiers(), event.angleDelta()
        is_touchpad = event.phase() != Qt.ScrollPhase.NoScrollPhase or turn.x()
        if modifiers & Qt.KeyboardModifier.ControlModifier or not (is_touchpad or modifiers):
            self.zoom_by(1.15 ** (turn.y() / 120), event.position())
        elif is_touchpad:
            self.pan(QPointF(turn / 3 if event.pixelDelta().isNull() else event.pixelDelta()))
        else:
            self.pan(QPointF(turn.y() / 2, 0))

    def viewportEvent(self, event: QEvent) -> bool:
        pinch = Qt.NativeGestureType.ZoomNativeGesture
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == pinch:
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().viewportEvent(event)

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        colours, ratio = theme.colours, self.devicePixelRatioF()
        side = round(DOTS * self.zoom * ceil(0.7 / self.zoom) * ratio)
        tile = QPixmap(side, side)
        tile.fill(QColor(colours.canvas))
        with QPainter(tile) as dot:
            dot.fillRect(QRectF(0, 0, round(ratio), round(ratio)), QColor(colours.border))
        tile.setDevicePixelRatio(ratio)
        # Tiling in the screen's own pixels is a plain copy, and keeps the dots sharp.
        transform = painter.worldTransform()
        painter.save()
        painter.setWorldMatrixEnabled(False)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setBrushOrigin(transform.map(QPointF()).toPoint())
        painter.fillRect(transform.mapRect(QRectF(rect)).toAlignedRect(), QBrush(tile))
        painter.restore()
