"""The thread that trains. It owns the weights, and hands out copies when asked."""

from collections.abc import Callable
from concurrent.futures import Future
from math import ceil
from threading import Event, Lock
from time import monotonic
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QThread

from layerloom.gui.jobs import STACK_BYTES
from layerloom.project.model import Run

if TYPE_CHECKING:
    from layerloom.project.session import Session

Stretch = Literal["all", "epoch", "batch"]

WATCHING_SECONDS = 3.0
"""A paced run lasts at least this long."""
FRAME_SECONDS = 1 / 30
COPYING_SHARE = 0.03
"""Copies for the plots may take this much of the time, so a large network is copied less often."""


class Worker(QThread):
    """Trains for one stretch. A pause ends the thread and keeps its session for the next one."""

    def __init__(
        self, open_session: Callable[[], "Session"], stretch: Stretch, paced: bool
    ) -> None:
        super().__init__()
        self.setStackSize(STACK_BYTES)
        self.paced = paced
        self.learning_rate: float | None = None
        self.for_good = False
        """Whether the session ends with this stretch. These three may be set at any time."""
        self.session: Session | None = None
        self.result: Run | None = None
        self.error: Exception | None = None
        self._open_session, self._stretch = open_session, stretch
        self._stopping = Event()
        self._lock = Lock()
        self._glimpse: Run | None = None
        self._next_glimpse = 0.0
        self._requests: list[Future[Run | None]] = []
        self._over = False

    @property
    def stopping(self) -> bool:
        return self._stopping.is_set()

    def stop(self) -> None:
        self._stopping.set()
        if self.session:
            self.session.trainer.interrupt()

    def take_glimpse(self) -> Run | None:
        """The run as it lately stood, if there is news. No copy is made until this one is taken."""
        with self._lock:
            glimpse, self._glimpse = self._glimpse, None
        return glimpse

    def request_record(self) -> Future[Run | None]:
        """The run with its checkpoint, as soon as the present slice of training is over."""
        request: Future[Run | None] = Future()
        with self._lock:
            if self._over or not self.session:
                request.set_result(self.result)
            else:
                self._requests.append(request)
        return request

    def run(self) -> None:
        try:
            self.session = session = self._open_session()
            self._train(session)
            self.result = session.record(last=self.for_good)
        except Exception as error:
            self.error = error
        finally:
            with self._lock:
                self._over = True
            self._answer(lambda: self.result)

    def _train(self, session: "Session") -> None:
        trainer = session.trainer
        per_epoch, first, began = trainer.steps_per_epoch, trainer.step, monotonic()
        goal = {
            "all": trainer.total_steps,
            "epoch": (first // per_epoch + 1) * per_epoch,
            "batch": first + 1,
        }[self._stretch]
        self._serve(session)
        while not self.stopping:
            # A run that is slower than this pace is never held up by it.
            share = (monotonic() - began + FRAME_SECONDS) / WATCHING_SECONDS
            allowed = first + ceil(share * trainer.total_steps) if self.paced else goal
            frame_ends = monotonic() + FRAME_SECONDS
            for _ in session.run(min(goal, allowed) - trainer.step):
                self._serve(session)
                if self.stopping:
                    return
            if trainer.step >= goal or trainer.status != "unfinished":
                return
            self._stopping.wait(frame_ends - monotonic())

    def _serve(self, session: "Session") -> None:
        if self.learning_rate:
            session.set_learning_rate(self.learning_rate)
        self._answer(session.record)
        began = monotonic()
        if self._glimpse is None and began >= self._next_glimpse and not self.stopping:
            self._glimpse = session.glimpse()
            self._next_glimpse = began + (monotonic() - began) / COPYING_SHARE

    def _answer(self, record: Callable[[], Run | None]) -> None:
        if self._requests:
            run = record()
            with self._lock:
                requests, self._requests = self._requests, []
            for request in requests:
                request.set_result(run)
