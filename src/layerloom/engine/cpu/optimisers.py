"""Kernels that turn gradients into new weights. Each is one pass over flat arrays.

`rates[step]` is the learning rate. `lengths` holds each lane's part of the gradient's squared
length, and is zero where nothing is clipped.
"""

from typing import Any

import numpy as np

from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import helper, kernel
from layerloom.engine.cpu.lanes import Lane, share, steps_done
from layerloom.engine.cpu.plan import Plan
from layerloom.engine.device import ADAM_EPSILON, Update
from layerloom.engine.ops import Array

CLIP, MOMENTUM, BETA2, DECAY = range(4)
"""The numbers in `settings`."""


def update(plan: Plan, how: Update) -> None:
    values, gradients, clock = plan.state.values, plan.state.gradients, plan.state.clock
    assert gradients is not None
    decayed, lengths = plan.state.layout.decayed, np.zeros(plan.lanes)
    if how.l1 or how.l2:
        plan.call(_penalise, values[:decayed], plan.constants(how.l1, how.l2), gradients)
    if how.clip:
        plan.call(_measure, gradients, lengths)
    plan.program.commit()
    while plan.updates:
        plan.call(*plan.updates.pop())
    given = (
        gradients,
        lengths,
        how.rates,
        np.array([how.clip, how.momentum, how.beta2, how.decay]),
    )
    if how.squares is None:
        plan.call(_descend, *given, how.means, values)
    else:
        plan.call(_adam, *given, clock, decayed, how.means, how.squares, values)
    if how.averaged is not None:
        plan.call(_average, values, clock, how.horizon, how.averaged)


@kernel
def _penalise(lane: Lane, values: Array, strengths: Array, gradients: Array) -> None:
    start, stop = share(lane, len(values))
    weights, slopes, l1, l2 = values[start:stop], gradients[start:stop], strengths[0], strengths[1]
    for i in range(len(weights)):
        slopes[i] += l1 * np.sign(weights[i]) + l2 * weights[i]


@kernel
def _measure(lane: Lane, gradients: Array, lengths: Array) -> None:
    start, stop = share(lane, len(gradients))
    slopes, total = gradients[start:stop], 0.0
    for i in range(len(slopes)):
        total += np.float64(slopes[i]) * slopes[i]
    lengths[lane.number] = total


@helper
def _clipping(lengths: Array, limit: float) -> Any:
    total = 0.0
    for part in lengths:
        total += part
    return min(1.0, limit / (np.sqrt(total) + 1e-6)) if limit else 1.0


@kernel
def _descend(
    lane: Lane, gradients: Array, lengths: Array, rates: Array, settings: Array, velocity: Array,
    values: Array,
) -> None:  # fmt: skip
    """Gradient descent with momentum."""
    number = values.dtype.type
    rate, momentum = number(rates[lane.step]), number(settings[MOMENTUM])
    clip = number(_clipping(lengths, settings[CLIP]))
    start, stop = share(lane, len(gradients))
    weights, slopes, speeds = values[start:stop], gradients[start:stop], velocity[start:stop]
    for i in range(len(weights)):
        speeds[i] = maths.flush(momentum * speeds[i] + clip * slopes[i])
        weights[i] -= rate * speeds[i]


@kernel
def _adam(
    lane: Lane, gradients: Array, lengths: Array, rates: Array, settings: Array, clock: Array,
    decayed: int, means: Array, squares: Array, values: Array,
) -> None:  # fmt: skip
    """Adam. With a decay it is AdamW, which shrinks the first `decayed` weights."""
    number, steps = values.dtype.type, np.float64(steps_done(lane, clock) + 1)
    clip = number(_clipping(lengths, settings[CLIP]))
    beta1, beta2, decay = settings[MOMENTUM], settings[BETA2], settings[DECAY]
    # Both averages start at zero; this undoes the bias that gives them.
    unbias = np.sqrt(1 - beta2**steps)
    rate = number(rates[lane.step] * unbias / (1 - beta1**steps))
    epsilon, fresh1, fresh2 = number(ADAM_EPSILON * unbias), number(1 - beta1), number(1 - beta2)
    first, last = share(lane, len(gradients))
    middle = min(max(decayed, first), last)
    for start, stop, keep in ((first, middle, 1 - rates[lane.step] * decay), (middle, last, 1.0)):
        weights, slopes, shrink = values[start:stop], gradients[start:stop], number(keep)
        mean, square = means[start:stop], squares[start:stop]
        for i in range(len(weights)):
            slope = clip * slopes[i]
            direction = maths.flush(mean[i] + fresh1 * (slope - mean[i]))
            size = max(square[i] + fresh2 * (slope * slope - square[i]), number(1e-30))
            mean[i], square[i] = direction, size
            weights[i] = maths.flush(
                shrink * weights[i] - rate * direction / (np.sqrt(size) + epsilon)
            )


@kernel
def _average(lane: Lane, values: Array, clock: Array, horizon: int, averaged: Array) -> None:
    """A running average over about `horizon` steps, and over fewer while there have been few."""
    fresh = values.dtype.type(max(1 / horizon, 5 / (steps_done(lane, clock) + 5)))
    start, stop = share(lane, len(values))
    weights, means = values[start:stop], averaged[start:stop]
    for i in range(len(weights)):
        means[i] = maths.flush(means[i] + fresh * (weights[i] - means[i]))
