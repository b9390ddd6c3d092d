"""The verdict, the scores behind it, and the reasons to doubt it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QScrollArea, QVBoxLayout, QWidget

from layerloom.analysis.score_figures import comparison, score_listing
from layerloom.analysis.wording import Scores, rows_judged
from layerloom.gui.plots.plot import Plot
from layerloom.gui.results.cards import draw_bars
from layerloom.gui.widgets import label, tooltip

ORIGINS = {
    "test": "which training and early stopping never saw",
    "cross-validated": "each tested by a network that never saw it",
}


class Verdict(QFrame):
    def __init__(self, scores: Scores) -> None:
        super().__init__()
        self.setProperty("role", "card")
        word, _, reason = scores["verdict"].partition(": ")
        self.word = label(word, "title", wrap=True)
        self.reason = _paragraph(reason[:1].upper() + reason[1:])
        content = QWidget()
        self.column = QVBoxLayout(content)
        self.column.setContentsMargins(12, 8, 12, 8)
        self.column.setSpacing(10)
        self.column.addWidget(self.word)
        self.column.addWidget(self.reason)
        for warning in scores.get("warnings", ()):
            self.column.addWidget(_paragraph(warning, "warning"))
        self.plot, bars = Plot(), comparison(scores)
        draw_bars(self.plot, bars, "")
        self.plot.setFixedHeight(50 + 25 * len(bars.names))
        self.column.addWidget(self.plot)
        self.column.addLayout(_score_grid(scores))
        origin = ORIGINS.get(scores["origin"])
        judged = f"On {rows_judged(scores)}{f', {origin}' * bool(origin)}."
        notes = [judged, bars.caption * bool(scores["intervals"]), *scores.get("notes", ())]
        self.column.addWidget(_paragraph(" ".join(filter(None, notes)), "muted"))
        self.column.addStretch()

        scroller = QScrollArea(widgetResizable=True)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setWidget(content)
        for widget in (content, scroller.viewport()):
            widget.setAutoFillBackground(False)
        self.footer = QVBoxLayout()
        self.footer.setContentsMargins(12, 0, 12, 8)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 4, 2, 4)
        layout.addWidget(scroller, 1)
        layout.addLayout(self.footer)


def _paragraph(text: str, role: str = "body") -> QLabel:
    paragraph = label(text, role, wrap=True)  # type: ignore[arg-type]
    paragraph.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    paragraph.setMinimumWidth(100)  # A long name must not widen the card.
    return paragraph


def _score_grid(scores: Scores) -> QGridLayout:
    listing, grid = score_listing(scores), QGridLayout()
    in_full = [listing.header, *score_listing(scores, intervals=True).rows]
    grid.setVerticalSpacing(4)
    for row, texts in enumerate([listing.header, *listing.rows]):
        for column, text in enumerate(texts):
            cell = label(text, "body" if row else "muted")
            if row == 1:
                cell.setStyleSheet("QLabel { font-weight: 600; }")
            if row and column:
                cell.setToolTip(tooltip(in_full[row][column]))
            side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
            grid.addWidget(cell, row, column, side)
    return grid
