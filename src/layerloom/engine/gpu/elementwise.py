"""Ops that work number by number, or row by row, and have no weights."""

from typing import Any
from zlib import crc32

import numpy as np

from layerloom.engine import ops
from layerloom.engine.gpu import maths
from layerloom.engine.gpu.plan import Plan, rule
from layerloom.engine.gpu.threads import (
    WARP,
    rawkernel,
    row_and_first_column,
    split,
    thread,
    warp_sum,
    zero_for,
)
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward
from layerloom.engine.stages import Stage


@rule(ops.Activate)
def activate(plan: Plan, stage: Stage, op: ops.Activate, x: Array) -> tuple[Array, Backward]:
    code, y = ops.CODES[op.function], plan.array(*x.shape)
    plan.for_each(_activate, x.size, code, x, y)
    seen = x if code == maths.GELU else y
    return y, lambda dy: (_through_activation(plan, code, seen, dy),)


def _through_activation(plan: Plan, code: int, seen: Array, dy: Array) -> Array:
    if code == maths.NONE:
        return dy
    dx = plan.array(*dy.shape)
    plan.for_each(_activate_backward, dy.size, code, seen, dy, dx)
    return dx


@rawkernel
def _activate(count: int, code: int, x: Array, y: Array) -> None:
    i = thread()
    if i < count:
        y[i] = maths.activated(code, x[i])


@rawkernel
def _activate_backward(count: int, code: int, seen: Array, dy: Array, dx: Array) -> None:
    i = thread()
    if i < count:
        dx[i] = maths.passed_back(code, seen[i], dy[i])


@rule(ops.Softmax)
def softmax(plan: Plan, stage: Stage, op: ops.Softmax, x: Array) -> tuple[Array, Backward]:
    y = plan.array(*x.shape)
    plan.for_rows(softmax_of_rows, x, 1.0, False, y)

    def backward(dy: Array) -> tuple[Array]:
        dx = plan.array(*y.shape)
        plan.for_rows(softmax_backward, y, 1.0, dy, dx)
        return (dx,)

    return y, backward


@rawkernel
def softmax_of_rows(height: int, width: int, x: Array, scale: float, causal: int, y: Array) -> None:
    """Of `scale · x`. If `causal`, x holds squares, and all above their diagonals is left out."""
    row, first = row_and_first_column()
    if row < height:
        visible = split(row, width)[1] + 1 if causal else width
        maths.softmax(x, row * width, first, visible, scale, y)
        for column in range(visible + first, width, WARP):
            y[row * width + column] = 0


@rawkernel
def softmax_backward(height: int, width: int, y: Array, scale: float, dy: Array, dx: Array) -> None:
    row, first = row_and_first_column()
    if row < height:
        agreement = zero_for(y)
        for i in range(row * width + first, (row + 1) * width, WARP):
            agreement += y[i] * dy[i]
        agreement = warp_sum(agreement)
        for i in range(row * width + first, (row + 1) * width, WARP):
            dx[i] = scale * y[i] * (dy[i] - agreement)


@rule(ops.Drop)
def drop(plan: Plan, stage: Stage, op: ops.Drop, x: Array) -> tuple[Array, Backward]:
    if not plan.training or not op.rate:
        return x, lambda dy: (dy,)
    salt, threshold = np.array([crc32(stage.first.owner.encode()), op.rate * 2**32], np.uint32)
    given = (plan.step, plan.state.clock, salt, threshold, 1 / (1 - op.rate))

    def masked(values: Array) -> Array:
        out = plan.array(*values.shape)
        plan.for_each(_drop, values.size, values, *given, out)
        return out

    return masked(x), lambda dy: (masked(dy),)


@rawkernel
def _drop(
    count: int, x: Array, step: Array, clock: Array, salt: Any, threshold: Any, scale: float,
    y: Array,
) -> None:  # fmt: skip
    i = thread()
    if i < count:
        dice = maths.scramble((maths.step_key(step, clock, salt) + np.uint32(i)) ^ salt)
        y[i] = x[i] * scale if dice >= threshold else 0


@rule(ops.Sum)
def add(plan: Plan, stage: Stage, op: ops.Sum, a: Array, b: Array) -> tuple[Array, Backward]:
    y = plan.sum(a, b, stage.activation)
    seen = y if stage.activation != maths.NONE else plan.nothing
    return y, lambda dy: (_through_activation(plan, stage.activation, seen, dy),) * 2


@rule(ops.Product)
def multiply(
    plan: Plan, stage: Stage, op: ops.Product, a: Array, b: Array
) -> tuple[Array, Backward]:
    def product(left: Array, right: Array) -> Array:
        out = plan.array(*left.shape)
        plan.for_each(_multiply, out.size, left, right, out)
        return out

    return product(a, b), lambda dy: (product(dy, b), product(dy, a))


@rawkernel
def _multiply(count: int, a: Array, b: Array, y: Array) -> None:
    i = thread()
    if i < count:
        y[i] = a[i] * b[i]
