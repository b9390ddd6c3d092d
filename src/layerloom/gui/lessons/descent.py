"""Lesson 3: gradient descent on one weight, then on two."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from layerloom.engine.ops import Array
from layerloom.gui.document import Document
from layerloom.gui.lessons.controls import Choice, Player, Slider
from layerloom.gui.lessons.part import Part
from layerloom.gui.lessons.sheet import Sheet
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.colours import Scale
from layerloom.gui.plots.marks import Image, Line, Mark, Points
from layerloom.gui.plots.plot import Plot
from layerloom.lessons.descent import ONE_WEIGHT, TWO_WEIGHTS, Fit, X, Y
from layerloom.lessons.figures import figure

STEPS = 30


class _Descent(Part):
    fit: ClassVar[Fit]
    rates: ClassVar[dict[str, float]]
    """Each is drawn faintly on the error plot, to compare with."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.start, self.steps = self.fit.start, 0
        self.player = self.control(Player(self._advance, self.restart, interval=260))
        span = (0.01, 1.15 * self.fit.largest_safe_rate, 0.01)
        self.rate = self.control(Slider("Learning rate", span, self.rates["Good"], self._draw))
        self.presets = self.control(Choice(self.rates, self._use_preset, first=1))
        self.working = self.control(Sheet(least=(0, 62 + 72 * len(self.start))))
        self.landscape = self.picture(Plot(title="The loss"), 0, 0, rows=2)
        self.line = self.picture(Plot(Axis("x", -0.6, 1.4), Axis("y", -2, 6), "The line"), 0, 1)
        steps = Axis("Iteration", 0, STEPS, style="whole")
        self.errors = self.picture(Plot(steps, title="Cumulative error"), 1, 1)
        self.share_width(11, 9)
        self.share_height(4, 5)
        self.landscape.clicked.connect(self._start_from)

    def _start_from(self, *place: float) -> None:
        self.start = np.round(place[: len(self.start)], 1)
        self.player.reset()

    def _use_preset(self) -> None:
        self.rate.set(self.rates[self.presets.value])
        self.player.reset()
        self.player.play()

    def restart(self) -> None:
        self.steps = 0
        self._draw()

    def _advance(self) -> bool:
        self.steps += 1
        self._draw()
        return self.steps < STEPS and len(self.path) > self.steps

    def _draw(self) -> None:
        fit, rate = self.fit, self.rate.value
        self.presets.show_as(next((k for k, v in self.rates.items() if v == rate), ""))
        self.path = path = fit.descend(self.start, rate, self.steps)
        self._draw_landscape(path)

        guesses, ends = fit.inputs @ path[-1], np.array([-0.6, 1.4])
        gaps = np.stack([Y, guesses, np.full_like(Y, np.nan)], axis=1).ravel()
        line = Line(ends, np.polyval([*path[-1], 0][:2], ends), colour="accent")
        self.line.draw([Line(X.repeat(3), gaps, colour="fault"), line, Points(X, Y, colour="text")])

        marks: list[Mark] = []
        for (name, other), ink in zip(self.rates.items(), (1, 2, 3), strict=True):
            errors = fit.cumulative_error(fit.descend(self.start, other, STEPS))
            marks.append(Line(range(len(errors)), errors, name, ink, dashed=True))
        errors = fit.cumulative_error(path)
        marks += [Line(range(len(path)), errors, colour="accent")]
        marks += [Points(range(len(path)), errors, colour="accent", size=6)]
        self.errors.draw(marks, y=Axis("Σ error²", 0, 1.6 * max(errors[0], 1)))
        self._explain(path)

    def _explain(self, path: Array) -> None:
        fit, rate, losses = self.fit, self.rate.value, self.fit.loss(path)
        rows = []
        for name, w, slope in zip("wb", path[-1], fit.gradient(path[-1]).round(4), strict=False):
            rows.append((name, "", figure(w)))
            rows.append(("Its slope", "", figure(slope)))
            rows.append((f"Next {name}", "", figure(w - rate * slope)))
        self.working.write("Each step", "Take away rate × slope.", rows, summed=False)
        now = (
            f"After {len(path) - 1} step{'s' * (len(path) != 2)} the loss is {figure(losses[-1])}."
        )
        least = float(fit.loss(fit.best))
        if len(path) == 1:
            self.say(f"The loss starts at {figure(losses[0])}. Press Step or Play.")
        elif rate > fit.largest_safe_rate and losses[-1] > losses[-2]:
            safe = figure(fit.largest_safe_rate)
            self.say(f"{now} Above a rate of {safe}, every step overshoots further.", "fault")
        elif losses[-1] < least + 0.005:
            self.say(f"{now} That is the bottom: no line of this kind fits better.", "good")
        elif self.steps == STEPS:
            self.say(f"{now} The bottom is at {figure(least)}: this rate is slow.", "warning")
        else:
            self.say(now)

    def _draw_landscape(self, path: Array) -> None:
        raise NotImplementedError


class OneWeight(_Descent):
    title = "One weight"
    text = (
        "The line y = w·x should pass close to six points. Square its six errors and add them: "
        "that is the cumulative error, and their mean is the loss. The tangent shows which way is "
        "downhill, so take a step that way, of learning rate × slope. Then do it again."
    )
    challenge = (
        "Compare the three rates. Then find the rate that reaches the bottom in a single step. "
        "Click the curve to start somewhere else."
    )
    fit = ONE_WEIGHT
    rates: ClassVar = {"Too small": 0.03, "Good": 0.35, "Too large": 2.15}

    def _draw_landscape(self, path: Array) -> None:
        fit, (w,) = self.fit, path[-1]
        weights, losses = np.linspace(-3, 7, 101), fit.loss(path)
        (slope,), reach = fit.gradient(path[-1]), np.array([-1.3, 1.3])
        marks: list[Mark] = [
            Line(weights, fit.loss(weights[:, None]), colour="muted"),
            Line(path[:, 0], losses, colour="accent", faint=True),
            Points(path[:-1, 0], losses[:-1], colour="accent", opacity=0.5),
            Line(w + reach, losses[-1] + slope * reach, "Tangent", 1),
            Points([w], [losses[-1]], colour="accent", size=14),
        ]
        self.landscape.draw(marks, Axis("Weight w", -3, 7), Axis("Loss", -1, 12))


class TwoWeights(_Descent):
    title = "Two weights"
    text = (
        "Now the line is y = w·x + b, and the loss is a valley seen from above. Each ring joins "
        "places of equal loss. The two slopes together are the gradient, and every step goes "
        "straight across the ring that it starts on. Real networks do this with millions of "
        "weights."
    )
    challenge = (
        "Set the rate to 0.72 and watch the path zigzag across the valley while it creeps along "
        "it. Click the map to start somewhere else."
    )
    fit = TWO_WEIGHTS
    rates: ClassVar = {"Too small": 0.02, "Good": 0.3, "Too large": 0.82}

    def _draw_landscape(self, path: Array) -> None:
        w, b = path.T
        self.landscape.square = True
        self.landscape.draw(
            [
                *self._contours,
                Line(w, b, colour="accent"),
                Points(w, b, colour="accent", size=6),
                Points(w[-1:], b[-1:], colour="accent", size=14),
            ],
            Axis("Weight w", -3, 6),
            Axis("Bias b", -4, 5),
        )

    @cached_property
    def _contours(self) -> list[Mark]:
        heights = 0.2 * np.arange(1, 19) ** 2
        outlines = (self.fit.contour(height).T for height in heights)
        rings = [Line(w, b, colour="muted", faint=True) for w, b in outlines]
        side, up = np.linspace(-3, 6, 90), np.linspace(-4, 5, 90)
        depth = np.exp(-np.sqrt(self.fit.loss(np.stack(np.meshgrid(side, up), axis=-1))) / 2)
        shade = Image(depth, Scale(0, 2.5, "amount"), (-3, 6), (-4, 5), smooth=True)
        return [shade, *rings, Points(self.fit.best[:1], self.fit.best[1:], "Lowest loss", "text")]
