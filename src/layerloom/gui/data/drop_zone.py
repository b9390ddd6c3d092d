"""The invitation to bring data. The window itself takes the drop, wherever it lands."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from layerloom.gui.data.dialogs import ask_for_file, ask_for_folder
from layerloom.gui.data.loader import DataLoader
from layerloom.gui.icons import icon
from layerloom.gui.style import mix
from layerloom.gui.theme import theme
from layerloom.gui.widgets import button, label

SIGN = 30


class DropZone(QWidget):
    def __init__(self, loader: DataLoader, another: QWidget) -> None:
        super().__init__()
        self._loader = loader
        self._heading = label("Drop your data here", "heading")
        advice = label("A spreadsheet, a CSV file, a folder of pictures or a text", "muted", True)
        buttons = QGridLayout()
        buttons.setSpacing(8)
        buttons.addWidget(button("Open a file…", self.open_file, primary=True), 0, 0)
        buttons.addWidget(button("Open a folder…", self.open_folder), 0, 1)
        buttons.addWidget(button("Paste cells", loader.paste), 1, 0)
        buttons.addWidget(another, 1, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(22, 14, 22, 16)
        layout.setSpacing(4)
        layout.addStretch()
        layout.addSpacing(SIGN + 6)
        for text in (self._heading, advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
            layout.addWidget(text)
        layout.addSpacing(10)
        layout.addLayout(buttons)
        layout.addStretch()

    def open_file(self) -> None:
        if path := ask_for_file(self, "Open data"):
            self._loader.open(path)

    def open_folder(self) -> None:
        if path := ask_for_folder(self, "Open a folder of pictures"):
            self._loader.open(path)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            edge = QPen(QColor(mix(colours.surface, colours.accent, 0.55)), 1.3)
            edge.setDashPattern([5, 4])
            painter.setPen(edge)
            painter.setBrush(QColor(mix(colours.surface, colours.accent, 0.04)))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 10, 10)
            top = self._heading.y() - SIGN - 6
            icon("download", "accent").paint(painter, (self.width() - SIGN) // 2, top, SIGN, SIGN)
