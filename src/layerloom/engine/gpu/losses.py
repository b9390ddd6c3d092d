"""How wrong a batch is, and the gradient with which backpropagation starts.

Each row gets two marks, which are summed into `tallies[0, step]` as `cpu/losses.py` describes.
"""

from typing import Any

import cupy
import numpy as np

from layerloom.engine.gpu.maths import sign, softmax
from layerloom.engine.gpu.plan import Plan
from layerloom.engine.gpu.threads import (
    BLOCK,
    WARP,
    block_sum,
    rawkernel,
    rawkernel_helper,
    row_and_first_column,
    thread,
    warp_sum,
    zero_for,
)
from layerloom.engine.ops import Array
from layerloom.engine.planning import rows


def cross_entropy(
    plan: Plan, logits: Array, labels: Array, class_weights: Array, tallies: Array
) -> Array:
    gradient, marks = plan.array(*logits.shape), plan.array(len(rows(logits)), 2)
    plan.for_rows(_cross_entropy, logits, labels, class_weights, gradient, marks)
    plan.for_each(
        _tally, 2, marks, marks.size, np.float64(plan.batch / len(marks)), plan.step, tallies
    )
    return gradient


def error(
    plan: Plan, outputs: Array, targets: Array, absolute: bool, class_weights: Array, tallies: Array
) -> Array:
    """Mean squared or absolute error. A class number counts as 1 for that class and 0 elsewhere."""
    gradient, marks = plan.array(*outputs.shape), plan.array(len(rows(outputs)), 2)
    if targets.dtype == np.int32:
        labels, targets = targets, plan.nothing
    else:
        labels = plan.array(0, dtype=np.int32)
    plan.for_rows(_error, outputs, targets, labels, class_weights, absolute, gradient, marks)
    plan.for_each(
        _tally, 2, marks, marks.size, np.float64(plan.batch / outputs.size), plan.step, tallies
    )
    return gradient


@rawkernel_helper
def _is_right(scores: Array, start: int, first: int, width: int, label: int) -> Any:
    """Whether `label` is the first of the row's highest scores, as argmax has it."""
    better, own = 0, scores[start + label]
    for i in range(first, width, WARP):
        if scores[start + i] > own or (scores[start + i] == own and i < label):
            better += 1
    return warp_sum(better) == 0


@rawkernel
def _cross_entropy(
    height: int, width: int, logits: Array, labels: Array, class_weights: Array, gradient: Array,
    marks: Array,
) -> None:  # fmt: skip
    """With softmax folded in, the gradient is simply probability minus truth."""
    row, first = row_and_first_column()
    if row < height:
        start, label = row * width, labels[row]
        weight = class_weights[label]
        loss = softmax(logits, start, first, width, 1, gradient) - logits[start + label]
        for i in range(first, width, WARP):
            gradient[start + i] = (gradient[start + i] - (i == label)) * weight / height
        right = _is_right(logits, start, first, width, label)
        if first == 0:
            marks[2 * row], marks[2 * row + 1] = weight * loss, right


@rawkernel
def _error(
    height: int, width: int, outputs: Array, targets: Array, labels: Array, class_weights: Array,
    absolute: int, gradient: Array, marks: Array,
) -> None:  # fmt: skip
    row, first = row_and_first_column()
    if row < height:
        start, classifies = row * width, labels.size > 0
        weight = class_weights[labels[row]] if classifies else 1
        loss, score = zero_for(outputs), zero_for(outputs)
        for i in range(first, width, WARP):
            gap = outputs[start + i]
            if classifies:
                gap -= i == labels[row]
            else:
                gap -= targets[start + i]
            loss += cupy.absolute(gap) if absolute else gap * gap
            score += gap * gap
            slope = sign(gap) if absolute else 2 * gap
            gradient[start + i] = slope * weight / (height * width)
        loss = warp_sum(loss)
        score = warp_sum(score)
        if classifies:
            score = width * _is_right(outputs, start, first, width, labels[row])
        if first == 0:
            marks[2 * row], marks[2 * row + 1] = weight * loss, score


@rawkernel
def _tally(count: int, marks: Array, size: int, scale: Any, step: Array, tallies: Array) -> None:
    total = np.float64(0)
    for i in range(thread(), size, BLOCK):
        total += marks[i]
    total = block_sum(total, count)
    if thread() < count:
        tallies[step[0] * count + thread()] = total * scale
