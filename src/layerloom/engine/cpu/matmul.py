"""Matrix products inside kernels, by the BLAS that comes with SciPy."""

from typing import Any

import numba
import numpy as np
import scipy.linalg.cython_blas  # noqa: F401
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import get_cython_function_address
from threadpoolctl import ThreadpoolController

from layerloom.engine.cpu.compiler import helper, intrinsic
from layerloom.engine.ops import Array

for _name in ("sgemm", "dgemm"):
    binding.add_symbol(
        f"layerloom_{_name}", get_cython_function_address("scipy.linalg.cython_blas", _name)
    )

_AS_IT_IS, _TRANSPOSED = b"NT"

BLAS = ThreadpoolController().select(user_api="blas").lib_controllers


# With AVX-512, OpenBLAS multiplies small matrices where they lie, but first repacks larger ones,
# which costs a quarter of the time at our sizes. So there, products are cut into small blocks.
HAS_SMALL_KERNELS = any(
    getattr(library, "architecture", "") in ("SkylakeX", "Cooperlake", "SapphireRapids")
    for library in BLAS
)
_SMALL_PRODUCT = np.array([1_000_000 * HAS_SMALL_KERNELS], np.int64)
binding.add_symbol("layerloom_small_product", _SMALL_PRODUCT.ctypes.data)
BLOCK = 128


@intrinsic
def _small_product(typing: Any) -> Any:
    """Read when the kernel runs, since a cached kernel may meet another BLAS."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, module = "layerloom_small_product", builder.module
        cell = module.globals.get(name) or ir.GlobalVariable(module, ir.IntType(64), name)
        return builder.load(cell)

    return numba.int64(), generate


@intrinsic
def _gemm(typing: Any, arguments: Any) -> Any:
    """Call BLAS's `gemm`, which takes each of its arguments by address."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = ir.IntType(8).as_pointer()
        places = []
        for kind, value in zip(arguments, cgutils.unpack_tuple(builder, values[0]), strict=True):
            if isinstance(kind, numba.types.Array):
                place = context.make_array(kind)(context, builder, value).data
            else:
                place = cgutils.alloca_once_value(builder, value)
            places.append(builder.bitcast(place, address))
        name = "layerloom_sgemm" if arguments[5] == numba.float32 else "layerloom_dgemm"
        kind = ir.FunctionType(ir.VoidType(), [address] * len(places))
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), places)

    return numba.void(arguments), generate


@helper
def _layout(matrix: Array) -> tuple[Any, Any]:
    """Whether a matrix is transposed, as BLAS's letter, and the distance between its rows."""
    down, across = matrix.strides[0] // matrix.itemsize, matrix.strides[1] // matrix.itemsize
    if across == 1 and down >= matrix.shape[1]:
        return np.uint8(_AS_IT_IS), np.int32(down)
    return np.uint8(_TRANSPOSED), np.int32(max(across, matrix.shape[0]))


@helper
def _product(a: Array, b: Array, out: Array, accumulate: bool) -> None:
    (turn_a, gap_a), (turn_b, gap_b), (_, gap_out) = _layout(a), _layout(b), _layout(out)
    rows, columns, inner = np.int32(out.shape[0]), np.int32(out.shape[1]), np.int32(a.shape[1])
    one, keep = out.dtype.type(1), out.dtype.type(1 if accumulate else 0)
    # BLAS stores matrices by column, so it is asked for outᵀ = bᵀ @ aᵀ.
    _gemm((turn_b, turn_a, columns, rows, inner, one, b, gap_b, a, gap_a, keep, out, gap_out))


@helper
def matmul(a: Array, b: Array, out: Array, accumulate: bool) -> None:
    """`out = a @ b`, or `out += a @ b`. `a` and `b` may be slices or transposes."""
    if out.size == 0:
        return
    (rows, inner), columns = a.shape, b.shape[1]
    height, depth, width = rows, inner, columns
    along_rows = b.strides[1] == b.itemsize and b.strides[0] < 1024 * b.itemsize
    if 0 < _small_product() < rows * inner * columns and along_rows:
        depth, width = min(inner, BLOCK), min(columns, BLOCK)
        height = _small_product() // (depth * width) // 12 * 12
    for k in range(0, inner, depth):
        for j in range(0, columns, width):
            for i in range(0, rows, height):
                left, right = a[i : i + height, k : k + depth], b[k : k + depth, j : j + width]
                _product(left, right, out[i : i + height, j : j + width], accumulate or k > 0)
