"""The page on which a network is drawn, trained and watched."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QTabWidget, QVBoxLayout, QWidget

from layerloom.gui.document import Document
from layerloom.gui.editor.editor import Editor
from layerloom.gui.editor.inspector import Inspector
from layerloom.gui.editor.palette import Palette
from layerloom.gui.inside.curves import CurvesPanel
from layerloom.gui.inside.panel import InsidePanel
from layerloom.gui.preferences import preferences
from layerloom.gui.runs.bar import TrainingBar
from layerloom.gui.runs.control import TrainingControl
from layerloom.gui.runs.panel import RunsPanel
from layerloom.gui.runs.settings import SettingsPanel


class NetworkPage(QWidget):
    def __init__(self, document: Document, training: TrainingControl) -> None:
        super().__init__()
        self._document, self._training = document, training
        self.bar = TrainingBar(document, training)
        self.layers, self.editor = Palette(document), Editor(document)
        self.inspector = Inspector(document)
        self.curves, self.inside = CurvesPanel(document), InsidePanel(document)
        self.side = QTabWidget()
        self.side.setAccessibleName("Layer, training and runs")
        self.side.addTab(self.inspector, "Layer")

        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        top = _splitter(across, {self.layers: 170, self.editor: 830, self.side: 280})
        top.setStretchFactor(1, 1)
        bottom = _splitter(across, {self.curves: 600, self.inside: 680})
        whole = _splitter(down, {top: 500, bottom: 480})
        self._splitters = {"splitter/top": top, "splitter/bottom": bottom, "splitter/whole": whole}
        for key, splitter in self._splitters.items():
            if isinstance(state := preferences().value(key), QByteArray):
                splitter.restoreState(state)
            splitter.splitterMoved.connect(self._remember_layout)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.bar)
        layout.addWidget(whole, 1)
        document.selection_changed.connect(self._show_selection)

    def complete(self) -> None:
        """Add the tabs that start hidden. Built with the rest, they would make a visible pause."""
        if self.side.count() == 1:
            self.settings = SettingsPanel(self._document, self._training)
            self.runs = RunsPanel(self._document, self._training)
            self.side.addTab(self.settings, "Training")
            self.side.addTab(self.runs, "Runs")

    def showEvent(self, event: QShowEvent) -> None:
        self.complete()

    def _show_selection(self) -> None:
        if self._document.selection:
            self.side.setCurrentWidget(self.inspector)

    def _remember_layout(self) -> None:
        for key, splitter in self._splitters.items():
            preferences().setValue(key, splitter.saveState())


def _splitter(orientation: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=1, childrenCollapsible=False)
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setSizes(list(sizes.values()))
    return splitter
