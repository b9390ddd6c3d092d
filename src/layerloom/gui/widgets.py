"""Small pieces that every page uses. They show users' text as text, never as markup."""

import html
from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QToolButton, QVBoxLayout, QWidget

from layerloom.gui.icons import icon

Role = Literal["body", "title", "heading", "muted", "good", "warning", "fault"]


def label(text: str = "", role: Role = "body", wrap: bool = False) -> QLabel:
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)  # The style sheet goes by this.
    return widget


def set_role(widget: QWidget, role: Role) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, clicked: Callable[[], object], primary: bool = False) -> QPushButton:
    widget = QPushButton(text.replace("&", "&&"))
    widget.setProperty("primary", primary)
    widget.clicked.connect(lambda: clicked())
    return widget


def icon_button(name: str, text: str, clicked: Callable[[], object] | None = None) -> QToolButton:
    """A button that shows only an icon. `text` is its tooltip and its name for screen readers."""
    widget = QToolButton()
    widget.setIcon(icon(name))
    widget.setIconSize(QSize(18, 18))
    widget.setText(text)
    widget.setToolTip(tooltip(text))
    widget.setAccessibleName(text)
    if clicked:
        widget.clicked.connect(lambda: clicked())
    return widget


def card() -> QFrame:
    """A rounded panel on the surface colour."""
    frame = QFrame()
    frame.setProperty("role", "card")
    return frame


def tooltip(text: str) -> str:
    """Qt would render a tooltip that looks like HTML."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


class EmptyState(QWidget):
    """Fills a view that has nothing to show yet, and says what to do next."""

    def __init__(self, heading: str, advice: str, action: QWidget | None = None) -> None:
        super().__init__()
        self.heading, self.advice = label(heading, "heading"), label(advice, "muted", wrap=True)
        layout = QVBoxLayout(self)
        layout.addStretch()
        for text in (self.heading, self.advice):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
            layout.addWidget(text)
        if action:
            layout.addWidget(action, alignment=Qt.AlignmentFlag.AlignCenter)
        layout.addStretch()
