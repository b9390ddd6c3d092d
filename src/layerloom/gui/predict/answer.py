"""The network's answer for one sample, in large type, with what lies behind it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout

from layerloom.analysis.cases import in_users_terms, own_copy
from layerloom.analysis.figures import Gallery, as_pictures
from layerloom.analysis.wording import number
from layerloom.data.encoding import Classes, Numbers, Raw
from layerloom.engine.ops import Array
from layerloom.export.predictions import answer_columns
from layerloom.gui.plots import marks
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.plot import Plot
from layerloom.gui.results.cards import draw_gallery
from layerloom.gui.results.tables import TextTable, cell_text
from layerloom.gui.widgets import label
from layerloom.project.model import Run

MOST_BARS = 10


class AnswerCard(QFrame):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._run, target = run, run.encoder.target
        self.what, self.answer = label(_subject(run), "muted"), label(role="title", wrap=True)
        self.answer.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.detail, self.warning = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.plot, self.table = Plot(), TextTable()
        column = QVBoxLayout(self)
        column.setContentsMargins(14, 12, 14, 10)
        column.setSpacing(4)
        words, self.beside = QVBoxLayout(), QHBoxLayout()
        for text in (self.what, self.answer, self.detail, self.warning):
            text.setMinimumWidth(100)
            words.addWidget(text)
        words.addStretch()
        self.beside.addLayout(words, 1)
        column.addLayout(self.beside)
        is_copy = not isinstance(target, Classes | Numbers)
        is_picture = len(run.encoder.inputs.shape) == 3
        for view, used in (
            (self.plot, isinstance(target, Classes) or (is_copy and is_picture)),
            (self.table, is_copy and not is_picture),
        ):
            column.addWidget(view, 1)
            view.setVisible(used)
        column.addStretch()
        self.say("")

    def say(self, message: str, advice: str = "") -> None:
        """Show no answer, only why."""
        self.answer.setText("–")
        self.detail.setText(advice)
        self._warn([message] if message else [])
        self.plot.draw([], Axis(hidden=True), Axis(hidden=True), "")

    def _warn(self, warnings: Sequence[str]) -> None:
        self.warning.setText(" ".join(warnings))
        self.warning.setVisible(bool(warnings))

    def show_answer(self, raw: Raw, outputs: Array, warnings: Sequence[str] = ()) -> None:
        """`raw` and `outputs` are of one row."""
        target = self._run.encoder.target
        self._warn(warnings)
        if isinstance(target, Classes):
            self._show_class(target.names, outputs[0])
        elif isinstance(target, Numbers):
            self._show_numbers(target.columns, self._run.encoder.decode(outputs, raw)[0])
        else:
            self._show_copy(raw, outputs)

    def _show_class(self, names: Sequence[str], chances: Array) -> None:
        shown = np.sort(np.argsort(-chances, kind="stable")[:MOST_BARS])
        best = int(chances.argmax())
        self.answer.setText(names[best])
        sure = f"{chances[best]:.1%}" if chances[best] < 0.999 else "over 99.9%"
        self.detail.setText(f"The network gives it a probability of {sure}.")
        self.plot.draw(
            [marks.Bars(chances[shown], width=0.6, horizontal=True)],
            Axis("Probability", 0, 1, style="percent"),
            Axis(names=tuple(names[n] for n in shown), reverse=True),
        )

    def _show_numbers(self, names: Sequence[str], values: Array) -> None:
        scores, texts = self._run.scores, [number(value, 5) for value in values.tolist()]
        if len(names) > 1:
            texts = [f"{name}: {text}" for name, text in zip(names, texts, strict=True)]
        self.answer.setText("\n".join(texts[:MOST_BARS]))
        errors = [number(each["mae"], 3) for each in scores.get("targets", {}).values()]
        errors = errors or ([number(scores["mae"], 3)] if "mae" in scores else [])
        off = f"On the test rows it was off by {' and '.join(errors[:MOST_BARS])} on average."
        self.detail.setText(off * bool(errors))

    def _show_copy(self, raw: Raw, outputs: Array) -> None:
        encoder, usual = self._run.encoder, self._run.scores.get("rmse")
        (_, error), *copies = answer_columns(encoder, raw, outputs).items()
        self.answer.setText(number(float(error[0])))
        self.detail.setText(f"On the test rows it was {number(usual)}." * bool(usual))
        if len(shape := encoder.inputs.shape) == 3:
            real = own_copy(encoder, raw).reshape(1, *shape)
            copy = in_users_terms(encoder, outputs, raw).reshape(1, *shape)
            pictures = [as_pictures(each, real)[0] for each in (real, copy)]
            draw_gallery(self.plot, Gallery("", "", pictures, ["Given", "Copy"]), 2)
        else:
            rows = [(name.removeprefix("prediction_"), cell_text(each[0])) for name, each in copies]
            self.table.show_rows(["Column", "Copy"], len(rows), lambda row, n: rows[row][n])


def _subject(run: Run) -> str:
    target = run.encoder.target
    if isinstance(target, Classes):
        return f"Predicted {target.column or 'class'}"
    if isinstance(target, Numbers):
        return f"Predicted {target.columns[0]}" if len(target.columns) == 1 else "Predicted"
    return "Error of the copy (RMSE)"
