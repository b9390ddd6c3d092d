"""A matrix product that keeps a small tile of its result in the processor's registers.

BLAS first copies both matrices into an order that suits it. For the small products that training is
made of, that takes as long as the arithmetic. Tiles read the matrices where they lie.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from layerloom.engine.cpu.compiler import cached, helper, intrinsic
from layerloom.engine.cpu.vectors import WIDTH
from layerloom.engine.ops import Array

NARROW = WIDTH // 2
"""The narrowest tile, and so the fewest columns that a result may have."""
DEPTH = 128
"""Sums are taken this many terms at a time, so that the rows of `b` in use stay in cache."""
FAR_APART = 512
"""Columns of `a` that lie this many bytes apart crowd each other out of the cache."""
TURNED = 48
"""A transposed matrix is copied the right way round in pieces of this width."""
SQUARE = 8

_WHOLE, _PLACE = ir.IntType(64), ir.IntType(32)


class _Matrix:
    """Writes the instructions that read and write a matrix, `width` columns at a time."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any, width: int) -> None:
        self._builder, self._array = builder, context.make_array(kind)(context, builder, value)
        self.vector = ir.VectorType(context.get_data_type(kind.dtype), width)
        self.rows, self.columns = cgutils.unpack_tuple(builder, self._array.shape)
        self._size = _WHOLE(kind.dtype.bitwidth // 8)

    def _address(self, row: Any, column: Any, across: Any, kind: Any) -> Any:
        builder = self._builder
        down = builder.extract_value(self._array.strides, 0)
        offset = builder.add(builder.mul(row, down), builder.mul(column, across))
        start = builder.bitcast(self._array.data, cgutils.voidptr_t)
        return builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())

    def number(self, row: Any, column: Any) -> Any:
        across = self._builder.extract_value(self._array.strides, 1)
        return self._builder.load(self._address(row, column, across, self.vector.element))

    def read(self, row: Any, left: Any) -> Any:
        return self._builder.load(self._address(row, left, self._size, self.vector), align=1)

    def write(self, row: Any, left: Any, numbers: Any) -> None:
        self._builder.store(numbers, self._address(row, left, self._size, self.vector), align=1)


def _repeated(builder: Any, number: Any, width: int) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, width)(None), number, _PLACE(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_PLACE, width)(None))


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed("<", a, b), a, b)


def _tile(height: int, width: int) -> Callable[..., Any]:
    """A function for kernels that does one tile of `out = a @ b`, or of `out += a @ b`.

    Rows past the end repeat the last one. A tile that would pass the right edge moves left, and
    leaves alone the columns that were done before.
    """

    def typed(typing: Any, a: Any, b: Any, out: Any, top: Any, left: Any, accumulate: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            a, b, out = (
                _Matrix(context, builder, signature.args[i], values[i], width) for i in range(3)
            )
            top, asked, accumulate = values[3:]
            left = _smaller(builder, asked, builder.sub(out.columns, _WHOLE(width)))
            last = builder.sub(out.rows, _WHOLE(1))
            rows = [_smaller(builder, builder.add(top, _WHOLE(i)), last) for i in range(height)]
            sums = [(row, cgutils.alloca_once_value(builder, out.vector(None))) for row in rows]
            with builder.if_then(accumulate):
                for row, total in sums:
                    builder.store(out.read(row, left), total)
            with cgutils.for_range(builder, a.columns) as loop:
                line = b.read(loop.index, left)
                for row, total in sums:
                    term = builder.fmul(_repeated(builder, a.number(row, loop.index), width), line)
                    builder.store(builder.fadd(builder.load(total), term), total)
            with builder.if_then(builder.icmp_signed("<", left, asked), likely=False):
                done = _repeated(builder, builder.trunc(builder.sub(asked, left), _PLACE), width)
                is_old = builder.icmp_signed("<", done.type(list(range(width))), done)
                for row, total in sums:
                    kept = builder.select(is_old, out.read(row, left), builder.load(total))
                    builder.store(kept, total)
            for row, total in sums:
                out.write(row, left, builder.load(total))

        return numba.void(a, b, out, numba.int64, numba.int64, numba.boolean), generate

    return intrinsic(typed)


# With AVX2, six rows of sums fill twelve of the sixteen registers.
_six_rows, _four_rows, _one_row = _tile(6, WIDTH), _tile(4, WIDTH), _tile(1, 4 * WIDTH)
_narrow = _tile(12, NARROW)


@intrinsic
def _turn_square(typing: Any, source: Any, target: Any, top: Any, left: Any) -> Any:
    """Copy `SQUARE` rows and columns of `source` to their place in its transpose."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        source, target = (
            _Matrix(context, builder, signature.args[i], values[i], SQUARE) for i in range(2)
        )
        (top, left), half = values[2:], SQUARE // 2
        lines = [source.read(builder.add(top, _WHOLE(i)), left) for i in range(SQUARE)]
        riffles = [
            ir.VectorType(_PLACE, SQUARE)([side + i // 2 + i % 2 * SQUARE for i in range(SQUARE)])
            for side in (0, half)
        ]
        for _ in range(3):  # Three perfect shuffles of the 64 numbers swap rows for columns.
            pairs = zip(lines[:half], lines[half:], strict=True)
            lines = [builder.shuffle_vector(*pair, riffle) for pair in pairs for riffle in riffles]
        for i, line in enumerate(lines):
            target.write(builder.add(left, _WHOLE(i)), top, line)

    return numba.void(source, target, numba.int64, numba.int64), generate


@intrinsic
def _spare_room(typing: Any, like: Any) -> Any:
    """A matrix on the stack, since kernels cannot allocate."""
    result, shape = like, (DEPTH, DEPTH + WIDTH)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        size = like.dtype.bitwidth // 8
        room = cgutils.alloca_once(builder, context.get_data_type(like.dtype), shape[0] * shape[1])
        room.align = 64
        made, strides = context.make_array(result)(context, builder), (shape[1] * size, size)
        populate_array(made, room, [*map(_WHOLE, shape)], [*map(_WHOLE, strides)], size, None)
        return made._getvalue()

    return result(like), generate


@helper
def turn(source: Array, target: Array) -> None:
    """Copy `source.T` to the top left of `target`. The rows of both must be in one piece."""
    rows, columns = source.shape
    if min(rows, columns) < SQUARE:
        for row in range(rows):
            for column in range(columns):
                target[column, row] = source[row, column]
        return
    for top in range(0, rows, SQUARE):
        for left in range(0, columns, SQUARE):
            _turn_square(source, target, min(top, rows - SQUARE), min(left, columns - SQUARE))


@helper
def _cover(a: Array, b: Array, out: Array, accumulate: bool) -> None:
    """Cover `out` with tiles. The last eight rows go as four and four, which wastes none."""
    (rows, columns), top = out.shape, 0
    if rows == 1 and columns >= 4 * WIDTH:
        for left in range(0, columns, 4 * WIDTH):
            _one_row(a, b, out, 0, left, accumulate)
        return
    over = columns % WIDTH
    wide = columns - over if over <= NARROW or columns < WIDTH else columns
    while top < rows:
        six = rows - top > 8 or 5 <= rows - top <= 6
        for left in range(0, wide, WIDTH):
            if six:
                _six_rows(a, b, out, top, left, accumulate)
            else:
                _four_rows(a, b, out, top, left, accumulate)
        top += 6 if six else 4
    for left in range(wide, columns, NARROW):
        for top in range(0, rows, 12):
            _narrow(a, b, out, top, left, accumulate)


@helper
def _end_of_piece(start: int, most: int, size: int) -> int:
    """No piece is left with less than `WIDTH`."""
    return size if start + most >= size else min(start + most, size - WIDTH)


@partial(cached, no_cpython_wrapper=True)
def tiled_product(a: Array, b: Array, out: Array, accumulate: bool) -> None:
    """As `matmul`, for a result of at least `NARROW` columns."""
    turn_b = b.strides[1] != b.itemsize  # Tiles need the rows of `b` in one piece.
    turn_a = not turn_b and a.strides[1] >= FAR_APART
    size, spare, k = out.shape[1 if turn_b else 0], _spare_room(b), 0
    while k < len(b):
        end, start = _end_of_piece(k, DEPTH, len(b)), 0
        while start < size:
            stop = _end_of_piece(start, TURNED, size) if turn_a or turn_b else size
            left, right, part = a[start:stop, k:end], b[k:end], out[start:stop]
            if turn_b:
                turn(b[k:end, start:stop].T, spare)
                left, right, part = a[:, k:end], spare[: end - k], out[:, start:stop]
            elif turn_a:
                turn(left.T, spare)
                left = spare[:, : end - k]
            _cover(left, right, part, accumulate or k > 0)
            start = stop
        k = end
