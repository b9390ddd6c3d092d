"""The export dialog: choose a format, see how it is used, save it, and read its check."""

import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QDialog,
    QFileDialog,
    QHBoxLayout,
    QPlainTextEdit,
    QProgressBar,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from layerloom.export.check import TOLERANCE
from layerloom.export.formats import FORMATS, Format
from layerloom.export.layer_table import layers_with_weights, preview
from layerloom.export.saving import export, export_layer
from layerloom.export.usage import usage
from layerloom.gui.document import Document
from layerloom.gui.jobs import Job
from layerloom.gui.preferences import preferences
from layerloom.gui.widgets import Role, button, icon_button, label, set_role
from layerloom.progress import Progress
from layerloom.project.places import files_in

LAYER = "layer"
CHOICES = FORMATS | {
    LAYER: Format("One layer as a table", ".csv", "Labelled weights, for a spreadsheet.")
}
JOB = "export"


def starting_folder(document: Document) -> str:
    """Where the last export went, or else beside the data."""
    data = files_in(document.design.recipe).get("path")
    usual = Path(data).parent if data else Path.home()
    return str(preferences().value("export/folder", str(usual)))


class ExportDialog(QDialog):
    """It is about the shown run, as that stands when the user saves."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        assert document.shown
        self._document, self._run = document, document.shown
        self._saved_as: dict[str, str] = {}
        self._job: Job | None = None
        self.setWindowTitle(f"Export {self._run.name}")

        self._choices = QButtonGroup(self)
        self.layer = QComboBox()
        self.layer.setAccessibleName("Layer")
        self.layer.addItems(layers_with_weights(self._run.model))
        self.layer.setCurrentIndex(self._selected_layer())
        self._heading = label("", "heading")
        self.lines = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.lines.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.lines.setAccessibleName("How to use the export")
        self.copy = icon_button("copy", "Copy these lines", self._copy)
        self.verdict = label(wrap=True)
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._bar = QProgressBar(textVisible=False)
        self._bar.hide()
        self.save_button = button("Save as…", self._ask_where, primary=True)
        self._lay_out()

        self.choose(str(preferences().value("export/format", "onnx")))
        self._choices.idClicked.connect(self._show_choice)
        self.layer.currentIndexChanged.connect(self._show_choice)
        self.finished.connect(self._cancel)
        document.jobs.changed.connect(self._follow_the_job)

    @property
    def kind(self) -> str:
        return list(CHOICES)[self._choices.checkedId()]

    def choose(self, kind: str) -> None:
        self._choices.button(list(CHOICES).index(kind) if kind in CHOICES else 0).setChecked(True)
        self._show_choice()

    def _lay_out(self) -> None:
        choices = QVBoxLayout()
        choices.setSpacing(0)
        heading, top_row = label("Format", "heading"), self.layer.sizeHint().height()
        for widget in (heading, self.copy):
            widget.setFixedHeight(top_row)
        choices.addWidget(heading)
        for number, choice in enumerate(CHOICES.values()):
            option, purpose = QRadioButton(choice.title), label(choice.purpose, "muted")
            option.setAccessibleDescription(choice.purpose)
            purpose.setIndent(22)
            self._choices.addButton(option, number)
            choices.addSpacing(12)
            choices.addWidget(option)
            choices.addWidget(purpose)
        choices.addStretch()

        above = QHBoxLayout()
        above.addWidget(self._heading)
        above.addStretch()
        above.addWidget(self.layer)
        above.addWidget(self.copy)
        example = QVBoxLayout()
        example.addLayout(above)
        example.addWidget(self.lines)
        middle = QHBoxLayout()
        middle.addLayout(choices)
        middle.addSpacing(18)
        middle.addLayout(example, 1)

        below = QHBoxLayout()
        below.addWidget(self.verdict, 1)
        below.addSpacing(12)
        below.addWidget(button("Close", self.reject))
        below.addWidget(self.save_button)
        self.verdict.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 4)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 16, 18, 14)
        layout.setSpacing(10)
        layout.addLayout(middle, 1)
        layout.addWidget(self._bar)
        layout.addLayout(below)
        self.save_button.setDefault(True)
        self.resize(900, 410)

    def _selected_layer(self) -> int:
        """The first layer with weights among those selected on the canvas."""
        reports = self._run.model.built.reports
        chosen = (reports[node] for node in self._document.selection if node in reports)
        places = (self.layer.findText(t.owner) for report in chosen for t in report.tensors)
        return next((place for place in places if place >= 0), 0)

    def _file_name(self) -> str:
        stem = re.sub(r"\W+", "_", self.layer.currentText()) if self.kind == LAYER else "model"
        return stem + CHOICES[self.kind].suffix

    def _show_lines(self) -> None:
        kind, model = self.kind, self._run.model
        self.layer.setVisible(kind == LAYER)
        self.copy.setVisible(kind != LAYER)
        self._heading.setText("A corner of the table" if kind == LAYER else "How to use it")
        if kind == LAYER:
            self.lines.setPlainText(preview(model, self.layer.currentText()))
        else:
            self.lines.setPlainText(usage(model, kind, self._saved_as.get(kind, self._file_name())))

    def _show_choice(self) -> None:
        self._show_lines()
        choice, promises = CHOICES[self.kind], []
        if choice.is_run:
            promises.append(f"The file is saved only if it agrees with the app to {TOLERANCE:.2%}.")
        if choice.weights_suffix:
            promises.append(f"Its weights go beside it, as {choice.weights_suffix}.")
        self._tell(" ".join(promises), "muted")

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.lines.toPlainText())

    def _ask_where(self) -> None:
        choice = CHOICES[self.kind]
        folder = starting_folder(self._document)
        chooser = QFileDialog(self, "Export", folder, f"{choice.title} (*{choice.suffix})")
        chooser.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        chooser.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        # The chooser adds the suffix itself, so that it asks before replacing the right file.
        chooser.setDefaultSuffix(choice.suffix)
        chooser.selectFile(self._file_name())
        chooser.fileSelected.connect(self.save)
        chooser.open()

    def save(self, file: str | Path) -> None:
        path, kind, layer = Path(file), self.kind, self.layer.currentText()
        shown = self._document.shown
        run = self._run = shown if shown and shown.id == self._run.id else self._run
        dataset = self._document.dataset_of(run)

        def work(progress: Progress) -> str:
            if kind == LAYER:
                return export_layer(run, layer, path, progress)
            return export(run, path, kind, dataset, progress).report

        def done(report: str) -> None:
            self._saved_as[kind] = path.name
            preferences().setValue("export/folder", str(path.parent))
            if kind != LAYER:
                preferences().setValue("export/format", kind)
            self._show_lines()
            self._tell(report, "good")
            self._document.noticed.emit(report)

        self._tell("Writing the export…", "muted")
        self._bar.setValue(0)
        self._job = self._document.jobs.start("Exporting", work, done, self._refused, key=JOB)
        self._job.progressed.connect(self._show_progress)
        self._follow_the_job()

    def _show_progress(self, fraction: float, doing: str) -> None:
        self._bar.setValue(round(100 * fraction))
        self._tell(f"{doing}…", "muted")

    def _refused(self, reason: str) -> None:
        self._tell(reason, "fault")

    def _tell(self, text: str, role: Role) -> None:
        self.verdict.setText(text)
        set_role(self.verdict, role)

    def _follow_the_job(self) -> None:
        busy = self._job in self._document.jobs.running
        self._bar.setVisible(busy)
        was_busy = not self.save_button.isEnabled()
        for widget in (self.save_button, self.layer, *self._choices.buttons()):
            widget.setEnabled(not busy)
        if was_busy and not busy:
            self.save_button.setFocus()

    def _cancel(self) -> None:
        self._document.jobs.cancel(JOB)
