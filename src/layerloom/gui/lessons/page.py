"""The Learn page: a list of lessons beside the one that is open."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QStackedWidget,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from layerloom.gui.document import Document
from layerloom.gui.lessons import (
    backpropagation,
    convolution,
    descent,
    neuron,
    optimising,
    perceptron,
    radial_basis,
    spiking,
)
from layerloom.gui.lessons.part import Part
from layerloom.gui.widgets import label

LESSONS: dict[str, tuple[type[Part], ...]] = {
    "One neuron": (neuron.Decision, neuron.Slopes),
    "The perceptron rule": (perceptron.Gates, perceptron.HiddenLayer, perceptron.YourTable),
    "Gradient descent": (descent.OneWeight, descent.TwoWeights),
    "Backpropagation": (backpropagation.ChainRule,),
    "Convolution and pooling": (convolution.SlidingFilter,),
    "Radial basis functions": (radial_basis.Bumps,),
    "A spiking neuron": (spiking.LeakyCell,),
    "Networks that optimise": (optimising.Converter, optimising.Pulses, optimising.Bakery),
}


class Lesson(QWidget):
    """A title over one or more parts. Each part is built when it is first shown."""

    def __init__(self, document: Document, title: str) -> None:
        super().__init__()
        self._document, self._kinds = document, LESSONS[title]
        self._parts: dict[int, Part] = {}
        self._stack, self.tabs = QStackedWidget(), QTabBar()
        for kind in self._kinds:
            self.tabs.addTab(kind.title)
        self.tabs.setExpanding(False)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.currentChanged.connect(self._show_part)
        heading = QHBoxLayout()
        heading.addStrut(2 * self.fontMetrics().height() + 4)  # The same with tabs or without.
        heading.addWidget(label(title, "title"))
        heading.addSpacing(24)
        heading.addWidget(self.tabs)
        heading.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 10, 16, 10)
        layout.addLayout(heading)
        layout.addWidget(self._stack, 1)
        self.tabs.setVisible(len(self._kinds) > 1)
        self._show_part(0)

    @property
    def part(self) -> Part:
        return self._parts[self.tabs.currentIndex()]

    def _show_part(self, number: int) -> None:
        if number not in self._parts:
            self._parts[number] = self._kinds[number](self._document)
            self._stack.addWidget(self._parts[number])
        self._stack.setCurrentWidget(self._parts[number])


class _Squeezable(QStackedWidget):
    def heightForWidth(self, width: int) -> int:
        """Or a scroll area would give every plot its ideal height, and scroll."""
        return self.minimumSizeHint().height()


class LearnPage(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._lessons: dict[int, Lesson] = {}
        self._stack, self.contents = _Squeezable(), QListWidget()
        self.contents.setAccessibleName("Lessons")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.setStyleSheet(
            "QListWidget { border: none; border-right: 1px solid palette(mid); padding: 10px 6px;"
            " outline: none; } QListWidget::item { border-radius: 6px; padding: 0 4px; }"
        )
        metrics = self.fontMetrics()
        for number, title in enumerate(LESSONS, 1):
            item = QListWidgetItem(f"{number}   {title}", self.contents)
            item.setSizeHint(QSize(0, metrics.height() + 20))
        widest = max(metrics.horizontalAdvance(f"8   {title}") for title in LESSONS)
        self.contents.setFixedWidth(widest + 34)
        self.contents.currentRowChanged.connect(self._show_lesson)

        scroller = QScrollArea(widgetResizable=True)  # For windows too small for a lesson.
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setWidget(self._stack)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.contents)
        layout.addWidget(scroller, 1)
        self.contents.setCurrentRow(0)

    def open(self, lesson: int, part: int = 0) -> Part:
        """Both are counted from 0."""
        self.contents.setCurrentRow(lesson)
        self._lessons[lesson].tabs.setCurrentIndex(part)
        return self._lessons[lesson].part

    def _show_lesson(self, number: int) -> None:
        if number not in self._lessons:
            self._lessons[number] = Lesson(self._document, list(LESSONS)[number])
            self._stack.addWidget(self._lessons[number])
        self._stack.setCurrentWidget(self._lessons[number])
