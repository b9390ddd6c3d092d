"""Ops that work number by number, or row by row, and have no weights."""

from zlib import crc32

import numpy as np

from layerloom.engine import ops
from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import kernel
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.plan import Plan, rule
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward, rows
from layerloom.engine.stages import Stage


@rule(ops.Activate)
def activate(plan: Plan, stage: Stage, op: ops.Activate, x: Array) -> tuple[Array, Backward]:
    code = ops.CODES[op.function]
    y = plan.array(*x.shape)
    plan.call(_activate, code, x.ravel(), y.ravel())
    seen = x if code == maths.GELU else y
    return y, lambda dy: (_through_activation(plan, code, seen, dy),)


def _through_activation(plan: Plan, code: int, seen: Array, dy: Array) -> Array:
    if code == maths.NONE:
        return dy
    dx = plan.array(*dy.shape)
    plan.call(_activate_backward, code, seen.ravel(), dy.ravel(), dx.ravel())
    return dx


@kernel
def _activate(lane: Lane, code: int, x: Array, y: Array) -> None:
    first, last = share(lane, len(x))
    for start in range(first, last, maths.CHUNK):
        stop = min(start + maths.CHUNK, last)
        maths.copy(x[start:stop], y[start:stop])
        maths.activate(code, y[start:stop])


@kernel
def _activate_backward(lane: Lane, code: int, seen: Array, dy: Array, dx: Array) -> None:
    start, stop = share(lane, len(dy))
    maths.activate_backward(code, seen[start:stop], dy[start:stop], dx[start:stop])


@rule(ops.Softmax)
def softmax(plan: Plan, stage: Stage, op: ops.Softmax, x: Array) -> tuple[Array, Backward]:
    y = plan.array(*x.shape)
    plan.call(_softmax, rows(x), rows(y))

    def backward(dy: Array) -> tuple[Array]:
        dx = plan.array(*y.shape)
        plan.call(_softmax_backward, rows(y), rows(dy), rows(dx))
        return (dx,)

    return y, backward


@kernel
def _softmax(lane: Lane, x: Array, y: Array) -> None:
    start, stop = share(lane, len(x))
    for row in range(start, stop):
        maths.copy(x[row], y[row])
        maths.softmax(y[row])


@kernel
def _softmax_backward(lane: Lane, y: Array, dy: Array, dx: Array) -> None:
    start, stop = share(lane, len(y))
    for row in range(start, stop):
        maths.copy(dy[row], dx[row])
        maths.softmax_backward(y[row], dx[row], maths.ONE)


@rule(ops.Drop)
def drop(plan: Plan, stage: Stage, op: ops.Drop, x: Array) -> tuple[Array, Backward]:
    if not plan.training or not op.rate:
        return x, lambda dy: (dy,)
    salt, threshold = crc32(stage.first.owner.encode()), int(op.rate * 2**32)
    scale = plan.constants(1 / (1 - op.rate))

    # The same hash picks the same numbers going back, so no mask is stored.
    def masked(values: Array) -> Array:
        out = plan.array(*values.shape)
        plan.call(_drop, values.ravel(), plan.state.clock, salt, threshold, scale, out.ravel())
        return out

    return masked(x), lambda dy: (masked(dy),)


@kernel
def _drop(
    lane: Lane, x: Array, clock: Array, salt: int, threshold: int, scale: Array, y: Array
) -> None:
    start, stop = share(lane, len(x))
    key = maths.step_key(lane, clock, salt)
    given, out, limit, factor = x[start:stop], y[start:stop], np.uint32(threshold), scale[0]
    for i in range(len(out)):
        kept = maths.scramble(np.uint32(key + start + i) ^ salt) >= limit
        out[i] = given[i] * (factor if kept else maths.ZERO)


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
        plan.call(_multiply, left.ravel(), right.ravel(), out.ravel())
        return out

    return product(a, b), lambda dy: (product(dy, b), product(dy, a))


@kernel
def _multiply(lane: Lane, a: Array, b: Array, y: Array) -> None:
    start, stop = share(lane, len(a))
    left, right, out = a[start:stop], b[start:stop], y[start:stop]
    for i in range(len(out)):
        out[i] = left[i] * right[i]
