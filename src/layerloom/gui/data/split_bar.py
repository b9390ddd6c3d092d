"""A strip that shows how the rows are shared among training, validation and test."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from layerloom.data.dataset import Dataset
from layerloom.data.encoding import TextInputs
from layerloom.gui.theme import theme

MARGIN = 14


class SplitBar(QAbstractButton):
    def __init__(self) -> None:
        super().__init__()
        self.counts: dict[str, int] = {}
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The tab that it opens takes the keyboard.
        self.setToolTip("Change the split")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(self.fontMetrics().height() + 16)

    def show_dataset(self, dataset: Dataset | None) -> None:
        self.counts = {}
        if dataset:
            parts = (dataset.samples.train, dataset.samples.validation, dataset.test)
            self.counts = dict(
                zip(("training", "validation", "test"), map(len, parts), strict=True)
            )
            if isinstance(dataset.encoder.inputs, TextInputs):
                # Training windows overlap and the others do not, so only characters compare.
                context = dataset.encoder.inputs.context
                self.counts["training"] += context
                self.counts["validation"] *= context
                self.counts["test"] *= context
        self.setAccessibleName(", ".join(f"{n} {name}" for name, n in self.counts.items()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, middle, left = theme.colours, self.height() / 2, float(MARGIN)
        with QPainter(self) as painter:
            painter.fillRect(0, 0, self.width(), 1, QColor(colours.border))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paints = dict(zip(self.counts, map(QColor, colours.series), strict=False))
            for name, count in self.counts.items():
                text = f"{count:,} {name}"
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(paints[name])
                painter.drawEllipse(QRectF(left, middle - 4, 8, 8))
                painter.setPen(QColor(colours.text))
                box = QRectF(left + 14, 0, self.width(), self.height())
                painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
                left += 34 + self.fontMetrics().horizontalAdvance(text)
            room, total = self.width() - left - MARGIN, sum(self.counts.values())
            painter.setPen(Qt.PenStyle.NoPen)
            for name, count in self.counts.items():
                if count and room > 0:
                    width = room * count / total
                    painter.setBrush(paints[name])
                    painter.drawRoundedRect(QRectF(left, middle - 2.5, max(2, width - 2), 5), 2, 2)
                    left += width
