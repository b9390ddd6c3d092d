"""The plot that every page draws with.

    plot = Plot("Epoch", "Loss")
    plot.draw([Line(epochs, losses, "Training"), Guide(x=7, text="best")], y=Axis("Loss", log=True))

It follows the theme, names values on hover, zooms with Ctrl and the wheel, and saves itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFont, QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QFrame, QGraphicsView, QMenu, QToolTip, QWidget

from layerloom.errors import Refusal
from layerloom.export.spreadsheet import save_columns
from layerloom.gui.plots import items, reading, saving
from layerloom.gui.plots.axis import Axis, Span
from layerloom.gui.plots.frame import Frame, Key
from layerloom.gui.plots.marks import Image, Mark, reach
from layerloom.gui.theme import theme
from layerloom.gui.widgets import icon_button, tooltip


class Plot(QGraphicsView):
    clicked = Signal(float, float)
    """The x and y of a click among the marks."""

    def __init__(
        self,
        x: Axis | str = "",
        y: Axis | str = "",
        title: str = "",
        square: bool = False,
        parent: QWidget | None = None,
    ) -> None:
        """`square` makes one unit as long on both axes."""
        super().__init__(parent)
        self.x_axis, self.y_axis = _axis(x), _axis(y)
        self.title, self.square = title, square
        self.marks: list[Mark] = []
        self.keys: Sequence[Key] | None = None
        """The legend. None lists the marks that have names."""
        self.hover: Callable[[float, float], str] | None = None
        """Gives the hover text at an x and y where no point or bar is."""
        self.tabulate: Callable[[], reading.Table] | None = None
        """Gives the table to save, where the marks are only a likeness of the numbers."""
        self._frame: Frame | None = None
        self._items: list[tuple[Mark, Any]] = []
        self._stale = True
        self._fitted: tuple[Span, Span] = ((0, 1), (0, 1))
        self._zoomed: tuple[Span, Span] | None = None
        self._pressed: QPointF | None = None
        self._dragged = False

        self._scene = pg.GraphicsScene(parent=self)
        self._scene.setItemIndexMethod(self._scene.ItemIndexMethod.NoIndex)
        self.setScene(self._scene)
        self._box = pg.ViewBox(enableMenu=False, enableMouse=False, invertY=True)
        self._box.disableAutoRange()
        self._scene.addItem(self._box)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheBackground)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.NoViewportUpdate)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setInteractive(False)
        self.setAcceptDrops(False)
        self.viewport().setAcceptDrops(False)
        self.setMouseTracking(True)
        self.setMinimumSize(90, 70)
        self._save_button = icon_button("download", "Save as SVG, PNG or CSV")
        self._save_button.setParent(self)
        self._save_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._save_button.clicked.connect(self._offer_menu)
        self._save_button.hide()
        theme.changed.connect(self.redraw)

    def draw(
        self,
        marks: Sequence[Mark],
        x: Axis | str | None = None,
        y: Axis | str | None = None,
        title: str | None = None,
    ) -> None:
        """Show these marks instead of the last, the first at the back. None keeps what was set."""
        labels = (self.x_axis.label, self.y_axis.label, self.y_axis.log)
        self.marks = list(marks)
        self.x_axis = self.x_axis if x is None else _axis(x)
        self.y_axis = self.y_axis if y is None else _axis(y)
        self.title = self.title if title is None else title
        if labels != (self.x_axis.label, self.y_axis.label, self.y_axis.log):
            self._zoomed = None
        self.redraw()

    def redraw(self) -> None:
        self._stale = True
        if self.isVisible():
            self._lay_out()
            self.viewport().update()

    @property
    def frame(self) -> Frame:
        if self._stale or not self._frame:
            self._lay_out()
        assert self._frame
        return self._frame

    def pixel_of(self, x: float, y: float) -> QPointF:
        return self.frame.pixel_of(x, y)

    def value_at(self, pixel: QPointF) -> tuple[float, float]:
        x, y = self.frame.positions(pixel)
        return self.x_axis.value(x), self.y_axis.value(y)

    def text_at(self, pixel: QPointF) -> str:
        if not self.frame.area.contains(pixel):
            return ""
        if found := reading.nearest(self.marks, self.frame, *self.frame.positions(pixel)):
            return reading.describe(*found, self.x_axis, self.y_axis)
        x, y = self.value_at(pixel)
        if self.hover:
            return self.hover(x, y)
        images = (mark for mark in reversed(self.marks) if isinstance(mark, Image))
        return next(filter(None, (reading.describe_cell(each, x, y) for each in images)), "")

    def table(self) -> reading.Table:
        """What is saved as CSV."""
        return self.tabulate() if self.tabulate else self._own_table()

    def _own_table(self) -> reading.Table:
        return reading.table_of(self.marks, self.x_axis, self.y_axis)

    def save(self, path: Path) -> None:
        """As SVG, PNG or CSV, by the path's ending."""
        if path.suffix.lower() not in saving.FORMATS:
            raise Refusal(f"A plot cannot be saved as {path.name}. End it in .svg, .png or .csv.")
        if path.suffix.lower() == ".csv":
            save_columns(path, *self.table())
        else:
            saving.save_drawing(path, self, self._paint_for_saving)

    def paint_over(self, painter: QPainter) -> None:
        """Draw on top of the marks, in pixels. A subclass may add to it."""
        for mark in self.marks:
            items.paint_words(painter, mark, self.frame)

    def _lay_out(self) -> None:
        self._stale = False
        old, new = self._frame, self._new_frame()
        frame = self._frame = old if old and old == new else new
        if frame is not old:
            self.setSceneRect(0, 0, frame.width, frame.height)
            self._box.setGeometry(frame.area)
            self._box.setRange(frame.area, padding=0)
            self._box.updateMatrix()
            self.setAccessibleName(self.title or self.y_axis.label)
            self.resetCachedContent()
        spare, self._items = self._items, []
        for depth, mark in enumerate(self.marks):
            reused = next((pair for pair in spare if type(pair[0]) is type(mark)), None)
            if reused:
                spare.remove(reused)
            item = reused[1] if reused else items.new_item(mark)
            if item is None:
                continue
            if not reused:
                item.setParentItem(self._box.childGroup)
            if not reused or reused[0] is not mark or frame is not old:
                items.update_item(item, mark, frame)
            item.setZValue(depth)
            self._items.append((mark, item))
        for _, item in spare:
            self._scene.removeItem(item)

    def _new_frame(self) -> Frame:
        reaches = [reach(mark) for mark in self.marks]
        images = [mark for mark in self.marks if isinstance(mark, Image)]
        self._fitted = (
            self.x_axis.span([values for x, _ in reaches for values in x], tight=bool(images)),
            self.y_axis.span([values for _, y in reaches for values in y], tight=bool(images)),
        )
        keys = filter(None, map(items.key_of, self.marks)) if self.keys is None else self.keys
        barred = next((image for image in images if image.scale and image.name), None)
        font = QFont(self.font())
        font.setPixelSize(max(9, round(self.fontInfo().pixelSize() * 0.88)))
        frame = Frame(
            self.width(), self.height(), font, theme.colours, self.x_axis, self.y_axis,
            *(self._zoomed or self._fitted), self.title, tuple(dict.fromkeys(keys)),
            square=self.square, grid=not images,
        )  # fmt: skip
        return replace(frame, scale=barred.scale, scale_label=barred.name) if barred else frame

    def _paint_for_saving(self, painter: QPainter) -> None:
        self.frame.paint(painter)
        whole = QRectF(0, 0, self.frame.width, self.frame.height)
        exact = [item for _, item in self._items if isinstance(item, pg.ScatterPlotItem)]
        for item in exact:  # Or points would be saved as small pictures.
            item.setExportMode(True, {"antialias": True, "resolutionScale": _zoom_of(painter)})
        self._scene.render(painter, whole, whole)
        for item in exact:
            item.setExportMode(False)
        self.drawForeground(painter, whole)

    def menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for suffix, name in saving.FORMATS.items():
            menu.addAction(f"Save as {name}…", partial(self._ask_and_save, suffix))
        if self._zoomed:
            menu.addSeparator()
            menu.addAction("Show everything", partial(self._zoom_to, None))
        return menu

    def _offer_menu(self) -> None:
        self.menu().popup(self.mapToGlobal(self._save_button.geometry().bottomLeft()))

    def _ask_and_save(self, suffix: str) -> None:
        path = saving.ask_for_path(self, self.title or self.y_axis.label, suffix)
        try:
            if path and path.suffix.lower() == ".csv":
                saving.save_table_with_progress(self, path, self.table())
            elif path:
                self.save(path)
        except Refusal as refusal:
            saving.explain(self, refusal)

    def _zoom_to(self, spans: Sequence[Span] | None) -> None:
        """Look at a part of the plot, pushed back inside the whole if it strays."""
        kept = []
        for (low, high), (first, last) in zip(spans or self._fitted, self._fitted, strict=True):
            size = min(last - first, max(high - low, (last - first) * 1e-5))
            low = min(max(low, first), last - size)
            kept.append((low, low + size) if size < last - first else (first, last))
        self._zoomed = None if tuple(kept) == self._fitted else (kept[0], kept[1])
        self.redraw()

    # Qt calls the rest.

    def sizeHint(self) -> QSize:
        return QSize(360, 240)

    def drawBackground(self, painter: QPainter, rect: Any) -> None:
        self.frame.paint(painter)

    def drawForeground(self, painter: QPainter, rect: Any) -> None:
        painter.save()
        painter.setClipRect(self.frame.area)
        painter.setFont(self.frame.font)
        self.paint_over(painter)
        painter.restore()

    def paintEvent(self, event: Any) -> None:
        if self._stale:
            self._lay_out()
        super().paintEvent(event)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self.redraw()

    def enterEvent(self, event: Any) -> None:
        backing = f"QToolButton:!hover {{ background: {theme.colours.surface}; }}"
        self._save_button.setStyleSheet(backing)
        self._save_button.adjustSize()
        self._save_button.move(self.width() - self._save_button.width() - 2, 2)
        self._save_button.show()

    def leaveEvent(self, event: QEvent) -> None:
        self._save_button.hide()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu().popup(event.globalPos())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()  # The page behind may want to scroll.
            return
        factor, frame = 0.8 ** (event.angleDelta().y() / 120), self.frame
        spans = zip(frame.positions(event.position()), (frame.x_span, frame.y_span), strict=True)
        self._zoom_to([(at + (a - at) * factor, at + (b - at) * factor) for at, (a, b) in spans])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._dragged = event.position(), False

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._zoomed:
            self._zoom_to(None)
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self._pressed is None or not self._zoomed:
            QToolTip.showText(event.globalPosition().toPoint(), tooltip(self.text_at(at)), self)
        elif self._dragged or (at - self._pressed).manhattanLength() > 4:
            moves = np.subtract(self.frame.positions(self._pressed), self.frame.positions(at))
            self._pressed, self._dragged = at, True
            pairs = zip(moves.tolist(), self._zoomed, strict=True)
            self._zoom_to([(low + move, high + move) for move, (low, high) in pairs])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_click = self._pressed is not None and not self._dragged
        self._pressed = None
        if is_click and self.frame.area.contains(event.position()):
            self.clicked.emit(*self.value_at(event.position()))


def _axis(axis: Axis | str) -> Axis:
    return Axis(axis) if isinstance(axis, str) else axis


def _zoom_of(painter: QPainter) -> float:
    return painter.transform().m11()
