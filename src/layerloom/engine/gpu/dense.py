"""Ops in which every output looks at every input: `Affine` and `Nearness`."""

import cupy

from layerloom.engine import ops
from layerloom.engine.gpu.maths import NONE, activated, passed_back, with_bias
from layerloom.engine.gpu.matmul import matmul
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

FEWEST_ROWS_PER_PART = 256
NUMBERS_IN_ALL_PARTS = 4_000_000


@rule(ops.Affine)
def affine(plan: Plan, stage: Stage, op: ops.Affine, x: Array) -> tuple[Array, Backward]:
    weight = plan.value(op.weight)
    y = plan.array(plan.batch, *stage.last.shape)
    matmul(plan, rows(x), weight, rows(y))
    back_to_sums = bias_and_activation(plan, op.bias, stage.activation, y)

    def backward(dy: Array) -> tuple[Array]:
        (dz,), dx = back_to_sums(dy), plan.input_gradient(stage, x)
        weight_gradient(plan, rows(x), rows(dz), plan.gradient(op.weight))
        if stage.wants_dx:
            matmul(plan, rows(dz), weight.T, rows(dx))
        return (dx,)

    return y, backward


def bias_and_activation(plan: Plan, bias: ops.Weight | None, code: int, y: Array) -> Backward:
    """Finish the sums in `y`, where they lie."""
    if bias or code != NONE:
        plan.for_each(_finish, y.size, y.shape[-1], plan.value(bias), code, y)
    seen = y if code != NONE else None

    def backward(dy: Array) -> tuple[Array]:
        if seen is None:
            plan.add_up(rows(dy), plan.gradient(bias))
            return (dy,)
        dz = plan.array(*dy.shape)
        plan.sum_columns(_back_to_sums, rows(dy).shape, [code, seen, dy, dz], plan.gradient(bias))
        return (dz,)

    return backward


def weight_gradient(plan: Plan, x: Array, dz: Array, dweight: Array) -> None:
    """`xᵀ @ dz`. With many rows and a small result, it is cut into parts to fill the GPU."""
    if not dweight.size:
        return
    most = min(len(x) // FEWEST_ROWS_PER_PART, NUMBERS_IN_ALL_PARTS // dweight.size, 256)
    count = next((n for n in range(most, 7, -1) if len(x) % n == 0), 1)
    if count == 1:
        matmul(plan, x.T, dz, rows(dweight))
        return
    parts = plan.array(count, *rows(dweight).shape)
    x, dz = (each.reshape(count, -1, each.shape[1]) for each in (x, dz))
    matmul(plan, x.swapaxes(1, 2), dz, parts)
    plan.add_up(parts, dweight)


@rawkernel
def _finish(count: int, width: int, bias: Array, code: int, y: Array) -> None:
    i = thread()
    if i < count:
        y[i] = activated(code, with_bias(y[i], bias, split(i, width)[1]))


@rawkernel
def _back_to_sums(
    height: int, width: int, code: int, y: Array, dy: Array, dz: Array, dbias: Array
) -> None:
    """Back through the activation to z = x·W + b. The bias's gradient is dz summed over rows."""
    column, first, gap = column_and_rows(height, width)
    total = zero_for(dy)
    for row in range(first, height, gap):
        i = row * width + column
        slope = passed_back(code, y[i], dy[i])
        dz[i] = slope
        total += slope
    finish_column(total, column, width, dbias)


@rule(ops.Nearness)
def nearness(plan: Plan, stage: Stage, op: ops.Nearness, x: Array) -> tuple[Array, Backward]:
    inputs, units = op.centres.shape
    given = (inputs, units, x, plan.value(op.centres), plan.value(op.log_widths))
    y = plan.array(plan.batch, *stage.last.shape)
    plan.for_each(_nearness, y.size, *given, y)

    def backward(dy: Array) -> tuple[Array]:
        dx, height = plan.input_gradient(stage, x), len(rows(x))
        plan.for_each(_nearness_dx, dx.size, *given, dy, dx)
        dcentres, dwidths = plan.gradient(op.centres), plan.gradient(op.log_widths)
        plan.sum_columns(_nearness_dcentres, (height, inputs * units), [*given, dy], dcentres)
        plan.sum_columns(_nearness_dwidths, (height, units), [y, dy], dwidths)
        return (dx,)

    return y, backward


@rawkernel
def _nearness(
    count: int, inputs: int, units: int, x: Array, centres: Array, log_widths: Array, y: Array
) -> None:
    i = thread()
    if i < count:
        row, unit = split(i, units)
        total = zero_for(x)
        for column in range(inputs):
            gap = x[row * inputs + column] - centres[column * units + unit]
            total += gap * gap
        y[i] = -0.5 * total * cupy.exp(-2 * log_widths[unit])


@rawkernel
def _nearness_dx(
    count: int, inputs: int, units: int, x: Array, centres: Array, log_widths: Array, dy: Array,
    dx: Array,
) -> None:  # fmt: skip
    i = thread()
    if i < count:
        row, column = split(i, inputs)
        total = zero_for(x)
        for unit in range(units):
            pull = dy[row * units + unit] * cupy.exp(-2 * log_widths[unit])
            total += pull * (centres[column * units + unit] - x[i])
        dx[i] = total


@rawkernel
def _nearness_dcentres(
    height: int, width: int, inputs: int, units: int, x: Array, centres: Array, log_widths: Array,
    dy: Array, dcentres: Array,
) -> None:  # fmt: skip
    i, first, gap = column_and_rows(height, width)
    column, unit = split(i, units)
    total = zero_for(x)
    for row in range(first, height, gap):
        total += dy[row * units + unit] * (x[row * inputs + column] - centres[i])
    finish_column(total * cupy.exp(-2 * log_widths[unit]), i, width, dcentres)


@rawkernel
def _nearness_dwidths(height: int, width: int, y: Array, dy: Array, dwidths: Array) -> None:
    unit, first, gap = column_and_rows(height, width)
    total = zero_for(y)
    for row in range(first, height, gap):
        total -= 2 * dy[row * width + unit] * y[row * width + unit]
    finish_column(total, unit, width, dwidths)
