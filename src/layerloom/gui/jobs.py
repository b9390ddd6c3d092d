"""Long work, off the window's thread, with progress and a way to cancel."""

from collections.abc import Callable
from time import monotonic
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

from layerloom.errors import Cancelled, Refusal
from layerloom.progress import Progress

STACK_BYTES = 16 * 1024 * 1024
"""BLAS overflows the default stack of a thread on macOS."""


class Job(QThread):
    progressed = Signal(float, str)

    def __init__(self, title: str, work: Callable[[Progress], Any]) -> None:
        super().__init__()
        self.setStackSize(STACK_BYTES)
        self.title = title
        """What the status bar shows. A job without one runs unseen."""
        self.cancelled = False
        self.result: Any = None
        self.error: Exception | None = None
        self._work = work
        self._reported = 0.0

    def cancel(self) -> None:
        """The work ends at its next report of progress, and its result is never delivered."""
        self.cancelled = True

    def run(self) -> None:
        try:
            self.result = self._work(self._report)
        except Cancelled:
            self.cancelled = True
        except Exception as error:
            self.error = error

    def _report(self, fraction: float, doing: str) -> None:
        if self.cancelled:
            raise Cancelled
        if monotonic() - self._reported > 0.05:
            self._reported = monotonic()
            self.progressed.emit(fraction, doing)


class Jobs(QObject):
    """Keeps each job's thread until it has ended, and delivers results on the window's thread."""

    changed = Signal()
    refused = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._running: dict[Job, tuple[str, Callable[[Any], object], Callable[[str], object]]] = {}

    @property
    def running(self) -> list[Job]:
        return [job for job in self._running if not job.cancelled]

    def start(
        self,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        refused: Callable[[str], object] | None = None,
        key: str = "",
    ) -> Job:
        """Run `work` on a thread. An earlier job with the same `key` is cancelled."""
        if key:
            self.cancel(key)
        job = Job(title, work)
        self._running[job] = (key, done, refused or self.refused.emit)
        job.finished.connect(self._deliver)
        job.start()
        self.changed.emit()
        return job

    def cancel(self, key: str) -> None:
        for job, (its_key, _, _) in self._running.items():
            if its_key == key:
                job.cancel()

    def stop_all(self) -> None:
        for job in self._running:
            job.cancel()
        for job in self._running:
            job.wait()
        self._running.clear()
        self.changed.emit()

    def _deliver(self) -> None:
        job = self.sender()
        if not isinstance(job, Job) or job not in self._running:
            return
        job.wait()
        _, done, refused = self._running.pop(job)
        self.changed.emit()
        if job.cancelled:
            return
        if isinstance(job.error, Refusal):
            refused(str(job.error))
        elif job.error:
            raise job.error
        else:
            done(job.result)
