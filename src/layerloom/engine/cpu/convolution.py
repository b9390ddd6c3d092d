"""Convolution, as a matrix product between the filters and the windows that they see.

Each lane takes one image at a time, and a band of its windows at a time, so that all of it stays in
cache. Max pooling happens there too, and before the bias and the activation, which keep numbers in
order: the full-sized result is never stored.
"""

from math import prod

import numpy as np

from layerloom.engine import ops
from layerloom.engine.cpu import maths, winograd
from layerloom.engine.cpu.compiler import flat, helper, kernel
from layerloom.engine.cpu.dense import transposed
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.matmul import matmul
from layerloom.engine.cpu.plan import Plan, rule
from layerloom.engine.cpu.pooling import grid, pool_places
from layerloom.engine.cpu.vectors import WIDTH, copy_vector
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward
from layerloom.engine.stages import Stage

BAND_NUMBERS = 7000
FEWEST_WINDOWS = 48


@rule(ops.Convolve)
def convolve(plan: Plan, stage: Stage, op: ops.Convolve, x: Array) -> tuple[Array, Backward]:
    if winograd.pays(plan, stage, op):
        return winograd.convolve(plan, stage, op, x)
    batch, height, width, channels = x.shape
    filters, depth = op.weight.shape[3], prod(op.weight.shape[:3])
    weight = plan.value(op.weight).reshape(depth, filters)
    padded = (height + sum(op.padding[0]), width + sum(op.padding[1]), channels)
    margin = (op.padding[0][0] * padded[1] + op.padding[1][0]) * channels
    corners = grid(stage.first.shape, op.stride, padded)
    if stage.pool:
        # All pooling windows' first members, then all their second ones, and so on. Pooling is
        # then a comparison of a few long rows, and places that no pool covers are never computed.
        pools, members = pool_places(stage.pool, (*stage.first.shape[:2], 1))
        corners = corners[(members[:, None] + pools).ravel()]
    # A window is copied in runs of neighbouring numbers: its whole width, unless it is dilated.
    runs_across = op.weight.shape[1] if op.dilation[1] > 1 else 1
    runs = grid((op.weight.shape[0], runs_across), op.dilation, padded)
    band = min(len(corners), max(FEWEST_WINDOWS, BAND_NUMBERS // depth // 12 * 12))

    def scratch() -> tuple[Array, Array, Array]:
        """For each lane: a padded image, a band of windows, and an image's sums before pooling."""
        return (
            plan.per_lane(prod(padded) + WIDTH),
            plan.array(plan.lanes, band + WIDTH, depth),
            plan.array(plan.lanes, len(corners) * bool(stage.pool), filters),
        )

    images = x.reshape(batch, height, -1)
    y = plan.array(batch, prod(stage.last.shape[:2]), filters)
    winners = plan.array(batch * bool(stage.pool and plan.tracing), y[0].size, dtype=np.uint8)
    shared = (images, stage.activation, y, winners, corners, runs, margin, padded[1] * channels)
    plan.call(_convolve, *shared, *scratch(), weight, plan.value(op.bias))

    def backward(dy: Array) -> tuple[Array]:
        dx, dweight = plan.input_gradient(stage, images), plan.gradient(op.weight)
        turned = transposed(plan, weight) if stage.wants_dx else weight[:0]
        dz, dpadded = plan.array(plan.lanes, *y.shape[1:]), plan.per_lane(prod(padded))
        dweights = plan.array(plan.lanes, depth * bool(dweight.size), filters)
        dbiases = plan.per_lane(len(plan.gradient(op.bias)))
        found = (dz, dpadded, dx, dweights, dbiases)
        plan.call(_convolve_backward, *shared, *scratch(), turned, dy.reshape(y.shape), *found)
        plan.add_up(dweights.reshape(plan.lanes, -1), dweight)
        plan.add_up(dbiases, plan.gradient(op.bias))
        return (dx.reshape(-1, *x.shape[1:]),)

    return y.reshape(batch, *stage.last.shape), backward


@helper
def _pad(image: Array, margin: int, pitch: int, padded: Array) -> None:
    for row in range(len(image)):
        maths.copy(image[row], padded[margin + row * pitch :])


@helper
def _collect(padded: Array, corners: Array, runs: Array, windows: Array) -> None:
    """One row of `windows` for each corner.

    Whole vectors are copied. What spills past a run is overwritten by the next run or lands in the
    spare room that both arrays have.
    """
    depth = windows.shape[1]
    length = depth // len(runs)
    for window in range(len(corners)):
        corner, target = corners[window], window * depth
        for run in runs:
            copy_vector(padded, corner + run, windows, target)
            done = WIDTH
            while done < length:
                copy_vector(padded, corner + run + done, windows, target + done)
                done += WIDTH
            target += length


@helper
def _spread(windows: Array, corners: Array, runs: Array, padded: Array) -> None:
    """The reverse: each pixel gets the sum of its entries in all the windows that saw it."""
    depth, numbers = windows.shape[1], flat(windows)
    length = depth // len(runs)
    for run in range(len(runs)):
        for window in range(len(corners)):
            start, place = window * depth + run * length, corners[window] + runs[run]
            maths.add_run(numbers, start, padded, place, length)


@kernel
def _convolve(
    lane: Lane, x: Array, code: int, y: Array, winners: Array, corners: Array, runs: Array,
    margin: int, pitch: int, all_padded: Array, all_windows: Array, all_sums: Array, weight: Array,
    bias: Array,
) -> None:  # fmt: skip
    padded, windows, pooled = all_padded[lane.number], all_windows[lane.number], all_sums.size > 0
    band = len(windows) - WIDTH
    maths.clear(padded)
    start, stop = share(lane, len(x))
    for sample in range(start, stop):
        _pad(x[sample], margin, pitch, padded)
        sums, out = all_sums[lane.number] if pooled else y[sample], flat(y[sample])
        for top in range(0, len(corners), band):
            some = corners[top : top + band]
            _collect(padded, some, runs, windows)
            matmul(windows[: len(some)], weight, sums[top : top + band], False)
        if pooled:
            maths.pool(flat(sums), out, flat(winners[sample : sample + 1]))
        maths.add_bias(y[sample], bias)
        maths.activate(code, out)


@kernel
def _convolve_backward(
    lane: Lane, x: Array, code: int, y: Array, winners: Array, corners: Array, runs: Array,
    margin: int, pitch: int, all_padded: Array, all_windows: Array, all_sums: Array, turned: Array,
    dy: Array, all_dz: Array, all_dpadded: Array, dx: Array, dweights: Array, dbiases: Array,
) -> None:  # fmt: skip
    padded, windows, pooled = all_padded[lane.number], all_windows[lane.number], all_sums.size > 0
    dpadded, band = all_dpadded[lane.number], len(windows) - WIDTH
    dweight, dbias = dweights[lane.number], dbiases[lane.number, : y.shape[2]]
    maths.clear(padded)
    maths.clear(dweight)
    maths.clear(dbias)
    start, stop = share(lane, len(x))
    for sample in range(start, stop):
        dz = dy[sample] if code == maths.NONE else all_dz[lane.number]
        if code != maths.NONE:
            maths.activate_backward(code, flat(y[sample]), flat(dy[sample]), flat(dz))
        maths.add_rows(dbias, dz)
        dsums = all_sums[lane.number] if pooled else dz
        if pooled:
            maths.pool_backward(flat(dz), winners[sample], flat(dsums))
        if len(dweight):
            _pad(x[sample], margin, pitch, padded)
            for top in range(0, len(corners), band):
                some = corners[top : top + band]
                _collect(padded, some, runs, windows)
                matmul(windows[: len(some)].T, dsums[top : top + band], dweight, True)
        if len(dx):
            maths.clear(dpadded)
            for top in range(0, len(corners), band):
                some = corners[top : top + band]
                matmul(dsums[top : top + band], turned, windows[: len(some)], False)
                _spread(windows, some, runs, dpadded)
            for row in range(x.shape[1]):
                left = margin + row * pitch
                maths.copy(dpadded[left : left + x.shape[2]], dx[sample, row])
