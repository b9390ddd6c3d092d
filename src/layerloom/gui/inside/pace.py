"""Redrawing within a time budget.

Training threads wait for one another, so every moment that the window takes from one core is lost
on all of them. Each live view therefore rests after a redraw, for longer the longer that took.
"""

from collections import deque
from collections.abc import Callable
from time import perf_counter, process_time, thread_time
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

from layerloom.gui.document import Document
from layerloom.gui.jobs import Job
from layerloom.progress import Progress

BUDGET = 0.05
"""The share of wall time for all that is live: analysis, drawing and painting."""
CURVES, VIEW, HEALTH, DRIFT = (BUDGET * share for share in (0.32, 0.53, 0.12, 0.03))
BRIEF_SECONDS, SPARE_TIME = 6, 10
"""Redrawing costs a run nothing if it is slowed for watching, so the budget is then larger."""


class Pace(QObject):
    """Calls `refresh` once `widget` is visible and, during training, once the budget allows.

    Requests that arrive in the meantime become one, so the last state is always drawn.
    """

    def __init__(
        self,
        widget: QWidget,
        document: Document,
        share: float,
        refresh: Callable[[], None],
        shortest_rest: float = 0.03,
    ) -> None:
        super().__init__(widget)
        self._widget, self._document, self._refresh = widget, document, refresh
        self._share, self._shortest_rest = share, shortest_rest
        self._wanted = self._urgent = False
        self._job: Job | None = None
        self._free = self._has_time = False
        self._costs = deque([0.0], maxlen=8)
        self._spent = self._rested_at = 0.0
        self._readings = 0.0, 0.0, 0.0
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._begin)

    @property
    def idle(self) -> bool:
        """Whether all that was asked for has been drawn."""
        return not self._wanted and not self._busy

    @property
    def _busy(self) -> bool:
        return self._job is not None and not self._job.cancelled

    def request(self) -> None:
        self._wanted = True
        self._schedule()

    def hurry(self) -> None:
        """The user is waiting, so the budget does not apply."""
        self._urgent = True
        self.request()

    def in_background(self, work: Callable[[Progress], Any], done: Callable[[Any], None]) -> None:
        """From within `refresh`: do `work` on another thread, then `done`, on the same budget."""

        def timed(progress: Progress) -> tuple[Any, float]:
            began = perf_counter()
            return work(progress), perf_counter() - began

        def finish(outcome: tuple[Any, float]) -> None:
            self._job = None
            self._charge(lambda: done(outcome[0]), outcome[1])

        def give_up(reason: str) -> None:
            self._job = None
            self._document.noticed.emit(reason)

        self._job = job = self._document.jobs.start("", timed, finish, give_up)
        job.finished.connect(self._after_job)

    def _after_job(self) -> None:
        if self.sender() is self._job:  # It was cancelled, or it failed.
            self._job = None
        self._schedule()

    def _schedule(self) -> None:
        if not self._wanted or self._busy or not self._widget.isVisible():
            return
        if self._urgent or not self._document.training:
            self._timer.start(0)
        elif not self._timer.isActive():
            self._timer.start(max(0, round(1000 * (self._rested_at - perf_counter()))))

    def _begin(self) -> None:
        if self._widget.isVisible() and not self._busy:
            self._free, self._wanted, self._urgent = self._urgent, False, False
            self._spent = 0.0
            self._charge(self._refresh)

    def _charge(self, step: Callable[[], None], earlier: float = 0.0) -> None:
        began = perf_counter()
        step()
        # In training, paint now so that it is counted too. Otherwise one paint serves all views.
        if self._document.training:
            QCoreApplication.sendPostedEvents(self._widget.window(), QEvent.Type.UpdateRequest)
        self._spent += earlier + perf_counter() - began
        if not self._busy:
            self._rest()

    def _rest(self) -> None:
        # A cost that comes only once, such as compiling a kernel, must not stall the view.
        cost = 0.0 if self._free else min(self._spent, 2 * max(self._costs) + 0.002)
        self._costs.append(cost)
        share = self._share * (SPARE_TIME if self._trainer_has_time() else 1)
        self._rested_at = perf_counter() + max(self._shortest_rest, cost / share - cost)

    def _trainer_has_time(self) -> bool:
        """Whether the run is a brief one that sleeps between frames so that it can be watched."""
        run = self._document.shown
        done = run.snapshot.step / max(1, run.snapshot.total_steps) if run else 0.0
        readings = perf_counter(), process_time() - thread_time(), done
        seconds, busy, gained = (
            now - then for now, then in zip(readings, self._readings, strict=True)
        )
        if seconds > 0.15:
            self._has_time = busy < 0.5 * seconds and gained > seconds / BRIEF_SECONDS
            self._readings = readings
        return self._has_time
