"""Lesson 4: one sample forward through a dense network, and the chain rule back to one weight."""

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QHBoxLayout, QSpinBox, QWidget

from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.gui.document import Document
from layerloom.gui.lessons.controls import Choice, Menu, Slider
from layerloom.gui.lessons.diagram import Diagram
from layerloom.gui.lessons.part import Part, sample_design
from layerloom.gui.lessons.sheet import Sheet
from layerloom.gui.lessons.trace_picture import picture_of
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.marks import Line, Points
from layerloom.gui.plots.plot import Plot
from layerloom.gui.widgets import button, label
from layerloom.lessons import working
from layerloom.lessons.backpropagation import Place, Trace, trainers_gradients
from layerloom.lessons.descent import RUNAWAY
from layerloom.lessons.figures import figure
from layerloom.lessons.worked_example import FLOWER_NETWORK, Example, flowers
from layerloom.network.build import weights_that_fit
from layerloom.training.settings import Settings

FLOWERS = "This example has six iris flowers."


def _side_by_side(*widgets: QWidget) -> QWidget:
    row = QHBoxLayout(holder := QWidget())
    row.setContentsMargins(0, 0, 0, 0)
    row.setSpacing(4)
    for widget in widgets:
        row.addWidget(widget)
    return holder


class ChainRule(Part):
    text = (
        "Gradient descent needs the slope of the loss for every weight. Backpropagation finds them "
        "all in two trips. Forward, each layer works out its sums z and outputs h, ending in the "
        "loss L. Backward, the chain rule multiplies simple slopes, link by link, until it reaches "
        "the weight."
    )
    challenge = (
        "Click any wire to follow its weight. At the end, update that one weight and then all of "
        "them: which lowers the loss more?"
    )

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.position = 0
        self._flowers = flowers()
        self._on_flowers = False
        self._checked: tuple[Trace, list[Array]] | None = None
        self.back = button("Back", lambda: self.go_to(self.position - 1))
        self.next = button("Next", lambda: self.go_to(self.position + 1), primary=True)
        self.end = button("To the end", lambda: self.go_to(len(self.steps) - 1))
        self.control(_side_by_side(self.back, self.next, self.end))
        self.whose = self.control(Choice(("Your network", "Example"), self._choose_network))
        self._wants_own = True
        self.row = QSpinBox(prefix="Sample ", minimum=1)
        self.row.setKeyboardTracking(False)
        self.row.setAccessibleName("Sample")
        self.control(self.row).valueChanged.connect(self._use_row)
        self.layer = self.control(Menu("Layer", self._use_layer))
        self.source = self.control(Menu("From", self._use_menus))
        self.unit = self.control(Menu("To", self._use_menus))
        self.rate = self.control(Slider("Learning rate", (0.01, 1, 0.01), 0.1, lambda: None))
        self.update_one = button("Update this", self._update_one)
        self.update_all = button("Update all", self._update_all)
        self.control(_side_by_side(self.update_one, self.update_all))
        self.note = self.control(label(role="muted", wrap=True))

        self.diagram = self.picture(Diagram("The network", (62, 26)), 0, 0, rows=2)
        self.diagram.wire_clicked.connect(self.follow)
        self.sheet = self.picture(Sheet(), 0, 1)
        self.progress = self.picture(Plot(title="This sample's loss"), 1, 1)
        self.share_width(3, 2)
        self.share_height(5, 3)
        settings = Settings(learning_rate=0.02)
        self.offer_network(lambda: sample_design("iris", FLOWER_NETWORK, settings))
        for signal in (document.network_changed, document.dataset_changed, document.shown_changed):
            signal.connect(self.restart_when_seen)

    def _users_example(self) -> tuple[Example, str]:
        document, dataset, run = self.document, self.document.dataset, self.document.shown
        if not dataset or document.built.problem:
            raise Refusal("Load data and draw a dense network to follow your own rows.")
        kept = {}
        if run and document.dataset_of(run):
            kept = weights_that_fit(run.model.built, run.snapshot.weights, document.built)
        graph, seed = document.built.graph, document.design.settings.seed
        whose = f"the weights of {run.name}" if run and kept else "untrained weights"
        note = f"This is a copy with {whose}. Updates stay in the lesson."
        return Example.of(graph, kept, seed, dataset), note

    def _choose_network(self) -> None:
        self._wants_own = self.whose.value != "Example"
        self.restart()

    def restart(self) -> None:
        try:
            own, note = self._users_example()
        except Refusal as refusal:
            own, note = None, str(refusal)
        self.example = own if own and self._wants_own else self._flowers
        self.whose.setVisible(own is not None)
        self.open_button.setVisible(self.example is not own)
        was_on_flowers, self._on_flowers = self._on_flowers, self.example is self._flowers
        if self._on_flowers:
            note = FLOWERS if own else f"{FLOWERS} {note}"
        self.note.setText(note)
        if was_on_flowers and self._on_flowers:
            # What happens in the project, such as a run ending, must not lose the place.
            self.go_to(self.position)
            return
        with QSignalBlocker(self.row):
            self.row.setMaximum(self.example.rows)
            self.row.setValue(self.example.hardest_row() + 1)
        self.trace = self.example.trace(self.row.value() - 1, self.example.layers)
        self.position = 0
        self._start_losses(self.trace)
        self.follow(self.example.liveliest(self.trace, 0))

    def _use_row(self) -> None:
        self._use_trace(self.example.trace(self.row.value() - 1, self.trace.layers))
        self._start_losses(self.trace)

    def _start_losses(self, trace: Trace) -> None:
        self.losses = [trace.loss]
        self._draw_losses()

    def _draw_losses(self) -> None:
        updates = range(len(self.losses))
        marks = [kind(updates, self.losses, colour="accent") for kind in (Line, Points)]
        across = Axis("Updates", -0.3, max(6, len(updates)), style="whole")
        self.progress.draw(marks, across, Axis("", 0, 1.15 * max(self.losses) or 1))

    def _use_layer(self) -> None:
        self.follow(self.example.liveliest(self.trace, self.layer.index))

    def _use_menus(self) -> None:
        self.follow(Place(self.layer.index, self.source.index, self.unit.index))

    def follow(self, place: Place) -> None:
        self.place, example = place, self.example
        self.layer.offer((layer.name for layer in example.layers), place.layer)
        self.source.offer(example.source_names(place.layer), place.source)
        self.unit.offer(example.unit_names(place.layer), place.unit)
        self._use_trace(self.trace)

    def _use_trace(self, trace: Trace) -> None:
        at_the_end = self.position and not self.next.isEnabled()
        self.trace = trace
        self.steps = working.steps(self.example, self.row.value() - 1, trace, self.place)
        last = len(self.steps) - 1
        self.go_to(last if at_the_end else min(self.position, last))

    def go_to(self, position: int) -> None:
        self.position, trace, last = position, self.trace, len(self.steps) - 1
        # A button that is disabled would pass the focus on to the sample's number.
        if position == last and (self.next.hasFocus() or self.end.hasFocus()):
            self.update_one.setFocus()
        self.back.setEnabled(position > 0)
        self.next.setEnabled(position < last)
        self.end.setEnabled(position < last)
        self.diagram.draw(*picture_of(self.example, trace, self.place, self.steps[: position + 1]))
        self._write_step()
        source, unit = self.source.value, self.unit.value
        is_bias = self.example.is_bias(self.place)
        what = f"the bias of {unit}" if is_bias else f"the weight from {source} to {unit}"
        then = " Now update it, and watch the loss." * (position == last)
        self.say(f"Following {what}, which is {figure(trace.weight(self.place))}.{then}")
        if position == last and not (self._checked and self._checked[0] is trace):
            self.work(lambda _: (trace, trainers_gradients(trace)), self._compare)

    def _compare(self, checked: tuple[Trace, list[Array]]) -> None:
        self._checked = checked
        self._write_step()

    def _write_step(self) -> None:
        step, place = self.steps[self.position], self.place
        is_check = step is self.steps[-1]
        rows = [(name, how, figure(value, 5 if is_check else 3)) for name, how, value in step.lines]
        if is_check:
            found = "…"
            if self._checked and self._checked[0] is self.trace:
                found = figure(self._checked[1][place.layer][place.source, place.unit], 5)
            rows.insert(-1, ("The app's trainer", "", found))
        heading = f"{self.position + 1} of {len(self.steps)}: {step.title}"
        self.sheet.write(heading, step.sentence, rows, summed=step.layer >= 0)

    def _update_one(self) -> None:
        trace, place, rate = self.trace, self.place, self.rate.value
        weight, slope = trace.weight(place), trace.gradient(place)
        after = trace.moved(place, -rate * slope)
        how = f"{figure(weight)} − {rate:g} × {figure(slope)} = {figure(after.weight(place))}"
        self._update(after, f"Its new value is {how}.")

    def _update_all(self) -> None:
        count = sum(layer.weights.size for layer in self.trace.layers)
        with np.errstate(all="ignore"):
            after = self.trace.updated(self.rate.value)
        self._update(after, f"All {count:,} weights and biases step down their own slopes.")

    def _update(self, after: Trace, what: str) -> None:
        before = self.trace.loss
        if not after.loss < RUNAWAY:
            self.say("That step would blow the loss up. Lower the learning rate.", "fault")
            return
        self._use_trace(after)
        self.losses.append(after.loss)
        self._draw_losses()
        digits = next((n for n in range(3, 9) if figure(before, n) != figure(after.loss, n)), 0)
        change = f"from {figure(before, digits)} to {figure(after.loss, digits)}"
        if not digits:
            self.say(f"{what} The loss stays at {figure(before)}: there is no slope to speak of.")
        elif after.loss < before:
            self.say(f"{what} The loss falls {change}.", "good")
        else:
            self.say(f"{what} The loss rises {change}: lower the learning rate.", "warning")
