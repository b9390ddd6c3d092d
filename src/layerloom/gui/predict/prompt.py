"""A language model continuing what the user types."""

from collections import deque

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import (
    QFont,
    QFontDatabase,
    QKeySequence,
    QShortcut,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QHBoxLayout, QPlainTextEdit, QSlider, QSpinBox, QVBoxLayout, QWidget

from layerloom.analysis.writing import LENGTH, TEMPERATURE, continuation, prompt_note
from layerloom.gui.document import Document
from layerloom.gui.jobs import Job
from layerloom.gui.results.run_page import GAP
from layerloom.gui.widgets import button, card, label
from layerloom.progress import Progress
from layerloom.project.model import Run

LONGEST = 20_000


class Prompt(QWidget):
    def __init__(self, document: Document, run: Run) -> None:
        super().__init__()
        self._jobs, self._model = document.jobs, run.model
        self._job: Job | None = None
        self._letters: deque[str] = deque()
        self.prompt, self.written = QPlainTextEdit(), QPlainTextEdit(readOnly=True)
        self.prompt.setPlaceholderText("Type the first words")
        self.prompt.setTabChangesFocus(True)
        self.written.setPlaceholderText("What the network writes appears here.")
        self.written.setUndoRedoEnabled(False)
        for box, name in ((self.prompt, "Prompt"), (self.written, "Continuation")):
            box.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
            box.setAccessibleName(name)
        self.temperature = QSlider(Qt.Orientation.Horizontal)
        self.temperature.setMaximum(200)
        self.temperature.setSingleStep(5)
        self.temperature.setAccessibleName("Temperature")
        self._degrees, self.note = label(), label(role="warning", wrap=True)
        self.temperature.valueChanged.connect(self._show_temperature)
        self.temperature.setValue(round(100 * TEMPERATURE))
        self.length = QSpinBox(minimum=1, maximum=LONGEST, singleStep=100, suffix=" characters")
        self.length.setValue(LENGTH)
        self.length.setAccessibleName("Length")
        self.go = button("Write on", self._toggle, primary=True)
        self.go.setToolTip(
            QKeySequence("Ctrl+Return").toString(QKeySequence.SequenceFormat.NativeText)
        )
        QShortcut(QKeySequence("Ctrl+Return"), self, self._toggle)
        self._timer = QTimer(self, interval=30)
        self._timer.timeout.connect(self._catch_up)

        left = card()
        column = QVBoxLayout(left)
        advice = "At 0 the likeliest character always wins. Higher values take more chances."
        for widget in (
            label("Prompt"), self.prompt, self.note, self._degrees, self.temperature,
            label(advice, "muted", wrap=True), label("Length"), self.length, self.go,
        ):  # fmt: skip
            column.addWidget(widget)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(GAP)
        layout.addWidget(left, 1)
        layout.addWidget(self.written, 2)
        self.note.hide()

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def _show_temperature(self, hundredths: int) -> None:
        self._degrees.setText(f"Temperature: {hundredths / 100:.2f}")

    def _toggle(self) -> None:
        if self.busy:
            self.stop()
        else:
            self.start()

    def start(self) -> None:
        self.stop()
        model, prompt = self._model, self.prompt.toPlainText()
        length, temperature = self.length.value(), self.temperature.value() / 100
        letters = self._letters = deque[str]()

        def work(progress: Progress) -> None:
            for count, letter in enumerate(continuation(model, prompt, length, temperature)):
                letters.append(letter)
                progress(count / length, "Writing")

        self.note.setText(prompt_note(model, prompt))
        self.note.setVisible(bool(self.note.text()))
        self.written.clear()
        self._append(prompt, QFont.Weight.Bold)
        self._job = self._jobs.start("Writing", work, lambda _: None)
        self.go.setText("Stop")
        self._timer.start()

    def stop(self) -> None:
        if self._job:
            self._job.cancel()
        self._timer.stop()
        self.go.setText("Write on")

    def _catch_up(self) -> None:
        ended = self._job not in self._jobs.running
        self._append("".join(self._letters.popleft() for _ in range(len(self._letters))))
        if ended:
            self.stop()

    def _append(self, text: str, weight: QFont.Weight = QFont.Weight.Normal) -> None:
        bar, style = self.written.verticalScrollBar(), QTextCharFormat()
        following = bar.value() == bar.maximum()
        style.setFontWeight(weight)
        cursor = QTextCursor(self.written.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.insertText(text, style)
        if following:
            bar.setValue(bar.maximum())
