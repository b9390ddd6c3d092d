"""Ops that move numbers about, or fetch them from a weight."""

from layerloom.engine import ops
from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import helper, kernel
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.plan import Plan, rule
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward, rows
from layerloom.engine.stages import Stage


@rule(ops.Join)
def join(plan: Plan, stage: Stage, op: ops.Join, a: Array, b: Array) -> tuple[Array, Backward]:
    y = plan.array(plan.batch, *stage.last.shape)
    shapes, first, second = (a.shape, b.shape), a.shape[-1], b.shape[-1]
    plan.call(_copy_columns, rows(a), 0, rows(y), 0, first)
    plan.call(_copy_columns, rows(b), 0, rows(y), first, second)

    def backward(dy: Array) -> tuple[Array, Array]:
        da, db = (plan.array(*shape) for shape in shapes)
        plan.call(_copy_columns, rows(dy), 0, rows(da), 0, first)
        plan.call(_copy_columns, rows(dy), first, rows(db), 0, second)
        return da, db

    return y, backward


@rule(ops.LastStep)
def last_step(plan: Plan, stage: Stage, op: ops.LastStep, x: Array) -> tuple[Array, Backward]:
    batch, steps, width = x.shape
    y = plan.array(batch, width)
    plan.call(_copy_columns, x.reshape(batch, -1), (steps - 1) * width, y, 0, width)

    def backward(dy: Array) -> tuple[Array]:
        dx = plan.array(batch, steps, width)
        plan.call(_clear, dx.ravel())
        plan.call(_copy_columns, dy, 0, dx.reshape(batch, -1), (steps - 1) * width, width)
        return (dx,)

    return y, backward


@kernel
def _copy_columns(lane: Lane, x: Array, x_left: int, y: Array, y_left: int, width: int) -> None:
    start, stop = share(lane, len(x))
    for row in range(start, stop):
        maths.copy(x[row, x_left : x_left + width], y[row, y_left:])


@kernel
def _clear(lane: Lane, x: Array) -> None:
    start, stop = share(lane, len(x))
    maths.clear(x[start:stop])


@rule(ops.Shift)
def shift(plan: Plan, stage: Stage, op: ops.Shift, x: Array) -> tuple[Array, Backward]:
    y = plan.array(*x.shape)
    batch = plan.batch
    plan.call(_shift, x.reshape(batch, -1), plan.value(op.offset).ravel(), y.reshape(batch, -1))

    def backward(dy: Array) -> tuple[Array]:
        plan.add_up(dy.reshape(batch, -1), plan.gradient(op.offset))
        return (dy,)

    return y, backward


@kernel
def _shift(lane: Lane, x: Array, offset: Array, y: Array) -> None:
    start, stop = share(lane, len(x))
    for row in range(start, stop):
        for i in range(len(offset)):
            y[row, i] = x[row, i] + offset[i]


@rule(ops.Gather)
def gather(plan: Plan, stage: Stage, op: ops.Gather, x: Array) -> tuple[Array, Backward]:
    y = plan.array(plan.batch, *stage.last.shape)
    plan.call(_gather, x.ravel(), plan.value(op.table), rows(y))

    def backward(dy: Array) -> tuple[Array]:
        plan.call(_gather_backward, x.ravel(), rows(dy), plan.gradient(op.table))
        return (plan.nothing,)  # Codes have no gradient.

    return y, backward


@helper
def _row_of(code: float, table: Array) -> int:
    """Codes are checked before they get here. This only keeps a stray one inside the table."""
    return int(code) if 0 <= code < len(table) else 0


@kernel
def _gather(lane: Lane, codes: Array, table: Array, y: Array) -> None:
    start, stop = share(lane, len(codes))
    for i in range(start, stop):
        maths.copy(table[_row_of(codes[i], table)], y[i])


@kernel
def _gather_backward(lane: Lane, codes: Array, dy: Array, dtable: Array) -> None:
    start, stop = share(lane, len(dtable))
    maths.clear(dtable[start:stop])
    for i in range(len(codes)):
        row = _row_of(codes[i], dtable)
        if start <= row < stop:
            maths.add_to(dtable[row], dy[i])
