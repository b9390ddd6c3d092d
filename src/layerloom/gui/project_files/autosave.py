"""A copy of unsaved work, kept out of sight until it is saved or discarded, in case of a crash."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import platformdirs
from pydantic import ValidationError
from PySide6.QtCore import QLockFile

from layerloom.errors import Refusal
from layerloom.files import replacing
from layerloom.frozen import Frozen
from layerloom.network.model import new_id
from layerloom.progress import Progress
from layerloom.project.file import Stamp, save_project
from layerloom.project.model import Project


def recovery_folder() -> Path:
    return platformdirs.user_state_path("layerloom", appauthor=False) / "recovery"


class Origin(Frozen):
    """Which file the work belongs to, and how that file stood when it was last read or written."""

    title: str = "Untitled"
    path: str = ""
    stamp: Stamp | None = None


class Autosave:
    """One window's folder. The window holds its lock, so a folder whose lock is free was left by
    a crash."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or recovery_folder() / new_id()
        self.file = self.folder / "project.loom"
        self._lock = QLockFile(f"{self.folder}.lock")
        self._lock.setStaleLockTime(0)  # Stale only once its process has gone.
        self._discarded = False

    @staticmethod
    def left_by_crashes() -> Iterator["Autosave"]:
        """Newest first. Each is locked, so release or discard it."""
        found = {}
        for file in recovery_folder().glob("*/project.loom"):
            with suppress(OSError):  # Another window has just discarded it.
                found[file.parent] = file.stat().st_mtime
        for folder in sorted(found, key=found.__getitem__, reverse=True):
            autosave = Autosave(folder)
            if autosave._lock.tryLock(0):
                yield autosave

    @property
    def origin(self) -> Origin:
        try:
            return Origin.model_validate_json((self.folder / "origin.json").read_bytes())
        except (OSError, ValidationError):
            return Origin()

    def writer(self, gather: Callable[[], Project], origin: Origin) -> Callable[[Progress], None]:
        """The work of saving, for another thread."""
        try:
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._lock.isLocked():
                self._lock.tryLock(0)
            self.folder.mkdir(exist_ok=True)
        except OSError as error:
            raise Refusal(f"Could not write {self.folder}: {error.strerror}.") from error

        def write(progress: Progress) -> None:
            project = gather()
            runs = tuple(replace(run, checkpoints=()) for run in project.runs)
            try:
                with replacing(self.folder / "origin.json") as draft:
                    draft.write_text(origin.model_dump_json(), encoding="utf-8")
                save_project(replace(project, runs=runs), self.file, progress)
            finally:
                if self._discarded:
                    shutil.rmtree(self.folder, ignore_errors=True)

        return write

    def release(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        self._discarded = True
        shutil.rmtree(self.folder, ignore_errors=True)
        self.release()
