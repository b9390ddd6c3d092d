"""A place on a page that a job fills in."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QVBoxLayout, QWidget

from layerloom.gui.document import Document
from layerloom.gui.jobs import Job
from layerloom.gui.widgets import EmptyState, button
from layerloom.network.model import new_id
from layerloom.progress import Progress

PATIENCE_MILLISECONDS = 250
"""What is shown stays for this long, so that quick work causes no flicker."""


class Pending(QStackedWidget):
    """Starts its job only once it is on the screen, and offers to cancel it or to try again."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._jobs, self._key = document.jobs, new_id()
        self._asked: tuple[str, Callable[[Progress], Any], Callable[[Any], QWidget]] | None = None
        self._job: Job | None = None
        self._waiting = False
        self.content: QWidget | None = None
        self.bar = QProgressBar(textVisible=False, maximum=1000)
        self.bar.setMinimumWidth(200)
        self.action = button("", self._act)
        controls = QWidget()
        column = QVBoxLayout(controls)
        column.addWidget(self.bar)
        column.addWidget(self.action)
        self.notice = EmptyState("", "", controls)
        self.addWidget(QWidget())
        self.addWidget(self.notice)
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MILLISECONDS)
        self._patience.timeout.connect(self._show_progress)
        document.jobs.changed.connect(self._notice_cancelling)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def ask(
        self, title: str, work: Callable[[Progress], Any], build: Callable[[Any], QWidget]
    ) -> None:
        """`build` makes the widget to show from what `work` returns."""
        self.stop()
        self._asked, self._waiting = (title, work, build), True
        if self.isVisible():
            self.start()

    def start(self) -> None:
        assert self._asked
        title, work, _ = self._asked
        self.stop()
        self._job = self._jobs.start(title, work, self._done, self._refused, self._key)
        self._job.progressed.connect(self._advance)
        self.bar.setValue(0)
        if self.currentWidget() is self.notice:
            self._show_progress()
        else:
            self._patience.start()

    def stop(self) -> None:
        self._job, self._waiting = None, False
        self._patience.stop()
        self._jobs.cancel(self._key)

    def offer(self, heading: str, advice: str, action: str = "") -> None:
        """Show words instead of content. The button starts the job that was last asked for."""
        self.stop()
        self._say(heading, advice, action)

    def fill(self, content: QWidget | None) -> None:
        self.stop()
        if self.content is not None and self.content is not content:
            self.removeWidget(self.content)
            discard(self.content)
        self.content = content
        if content is not None and self.indexOf(content) < 0:
            self.addWidget(content)
        self.setCurrentIndex(0 if content is None else self.indexOf(content))

    def _say(self, heading: str, advice: str, action: str) -> None:
        self.notice.heading.setText(heading)
        self.notice.advice.setText(advice)
        self.action.setText(action)
        self.action.setVisible(bool(action))
        self.bar.setVisible(self.busy)
        self.setCurrentWidget(self.notice)

    def _show_progress(self) -> None:
        if self._job:
            self._say(f"{self._job.title}…", "", "Cancel")

    def _advance(self, fraction: float, doing: str) -> None:
        if self._job is self.sender():
            self.bar.setValue(round(1000 * fraction))
            self.notice.advice.setText(doing)

    def _act(self) -> None:
        if self.busy:
            self.offer("Cancelled", "", "Try again")
        else:
            self.start()

    def _notice_cancelling(self) -> None:
        """The status bar can cancel the job too."""
        if self._job and self._job.cancelled:
            self.offer("Cancelled", "", "Try again")

    def _done(self, result: Any) -> None:
        assert self._asked
        self.fill(self._asked[2](result))

    def _refused(self, message: str) -> None:
        self.offer("That did not work", message, "Try again")

    def showEvent(self, event: QShowEvent) -> None:
        if self._waiting:
            self.start()


def discard(widget: QWidget) -> None:
    """Delete a widget. Its parts that start jobs have a method `stop`, which cancels them."""
    for each in [widget, *widget.findChildren(QWidget)]:
        if stop := getattr(each, "stop", None):
            stop()
    widget.hide()
    widget.deleteLater()
