"""Lesson 1: one neuron makes an everyday decision."""

from itertools import product

import numpy as np

from layerloom.engine.ops import Array
from layerloom.gui.document import Document
from layerloom.gui.lessons.controls import Choice, Slider, tick_box
from layerloom.gui.lessons.diagram import Box, Diagram, Wire
from layerloom.gui.lessons.part import Part
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.marks import Band, Bars, Guide, Line, Mark, Points
from layerloom.gui.plots.plot import Plot
from layerloom.gui.widgets import label
from layerloom.lessons.activations import ACTIVATIONS
from layerloom.lessons.figures import figure
from layerloom.lessons.neuron import Neuron, flat_stretches

FACTS = {"Sunny": (True, 3.0), "Time to spare": (False, 2.0), "Heavy bag": (True, -2.0)}
"""Whether each is so at first, and its weight."""
DAYS = np.array(list(product((0, 1), repeat=len(FACTS))))


class _OneNeuron(Part):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.control(label("Tick what is true today", "muted"))
        self.facts = [tick_box(name, so, self.restart) for name, (so, _) in FACTS.items()]
        self.weights = [
            self.control(Slider(box, (-5, 5, 0.1), weight, self.restart, "weight {}"))
            for box, (_, weight) in zip(self.facts, FACTS.values(), strict=True)
        ]
        self.threshold = self.control(Slider("Threshold", (-5, 5, 0.1), 1.5, self.restart))
        self.diagram = self.picture(Diagram("The neuron", (66, 36)), 0, 0, columns=2)
        self.share_height(4, 7)

    @property
    def inputs(self) -> Array:
        return np.array([box.isChecked() for box in self.facts], float)

    def _neuron(self, activation: str) -> Neuron:
        return Neuron(tuple(each.value for each in self.weights), self.threshold.value, activation)

    def _draw_neuron(self, neuron: Neuron, bend: str, answer: str) -> None:
        x, ink = self.inputs, "good" if neuron.says_yes(self.inputs) else "muted"
        total = Box(0.42, 0.5, figure(neuron.total(x)), "accent", lit=True, above="Sum")
        over = Box(0.7, 0.5, figure(neuron.z(x)), "accent", above="z")
        output = Box(
            1, 0.5, figure(neuron.output(x)), ink, True, True, right=answer, above="Output"
        )
        boxes = [total, over, output]
        less = f"{'−' if neuron.threshold >= 0 else '+'} {figure(abs(neuron.threshold))}"
        wires = [Wire(total, over, text=less), Wire(over, output, text=bend)]
        for place, (name, on, weight) in enumerate(zip(FACTS, x, neuron.weights, strict=True)):
            heading = "" if place else "Inputs"
            box = Box(0, place / 2, f"{on:g}", "accent", lit=bool(on), left=name, above=heading)
            sign, width = "negative" if weight < 0 else "positive", 1 + 1.3 * abs(weight)
            wires.append(Wire(box, total, sign, width, 1 if on else 0.25, f"× {figure(weight)}"))
            boxes.append(box)
        self.diagram.draw(boxes, wires, widest_right="Take the bus")


class Decision(_OneNeuron):
    title = "A decision"
    text = (
        "Shall I walk to work? A neuron decides by adding up the evidence. Each input is 1 or 0, "
        "and its weight says how much it matters: a positive weight argues for, and a negative one "
        "against. If the sum is over the threshold, the output steps from 0 to 1: yes."
    )
    challenge = (
        "Set the weights for someone who walks only when it is sunny and there is time to spare, "
        "whatever the bag weighs."
    )

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.days = self.picture(Plot(title="All eight possible days"), 1, 0, columns=2)
        self.days.clicked.connect(self._choose_day)

    def _choose_day(self, _: float, day: float) -> None:
        for box, so in zip(self.facts, DAYS[np.clip(round(day), 0, len(DAYS) - 1)], strict=True):
            box.setChecked(bool(so))

    def restart(self) -> None:
        neuron, x = self._neuron("step"), self.inputs
        walks = neuron.says_yes(x)
        self._draw_neuron(neuron, "step", "Walk" if walks else "Take the bus")
        sums = np.array([neuron.total(day) for day in DAYS])
        yes, places = np.array([neuron.says_yes(day) for day in DAYS]), np.arange(len(DAYS))
        today = places[(x == DAYS).all(axis=1)]
        names = [", ".join(np.array(list(FACTS))[day == 1]).capitalize() or "None" for day in DAYS]
        reach = max(6, np.abs(sums).max() + 1)
        self.days.draw(
            [
                Bars(sums[yes], "Walk", "good", places=places[yes], horizontal=True),
                Bars(sums[~yes], "Take the bus", "muted", places=places[~yes], horizontal=True),
                Points(sums[today], today, "Today", "accent", size=15),
                Guide(x=neuron.threshold, text="threshold", colour="text"),
            ],
            Axis("Sum", -reach, reach),
            Axis(names=tuple(names), reverse=True),
        )
        pairs = zip(x, neuron.weights, strict=True)
        terms = " + ".join(f"{on:g} × {figure(weight)}" for on, weight in pairs)
        limit = figure(neuron.threshold)
        verdict = f"over {limit}, so walk" if walks else f"not over {limit}, so take the bus"
        self.say(f"{terms} = {figure(neuron.total(x))}. That is {verdict}.")


class Slopes(_OneNeuron):
    title = "Smooth answers"
    text = (
        "A network learns by nudging a weight and seeing how the output moves. Behind a step it "
        "does not move at all, so networks bend z with a curve that has a slope: the activation "
        "function. Where the slope vanishes, learning stalls."
    )
    challenge = (
        "Push the sum far from the threshold, first up and then down. Which function keeps its "
        "slope on one side?"
    )

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.control(label("Activation function"))
        names = ("Step", "Sigmoid", "Tanh", "ReLU")
        self.activation = self.control(Choice(names, self.restart, first=1))
        self.curve = self.picture(Plot(title="The output"), 1, 0)
        self.slope = self.picture(Plot(title="Its slope"), 1, 1)

    def restart(self) -> None:
        neuron, x = self._neuron(self.activation.value.lower()), self.inputs
        self._draw_neuron(neuron, self.activation.value, "Walk?")
        z, output, slope = neuron.z(x), neuron.output(x), neuron.slope(x)
        reach, function = max(7, abs(z) + 1), ACTIVATIONS[neuron.activation]
        zs, near = np.linspace(-reach, reach, 561), np.array([-1.5, 1.5])
        across = Axis("z = sum − threshold", -reach, reach)
        values = function.value(zs)
        self.curve.draw(
            [
                Line(zs, values, colour="accent"),
                Line(z + near, output + slope * near, "Tangent", 1),
                Points([z], [output], colour="accent", size=13),
            ],
            across,
            Axis("", values.min() - 0.2, values.max() + 0.2),
        )
        flat = flat_stretches(neuron.activation, zs)
        marks: list[Mark] = [
            Band(ends, [-1, -1], [2, 2], "Vanished", "fault", opacity=0.12) for ends in flat
        ]
        marks += [Line(zs, function.slope(zs), colour=1), Points([z], [slope], colour=1, size=13)]
        self.slope.draw(marks, across, Axis("", -0.1, 1.1))
        found = (
            f"At z = {figure(z)} the output is {figure(output)} and the slope is {figure(slope)}"
        )
        if any(low <= z <= high for low, high in flat):
            self.say(
                f"{found}. It has vanished: a nudge to a weight changes next to nothing.", "fault"
            )
        else:
            self.say(f"{found}. A nudge to a weight shows in the output, so it can learn.", "good")
