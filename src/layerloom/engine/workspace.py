"""The memory that plans work in."""

import weakref
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from layerloom.engine.ops import Array, Shape
from layerloom.engine.weights import aligned_zeros


class Workspace:
    """Lends arrays while a plan is being written.

    When the planning code lets go of an array, no later call of the plan can name it, so its memory
    is lent again. That keeps a step small and in cache. A loan starts with arbitrary contents.
    """

    def __init__(self) -> None:
        self._free: list[Array] = []

    def lend(self, shape: Shape, dtype: DTypeLike) -> Array:
        length = prod(shape) * np.dtype(dtype).itemsize
        fitting = [place for place, block in enumerate(self._free) if len(block) >= length]
        if fitting:
            # The snuggest block, and among equals the one used last, which is still in cache.
            block = self._free.pop(min(fitting[::-1], key=lambda place: len(self._free[place])))
        else:
            block = self._new_block(length)
        loan, receipt = self._loan_of(block, prod(shape), dtype)
        weakref.finalize(receipt, self._free.append, block).atexit = False
        return loan.reshape(shape)

    def _new_block(self, length: int) -> Array:
        return aligned_zeros(length, np.uint8)

    def _loan_of(self, block: Array, size: int, dtype: DTypeLike) -> tuple[Array, object]:
        """An array in the block, and something that dies with the last view of that array."""
        loan = np.frombuffer(block.data, dtype, size)
        return loan, loan
