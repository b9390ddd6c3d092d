"""One control for each kind of setting. All have `show_value`, and signal `entered`."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QValidator, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QLineEdit, QSizePolicy

from layerloom.layers.base import choice_text

LARGEST = 1e15
"""A float holds every whole number up to here."""


def _is_window_undo(event: QEvent, text: QLineEdit) -> bool:
    """With no typing under way, Undo and Redo mean the project's, and the field lets them by."""
    keys = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
    return (
        event.type() == QEvent.Type.ShortcutOverride
        and isinstance(event, QKeyEvent)
        and any(map(event.matches, keys))
        and not text.isModified()
    )


def _is_window_command(event: QEvent) -> bool:
    """A shortcut such as Save or Train, which must see the value that has just been typed."""
    if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
        return False
    held = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
    typed = event.key() < Qt.Key.Key_Escape or event.key() == Qt.Key.Key_Return
    return not event.isAccepted() and (
        (held and typed) or Qt.Key.Key_F1 <= event.key() <= Qt.Key.Key_F35
    )


class NumberField(QDoubleSpinBox):
    """Takes 0.0003, 3e-4 and 0,0003 alike. A float steps by its own first digit.

    `zero` is shown in place of a 0 that means something other than an amount.
    """

    entered = Signal(object)
    rejected = Signal()

    _whole, _zero = False, ""

    def __init__(self, whole: bool, lowest: float, highest: float, zero: str = "") -> None:
        super().__init__()
        self._whole, self._zero = whole, zero
        self.setDecimals(0 if whole else 30)
        self.setRange(max(lowest, -LARGEST), min(highest, LARGEST))
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(64)
        self.setMaximumHeight(self.fontMetrics().height() + 11)  # As high as the other fields.
        self.valueChanged.connect(self._report)

    def show_value(self, value: Any) -> None:
        if value != self.value():
            self.setValue(value)

    def _report(self, value: float) -> None:
        self.lineEdit().setModified(False)
        self.entered.emit(int(value) if self._whole else value)

    def _parse(self, text: str) -> float:
        if self._zero and text == self._zero:
            return 0
        text = text.strip().replace("−", "-")
        in_thousands = self._whole and re.fullmatch(r"-?\d{1,3}([,. ]\d{3})+", text)
        try:
            value = float(re.sub("[,. ]", "", text) if in_thousands else text.replace(",", "."))
        except ValueError:
            return math.nan
        return value if value.is_integer() or not self._whole else math.nan

    def textFromValue(self, value: float) -> str:
        if self._zero and not value:
            return self._zero
        return f"{value:.0f}" if self._whole else f"{value:.10g}".replace("e-0", "e-")

    def valueFromText(self, text: str) -> float:
        return self.value() if text == self.textFromValue(self.value()) else self._parse(text)

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        fits = self.minimum() <= self._parse(text) <= self.maximum()
        return (
            (QValidator.State.Acceptable if fits else QValidator.State.Intermediate),
            text,
            position,
        )

    def fixup(self, text: str) -> str:
        """Qt calls this when typing ends on something unusable, then puts the old value back."""
        self.rejected.emit()
        return text

    def stepBy(self, steps: int) -> None:
        self.interpretText()
        value = self.value()
        for _ in range(abs(steps)):
            # Going down from 0.01 gives 0.009, and going up gives 0.02.
            size = abs(value) * (0.999 if steps * value < 0 else 1.001) or 0.01
            step = 1 if self._whole else 10 ** math.floor(math.log10(size))
            value = float(f"{value + math.copysign(step, steps):.15g}")
        self.setValue(value)
        self.selectAll()

    def event(self, event: QEvent) -> bool:
        if _is_window_undo(event, self.lineEdit()):
            return False
        handled = super().event(event)
        if _is_window_command(event) and self.lineEdit().isModified():
            self.interpretText()
        return handled

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past a field must not change it.


class ChoiceField(QComboBox):
    entered = Signal(object)

    def __init__(self, choices: Sequence[object]) -> None:
        super().__init__()
        self._choices: dict[object, str] = {}
        self.offer({choice: choice_text(str(choice)) for choice in choices})
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(64)
        self.currentIndexChanged.connect(self._report)

    def offer(self, choices: Mapping[Any, str]) -> None:
        """The values to choose from, each with its text."""
        if list(choices.items()) != list(self._choices.items()):
            self._choices = dict(choices)
            self.clear()
            self.addItems(list(choices.values()))

    def show_value(self, value: Any) -> None:
        self.setCurrentIndex(list(self._choices).index(value))

    def _report(self, index: int) -> None:
        self.entered.emit(list(self._choices)[index])

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class SwitchField(QCheckBox):
    entered = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.toggled.connect(self.entered)

    def show_value(self, value: Any) -> None:
        self.setChecked(value)


class TextField(QLineEdit):
    entered = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._shown = ""
        self.editingFinished.connect(self._report)

    def show_value(self, value: Any) -> None:
        self._shown = self._write(value)
        self.setText(self._shown)

    def _write(self, value: Any) -> str:
        return "" if value is None else str(value)

    def _read(self, text: str) -> object:
        return text

    def _report(self) -> None:
        self.setModified(False)
        if self.text() != self._shown:
            self.entered.emit(self._read(self.text().strip()))

    def event(self, event: QEvent) -> bool:
        if _is_window_undo(event, self):
            return False
        handled = super().event(event)
        if _is_window_command(event):
            self._report()
        return handled


class ShapeField(TextField):
    """Sides such as 28 × 28 × 1, which may be typed with x, commas or spaces between them."""

    def _write(self, value: Any) -> str:
        return " × ".join(map(str, value))

    def _read(self, text: str) -> object:
        return tuple(re.findall(r"[^\s,;×xX*()\[\]]+", text.replace("−", "-")))


Field = NumberField | ChoiceField | SwitchField | TextField
