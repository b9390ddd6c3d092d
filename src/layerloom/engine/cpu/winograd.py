"""3×3 convolution with fewer multiplications, by Winograd's method.

A 2×2 tile of results takes 36 multiplications directly, but only 16 after the filter `g` and the
4×4 patch `d` that it sees have been transformed by small fixed matrices:

    tile = Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A

Summed over channels, each of those 16 becomes a matrix product. The transforms repay their cost
only with many channels and filters. A tile is also just what 2×2 max pooling looks at, so that is
done while the tile is in cache.
"""

from math import prod

import numpy as np

from layerloom.engine import ops
from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import flat, helper, kernel
from layerloom.engine.cpu.dense import transposed
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.matmul import matmul
from layerloom.engine.cpu.plan import Plan
from layerloom.engine.cpu.pooling import grid
from layerloom.engine.cpu.vectors import WIDTH, sandwich
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward, rows
from layerloom.engine.stages import Stage

B = np.array([[1, 0, 0, 0], [0, 1, -1, 1], [-1, 1, 1, 0], [0, 0, 0, -1]])
G = np.array([[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]])
A = np.array([[1, 0], [1, 1], [1, -1], [0, -1]])
_from_patch, _from_filter, _to_tile = sandwich(B.T), sandwich(G), sandwich(A.T)
# A gradient goes back by the transposes.
_to_patch, _to_filter, _from_tile = sandwich(B), sandwich(G.T), sandwich(A)

BAND = 96
"""About this many tiles are transformed and multiplied together."""
FEWEST_PLACES = 16
FEWEST_PLACES_IN_A_BATCH = 400
"""Fewer results for each filter would not repay transforming the filters."""


def pays(plan: Plan, stage: Stage, op: ops.Convolve) -> bool:
    plain = op.weight.shape[:2] == (3, 3) and op.stride == op.dilation == (1, 1)
    even_padding = op.padding in (((0, 0), (0, 0)), ((1, 1), (1, 1)))
    pools_tiles = not stage.pool or stage.pool.size == stage.pool.stride == (2, 2)
    wide = min(op.weight.shape[2:]) >= WIDTH
    places = prod(stage.first.shape[:2])
    large = places >= FEWEST_PLACES and plan.batch * places >= FEWEST_PLACES_IN_A_BATCH
    return plain and even_padding and pools_tiles and wide and large


def convolve(plan: Plan, stage: Stage, op: ops.Convolve, x: Array) -> tuple[Array, Backward]:
    batch, height, width, channels = x.shape
    weight, margin, filters = plan.value(op.weight), op.padding[0][0], op.weight.shape[3]
    down, across = (side if stage.pool else (side + 1) // 2 for side in stage.last.shape[:2])
    tiles = down * across
    padded = (max(height + 2 * margin, 2 * down + 2), max(width + 2 * margin, 2 * across + 2))
    # Small images go several at a time, one below the other, to fill a band.
    group = max(1, min(round(BAND / tiles), batch // plan.lanes))
    band = -(-group * tiles // max(1, round(group * tiles / BAND)))

    def for_group(places: Array, image_size: int) -> Array:
        return np.ravel(np.arange(group)[:, None] * image_size + places)

    corners = for_group(grid((down, across), (2, 2), (*padded, channels)), prod(padded) * channels)
    # Where each tile lies in the sums, and how far apart its rows and its columns are there.
    if stage.pool:
        spots, gaps = np.arange(tiles) * filters, (2 * tiles * filters, tiles * filters)
    else:
        spots = grid((down, across), (2, 2), (2 * down, 2 * across, filters))
        gaps = (2 * across * filters, filters)

    def scratch() -> tuple[Array, ...]:
        """For each lane: padded images, a band of patches and one of tiles, and images of sums."""
        # One row more keeps the 16 planes from falling on the same places in the cache.
        shapes = [(group, *padded, channels), (16, band + 1, channels), (16, band + 1, filters)]
        shapes.append((group, 2 * down, 2 * across, filters))
        return tuple(plan.array(plan.lanes, *shape) for shape in shapes)

    def transformed(taps: Array, turned: bool, *shape: int) -> Array:
        out = plan.array(16, *shape)
        plan.call(_transform_filters, taps.ravel(), turned, out)
        return out

    y = plan.array(batch, *stage.last.shape)
    winners = plan.array(batch * bool(stage.pool and plan.tracing), y[0].size, dtype=np.uint8)
    places = (margin, corners, for_group(spots, 4 * tiles * filters), *gaps)
    shared = (x, stage.activation, bool(stage.pool), y, winners, *places)
    forward = transformed(weight, False, channels, filters)
    plan.call(_convolve, *shared, *scratch(), forward, plan.value(op.bias))

    def backward(dy: Array) -> tuple[Array]:
        dx, dweight = plan.input_gradient(stage, x), plan.gradient(op.weight)
        turned = plan.array(0, filters, channels)
        if stage.wants_dx:
            turned = transformed(transposed(plan, rows(weight)), True, filters, channels)
        dpadded = plan.array(plan.lanes, group * stage.wants_dx, *padded, channels)
        dz, dpatch = plan.per_lane(y[0].size), plan.per_lane(16 * channels)
        parts = plan.array(plan.lanes, 16 * bool(dweight.size), channels, filters)
        dbiases = plan.per_lane(len(plan.gradient(op.bias)))
        found = (dz, dpatch, dpadded, dx, parts, dbiases)
        plan.call(_convolve_backward, *shared, *scratch(), turned, dy, *found)
        plan.add_up(dbiases, plan.gradient(op.bias))
        if dweight.size:
            total = plan.array(16, channels, filters)
            plan.add_up(parts.reshape(plan.lanes, -1), total)
            plan.call(_untransform_filters, total, dweight.ravel())
        return (dx,)

    return y, backward


@kernel
def _transform_filters(lane: Lane, taps: Array, turned: int, out: Array) -> None:
    """`taps` is (3, 3, rows, columns), or if `turned` (rows, 3, 3, columns)."""
    _, height, columns = out.shape
    plane = height * columns
    start, stop = share(lane, height)
    for row in range(start, stop):
        first, step = (9 * row * columns, columns) if turned else (row * columns, plane)
        _from_filter(taps, (first, 3 * step, step), out, (row * columns, 4 * plane, plane), columns)


@kernel
def _untransform_filters(lane: Lane, gradient: Array, out: Array) -> None:
    _, height, columns = gradient.shape
    plane = height * columns
    start, stop = share(lane, height)
    for first in range(start * columns, stop * columns, columns):
        _to_filter(gradient, (first, 4 * plane, plane), out, (first, 3 * plane, plane), columns)


@helper
def _pad(image: Array, margin: int, padded: Array) -> None:
    for row in range(len(image)):
        maths.copy(flat(image[row]), flat(padded[margin + row, margin:]))


@helper
def _in_band(band: Array, tile: int) -> tuple[int, int, int]:
    plane = band.shape[1] * band.shape[2]
    return tile * band.shape[2], 4 * plane, plane


@helper
def _transform_patches(padded: Array, corners: Array, patches: Array) -> None:
    width, channels = padded.shape[2:]
    for i in range(len(corners)):
        place = (corners[i], width * channels, channels)
        _from_patch(padded, place, patches, _in_band(patches, i), channels)


@helper
def _spread_patches(patches: Array, corners: Array, patch: Array, padded: Array) -> None:
    """The reverse. Patches overlap, so each pixel gets a sum."""
    width, channels = padded.shape[2:]
    run = 4 * channels
    for i in range(len(corners)):
        _to_patch(patches, _in_band(patches, i), patch, (0, run, channels), channels)
        for row in range(4):
            maths.add_run(patch, row * run, flat(padded), corners[i] + row * width * channels, run)


@kernel
def _convolve(
    lane: Lane, x: Array, code: int, pooled: int, y: Array, winners: Array, margin: int,
    corners: Array, spots: Array, down: int, across: int, all_padded: Array, all_patches: Array,
    all_tiles: Array, all_sums: Array, filters: Array, bias: Array,
) -> None:  # fmt: skip
    padded, patches = all_padded[lane.number], all_patches[lane.number]
    tiles, sums = all_tiles[lane.number], all_sums[lane.number]
    group, band = len(padded), tiles.shape[1] - 1
    maths.clear(padded)
    start, stop = share(lane, len(x))
    for first in range(start, stop, group):
        images = min(group, stop - first)
        for n in range(images):
            _pad(x[first + n], margin, padded[n])
        used = len(corners) // group * images
        for top in range(0, used, band):
            count = min(band, used - top)
            _transform_patches(padded, corners[top : top + count], patches)
            for plane in range(16):
                matmul(patches[plane, :count], filters[plane], tiles[plane, :count], False)
            for i in range(count):
                _to_tile(
                    tiles, _in_band(tiles, i), sums, (spots[top + i], down, across), y.shape[3]
                )
        for n in range(images):
            sample = first + n
            if pooled:
                maths.pool(flat(sums[n]), flat(y[sample]), flat(winners[sample : sample + 1]))
            for row in range(y.shape[1]):
                out = flat(y[sample, row])
                if not pooled:
                    maths.copy(flat(sums[n, row, : y.shape[2]]), out)
                maths.add_bias(y[sample, row], bias)
                maths.activate(code, out)


@kernel
def _convolve_backward(
    lane: Lane, x: Array, code: int, pooled: int, y: Array, winners: Array, margin: int,
    corners: Array, spots: Array, down: int, across: int, all_padded: Array, all_patches: Array,
    all_tiles: Array, all_sums: Array, turned: Array, dy: Array, all_dz: Array, dpatches: Array,
    all_dpadded: Array, dx: Array, parts: Array, dbiases: Array,
) -> None:  # fmt: skip
    padded, patches = all_padded[lane.number], all_patches[lane.number]
    tiles, dsums, dpadded = all_tiles[lane.number], all_sums[lane.number], all_dpadded[lane.number]
    group, band, filters = len(padded), tiles.shape[1] - 1, y.shape[3]
    dz, line = all_dz[lane.number, : y[0].size], y.shape[2] * filters
    total, dbias = parts[lane.number], dbiases[lane.number, :filters]
    for each in (flat(padded), flat(dsums), flat(total), dbias):
        maths.clear(each)
    start, stop = share(lane, len(x))
    for first in range(start, stop, group):
        images = min(group, stop - first)
        for n in range(images):
            sample = first + n
            _pad(x[sample], margin, padded[n])
            for row in range(y.shape[1]):
                out = dz[row * line : (row + 1) * line] if pooled else flat(dsums[n, row])[:line]
                maths.activate_backward(code, flat(y[sample, row]), flat(dy[sample, row]), out)
                for left in range(0, line, filters):
                    maths.add_run(out, left, dbias, 0, len(dbias))
            if pooled:
                maths.pool_backward(dz, winners[sample], flat(dsums[n]))
        maths.clear(dpadded)
        used = len(corners) // group * images
        for top in range(0, used, band):
            count = min(band, used - top)
            some = corners[top : top + count]
            for i in range(count):
                _from_tile(
                    dsums, (spots[top + i], down, across), tiles, _in_band(tiles, i), filters
                )
            if len(total):
                _transform_patches(padded, some, patches)
                for plane in range(16):
                    matmul(patches[plane, :count].T, tiles[plane, :count], total[plane], True)
            if len(dx):
                for plane in range(16):
                    matmul(tiles[plane, :count], turned[plane], patches[plane, :count], False)
                _spread_patches(patches, some, dpatches[lane.number], dpadded)
        for n in range(images if len(dx) else 0):
            for row in range(x.shape[1]):
                inside = dpadded[n, margin + row, margin : margin + x.shape[2]]
                maths.copy(flat(inside), flat(dx[first + n, row]))
