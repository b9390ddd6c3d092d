"""Read-only tables and rows of pictures that fetch only what is on the screen."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import floor, log10
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QAbstractTableModel, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPixmap
from PySide6.QtWidgets import QFrame, QHeaderView, QListView, QTableView

from layerloom.analysis.wording import number
from layerloom.engine.ops import Array
from layerloom.gui.theme import theme
from layerloom.gui.widgets import tooltip

ROWS_MEASURED, COLUMNS_MEASURED, WIDEST = 20, 40, 260
Role = Qt.ItemDataRole


class _Rows(QAbstractTableModel):
    def __init__(self, view: "TextTable") -> None:
        super().__init__(view)
        self.header: Sequence[str] = ()
        self.count = 0
        self.cell: Callable[[int, int], str] = lambda row, column: ""
        self.warning: Callable[[int], str] | None = None
        self.numeric: list[bool] = []

    def rowCount(self, parent: Any = None) -> int:
        return self.count

    def columnCount(self, parent: Any = None) -> int:
        return len(self.header)

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignRight if self.numeric[column] else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return self.cell(index.row(), index.column())
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        if role in (Role.ForegroundRole, Role.ToolTipRole) and self.warning:
            if not (warning := self.warning(index.row())):
                return None
            return tooltip(warning) if role == Role.ToolTipRole else QColor(theme.colours.warning)
        return None

    def headerData(self, section: int, orientation: Any, role: int = Role.DisplayRole) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        if role == Role.DisplayRole:
            return self.header[section] if across else f"{section + 1:,}"
        return self._alignment(section) if role == Role.TextAlignmentRole and across else None


def cell_text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else number(float(value), 5)
    return "" if value is None else str(value)


def column_texts(values: Array) -> Callable[[int], str]:
    """Each row's text. Numbers get equally many decimals, so that they line up."""
    sizes = np.abs(values[:1000]) if values.dtype.kind == "f" else np.zeros(0)
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    if not len(sizes) or not 1e-4 <= (usual := float(np.median(sizes))) < 1e12:
        return lambda row: cell_text(values[row])
    decimals = max(0, 3 - floor(log10(usual)))
    return lambda row: "" if np.isnan(values[row]) else f"{values[row]:z,.{decimals}f}"


def _is_number(text: str) -> bool:
    return text.lstrip("-–").replace(",", "").replace(".", "")[:1].isdigit() or text == "–"


class TextTable(QTableView):
    def __init__(self, numbered: bool = False) -> None:
        super().__init__()
        self.rows = _Rows(self)
        self.setModel(self.rows)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("TextTable { border: none; } TextTable::item { padding: 0 4px; }")
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().setVisible(numbered)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)

    def show_rows(
        self,
        header: Sequence[str],
        count: int,
        cell: Callable[[int, int], str],
        warning: Callable[[int], str] | None = None,
    ) -> None:
        """A row with a `warning` is marked, and shows it on hover."""
        rows, measured = self.rows, range(min(count, ROWS_MEASURED))
        firsts = [[cell(row, n) for row in measured] for n in range(len(header))[:COLUMNS_MEASURED]]
        rows.beginResetModel()
        rows.header, rows.count, rows.cell, rows.warning = header, count, cell, warning
        rows.numeric = [
            sum(map(_is_number, texts)) > len([*filter(None, texts)]) / 2 for texts in firsts
        ]
        rows.numeric += [True] * (len(header) - len(firsts))
        rows.endResetModel()
        for column, texts in enumerate(firsts):
            width = max(map(self.fontMetrics().horizontalAdvance, [header[column], *texts]))
            self.setColumnWidth(column, min(WIDEST, width + 28))


def pixmap_of(picture: Array, side: int) -> QPixmap:
    """Small pictures keep their square pixels."""
    pixels = np.ascontiguousarray(picture)
    height, width = pixels.shape[:2]
    image = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    modes = Qt.TransformationMode
    mode = modes.SmoothTransformation if max(height, width) > side else modes.FastTransformation
    return QPixmap.fromImage(image.copy()).scaled(
        side, side, Qt.AspectRatioMode.KeepAspectRatio, mode
    )


class _Pictures(QAbstractListModel):
    def __init__(self, view: "PictureList") -> None:
        super().__init__(view)
        self.count = 0
        self.pixmap: Callable[[int], QPixmap] = lambda row: QPixmap()
        self.label: Callable[[int], str] = str

    def rowCount(self, parent: Any = None) -> int:
        return self.count

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        if role == Role.DecorationRole:
            return self.pixmap(index.row())
        if role == Role.DisplayRole:
            return self.label(index.row()).partition("\n")[0]
        return tooltip(self.label(index.row())) if role == Role.ToolTipRole else None


class PictureList(QListView):
    SIDE = 56

    def __init__(self) -> None:
        super().__init__()
        self.pictures = _Pictures(self)
        self.setModel(self.pictures)
        self.setStyleSheet("PictureList { border: none; }")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setUniformItemSizes(True)
        self.setGridSize(QSize(self.SIDE + 14, self.SIDE + self.fontMetrics().height() + 12))

    def show_pictures(
        self, count: int, picture: Callable[[int], Array], label: Callable[[int], str]
    ) -> None:
        """A label's first line goes under its picture, and the whole is shown on hover."""
        self.pictures.beginResetModel()
        self.pictures.count, self.pictures.label = count, label
        self.pictures.pixmap = lru_cache(512)(lambda row: pixmap_of(picture(row), self.SIDE))
        self.pictures.endResetModel()
