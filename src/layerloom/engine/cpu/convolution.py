"""Convolution, as a matrix product between the filters and the windows they see.

Each lane takes a few images at a time, so that their windows stay in cache. Max pooling happens
there too, and before the bias and the activation, which keep numbers in order: the full-sized
result is never stored.
"""

from math import prod

import numpy as np

from layerloom.engine import ops
from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import flat, helper, kernel
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.matmul import matmul
from layerloom.engine.cpu.plan import Backward, Plan, rule
from layerloom.engine.cpu.pooling import grid, max_pool, max_pool_backward, pool_places
from layerloom.engine.cpu.stages import Stage
from layerloom.engine.ops import Array

TILE_NUMBERS = 64 * 1024
SHORTEST_RUN = 16


@rule(ops.Convolve)
def convolve(plan: Plan, stage: Stage, op: ops.Convolve, x: Array) -> tuple[Array, Backward]:
    batch, height, width, channels = x.shape
    filters, depth = op.weight.shape[3], prod(op.weight.shape[:3])
    weight = plan.value(op.weight).reshape(depth, filters)
    padded = (height + sum(op.padding[0]), width + sum(op.padding[1]), channels)
    corners = grid(stage.first.shape, op.stride, padded)
    taps = grid(op.weight.shape, op.dilation, padded)
    taps = (taps[:, None] + np.arange(channels, dtype=np.uint64)).ravel()
    # Neighbouring numbers of a window are copied in runs, where those are long enough to pay.
    run = channels * op.weight.shape[1] if op.dilation[1] == 1 else channels
    run = run if run >= SHORTEST_RUN else 1
    margin = (op.padding[0][0] * padded[1] + op.padding[1][0]) * channels
    windows = (corners, taps[::run].copy(), run, margin, padded[1] * channels)
    pooling = pool_places(stage.pool, stage.first.shape) if stage.pool else (corners[:0],) * 2
    tile = max(1, min(batch // plan.lanes, TILE_NUMBERS // (len(corners) * (depth + filters))))

    def scratch() -> tuple[Array, Array, Array]:
        """For each lane: a padded image, a tile's windows, and its sums before pooling."""
        places = tile * len(corners)
        return (
            plan.per_lane(prod(padded)),
            plan.array(plan.lanes, places, depth),
            plan.array(plan.lanes, places * bool(stage.pool), filters),
        )

    images = x.reshape(batch, height, -1)
    y = plan.array(batch, prod(stage.last.shape[:2]), filters)
    winners = plan.array(batch * bool(stage.pool), *y.shape[1:], dtype=np.int32)
    shared = (images, weight, stage.activation, y, winners, tile, *windows, *pooling)
    plan.call(_convolve, *shared, *scratch(), plan.value(op.bias))

    def backward(dy: Array) -> tuple[Array]:
        dx = plan.input_gradient(stage, images)
        dz = plan.array(plan.lanes, tile * y.shape[1], filters)
        dweights = plan.array(plan.lanes, depth * bool(plan.gradient(op.weight).size), filters)
        dbiases = plan.per_lane(filters)
        found = (dy.reshape(y.shape), dz, dx, dweights, dbiases)
        plan.call(_convolve_backward, *shared, *scratch(), *found)
        plan.add_up(dweights.reshape(plan.lanes, -1), plan.gradient(op.weight))
        plan.add_up(dbiases, plan.gradient(op.bias))
        return (dx.reshape(-1, *x.shape[1:]),)

    return y.reshape(batch, *stage.last.shape), backward


@helper
def _collect_windows(
    images: Array, corners: Array, taps: Array, run: int, margin: int, pitch: int, padded: Array,
    windows: Array,
) -> None:  # fmt: skip
    """One row of `windows` for each place that a filter visits in each image."""
    maths.clear(padded)
    length = np.uint64(run)
    for sample in range(len(images)):
        for row in range(images.shape[1]):
            maths.copy(images[sample, row], padded[margin + row * pitch :])
        for place in range(len(corners)):
            window, corner = windows[sample * len(corners) + place], corners[place]
            if run == 1:
                for tap in range(len(taps)):
                    window[tap] = padded[corner + taps[tap]]
                continue
            for tap in range(np.uint64(len(taps))):
                source, target = corner + taps[tap], tap * length
                for i in range(length):
                    window[target + i] = padded[source + i]


@helper
def _spread_windows(
    images: Array, corners: Array, taps: Array, run: int, margin: int, pitch: int, padded: Array,
    windows: Array,
) -> None:  # fmt: skip
    """The reverse: each pixel gets the sum of its entries in all the windows that saw it."""
    length = np.uint64(run)
    for sample in range(len(images)):
        maths.clear(padded)
        for place in range(len(corners)):
            window, corner = windows[sample * len(corners) + place], corners[place]
            for tap in range(np.uint64(len(taps))):
                target, source = corner + taps[tap], tap * length
                for i in range(length):
                    padded[target + i] += window[source + i]
        for row in range(images.shape[1]):
            left = margin + row * pitch
            maths.copy(padded[left : left + images.shape[2]], images[sample, row])


@kernel
def _convolve(
    lane: Lane, x: Array, weight: Array, code: int, y: Array, winners: Array, tile: int,
    corners: Array, taps: Array, run: int, margin: int, pitch: int, pool_corners: Array,
    pool_taps: Array, all_padded: Array, all_windows: Array, all_sums: Array, bias: Array,
) -> None:  # fmt: skip
    first, last = share(lane, len(x))
    places, filters, padded = len(corners), weight.shape[1], all_padded[lane.number]
    for start in range(first, last, tile):
        count = min(tile, last - start)
        windows = all_windows[lane.number, : count * places]
        _collect_windows(
            x[start : start + count], corners, taps, run, margin, pitch, padded, windows
        )
        out = y[start : start + count].reshape(-1, filters)
        sums = all_sums[lane.number, : count * places] if len(winners) else out
        matmul(windows, weight, sums, False)
        for i in range(count if len(winners) else 0):
            image = flat(sums[i * places : (i + 1) * places])
            max_pool(image, pool_corners, pool_taps, y[start + i], winners[start + i])
        maths.add_bias(out, bias)
        numbers = flat(out)
        maths.activate(code, numbers, numbers)


@kernel
def _convolve_backward(
    lane: Lane, x: Array, weight: Array, code: int, y: Array, winners: Array, tile: int,
    corners: Array, taps: Array, run: int, margin: int, pitch: int, pool_corners: Array,
    pool_taps: Array, all_padded: Array, all_windows: Array, all_sums: Array, dy: Array,
    all_dz: Array, dx: Array, dweights: Array, dbiases: Array,
) -> None:  # fmt: skip
    first, last = share(lane, len(x))
    places, results, padded = len(corners), y.shape[1], all_padded[lane.number]
    dweight, dbias = dweights[lane.number], dbiases[lane.number, : weight.shape[1]]
    maths.clear(dweight)
    maths.clear(dbias)
    for start in range(first, last, tile):
        count = min(tile, last - start)
        stop = start + count
        dz = all_dz[lane.number, : count * results]
        maths.activate_backward(code, flat(y[start:stop]), flat(dy[start:stop]), flat(dz))
        maths.add_rows(dbias, dz)
        dsums = all_sums[lane.number, : count * places] if len(winners) else dz
        for i in range(count if len(winners) else 0):
            given, image = dz[i * results : (i + 1) * results], dsums[i * places : (i + 1) * places]
            max_pool_backward(given, pool_corners, pool_taps, winners[start + i], flat(image))
        windows = all_windows[lane.number, : count * places]
        if len(dweight):
            _collect_windows(x[start:stop], corners, taps, run, margin, pitch, padded, windows)
            matmul(windows.T, dsums, dweight, True)
        if len(dx):
            matmul(dsums, weight.T, windows, False)
            _spread_windows(dx[start:stop], corners, taps, run, margin, pitch, padded, windows)
