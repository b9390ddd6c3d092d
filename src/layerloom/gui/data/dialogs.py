"""Asking which file to read, and where to write one."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from layerloom.gui.preferences import preferences

SPREADSHEETS = {"csv": "CSV table", "xlsx": "Excel workbook"}


def remember_place(path: str) -> str:
    """The next dialog starts in the folder that holds this path."""
    if path:
        preferences().setValue("folder", str(Path(path).parent))
    return path


def _last_folder() -> str:
    return str(preferences().value("folder", ""))


def ask_for_file(parent: QWidget, title: str) -> str:
    return remember_place(QFileDialog.getOpenFileName(parent, title, _last_folder())[0])


def ask_for_folder(parent: QWidget, title: str) -> str:
    return remember_place(QFileDialog.getExistingDirectory(parent, title, _last_folder()))


def ask_to_save(parent: QWidget, title: str, name: str, kinds: Mapping[str, str]) -> Path | None:
    """`kinds` names each ending. It is added before the dialog asks about replacing a file."""
    endings = {f"{kind} (*.{ending})": ending for ending, kind in kinds.items()}
    dialog = QFileDialog(parent, title, _last_folder())
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(endings))
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(endings[chosen]))
    dialog.selectFile(name)
    path = Path(remember_place(dialog.selectedFiles()[0])) if dialog.exec() else None
    dialog.deleteLater()
    return path
