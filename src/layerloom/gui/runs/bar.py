"""The row of training controls, with progress and what Train will do next."""

import math

from pydantic import ValidationError
from PySide6.QtCore import QSignalBlocker, QSize
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QCheckBox,
    QFrame,
    QHBoxLayout,
    QProgressBar,
    QSizePolicy,
    QToolButton,
)

from layerloom.gui.document import Document
from layerloom.gui.fields import NumberField
from layerloom.gui.icons import icon
from layerloom.gui.runs.control import TrainingControl
from layerloom.gui.short_label import ShortLabel
from layerloom.gui.widgets import button, label, set_role
from layerloom.project.differences import same_layers
from layerloom.project.model import epoch_text
from layerloom.project.wording import outcome_text


class TrainingBar(QFrame):
    def __init__(self, document: Document, training: TrainingControl) -> None:
        super().__init__()
        self._document, self._training = document, training
        commands = training.commands
        self.setProperty("role", "bar")
        self.setFixedHeight(44)
        self.train = button("Train", training.toggle, primary=True)
        self.train.setMinimumWidth(104)
        self.train.setToolTip(commands.train.toolTip())
        self.step, self.stop, self.reset = map(
            _tool, (commands.step, commands.stop, commands.reset)
        )
        self.next, self.status = ShortLabel("muted"), ShortLabel()
        self.next.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.go_back = button("Go back", training.go_back)
        self.progress = QProgressBar(textVisible=False, maximum=1000)
        self.progress.setFixedWidth(110)
        self.progress.setAccessibleName("Training progress")
        self.rate = NumberField(whole=False, lowest=0, highest=math.inf)
        self.rate.setFixedWidth(92)
        self.rate.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.rate.setAccessibleName("Learning rate")
        self.rate.setToolTip("How far each step moves the weights. It can change during training.")
        self.rate.entered.connect(self._edit_rate)
        self.pace = QCheckBox(commands.pace.text())
        self.pace.setToolTip(commands.pace.toolTip())
        self.pace.clicked.connect(training.set_paced)

        row = QHBoxLayout(self)
        row.setContentsMargins(10, 0, 12, 0)
        row.setSpacing(3)
        for widget in (self.train, self.step, self.stop, self.reset):
            row.addWidget(widget)
        row.addSpacing(8)
        row.addWidget(self.go_back)
        row.addWidget(self.next, 1)
        row.addSpacing(12)
        row.addWidget(self.status)
        beside = {self.progress: 6, label("Learning rate"): 14, self.rate: 2, self.pace: 10}
        for each, gap in beside.items():
            row.addSpacing(gap)
            row.addWidget(each)
        training.changed.connect(self._show_state)
        training.progressed.connect(self._show_progress)
        document.runs_changed.connect(self._show_state)
        self._show_state()

    def _edit_rate(self, rate: float) -> None:
        try:
            settings = self._document.design.settings.changed(learning_rate=rate)
        except ValidationError:
            self._document.refused.emit("The learning rate must be above 0, and at most a million.")
            self._show_state()
        else:
            self._document.edit_settings(settings, "Change learning rate", "learning_rate")

    def _show_state(self) -> None:
        document, training = self._document, self._training
        shown, active, idle = document.shown, training.active, training.state == "idle"
        self.train.setText(training.commands.train.text())
        self.train.setIcon(icon("pause" if training.state == "training" else "play", "on_accent"))
        self.pace.setChecked(training.paced)
        with QSignalBlocker(self.rate):
            self.rate.show_value(document.design.settings.learning_rate)
        diverged = bool(idle and shown and shown.snapshot.status == "diverged")
        self.go_back.setVisible(diverged)
        if shown and diverged:
            self.go_back.setText(f"Go back with rate {shown.design.settings.learning_rate / 10:g}")
        if idle:
            start = training.next_start
            afresh = "; Reset to start fresh" if start.kind == "keep" else ""
            self.next.say("" if diverged else start.description + afresh)
        elif active and not same_layers(active.design.network, document.network):
            self.next.say("Your edits will apply to the next run")
        else:
            self.next.say(active.origin if active else "")
        set_role(self.status, "fault" if diverged else "body")
        self._show_progress()

    def _show_progress(self) -> None:
        training = self._training
        run = self._document.shown if training.state == "idle" else training.active
        if training.state == "training":
            text = training.progress_text
        elif run and training.state == "paused":
            text = f"Paused at epoch {epoch_text(run.snapshot)}, step {run.snapshot.step:,}"
        else:
            text = outcome_text(run) if run and run.id == run.whole_id else ""
        self.status.say(": ".join(filter(None, (run.name if run else "", text))))
        self.progress.setVisible(training.state != "idle")
        self.progress.setValue(1000 * run.snapshot.step // run.snapshot.total_steps if run else 0)


def _tool(action: QAction) -> QToolButton:
    tool = QToolButton()
    tool.setDefaultAction(action)
    tool.setIconSize(QSize(18, 18))
    tool.setAccessibleName(action.text())
    return tool
