"""Fetching each step's rows from the data, which stays on the GPU in its source type."""

import numpy as np

from layerloom.engine.device import Order, Store
from layerloom.engine.gpu.maths import scramble, step_key
from layerloom.engine.gpu.plan import Plan
from layerloom.engine.gpu.threads import rawkernel, split, thread
from layerloom.engine.ops import Array


def fetch(plan: Plan, store: Store, order: Order, whole_numbers: bool = False) -> Array:
    out = plan.array(plan.batch, *store.shape, dtype=np.int32 if whole_numbers else None)
    scaling = (
        (np.int32(0), np.int32(1)) if whole_numbers else (float(store.centre), 1 / store.spread)
    )
    given = (store.flat, store.pitch, order.rows, order.batch_size, plan.step)
    plan.for_each(_fetch, out.size, out.size // plan.batch, *given, *scaling, out)
    return out


@rawkernel
def _fetch(
    count: int, size: int, flat: Array, pitch: int, rows: Array, batch_size: int, step: Array,
    centre: float, scale: float, out: Array,
) -> None:  # fmt: skip
    i = thread()
    if i < count:
        place, column = split(i, size)
        out[i] = (flat[rows[step[0] * batch_size + place] * pitch + column] - centre) * scale


def augment(plan: Plan, images: Array, flip: bool, shift: int) -> Array:
    """Mirror and move each picture at random, just as `cpu/batches.py` does."""
    out = plan.array(*images.shape)
    given = (*images.shape[1:], images, plan.step, plan.state.clock, flip, shift)
    plan.for_each(_augment, out.size, *given, out)
    return out


@rawkernel
def _augment(
    count: int, height: int, width: int, channels: int, x: Array, step: Array, clock: Array,
    flip: int, shift: int, out: Array,
) -> None:  # fmt: skip
    i = thread()
    if i < count:
        pixel, channel = split(i, channels)
        line, column = split(pixel, width)
        sample, row = split(line, height)
        dice = scramble(step_key(step, clock, 0) + np.uint32(sample))
        if flip and dice & 1:
            column = width - 1 - column
        row += np.int32(dice >> 1 & 0x7FFF) % (2 * shift + 1) - shift
        column += np.int32(dice >> 16) % (2 * shift + 1) - shift
        line = sample * height + min(max(row, 0), height - 1)
        out[i] = x[(line * width + min(max(column, 0), width - 1)) * channels + channel]
