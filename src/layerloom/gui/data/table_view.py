"""A table of any length. Each column's header shows its kind, role, histogram and gaps."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QFontMetrics, QHelpEvent, QPainter
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QHeaderView,
    QStyleOptionViewItem,
    QTableView,
    QToolTip,
)

from layerloom.data.recipe import Role
from layerloom.data.table import Column, Histogram, Table
from layerloom.gui.style import mix
from layerloom.gui.theme import theme
from layerloom.gui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
ELIDE = Qt.TextElideMode.ElideRight
MARGIN = 9
BARS_HEIGHT = 30
COLUMNS_MEASURED = 60
BORDERLESS = "QTableView, QAbstractScrollArea::corner { border: none; }"


class TableModel(QAbstractTableModel):
    """Cells are written out only when they are drawn."""

    def __init__(self) -> None:
        super().__init__()
        self.columns: tuple[Column, ...] = ()
        self.roles: Mapping[str, Role] = {}
        self._rows = 0

    def use(self, columns: tuple[Column, ...]) -> None:
        self.beginResetModel()
        self.columns, self._rows = columns, len(columns[0]) if columns else 0
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return self._rows

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = 0) -> Any:
        if role == 0:
            return self.columns[index.column()].text(index.row())
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(self.data(index)[:1000]) if len(self.data(index)) > 14 else None
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role != 0:
            return None
        across = orientation == Qt.Orientation.Horizontal
        return self.columns[section].name if across else f"{section + 1:,}"


class _Cells(QAbstractItemDelegate):
    """One call per cell. Qt's own delegate asks the model seven questions about each."""

    def __init__(self, view: "TableView") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, row, place, box = self._view, index.row(), index.column(), option.rect
        column, paints = view.rows.columns[place], view.paints
        role, missing = view.rows.roles.get(column.name), column.is_missing[row]
        if missing or role == "target":
            painter.fillRect(box, paints["gap" if missing else "target"])
        if (row, place) == view.focused:
            painter.setPen(paints["accent"])
            painter.drawRect(box.adjusted(0, 0, -1, -1))
        painter.setPen(paints["warning" if missing else "faint" if role == "ignored" else "text"])
        box = box.adjusted(MARGIN, 0, -MARGIN, 0)
        text = column.text(row)[:200].replace("\n", " ")
        text = view.metrics.elidedText(text, ELIDE, box.width())
        painter.drawText(box, RIGHT if column.kind == "number" else LEFT, text)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(self._view.width_for(index.column()), self._view.metrics.height())


class _Header(QHeaderView):
    def __init__(self, view: "TableView") -> None:
        super().__init__(Qt.Orientation.Horizontal, view)
        self._view = view
        self.histograms: dict[Column, Histogram] = {}
        self.setSectionsClickable(True)
        self.setDefaultSectionSize(136)
        self.setMinimumSectionSize(60)

    def sizeHint(self) -> QSize:
        return QSize(100, 3 * self.fontMetrics().height() + BARS_HEIGHT + 24)

    def _histogram(self, column: Column) -> Histogram:
        if column not in self.histograms:
            self.histograms[column] = column.histogram()
        return self.histograms[column]

    def paintSection(self, painter: QPainter, rect: QRect, place: int) -> None:
        view, line = self._view, self.fontMetrics().height()
        column, paints = view.rows.columns[place], view.paints
        role = view.rows.roles.get(column.name)
        painter.save()
        painter.fillRect(rect, paints["target head" if role == "target" else "head"])
        painter.setPen(paints["border"])
        painter.drawLine(rect.bottomLeft(), rect.bottomRight())
        painter.drawLine(rect.topRight(), rect.bottomRight())
        if place == view.chosen:
            painter.fillRect(rect.adjusted(0, rect.height() - 3, 0, 0), paints["accent"])
        inside = rect.adjusted(MARGIN, 7, -MARGIN, -7)

        def write(top: int, text: str, paint: str, font: QFont) -> None:
            painter.setFont(font)
            painter.setPen(paints[paint])
            shown = QFontMetrics(font).elidedText(text, ELIDE, inside.width())
            painter.drawText(QRect(inside.left(), top, inside.width(), line), LEFT, shown)

        tone = {"target": "accent", "ignored": "faint"}.get(role or "", "muted")
        write(inside.top(), column.name, "faint" if role == "ignored" else "text", view.bold)
        kind = " · ".join(filter(None, (column.kind, role)))
        write(inside.top() + line, kind, tone, view.small)
        gaps = f"{column.missing:,} missing" if column.missing else "none missing"
        write(
            inside.bottom() - line + 2, gaps, "warning" if column.missing else "faint", view.small
        )

        counts = self._histogram(column).counts
        width, floor = inside.width() / max(4, len(counts)), inside.bottom() - line
        paint = paints[{"target": "accent", "ignored": "border"}.get(role or "", "bars")]
        for bar, count in enumerate(counts):
            height = max(1.0, BARS_HEIGHT * count / max(1, counts.max()))
            left = inside.left() + bar * width
            painter.fillRect(QRectF(left, floor - height, width - 1.5, height), paint)
        painter.restore()

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent) or (place := self.logicalIndexAt(event.pos())) < 0:
            return super().viewportEvent(event)
        column = self._view.rows.columns[place]
        counts, labels = self._histogram(column)
        bars = [
            f"{n / counts.sum():.0%}\t{text[:60]}" for n, text in zip(counts, labels, strict=True)
        ]
        QToolTip.showText(event.globalPos(), tooltip("\n".join([column.name, *bars])), self)
        return True


class TableView(QTableView):
    column_chosen = Signal(str)
    menu_wanted = Signal(str, QPoint)

    def __init__(self) -> None:
        super().__init__()
        self.rows, self.header = TableModel(), _Header(self)
        self.chosen = -1
        self.focused = (-1, -1)
        self._dress()
        self.setAccessibleName("The data")
        self.setHorizontalHeader(self.header)
        self.setModel(self.rows)
        self.setItemDelegate(_Cells(self))
        self.setStyleSheet(BORDERLESS)
        self.setCornerButtonEnabled(False)
        self.setTabKeyNavigation(False)
        # With a selection, Qt's headers ask about every row of a column on each redraw.
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        numbers = self.verticalHeader()
        numbers.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        numbers.setDefaultSectionSize(self.metrics.height() + 9)
        numbers.setDefaultAlignment(RIGHT)
        numbers.setHighlightSections(False)
        numbers.setSectionsClickable(False)
        self.header.sectionClicked.connect(self._choose)
        self.header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.header.customContextMenuRequested.connect(self._ask_for_menu)
        theme.changed.connect(self._dress)

    def show_table(self, table: Table | None, roles: Mapping[str, Role]) -> None:
        """The same columns read another way keep their widths and the scroll position."""
        old, new = self.rows.columns, table.columns if table else ()
        self.rows.roles = roles
        if old is not new:
            self.header.histograms.clear()
        if [(one.name, len(one)) for one in old] == [(one.name, len(one)) for one in new]:
            self.rows.columns = new
        else:
            self.chosen, self.focused = -1, (-1, -1)
            self.rows.use(new)
            self.scrollToTop()
            self.horizontalScrollBar().setValue(0)
            digits = self.metrics.horizontalAdvance(f"{self.rows.rowCount():,}")
            self.verticalHeader().setFixedWidth(digits + 20)
            for place in range(min(len(new), COLUMNS_MEASURED)):
                self.setColumnWidth(place, self.width_for(place))
        self.viewport().update()
        self.header.viewport().update()

    def width_for(self, place: int) -> int:
        column = self.rows.columns[place]
        cells = [column.text(row)[:60] for row in range(min(len(column), 20))]
        widths = [
            QFontMetrics(self.bold).horizontalAdvance(column.name),
            QFontMetrics(self.small).horizontalAdvance(f"{column.kind} · ignored"),
            *map(self.metrics.horizontalAdvance, cells),
        ]
        return min(max(widths), 220) + 2 * MARGIN + 4

    def mark(self, name: str) -> None:
        """Underline a column's header."""
        names = [column.name for column in self.rows.columns]
        self.chosen = names.index(name) if name in names else -1
        self.header.viewport().update()

    def reveal(self, name: str) -> None:
        self.mark(name)
        self.scrollTo(self.rows.index(max(0, self.rowAt(0)), self.chosen))

    def currentChanged(self, current: Index, previous: Index) -> None:
        moved = previous.isValid() and current.column() != previous.column()
        self.focused = (current.row(), current.column())
        super().currentChanged(current, previous)
        if moved and current.isValid():
            self._choose(current.column())

    def _choose(self, place: int) -> None:
        self.column_chosen.emit(self.rows.columns[place].name)

    def _ask_for_menu(self, at: QPoint) -> None:
        if (place := self.header.logicalIndexAt(at)) >= 0:
            self.menu_wanted.emit(self.rows.columns[place].name, self.header.mapToGlobal(at))

    def _dress(self) -> None:
        colours, surface = theme.colours, theme.colours.surface
        names = {
            "text": colours.text,
            "muted": colours.muted,
            "accent": colours.accent,
            "warning": colours.warning,
            "border": colours.border,
            "faint": mix(surface, colours.muted, 0.75),
            "bars": mix(surface, colours.muted, 0.55),
            "head": mix(surface, colours.window, 0.6),
            "target": mix(surface, colours.accent, 0.07),
            "target head": mix(surface, colours.accent, 0.13),
            "gap": mix(surface, colours.warning, 0.12),
        }
        self.paints = {name: QColor(value) for name, value in names.items()}
        self.metrics, self.bold, self.small = self.fontMetrics(), self.font(), self.font()
        self.bold.setWeight(QFont.Weight.DemiBold)
        self.small.setPointSizeF(0.9 * self.font().pointSizeF())
        self.viewport().update()
