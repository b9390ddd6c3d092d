"""A part in which the real trainer teaches a tiny network to part points on a plane."""

import numpy as np

from layerloom.data.dataset import Samples
from layerloom.engine.ops import Array
from layerloom.gui.document import Document
from layerloom.gui.lessons.controls import Player
from layerloom.gui.lessons.part import WAITING, Part
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.marks import Image, Line, Mark, Points
from layerloom.gui.plots.plot import Plot
from layerloom.gui.widgets import Role
from layerloom.lessons.figures import figure
from layerloom.lessons.plane import Practice, square_around
from layerloom.network.model import Network
from layerloom.training.settings import Settings

EPOCHS_PER_FRAME = 2


def class_points(x: Array, y: Array, names: tuple[str, str], size: float) -> list[Mark]:
    """Classes have the colours that they have in the editor."""
    return [
        Points(x[y == number, 0], x[y == number, 1], name, number, size=size)
        for number, name in enumerate(names)
    ]


def wash(second: Array, square: tuple[float, float], names: tuple[str, str]) -> Image:
    """The answers all over a square, from the probability of the second class."""
    chances = np.stack([1 - second, second], axis=-1)
    return Image(chances, x=square, y=square, smooth=True, classes=names)


def boundary(weights: Array, ink: int | str, name: str = "", dashed: bool = False) -> Line:
    """Where w₁x₁ + w₂x₂ + b is zero. It is nowhere if both weights are."""
    w, bias = weights[:2], weights[2]
    if not w.any():
        return Line([], [], name, ink, dashed=dashed)
    ends = -bias * w / (w @ w) + np.outer([-4, 4], [-w[1], w[0]]) / np.hypot(*w)
    return Line(ends[:, 0], ends[:, 1], name, ink, dashed=dashed)


class PracticePart(Part):
    classes = ("A", "B")

    def __init__(self, document: Document, settings: Settings, inside: Plot) -> None:
        super().__init__(document)
        self.settings = settings
        self.practice: Practice | None = None
        self.player = self.control(Player(self._advance, self.restart, interval=45))
        self.plane = self.picture(Plot(title="Its answers", square=True), 0, 0, rows=2)
        self.inside = self.picture(inside, 0, 1)
        epochs = Axis("Epoch", 0, settings.epochs)
        self.losses = self.picture(Plot(epochs, Axis("", 0, 0.9), "Loss"), 1, 1)
        self.share_width(11, 9)
        self.share_height(3, 2)

    def network(self) -> Network:
        raise NotImplementedError

    def points(self) -> Samples:
        raise NotImplementedError

    def dots(self, points: Samples) -> list[Mark]:
        assert points.y is not None
        return class_points(points.x, points.y, self.classes, size=6)

    def show_units(self, practice: Practice) -> list[Mark]:
        """Draw the hidden units in `inside`, and return their marks for the plane."""
        raise NotImplementedError

    def restart(self) -> None:
        network, points, settings = self.network(), self.points(), self.settings
        self._dots = self.dots(points)
        self._square = square_around(points)
        if not self.practice:
            self.plane.draw(self._dots, Axis("x₁", *self._square), Axis("x₂", *self._square))
            self.say(WAITING, "muted")
        self.practice = None
        self.work(lambda _: Practice(network, points, settings), self._draw)

    def _advance(self) -> bool:
        if self.practice:
            self.practice.train(EPOCHS_PER_FRAME)
            self._draw(self.practice)
        return not (self.practice and self.practice.finished)

    def _draw(self, practice: Practice) -> None:
        self.practice, square = practice, self._square
        marks = [
            wash(practice.surface, square, self.classes),
            *self._dots,
            *self.show_units(practice),
        ]
        self.plane.draw(marks, Axis("x₁", *square), Axis("x₂", *square))
        epochs, losses = (practice.snapshot.history.column(name) for name in ("epoch", "loss"))
        self.losses.draw([Line(epochs, losses, colour="accent")])
        count = len(practice.points.x)
        right = f"{practice.right} of the {count} points"
        if not len(losses):
            self.say(f"Untrained, it gets {right} right. Press Play to train it.")
        else:
            text = f"After {practice.epoch} epochs it gets {right} right, with a loss of "
            done: Role = "good" if practice.right > 0.97 * count else "warning"
            self.say(f"{text}{figure(losses[-1], 2)}.", done if practice.finished else "body")
