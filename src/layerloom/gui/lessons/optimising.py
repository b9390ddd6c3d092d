"""Lesson 8: three circuits that solve a problem by running downhill."""

import numpy as np

from layerloom.engine.ops import Array
from layerloom.gui.document import Document
from layerloom.gui.lessons.controls import Choice, Player, Slider, tick_box
from layerloom.gui.lessons.part import Part
from layerloom.gui.lessons.sheet import Sheet
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.marks import Band, Bars, Guide, Line, Mark, Points, Text
from layerloom.gui.plots.plot import Plot
from layerloom.gui.widgets import label
from layerloom.lessons import problems
from layerloom.lessons.circuits import Settling, settle
from layerloom.lessons.figures import figure

FRAMES = 60


class _Circuit(Part):
    """A change of the controls shows the settled circuit at once. Play shows how it got there."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.player = self.control(Player(self._advance, self._rewind, interval=50))
        self.energy = self.picture(Plot(title="Energy"), 1, 1)
        self.share_width(11, 9)
        self.share_height(1, 1)
        self.course: Settling | None = None
        self._frame = 0

    def restart(self) -> None:
        self.player.pause()
        self.player.ended = True
        self.course, self._frame = self._settle(), FRAMES
        self._draw()

    def _rewind(self) -> None:
        self._frame = 0
        self._draw()

    def _advance(self) -> bool:
        self._frame += 1
        self._draw()
        return self._frame < FRAMES

    def _draw(self) -> None:
        course = self.course
        assert course
        # Most happens at the very start, so the frames are closest there.
        end = min(len(course.energies) - 1, 20 + int(1.3 * course.calm_from))
        now = round(end * (self._frame / FRAMES) ** 2)
        steps, energies = np.arange(end + 1), course.energies[: end + 1]
        marks: list[Mark] = [
            Line(steps, energies, colour="muted", faint=True),
            Line(steps[: now + 1], energies[: now + 1], colour="accent"),
            Points([now], [energies[now]], colour="accent", size=11),
        ]
        self.energy.draw(marks, Axis("Time step", -0.03 * end, style="whole"))
        if self._frame < FRAMES:
            self._show(course.outputs[: now + 1])
            self.say(f"Settling: the energy is {figure(energies[now], 4)}.")
        else:
            self._show(course.outputs)
            self._conclude(course.outputs[-1])

    def _settle(self) -> Settling:
        raise NotImplementedError

    def _show(self, outputs: Array) -> None:
        """Draw the outputs so far, which have a row per moment."""
        raise NotImplementedError

    def _conclude(self, outputs: Array) -> None:
        raise NotImplementedError


def _show_switches(plot: Plot, outputs: Array, x: Axis) -> None:
    figures = [Text(place, v, f"{v:.2f}", offset=(0, -9)) for place, v in enumerate(outputs)]
    bars = Bars(outputs, colour="accent", width=0.6)
    plot.draw([bars, Guide(y=0.5), *figures], x, Axis("Output V", 0, 1.19), "The neurons")


class Converter(_Circuit):
    title = "A number into bits"
    text = (
        "These networks are never trained. Their wiring is worked out so that the best answer has "
        "the lowest energy, and then they roll downhill (Tank and Hopfield, 1986). Here four "
        "neurons are the bits of a number x, and the energy grows with the gap between x and what "
        "they spell."
    )
    challenge = (
        "Raise the gain, or untick the reset. The energy still falls, but into the nearest dip, "
        "which may not be the deepest: some codes come out wrong."
    )

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.number = self.control(Slider("Input x", (0, 15, 1), 11, self.restart))
        gain = Slider("Gain", (1, 10, 0.5), problems.USUAL_GAIN, self._convert_all)
        self.gain = self.control(gain)
        self.resets = self.control(tick_box("Reset before each number", True, self._convert_all))
        self.control(Sheet(least=(0, 190))).write(
            "The wiring",
            "½(x − Σ 2ⁱVᵢ)², multiplied out, gives wires T and inputs I.",
            [
                ("Tᵢⱼ", "", "−2ⁱ⁺ʲ"),
                ("Iᵢ", "", "2ⁱx − 2²ⁱ⁻¹"),
                ("du/dt", "", "−u + T·V + I"),
                ("V", "", "½ + ½ tanh(gain·u)"),
            ],
            summed=False,
        )
        x, y = (Axis(name, -0.7, 15.7, style="whole") for name in ("Input x", "Code"))
        self.staircase = self.picture(Plot(x, y, "All 16 numbers in turn"), 0, 0, rows=2)
        self.staircase.clicked.connect(lambda x, _: self.number.set(x))
        self.bits = self.picture(Plot(), 0, 1)
        self._courses = problems.convert_all(self.gain.value, reset=True)

    def _convert_all(self) -> None:
        gain, reset = self.gain.value, self.resets.isChecked()
        self.work(lambda progress: problems.convert_all(gain, reset, progress), self._converted)

    def _converted(self, courses: list[Settling]) -> None:
        self._courses = courses
        self.restart()

    def _settle(self) -> Settling:
        self.codes = np.array([problems.code(course.outputs[-1]) for course in self._courses])
        return self._courses[int(self.number.value)]

    def _show(self, outputs: Array) -> None:
        _show_switches(self.bits, outputs[-1, ::-1], Axis("Bit", names=("8", "4", "2", "1")))
        levels, right = problems.LEVELS, self.codes == problems.LEVELS
        self.staircase.draw(
            [
                Line(levels, levels, colour="muted", faint=True),
                Points(
                    [self.number.value],
                    [problems.code(outputs[-1])],
                    "",
                    "accent",
                    size=20,
                    hollow=True,
                ),
                Points(levels[right], self.codes[right], "Right", "good", size=10),
                Points(levels[~right], self.codes[~right], "Wrong", "fault", size=12, symbol="x"),
            ]
        )

    def _conclude(self, outputs: Array) -> None:
        code, right = int(problems.code(outputs)), int((self.codes == problems.LEVELS).sum())
        self.say(
            f"For {self.number.value:g} the circuit settles on {code:04b}, which is {code}. "
            f"It gets {right} of the 16 numbers right.",
            "good" if right == len(self.codes) else "warning",
        )


class Pulses(_Circuit):
    title = "Pulses in a signal"
    text = (
        "The signal is a few of six known pulses added together, plus noise. Which ones? Each "
        "pulse gets a neuron, which is excited as far as its pulse matches the signal. Neurons "
        "whose pulses overlap inhibit each other, so that no bump is explained twice."
    )
    challenge = (
        "Press Play and watch the neurons compete. Then add noise until even trying every "
        "combination is fooled."
    )
    names = "ABCDEF"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.control(label("Pulses in the signal"))
        self.present = self.control(Choice(self.names, self.restart, several=(1, 2, 4)))
        self.noise = self.control(Slider("Noise", (0, 1.5, 0.05), 0.1, self.restart))
        self.signal = self.picture(Plot("Time", "Level", "The signal"), 0, 0)
        self.pulses = self.picture(Plot("Time", Axis("Level", 0, 1.25), "The six pulses"), 1, 0)
        self.switches = self.picture(Plot(), 0, 1)

    def _settle(self) -> Settling:
        self._signal = problems.mixture(np.array(self.present.down), self.noise.value, seed=0)
        return settle(problems.decider(self._signal), np.zeros(len(self.names)))

    def _show(self, outputs: Array) -> None:
        time, pulses, now = problems.MOMENTS, problems.PULSES, outputs[-1]
        _show_switches(self.switches, now, Axis("Pulse", names=tuple(self.names)))
        heard = Line(time, self._signal, "Received", "muted")
        self.signal.draw([heard, Line(time, now @ pulses, "The circuit's account", "accent")])
        marks: list[Mark] = []
        for name, pulse, output in zip(self.names, pulses, now, strict=True):
            marks.append(Band(time, 0 * pulse, pulse, colour="accent", opacity=0.35 * output))
            marks.append(Line(time, pulse, colour="muted", faint=True))
            marks.append(Text(time[pulse.argmax()], 1, name, offset=(0, -9)))
        self.pulses.draw(marks)

    def _conclude(self, outputs: Array) -> None:
        found, best, truth = (
            " + ".join(np.array(list(self.names))[on]) or "no pulse"
            for on in (outputs > 0.5, problems.best_by_trying_all(self._signal), self.present.down)
        )
        verdict = "the same" if found == best else best
        self.say(
            f"The circuit finds {found}, which is {'right' if found == truth else 'wrong'}. "
            f"Trying all {2 ** len(self.names)} combinations gives {verdict}.",
            "good" if found == truth else "warning",
        )


class Bakery(_Circuit):
    title = "A linear program"
    text = (
        "A bakery sells trays of bread and of cakes, and is short of flour, oven space and butter. "
        "Two neurons hold the amounts, and profit pushes both up. Each limit has a neuron too, "
        "which is silent until its limit is crossed and then pushes back."
    )
    challenge = (
        "Make cakes pay more and more. The best plan does not drift: it jumps from corner to "
        "corner. What happens when both pay the same?"
    )

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.bread = self.control(
            Slider("Profit on bread", (1, 5, 1), 4, self.restart, "{} a tray")
        )
        self.cakes = self.control(
            Slider("Profit on cakes", (1, 5, 1), 2, self.restart, "{} a tray")
        )
        x, y = Axis("Trays of bread", -0.3, 7.5), Axis("Trays of cakes", -0.3, 7.5)
        self.plans = self.picture(Plot(x, y, "Plans", square=True), 0, 0, rows=2)
        x, y = Axis(names=problems.SUPPLIES), Axis("Used", 0, 1.25, style="percent")
        self.supplies = self.picture(Plot(x, y, "Supplies"), 0, 1)

    def _settle(self) -> Settling:
        self._profits = np.array([self.bread.value, self.cakes.value])
        return settle(problems.bakery(self._profits), np.zeros(2))

    def _show(self, outputs: Array) -> None:
        count, bread = len(problems.SUPPLIES), np.linspace(0, 7.5, 76)
        uses, limits = problems.USES[:count], problems.LIMITS[:count]
        ceilings = (limits[:, None] - uses[:, :1] * bread) / uses[:, 1:]
        highest = np.maximum(ceilings.min(axis=0), 0)
        marks: list[Mark] = [Band(bread, 0 * bread, highest, colour="accent", opacity=0.1)]
        bars: list[Mark] = []
        for place, name in enumerate(problems.SUPPLIES):
            marks.append(Line(bread, ceilings[place], name, place + 1, dashed=True))
            used = uses[place] @ outputs[-1] / limits[place]
            bars.append(Bars([used], colour=place + 1, places=[place], width=0.5))
        marks.append(Text(1.2, 3.5, "possible plans", "muted"))
        marks.append(Line(outputs[:, 0], outputs[:, 1], colour="accent"))
        self.plans.draw(
            [*marks, Points(outputs[-1:, 0], outputs[-1:, 1], colour="accent", size=14)]
        )
        self.supplies.draw([*bars, Guide(y=1, text="limit")])

    def _conclude(self, outputs: Array) -> None:
        bread, cakes = np.abs(outputs)
        best = (problems.corners() @ self._profits).max()
        self.say(
            f"The circuit settles on {bread:.1f} trays of bread and {cakes:.1f} of cakes, "
            f"for a profit of {outputs @ self._profits:.1f}. The best corner pays {best:.1f}. "
            "A limit pushes back only once it is crossed, so the circuit ends a hair beyond it.",
            "good",
        )
