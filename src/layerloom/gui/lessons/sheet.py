"""Arithmetic set out in columns, like a page of an exercise book."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from layerloom.gui.plots.colours import colour

Row = tuple[str, str, str]
"""A name, the working, and what it comes to."""
PADDING = 12
_ALIGN = Qt.AlignmentFlag


class Sheet(QWidget):
    """A heading, a sentence, and rows."""

    def __init__(self, least: tuple[int, int] = (240, 170)) -> None:
        super().__init__()
        self.heading = self.sentence = ""
        self.rows: Sequence[Row] = ()
        self._summed = True
        self.setMinimumSize(*least)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def write(
        self, heading: str, sentence: str, rows: Sequence[Row] = (), summed: bool = True
    ) -> None:
        """If `summed`, the last row is set off as the result."""
        self.heading, self.sentence, self.rows, self._summed = heading, sentence, rows, summed
        self.setAccessibleName(heading)
        self.setAccessibleDescription(" ".join([sentence, *(" ".join(row) + "." for row in rows)]))
        self.update()

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour("window"))
            painter.drawRoundedRect(self.rect(), 8, 8)
            room = QRectF(self.rect()).adjusted(PADDING, PADDING - 2, -PADDING, -PADDING / 2)
            for text, ink, bold in ((self.heading, "text", True), (self.sentence, "muted", False)):
                if text:
                    self._use(painter, ink, bold)
                    flags = Qt.TextFlag.TextWordWrap
                    painter.drawText(room, flags, text)
                    room.setTop(painter.boundingRect(room, flags, text).bottom() + 5)
            self._paint_rows(painter, room)

    def _paint_rows(self, painter: QPainter, room: QRectF) -> None:
        if not self.rows:
            return
        metrics = self.fontMetrics()
        height = min(1.9 * metrics.height(), room.height() / len(self.rows))
        results = max(metrics.horizontalAdvance(row[2]) for row in self.rows) * 1.12 + 12
        for number, (name, working, result) in enumerate(self.rows):
            last = self._summed and number == len(self.rows) - 1
            line = QRectF(room.left(), room.top() + number * height, room.width(), height)
            if last and number:
                painter.setPen(colour("border"))
                painter.drawLine(QLineF(line.topLeft(), line.topRight()))
            self._use(painter, "accent" if last else "text", last)
            painter.drawText(line, _ALIGN.AlignRight | _ALIGN.AlignVCenter, result)
            line.setWidth(line.width() - results)
            self._use(painter, "muted", False)
            working = self._fit(painter, working, line.width() - 45)
            painter.drawText(line, _ALIGN.AlignRight | _ALIGN.AlignVCenter, working)
            self._use(painter, "text", last)
            name = self._fit(painter, name, line.width() - metrics.horizontalAdvance(working) - 6)
            painter.drawText(line, _ALIGN.AlignLeft | _ALIGN.AlignVCenter, name)

    def _use(self, painter: QPainter, ink: str, bold: bool) -> None:
        font = QFont(self.font())
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        painter.setFont(font)
        painter.setPen(colour(ink))

    @staticmethod
    def _fit(painter: QPainter, text: str, width: float) -> str:
        return painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(width))
