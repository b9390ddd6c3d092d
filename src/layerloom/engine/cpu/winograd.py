"""3×3 convolution with fewer multiplications, by Winograd's method.

A 2×2 tile of results takes 36 multiplications directly, but only 16 after the filter `g` and the
4×4 patch `d` that it sees have been transformed by small fixed matrices:

    tile = Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A

Summed over channels, each of those 16 becomes a matrix product. The transforms repay their cost
only with many channels and filters.
"""

import numpy as np

from layerloom.engine import ops
from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import flat, helper, kernel
from layerloom.engine.cpu.dense import transposed
from layerloom.engine.cpu.elementwise import through_activation
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.matmul import matmul
from layerloom.engine.cpu.plan import Plan
from layerloom.engine.cpu.vectors import WIDTH, sandwich
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward
from layerloom.engine.stages import Stage

B = np.array([[1, 0, 0, 0], [0, 1, -1, 1], [-1, 1, 1, 0], [0, 0, 0, -1]])
G = np.array([[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]])
A = np.array([[1, 0], [1, 1], [1, -1], [0, -1]])
_from_patch, _from_filter, _to_tile = sandwich(B.T), sandwich(G), sandwich(A.T)
_to_filter, _from_tile = sandwich(G.T), sandwich(A)  # A gradient goes back by the transpose.

BAND = 48
"""Tiles that are transformed and multiplied together."""
FEWEST_TILES = 12


def pays(plan: Plan, stage: Stage, op: ops.Convolve) -> bool:
    plain = op.weight.shape[:2] == (3, 3) and op.stride == op.dilation == (1, 1)
    even_padding = op.padding in (((0, 0), (0, 0)), ((1, 1), (1, 1)))
    wide = min(op.weight.shape[2:]) >= WIDTH
    large = stage.first.shape[0] * stage.first.shape[1] >= 4 * FEWEST_TILES
    # A few samples would not repay transforming the filters, and pooling has its own short cut.
    return plain and even_padding and wide and large and plan.batch >= 4 and not stage.pool


def convolve(plan: Plan, stage: Stage, op: ops.Convolve, x: Array) -> tuple[Array, Backward]:
    channels, filters = op.weight.shape[2:]
    weight, margin = plan.value(op.weight), op.padding[0][0]

    def scratch(image: Array, like: Array) -> tuple[Array, Array]:
        """For each lane: the image padded to give whole tiles of `like`, and a transformed band."""
        height, width = (side + side % 2 + 2 for side in like.shape[1:3])
        # One row more keeps the 16 planes from falling on the same places in the cache.
        band = plan.array(plan.lanes, 16, BAND + 1, image.shape[3])
        return plan.array(plan.lanes, height, width, image.shape[3]), band

    def apply(taps: Array, turn: bool, image: Array, out: Array, *how: Array | int) -> None:
        transformed = plan.array(16, image.shape[3], out.shape[3])
        plan.call(_transform_filters, taps.ravel(), turn, transformed)
        plan.call(
            _convolve, image, transformed, *how, *scratch(image, out), *scratch(out, out), out
        )

    y = plan.array(plan.batch, *stage.last.shape)
    apply(weight, False, x, y, margin, plan.value(op.bias), stage.activation)

    def backward(dy: Array) -> tuple[Array]:
        dz = through_activation(plan, stage.activation, y, dy)
        if len(dweight := plan.gradient(op.weight)):
            parts, total = (
                plan.array(plan.lanes, 16, channels, filters),
                plan.array(16, channels, filters),
            )
            dbiases = plan.per_lane(len(plan.gradient(op.bias)))
            plan.call(
                _filter_gradient, x, dz, margin, *scratch(x, y), *scratch(y, y), parts, dbiases
            )
            plan.add_up(parts.reshape(plan.lanes, -1), total)
            plan.add_up(dbiases, plan.gradient(op.bias))
            plan.call(_untransform_filters, total, dweight.ravel())
        dx = plan.input_gradient(stage, x)
        if stage.wants_dx:  # That gradient is a convolution too, with the filters turned round.
            turned = transposed(plan, weight.reshape(-1, filters))
            apply(turned, True, dz, dx, 2 - margin, plan.nothing, maths.NONE)
        return (dx,)

    return y, backward


@kernel
def _transform_filters(lane: Lane, taps: Array, turn: int, out: Array) -> None:
    """`taps` is (3, 3, rows, columns), or with `turn` (rows, 3, 3, columns) read backwards."""
    _, rows, columns = out.shape
    plane = rows * columns
    start, stop = share(lane, rows)
    for row in range(start, stop):
        first, step = ((9 * row + 8) * columns, -columns) if turn else (row * columns, plane)
        _from_filter(taps, (first, 3 * step, step), out, (row * columns, 4 * plane, plane), columns)


@kernel
def _untransform_filters(lane: Lane, gradient: Array, out: Array) -> None:
    _, rows, columns = gradient.shape
    plane = rows * columns
    start, stop = share(lane, rows)
    for first in range(start * columns, stop * columns, columns):
        _to_filter(gradient, (first, 4 * plane, plane), out, (first, 3 * plane, plane), columns)


@helper
def _pad(image: Array, margin: int, padded: Array) -> None:
    for row in range(len(image)):
        maths.copy(flat(image[row]), flat(padded[margin + row, margin:]))


@helper
def _count_tiles(padded: Array) -> int:
    return int((padded.shape[0] // 2 - 1) * (padded.shape[1] // 2 - 1))


@helper
def _in_image(padded: Array, tile: int) -> tuple[int, int, int]:
    """Where a tile starts, and how far apart its rows and its columns are."""
    _, width, channels = padded.shape
    down, across = divmod(np.uint32(tile), np.uint32(width // 2 - 1))
    return 2 * (np.int64(down) * width + np.int64(across)) * channels, width * channels, channels


@helper
def _in_band(band: Array, tile: int) -> tuple[int, int, int]:
    plane = band.shape[1] * band.shape[2]
    return tile * band.shape[2], 4 * plane, plane


@kernel
def _convolve(
    lane: Lane, x: Array, filters: Array, margin: int, bias: Array, code: int, all_padded: Array,
    all_patches: Array, all_results: Array, all_tiles: Array, y: Array,
) -> None:  # fmt: skip
    padded, patches = all_padded[lane.number], all_patches[lane.number]
    results, tiles = all_results[lane.number], all_tiles[lane.number]
    maths.clear(padded)
    start, stop = share(lane, len(x))
    for sample in range(start, stop):
        _pad(x[sample], margin, padded)
        for first in range(0, _count_tiles(padded), BAND):
            count = min(BAND, _count_tiles(padded) - first)
            for i in range(count):
                _from_patch(
                    padded, _in_image(padded, first + i), patches, _in_band(patches, i), x.shape[3]
                )
            for plane in range(16):
                matmul(patches[plane, :count], filters[plane], tiles[plane, :count], False)
            for i in range(count):
                _to_tile(
                    tiles, _in_band(tiles, i), results, _in_image(results, first + i), y.shape[3]
                )
        for row in range(y.shape[1]):
            out = flat(y[sample, row])
            maths.copy(flat(results[row, : y.shape[2]]), out)
            maths.add_bias(y[sample, row], bias)
            maths.activate(code, out)


@kernel
def _filter_gradient(
    lane: Lane, x: Array, dz: Array, margin: int, all_padded: Array, all_patches: Array,
    all_given: Array, all_tiles: Array, parts: Array, dbiases: Array,
) -> None:  # fmt: skip
    padded, patches = all_padded[lane.number], all_patches[lane.number]
    given, tiles = all_given[lane.number], all_tiles[lane.number]
    total, dbias = parts[lane.number], dbiases[lane.number, : dz.shape[3]]
    for each in (flat(padded), flat(given), flat(total), dbias):
        maths.clear(each)
    start, stop = share(lane, len(x))
    for sample in range(start, stop):
        _pad(x[sample], margin, padded)
        _pad(dz[sample], 0, given)
        for row in range(dz.shape[1]):
            maths.add_rows(dbias, dz[sample, row])
        for first in range(0, _count_tiles(padded), BAND):
            count = min(BAND, _count_tiles(padded) - first)
            for i in range(count):
                _from_patch(
                    padded, _in_image(padded, first + i), patches, _in_band(patches, i), x.shape[3]
                )
                _from_tile(
                    given, _in_image(given, first + i), tiles, _in_band(tiles, i), dz.shape[3]
                )
            for plane in range(16):
                matmul(patches[plane, :count].T, tiles[plane, :count], total[plane], True)
