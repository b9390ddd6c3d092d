"""A page about the shown run. It says which run that is, or what to do to get one."""

from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QSizePolicy,
    QStackedWidget,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from layerloom.gui.data.loader import title_of
from layerloom.gui.document import Document
from layerloom.gui.widgets import EmptyState, button, label
from layerloom.project.differences import same_layers
from layerloom.project.model import Run, epoch_text

MARGIN, GAP = 14, 10


def weights_key(run: Run) -> tuple[str, int, str]:
    """Equal for as long as the run's answers stay the same."""
    return run.id, run.snapshot.step, run.snapshot.status


def about(run: Run) -> str:
    recipe, epochs = run.design.recipe, epoch_text(run.snapshot)
    source = title_of(recipe) if recipe and not recipe.pasted else "pasted cells"
    if not run.snapshot.step:
        return run.origin or "Not trained"
    ending = {"unfinished": ", unfinished", "diverged": ", then diverged"}
    return f"Trained on {source} for {epochs} epoch{'s' * (epochs != '1')}" + ending.get(
        run.snapshot.status, ""
    )


def changes_since(run: Run, document: Document) -> str:
    if not same_layers(run.design.network, document.network):
        return "The network has been edited since this run."
    if run.design.recipe != document.design.recipe:
        return "Other data, or other choices about it, are loaded now."
    return ""


class Tabs(QTabWidget):
    """Pages by name, with room above each. A lone page needs no tab."""

    def __init__(self) -> None:
        super().__init__(tabBarAutoHide=True)
        self.pages: dict[str, QWidget] = {}

    def add(self, name: str, page: QWidget) -> None:
        self.pages[name], holder = page, QWidget()
        layout = QVBoxLayout(holder)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(page)
        self.addTab(holder, name)
        for each in self.pages.values():
            if parent := each.parentWidget():
                parent.setContentsMargins(0, GAP * (self.count() > 1), 0, 0)

    def open(self, name: str) -> Any:
        self.setCurrentIndex(list(self.pages).index(name))
        return self.pages[name]


class RunPage(QWidget):
    """Shows `body` for the shown run while that is not training. It does no work while hidden."""

    def __init__(self, document: Document, nothing_yet: str, once_trained: str) -> None:
        super().__init__()
        self.document, self._nothing_yet, self._once_trained = document, nothing_yet, once_trained
        self.name, self.about = label(role="heading"), label(role="muted")
        self.changes = label(role="warning")
        self.changes.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.top = QHBoxLayout()
        for widget in (self.name, self.about):
            widget.setMinimumWidth(40)
            self.top.addWidget(widget)
        self.top.addWidget(self.changes, 1)
        self._onward = button("", self._go_on, primary=True)
        self.empty, filled = EmptyState("", "", self._onward), QWidget()
        self.body = QVBoxLayout(filled)
        self.body.setContentsMargins(MARGIN, GAP, MARGIN, MARGIN)
        self.body.setSpacing(GAP)
        self.body.addLayout(self.top)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self._stack.addWidget(filled)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._stack)
        for signal in (
            document.snapshot_changed,
            document.dataset_changed,
            document.network_changed,
            document.recipe_changed,
        ):
            signal.connect(self.refresh)

    @property
    def run(self) -> Run | None:
        return None if self.document.training else self.document.shown

    def show_run(self, run: Run) -> None:
        """Called whenever anything may have changed, so it should notice when nothing has."""
        raise NotImplementedError

    def refresh(self) -> None:
        if not self.isVisible():
            return
        document, run = self.document, self.run
        self._stack.setCurrentIndex(int(run is not None))
        if run:
            self.name.setText(run.name)
            self.about.setText(about(run))
            self.changes.setText(changes_since(run, document))
            self.show_run(run)
        elif document.shown:
            advice = f"When it ends, or you pause it, {self._once_trained}"
            self._say(f"{document.shown.name} is training", advice, "Watch it train")
        elif document.dataset:
            self._say(
                self._nothing_yet, f"Train a network, and {self._once_trained}", "Go to Network"
            )
        else:
            advice = f"Open some data and train a network. Then {self._once_trained}"
            self._say(self._nothing_yet, advice, "Go to Data")

    def _say(self, heading: str, advice: str, action: str) -> None:
        self.empty.heading.setText(heading)
        self.empty.advice.setText(advice)
        self._onward.setText(action)

    def _go_on(self) -> None:
        self.document.page_wanted.emit("network" if self.document.dataset else "data")

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
