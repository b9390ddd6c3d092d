"""What every part of a lesson has: a few sentences, controls, pictures, and something to try."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from layerloom.data.samples import SAMPLES
from layerloom.gui.document import Document
from layerloom.gui.icons import icon
from layerloom.gui.jobs import Job
from layerloom.gui.widgets import Role, button, card, label, set_role, tooltip
from layerloom.network.layout import tidy
from layerloom.network.model import Network
from layerloom.network.sketch import chain
from layerloom.progress import Progress
from layerloom.project.model import Design
from layerloom.training.settings import Settings

Widget = TypeVar("Widget", bound=QWidget)
WAITING = "Starting the engine, which is slow only the first time…"


def sample_design(sample: str, network: Network, settings: Settings) -> Design:
    """The network is a plain chain. It is drawn anew, to share no ids with earlier runs."""
    drawn = tidy(chain(node.layer for node in network.nodes))
    return Design(network=drawn, settings=settings, recipe=SAMPLES[sample].recipe)


class Part(QWidget):
    title: ClassVar[str] = ""
    """On its tab, if the lesson has several parts."""
    text: ClassVar[str]
    challenge: ClassVar[str]

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self._stale = True
        self._job: Job | None = None
        self.result = label(wrap=True)
        """What the pictures show just now, in words."""
        self.result.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.result.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.pictures = QGridLayout()
        self.pictures.setSpacing(8)
        self._controls, self._foot = QVBoxLayout(), QHBoxLayout()
        self._controls.setSpacing(10)

        side = QWidget()
        side.setFixedWidth(max(214, self.fontMetrics().horizontalAdvance("n" * 28)))
        column = QVBoxLayout(side)
        column.setContentsMargins(0, 2, 0, 0)
        column.addLayout(self._controls)
        column.addStretch()
        bench = card()
        grid = QGridLayout(bench)
        grid.setContentsMargins(14, 10, 12, 8)
        grid.setHorizontalSpacing(18)
        grid.addWidget(side, 0, 0, 2, 1)
        grid.addLayout(self.pictures, 0, 1)
        grid.addWidget(self.result, 1, 1)
        grid.setRowStretch(0, 1)
        grid.setColumnStretch(1, 1)

        cue = label("Try this")
        cue.setStyleSheet("color: palette(link); font-weight: 600; padding: 0 4px;")
        self._foot.addWidget(cue)
        self._foot.addWidget(label(self.challenge, wrap=True), 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(9)
        introduction = label(self.text, wrap=True)
        introduction.setStyleSheet(f"font-size: {1.1 * self.fontInfo().pointSizeF():.1f}pt;")
        layout.addWidget(introduction)
        layout.addWidget(bench, 1)
        layout.addLayout(self._foot)

    def control(self, widget: Widget) -> Widget:
        self._controls.addWidget(widget)
        return widget

    def picture(
        self, widget: Widget, row: int, column: int, rows: int = 1, columns: int = 1
    ) -> Widget:
        self.pictures.addWidget(widget, row, column, rows, columns)
        return widget

    def share_width(self, *shares: int) -> None:
        for column, share in enumerate(shares):
            self.pictures.setColumnStretch(column, share)

    def share_height(self, *shares: int) -> None:
        for row, share in enumerate(shares):
            self.pictures.setRowStretch(row, share)

    def say(self, text: str, role: Role = "body") -> None:
        self.result.setText(text)
        set_role(self.result, role)

    def work(
        self, work: Callable[[Progress], Any], done: Callable[[Any], object], title: str = ""
    ) -> None:
        """Off the window's thread. It replaces any work that this part asked for before."""
        key = f"lesson {id(self)}"
        self._job = self.document.jobs.start(title, work, done, self._refuse, key)

    def _refuse(self, reason: str) -> None:
        self.say(reason, "warning")

    def offer_network(self, design: Callable[[], Design]) -> None:
        """Add a button that puts the lesson's network in the editor."""

        def open_it() -> None:
            self.document.edit(design(), "Open the lesson's network")
            self.document.noticed.emit("This is the lesson's network. Undo brings yours back.")
            self.document.page_wanted.emit("network")

        self.open_button = button("Open in the editor", open_it)
        self.open_button.setIcon(icon("network"))
        self.open_button.setToolTip(
            tooltip("Replaces your network, settings and data. Undo brings them back.")
        )
        self._foot.addSpacing(12)
        self._foot.addWidget(self.open_button)

    def restart(self) -> None:
        """Work everything out afresh from the controls. It is called when first shown."""
        raise NotImplementedError

    def restart_when_seen(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.restart()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale or (self._job and self._job.cancelled):
            self._stale, self._job = False, None
            self.restart()
