"""Lesson 6: units that answer to nearness."""

import numpy as np

from layerloom.data.dataset import Samples
from layerloom.gui.document import Document
from layerloom.gui.lessons.controls import Choice, Slider
from layerloom.gui.lessons.part import sample_design
from layerloom.gui.lessons.practice import PracticePart
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.marks import Guide, Line, Mark, Points
from layerloom.gui.plots.plot import Plot
from layerloom.gui.widgets import label
from layerloom.lessons import plane
from layerloom.network.model import Network


class Bumps(PracticePart):
    text = (
        "A radial basis unit asks how near the input is to its centre c, and answers with a bump: "
        "exp(−|x − c|² / 2σ²). The centres start in the middles of clusters found by k-means, and "
        "training moves them and their widths σ. Ordinary units fade to nothing far away. "
        "Normalised ones are scaled to add up to 1, so every place belongs to some unit."
    )
    challenge = (
        "How few units can follow the spirals? Compare the two kinds in the corners, far from any "
        "data."
    )

    def __init__(self, document: Document) -> None:
        super().__init__(
            document, plane.RADIAL_SETTINGS, Plot(title="Each unit along the dotted line")
        )
        again = self.player.reset
        self.shape = self.control(Choice(map(str.title, plane.SHAPES), again, first=1))
        self.units = self.control(Slider("Units", (2, 24, 1), 6, again))
        self.kind = self.control(Choice(("Ordinary", "Normalised"), again))
        self.height_of_cut = self.control(Slider("Dotted line at x₂", (-1, 1, 0.05), 0, self._cut))
        note = "\nIn the editor this is the Radial basis layer, and there is a template too."
        self.control(label(note, "muted", wrap=True))
        self.offer_network(
            lambda: sample_design(self.shape.value.lower(), self.network(), self.settings)
        )

    def network(self) -> Network:
        return plane.radial_network(int(self.units.value), self.kind.value == "Normalised")

    def points(self) -> Samples:
        return plane.shape_points(self.shape.value.lower())

    def _cut(self) -> None:
        if self.practice:
            self._draw(self.practice)

    def show_units(self, practice: plane.Practice) -> list[Mark]:
        side = np.linspace(*plane.square_around(practice.points), plane.GRID)
        row = np.abs(side - self.height_of_cut.value).argmin()
        bumps = [Line(side, unit, colour=n % 8) for n, unit in enumerate(practice.hidden[row].T)]
        self.inside.draw(bumps, Axis("x₁", side[0], side[-1]), Axis("Output", -0.03, 1.05))
        (across, up), widths = practice.weight("centres"), np.exp(practice.weight("log_widths"))
        turn = np.append(np.linspace(0, 2 * np.pi, 49), np.nan)[:, None]
        xs, ys = across + widths * np.cos(turn), up + widths * np.sin(turn)
        return [
            Line(xs.T.ravel(), ys.T.ravel(), "Width σ", "text", faint=True),
            Points(across, up, "Centre", "text", size=10),
            Guide(y=side[row], colour="text"),
        ]
