"""Tables of which pixels a sliding window sees. With them, kernels need no geometry."""

import numpy as np

from layerloom.engine.ops import Array, Pair, Shape

NOTHING = -1


def pixels_seen(
    image: Shape,
    result: Shape,
    size: Shape,
    stride: Pair,
    dilation: Pair = (1, 1),
    padding: tuple[Pair, Pair] = ((0, 0), (0, 0)),
) -> Array:
    """A row for each window, holding the pixel in each of its slots, or `NOTHING` for padding."""
    down, across = (
        np.arange(result[axis])[:, None] * stride[axis]
        + np.arange(size[axis]) * dilation[axis]
        - padding[axis][0]
        for axis in (0, 1)
    )
    down, across = down[:, None, :, None], across[None, :, None, :]
    inside = (down >= 0) & (down < image[0]) & (across >= 0) & (across < image[1])
    pixels = np.where(inside, down * image[1] + across, NOTHING)
    return pixels.reshape(result[0] * result[1], -1).astype(np.int32)


def slots_holding(seen: Array, image: Shape) -> Array:
    """The reverse: a row for each pixel, holding its places in `seen`, and then `NOTHING`."""
    pixels = seen.ravel()
    slots = np.argsort(pixels, kind="stable")[np.count_nonzero(pixels == NOTHING) :]
    owners = pixels[slots]
    ranks = np.arange(len(slots)) - np.searchsorted(owners, owners)
    table = np.full((image[0] * image[1], ranks.max(initial=0) + 1), NOTHING, np.int32)
    table[owners, ranks] = slots
    return table
