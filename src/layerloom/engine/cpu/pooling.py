"""Max and average pooling."""

import numpy as np

from layerloom.engine import ops
from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import helper, kernel
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.plan import Backward, Plan, rule
from layerloom.engine.cpu.stages import Stage
from layerloom.engine.ops import Array, Pair, Shape


def grid(counts: Shape, spacing: Pair, image: Shape) -> Array:
    """Where a grid of pixels lies in a flattened (height, width, channels) image.

    A window's numbers are found by adding one grid, its taps, to another, the windows' corners.
    """
    down = np.arange(counts[0]) * spacing[0] * image[1]
    across = np.arange(counts[1]) * spacing[1]
    return np.asarray((down[:, None] + across).ravel() * image[2], np.uint64)


def pool_places(op: ops.Pool, image: Shape) -> tuple[Array, Array]:
    return grid(op.output_shape(image), op.stride, image), grid(op.size, (1, 1), image)


@rule(ops.Pool)
def pool(plan: Plan, stage: Stage, op: ops.Pool, x: Array) -> tuple[Array, Backward]:
    batch, shape = plan.batch, x.shape
    places = pool_places(op, shape[1:])
    y = plan.array(batch, len(places[0]), shape[3])
    # Which tap won, for each result. An average has no winners.
    winners = plan.array(batch * (op.kind == "max"), *y.shape[1:], dtype=np.int32)
    plan.call(_pool, x.reshape(batch, -1), *places, y, winners)

    def backward(dy: Array) -> tuple[Array]:
        dx = plan.array(*shape)
        dy = dy.reshape(batch, -1, shape[3])
        plan.call(_pool_backward, dy, *places, winners, dx.reshape(batch, -1))
        return (dx,)

    return y.reshape(batch, *stage.last.shape), backward


@helper
def max_pool(image: Array, corners: Array, taps: Array, y: Array, winners: Array) -> None:
    channels = np.uint64(y.shape[1])
    for window in range(len(corners)):
        best, winner = y[window], winners[window]
        for channel in range(channels):
            best[channel] = image[corners[window] + channel]
            winner[channel] = 0
        for tap in range(1, len(taps)):
            place = corners[window] + taps[tap]
            for channel in range(channels):
                value = image[place + channel]
                winner[channel] = max(
                    winner[channel], np.int32(tap if value > best[channel] else 0)
                )
                best[channel] = max(best[channel], value)


@helper
def max_pool_backward(dy: Array, corners: Array, taps: Array, winners: Array, dx: Array) -> None:
    maths.clear(dx)
    channels = np.uint64(dy.shape[1])
    for window in range(len(corners)):
        given, winner = dy[window], winners[window]
        for tap in range(len(taps)):
            place = corners[window] + taps[tap]
            for channel in range(channels):
                won = maths.ONE if winner[channel] == np.int32(tap) else maths.ZERO
                dx[place + channel] += given[channel] * won


@kernel
def _pool(lane: Lane, x: Array, corners: Array, taps: Array, y: Array, winners: Array) -> None:
    start, stop = share(lane, len(x))
    part = y.dtype.type(1 / len(taps))
    for sample in range(start, stop):
        image = x[sample]
        if len(winners):
            max_pool(image, corners, taps, y[sample], winners[sample])
            continue
        maths.clear(y[sample])
        for window in range(len(corners)):
            mean = y[sample, window]
            for tap in taps:
                place = corners[window] + tap
                for channel in range(np.uint64(len(mean))):
                    mean[channel] += image[place + channel] * part


@kernel
def _pool_backward(
    lane: Lane, dy: Array, corners: Array, taps: Array, winners: Array, dx: Array
) -> None:
    start, stop = share(lane, len(dy))
    part = dy.dtype.type(1 / len(taps))
    for sample in range(start, stop):
        image = dx[sample]
        if len(winners):
            max_pool_backward(dy[sample], corners, taps, winners[sample], image)
            continue
        maths.clear(image)
        for window in range(len(corners)):
            given = dy[sample, window]
            for tap in taps:
                place = corners[window] + tap
                for channel in range(np.uint64(len(given))):
                    image[place + channel] += given[channel] * part
