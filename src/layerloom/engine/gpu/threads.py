"""Kernels are Python functions that CuPy compiles. Each is run by thousands of threads at once.

A kernel is launched in one of three ways (see `Plan`): a thread for each number, a warp of threads
for each row, or a block of threads for a few columns. It sees every array flattened. Sums are
always taken in a fixed order, never by atomic additions, so that a seed always gives one result.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import cupy
import numpy as np
from cupyx import jit

from layerloom.engine.ops import Array

Function = TypeVar("Function", bound=Callable[..., Any])

WARP, BLOCK = 32, 256
STRIP = 8
"""A block that sums columns takes this many: as many as the memory delivers in one piece."""
_WHOLE_WARP = 0xFFFFFFFF

cupy.disable_experimental_feature_warning = True  # pyproject.toml holds CuPy to one major version.


# CuPy warns of any decorator that has no "rawkernel" in its name.
def rawkernel(function: Function) -> Function:
    return cast(Function, jit.rawkernel()(function))


def rawkernel_helper(function: Function) -> Function:
    return cast(Function, jit.rawkernel(device=True)(function))


@rawkernel_helper
def thread() -> Any:
    return np.int32(jit.grid(1))


@rawkernel_helper
def place_in_block() -> Any:
    return np.int32(jit.threadIdx.x)


@rawkernel_helper
def split(number: Any, size: Any) -> tuple[Any, Any]:
    """`divmod` for numbers that are not negative, which takes fewer instructions."""
    whole = np.int32(np.uint32(number) // np.uint32(size))
    return whole, number - whole * size


@rawkernel_helper
def zero_for(x: Array) -> Any:
    """A zero of the array's own precision. A variable keeps the type that it is first given."""
    zero = x[0]
    zero = 0
    return zero  # noqa: RET504


@rawkernel_helper
def row_and_first_column() -> tuple[Any, Any]:
    """With a warp for each row: a thread takes every `WARP`th column from its first."""
    row, column = split(place_in_block(), WARP)
    return np.int32(jit.blockIdx.x) * (BLOCK // WARP) + row, column


@rawkernel_helper
def warp_sum(value: Any) -> Any:
    for halving in jit.range(5, unroll=True):
        value += jit.shfl_xor_sync(_WHOLE_WARP, value, 1 << halving, width=WARP)
    return value


@rawkernel_helper
def warp_largest(value: Any) -> Any:
    for halving in jit.range(5, unroll=True):
        value = max(value, jit.shfl_xor_sync(_WHOLE_WARP, value, 1 << halving, width=WARP))
    return value


@rawkernel_helper
def block_sum(value: Any, columns: Any) -> Any:
    """The block's threads stand in rows of `columns`. Each gets the sum of its own column."""
    board = jit.shared_memory(np.float64, BLOCK)
    place = place_in_block()
    jit.syncthreads()  # An earlier sum may still be being read.
    board[place] = value
    half = BLOCK // 2
    while half >= columns:
        jit.syncthreads()
        if place < half:
            board[place] += board[place + half]
        half >>= 1
    jit.syncthreads()
    return board[place % columns]


@rawkernel_helper
def column_and_rows(height: Any, width: Any) -> tuple[Any, Any, Any]:
    """With a block for a few columns: a thread's column, its first row, and the gap to its next."""
    row, column = split(place_in_block(), STRIP)
    column += np.int32(jit.blockIdx.x) * STRIP
    row += np.int32(jit.blockIdx.y) * (BLOCK // STRIP)
    return column, row if column < width else height, np.int32(jit.gridDim.y) * (BLOCK // STRIP)


@rawkernel_helper
def finish_column(value: Any, column: Any, width: Any, sums: Array) -> None:
    """Add up what the block's threads found, into the block's own row of `sums`."""
    total = block_sum(value, STRIP)
    if place_in_block() < STRIP and column < width and sums.size > 0:
        sums[np.int32(jit.blockIdx.y) * width + column] = total
