"""Every dialog that projects need. A test answers them by putting its own object in their place."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from layerloom.project.file import SUFFIX

PROJECTS = f"Layerloom projects (*{SUFFIX})"


class Questions:
    def __init__(self, window: QWidget) -> None:
        self._window = window

    def choose(self, question: str, answers: tuple[str, ...]) -> str:
        """The first answer is the default, and the last is what Escape means."""
        box = QMessageBox(QMessageBox.Icon.Question, "Layerloom", "", parent=self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(question)
        roles = QMessageBox.ButtonRole
        middle = [roles.DestructiveRole] * (len(answers) - 2)
        buttons = list(map(box.addButton, answers, [roles.AcceptRole, *middle, roles.RejectRole]))
        box.setDefaultButton(buttons[0])
        box.setEscapeButton(buttons[-1])
        box.exec()
        box.deleteLater()
        clicked = (place for place, each in enumerate(buttons) if each is box.clickedButton())
        return answers[next(clicked, -1)]

    def project_to_open(self, folder: Path) -> Path | None:
        kinds = f"Projects and data (*);;{PROJECTS}"
        return _path(QFileDialog.getOpenFileName(self._window, "Open", str(folder), kinds)[0])

    def place_to_save(self, suggested: Path) -> Path | None:
        return _path(QFileDialog.getSaveFileName(self._window, "Save", str(suggested), PROJECTS)[0])

    def moved_data(self, old: Path, folder: Path, is_folder: bool) -> Path | None:
        title = f"Where is {old.name}?"
        if is_folder:
            return _path(QFileDialog.getExistingDirectory(self._window, title, str(folder)))
        return _path(QFileDialog.getOpenFileName(self._window, title, str(folder))[0])


def _path(chosen: str) -> Path | None:
    return Path(chosen) if chosen else None
