"""Scoring finished runs on their test rows, while the user carries on."""

from collections.abc import Callable
from dataclasses import replace

from layerloom.data.dataset import Dataset
from layerloom.gui.document import Document
from layerloom.gui.jobs import Job
from layerloom.project.model import Run
from layerloom.project.runs import scored, with_run


def update_run(document: Document, run: Run) -> None:
    """Put a changed run in the place of its old self, wherever that is."""
    document.set_runs(with_run(document.runs, run))
    if document.shown and document.shown.id == run.id and not document.training:
        document.show(run)


class Scoring:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._jobs: dict[str, Job] = {}

    def start(self, run: Run, dataset: Dataset) -> None:
        def deliver(result: Run) -> None:
            self._jobs.pop(run.id, None)
            # It may have been renamed or deleted meanwhile.
            for now in self._document.runs:
                if now.id == run.id and result.scores:
                    update_run(self._document, replace(now, scores=result.scores))

        # Why a run cannot be scored is for the results page to say.
        self._jobs[run.id] = self._document.jobs.start(
            "", lambda progress: scored(run, dataset, progress), deliver, lambda _: deliver(run)
        )

    def waiter(self) -> Callable[[Run], Run]:
        """A function, for another thread, that waits for a run's scores if they are on the way."""
        jobs = dict(self._jobs)

        def with_scores(run: Run) -> Run:
            job = jobs.get(run.id)
            return (
                replace(run, scores=job.result.scores) if job and job.wait() and job.result else run
            )

        return with_scores

    def cancel(self) -> None:
        for job in self._jobs.values():
            job.cancel()
        self._jobs.clear()
