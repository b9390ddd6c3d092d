"""Predicting a whole file, a folder of pictures, or pasted cells, and saving the answers."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

from layerloom.analysis.figures import as_pictures
from layerloom.data.encoding import TableInputs
from layerloom.data.findings import counted
from layerloom.data.new_rows import NewRows, pasted_rows, read_new
from layerloom.engine.ops import Array
from layerloom.export.predictions import Predictions, predict
from layerloom.export.spreadsheet import save_columns
from layerloom.gui.data.dialogs import SPREADSHEETS, ask_for_file, ask_for_folder, ask_to_save
from layerloom.gui.document import Document
from layerloom.gui.icons import icon
from layerloom.gui.predict.answer import AnswerCard
from layerloom.gui.predict.asking import Asking
from layerloom.gui.results.cards import framed
from layerloom.gui.results.pending import Pending
from layerloom.gui.results.run_page import GAP
from layerloom.gui.results.tables import TextTable, column_texts, pixmap_of
from layerloom.gui.widgets import button, label
from layerloom.progress import Progress
from layerloom.project.model import Run

PREVIEW = 140
ANSWERS_IN_FRONT = 6


class Files(QWidget):
    def __init__(self, document: Document, run: Run) -> None:
        super().__init__()
        self._document, self._run, self._name = document, run, ""
        self.predictions: Predictions | None = None
        self.pending, self.summary = Pending(document), label(role="muted")
        self.summary.setMinimumWidth(40)
        self.save_button = button("Save…", self._ask_to_save, primary=True)
        self.save_button.setIcon(icon("save", "on_accent"))
        self.save_button.setEnabled(False)
        top = QHBoxLayout()
        top.addWidget(button("Open a file…", lambda: self._ask_to_open(folder=False)))
        if isinstance(run.encoder.inputs, TableInputs):
            top.addWidget(button("Paste cells", self.paste))
            words = (
                "Drop a table here",
                "Its columns are matched by name, and the target may be absent.",
            )
        elif len(run.encoder.inputs.shape) == 3:
            top.addWidget(button("Open a folder…", lambda: self._ask_to_open(folder=True)))
            words = "Drop a picture or a folder here", "Pictures are resized just as in training."
        else:
            words = "Drop an .npz file here", "Its array x holds the samples."
        top.addWidget(self.summary, 1)
        top.addWidget(self.save_button)
        self.pending.offer(*words)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(GAP)
        layout.addLayout(top)
        layout.addWidget(self.pending, 1)

    def open_path(self, path: str) -> None:
        encoder = self._run.encoder
        self._predict(Path(path).name, lambda progress: read_new(path, encoder, progress))

    def paste(self) -> None:
        cells, encoder = QGuiApplication.clipboard().text(), self._run.encoder
        self._predict("pasted cells", lambda progress: pasted_rows(cells, encoder, progress))

    def _ask_to_open(self, folder: bool) -> None:
        if path := (ask_for_folder if folder else ask_for_file)(self, "Predict"):
            self.open_path(path)

    def _predict(self, name: str, read: Callable[[Progress], NewRows]) -> None:
        model, self._name, self.predictions = self._run.model, name, None
        self.save_button.setEnabled(False)
        self.summary.clear()
        self.pending.ask(
            "Predicting", lambda progress: predict(model, read(progress), progress), self._show
        )

    def _show(self, predictions: Predictions) -> QWidget:
        self.predictions = predictions
        self.save_button.setEnabled(True)
        self.summary.setText(f"{counted(len(predictions.far), 'row')} from {self._name}")
        return Answered(self._document, self._run, predictions)

    def _ask_to_save(self) -> None:
        name = f"{Path(self._name).stem}-predictions".replace(".", "-")
        from_workbook = self.predictions and self.predictions.new.table.sheets
        kinds = dict(reversed(SPREADSHEETS.items())) if from_workbook else SPREADSHEETS
        if path := ask_to_save(self, "Save predictions", name, kinds):
            self.save(path)

    def save(self, path: Path) -> None:
        if not (predictions := self.predictions):
            return
        table, noticed = predictions.table(marked=bool(predictions.new.far)), self._document.noticed
        self._document.jobs.start(
            "Saving the predictions",
            lambda progress: save_columns(path, *table, progress),
            lambda _: noticed.emit(f"Saved {path}"),
        )


def _texts(values: Array, are_shares: bool = False) -> Callable[[int], str]:
    if are_shares:
        return lambda row: "" if np.isnan(values[row]) else f"{values[row]:.1%}"
    return column_texts(values)


class Answered(QWidget):
    """The answers come first here, since a wide table would push them out of sight."""

    def __init__(self, document: Document, run: Run, predictions: Predictions) -> None:
        super().__init__()
        self._model, self._new = run.model, predictions.new
        answers, table, far = (
            list(predictions.answers.items()),
            predictions.new.table,
            predictions.far,
        )
        front = len(answers) if len(answers) <= ANSWERS_IN_FRONT else 1
        columns = [
            (name, _texts(values, name.startswith("probability_"))) for name, values in answers
        ]
        columns[front:front] = [(column.name, column.text) for column in table.columns]
        if predictions.new.far:
            columns.insert(front, ("far outside the range", _texts(far)))
        self.table = TextTable(numbered=True)
        self.table.show_rows(
            [name for name, _ in columns],
            len(far),
            lambda row, n: columns[n][1](row),
            lambda row: far[row] and f"Far outside training's range: {far[row]}",
        )
        self.notes = label(" ".join(predictions.notes), "warning", wrap=True)
        left = QVBoxLayout()
        left.addWidget(self.notes)
        left.addWidget(framed(self.table), 1)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(GAP)
        layout.addLayout(left, 3)
        self.notes.setVisible(bool(predictions.notes))
        self.answer, self.picture = AnswerCard(run), QLabel()
        self.asking = Asking(document.jobs, self._answered, self.answer.say)
        if len(run.encoder.inputs.shape) == 3:
            self.answer.beside.addWidget(self.picture)
            if run.encoder.target.kind == "reconstruction":
                self.picture.hide()  # The answer shows it beside its copy.
            layout.addWidget(self.answer, 2)
            self.table.selectionModel().currentRowChanged.connect(self._choose)
            self.table.selectRow(0)

    def stop(self) -> None:
        self.asking.stop()

    def _choose(self, index: QModelIndex) -> None:
        pixels, model = np.asarray(self._new.raw)[[index.row()]], self._model
        self.picture.setPixmap(pixmap_of(as_pictures(pixels)[0], PREVIEW))
        self.asking.ask(lambda: (pixels, model.outputs(pixels)))

    def _answered(self, found: tuple[Array, Array]) -> None:
        self.answer.show_answer(*found)
