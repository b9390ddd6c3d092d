"""A search box over a list of layers. The palette is one, and the canvas's search another."""

from dataclasses import replace

from PySide6.QtCore import QByteArray, QEvent, QMimeData, QObject, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QDrag, QIcon, QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from layerloom.errors import Refusal
from layerloom.gui.editor import catalogue
from layerloom.gui.editor.catalogue import Entry
from layerloom.gui.editor.faces import face_of
from layerloom.gui.editor.node_item import family_colour, paint_node
from layerloom.gui.icons import icon
from layerloom.gui.theme import theme
from layerloom.gui.widgets import label, tooltip
from layerloom.network import clipboard
from layerloom.network.layout import HEIGHT, WIDTH
from layerloom.network.model import Network

LAYERS_TYPE = "application/x-layerloom-layers"


def drag_data(entry: Entry) -> QMimeData:
    data = QMimeData()
    data.setData(LAYERS_TYPE, QByteArray(clipboard.to_text(entry.piece()).encode()))
    return data


def dragged_piece(data: QMimeData) -> Network | None:
    try:
        return clipboard.from_text(bytes(data.data(LAYERS_TYPE).data()).decode(errors="replace"))
    except Refusal:
        return None


class Rows(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Entry | None] = []
        """For each row, its entry, or None for a heading."""
        self.setAccessibleName("Layers")
        self.setStyleSheet("QListWidget { border: none; outline: none; }")
        self.setIconSize(QSize(14, 14))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setMinimumSize(60, 40)

    @property
    def current(self) -> Entry | None:
        return self.entries[self.currentRow()] if self.currentRow() >= 0 else None

    def show_entries(self, entries: list[Entry], headings: bool) -> None:
        self.clear()
        self.entries = []
        family = None
        for entry in entries:
            if headings and entry.family != family:
                family = entry.family
                heading = self._add_row(family, None)
                heading.setFlags(Qt.ItemFlag.NoItemFlags)
                heading.setForeground(QColor(theme.colours.muted))
                font = self.font()
                font.setPointSizeF(0.85 * font.pointSizeF())
                font.setBold(True)
                heading.setFont(font)
            row = self._add_row(entry.title, entry)
            row.setIcon(self._swatch(entry))
            row.setToolTip(
                tooltip(f"{catalogue.help_text(entry.layer)}\n{entry.layer.formula}".strip())
            )

    def _add_row(self, text: str, entry: Entry | None) -> QListWidgetItem:
        row = QListWidgetItem(text, self)
        row.setSizeHint(QSize(0, self.fontMetrics().height() + 6))
        self.entries.append(entry)
        return row

    def _canvas(self, width: int, height: int) -> QPixmap:
        ratio = self.devicePixelRatioF()
        pixmap = QPixmap(round(width * ratio), round(height * ratio))
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(Qt.GlobalColor.transparent)
        return pixmap

    def _swatch(self, entry: Entry) -> QIcon:
        if entry.file:
            return icon("block", "accent")
        pixmap = self._canvas(14, 14)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(family_colour(entry.family, theme.colours)))
            painter.drawRoundedRect(QRectF(3, 2, 10, 10), 3, 3)
        return QIcon(pixmap)

    def startDrag(self, actions: Qt.DropAction) -> None:
        if not (entry := self.current):
            return
        face = face_of(entry.piece().nodes[0], {}, {})
        picture = self._canvas(WIDTH + 12, HEIGHT + 12)
        with QPainter(picture) as painter:
            painter.setOpacity(0.8)  # The wire that it will go into shows through.
            painter.translate(6, 6)
            paint_node(painter, replace(face, fault=""), theme.colours)
        drag = QDrag(self)
        drag.setMimeData(drag_data(entry))
        drag.setPixmap(picture)
        drag.setHotSpot(QPoint(WIDTH // 2 + 6, HEIGHT // 2 + 6))
        drag.exec(Qt.DropAction.CopyAction)


class LayerList(QWidget):
    chosen = Signal(object)
    """The entry on which Enter was pressed."""

    def __init__(self) -> None:
        super().__init__()
        self._offered: list[Entry] = []
        self.query, self.rows = QLineEdit(), Rows()
        self.query.setPlaceholderText("Search layers")
        self.query.setAccessibleName("Search layers")
        self.query.addAction(icon("search", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.nothing = label("No layer matches. Try another word.", "muted", wrap=True)
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(6, 6, 6, 6)
        self.column.setSpacing(4)
        for widget in (self.query, self.nothing, self.rows):
            self.column.addWidget(widget)
        self.query.textChanged.connect(self._filter)
        self.query.installEventFilter(self)
        self.rows.installEventFilter(self)
        theme.changed.connect(self._filter)

    def reload(self) -> None:
        self._offered = catalogue.entries()
        self._filter()

    def choose(self) -> None:
        if entry := self.rows.current:
            self.chosen.emit(entry)

    def _filter(self) -> None:
        query = self.query.text().strip()
        found = catalogue.matching(self._offered, query) if query else self._offered
        self.rows.show_entries(found, headings=not query)
        self.nothing.setVisible(not found)
        if query:
            self.rows.setCurrentRow(0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The arrow keys and Enter work on the list while the user types in the box."""
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.choose()
            return True
        if watched is self.query and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.rows.keyPressEvent(event)
            return True
        return False
