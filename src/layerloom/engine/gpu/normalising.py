"""Batch and layer normalisation."""

from typing import Any

import cupy

from layerloom.engine import ops
from layerloom.engine.gpu.maths import NONE, activated, passed_back
from layerloom.engine.gpu.plan import Plan, rule
from layerloom.engine.gpu.threads import (
    WARP,
    column_and_rows,
    finish_column,
    rawkernel,
    rawkernel_helper,
    row_and_first_column,
    split,
    thread,
    warp_sum,
    zero_for,
)
from layerloom.engine.ops import NORMALISE_EPSILON, Array
from layerloom.engine.planning import Backward, rows
from layerloom.engine.stages import Stage


@rawkernel_helper
def _shrinkage(variance: Any) -> Any:
    return 1 / cupy.sqrt(variance + NORMALISE_EPSILON)


@rule(ops.NormaliseBatch)
def normalise_batch(
    plan: Plan, stage: Stage, op: ops.NormaliseBatch, x: Array
) -> tuple[Array, Backward]:
    count, channels = shape = rows(x).shape
    code, scale = stage.activation, plan.value(op.scale)
    mean, variance = stored = plan.value(op.mean), plan.value(op.variance)
    # One sample has no spread, so a batch of one is treated as in prediction.
    from_batch = plan.training and op.scale.trainable and count > 1
    if from_batch:
        mean, variance = plan.array(channels), plan.array(channels)
        plan.sum_columns(_batch_sums, shape, [x], mean, variance)
        plan.for_each(_batch_moments, channels, count, x, op.momentum, mean, variance, *stored)
    y = plan.array(*x.shape)
    given = (x, mean, variance, scale)
    plan.for_each(_normalise_batch, x.size, channels, *given, plan.value(op.shift), code, y)
    seen = y if code != NONE else x

    def backward(dy: Array) -> tuple[Array]:
        dx, found = plan.array(*x.shape), (plan.gradient(op.scale), plan.gradient(op.shift))
        plan.sum_columns(_gradient_sums, shape, [x, mean, variance, code, seen, dy, dx], *found)
        each = from_batch / count
        plan.for_each(_normalise_batch_backward, x.size, channels, *given, each, *found, dx)
        return (dx,)

    return y, backward


@rawkernel
def _batch_sums(height: int, width: int, x: Array, sums: Array, sums_of_squares: Array) -> None:
    """Measuring from the first row keeps them precise."""
    column, first, gap = column_and_rows(height, width)
    total, squares = zero_for(x), zero_for(x)
    for row in range(first, height, gap):
        away = x[row * width + column] - x[column]
        total += away
        squares += away * away
    finish_column(total, column, width, sums)
    finish_column(squares, column, width, sums_of_squares)


@rawkernel
def _batch_moments(
    count: int, height: int, x: Array, momentum: float, mean: Array, variance: Array,
    old_mean: Array, old_variance: Array,
) -> None:  # fmt: skip
    """`mean` and `variance` arrive holding the sums. The stored ones are moved towards them."""
    i = thread()
    if i < count:
        away = mean[i] / height
        mean[i], variance[i] = x[i] + away, max(variance[i] / height - away * away, 0)
        old_mean[i] += momentum * (mean[i] - old_mean[i])
        old_variance[i] += momentum * (variance[i] * height / (height - 1) - old_variance[i])


@rawkernel
def _normalise_batch(
    count: int, channels: int, x: Array, mean: Array, variance: Array, scale: Array, shift: Array,
    code: int, y: Array,
) -> None:  # fmt: skip
    i = thread()
    if i < count:
        channel = split(i, channels)[1]
        normal = (x[i] - mean[channel]) * _shrinkage(variance[channel])
        y[i] = activated(code, normal * scale[channel] + shift[channel])


@rawkernel
def _gradient_sums(
    height: int, width: int, x: Array, mean: Array, variance: Array, code: int, y: Array, dy: Array,
    dz: Array, dscale: Array, dshift: Array,
) -> None:  # fmt: skip
    column, first, gap = column_and_rows(height, width)
    total, tilt = zero_for(x), zero_for(x)
    for row in range(first, height, gap):
        i = row * width + column
        slope = passed_back(code, y[i], dy[i])
        total += slope
        tilt += slope * (x[i] - mean[column])
        dz[i] = slope
    finish_column(tilt * _shrinkage(variance[min(column, width - 1)]), column, width, dscale)
    finish_column(total, column, width, dshift)


@rawkernel
def _normalise_batch_backward(
    count: int, channels: int, x: Array, mean: Array, variance: Array, scale: Array, each: float,
    dscale: Array, dshift: Array, dx: Array,
) -> None:  # fmt: skip
    """`dx` arrives holding dz. The batch's mean and variance depend on x, which adds two terms."""
    i = thread()
    if i < count:
        channel = split(i, channels)[1]
        shrink, slope = _shrinkage(variance[channel]), dx[i]
        if each > 0:
            slope -= each * (dshift[channel] + (x[i] - mean[channel]) * shrink * dscale[channel])
        dx[i] = scale[channel] * shrink * slope


@rule(ops.NormaliseLayer)
def normalise_layer(
    plan: Plan, stage: Stage, op: ops.NormaliseLayer, x: Array
) -> tuple[Array, Backward]:
    y, normal, shrinks = plan.array(*x.shape), plan.array(*x.shape), plan.array(len(rows(x)))
    scale = plan.value(op.scale)
    plan.for_rows(_normalise_layer, x, scale, plan.value(op.shift), normal, shrinks, y)

    def backward(dy: Array) -> tuple[Array]:
        dx, found = plan.array(*dy.shape), (plan.gradient(op.scale), plan.gradient(op.shift))
        plan.sum_columns(_layer_weight_gradients, rows(dy).shape, [normal, dy], *found)
        plan.for_rows(_normalise_layer_backward, normal, scale, shrinks, dy, dx)
        return (dx,)

    return y, backward


@rawkernel
def _normalise_layer(
    height: int, width: int, x: Array, scale: Array, shift: Array, normal: Array, shrinks: Array,
    y: Array,
) -> None:  # fmt: skip
    row, first = row_and_first_column()
    if row < height:
        start, total, squares = row * width, zero_for(x), zero_for(x)
        for i in range(first, width, WARP):
            total += x[start + i]
        mean = warp_sum(total) / width
        for i in range(first, width, WARP):
            squares += (x[start + i] - mean) * (x[start + i] - mean)
        shrink = _shrinkage(warp_sum(squares) / width)
        for i in range(first, width, WARP):
            value = (x[start + i] - mean) * shrink
            normal[start + i], y[start + i] = value, value * scale[i] + shift[i]
        if first == 0:
            shrinks[row] = shrink


@rawkernel
def _layer_weight_gradients(
    height: int, width: int, normal: Array, dy: Array, dscale: Array, dshift: Array
) -> None:
    column, first, gap = column_and_rows(height, width)
    total, tilt = zero_for(dy), zero_for(dy)
    for row in range(first, height, gap):
        total += dy[row * width + column]
        tilt += dy[row * width + column] * normal[row * width + column]
    finish_column(tilt, column, width, dscale)
    finish_column(total, column, width, dshift)


@rawkernel
def _normalise_layer_backward(
    height: int, width: int, normal: Array, scale: Array, shrinks: Array, dy: Array, dx: Array
) -> None:
    row, first = row_and_first_column()
    if row < height:
        start, level, slant = row * width, zero_for(dy), zero_for(dy)
        for i in range(first, width, WARP):
            level += dy[start + i] * scale[i]
            slant += dy[start + i] * scale[i] * normal[start + i]
        level = warp_sum(level) / width
        slant = warp_sum(slant) / width
        for i in range(first, width, WARP):
            slope = dy[start + i] * scale[i] - level - normal[start + i] * slant
            dx[start + i] = shrinks[row] * slope
