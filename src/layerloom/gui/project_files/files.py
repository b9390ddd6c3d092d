"""New, open, save and close, so that nothing is lost unasked."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import monotonic

from PySide6.QtCore import QEventLoop, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from layerloom.errors import Refusal
from layerloom.gui.data.loader import DataLoader, title_of
from layerloom.gui.document import Document
from layerloom.gui.jobs import Job
from layerloom.gui.preferences import preferences
from layerloom.gui.project_files.autosave import Autosave, Origin
from layerloom.gui.project_files.moved_data import DataFinder
from layerloom.gui.project_files.questions import Questions
from layerloom.gui.runs.control import TrainingControl
from layerloom.progress import Progress
from layerloom.project.file import SUFFIX, Stamp, open_project, save_project, stamp_of
from layerloom.project.model import Project
from layerloom.project.places import files_in, missing_file

MOST_RECENT = 10
AUTOSAVE_SECONDS = 5
AUTOSAVE_SHARE = 0.03
"""Autosaving may take this much of the time, so a large project is autosaved less often."""


def _summary(project: Project) -> object:
    """What the user would miss. Scores arrive later by themselves, so they do not count."""
    runs = [(run.id, run.name, run.design, run.snapshot.step) for run in project.runs]
    return project.design, runs


def _read(path: Path, progress: Progress) -> tuple[Project, Stamp | None]:
    stamp = stamp_of(path)
    return open_project(path, progress), stamp


class ProjectFiles(QObject):
    changed = Signal()
    """The title, `modified` or the recent files are different."""

    def __init__(
        self, window: QWidget, document: Document, loader: DataLoader, training: TrainingControl
    ) -> None:
        super().__init__(window)
        self._document, self._loader, self._training = document, loader, training
        self.questions = Questions(window)
        self.path: Path | None = None
        self._stamp: Stamp | None = None
        self._saved = self._autosaved = _summary(self._project())
        self._announced = (self.title, self.modified)
        self._saving: Job | None = None
        self._autosave, self._autosave_failed = Autosave(), False
        self._timer = QTimer(self, interval=1000 * AUTOSAVE_SECONDS)
        self._timer.timeout.connect(self.autosave)
        self._timer.start()
        self._autosaving: Job | None = None
        self._finder = DataFinder(self, document, loader, training)
        for signal in (document.history_changed, document.runs_changed, training.changed):
            signal.connect(self._announce)
        loader.opened.connect(self.remember)

    @property
    def title(self) -> str:
        recipe = self._document.design.recipe
        return self.path.stem if self.path else title_of(recipe) if recipe else "Untitled"

    @property
    def modified(self) -> bool:
        return self._training.busy or _summary(self._project()) != self._saved

    @property
    def folder(self) -> Path:
        """Where a file dialog should begin."""
        data = files_in(self._document.design.recipe).get("path")
        near = (self.path, data and Path(data), *self.recent())
        return next((path.parent for path in near if path and path.exists()), Path.home())

    def recent(self) -> list[Path]:
        """Projects and data that still exist, the latest first."""
        remembered = preferences().value("recent") or []
        # An INI file gives a list of one back as its only item.
        paths = map(Path, remembered if isinstance(remembered, list) else [str(remembered)])
        return [path for path in paths if stamp_of(path)]

    def remember(self, path: Path | str) -> None:
        paths = dict.fromkeys([Path(path).absolute(), *self.recent()])
        preferences().setValue("recent", [str(each) for each in paths][:MOST_RECENT])
        self.changed.emit()

    def new(self) -> None:
        if self._may_leave():
            self._take(Project(), None, None)
            self._document.page_wanted.emit("welcome")

    def open(self, path: Path | str | None = None) -> None:
        """The file is read before anything is given up, so a damaged one costs nothing."""
        if not (chosen := path or self.questions.project_to_open(self.folder)):
            return
        path = Path(chosen).absolute()
        if path.suffix.lower() != SUFFIX:
            self._loader.open(str(path))
        elif not self.offer_recovery(path):
            work, done = partial(_read, path), partial(self._opened, path)
            self._document.jobs.start(f"Opening {path.name}", work, done, key="open")

    def save(self) -> None:
        self._wait_for_saving()
        if not self.path:
            self.save_as()
        elif stamp_of(self.path) in (self._stamp, None):
            self._save_to(self.path)
        else:
            question = (
                f"{self.path.name} has changed on disk since it was opened here. "
                "Replacing it would lose those changes."
            )
            answer = self.questions.choose(question, ("Save a copy…", "Replace", "Cancel"))
            if answer == "Replace":
                self._save_to(self.path)
            elif answer != "Cancel":
                self.save_as()

    def save_as(self) -> None:
        self._wait_for_saving()
        suggested = self.path or self.folder / f"{Path(self.title).stem}{SUFFIX}"
        if not (path := self.questions.place_to_save(suggested)):
            return
        if path.suffix.lower() != SUFFIX:
            path = path.with_name(path.name + SUFFIX)
            question = f"{path.name} already exists. Replace it?"  # The dialog did not check this.
            if path.exists() and self.questions.choose(question, ("Replace", "Cancel")) == "Cancel":
                return
        self._save_to(path.absolute())

    def may_close(self) -> bool:
        """If so, training has stopped and nothing is left to recover."""
        if not self._may_leave():
            return False
        self._timer.stop()
        self._training.forget()
        self._drop_autosave()
        return True

    def offer_recovery(self, of: Path | None = None) -> bool:
        """Offer work that a crash left unsaved, of one project or any. Say if it was taken up."""
        for autosave in Autosave.left_by_crashes():
            origin = autosave.origin
            if of and origin.path != str(of):
                autosave.release()
                continue
            question = f"Layerloom closed unexpectedly, with unsaved work on {origin.title}."
            answer = self.questions.choose(question, ("Restore it", "Discard it", "Not now"))
            if answer == "Restore it":
                work, done = partial(open_project, autosave.file), partial(self._recover, autosave)
                self._document.jobs.start("Restoring unsaved work", work, done, key="open")
                return True
            autosave.discard() if answer == "Discard it" else autosave.release()
        return False

    def autosave(self) -> None:
        document, summary, began = self._document, _summary(self._project()), monotonic()
        if not self.modified:
            self._drop_autosave()
            return
        if self._autosaving in document.jobs.running:
            return
        if summary == self._autosaved and not self._training.busy:
            return

        def done(_: None) -> None:
            self._autosaved, self._autosave_failed = summary, False
            seconds = max(AUTOSAVE_SECONDS, (monotonic() - began) / AUTOSAVE_SHARE)
            self._timer.setInterval(round(1000 * min(seconds, 300)))

        origin = Origin(title=self.title, path=str(self.path or ""), stamp=self._stamp)
        try:
            work = self._autosave.writer(self._gatherer(with_scores=False), origin)
            self._autosaving = document.jobs.start("", work, done, self._warn_of_autosave)
        except Refusal as refusal:
            self._warn_of_autosave(str(refusal))

    def _warn_of_autosave(self, problem: str) -> None:
        if not self._autosave_failed:
            self._autosave_failed = True
            cause = problem.removesuffix(" Choose another place.")
            self._document.refused.emit(f"Autosave is not working, so save your work. {cause}")

    def _drop_autosave(self) -> None:
        if self._autosaving:
            self._autosaving.cancel()
        self._autosave.discard()
        self._autosave, self._autosaved, self._autosaving = Autosave(), None, None

    def _project(self) -> Project:
        return Project(self._document.design, self._document.runs)

    def _gatherer(self, with_scores: bool) -> Callable[[], Project]:
        design, runs = self._document.design, self._training.runs_to_save(with_scores)
        shown = self._document.shown
        return lambda: Project(design, runs(), shown.whole_id if shown else "")

    def _save_to(self, path: Path) -> None:
        gather = self._gatherer(with_scores=True)

        def work(progress: Progress) -> tuple[object, Stamp | None]:
            project = gather()
            save_project(project, path, progress)
            return _summary(project), stamp_of(path)

        def done(result: tuple[object, Stamp | None]) -> None:
            self.path, (self._saved, self._stamp) = path, result
            self._drop_autosave()
            self._announced = (self.title, self.modified)
            self.remember(path)
            self._document.noticed.emit(f"Saved {path}")

        self._saving = self._document.jobs.start(f"Saving {path.name}", work, done)

    def _wait_for_saving(self) -> None:
        """The window goes on drawing meanwhile, but takes no input."""
        jobs, loop = self._document.jobs, QEventLoop()
        jobs.changed.connect(loop.quit)
        while self._saving in jobs.running:
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        jobs.changed.disconnect(loop.quit)
        self._saving = None

    def _may_leave(self) -> bool:
        self._wait_for_saving()
        if not self.modified:
            return True
        question = f"Save the changes to {self.title}?" if self.path else "Save this project?"
        if self._training.busy:
            question += " Training will stop; if you save, it can be resumed later."
        answer = self.questions.choose(question, ("Save", "Discard", "Cancel"))
        if answer == "Save":
            self._training.shut_down()
            self.save()
            self._wait_for_saving()
            return not self.modified
        return answer == "Discard"

    def _opened(self, path: Path, result: tuple[Project, Stamp | None]) -> None:
        project, stamp = result
        if not self._may_leave():
            return
        if stamp_of(path) != stamp and not self.modified:  # The question led to saving over it.
            self.open(path)
            return
        self._take(project, path, stamp)
        self.remember(path)
        self._document.page_wanted.emit("network")
        if missing := missing_file(project.design.recipe):
            still = " The project still predicts and exports." if project.runs else ""
            self._document.noticed.emit(f"The data is no longer at {missing}.{still}")

    def _recover(self, autosave: Autosave, project: Project) -> None:
        if self._may_leave():
            origin = autosave.origin
            self._take(project, Path(origin.path) if origin.path else None, origin.stamp)
            self._autosave, self._saved = autosave, None
            self._announce()
            self._document.page_wanted.emit("network")

    def _take(self, project: Project, path: Path | None, stamp: Stamp | None) -> None:
        document = self._document
        self._training.forget()
        self._loader.cancel()
        document.jobs.cancel("open")
        self._drop_autosave()
        self.path, self._stamp, self._saved = path, stamp, _summary(project)
        document.show(None)
        document.compare(())
        document.set_runs(project.runs)
        document.set_dataset(None)
        before = document.design.recipe
        document.reset(project.design)
        if project.design.recipe == before:
            self._loader.reload()
        document.show(project.chosen if project.runs else None)
        self._announce()

    def _announce(self) -> None:
        now = (self.title, self.modified)
        if now != self._announced:
            self._announced = now
            self.changed.emit()
