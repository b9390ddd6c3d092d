"""Max and average pooling."""

import numpy as np

from layerloom.engine import ops
from layerloom.engine.gpu.plan import Plan, rule
from layerloom.engine.gpu.threads import rawkernel, split, thread, zero_for
from layerloom.engine.gpu.windows import NOTHING, pixels_seen, slots_holding
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward
from layerloom.engine.stages import Stage


@rule(ops.Pool)
def pool(plan: Plan, stage: Stage, op: ops.Pool, x: Array) -> tuple[Array, Backward]:
    shape, image = x.shape, x.shape[1:]
    seen = pixels_seen(image, op.output_shape(image), op.size, op.stride)
    y = plan.array(plan.batch, *op.output_shape(image))
    # Which slot won, for each result. An average has no winners.
    winners = plan.array(y.size * (op.kind == "max"), dtype=np.int32)
    sizes = (image[0] * image[1], image[2], *seen.shape)
    plan.for_each(_pool, y.size, *sizes, plan.table(seen), x, winners, y)

    def backward(dy: Array) -> tuple[Array]:
        dx, slots = plan.array(*shape), plan.table(slots_holding(seen, image))
        plan.for_each(_pool_backward, dx.size, *sizes, slots.shape[1], slots, dy, winners, dx)
        return (dx,)

    return y, backward


@rawkernel
def _pool(
    count: int, pixels: int, channels: int, windows: int, taps: int, seen: Array, x: Array,
    winners: Array, y: Array,
) -> None:  # fmt: skip
    i = thread()
    if i < count:
        place, channel = split(i, channels)
        sample, window = split(place, windows)
        start, winner = sample * pixels * channels + channel, window * taps
        found = x[start + seen[winner] * channels]
        for slot in range(window * taps + 1, (window + 1) * taps):
            rival = x[start + seen[slot] * channels]
            if winners.size == 0:
                found += rival
            elif rival > found:
                found, winner = rival, slot
        if winners.size == 0:
            y[i] = found / taps
        else:
            y[i], winners[i] = found, winner


@rawkernel
def _pool_backward(
    count: int, pixels: int, channels: int, windows: int, taps: int, most: int, slots: Array,
    dy: Array, winners: Array, dx: Array,
) -> None:  # fmt: skip
    i = thread()
    if i < count:
        place, channel = split(i, channels)
        sample, pixel = split(place, pixels)
        total = zero_for(dy)
        for entry in range(pixel * most, (pixel + 1) * most):
            slot = slots[entry]
            if slot != NOTHING:
                result = (sample * windows + split(slot, taps)[0]) * channels + channel
                if winners.size == 0:
                    total += dy[result] / taps
                elif winners[result] == slot:
                    total += dy[result]
        dx[i] = total
