"""Lesson 2: the perceptron rule on gates, a hidden layer for XOR, and the rule on a table."""

import numpy as np

from layerloom.data.dataset import Samples
from layerloom.data.samples import SAMPLES
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.gui.document import Document
from layerloom.gui.lessons.controls import Choice, Player, Slider
from layerloom.gui.lessons.part import Part, sample_design
from layerloom.gui.lessons.practice import PracticePart, boundary, class_points, wash
from layerloom.gui.lessons.sheet import Sheet
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.colours import Scale
from layerloom.gui.plots.heat_map import HeatMap
from layerloom.gui.plots.marks import Bars, Line, Mark, Points, Text
from layerloom.gui.plots.neurons import NeuronDiagram
from layerloom.gui.plots.plot import Plot
from layerloom.gui.widgets import button, label
from layerloom.lessons import plane
from layerloom.lessons.figures import figure
from layerloom.lessons.perceptron_rule import CORNERS, GATES, GateLearner, Move
from layerloom.lessons.table_perceptron import EPOCHS, Outcome, table_in, train_on
from layerloom.network.model import Network
from layerloom.progress import Progress

MOST_EPOCHS = 10
ANSWERS = ("0", "1")
SQUARE = (-0.4, 1.4)
IRIS = "So this is the Iris sample: three kinds of flower, measured."
RULE = (
    ("Sum", "w₁ × x₁ + w₂ × x₂ + b", ""),
    ("Output", "1 if the sum is over 0, else 0", ""),
    ("Error", "label − output", ""),
    ("New w", "w + rate × error × x", ""),
    ("New b", "b + rate × error", ""),
)


def _corners(labels: Array) -> list[Mark]:
    digits = [Text(x1, x2, str(y), "surface") for (x1, x2), y in zip(CORNERS, labels, strict=True)]
    return [*class_points(CORNERS, labels, ("", ""), 24), *digits]


class Gates(Part):
    title = "AND, OR and XOR"
    text = (
        "A perceptron finds its own weights. It starts from zeros and looks at one sample at a "
        "time. If its answer is right, nothing changes. If not, it adds rate × error × input to "
        "each weight, which moves the line between its 0s and its 1s. The bias b is the threshold "
        "with its sign turned."
    )
    challenge = (
        "Step through AND, and guess each update before you look. Then play XOR, and look for "
        "one straight line that would part its 0s from its 1s."
    )

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.player = self.control(Player(self._advance, self.restart, interval=450))
        self.gate = self.control(Choice(GATES, self.player.reset))
        self.truth = self.control(Sheet(least=(0, 150)))
        x, y = (Axis(name, *SQUARE, style="whole") for name in ("x₁", "x₂"))
        self.plane = self.picture(Plot(x, y, "Its answers", square=True), 0, 0, rows=2)
        self.sheet = self.picture(Sheet(), 0, 1)
        x, y = Axis("Epoch", 0.4, MOST_EPOCHS + 0.6, style="whole"), Axis("", 0, 4.4, style="whole")
        self.mistakes = self.picture(Plot(x, y, "Mistakes in each epoch of four samples"), 1, 1)
        self.share_width(1, 1)
        self.share_height(1, 1)

    def restart(self) -> None:
        self.learner = GateLearner(self.gate.value)
        pairs = zip(CORNERS, self.learner.labels, strict=True)
        rows = [(f"{a:g} {self.gate.value} {b:g}", "", str(y)) for (a, b), y in pairs]
        self.truth.write("The labels to learn", "", rows, summed=False)
        self._draw()

    def _advance(self) -> bool:
        self.learner.step()
        self._draw()
        return not self.learner.settled and len(self.learner.mistakes) < MOST_EPOCHS

    def _draw(self) -> None:
        learner, weights = self.learner, np.array(self.learner.weights)
        side = np.linspace(*SQUARE, 300)
        sums = weights[0] * side + weights[1] * side[:, None] + weights[2]
        marks: list[Mark] = [wash(np.where(sums > 0, 1.0, 0.0), SQUARE, ANSWERS)]
        if learner.moves:
            move = learner.moves[-1]
            self._write(move)
            x1, x2 = CORNERS[move.row]
            if move.error:
                marks.append(boundary(np.array(move.before), "muted", "Before", dashed=True))
            marks.append(Points([x1], [x2], colour="text", size=38, hollow=True))
        else:
            self.sheet.write(
                "The rule",
                f"The rate is {learner.rate:g}. At first w₁, w₂ and b are 0.",
                RULE,
                summed=False,
            )
        marks.append(boundary(weights, "text", "Where the sum is 0"))
        self.plane.draw([*marks, *_corners(learner.labels)])
        epochs = len(learner.mistakes)
        self.mistakes.draw([Bars(learner.mistakes, colour="fault", places=np.arange(epochs) + 1)])

        now = "w₁ = {}, w₂ = {} and b = {}".format(*map(figure, weights))
        if learner.settled:
            self.say(
                f"Epoch {epochs} had no mistakes: it has learned {self.gate.value}, with {now}. "
                "A point on the line has a sum of 0, so its answer is 0.",
                "good",
            )
        elif learner.going_in_circles:
            self.say(
                "An epoch has ended on weights that it had before, so this will go on for ever. "
                "No straight line can do it: see the next tab.",
                "fault",
            )
        elif weights[:2].any() and sums.min() * sums.max() > 0:
            self.say(f"Now {now}. The line lies outside the picture.")
        else:
            self.say(f"Now {now}." if learner.moves else "Press Step to show it the first sample.")

    def _write(self, move: Move) -> None:
        (x1, x2), rate = CORNERS[move.row], self.learner.rate
        w1, w2, bias = map(figure, move.before)
        rows = [
            ("Sum", f"{w1} × {x1:g} + {w2} × {x2:g} + {bias}", figure(move.total)),
            (
                "Output",
                "the sum is over 0" if move.output else "the sum is not over 0",
                str(move.output),
            ),
            ("Error", f"label {move.label} − output {move.output}", figure(move.error)),
        ]
        changes = zip(("w₁", "w₂", "b"), move.before, (x1, x2, 1), move.after, strict=True)
        for name, before, x, after in changes:
            working = f"{figure(before)} + {rate:g} × {figure(move.error)} × {x:g}"
            rows.append((name, working if move.error else "stays", figure(after)))
        number = (len(self.learner.moves) - 1) // len(CORNERS) + 1
        heading = f"Epoch {number}, sample ({x1:g}, {x2:g}): {'wrong' if move.error else 'right'}"
        self.sheet.write(heading, "", rows, summed=False)


class HiddenLayer(PracticePart):
    title = "A hidden layer"
    classes = ANSWERS
    text = (
        "One line cannot do XOR, but two can. Each hidden unit draws a line of its own, and the "
        "output weighs up their verdicts. Nobody says what a hidden unit should answer, so the "
        "perceptron rule cannot teach it. This network learns by gradient descent, which is the "
        "next lesson."
    )
    challenge = (
        "One hidden unit never manages. Two can, but not from every start. Does a third make it "
        "more reliable?"
    )

    def __init__(self, document: Document) -> None:
        super().__init__(document, plane.XOR_SETTINGS, NeuronDiagram())
        self.units = self.control(Slider("Hidden units", (1, 4, 1), 2, self.player.reset))
        self.control(button("Try other starting weights", self._reseed))
        self.offer_network(lambda: sample_design("xor", self.network(), self.settings))

    def _reseed(self) -> None:
        self.settings = self.settings.changed(seed=self.settings.seed + 1)
        self.player.reset()
        self.player.play()

    def network(self) -> Network:
        return plane.hidden_layer_network(int(self.units.value))

    def points(self) -> Samples:
        return plane.xor_points()

    def dots(self, points: Samples) -> list[Mark]:
        return _corners(np.array(GATES["XOR"]))

    def show_units(self, practice: plane.Practice) -> list[Mark]:
        assert isinstance(self.inside, NeuronDiagram)
        matrices = [practice.weight("weight"), practice.snapshot.weights["output.weight"]]
        names, headings = [["x₁", "x₂"], [], ["0", "1"]], ["Inputs", "Hidden", "Answer"]
        self.inside.show_layers(matrices, names, headings=headings)
        units = np.vstack([matrices[0], practice.weight("bias")]).T
        return [boundary(unit, "text", "A hidden unit's line", dashed=True) for unit in units]


class YourTable(Part):
    title = "Your table"
    text = (
        "The same rule works on any table with classes to predict. With more than two, each class "
        "gets a perceptron that learns it against all the rest, and the largest sum wins. The "
        "mistakes reach zero only if flat boundaries can part the classes."
    )
    challenge = (
        "Which columns speak for each class, and which against? Load a table on the Data page and "
        "come back. In Python this is layerloom.Perceptron."
    )

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.outcome: Outcome | None = None
        self._epochs = 0
        self.player = self.control(Player(self._advance, self._rewind, interval=160))
        self.source = self.control(label(role="muted", wrap=True))
        self.weights = self.picture(HeatMap(title="Each class's weights"), 0, 0, rows=2)
        self.weights.draw([], Axis(hidden=True), Axis(hidden=True))
        self.weights.cell_text = lambda row, column: figure(self.weights.values[row, column], 2)
        epochs = Axis("Epoch", 0.4, EPOCHS + 0.6, style="whole")
        self.mistakes = self.picture(Plot(epochs, title="Rows that needed an update"), 0, 1)
        right = Axis("", 0, 1.05, style="percent")
        self.accuracy = self.picture(Plot(epochs, right, "Test rows right"), 1, 1)
        self.share_width(1, 1)
        document.dataset_changed.connect(self.restart_when_seen)

    def restart(self) -> None:
        dataset, about = self.document.dataset, f"No table is loaded. {IRIS}"
        try:
            if dataset:
                _, target = table_in(dataset)
                about = f"This is your table, with its numbers scaled. It predicts {target.column}."
        except Refusal as refusal:
            dataset, about = None, f"{refusal} {IRIS}"

        def train(progress: Progress) -> Outcome:
            from layerloom.data.load import load

            return train_on(dataset or load(SAMPLES["iris"].recipe, progress), progress)

        self.source.setText(about)
        self.player.pause()
        self.player.ended, self.outcome = True, None
        self.say("Training…", "muted")
        self.work(train, self._trained, "Applying the perceptron rule")

    def _trained(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.player.pause()
        self.player.ended = not self._show(len(outcome.mistakes))

    def _rewind(self) -> None:
        if self.outcome:
            self._show(0)
        else:
            self.restart()

    def _advance(self) -> bool:
        return self._show(self._epochs + 1)

    def _show(self, epochs: int) -> bool:
        outcome = self.outcome
        if not outcome:
            return False
        self._epochs, last = epochs, outcome.weights[-1].T
        weights = outcome.weights[epochs - 1].T if epochs else 0 * last
        self.weights.show_values(
            weights, "Weight", outcome.inputs, outcome.units, Scale.signed(last)
        )
        places, mistakes = np.arange(epochs) + 1, outcome.mistakes[:epochs]
        counts = Axis("", 0, 1.1 * max(outcome.mistakes) + 1, style="whole")
        self.mistakes.draw([Bars(mistakes, colour="fault", places=places)], y=counts)
        right = outcome.accuracies[:epochs]
        self.accuracy.draw(
            [Line(places, right, colour="good"), Points(places, right, "", "good", size=5)]
        )
        if not epochs:
            self.say("Every weight starts at 0.")
            return True
        share = f"{mistakes[-1]:,} of the {outcome.rows:,} training rows"
        text = f"Epoch {epochs} made an update for {share}."
        if np.isfinite(right[-1]):
            text += f" It then got {right[-1]:.1%} of the unseen test rows right."
        self.say(text, "body" if mistakes[-1] else "good")
        return epochs < len(outcome.mistakes)
