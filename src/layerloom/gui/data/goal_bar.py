"""The top of the data page: what is open, what to predict, and the way on."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from layerloom.data.findings import counted, quoted
from layerloom.data.media.sources import FILE, ArraySource, TextSource
from layerloom.data.table import Table
from layerloom.gui.data.loader import title_of
from layerloom.gui.data.panel import Choice
from layerloom.gui.data.shown import Shown
from layerloom.gui.widgets import button, label, tooltip

TASKS = [("a class", "classification"), ("a number", "regression")]
ITSELF: tuple[str, ...] = ()


def _summary(source: object) -> str:
    if isinstance(source, Table):
        sheet = f"sheet {quoted(source.reading.sheet)} · " if source.reading.sheet else ""
        return f"{sheet}{counted(len(source), 'row')} · {counted(len(source.columns), 'column')}"
    if isinstance(source, TextSource):
        return f"{counted(len(source.codes), 'character')} · {len(source.alphabet):,} different"
    assert isinstance(source, ArraySource)
    if not source.is_pictures:
        return f"{counted(len(source.x), 'sample')} of {' × '.join(map(str, source.x.shape[1:]))}"
    rows, height, width, channels = source.x.shape
    colour = {1: "grey", 3: "colour"}.get(channels, f"{channels} channels")
    return f"{counted(rows, 'picture')} · {width} × {height} · {colour}"


class GoalBar(QFrame):
    def __init__(self, tools: list[QWidget], go_on: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self.title, self.summary = label(role="heading"), label(role="muted")
        self.target, self.task, self._as = Choice(), Choice(), label("as", "muted")
        self.target.setAccessibleName("What to predict")
        self.target.setMinimumWidth(200)
        self.task.setAccessibleName("The kind of answer")
        self.task.setMinimumContentsLength(7)
        self.go_on = button("On to the network  →", go_on, primary=True)
        self.go_on.setAutoDefault(True)
        words = QVBoxLayout()
        words.setSpacing(1)
        for text in (self.title, self.summary):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            words.addWidget(text)
        row = QHBoxLayout(self)
        row.setContentsMargins(14, 8, 14, 9)
        row.setSpacing(8)
        row.addLayout(words, 1)
        for tool in tools:
            row.addWidget(tool)
        row.addSpacing(18)
        for widget in (label("Predict", "heading"), self.target, self._as, self.task):
            row.addWidget(widget)
        row.addSpacing(10)
        row.addWidget(self.go_on)

    def describe(self, shown: Shown) -> None:
        source, task = shown.source, shown.recipe.task or shown.settled.task
        self.title.setText(title_of(shown.recipe))
        self.title.setToolTip(tooltip(shown.recipe.path))
        self.summary.setText(_summary(source))
        is_text = isinstance(source, TextSource)
        self.target.setEnabled(not is_text)
        for widget in (self._as, self.task):
            widget.setVisible(not is_text and task != "reconstruction")
        if is_text:
            self.target.offer([("the next character", None)], None, id)
            return
        if isinstance(source, ArraySource):
            names = [name for name in source.columns if name != FILE]
        else:
            names = shown.table.names if shown.table else []
        several = [(" and ".join(shown.targets), shown.targets)] * (len(shown.targets) > 1)
        options = [*several, *((name, (name,)) for name in names)]
        options.append(("the inputs themselves (autoencoder)", ITSELF))
        current = ITSELF if task == "reconstruction" else shown.targets or None
        self.target.offer(options, current, partial(_choose_target, shown, current))
        self.target.view().setMinimumWidth(290)
        self.task.offer(TASKS, task, partial(_choose_task, shown, task))


def _choose_target(shown: Shown, current: object, names: tuple[str, ...]) -> None:
    if names == current:
        return
    if names == ITSELF:
        recipe = shown.recipe.changed(targets=(), task="reconstruction")
        shown.change(recipe, "Predict the inputs")
    else:
        shown.change(shown.recipe.with_role(names[0], "target"), f"Predict {quoted(names[0])}")


def _choose_task(shown: Shown, current: object, task: str) -> None:
    if task != current:
        shown.change(shown.recipe.changed(targets=shown.targets, task=task), "Change the task")
