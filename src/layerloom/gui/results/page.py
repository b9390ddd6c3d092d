"""The Results page."""

from functools import partial
from importlib import import_module
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget

from layerloom.data.dataset import Dataset
from layerloom.export.study import Study, study
from layerloom.gui.data.dialogs import ask_for_file, ask_to_save
from layerloom.gui.document import Document
from layerloom.gui.icons import icon
from layerloom.gui.results.pending import Pending, discard
from layerloom.gui.results.run_page import RunPage, weights_key
from layerloom.gui.results.view import StudyView
from layerloom.gui.widgets import button
from layerloom.progress import Progress
from layerloom.project.model import Run

RUNS_KEPT = 4
"""Going back to one of the last few runs needs no new work."""


class ResultsPage(RunPage):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "No results yet", "its scores and its mistakes appear here.")
        self._kept: dict[tuple[tuple[str, int, str], Path | None], Pending] = {}
        self._others: dict[str, Path] = {}
        """By a run's id, the file that it is scored on in place of its test rows."""
        self._studies = QStackedWidget()
        self.back = button("Back to the test rows", self._score_test_rows)
        self.other = button("Score another file…", self._ask_for_file)
        self.report = button("Save report…", self._ask_for_report)
        self.report.setIcon(icon("export"))
        for widget in (self.back, self.other, self.report):
            self.top.addWidget(widget)
        self.body.addWidget(self._studies, 1)
        document.runs_changed.connect(self._forget_deleted_runs)
        document.dataset_changed.connect(self._forget_deleted_runs)

    @property
    def pending(self) -> Pending | None:
        shown = self._studies.currentWidget()
        return shown if self.run and isinstance(shown, Pending) else None

    @property
    def view(self) -> StudyView | None:
        content = self.pending and self.pending.content
        return content if isinstance(content, StudyView) else None

    def show_run(self, run: Run) -> None:
        other, loaded = self._others.get(run.id), self.document.dataset_of(run)
        key = (weights_key(run), other)
        pending = self._kept.pop(key, None)
        if (
            pending
            and loaded
            and isinstance(view := pending.content, StudyView)
            and view.study.problem
        ):
            self._drop(pending)  # The data has turned up.
            pending = None
        if not pending:
            pending = Pending(self.document)
            pending.ask("Scoring", partial(_study, run, loaded, other), self._build)
            pending.currentChanged.connect(self._update_buttons)
            self._studies.addWidget(pending)
        self._kept[key] = pending
        self._studies.setCurrentWidget(pending)
        for old in list(self._kept)[:-RUNS_KEPT]:
            self._drop(self._kept.pop(old))
        if other:
            self.about.setText(f"{self.about.text()}, scored on {other.name}")
        self.back.setVisible(other is not None)
        self._update_buttons()

    def _build(self, found: Study) -> StudyView:
        return StudyView(self.document, found)

    def _update_buttons(self) -> None:
        self.report.setEnabled(self.view is not None)

    def _drop(self, pending: Pending) -> None:
        self._studies.removeWidget(pending)
        discard(pending)

    def _forget_deleted_runs(self) -> None:
        """Each holds on to its data, which may be large."""
        alive = {weights_key(run) for run in (*self.document.runs, self.document.shown) if run}
        for key in [key for key in self._kept if key[0] not in alive]:
            self._drop(self._kept.pop(key))

    def open_path(self, path: str) -> None:
        """Score the shown run on a file that holds the right answers."""
        if not self.run:
            self.document.refused.emit(
                "There is no trained run to score on that file. Open it on the Data page."
            )
            return
        other = self._others[self.run.id] = Path(path)
        if stale := self._kept.pop((weights_key(self.run), other), None):  # It may have changed.
            self._drop(stale)
        self.refresh()

    def _score_test_rows(self) -> None:
        if self.run:
            self._others.pop(self.run.id, None)
            self.refresh()

    def _ask_for_file(self) -> None:
        if path := ask_for_file(self, "Score another file"):
            self.open_path(path)

    def _ask_for_report(self) -> None:
        if path := ask_to_save(self, "Save report", "report", {"html": "Web page"}):
            self.save_report(path)

    def save_report(self, path: Path) -> None:
        if not (view := self.view):
            return
        found, folds, noticed = view.study, view.folds, self.document.noticed

        def work(progress: Progress) -> None:
            from layerloom.export.report import save_report

            save_report(path, found.run, found.scores, found.answers, folds, progress)

        self.document.jobs.start(
            "Writing the report", work, lambda _: noticed.emit(f"Saved {path}")
        )


def _study(run: Run, loaded: Dataset | None, other: Path | None, progress: Progress) -> Study:
    # scikit-learn takes a second to load, so what the charts need is loaded on the job's thread.
    for module in ("export.report", "analysis.cross_validation"):
        import_module(f"layerloom.{module}")
    return study(run, loaded, other, progress)
