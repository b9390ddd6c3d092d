"""Lesson 7: a leaky integrate-and-fire cell."""

import numpy as np

from layerloom.gui.document import Document
from layerloom.gui.lessons.controls import Choice, Menu, Player, Slider
from layerloom.gui.lessons.part import Part
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.marks import Line, Mark, Points
from layerloom.gui.plots.plot import Plot
from layerloom.layers.base import choice_text
from layerloom.lessons import spiking
from layerloom.lessons.activations import ACTIVATIONS
from layerloom.lessons.figures import figure
from layerloom.lessons.spiking import TICK, Cell

SHOWN, MEASURED, FRAME = 250, 2000, 4
"""Milliseconds of the cell's life: on the screen, behind the measured rate, and per frame."""


class LeakyCell(Part):
    text = (
        "A living neuron does not send numbers. Spikes from excitatory neighbours raise its "
        "voltage, spikes from inhibitory ones lower it, and all the while the charge leaks away. "
        "At the threshold it fires an action potential and starts again. An artificial neuron's "
        "output stands for how often that happens."
    )
    challenge = (
        "With steady input, lower the excitation until the cell just falls silent. Now switch to "
        "random spikes: luck alone makes it fire."
    )

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.player = self.control(Player(self._advance, self._forget, interval=40))
        span, form = (0, 2000, 20), "{} spikes/s"
        self.excitation = self.control(Slider("Excitation", span, 900, self.restart, form))
        self.inhibition = self.control(Slider("Inhibition", span, 240, self.restart, form))
        self.arrival = self.control(Choice(("Random spikes", "Steady"), self._forget))
        self._curves = {choice_text(name): name for name in ("relu", "sigmoid", "tanh")}
        self.curve = self.control(Menu("Compare", self._draw_curve, self._curves))
        self._tried: dict[float, float] = {}

        time = Axis("Time (ms)", -SHOWN, 0)
        self.voltage = self.picture(Plot(time, Axis("mV", -85, 25), "The cell's voltage"), 0, 0)
        arriving = Axis("Input", -1, 1, names=("inh.", "exc."), places=(-0.5, 0.5))
        self.inputs = self.picture(Plot(time, arriving, "Arriving spikes"), 1, 0)
        drive, rate = Axis("Excitation − inhibition (mV)", -20, 60), Axis("Spikes/s", -5, 110)
        self.rates = self.picture(Plot(drive, rate, "Firing rate"), 0, 1)
        self.activation = self.picture(Plot(Axis("Sum z", -3.5, 4.5), "Output"), 1, 1)
        self.share_width(3, 2)
        self.share_height(3, 2)

    def _run(self, duration: float) -> spiking.Recording:
        steady = self.arrival.value == "Steady"
        return self._cell.run(duration, self.excitation.value, self.inhibition.value, steady)

    def _forget(self) -> None:
        self._tried.clear()
        self.restart()

    def restart(self) -> None:
        self._cell = Cell()
        self.recording = self._run(MEASURED)
        rate, drive = (
            self.recording.rate,
            spiking.drive(self.excitation.value, self.inhibition.value),
        )
        self._tried[drive] = rate
        drives = np.linspace(-20, 60, 401)
        self.rates.draw(
            [
                Line(drives, spiking.firing_rate(drives), "Formula", "muted"),
                Points(list(self._tried), list(self._tried.values()), "", "accent", opacity=0.4),
                Points([drive], [rate], "Measured", "accent", size=12),
            ]
        )
        expected = figure(float(spiking.firing_rate(np.array(drive))))
        self.say(
            f"Over {MEASURED / 1000:g} seconds the cell fired {figure(rate)} times a second. "
            f"For a steady push of {figure(drive)} mV the formula gives {expected}."
        )
        self._draw_curve()
        self._advance()

    def _draw_curve(self) -> None:
        z = np.linspace(-3.5, 4.5, 161)
        outputs = ACTIVATIONS[self._curves[self.curve.value]].value(z)
        self.activation.draw(
            [Line(z, outputs, colour=2)], title=f"An artificial {self.curve.value}"
        )

    def _advance(self) -> bool:
        self.recording = seen = self.recording.followed_by(self._run(FRAME), round(SHOWN / TICK))
        times = np.linspace(-SHOWN, 0, len(seen.voltages))
        trace = Line(times, seen.voltages, colour="accent")
        self.voltage.draw(
            [trace, Line([-SHOWN, 0], [spiking.THRESHOLD] * 2, "Threshold", "muted", dashed=True)]
        )
        marks: list[Mark] = []
        for counts, side, ink in (
            (seen.excitatory, 1, "positive"),
            (seen.inhibitory, -1, "negative"),
        ):
            at = times[np.diff(np.floor(counts.cumsum()), prepend=0) > 0]
            heights = np.tile([0.15 * side, 0.85 * side, np.nan], len(at))
            marks.append(Line(at.repeat(3), heights, colour=ink, faint=True))
        self.inputs.draw(marks)
        return True
