"""Loading data off the window's thread, and keeping it in step with the document's recipe."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from layerloom.data.dataset import Dataset
from layerloom.data.findings import Finding
from layerloom.data.media.downloads import Download
from layerloom.data.reading import Misread
from layerloom.data.recipe import Recipe
from layerloom.data.samples import sample_named
from layerloom.data.table import Table
from layerloom.errors import Refusal
from layerloom.gui.data.dialogs import remember_place
from layerloom.gui.data.suggestions import Suggestions
from layerloom.gui.document import Document
from layerloom.gui.jobs import Job
from layerloom.progress import Progress

if TYPE_CHECKING:
    from layerloom.data.load import Source

KEY = "data"


@dataclass(frozen=True, eq=False)
class Loaded:
    """How far a recipe got. A file may be readable and yet not ready to train on."""

    recipe: Recipe | None = None
    source: "Source | None" = None
    dataset: Dataset | None = None
    problem: str = ""
    """Why there is no data set."""
    doubts: tuple[Finding, ...] = ()
    """With a problem, what was uncertain in reading the file, since that may be the cause."""
    opening: str = ""
    """If it could not be read as a table, its first lines."""


def title_of(recipe: Recipe) -> str:
    if recipe.pasted:
        return "Pasted cells"
    try:
        sample = sample_named(recipe.path)
    except Refusal:
        return recipe.path
    return sample.title if sample else Path(recipe.path).name or recipe.path


def _load(recipe: Recipe, before: Loaded, progress: Progress) -> Loaded:
    from layerloom.data import load
    from layerloom.data.preparing.checkup import check_reading
    from layerloom.data.tables.read import with_choices

    source = before.source
    if source is None or before.recipe is None or load.needs_reading(before.recipe, recipe):
        source = load.read(recipe, progress)
    if isinstance(source, Table):
        source = with_choices(source, recipe, progress)
    try:
        return Loaded(recipe, source, load.prepare(source, recipe, progress))
    except Refusal as refusal:
        doubts = tuple(check_reading(source, recipe)) if isinstance(source, Table) else ()
        return Loaded(recipe, source, None, str(refusal), doubts)


def _load_afresh(recipe: Recipe, progress: Progress) -> Loaded:
    try:
        return _load(recipe, Loaded(), progress)
    except Misread as misread:
        return Loaded(recipe, problem=str(misread), opening=misread.opening)


class DataLoader(QObject):
    """A new recipe reaches the document only once it has been read, so a failure loses nothing."""

    changed = Signal()
    """`loaded`, `misread` or `busy` is different."""
    opened = Signal(str)
    """The user's file or folder at this path was read."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._suggestions = Suggestions()
        self._job: Job | None = None
        self._wanted: Recipe | None = None
        self.loaded = Loaded()
        self.misread: Loaded | None = None
        """A file that is waiting for the user to say how it is written."""
        self._adopt()
        document.dataset_changed.connect(self._adopt)
        document.recipe_changed.connect(self._follow)
        document.jobs.changed.connect(self._notice_the_end)

    @property
    def busy(self) -> bool:
        return self._job is not None

    @property
    def recipe(self) -> Recipe | None:
        """What the next change should build on: it includes changes that are still loading."""
        return self._wanted or self._document.design.recipe

    def open(self, path: str) -> None:
        """Open a file, a folder or a sample. Samples need no looking at, so they go on to train."""
        try:
            sample = sample_named(path)
        except Refusal as refusal:
            self._document.refused.emit(str(refusal))
            return
        recipe = sample.recipe if sample else Recipe(path=str(Path(path).absolute()))
        self._open(recipe, ready=sample is not None)

    def paste(self) -> None:
        """Use the clipboard's cells, or the file that was copied to it."""
        clipboard = QGuiApplication.clipboard().mimeData()
        files = [url for url in clipboard.urls() if url.isLocalFile()] if clipboard else []
        if files:
            self.open(files[0].toLocalFile())
        elif clipboard and clipboard.text().strip():
            self._open(Recipe(pasted=clipboard.text()))
        else:
            self._document.refused.emit(
                "There are no cells to paste. Copy them in a spreadsheet first, with their header."
            )

    def download(self, download: Download) -> None:
        def fetched(path: Path) -> None:
            self._open(Recipe(path=str(path)), ready=True)

        self._wanted = None
        self._job = self._document.jobs.start(
            f"Fetching {download.title}", download.fetch, fetched, key=KEY
        )
        self.changed.emit()

    def change(self, recipe: Recipe, label: str) -> None:
        """Make an undoable change to how the open data is read or prepared."""
        if recipe != self.recipe:
            work = partial(_load, recipe, self.loaded)
            self._start(recipe, work, lambda loaded: self._commit(loaded, label))
            self._wanted = recipe
            self.changed.emit()

    def reload(self) -> None:
        """Read the open data again, as it may have changed on disk."""
        if self.misread and self.misread.recipe:
            self.retry(self.misread.recipe)
        elif recipe := self._document.design.recipe:
            refused = self._lose if self.loaded.source is None else None
            self._start(recipe, partial(_load, recipe, Loaded()), self._restore, refused)
            self.changed.emit()

    def retry(self, recipe: Recipe) -> None:
        """Read the `misread` file in another way."""
        self._open(recipe)

    def cancel(self) -> None:
        self._document.jobs.cancel(KEY)
        if self.misread:
            self.misread = None
            self.changed.emit()
        self._notice_the_end()

    def _open(self, recipe: Recipe, ready: bool = False) -> None:
        def done(loaded: Loaded) -> None:
            if loaded.source is None:
                self.misread = loaded
                self.changed.emit()
                self._document.page_wanted.emit("data")
                return
            self._commit(loaded, f"Open {title_of(recipe)}", must_train=ready)
            if recipe.path and not sample_named(recipe.path):
                self.opened.emit(remember_place(recipe.path))
            self._document.page_wanted.emit("network" if ready and loaded.dataset else "data")

        self._start(recipe, partial(_load_afresh, recipe), done)
        self.changed.emit()

    def _start(
        self,
        recipe: Recipe,
        work: Callable[[Progress], Loaded],
        done: Callable[[Loaded], None],
        refused: Callable[[str], None] | None = None,
    ) -> None:
        self._job = self._wanted = None
        self._job = self._document.jobs.start(
            f"Reading {title_of(recipe)}", work, done, refused, key=KEY
        )

    def _commit(self, loaded: Loaded, label: str, must_train: bool = False) -> None:
        document = self._document
        design = document.design.changed(recipe=loaded.recipe)
        if loaded.dataset:
            design = self._suggestions.applied(design, loaded.dataset, must_train)
        # The data goes in first, so that no view sees the new network fitted to the old data.
        self.loaded, document.dataset = loaded, loaded.dataset
        document.edit(design, label)
        self._show(loaded)

    def _follow(self) -> None:
        """Undo, redo or an opened project has brought another recipe."""
        recipe, before = self._document.design.recipe, self.loaded
        if recipe == before.recipe and (before.dataset or before.problem):
            return
        self.cancel()
        if recipe is None:
            self._show(Loaded())
            return
        self._start(recipe, partial(_load, recipe, before), self._restore, self._lose)
        same_file = before.recipe and title_of(before.recipe) == title_of(recipe)
        self._show(Loaded(before.recipe, before.source) if same_file else Loaded())

    def _restore(self, loaded: Loaded) -> None:
        if loaded.dataset:
            self._suggestions.note(loaded.dataset)
        self._show(loaded)

    def _lose(self, problem: str) -> None:
        """A project's data may have moved. That is no error: its runs still predict."""
        self._show(Loaded(self._document.design.recipe, problem=problem))

    def _show(self, loaded: Loaded) -> None:
        self.loaded, self.misread = loaded, None
        self._document.set_dataset(loaded.dataset)
        self.changed.emit()

    def _adopt(self) -> None:
        """Others may hand the document its data, too."""
        dataset = self._document.dataset
        if dataset is not self.loaded.dataset:
            source = cast("Source | None", dataset and dataset.source)
            self.loaded = Loaded(dataset.recipe, source, dataset) if dataset else Loaded()
            self.changed.emit()

    def _notice_the_end(self) -> None:
        if self._job and self._job not in self._document.jobs.running:
            self._job = self._wanted = None
            self.changed.emit()
