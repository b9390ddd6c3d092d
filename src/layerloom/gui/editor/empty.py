"""What an empty canvas says."""

from PySide6.QtWidgets import QWidget

from layerloom.gui.editor import commands
from layerloom.gui.editor.workbench import Workbench
from layerloom.gui.widgets import EmptyState, button
from layerloom.network.templates import TEMPLATES
from layerloom.training.defaults import default_template


class EmptyCanvas(EmptyState):
    """It lies in the canvas's viewport, which gets the clicks and drops that it leaves alone."""

    def __init__(self, bench: Workbench, viewport: QWidget) -> None:
        self.offer = button("", lambda: self._take_offer(), primary=True)
        advice = "Or type its name, such as “dense”. An input and an output come with it."
        super().__init__("Drag a layer here from the palette", advice, self.offer)
        self.setParent(viewport)
        self._bench = bench
        bench.document.dataset_changed.connect(self._show_offer)
        self._show_offer()

    def _show_offer(self) -> None:
        dataset = self._bench.document.dataset
        title = dataset and TEMPLATES[default_template(dataset)].title
        self.offer.setText(f"Use the suggested network: {title}" if title else "Load data")

    def _take_offer(self) -> None:
        if self._bench.document.dataset:
            commands.use_template(self._bench)
        else:
            self._bench.document.page_wanted.emit("data")
