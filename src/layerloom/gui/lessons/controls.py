"""The lessons' sliders, choices and play buttons."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QPushButton,
    QSlider,
    QWidget,
)

from layerloom.gui.icons import icon
from layerloom.gui.widgets import button, icon_button, label
from layerloom.lessons.figures import figure

Changed = Callable[[], object]


class Slider(QWidget):
    """`span` is (lowest, highest, step). `name` may be a widget, such as a tick box."""

    def __init__(
        self,
        name: str | QCheckBox,
        span: tuple[float, float, float],
        value: float,
        changed: Changed,
        form: str = "{}",
    ) -> None:
        super().__init__()
        low, high, self._step = span
        self._form, self._shown = form, label(role="muted")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(name if isinstance(name, str) else name.text())
        self.slider.setRange(round(low / self._step), round(high / self._step))
        self.slider.setPageStep(max(1, round((high - low) / self._step / 10)))
        self.set(value)
        self._show_value()
        self.slider.valueChanged.connect(self._show_value)
        self.slider.valueChanged.connect(lambda: changed())
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(2)
        grid.addWidget(label(name) if isinstance(name, str) else name, 0, 0)
        grid.addWidget(self._shown, 0, 1, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(self.slider, 1, 0, 1, 2)

    @property
    def value(self) -> float:
        return round(self.slider.value() * self._step, 9)

    def set(self, value: float) -> None:
        self.slider.setValue(round(value / self._step))

    def _show_value(self) -> None:
        self._shown.setText(self._form.format(figure(self.value, 4)))


class Choice(QWidget):
    """Buttons side by side, of which one is down, or any number if `several` start so."""

    def __init__(
        self, names: Iterable[str], changed: Changed, first: int = 0, several: tuple[int, ...] = ()
    ) -> None:
        super().__init__()
        self.buttons = {name: QPushButton(name) for name in names}
        self._group, row = QButtonGroup(self), QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(3)
        self._group.setExclusive(not several)
        for number, each in enumerate(self.buttons.values()):
            each.setStyleSheet("padding: 4px 5px;")
            each.setCheckable(True)
            each.setChecked(number in (several or (first,)))
            self._group.addButton(each, number)
            row.addWidget(each)
        self._group.idClicked.connect(lambda: changed())

    @property
    def value(self) -> str:
        return list(self.buttons)[self._group.checkedId()]

    @property
    def down(self) -> list[bool]:
        return [each.isChecked() for each in self.buttons.values()]

    def set(self, name: str) -> None:
        self.buttons[name].click()

    def show_as(self, name: str) -> None:
        """Put that button down, or none, without it counting as a change."""
        self._group.setExclusive(False)
        for own, each in self.buttons.items():
            each.setChecked(own == name)
        self._group.setExclusive(True)


class Menu(QWidget):
    """A name and a drop-down list. Only the user's choices count as changes."""

    def __init__(self, name: str, changed: Changed, choices: Iterable[str] = ()) -> None:
        super().__init__()
        self.box = QComboBox()
        self.box.setAccessibleName(name)
        self.box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.box.activated.connect(lambda: changed())
        self.offer(choices)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(label(name), 1)
        row.addWidget(self.box, 3)

    def offer(self, choices: Iterable[str], chosen: int = 0) -> None:
        self.box.clear()
        self.box.addItems(list(choices))
        self.box.setCurrentIndex(chosen)

    @property
    def index(self) -> int:
        return self.box.currentIndex()

    @property
    def value(self) -> str:
        return self.box.currentText()

    def set(self, choice: str) -> None:
        self.box.setCurrentText(choice)
        self.box.activated.emit(self.index)


def tick_box(name: str, ticked: bool, changed: Changed) -> QCheckBox:
    box = QCheckBox(name)
    box.setChecked(ticked)
    box.toggled.connect(lambda: changed())
    return box


class Player(QWidget):
    """Play, step and start again. `advance` makes one step and says whether there are more."""

    def __init__(self, advance: Callable[[], bool], restart: Changed, interval: int) -> None:
        super().__init__()
        self._advance, self._restart = advance, restart
        self.ended = False
        self.timer = QTimer(self, interval=interval)
        self.timer.timeout.connect(self._tick)
        self.play_button = button("", self._toggle, primary=True)
        self.step_button = button("Step", self.step)
        self.reset_button = icon_button("reset", "Start again", self.reset)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 2)
        row.setSpacing(4)
        row.addWidget(self.play_button, 3)
        row.addWidget(self.step_button, 2)
        row.addWidget(self.reset_button)
        self.pause()

    def play(self) -> None:
        if self.ended:
            self.reset()
        self.timer.start()
        self._dress("Pause")

    def pause(self) -> None:
        self.timer.stop()
        self._dress("Play")

    def step(self) -> None:
        self.pause()
        if self.ended:
            self.reset()
        else:
            self._tick()

    def reset(self) -> None:
        self.pause()
        self.ended = False
        self._restart()

    def _toggle(self) -> None:
        if self.timer.isActive():
            self.pause()
        else:
            self.play()

    def _tick(self) -> None:
        self.ended = not self._advance()
        if self.ended:
            self.pause()

    def _dress(self, action: str) -> None:
        self.play_button.setText(action)
        self.play_button.setIcon(icon(action.lower(), "on_accent"))

    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()
