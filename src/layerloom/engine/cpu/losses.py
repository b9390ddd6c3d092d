"""How wrong a batch is, and the gradient with which backpropagation starts.

Each lane writes two sums into `tallies[lane, step]`: the loss, and then the right answers (for
classes) or the squared error (for numbers). Both are per sample, however many answers it has.
"""

import numpy as np

from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import helper, kernel
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.plan import Plan
from layerloom.engine.ops import Array
from layerloom.engine.planning import rows


def cross_entropy(
    plan: Plan, logits: Array, labels: Array, class_weights: Array, tallies: Array
) -> Array:
    gradient = plan.array(*logits.shape)
    given = (rows(logits), labels.ravel(), class_weights, plan.batch)
    plan.call(_cross_entropy, *given, rows(gradient), tallies, plan.state.halt)
    return gradient


def error(
    plan: Plan, outputs: Array, targets: Array, absolute: bool, class_weights: Array, tallies: Array
) -> Array:
    """Mean squared or absolute error. A class number counts as 1 for that class and 0 elsewhere."""
    gradient = plan.array(*outputs.shape)
    if targets.dtype == np.int32:
        labels, targets = targets.ravel(), rows(outputs)[:0]
    else:
        labels, targets = np.empty(0, np.int32), targets.reshape(rows(outputs).shape)
    given = (rows(outputs), targets, labels, class_weights, absolute, plan.batch)
    plan.call(_error, *given, rows(gradient), tallies, plan.state.halt)
    return gradient


@helper
def _is_right(scores: Array, label: int) -> bool:
    """Whether `label` is the first of the highest scores, as argmax has it."""
    better = 0
    for i in range(len(scores)):
        better += (scores[i] > scores[label]) | ((scores[i] == scores[label]) & (i < label))
    return better == 0


@helper
def _tally(lane: Lane, loss: float, score: float, tallies: Array, halt: Array) -> None:
    tallies[lane.number, lane.step, 0], tallies[lane.number, lane.step, 1] = loss, score
    if not np.isfinite(loss):
        halt[0] = 1  # Before the weights are spoiled.


@kernel
def _cross_entropy(
    lane: Lane, logits: Array, labels: Array, class_weights: Array, batch: int, gradient: Array,
    tallies: Array, halt: Array,
) -> None:  # fmt: skip
    """With softmax folded in, the gradient is simply probability minus truth."""
    loss = right = 0.0
    each = logits.dtype.type(1 / len(logits))
    start, stop = share(lane, len(logits))
    for row in range(start, stop):
        label, out = labels[row], gradient[row]
        weight = class_weights[label]
        maths.copy(logits[row], out)
        loss += weight * (maths.softmax(out) - logits[row, label])
        right += _is_right(logits[row], label)
        out[label] -= maths.ONE
        for i in range(len(out)):
            out[i] *= weight * each
    _tally(lane, loss * batch / len(logits), right * batch / len(logits), tallies, halt)


@kernel
def _error(
    lane: Lane, outputs: Array, targets: Array, labels: Array, class_weights: Array, absolute: int,
    batch: int, gradient: Array, tallies: Array, halt: Array,
) -> None:  # fmt: skip
    loss = score = 0.0
    number, width = outputs.dtype.type, outputs.shape[1]
    start, stop = share(lane, len(outputs))
    for row in range(start, stop):
        gap, weight = gradient[row], number(1)
        if len(labels):
            maths.copy(outputs[row], gap)
            gap[labels[row]] -= maths.ONE
            weight = class_weights[labels[row]]
        else:
            for i in range(width):
                gap[i] = outputs[row, i] - targets[row, i]
        squares = sizes = number(0)
        each = number(weight / outputs.size)
        for i in range(width):
            squares += gap[i] * gap[i]
            sizes += abs(gap[i])
            gap[i] = each * (np.sign(gap[i]) if absolute else maths.TWO * gap[i])
        loss += weight * (sizes if absolute else squares)
        score += width * _is_right(outputs[row], labels[row]) if len(labels) else squares
    _tally(lane, loss * batch / outputs.size, score * batch / outputs.size, tallies, halt)
