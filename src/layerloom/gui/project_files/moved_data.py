"""Finding a project's data again before training, and noticing when it has changed."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from layerloom.data.dataset import Dataset
from layerloom.data.recipe import Recipe
from layerloom.gui.data.loader import DataLoader
from layerloom.gui.document import Document
from layerloom.gui.runs.control import TrainingControl
from layerloom.gui.runs.scoring import update_run
from layerloom.project.model import Project, Run
from layerloom.project.places import files_in, missing_file, moved

if TYPE_CHECKING:
    from layerloom.gui.project_files.files import ProjectFiles


class DataFinder(QObject):
    def __init__(
        self,
        files: "ProjectFiles",
        document: Document,
        loader: DataLoader,
        training: TrainingControl,
    ) -> None:
        super().__init__(files)
        self._files, self._document, self._loader = files, document, loader
        self._waiting: tuple[Recipe | None, Callable[[], object]] | None = None
        """The recipe that is being loaded, and what to do once it is."""
        self._replaced = ""
        self._checked: tuple[str, str] | None = None
        # The loader signals several times as it ends, so look only once it has settled.
        self._settled = QTimer(self, singleShot=True, interval=0)
        self._settled.timeout.connect(self._look)
        loader.changed.connect(self._settled.start)
        training.data_is_loading = lambda: loader.busy
        training.data_wanted.connect(self._find)
        training.forgotten.connect(self._forget)

    def _forget(self) -> None:
        self._waiting, self._checked, self._replaced = None, None, ""

    def _find(self, then: Callable[[], object]) -> None:
        document = self._document
        design = document.design
        if self._loader.busy and self._loader.loaded.source is not None:
            self._waiting = (self._loader.recipe, then)  # A change that is on its way.
            return
        while old := missing_file(design.recipe):
            if not (new := self._ask_for(Path(old))):
                return
            self._replaced = self._replaced or files_in(design.recipe).get("path", "")
            design = moved(Project(design), {old: str(new.absolute())}).design
        document.edit(design, "Find the data")
        if not self._loader.busy and self._loader.loaded.source is None:
            self._loader.reload()
        self._waiting = (design.recipe, then)
        self._settled.start()

    def _ask_for(self, old: Path) -> Path | None:
        files = self._files
        question = f"Training needs the project's data, but it is no longer at {old}."
        if files.questions.choose(question, ("Find it…", "Cancel")) == "Cancel":
            return None
        return files.questions.moved_data(old, files.folder, is_folder=not old.suffix)

    def _look(self) -> None:
        if self._loader.busy:
            return
        document, waiting, self._waiting = self._document, self._waiting, None
        changed = document.dataset is not None and self._compare_with_runs(document.dataset)
        if not waiting or waiting[0] != document.design.recipe or changed:
            return
        if document.dataset:
            waiting[1]()
        elif problem := self._loader.loaded.problem:
            document.refused.emit(problem)

    def _compare_with_runs(self, dataset: Dataset) -> bool:
        """Point runs at their data's new place. Say so, and return True, if it has changed."""
        document, places = self._document, files_in(dataset.recipe)
        paths = {places.get("path"), self._replaced} - {None, ""}
        self._replaced = ""
        for run in document.runs:
            if run.fingerprint == dataset.fingerprint and missing_file(run.design.recipe):
                old = files_in(run.design.recipe)
                moves = {old[name]: places[name] for name in old if name in places}
                update_run(document, moved(Project(runs=(run,)), moves).latest)
        version = (dataset.recipe.path, dataset.fingerprint)
        is_news, self._checked = version != self._checked, version
        from_there = [run for run in document.runs if _read_alike(run, dataset.recipe, paths)]
        if not is_news or not from_there or from_there[-1].fingerprint == dataset.fingerprint:
            return False
        document.refused.emit(
            f"{Path(dataset.recipe.path).name} has changed since {from_there[-1].name} was trained "
            "on it. That run still predicts, but training on this data starts from fresh weights."
        )
        return True


def _read_alike(run: Run, recipe: Recipe, paths: set[str | None]) -> bool:
    """Whether the run's data came from one of these paths, and was read as the recipe reads it."""
    from layerloom.data.load import needs_reading

    old = run.design.recipe
    if not old or old.path not in paths:
        return False
    return not needs_reading(old.changed(**files_in(recipe)), recipe)
