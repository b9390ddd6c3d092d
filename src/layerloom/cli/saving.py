"""Training on the command line. It saves as it goes, so that `resume` can finish the run."""

import os
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event, current_thread, main_thread
from time import monotonic

from layerloom.cli.main import say, terminal_progress
from layerloom.data.dataset import Dataset
from layerloom.errors import Refusal
from layerloom.project.file import open_project, save_project, stamp_of
from layerloom.project.model import Design, Project, Run, next_name
from layerloom.project.runs import scored, with_run
from layerloom.project.starts import Start
from layerloom.project.wording import Countdown, outcome_text

SECONDS_BETWEEN_SAVES = 2.0
SAVING_SHARE = 0.02
"""Saving may take this much of the time, so a large project is saved less often."""


class ProjectOnDisk:
    """A project that gains runs. What the window or another command saves meanwhile is kept."""

    def __init__(self, path: Path, must_exist: bool = False) -> None:
        self.path = path
        self._stamp = stamp_of(path)
        self.project = open_project(path) if self._stamp or must_exist else Project()

    def keep(self, run: Run) -> Run:
        """Save the run as the project's latest, and return it under the name it has there."""
        with _taking_turns(self.path.resolve().parent):
            if stamp_of(self.path) not in (self._stamp, None):
                self.project = open_project(self.path)
            design, runs = self.project.design, self.project.runs
            # A design that was edited in the window and never trained exists nowhere else.
            if not design.network.nodes or any(design == each.design for each in runs):
                design = run.design
            names = {each.id: each.name for each in runs}
            run = replace(run, name=names.get(run.id) or next_name(runs))
            others = tuple(each for each in runs if each.id != run.id)
            self.project = Project(design, with_run(others, run))
            save_project(self.project, self.path)
            self._stamp = stamp_of(self.path)
        return run


def train_into(disk: ProjectOnDisk, design: Design, dataset: Dataset, start: Start) -> None:
    progress, countdown = terminal_progress(), Countdown()
    with _noticing_interruptions() as interrupted:
        from layerloom.project.session import Session

        session = Session(next_name(disk.project.runs), design, dataset, start)
        trainer, due = session.trainer, 0.0
        slices = session.run()
        while not interrupted.is_set() and trainer.status == "unfinished":
            if (began := monotonic()) >= due:
                disk.keep(session.record())
                due = began + max(SECONDS_BETWEEN_SAVES, (monotonic() - began) / SAVING_SHARE)
            step, total = next(slices), trainer.total_steps
            progress(step / total, countdown.describe(step, total, trainer.steps_per_epoch))
        run = disk.keep(session.record())
    if run.snapshot.status == "unfinished":
        command = shlex.join(["layerloom", "resume", str(disk.path)])
        raise KeyboardInterrupt(f"{outcome_text(run)}, and saved. To finish it: {command}")
    if run.snapshot.status == "diverged":
        raise Refusal(run.snapshot.message)
    score_and_report(disk, run, dataset)


def score_and_report(disk: ProjectOnDisk, run: Run, dataset: Dataset) -> None:
    run = disk.keep(scored(run, dataset, terminal_progress()))
    print(f"{run.name} is saved in {disk.path}. {outcome_text(run)}.")
    if verdict := run.scores.get("verdict"):
        print(verdict)
    for warning in run.scores.get("warnings", ()):
        say(warning)


@contextmanager
def _noticing_interruptions() -> Iterator[Event]:
    """The first Ctrl-C, or a polite kill, lets the step end and be saved. A second ends all."""
    interrupted = Event()

    def notice(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    signals = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    before = {each: signal.signal(each, notice) for each in signals}
    try:
        yield interrupted
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


@contextmanager
def _taking_turns(folder: Path) -> Iterator[None]:
    """Commands that train into one project side by side must not save over each other's runs."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # Some network drives cannot lock.
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
