"""A `Trace` written out as a student would on paper, one step at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from layerloom.engine.ops import Array
from layerloom.layers.base import choice_text
from layerloom.lessons.backpropagation import NUDGE, Place, Trace
from layerloom.lessons.figures import figure
from layerloom.lessons.worked_example import Example

MOST_TERMS = 6

Line = tuple[str, str, float]
"""What it is, how it is worked out, and what that comes to."""


@dataclass(frozen=True)
class Step:
    title: str
    sentence: str
    lines: Sequence[Line]
    """Except for the sample itself, the last is the result."""
    layer: int
    """Where the step takes place; -1 is the inputs."""
    finds: str
    """Which of the trace's lists it fills in there, or "" for none."""
    backward: bool = False


def followed_units(trace: Trace, place: Place) -> list[int]:
    """In each layer, the unit whose arithmetic is shown."""
    units = [int(np.abs(slopes).argmax()) for slopes in trace.loss_by_z]
    if trace.classifies:
        units[-1] = int(trace.target.argmax())
    units[place.layer] = place.unit
    if place.layer and place.source < len(trace.h[place.layer - 1]):
        units[place.layer - 1] = place.source
    return units


def _terms(names: Sequence[str], values: Array, how: Callable[[int], str]) -> list[Line]:
    """The terms of a sum. Of many, the largest are listed and the rest are lumped together."""
    count = len(values) if len(values) <= MOST_TERMS else MOST_TERMS - 1
    listed = np.sort(np.argsort(-np.abs(values), kind="stable")[:count])
    lines = [(names[i], how(i), float(values[i])) for i in listed]
    if count < len(values):
        lines.append((f"{len(values) - count:,} more", "", float(np.delete(values, listed).sum())))
    return lines


def _products(names: Sequence[str], a: Array, b: Array) -> list[Line]:
    return _terms(names, a * b, lambda i: f"{figure(a[i])} × {figure(b[i])}")


def steps(example: Example, row: int, trace: Trace, place: Place) -> list[Step]:
    units = followed_units(trace, place)
    forward = [step for at, unit in enumerate(units) for step in _forward(example, trace, at, unit)]
    backward = [
        step
        for at in reversed(range(place.layer, len(units)))
        for step in _backward(example, trace, at, units[at])
    ]
    forward = [_sample(example, row, trace, place), *forward, _loss(example, trace)]
    return [*forward, *backward, *_weight(example, trace, place)]


def _sample(example: Example, row: int, trace: Trace, place: Place) -> Step:
    cells, shown = example.cells(row), example.shown_units(-1, 0 if place.layer else place.source)
    lines = [(example.input_names[i], cells[i] and f"{cells[i]} →", trace.x[i]) for i in shown]
    sentence = "Its values become inputs x, scaled so that most lie between −2 and 2."
    return Step("The sample", sentence, lines, -1, "")


def _called(example: Example, layer: int, unit: int) -> str:
    name = example.unit_names(layer)[unit]
    return name if layer == len(example.layers) - 1 else f"{name} of {example.layers[layer].name}"


def _forward(example: Example, trace: Trace, at: int, unit: int) -> Iterator[Step]:
    layer, name = trace.layers[at], _called(example, at, unit)
    z, h, last = trace.z[at][unit], trace.h[at][unit], at == len(trace.layers) - 1
    terms = _products(example.source_names(at), trace.inputs[at], layer.weights[:, unit])
    sentence = f"Each unit adds up input × weight. This is {name}."
    yield Step("The sum z", sentence, [*terms, ("z", "added up", z)], at, "z")
    if layer.activation == "softmax":
        shift = trace.z[at].max() if abs(trace.z[at].max()) > 20 else 0
        shifted = trace.z[at] - shift
        powers = np.exp(shifted)
        terms = _terms(example.output_names, powers, lambda i: f"exp({figure(shifted[i])})")
        share = (f"p({name})", f"{figure(powers[unit])} / {figure(powers.sum())}", h)
        sentence = "Softmax turns the sums into probabilities: each gets its share of the total."
        sentence += " The largest sum is first taken from all, which changes no share." * bool(
            shift
        )
        yield Step("The prediction", sentence, [*terms, share], at, "h")
    elif layer.activation == "none":
        sentence = "This layer has no activation, so the sum is passed on as it is."
        lines = [("ŷ" if last else "h", "z", h)]
        yield Step("The prediction" if last else "The output h", sentence, lines, at, "h")
    else:
        bend = choice_text(layer.activation)
        sentence = f"The activation, {bend}, bends each sum. The next layer takes h as its input."
        yield Step("The output h", sentence, [("h", f"{bend}({figure(z)})", h)], at, "h")


def _loss(example: Example, trace: Trace) -> Step:
    prediction, target = trace.h[-1], trace.target
    if trace.classifies:
        truth = example.output_names[target.argmax()]
        sentence = f"This sample is {truth}. The lower that class's probability, the higher L."
        lines = [("L", f"−ln({figure(prediction[target.argmax()])})", trace.loss)]
    else:
        sentence = "L is the squared gap between prediction and truth, both on the network's scale."
        lines = _terms(
            example.output_names,
            (prediction - target) ** 2,
            lambda i: f"({figure(prediction[i])} − {figure(target[i])})²",
        )
        lines.append(("L", "their mean" * (len(target) > 1), trace.loss))
    return Step("The loss L", sentence, lines, len(trace.layers) - 1, "")


def _symbol(trace: Trace, at: int) -> str:
    return "h" if at < len(trace.layers) - 1 else "p" if trace.classifies else "ŷ"


def _backward(example: Example, trace: Trace, at: int, unit: int) -> Iterator[Step]:
    name, h, output = _called(example, at, unit), _symbol(trace, at), trace.h[at][unit]
    by_h, slope = trace.loss_by_h[at][unit], trace.h_by_z[at][unit]
    lines: list[Line] = []
    if h == "h":
        wires, later = trace.layers[at + 1].weights[unit], trace.loss_by_z[at + 1]
        lines = _products(example.unit_names(at + 1), wires, later)
        sentence = f"The output of {name} reaches L along each of its wires: add weight × ∂L/∂z."
        first, second = "added up", f"slope at {figure(trace.z[at][unit])}"
    elif h == "p":
        right = figure(trace.h[at][trace.target.argmax()])
        sentence = "Now backwards. ∂L/∂p is how fast L changes as the true class's p rises."
        first, second = f"−1 / {right}", f"{right} × ({trace.target[unit]:g} − {figure(output)})"
    else:
        count = len(trace.target)
        sentence = f"Now backwards. ∂L/∂ŷ is how fast L changes as the prediction of {name} rises."
        first = f"2 × ({figure(output)} − {figure(trace.target[unit])})"
        first, second = first + f" / {count}" * (count > 1), "no activation"
    lines.append((f"∂L/∂{h}", first, by_h))
    yield Step(f"Back to {h}", sentence, lines, at, "" if h == "p" else "loss_by_h", True)
    sentence = f"The z of {name} moves {h}, and {h} moves L. Slopes along a chain multiply."
    lines = [
        (f"∂L/∂{h}", "from before", by_h),
        (f"∂{h}/∂z", second, slope),
        ("∂L/∂z", "multiplied", trace.loss_by_z[at][unit]),
    ]
    yield Step("Back to z", sentence, lines, at, "loss_by_z", True)


def _weight(example: Example, trace: Trace, place: Place) -> Iterator[Step]:
    at, unit, gradient = place.layer, place.unit, trace.gradient(place)
    h, source = _symbol(trace, at), example.source_names(at)[place.source]
    is_bias = example.is_bias(place)
    w, fed = ("b", "always 1") if is_bias else ("w", source)
    sentence = (
        "A bias moves z one for one." if is_bias else "A weight moves z as much as its input."
    )
    lines = [
        (f"∂L/∂{h}", "", trace.loss_by_h[at][unit]),
        (f"∂{h}/∂z", "", trace.h_by_z[at][unit]),
        (f"∂z/∂{w}", fed, trace.inputs[at][place.source]),
        (f"∂L/∂{w}", "multiplied", gradient),
    ]
    title = "Back to the bias" if is_bias else "Back to the weight"
    yield Step(title, f"{sentence} That is the last factor.", lines, at, "", True)

    rise = trace.finite_difference(place) * 2 * NUDGE
    sentence = f"Nudge {w} a millionth each way, run the network twice, and see how L changes."
    if abs(trace.z[at][unit]) < 10 * NUDGE and "relu" in trace.layers[at].activation:
        sentence += " This unit sits on ReLU's corner, where the slopes on the two sides differ."
    lines = [
        ("Change in L", "", rise),
        (f"Change in {w}", "", 2 * NUDGE),
        ("Finite difference", "their ratio", rise / (2 * NUDGE)),
        ("Chain rule", f"∂L/∂{w}", gradient),
    ]
    yield Step("The check", sentence, lines, at, "", True)
