"""Scaled dot-product attention, one head of one sample at a time."""

import numpy as np

from layerloom.engine import ops
from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import kernel, view_helper
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.matmul import matmul
from layerloom.engine.cpu.plan import Plan, rule
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward
from layerloom.engine.stages import Stage


@rule(ops.Attend)
def attend(plan: Plan, stage: Stage, op: ops.Attend, x: Array) -> tuple[Array, Backward]:
    batch, steps, _ = x.shape
    y = plan.array(batch, *stage.last.shape)
    # Training keeps every head's attention for the gradient; prediction needs one per lane.
    shares = plan.array(batch * op.heads if plan.tracing else plan.lanes, steps, steps)
    plan.call(_attend, x, op.heads, op.causal, plan.tracing, shares, y)

    def backward(dy: Array) -> tuple[Array]:
        dx = plan.array(*x.shape)
        plan.call(
            _attend_backward, x, op.heads, shares, dy, plan.array(plan.lanes, steps, steps), dx
        )
        return (dx,)

    return y, backward


@view_helper
def _head(x: Array, job: int, heads: int, size: int, part: int) -> Array:
    """The columns of one head: part 0 is its queries, 1 its keys and 2 its values."""
    left = (part * heads + job % heads) * size
    sample: Array = x[job // heads]
    return sample[:, left : left + size]


@kernel
def _attend(
    lane: Lane, x: Array, heads: int, causal: int, keep: int, all_shares: Array, y: Array
) -> None:
    steps, size = x.shape[1], y.shape[2] // heads
    scale, hidden = x.dtype.type(1 / np.sqrt(size)), x.dtype.type(-1e30)
    start, stop = share(lane, len(x) * heads)
    for job in range(start, stop):
        shares = all_shares[job if keep else lane.number]
        queries, keys = _head(x, job, heads, size, 0), _head(x, job, heads, size, 1)
        matmul(queries, keys.T, shares, False)
        for step in range(steps):
            row, visible = shares[step], np.int32(step + 1 if causal else steps)
            for other in range(steps):
                row[other] = row[other] * scale + (
                    maths.ZERO if np.int32(other) < visible else hidden
                )
            maths.softmax(row)
        matmul(shares, _head(x, job, heads, size, 2), _head(y, job, heads, size, 0), False)


@kernel
def _attend_backward(
    lane: Lane, x: Array, heads: int, all_shares: Array, dy: Array, scratch: Array, dx: Array
) -> None:
    size, dscores = dy.shape[2] // heads, scratch[lane.number]
    scale = x.dtype.type(1 / np.sqrt(size))
    start, stop = share(lane, len(x) * heads)
    for job in range(start, stop):
        shares, given = all_shares[job], _head(dy, job, heads, size, 0)
        matmul(shares.T, given, _head(dx, job, heads, size, 2), False)
        matmul(given, _head(x, job, heads, size, 2).T, dscores, False)
        for step in range(len(shares)):
            maths.softmax_backward(shares[step], dscores[step], scale)
        matmul(dscores, _head(x, job, heads, size, 1), _head(dx, job, heads, size, 0), False)
        matmul(dscores.T, _head(x, job, heads, size, 0), _head(dx, job, heads, size, 1), False)
