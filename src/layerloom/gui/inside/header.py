"""Small pieces of the live panels."""

from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QWidget

from layerloom.gui.widgets import tooltip


class Header(QFrame):
    """The row of controls at the top."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self.setFixedHeight(self.fontMetrics().height() + 18)
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(0, 0, 6, 1)
        self.row.setSpacing(6)


def set_text(widget: QLabel, text: str, whole: str = "") -> None:
    """Set the text, and a tooltip with all of it in case it is cut."""
    widget.setText(text)
    widget.setToolTip(tooltip(whole or text))


class Paper(QWidget):
    """A widget on the same colour as the plots beside it."""

    def __init__(self) -> None:
        super().__init__()
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
