"""A file that the guesses could not read: its first lines, beside the means to overrule them."""

from PySide6.QtWidgets import QHBoxLayout, QPlainTextEdit, QWidget

from layerloom.gui.data.loader import DataLoader, Loaded, title_of
from layerloom.gui.data.panel import Panel
from layerloom.gui.data.reading_panel import describe_overrides
from layerloom.gui.data.shown import Shown

PANEL_WIDTH = 350


class MisreadView(QWidget):
    def __init__(self, loader: DataLoader, lines: QPlainTextEdit) -> None:
        super().__init__()
        self._loader, self.lines, self.panel = loader, lines, Panel()
        lines.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.panel.setFixedWidth(PANEL_WIDTH)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(lines, 1)
        layout.addWidget(self.panel)

    def describe(self, failed: Loaded) -> None:
        assert failed.recipe
        rows = enumerate(failed.opening.split("\n"), 1)
        self.lines.setPlainText("\n".join(f"{number:4}  {row[:400]}" for number, row in rows))
        panel, loader = self.panel, self._loader
        with panel.described():
            panel.text(f"How is {title_of(failed.recipe)} written?", "heading")
            panel.text(failed.problem, "warning")
            describe_overrides(
                panel, Shown(failed.recipe, None, None, lambda recipe, _: loader.retry(recipe))
            )
            panel.button("Read it again", loader.reload)
            panel.button("Cancel", loader.cancel)
