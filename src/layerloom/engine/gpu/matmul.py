"""Matrix products, by cuBLAS. It is called directly, because CuPy will not capture its calls."""

import ctypes
from ctypes import byref, c_size_t, c_void_p
from functools import cache
from typing import Any

import cupy
import numpy as np
from cuda.pathfinder import load_nvidia_dynamic_lib

from layerloom.engine.gpu.memory import OUT_OF_MEMORY, empty
from layerloom.engine.gpu.plan import Plan, capture_stream
from layerloom.engine.ops import Array

SCRATCH_BYTES = 32 * 2**20
"""What NVIDIA recommends for its largest GPUs. cuBLAS cannot allocate inside a graph."""
_AS_IT_IS, _TRANSPOSED = range(2)
_COULD_NOT_ALLOCATE = 3


class Blas:
    def __init__(self) -> None:
        self._library = ctypes.CDLL(load_nvidia_dynamic_lib("cublas").abs_path)
        self._scratch = empty((SCRATCH_BYTES,), np.uint8)
        self._handle = c_void_p()
        self._check(self._library.cublasCreate_v2(byref(self._handle)))
        self.call("SetStream_v2", c_void_p(capture_stream().ptr))
        self.call("SetWorkspace_v2", c_void_p(self._scratch.data.ptr), c_size_t(SCRATCH_BYTES))

    def call(self, name: str, *arguments: Any) -> None:
        self._check(getattr(self._library, f"cublas{name}")(self._handle, *arguments))

    @staticmethod
    def _check(status: int) -> None:
        if status == _COULD_NOT_ALLOCATE:
            raise cupy.cuda.runtime.CUDARuntimeError(OUT_OF_MEMORY)
        if status:
            raise RuntimeError(f"cuBLAS failed with status {status}")


blas = cache(Blas)


def matmul(plan: Plan, a: Array, b: Array, out: Array, accumulate: bool = False) -> None:
    """`out = a @ b`, or `out += a @ b`. Each may be a slice, or a stack; `a` and `b` transposes."""
    if not out.size:
        return
    letter, number = ("S", ctypes.c_float) if out.itemsize == 4 else ("D", ctypes.c_double)
    (turn_a, gap_a), (turn_b, gap_b), (_, gap_out) = map(_layout, (a, b, out))
    at_a, at_b, at_out = (c_void_p(_address(plan, each)) for each in (a, b, out))
    (rows, columns), inner = out.shape[-2:], a.shape[-1]
    # BLAS stores matrices by column, so it is asked for outᵀ = bᵀ @ aᵀ.
    arguments = (turn_b, turn_a, columns, rows, inner, byref(number(1)), at_b, gap_b, at_a, gap_a)
    result = (byref(number(accumulate)), at_out, gap_out)
    if out.ndim == 2:
        blas().call(f"{letter}gemm_v2", *arguments, *result)
    else:
        blas().call(f"{letter}gemmBatched", *arguments, *result, out.size // (rows * columns))


def _layout(matrix: Array) -> tuple[int, int]:
    """Whether a matrix is transposed, and the distance between its rows as it is stored."""
    height, width = matrix.shape[-2:]
    down, across = (stride // matrix.itemsize for stride in matrix.strides[-2:])
    if across == 1 or width == 1:
        return _AS_IT_IS, down if height > 1 else width
    return _TRANSPOSED, across


def _address(plan: Plan, array: cupy.ndarray) -> int:
    """Where a matrix lies. For a stack, where a list of its matrices' addresses lies."""
    if array.ndim > 2:
        places = np.indices(array.shape[:-2], np.int64).reshape(array.ndim - 2, -1)
        array = plan.table(array.data.ptr + np.array(array.strides[:-2]) @ places)
    return int(array.data.ptr)
