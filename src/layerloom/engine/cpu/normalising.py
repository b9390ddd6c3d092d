"""Batch and layer normalisation."""

import numpy as np

from layerloom.engine import ops
from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import helper, kernel
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.plan import Plan, rule
from layerloom.engine.ops import NORMALISE_EPSILON, Array
from layerloom.engine.planning import Backward, rows
from layerloom.engine.stages import Stage

WIDEST_ROW = 512


def _wide_rows(x: Array) -> Array:
    """Several pixels to a row: a loop over only a few channels would be mostly overhead."""
    channels = x.shape[-1]
    pixels = x.size // channels
    most = max(1, min(WIDEST_ROW // channels, pixels // 16))
    return x.reshape(-1, channels * next(n for n in range(most, 0, -1) if pixels % n == 0))


@rule(ops.NormaliseBatch)
def normalise_batch(
    plan: Plan, stage: Stage, op: ops.NormaliseBatch, x: Array
) -> tuple[Array, Backward]:
    shape, channels, code = x.shape, x.shape[-1], stage.activation
    count = x.size // channels
    x = _wide_rows(x)
    width, scale = x.shape[1], plan.value(op.scale)
    mean, variance = stored = plan.value(op.mean), plan.value(op.variance)
    # One sample has no spread, so a batch of one is treated as in prediction.
    from_batch = plan.training and op.scale.trainable and count > 1
    if from_batch:
        mean, variance, sums = plan.array(channels), plan.array(channels), plan.per_lane(2 * width)
        plan.call(_batch_sums, x, channels, sums)
        plan.call(_batch_moments, x, sums, mean, variance)
        rates = plan.constants(op.momentum, count / (count - 1))
        plan.updates.append((_remember_moments, mean, variance, rates, *stored))
    y = plan.array(*x.shape)
    given = (mean, variance, scale, plan.value(op.shift))
    plan.call(_normalise_batch, x, *given, code, plan.per_lane(3 * width), y)
    seen = y if code != maths.NONE else x

    def backward(dy: Array) -> tuple[Array]:
        dx, sums, lines = plan.array(*x.shape), plan.per_lane(2 * width), plan.per_lane(4 * width)
        plan.call(_gradient_sums, x, mean, code, seen, dy.reshape(x.shape), lines, dx, sums)
        found = (dx, plan.gradient(op.scale), plan.gradient(op.shift))
        plan.call(_normalise_batch_backward, x, *given[:3], sums, from_batch, lines, *found)
        return (dx.reshape(shape),)

    return y.reshape(shape), backward


@helper
def _fold(sums: Array, left: int, width: int, channel: int, channels: int) -> float:
    """One channel's total over all lanes and all its columns in a wide row."""
    total = 0.0
    for lane in range(len(sums)):
        for column in range(left + channel, left + width, channels):
            total += sums[lane, column]
    return total


@helper
def _repeat(line: Array, channels: int) -> None:
    """Fill a wide row with copies of its first pixel."""
    for left in range(channels, len(line), channels):
        maths.copy(line[:channels], line[left:])


@kernel
def _batch_sums(lane: Lane, x: Array, channels: int, sums: Array) -> None:
    """Each column's sum and sum of squares. Measuring from the first row keeps them precise."""
    width = x.shape[1]
    total, squares = sums[lane.number, :width], sums[lane.number, width:]
    maths.clear(sums[lane.number])
    start, stop = share(lane, len(x))
    for row in range(start, stop):
        for i in range(width):
            gap = x[row, i] - x[0, i]
            total[i] += gap
            squares[i] += gap * gap


@kernel
def _batch_moments(lane: Lane, x: Array, sums: Array, mean: Array, variance: Array) -> None:
    (height, width), channels = x.shape, len(mean)
    count = x.size // channels
    start, stop = share(lane, channels)
    for channel in range(start, stop):
        total = squares = 0.0
        for column in range(channel, width, channels):
            offset = np.float64(x[0, column]) - x[0, channel]
            gaps = _fold(sums, 0, width, column, width)
            total += gaps + height * offset
            squares += _fold(sums, width, width, column, width) + offset * (
                2 * gaps + height * offset
            )
        mean[channel] = x[0, channel] + total / count
        variance[channel] = max(0.0, squares / count - (total / count) ** 2)


@kernel
def _remember_moments(
    lane: Lane, mean: Array, variance: Array, rates: Array, old_mean: Array, old_variance: Array
) -> None:
    momentum, unbias = rates[0], rates[1]
    start, stop = share(lane, len(mean))
    for i in range(start, stop):
        old_mean[i] += momentum * (mean[i] - old_mean[i])
        old_variance[i] += momentum * (variance[i] * unbias - old_variance[i])


@kernel
def _normalise_batch(
    lane: Lane, x: Array, mean: Array, variance: Array, scale: Array, shift: Array, code: int,
    lines: Array, y: Array,
) -> None:  # fmt: skip
    width, channels, mine = x.shape[1], len(mean), lines[lane.number]
    centre, gain, offset = mine[:width], mine[width : 2 * width], mine[2 * width : 3 * width]
    for i in range(channels):
        centre[i], offset[i] = mean[i], shift[i]
        gain[i] = scale[i] / np.sqrt(variance[i] + NORMALISE_EPSILON)
    for line in (centre, gain, offset):
        _repeat(line, channels)
    start, stop = share(lane, len(x))
    for row in range(start, stop):
        out = y[row]
        for i in range(width):
            out[i] = (x[row, i] - centre[i]) * gain[i] + offset[i]
        maths.activate(code, out)


@kernel
def _gradient_sums(
    lane: Lane, x: Array, mean: Array, code: int, y: Array, dy: Array, lines: Array, dz: Array,
    sums: Array,
) -> None:  # fmt: skip
    """Back through the activation, then each column's sum of dz and of dz·(x - mean)."""
    width = x.shape[1]
    total, tilt, centre = sums[lane.number], sums[lane.number, width:], lines[lane.number, :width]
    maths.clear(total)
    maths.copy(mean, centre)
    _repeat(centre, len(mean))
    start, stop = share(lane, len(x))
    for row in range(start, stop):
        maths.activate_backward(code, y[row], dy[row], dz[row])
        for i in range(width):
            total[i] += dz[row, i]
            tilt[i] += dz[row, i] * (x[row, i] - centre[i])


@kernel
def _normalise_batch_backward(
    lane: Lane, x: Array, mean: Array, variance: Array, scale: Array, sums: Array, from_batch: int,
    lines: Array, dx: Array, dscale: Array, dshift: Array,
) -> None:  # fmt: skip
    """`dx` arrives holding dz. The batch's mean and variance depend on x, which adds two terms."""
    width, channels, mine = x.shape[1], len(mean), lines[lane.number]
    centre, gain = mine[:width], mine[width : 2 * width]
    level, slant = mine[2 * width : 3 * width], mine[3 * width : 4 * width]
    each = from_batch * channels / x.size
    for i in range(channels):
        shrink = 1 / np.sqrt(variance[i] + NORMALISE_EPSILON)
        total, tilt = _fold(sums, 0, width, i, channels), _fold(sums, width, width, i, channels)
        centre[i], gain[i] = mean[i], scale[i] * shrink
        level[i], slant[i] = total * each, tilt * shrink * shrink * each
        if lane.number == 0 and len(dscale):
            dscale[i], dshift[i] = tilt * shrink, total
    for line in (centre, gain, level, slant):
        _repeat(line, channels)
    start, stop = share(lane, len(x))
    for row in range(start, stop):
        for i in range(width):
            dx[row, i] = gain[i] * (dx[row, i] - level[i] - (x[row, i] - centre[i]) * slant[i])


@rule(ops.NormaliseLayer)
def normalise_layer(
    plan: Plan, stage: Stage, op: ops.NormaliseLayer, x: Array
) -> tuple[Array, Backward]:
    y, moments = plan.array(*x.shape), plan.array(len(rows(x)), 2)
    scale = plan.value(op.scale)
    plan.call(_normalise_layer, rows(x), scale, plan.value(op.shift), moments, rows(y))

    def backward(dy: Array) -> tuple[Array]:
        dx = plan.array(*x.shape)
        dscales, dshifts = plan.per_lane(len(scale)), plan.per_lane(len(scale))
        given = (rows(x), scale, moments, rows(dy))
        plan.call(_normalise_layer_backward, *given, rows(dx), dscales, dshifts)
        plan.add_up(dscales, plan.gradient(op.scale))
        plan.add_up(dshifts, plan.gradient(op.shift))
        return (dx,)

    return y, backward


@kernel
def _normalise_layer(
    lane: Lane, x: Array, scale: Array, shift: Array, moments: Array, y: Array
) -> None:
    width, number = x.shape[1], x.dtype.type
    start, stop = share(lane, len(x))
    for row in range(start, stop):
        total = squares = number(0)
        for i in range(width):
            total += x[row, i]
        mean = total / number(width)
        for i in range(width):
            squares += (x[row, i] - mean) * (x[row, i] - mean)
        shrink = maths.ONE / np.sqrt(squares / number(width) + number(NORMALISE_EPSILON))
        moments[row, 0], moments[row, 1] = mean, shrink
        for i in range(width):
            y[row, i] = (x[row, i] - mean) * shrink * scale[i] + shift[i]


@kernel
def _normalise_layer_backward(
    lane: Lane, x: Array, scale: Array, moments: Array, dy: Array, dx: Array, dscales: Array,
    dshifts: Array,
) -> None:  # fmt: skip
    width, number = x.shape[1], x.dtype.type
    dscale, dshift = dscales[lane.number], dshifts[lane.number]
    maths.clear(dscale)
    maths.clear(dshift)
    start, stop = share(lane, len(x))
    for row in range(start, stop):
        mean, shrink = moments[row, 0], moments[row, 1]
        level = slant = number(0)
        for i in range(width):
            given, normal = dy[row, i], (x[row, i] - mean) * shrink
            dscale[i] += given * normal
            dshift[i] += given
            level += given * scale[i]
            slant += given * scale[i] * normal
        level, slant = level / number(width), slant / number(width)
        for i in range(width):
            normal = (x[row, i] - mean) * shrink
            dx[row, i] = shrink * (dy[row, i] * scale[i] - level - normal * slant)
