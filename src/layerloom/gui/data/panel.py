"""A column of controls that is described afresh after every load, and keeps its widgets.

Since no widget is replaced, the keyboard's focus and the scroll position survive a change.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from layerloom.data.findings import Finding
from layerloom.data.recipe import Recipe
from layerloom.gui.fields import NumberField, TextField
from layerloom.gui.icons import icon
from layerloom.gui.widgets import Role, card, label, set_role, tooltip

Options = Sequence[tuple[str, Any]]
"""What each entry of a list says, and the value that it stands for."""
Widget = TypeVar("Widget", bound=QWidget)
NAME_WIDTH = 104


def with_guess(options: Options, chosen: object, used: object) -> Options:
    """The options, after one for None that says what was guessed."""
    name = next((text for text, value in options if value == used), str(used))
    guess = f"{name} (guessed)" if chosen is None and used is not None else "Guess"
    listed = chosen is None or any(value == chosen for _, value in options)
    return [(guess, None), *options, *([] if listed else [(str(chosen), chosen)])]


class Choice(QComboBox):
    """A list whose entries and whose action can be replaced."""

    def __init__(self) -> None:
        super().__init__()
        self._options: Options = []
        self._chosen: Callable[[Any], object] = id
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMaxVisibleItems(20)
        self.activated.connect(self._report)

    def offer(self, options: Options, current: object, chosen: Callable[[Any], object]) -> None:
        if list(options) != self._options:
            self._options = list(options)
            self.clear()
            self.addItems([" ".join(text.split()) for text, _ in options])
        self._chosen = chosen
        values = [value for _, value in options]
        self.setCurrentIndex(values.index(current) if current in values else -1)

    def _report(self, index: int) -> None:
        self._chosen(self._options[index][1])

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past a list must not change it.


class Panel(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.controls: dict[str, Any] = {}
        """The controls on show, by name."""
        self._rows: dict[str, tuple[QWidget, Any]] = {}
        self._shown: list[str] = []
        self._actions: dict[str, Callable[..., object]] = {}
        content = QWidget()
        self._layout = QVBoxLayout(content)
        self._layout.setContentsMargins(12, 12, 12, 12)
        self._layout.setSpacing(8)
        self._layout.addStretch()
        self.setWidget(content)

    @contextmanager
    def described(self) -> Iterator[None]:
        """Rows that the block does not mention are hidden."""
        self._shown, self._actions, self.controls = [], {}, {}
        yield
        for key, (row, _) in self._rows.items():
            row.setVisible(key in self._shown)
        for before, after in zip(self._shown, self._shown[1:], strict=False):
            self.setTabOrder(self._rows[before][1], self._rows[after][1])

    def text(self, text: str, role: Role = "muted") -> None:
        widget = self._place(self._numbered("text"), _paragraph)
        widget.setText(text)
        widget.setContentsMargins(0, 8 * (role == "heading" and len(self._shown) > 1), 0, 0)
        set_role(widget, role)

    def choice(
        self, name: str, options: Options, current: object, chosen: Callable[[Any], object]
    ) -> Choice:
        widget = self._named(name, Choice)
        widget.offer(options, current, chosen)
        return widget

    def number(
        self, name: str, value: float, limits: tuple[int, int], entered: Callable[[int], object]
    ) -> NumberField:
        widget: NumberField = self._named(
            name, lambda: self._wired(name, NumberField(True, *limits))
        )
        widget.show_value(round(value))
        self._actions[name] = entered  # Only now, since showing a value signals too.
        return widget

    def line(self, name: str, value: str, entered: Callable[[str], object]) -> TextField:
        widget: TextField = self._named(name, lambda: self._wired(name, TextField()))
        widget.show_value(value)
        self._actions[name] = entered
        return widget

    def button(self, text: str, clicked: Callable[[], object]) -> None:
        key = self._numbered("button")
        widget = self._place(key, lambda: self._pressable(key))
        widget.setText(text.replace("&", "&&"))
        widget.setToolTip(tooltip(text))
        self.controls[text], self._actions[key] = widget, clicked

    def finding(self, finding: Finding, answer: Callable[[Recipe, str], object]) -> None:
        key = self._numbered("finding")
        row = self._place(key, lambda: _finding_card([self._pressable(key + n) for n in "ab"]))
        sign, message = row.findChildren(QLabel)
        look = ("warning", "warning") if finding.serious else ("info", "muted")
        sign.setPixmap(icon(*look).pixmap(sign.size(), self.devicePixelRatio()))
        message.setText(finding.message)
        for n, widget, text in zip_longest("ab", row.findChildren(QPushButton), finding.answers):
            widget.setVisible(text is not None)
            if text is not None:
                widget.setText(text.replace("&", "&&"))
                self.controls.setdefault(text, widget)
                self._actions[key + n] = partial(answer, finding.answers[text], text)

    def _numbered(self, kind: str) -> str:
        return f"#{kind} {sum(key.startswith(f'#{kind}') for key in self._shown)}"

    def _wired(self, name: str, field: Any) -> Any:
        field.entered.connect(lambda value: self._act(name, value))
        return field

    def _pressable(self, key: str) -> QPushButton:
        widget = QPushButton()
        widget.setMinimumWidth(60)  # A long name inside it must not widen the panel.
        widget.clicked.connect(lambda: self._act(key))
        return widget

    def _act(self, key: str, *values: object) -> None:
        if key in self._actions:
            self._actions[key](*values)

    def _named(self, name: str, make: Callable[[], Widget]) -> Widget:
        self.controls[name] = widget = self._place(name, make, lambda field: _row(name, field))
        return widget

    def _place(
        self,
        key: str,
        make: Callable[[], Widget],
        wrap: Callable[[Widget], QWidget] = lambda widget: widget,
    ) -> Widget:
        if key not in self._rows:
            made = make()
            self._rows[key] = (wrap(made), made)
        row, widget = self._rows[key]
        if self._layout.indexOf(row) != len(self._shown):
            self._layout.insertWidget(len(self._shown), row)
        self._shown.append(key)
        return widget  # type: ignore[no-any-return]


def _paragraph() -> QLabel:
    text = label(wrap=True)
    text.setMinimumWidth(60)
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return text


def _row(name: str, field: QWidget) -> QWidget:
    row, title = QWidget(), label(name, wrap=True)
    title.setFixedWidth(NAME_WIDTH)
    field.setAccessibleName(name)
    field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(title)
    layout.addWidget(field, 1)
    return row


def _finding_card(answers: Sequence[QPushButton]) -> QWidget:
    frame, sign, words = card(), QLabel(), QVBoxLayout()
    sign.setFixedSize(18, 18)
    layout = QHBoxLayout(frame)
    layout.setContentsMargins(10, 9, 10, 9)
    layout.addWidget(sign, alignment=Qt.AlignmentFlag.AlignTop)
    layout.addLayout(words, 1)
    words.addWidget(_paragraph())
    buttons = QHBoxLayout()
    words.addLayout(buttons)
    for answer in answers:
        buttons.addWidget(answer)
    buttons.addStretch()
    return frame
