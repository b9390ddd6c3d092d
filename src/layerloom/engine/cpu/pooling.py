"""Max and average pooling."""

import numpy as np

from layerloom.engine import ops
from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import flat, kernel
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.plan import Plan, rule
from layerloom.engine.ops import Array, Pair, Shape
from layerloom.engine.planning import Backward
from layerloom.engine.stages import Stage


def grid(counts: Shape, spacing: Pair, image: Shape) -> Array:
    """Where a grid of pixels lies in a flattened (height, width, channels) image.

    A window's numbers are found by adding one grid, its taps, to another, the windows' corners.
    """
    down = np.arange(counts[0]) * spacing[0] * image[1]
    across = np.arange(counts[1]) * spacing[1]
    return np.asarray((down[:, None] + across).ravel() * image[2], np.int64)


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


@kernel
def _pool(lane: Lane, x: Array, corners: Array, taps: Array, y: Array, winners: Array) -> None:
    start, stop = share(lane, len(x))
    for sample in range(start, stop):
        image = x[sample]
        for window in range(len(corners)):
            out = y[sample, window]
            maths.copy(image[corners[window] :][: len(out)], out)
            if len(winners):
                winner = winners[sample, window]
                maths.clear(winner)
                for tap in range(1, len(taps)):
                    maths.keep_best(
                        image[corners[window] + taps[tap] :], np.int32(tap), out, winner
                    )
            else:
                for tap in taps[1:]:
                    maths.add_run(image, corners[window] + tap, out, 0, len(out))
        if not len(winners):
            sums, part = flat(y[sample]), y.dtype.type(1 / len(taps))
            for i in range(len(sums)):
                sums[i] *= part


@kernel
def _pool_backward(
    lane: Lane, dy: Array, corners: Array, taps: Array, winners: Array, dx: Array
) -> None:
    start, stop = share(lane, len(dy))
    for sample in range(start, stop):
        image = dx[sample]
        maths.clear(image)
        for window in range(len(corners)):
            given, corner = dy[sample, window], corners[window]
            if len(winners):
                for channel in range(len(given)):
                    tap = taps[winners[sample, window, channel]]
                    image[corner + tap + channel] += given[channel]
            else:
                for tap in taps:
                    maths.add_run(given, 0, image, corner + tap, len(given))
        if not len(winners):
            part = dy.dtype.type(1 / len(taps))
            for i in range(len(image)):
                image[i] *= part
