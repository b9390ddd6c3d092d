"""Ops that move numbers about, or fetch them from a weight."""

import numpy as np

from layerloom.engine import ops
from layerloom.engine.gpu.plan import Plan, rule
from layerloom.engine.gpu.threads import (
    column_and_rows,
    finish_column,
    rawkernel,
    split,
    thread,
    zero_for,
)
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward, rows
from layerloom.engine.stages import Stage


def _copy_columns(plan: Plan, x: Array, x_left: int, y: Array, y_left: int, width: int) -> None:
    plan.for_each(_copy, len(x) * width, width, x, x.shape[1], x_left, y, y.shape[1], y_left)


@rawkernel
def _copy(
    count: int, width: int, x: Array, x_width: int, x_left: int, y: Array, y_width: int, y_left: int
) -> None:
    i = thread()
    if i < count:
        row, column = split(i, width)
        y[row * y_width + y_left + column] = x[row * x_width + x_left + column]


@rule(ops.Join)
def join(plan: Plan, stage: Stage, op: ops.Join, a: Array, b: Array) -> tuple[Array, Backward]:
    y = plan.array(plan.batch, *stage.last.shape)
    shapes, first, second = (a.shape, b.shape), a.shape[-1], b.shape[-1]
    _copy_columns(plan, rows(a), 0, rows(y), 0, first)
    _copy_columns(plan, rows(b), 0, rows(y), first, second)

    def backward(dy: Array) -> tuple[Array, Array]:
        da, db = (plan.array(*shape) for shape in shapes)
        _copy_columns(plan, rows(dy), 0, rows(da), 0, first)
        _copy_columns(plan, rows(dy), first, rows(db), 0, second)
        return da, db

    return y, backward


@rule(ops.LastStep)
def last_step(plan: Plan, stage: Stage, op: ops.LastStep, x: Array) -> tuple[Array, Backward]:
    batch, steps, width = x.shape
    y = plan.array(batch, width)
    _copy_columns(plan, x.reshape(batch, -1), (steps - 1) * width, y, 0, width)

    def backward(dy: Array) -> tuple[Array]:
        dx = plan.zeros(batch, steps, width)
        _copy_columns(plan, dy, 0, dx.reshape(batch, -1), (steps - 1) * width, width)
        return (dx,)

    return y, backward


@rule(ops.Shift)
def shift(plan: Plan, stage: Stage, op: ops.Shift, x: Array) -> tuple[Array, Backward]:
    y = plan.array(*x.shape)
    plan.for_each(_shift, x.size, op.offset.size, x, plan.value(op.offset), y)

    def backward(dy: Array) -> tuple[Array]:
        plan.add_up(dy, plan.gradient(op.offset))
        return (dy,)

    return y, backward


@rawkernel
def _shift(count: int, size: int, x: Array, offset: Array, y: Array) -> None:
    i = thread()
    if i < count:
        y[i] = x[i] + offset[split(i, size)[1]]


@rule(ops.Gather)
def gather(plan: Plan, stage: Stage, op: ops.Gather, x: Array) -> tuple[Array, Backward]:
    y = plan.array(plan.batch, *stage.last.shape)
    plan.for_each(_gather, y.size, *op.table.shape, x, plan.value(op.table), y)

    def backward(dy: Array) -> tuple[Array]:
        given = [op.table.shape[1], x, dy]
        plan.sum_columns(_gather_backward, (x.size, op.table.size), given, plan.gradient(op.table))
        return (plan.nothing,)  # Codes have no gradient.

    return y, backward


@rawkernel
def _gather(count: int, entries: int, size: int, codes: Array, table: Array, y: Array) -> None:
    i = thread()
    if i < count:
        place, column = split(i, size)
        # Codes are checked before they get here. This only keeps a stray one inside the table.
        code = np.int32(codes[place])
        y[i] = table[(code if code >= 0 and code < entries else 0) * size + column]


@rawkernel
def _gather_backward(
    height: int, width: int, size: int, codes: Array, dy: Array, dtable: Array
) -> None:
    i, first, gap = column_and_rows(height, width)
    code, column = split(i, size)
    total = zero_for(dy)
    for place in range(first, height, gap):
        if np.int32(codes[place]) == code:
            total += dy[place * size + column]
    finish_column(total, i, width, dtable)
