"""Noting how the weights spread as training goes, for the view of them over time."""

from time import perf_counter

from PySide6.QtCore import QObject

from layerloom.analysis.inside.weights import Drift, epoch_of
from layerloom.gui.document import Document
from layerloom.gui.inside import pace
from layerloom.project.model import Run


class DriftRecorder(QObject):
    """It records while its view is hidden too, since a moment that is missed never returns."""

    def __init__(self, parent: QObject, document: Document) -> None:
        super().__init__(parent)
        self._document = document
        self._drifts: dict[str, Drift] = {}
        self._rested_at = 0.0
        document.shown_changed.connect(self._forget_and_wake)
        document.snapshot_changed.connect(self._record)

    def of(self, run: Run) -> Drift:
        return self._drifts.setdefault(run.whole_id, Drift())

    def _forget_and_wake(self) -> None:
        kept = {run.whole_id for run in (*self._document.runs, self._document.shown) if run}
        self._drifts = {key: drift for key, drift in self._drifts.items() if key in kept}
        self._rested_at = 0.0

    def _record(self) -> None:
        run, began = self._document.shown, perf_counter()
        if run and self._document.training and began >= self._rested_at:
            self.of(run).record(epoch_of(run.snapshot, run.design.settings), run.snapshot.weights)
            self._rested_at = began + (perf_counter() - began) / pace.DRIFT
