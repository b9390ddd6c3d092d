"""Asking a network again and again as the user moves something."""

from collections.abc import Callable
from typing import Any

from layerloom.gui.jobs import Job, Jobs


class Asking:
    """One job at a time. Of the questions that come meanwhile, only the last is answered."""

    def __init__(
        self, jobs: Jobs, answered: Callable[[Any], object], refused: Callable[[str], object]
    ) -> None:
        self._jobs, self._answered, self._refused = jobs, answered, refused
        self._job: Job | None = None
        self._next: Callable[[], Any] | None = None

    @property
    def busy(self) -> bool:
        return self._job in self._jobs.running

    def ask(self, work: Callable[[], Any]) -> None:
        if self.busy:
            self._next = work
        else:
            self._next = None
            self._job = self._jobs.start("", lambda _: work(), self._done, self._failed)

    def stop(self) -> None:
        self._next = None
        if self._job:
            self._job.cancel()

    def _done(self, result: Any) -> None:
        self._answered(result)
        if self._next:
            self.ask(self._next)

    def _failed(self, message: str) -> None:
        self._refused(message)
        if self._next:
            self.ask(self._next)
