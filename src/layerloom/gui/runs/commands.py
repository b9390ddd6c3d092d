"""The commands of the Train menu. The training bar shows the same ones."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence

from layerloom.gui.icons import icon

if TYPE_CHECKING:
    from layerloom.gui.runs.control import TrainingControl


class Commands:
    def __init__(self, training: "TrainingControl") -> None:
        self._training = training
        self.all: list[QAction] = []
        self.train = self._add(
            "Train", training.toggle, "play", ("Ctrl+R", "F5"), "Train, pause or resume"
        )
        self.step = self._add("Step one epoch", training.step, "step", ("F10",))
        self.step_batch = self._add("Step one batch", training.step_batch, "", ("Ctrl+F10",))
        self.stop = self._add(
            "Stop", training.stop, "stop", ("Shift+F5", "Ctrl+."), "Stop, and keep the run"
        )
        self.reset = self._add(
            "Reset",
            training.reset,
            "reset",
            ("Ctrl+Shift+R",),
            "Reset, so that training starts from fresh weights. Earlier runs are kept",
        )
        self.pace = self._add(
            "Slow enough to watch",
            lambda: training.set_paced(self.pace.isChecked()),
            "",
            (),
            "Stretch a very short run to three seconds. The result is the same",
        )
        self.pace.setCheckable(True)

    def update(self, has_weights: bool) -> None:
        training = self._training
        running = training.state == "training"
        self.train.setText(training.verb)
        self.train.setIcon(icon("pause" if running else "play"))
        self.step.setEnabled(not running)
        self.step_batch.setEnabled(not running)
        self.stop.setEnabled(training.state != "idle")
        self.reset.setEnabled(has_weights or training.state != "idle")
        self.pace.setChecked(training.paced)

    def _add(
        self, text: str, do: Callable[[], object], sign: str, keys: tuple[str, ...], tip: str = ""
    ) -> QAction:
        action = QAction(text, self._training)
        action.setShortcuts([QKeySequence(key) for key in keys])
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{tip or text} ({key})" if key else tip)
        if sign:
            action.setIcon(icon(sign))
        action.triggered.connect(lambda: do())
        self.all.append(action)
        return action
