"""Arrays on the GPU, and what the user is told when it fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import cast

import cupy
import numpy as np
from numpy.typing import DTypeLike

from layerloom.engine.device import USE_THE_CPU
from layerloom.engine.ops import Array, Shape
from layerloom.engine.workspace import Workspace
from layerloom.errors import Refusal

MOST_NUMBERS = 2**31 - 2**24
"""In one result. Kernels count in 32 bits, and a loop's counter runs a little past its end."""
OUT_OF_MEMORY = 2
"""The status with which CUDA reports it."""


@contextmanager
def failures_explained() -> Iterator[None]:
    failures = (cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError)
    try:
        yield
    except (cupy.cuda.memory.OutOfMemoryError, *failures) as error:
        if getattr(error, "status", OUT_OF_MEMORY) != OUT_OF_MEMORY:
            raise Refusal(f"The GPU failed ({error}). Restart Layerloom, {USE_THE_CPU}.") from error
        raise Refusal(
            "The GPU has too little free memory for this network and its data. "
            f"Lower the batch size, close other programs that use the GPU, {USE_THE_CPU}."
        ) from error


def empty(shape: Shape, dtype: DTypeLike) -> cupy.ndarray:
    """Not from CuPy's pool, which would keep the GPU's memory for as long as the window is open."""
    memory = cupy.cuda.Memory(max(1, prod(shape) * np.dtype(dtype).itemsize))
    return cupy.ndarray(shape, dtype, cupy.cuda.MemoryPointer(memory, 0))


@failures_explained()
def put(array: Array) -> Array:
    there: Array = empty(array.shape, array.dtype)
    write(there, array)
    return there


@failures_explained()
def write(there: cupy.ndarray, array: Array) -> None:
    there.set(np.ascontiguousarray(array, there.dtype))


@failures_explained()
def get(there: cupy.ndarray) -> Array:
    return cast(Array, there.get())


class _Receipt:
    pass


class GpuWorkspace(Workspace):
    def _new_block(self, length: int) -> Array:
        return cast(Array, empty((length,), np.uint8))

    def _loan_of(self, block: cupy.ndarray, size: int, dtype: DTypeLike) -> tuple[Array, object]:
        if size > MOST_NUMBERS:
            raise Refusal(
                f"A layer's result for one batch has {size:,} numbers, and on a GPU the most is "
                f"{MOST_NUMBERS:,}. Lower the batch size."
            )
        receipt = _Receipt()
        memory = cupy.cuda.UnownedMemory(block.data.ptr, len(block), receipt, block.device.id)
        return cupy.ndarray((size,), dtype, cupy.cuda.MemoryPointer(memory, 0)), receipt
