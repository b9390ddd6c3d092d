"""Drawing a digit, or any small picture, with the pointer."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

from layerloom.analysis.cases import spread_over
from layerloom.analysis.figures import as_pictures
from layerloom.data.dataset import Dataset
from layerloom.data.encoding import ArrayInputs, Encoder
from layerloom.engine.ops import Array
from layerloom.gui.document import Document
from layerloom.gui.predict.answer import AnswerCard
from layerloom.gui.predict.asking import Asking
from layerloom.gui.results.cards import grid
from layerloom.gui.results.tables import pixmap_of
from layerloom.gui.theme import theme
from layerloom.gui.widgets import button, card, label
from layerloom.project.model import Run

PEN_SHARE, THINNEST_PEN = 0.09, 1.7
"""The pen's width as a share of the picture, as in MNIST, and its least width in pixels."""
PREVIEW = 56


@dataclass(frozen=True)
class Look:
    """What the training pictures look like. A drawing means something only if it matches."""

    paper: float
    ink: float
    fill: float
    """How much of the picture's side a figure takes."""

    @staticmethod
    def guessed(inputs: ArrayInputs) -> "Look":
        is_light = inputs.centre > 0.55 * inputs.white
        paper, ink = (inputs.white, 0.0) if is_light else (0.0, inputs.white)
        return Look(paper, ink, 20 / 28 if min(inputs.shape[:2]) > 16 else 1.0)

    @staticmethod
    def of(dataset: Dataset) -> "Look":
        grey = np.asarray(dataset.raw(spread_over(dataset.samples.train, 64))).mean(axis=-1)
        paper = float(np.median(grey[:, [0, 0, -1, -1], [0, -1, 0, -1]]))
        ink = float(max(grey.min(), grey.max(), key=lambda level: abs(level - paper)))
        inked = np.abs(grey - paper) > 0.3 * abs(ink - paper)
        fills = np.maximum(inked.any(axis=1).mean(axis=1), inked.any(axis=2).mean(axis=1))
        return Look(paper, ink, float(np.clip(np.median(fills), 0.4, 1)))


def can_draw(encoder: Encoder) -> bool:
    """A line drawing is nothing like a photograph, so the pictures must be small or grey."""
    shape = encoder.inputs.shape
    return len(shape) == 3 and (shape[2] == 1 or max(shape) <= 32)


def _pen(colour: QColor, width: float) -> QPen:
    return QPen(colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)


def pixels_of(strokes: QPainterPath, shape: tuple[int, ...], look: Look) -> Array:
    """The strokes as one sample, sized and centred as the training pictures are."""
    height, width, channels = shape
    side, box = min(height, width), strokes.boundingRect()
    pen = max(THINNEST_PEN, PEN_SHARE * side)
    scale = max(1.0, look.fill * side - pen) / max(box.width(), box.height(), 0.05)

    def inked(middle: QPointF) -> Array:
        image = QImage(width, height, QImage.Format.Format_Grayscale8)
        image.fill(0)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(middle)
            painter.scale(scale, scale)
            painter.setPen(_pen(QColor("white"), pen / scale))
            painter.drawPath(strokes.translated(-box.center()))
        rows = np.frombuffer(image.constBits(), np.uint8).reshape(height, -1)
        return np.asarray(rows[:, :width] / 255)

    middle = QPointF(width / 2, height / 2)
    ink = inked(middle)
    if look.fill < 0.9 and ink.any():  # With room to spare, the centre of mass goes in the middle.
        y, x = (np.indices(ink.shape) * ink).sum(axis=(1, 2)) / ink.sum()
        ink = inked(middle * 2 - QPointF(x, y))
    return (look.paper + ink * (look.ink - look.paper))[None, ..., None].repeat(channels, axis=-1)


class Pad(QWidget):
    """Keeps strokes in a square of side 1, so resizing the window changes nothing."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.strokes = QPainterPath()
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName("Drawing pad")
        self.setMinimumSize(120, 120)

    @property
    def square(self) -> QRectF:
        side = min(self.width(), self.height()) - 2
        return QRectF((self.width() - side) / 2, (self.height() - side) / 2, side, side)

    def clear(self) -> None:
        self.strokes = QPainterPath()
        self.update()
        self.changed.emit()

    def _place(self, event: QMouseEvent) -> QPointF:
        at = (event.position() - self.square.topLeft()) / self.square.width()
        return QPointF(min(1, max(0, at.x())), min(1, max(0, at.y())))

    def _line_to(self, place: QPointF) -> None:
        self.strokes.lineTo(place)
        self.update()
        self.changed.emit()

    def sizeHint(self) -> QSize:
        return QSize(320, 320)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.strokes.moveTo(self._place(event))
            self._line_to(self._place(event) + QPointF(0.001, 0))  # So that a click leaves a dot.

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._line_to(self._place(event))

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, square = theme.colours, self.square
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.border))
            painter.setBrush(QColor(colours.canvas))
            painter.drawRoundedRect(square, 6, 6)
            if self.strokes.isEmpty():
                painter.setPen(QColor(colours.muted))
                painter.drawText(square, Qt.AlignmentFlag.AlignCenter, "Draw here")
            painter.setClipRect(square)
            painter.translate(square.topLeft())
            painter.scale(square.width(), square.width())
            painter.strokePath(self.strokes, _pen(QColor(colours.text), 0.06))


class Sketch(QWidget):
    def __init__(self, document: Document, run: Run) -> None:
        super().__init__()
        self._document, self._run = document, run
        self._look: Look | None = None
        self.pad, self.answer, self.preview = Pad(), AnswerCard(run), QLabel()
        self.asking = Asking(document.jobs, self._answered, self.answer.say)
        self.preview.setFixedSize(PREVIEW, PREVIEW)
        self._seen = label("What the network sees", "muted")
        below = QHBoxLayout()
        below.addWidget(self.preview)
        below.addWidget(self._seen)
        below.addStretch()
        below.addWidget(button("Clear", self.pad.clear))
        left = card()
        column = QVBoxLayout(left)
        column.addWidget(self.pad, 1)
        column.addLayout(below)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(grid([left, self.answer]))
        self.pad.changed.connect(self._ask)
        self._ask()

    def stop(self) -> None:
        self.asking.stop()

    def _ask(self) -> None:
        model, inputs = self._run.model, self._run.encoder.inputs
        assert isinstance(inputs, ArrayInputs)
        self._seen.setVisible(not self.pad.strokes.isEmpty())
        if self.pad.strokes.isEmpty():
            self.asking.stop()
            self.preview.clear()
            self.answer.say("", "Draw on the left, or drop a picture here.")
            return
        if not self._look and (dataset := self._document.dataset_of(self._run)):
            self._look = Look.of(dataset)
        pixels = pixels_of(self.pad.strokes, inputs.shape, self._look or Look.guessed(inputs))
        self.preview.setPixmap(pixmap_of(as_pictures(pixels)[0], PREVIEW))
        self.asking.ask(lambda: (pixels, model.outputs(pixels)))

    def _answered(self, found: tuple[Array, Array]) -> None:
        self.answer.show_answer(*found)
