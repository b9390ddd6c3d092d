"""Typing a row, and watching the answer move."""

from collections.abc import Mapping
from math import floor, log10

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QScrollArea,
    QSlider,
    QVBoxLayout,
    QWidget,
)

from layerloom.analysis.figures import Chart
from layerloom.analysis.response import responsive_columns, row_response
from layerloom.data.dates import date_text, parse_date
from layerloom.data.encoding import Classes, InputColumn, TableInputs
from layerloom.data.new_rows import NewRows, typed_rows
from layerloom.data.numbers import number_text, parse_number
from layerloom.data.steps import Bin, Scale
from layerloom.engine.ops import Array
from layerloom.gui.document import Document
from layerloom.gui.plots.plot import Plot
from layerloom.gui.predict.answer import MOST_BARS, AnswerCard
from layerloom.gui.predict.asking import Asking
from layerloom.gui.results.cards import draw_chart, framed
from layerloom.gui.results.run_page import GAP
from layerloom.gui.widgets import button, card, label, tooltip
from layerloom.project.model import Run

NOTCHES = 200
FIELDS_AT_ONCE, FIELDS_AT_FIRST = 16, 80
"""A wide table's form grows as it is scrolled, since thousands of fields would be slow."""


def rounded_text(column: InputColumn, value: float) -> str:
    """To about a thousandth of the column's range, or whole if its known values all are."""
    low, high = column.lowest or 0.0, column.highest or 0.0
    edges = [edge for step in column.steps if isinstance(step, Bin) for edge in step.edges]
    is_whole = all(known % 1 == 0 for known in (low, high, *edges))
    if column.kind == "date":
        return date_text(round(value) if is_whole else round(value * 1440) / 1440)
    digits = 2 - floor(log10(high - low or 1))
    return number_text(round(value, 0 if is_whole else max(digits, 0)))


def typical_text(column: InputColumn) -> str:
    if column.kind == "category":
        return column.commonest or ""
    middle = ((column.lowest or 0.0) + (column.highest or 0.0)) / 2
    centres = (step.centre for step in column.steps if isinstance(step, Scale))
    return rounded_text(column, next(centres, middle))


class Field(QWidget):
    """A list of categories, or a box with a slider over training's range. Empty means missing."""

    edited = Signal(str, str)
    """The column's name, and its new text."""

    def __init__(self, column: InputColumn, text: str) -> None:
        super().__init__()
        self.column, self.box = column, QLineEdit(placeholderText="missing")
        self.slider: QSlider | None = None
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        if column.kind == "category":
            self.choice = QComboBox()
            self.choice.setLineEdit(self.box)
            self.choice.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            self.choice.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
            self.choice.addItems(column.levels)
            self.choice.setAccessibleName(column.name)
            row.addWidget(self.choice)
        else:
            self.slider = QSlider(Qt.Orientation.Horizontal)
            self.slider.setMaximum(NOTCHES)
            self.slider.setAccessibleName(column.name)
            self.slider.valueChanged.connect(self._slide)
            self.box.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 14))
            row.addWidget(self.box)
            row.addWidget(self.slider, 1)
        self.box.setAccessibleName(column.name)
        self.box.setText(text)
        self.box.setCursorPosition(0)
        self.box.setAcceptDrops(False)  # A dropped file is for the page.
        self._place_slider(text)
        self.box.textChanged.connect(self._type)

    def _slide(self, notch: int) -> None:
        low, high = self.column.lowest or 0.0, self.column.highest or 0.0
        self.box.setText(rounded_text(self.column, low + (high - low) * notch / NOTCHES))

    def _type(self, text: str) -> None:
        if self.slider and not (self.slider.hasFocus() or self.slider.isSliderDown()):
            self._place_slider(text)
        self.edited.emit(self.column.name, text)

    def _place_slider(self, text: str) -> None:
        column, low, high = self.column, self.column.lowest or 0.0, self.column.highest or 0.0
        if not self.slider:
            return
        is_date = column.kind == "date"
        value = (
            parse_date(text, column.date_order or "day_first")
            if is_date
            else parse_number(text, ".")
        )
        if np.isfinite(value) and low < high:
            self.slider.blockSignals(True)
            self.slider.setValue(round(NOTCHES * np.clip((value - low) / (high - low), 0, 1)))
            self.slider.blockSignals(False)


class TypedRow(QWidget):
    def __init__(self, document: Document, run: Run, typed: dict[str, str]) -> None:
        """`typed` is kept up to date, so that the next run can be asked about the same row."""
        super().__init__()
        assert isinstance(run.encoder.inputs, TableInputs)
        self._document, self._run, self._columns = document, run, run.encoder.inputs.columns
        self._typed, self._random = typed, np.random.default_rng()
        self.texts = {one.name: typed.get(one.name, typical_text(one)) for one in self._columns}
        self.fields: dict[str, Field] = {}
        numbers = (one.name for one in self._columns if one.kind == "number")
        self._moved = next(numbers, self._columns[0].name)
        self.answer, self.response = AnswerCard(run), Plot()
        self.asking = Asking(document.jobs, self._answered, self.answer.say)
        self.example = button("Try a test row", self._take_example)
        self.truth = label(role="muted")
        self.truth.setMinimumWidth(40)

        content, scroller = QWidget(), QScrollArea(widgetResizable=True)
        self._form, stack = QGridLayout(), QVBoxLayout(content)
        self._form.setColumnStretch(1, 1)
        stack.addLayout(self._form)
        stack.addStretch()
        scroller.setWidget(content)
        for widget in (content, scroller.viewport()):
            widget.setAutoFillBackground(False)
        below = QHBoxLayout()
        below.setContentsMargins(9, 0, 9, 0)
        below.addWidget(button("Typical values", self._take_typical))
        below.addWidget(self.example)
        below.addWidget(self.truth, 1)
        left = card()
        column = QVBoxLayout(left)
        column.setContentsMargins(4, 4, 4, 10)
        column.addWidget(scroller, 1)
        column.addLayout(below)
        right = QVBoxLayout()
        if isinstance(target := run.encoder.target, Classes):  # The curve gets what is left.
            self.answer.plot.setFixedHeight(50 + 20 * min(len(target.names), MOST_BARS))
        right.addWidget(self.answer, int(not run.encoder.target_names))
        if responsive_columns(run.encoder):
            right.addWidget(framed(self.response), 1)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(GAP)
        layout.addWidget(left, 1)
        layout.addLayout(right, 1)

        # Many fields may change at once, and one question is enough for them all.
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._ask)
        self.scroll_bar = scroller.verticalScrollBar()
        self.scroll_bar.valueChanged.connect(self._grow_if_needed)
        document.dataset_changed.connect(self._offer_examples)
        self._offer_examples()
        self._add_fields()
        self._ask()

    @property
    def busy(self) -> bool:
        return self._soon.isActive() or self.asking.busy

    def stop(self) -> None:
        self._soon.stop()
        self.asking.stop()

    def _add_fields(self) -> None:
        for column in self._columns[len(self.fields) :][:FIELDS_AT_ONCE]:
            field = self.fields[column.name] = Field(column, self.texts[column.name])
            field.edited.connect(self._edited)
            name = label(
                self.fontMetrics().elidedText(column.name, Qt.TextElideMode.ElideMiddle, 200)
            )
            name.setToolTip(tooltip(column.name))
            self._form.addWidget(name, len(self.fields), 0)
            self._form.addWidget(field, len(self.fields), 1)
        if len(self.fields) < min(FIELDS_AT_FIRST, len(self._columns)):
            QTimer.singleShot(10, self, self._add_fields)

    def _grow_if_needed(self, position: int) -> None:
        if position + self.scroll_bar.pageStep() >= self.scroll_bar.maximum():
            self._add_fields()

    def _edited(self, name: str, text: str) -> None:
        self.texts[name] = self._typed[name] = text
        self._moved = name
        self.truth.clear()
        self._soon.start()

    def _fill(self, texts: Mapping[str, str]) -> None:
        moved = self._moved
        for name in self.texts:
            self._edited(name, texts[name])
            if name in self.fields:
                self.fields[name].box.setText(texts[name])
        self._moved = moved

    def _take_typical(self) -> None:
        self._fill({column.name: typical_text(column) for column in self._columns})

    def _offer_examples(self) -> None:
        dataset = self._document.dataset_of(self._run)
        self.example.setVisible(bool(dataset and len(dataset.test)))

    def _take_example(self) -> None:
        if dataset := self._document.dataset_of(self._run):
            cells = {
                name: one[0]
                for name, one in dataset.cells(self._random.choice(dataset.test, 1)).items()
            }
            self._fill(cells)
            targets = dataset.settled.targets if dataset.settled else ()
            self.truth.setText(", ".join(f"Its {name} is {cells[name]}" for name in targets))

    def _ask(self) -> None:
        model, texts, moved = self._run.model, dict(self.texts), self._moved

        def work() -> tuple[NewRows, Array, Chart | None]:
            new = typed_rows(texts, model.encoder)
            assert isinstance(new.raw, Mapping)
            responds = bool(responsive_columns(model.encoder))
            return (
                new,
                model.outputs(new.raw),
                row_response(model, new.raw, moved) if responds else None,
            )

        self.asking.ask(work)

    def _answered(self, found: tuple[NewRows, Array, Chart | None]) -> None:
        new, outputs, chart = found
        self.answer.show_answer(new.raw, outputs, new.notes)
        if chart:
            draw_chart(self.response, chart)
