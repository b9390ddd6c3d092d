"""Kernels that turn gradients into new weights, by the formulas of `cpu/optimisers.py`."""

from typing import Any

import cupy
import numpy as np

from layerloom.engine.device import ADAM_EPSILON, Update
from layerloom.engine.gpu.maths import sign
from layerloom.engine.gpu.plan import Plan
from layerloom.engine.gpu.threads import BLOCK, block_sum, place_in_block, rawkernel, thread
from layerloom.engine.ops import Array
from layerloom.engine.planning import STEPS_BEFORE_EPOCH

CLIPPING, RATE, ADAM_RATE, EPSILON, SHRINK, FRESH = _FACTORS = range(6)
"""The numbers that change from step to step, but are the same for every weight."""


def update(plan: Plan, how: Update) -> None:
    state, layout = plan.state, plan.state.layout
    values, gradients = state.values, state.gradients
    if how.l1 or how.l2:
        plan.for_each(_penalise, layout.decayed, values, how.l1, how.l2, gradients)
    lengths, factors = plan.array(BLOCK, dtype=np.float64), plan.array(len(_FACTORS))
    if how.clip:
        plan.for_each(_measure, BLOCK * BLOCK, layout.trained, gradients, lengths)
    settings = np.array([how.clip, how.momentum, how.beta2, how.decay, 1 / how.horizon])
    plan.for_each(_factors, 1, lengths, how.rates, plan.step, state.clock, *settings, factors)
    given = (layout.trained, gradients, factors)
    if how.squares is None:
        plan.for_each(_descend, *given, how.momentum, how.means, values)
    else:
        fresh = (1 - how.momentum, 1 - how.beta2)
        plan.for_each(_adam, *given, *fresh, layout.decayed, how.means, how.squares, values)
    if how.averaged is not None:
        plan.for_each(_average, layout.size, values, factors, how.averaged)


@rawkernel
def _penalise(count: int, values: Array, l1: float, l2: float, gradients: Array) -> None:
    i = thread()
    if i < count:
        gradients[i] += l1 * sign(values[i]) + l2 * values[i]


@rawkernel
def _measure(count: int, size: int, gradients: Array, lengths: Array) -> None:
    """Each block's part of the gradient's squared length."""
    total = np.float64(0)
    for i in range(thread(), size, count):
        total += np.float64(gradients[i]) * gradients[i]
    total = block_sum(total, 1)
    if place_in_block() == 0:
        lengths[thread() // BLOCK] = total


@rawkernel
def _factors(
    count: int, lengths: Array, rates: Array, step: Array, clock: Array, clip: Any, beta1: Any,
    beta2: Any, decay: Any, slowest: Any, factors: Array,
) -> None:  # fmt: skip
    length = cupy.sqrt(block_sum(lengths[thread()], 1)) if clip > 0 else clip
    if thread() < count:
        rate, steps = rates[step[0]], np.float64(clock[STEPS_BEFORE_EPOCH] + step[0] + 1)
        # Adam's two averages start at zero; this undoes the bias that gives them.
        unbias = cupy.sqrt(1 - beta2**steps)
        factors[CLIPPING] = min(clip / (length + 1e-6), 1) if clip > 0 else 1
        factors[RATE], factors[ADAM_RATE] = rate, rate * unbias / (1 - beta1**steps)
        factors[EPSILON], factors[SHRINK] = ADAM_EPSILON * unbias, 1 - rate * decay
        factors[FRESH] = max(slowest, 5 / (steps + 4))


@rawkernel
def _descend(
    count: int, gradients: Array, factors: Array, momentum: float, speeds: Array, values: Array
) -> None:
    i = thread()
    if i < count:
        speeds[i] = momentum * speeds[i] + factors[CLIPPING] * gradients[i]
        values[i] -= factors[RATE] * speeds[i]


@rawkernel
def _adam(
    count: int, gradients: Array, factors: Array, fresh1: float, fresh2: float, decayed: int,
    means: Array, squares: Array, values: Array,
) -> None:  # fmt: skip
    i = thread()
    if i < count:
        slope = factors[CLIPPING] * gradients[i]
        direction = means[i] + fresh1 * (slope - means[i])
        size = squares[i] + fresh2 * (slope * slope - squares[i])
        kept = factors[SHRINK] * values[i] if i < decayed else values[i]
        moved = factors[ADAM_RATE] * direction / (cupy.sqrt(size) + factors[EPSILON])
        means[i], squares[i], values[i] = direction, size, kept - moved


@rawkernel
def _average(count: int, values: Array, factors: Array, averaged: Array) -> None:
    i = thread()
    if i < count:
        averaged[i] += factors[FRESH] * (values[i] - averaged[i])
