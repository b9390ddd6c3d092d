"""Convolution, as a matrix product between the filters and the windows that they see.

Max pooling comes before the bias and the activation, which keep numbers in order, so that those two
have fewer numbers to touch.
"""

from layerloom.engine import ops
from layerloom.engine.gpu.dense import bias_and_activation, weight_gradient
from layerloom.engine.gpu.matmul import matmul
from layerloom.engine.gpu.plan import Plan, rule
from layerloom.engine.gpu.pooling import pool
from layerloom.engine.gpu.threads import rawkernel, split, thread, zero_for
from layerloom.engine.gpu.windows import NOTHING, pixels_seen, slots_holding
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward, rows
from layerloom.engine.stages import Stage

MOST_WINDOW_NUMBERS = 32_000_000
"""A larger batch goes a few images at a time, and its windows are not kept for the gradient."""


@rule(ops.Convolve)
def convolve(plan: Plan, stage: Stage, op: ops.Convolve, x: Array) -> tuple[Array, Backward]:
    y, back_to_images = _sums(plan, stage, op, x)
    back_through_pool = None
    if stage.pool:
        y, back_through_pool = pool(plan, stage, stage.pool, y)
    back_to_sums = bias_and_activation(plan, op.bias, stage.activation, y)

    def backward(dy: Array) -> tuple[Array]:
        (dz,) = back_to_sums(dy)
        if back_through_pool:
            (dz,) = back_through_pool(dz)
        (dx,) = back_to_images(dz)
        return (dx,)

    return y, backward


def _sums(plan: Plan, stage: Stage, op: ops.Convolve, x: Array) -> tuple[Array, Backward]:
    image, weight = x.shape[1:], rows(plan.value(op.weight))
    seen = pixels_seen(
        image, stage.first.shape, op.weight.shape, op.stride, op.dilation, op.padding
    )
    sizes, table = (image[0] * image[1], image[2], seen.size), plan.table(seen)
    at_once = max(1, MOST_WINDOW_NUMBERS // (seen.size * image[2]))
    groups = [slice(start, start + at_once) for start in range(0, plan.batch, at_once)]

    def collect(images: Array) -> Array:
        windows = plan.array(len(images) * len(seen), len(weight))
        plan.for_each(_collect, windows.size, *sizes, table, images, windows)
        return windows

    kept = collect(x) if len(groups) == 1 else None
    y = plan.array(plan.batch, *stage.first.shape)
    for group in groups:
        matmul(plan, collect(x[group]) if kept is None else kept, weight, rows(y[group]))

    def backward(dy: Array) -> tuple[Array]:
        dweight, dx = plan.gradient(op.weight), plan.input_gradient(stage, x)
        if kept is not None:
            weight_gradient(plan, kept, rows(dy), dweight)
        elif dweight.size:
            parts = plan.array(len(groups), *dweight.shape)
            for group, part in zip(groups, parts, strict=True):
                weight_gradient(plan, collect(x[group]), rows(dy[group]), part)
            plan.add_up(parts, dweight)
        if stage.wants_dx:
            slots = plan.table(slots_holding(seen, image))
            for group in groups:
                spread(rows(dy[group]), slots, dx[group])
        return (dx,)

    def spread(dsums: Array, slots: Array, dimages: Array) -> None:
        dwindows = plan.array(len(dsums), len(weight))
        matmul(plan, dsums, weight.T, dwindows)
        plan.for_each(_spread, dimages.size, *sizes, slots.shape[1], slots, dwindows, dimages)

    return y, backward


@rawkernel
def _collect(
    count: int, pixels: int, channels: int, length: int, seen: Array, x: Array, windows: Array
) -> None:
    i = thread()
    if i < count:
        place, channel = split(i, channels)
        sample, slot = split(place, length)
        pixel = seen[slot]
        windows[i] = 0 if pixel == NOTHING else x[(sample * pixels + pixel) * channels + channel]


@rawkernel
def _spread(
    count: int, pixels: int, channels: int, length: int, most: int, slots: Array, dwindows: Array,
    dx: Array,
) -> None:  # fmt: skip
    """Each pixel gets the sum of its entries in all the windows that saw it."""
    i = thread()
    if i < count:
        place, channel = split(i, channels)
        sample, pixel = split(place, pixels)
        total = zero_for(dwindows)
        for entry in range(pixel * most, (pixel + 1) * most):
            slot = slots[entry]
            if slot != NOTHING:
                total += dwindows[(sample * length + slot) * channels + channel]
        dx[i] = total
