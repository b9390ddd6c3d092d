"""How the window speaks: a banner for refusals, and a status bar for notices and progress."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QProgressBar, QStatusBar

from layerloom.gui.document import Document
from layerloom.gui.icons import icon
from layerloom.gui.jobs import Job
from layerloom.gui.widgets import icon_button, label

NOTICE_MILLISECONDS = 10_000


class Banner(QFrame):
    """Says why something could not be done, until it is dismissed or the user moves on."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self._sign, self.message = QLabel(), label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 4, 8, 4)
        layout.addWidget(self._sign)
        layout.addWidget(self.message, 1)
        layout.addWidget(icon_button("close", "Dismiss this message", self.hide))
        self.hide()
        document.refused.connect(self.say)
        for signal in (document.network_changed, document.dataset_changed, document.noticed):
            signal.connect(self.hide)

    def say(self, message: str) -> None:
        sign = icon("warning", "fault").pixmap(QSize(18, 18), self.devicePixelRatio())
        self._sign.setPixmap(sign)
        self.message.setText(message)
        self.show()


class StatusBar(QStatusBar):
    def __init__(self, document: Document) -> None:
        super().__init__(sizeGripEnabled=False)
        self._jobs = document.jobs
        self._job: Job | None = None
        self.doing = label(role="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setMaximumWidth(160)
        self.progress.setAccessibleName("Progress")
        self.cancel = icon_button("close", "Cancel", self._cancel)
        self.cancel.setIconSize(QSize(12, 12))
        for widget in (self.doing, self.progress, self.cancel):
            self.addPermanentWidget(widget)
        self.setFixedHeight(self.cancel.sizeHint().height() + 4)
        # Work that ends at once should not flash a progress bar.
        self._delay = QTimer(self, singleShot=True, interval=150)
        self._delay.timeout.connect(self._show_job)
        self._show_job()
        document.jobs.changed.connect(self._follow_jobs)
        document.noticed.connect(self._notice)

    def _notice(self, message: str) -> None:
        self.showMessage(message, NOTICE_MILLISECONDS)

    def _follow_jobs(self) -> None:
        job = next((job for job in reversed(self._jobs.running) if job.title), None)
        if job is self._job:
            return
        if self._job:
            self._job.progressed.disconnect(self._advance)
        self._job = job
        if job:
            self.doing.setText(job.title)
            self.progress.setRange(0, 0)
            job.progressed.connect(self._advance)
            self._delay.start()
        else:
            self._show_job()

    def _show_job(self) -> None:
        for widget in (self.doing, self.progress, self.cancel):
            widget.setVisible(self._job is not None)

    def _advance(self, fraction: float, doing: str) -> None:
        if self._job:
            self.doing.setText(doing or self._job.title)
            self.progress.setRange(0, 1000)
            self.progress.setValue(round(1000 * fraction))

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self._follow_jobs()
