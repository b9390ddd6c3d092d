"""Fetching each step's rows from the data."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import kernel
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.plan import Plan
from layerloom.engine.ops import Array, Shape


class Store:
    """Samples in their source type, which become `(x - centre) / spread` as they are fetched."""

    def __init__(self, x: Array, centre: float = 0.0, spread: float = 1.0) -> None:
        if x.dtype.char not in "BHifd" or not x.dtype.isnative:
            x = x.astype(np.float32)
        evenly_spaced = x.strides[0] > 0 and x.strides[0] % x.itemsize == 0 and x.flags.aligned
        if not (evenly_spaced and x[:1].flags.c_contiguous):
            x = np.array(x, order="C")
        self.shape: Shape = x.shape[1:]
        self.centre, self.spread = centre, spread
        # Rows are found by their distance apart, so overlapping windows need no copy.
        self.pitch = x.strides[0] // x.itemsize
        length = (len(x) - 1) * self.pitch + x[:1].size
        self.flat = as_strided(x, (length,), (x.itemsize,), writeable=False)


@dataclass(frozen=True)
class Order:
    """Which rows each step takes: `rows[step * batch_size :]`."""

    rows: Array
    batch_size: int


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
