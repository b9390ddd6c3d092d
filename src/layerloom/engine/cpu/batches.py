"""Fetching each step's rows from the data."""

import numpy as np

from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import kernel
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.plan import Plan
from layerloom.engine.device import Order, Store
from layerloom.engine.ops import Array


def fetch(plan: Plan, store: Store, order: Order, whole_numbers: bool = False) -> Array:
    out = plan.array(plan.batch, *store.shape, dtype=np.int32 if whole_numbers else None)
    scaling = plan.constants(store.centre, 1 / store.spread)
    rows = (order.rows, order.batch_size)
    plan.call(_fetch, store.flat, store.pitch, *rows, scaling, out.reshape(plan.batch, -1))
    return out


@kernel
def _fetch(
    lane: Lane, flat: Array, pitch: int, rows: Array, batch_size: int, scaling: Array, out: Array
) -> None:
    centre, scale, number = scaling[0], scaling[1], scaling.dtype.type
    start, stop = share(lane, len(out))
    for place in range(start, stop):
        sample = flat[rows[lane.step * batch_size + place] * pitch :]
        for i in range(out.shape[1]):
            out[place, i] = (number(sample[i]) - centre) * scale


def augment(plan: Plan, images: Array, flip: bool, shift: int) -> Array:
    """Mirror and move each picture at random. The edge pixels fill the gap."""
    out = plan.array(*images.shape)
    shape = (*images.shape[:2], -1)
    given = (images.shape[3], plan.state.clock, flip, shift)
    plan.call(_augment, images.reshape(shape), *given, out.reshape(shape))
    return out


@kernel
def _augment(
    lane: Lane, x: Array, channels: int, clock: Array, flip: int, shift: int, out: Array
) -> None:
    height, width = x.shape[1], x.shape[2] // channels
    key = maths.step_key(lane, clock, 0)
    start, stop = share(lane, len(x))
    for sample in range(start, stop):
        dice = int(np.int64(maths.scramble(key + sample)))
        mirrored = flip and dice & 1
        down = (dice >> 1 & 0x7FFF) % (2 * shift + 1) - shift
        across = (dice >> 16) % (2 * shift + 1) - shift
        for row in range(height):
            source, target = x[sample, min(max(row + down, 0), height - 1)], out[sample, row]
            for channel in range(channels):
                for column in range(width):
                    taken = (width - 1 - column if mirrored else column) + across
                    taken = min(max(taken, 0), width - 1)
                    target[column * channels + channel] = source[taken * channels + channel]
