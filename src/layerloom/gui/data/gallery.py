"""A row of thumbnails for each class, drawn from the very pixels that the network gets."""

from math import ceil
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import QAbstractItemDelegate, QHeaderView, QStyleOptionViewItem, QTableView

from layerloom.data.findings import counted
from layerloom.data.media.sources import FILE, ArraySource
from layerloom.data.table import Column
from layerloom.engine.ops import Array
from layerloom.gui.data.table_view import BORDERLESS, Index
from layerloom.gui.theme import theme
from layerloom.gui.widgets import tooltip

BANDS = 6
SMALLEST, LARGEST, PAGE_HEIGHT = 54, 104, 540
LONGEST_NAME = 22
POINTS_DRAWN = 200


def thumbnail(pixels: Array, white: float) -> QImage:
    """Deep pictures are shown over their own range, so that a dim one is not black."""
    shown = pixels if pixels.shape[-1] in (1, 3) else pixels.mean(axis=-1, keepdims=True)
    if shown.dtype != np.uint8 or white != 255:
        low, high = float(shown.min()), float(shown.max())
        low, high = (low, high) if high > low else (0, white)
        shown = np.clip((shown.astype(np.float32) - low) * (255 / (high - low)), 0, 255)
    shown = np.ascontiguousarray(shown, np.uint8)
    height, width, channels = shown.shape
    form = QImage.Format.Format_Grayscale8 if channels == 1 else QImage.Format.Format_RGB888
    return QImage(shown.data, width, height, width * channels, form).copy()


def _groups(column: Column | None, count: int) -> list[tuple[str, Array]]:
    """Rows by class, or in bands of a measurement."""
    if column is None:
        return [("", rows) for rows in np.array_split(np.arange(count), min(BANDS, count))]
    order = np.argsort(column.values, kind="stable")
    order = order[~column.is_missing[order]]
    starts = np.flatnonzero(np.diff(column.values[order])) + 1
    if column.is_numeric and len(starts) > 100:
        bands = np.array_split(order, BANDS)
        groups = [
            ("{:.4g} to {:.4g}".format(*column.values[rows[[0, -1]]]), rows) for rows in bands
        ]
    else:
        groups = [(column.text(rows[0]), rows) for rows in np.split(order, starts) if len(rows)]
    return groups + [("No label", np.flatnonzero(column.is_missing))] * bool(column.missing)


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.source: ArraySource | None = None
        self.groups: list[tuple[str, Array]] = []
        self.lines, self._widest = 1, 0

    def use(self, source: ArraySource | None, column: Column | None) -> None:
        self.beginResetModel()
        self.source, self.groups = source, _groups(column, len(source.x)) if source else []
        # A few classes get several lines each, so that they fill the page.
        self.lines = max(1, BANDS // max(1, len(self.groups)))
        self._widest = max((ceil(len(rows) / self.lines) for _, rows in self.groups), default=0)
        self.endResetModel()

    def sample_at(self, index: Index) -> int | None:
        group, line = divmod(index.row(), self.lines)
        rows, place = self.groups[group][1], index.column() * self.lines + line
        return int(rows[place]) if place < len(rows) else None

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.groups) * self.lines

    def columnCount(self, parent: Index | None = None) -> int:
        return self._widest

    def data(self, index: Index, role: int = 0) -> Any:
        roles = (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole)
        if role not in roles or not self.source or (row := self.sample_at(index)) is None:
            return None
        files = self.source.columns.get(FILE)
        name = files.text(row) if files else f"Row {row + 1:,}"
        return tooltip(name) if role == roles[0] else name

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Vertical or not self.source or section % self.lines:
            return None
        name, rows = self.groups[section // self.lines]
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(name)
        if role != 0:
            return None
        name = name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
        count = counted(len(rows), "picture" if self.source.is_pictures else "sample")
        return f"{name}\n{count}".strip()


class _Thumbnails(QAbstractItemDelegate):
    def __init__(self, view: "Gallery") -> None:
        super().__init__(view)
        self._model = view.samples

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        source, row = self._model.source, self._model.sample_at(index)
        if index.row() and index.row() % self._model.lines == 0:
            painter.fillRect(
                QRect(option.rect.topLeft(), QSize(option.rect.width(), 1)),
                QColor(theme.colours.border),
            )
        if source is None or row is None:
            return
        box = option.rect.adjusted(4, 5, -2, -5)
        painter.save()
        if source.is_pictures:
            image = thumbnail(source.x[row], source.white)
            fitted = QRect(
                box.topLeft(), image.size().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            fitted.moveCenter(box.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, image.width() > 16)
            painter.drawImage(box := fitted, image)
        else:
            _draw_lines(painter, box, source.x[row].reshape(source.x.shape[1], -1))
        painter.setPen(QColor(theme.colours.border))
        painter.drawRect(box.adjusted(0, 0, -1, -1))
        painter.restore()

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(64, 64)


def _draw_lines(painter: QPainter, box: QRect, steps: Array) -> None:
    lines = steps[:: len(steps) // POINTS_DRAWN + 1, :3].astype(float)
    heights = box.bottom() - 4 - (box.height() - 8) * (lines - lines.min()) / (np.ptp(lines) or 1)
    across = np.linspace(box.left() + 3, box.right() - 3, len(lines)).tolist()
    for colour, line in zip(theme.colours.series, heights.T.tolist(), strict=False):
        painter.setPen(QPen(QColor(colour), 1))
        painter.drawPolyline(list(map(QPointF, across, line)))


class Gallery(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.samples = _Model()
        self._column: Column | None = None
        self.setAccessibleName("The samples, by class")
        self.setModel(self.samples)
        self.setItemDelegate(_Thumbnails(self))
        self.setStyleSheet(BORDERLESS + "QHeaderView::section { border: none; padding: 0 14px; }")
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setSectionsClickable(False)

    def show_source(self, source: ArraySource | None, column: Column | None) -> None:
        if source is self.samples.source and column is self._column:
            return
        self._column = column
        self.samples.use(source, column)
        if source:
            side = max(SMALLEST, min(LARGEST, PAGE_HEIGHT // self.samples.rowCount()))
            aspect = source.x.shape[2] / source.x.shape[1] if source.is_pictures else 1.6
            self.verticalHeader().setDefaultSectionSize(side)
            width = round((side - 10) * min(3, max(0.4, aspect))) + 6
            self.horizontalHeader().setDefaultSectionSize(width)
