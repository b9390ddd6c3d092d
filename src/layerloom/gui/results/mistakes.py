"""A confusion matrix whose cells open the rows or the pictures behind them."""

from functools import lru_cache

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from layerloom.analysis.cases import Answers
from layerloom.analysis.class_charts import behind
from layerloom.analysis.figures import Confusion, as_pictures
from layerloom.data.encoding import TableInputs
from layerloom.data.findings import counted, quoted
from layerloom.engine.ops import Array
from layerloom.gui.plots.colours import Scale
from layerloom.gui.plots.heat_map import HeatMap
from layerloom.gui.results.cards import framed
from layerloom.gui.results.run_page import GAP
from layerloom.gui.results.tables import PictureList, TextTable
from layerloom.gui.widgets import card, label

MOST_NUMBERS_SHOWN = 40


class Mistakes(QWidget):
    def __init__(self, answers: Answers, matrix: Confusion) -> None:
        super().__init__()
        self._answers, self._matrix = answers, matrix
        counts = matrix.counts
        self.matrix = HeatMap("Predicted", "True", matrix.title, square=True)
        self.matrix.cell_text = lambda row, column: f"{counts[row, column] or ''}"
        self.matrix.cell_note = lambda row, column: _sentence(matrix, row, column, "row")
        self.matrix.show_values(counts, "", matrix.names, matrix.names, Scale.amount(counts))
        self.matrix.cell_clicked.connect(self.open_cell)
        self.heading = label(wrap=True)
        self.heading.setMinimumWidth(100)
        self.view = PictureList() if len(answers.cases.encoder.inputs.shape) == 3 else TextTable()
        side = card()
        column = QVBoxLayout(side)
        column.setContentsMargins(8, 8, 8, 8)
        column.addWidget(self.heading)
        column.addWidget(self.view, 1)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(GAP)
        layout.addWidget(framed(self.matrix, f"{matrix.caption} Click a cell to open it."), 6)
        layout.addWidget(side, 5)
        wrong = counts * ~np.eye(len(counts), dtype=bool)
        self.open_cell(*divmod(int((wrong if wrong.any() else counts).argmax()), len(counts)))

    def open_cell(self, row: int, column: int) -> None:
        answers, classes = self._answers, self._matrix.classes
        assert answers.probabilities is not None
        self.matrix.chosen = (row, column)
        self.matrix.redraw()
        cases, places = answers.cases, behind(answers, classes[row], classes[column])
        rows, chances = cases.rows[places], answers.probabilities[places, classes[column]]
        if isinstance(self.view, PictureList):
            self.heading.setText(_sentence(self._matrix, row, column, "picture"))
            like = np.asarray(cases.raw(cases.rows[:16]))

            def picture(place: int) -> Array:
                return np.asarray(as_pictures(np.asarray(cases.raw(rows[[place]])), like)[0])

            def words(place: int) -> str:
                cells = (f"{name}: {each[0]}" for name, each in cases.cells(rows[[place]]).items())
                return "\n".join([f"{chances[place]:.0%} sure", *cells])

            self.view.show_pictures(len(rows), picture, words)
            return

        @lru_cache(256)
        def texts(place: int) -> list[str]:
            return [f"{chances[place]:.1%}", *self._cells(rows[[place]]).values()]

        self.heading.setText(_sentence(self._matrix, row, column, "row"))
        header = ["Sure", *self._cells(cases.rows[:1])]
        self.view.show_rows(header, len(rows), lambda place, n: texts(place)[n])

    def _cells(self, row: Array) -> dict[str, str]:
        cases = self._answers.cases
        if isinstance(cases.encoder.inputs, TableInputs):
            return {name: texts[0] for name, texts in cases.cells(row).items()}
        values = np.asarray(cases.raw(row)).ravel()[:MOST_NUMBERS_SHOWN].tolist()
        return {"Sample": f"{row[0] + 1:,}"} | {f"x[{n}]": f"{x:g}" for n, x in enumerate(values)}


def _sentence(matrix: Confusion, row: int, column: int, noun: str) -> str:
    some = f"{counted(int(matrix.counts[row, column]), noun)} of {quoted(matrix.names[row])}"
    return (
        f"{some}, rightly named"
        if row == column
        else f"{some} taken for {quoted(matrix.names[column])}"
    )
