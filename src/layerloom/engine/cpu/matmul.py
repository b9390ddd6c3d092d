"""Matrix products inside kernels: by the BLAS that comes with SciPy, or where quicker by tiles."""

from typing import Any

import numba
import numpy as np
import scipy.linalg.cython_blas  # noqa: F401
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import get_cython_function_address
from threadpoolctl import ThreadpoolController

from layerloom.engine.cpu.compiler import helper, intrinsic, machine_code
from layerloom.engine.cpu.tiles import NARROW, tiled_product
from layerloom.engine.ops import Array

for _name in ("sgemm", "dgemm"):
    binding.add_symbol(
        f"layerloom_{_name}", get_cython_function_address("scipy.linalg.cython_blas", _name)
    )

_AS_IT_IS, _TRANSPOSED = b"NT"

BLAS = ThreadpoolController().select(user_api="blas").lib_controllers

# OpenBLAS repacks both matrices before it multiplies them, except small ones with AVX-512. So with
# that, products are cut into small blocks. On other processors, tiles do all but the largest.
_PROCESSORS = {library.architecture for library in BLAS if library.internal_api == "openblas"}
HAS_SMALL_KERNELS = bool(_PROCESSORS & {"SkylakeX", "Cooperlake", "SapphireRapids"})
TILES_PAY = bool(_PROCESSORS) and not HAS_SMALL_KERNELS
SMALL_PRODUCT, BLOCK = 1_000_000, 128
MANY_ROWS, MANY_WEIGHTS = 128, 65_536

_CHOICES = np.zeros(9, np.int64)
"""At 0, whether to use blocks. At 4 and 8, where the tiles' code for numbers of that size lies."""
binding.add_symbol("layerloom_choices", _CHOICES.ctypes.data)


def choose_method(
    dtype: np.dtype[Any], blocks: bool = HAS_SMALL_KERNELS, tiles: bool = TILES_PAY
) -> None:
    """Kernels call the tiles by address, so those are compiled once, and only where they pay."""
    matrix = numba.types.Array(numba.from_dtype(dtype), 2, "A")
    signature = (matrix, matrix, matrix, numba.boolean)
    _CHOICES[0] = blocks
    _CHOICES[dtype.itemsize] = machine_code(tiled_product, signature) if tiles else 0


@intrinsic
def _choice(typing: Any, place: Any) -> Any:
    """Read when the kernel runs, since a cached kernel may meet another BLAS."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, module = "layerloom_choices", builder.module
        first = module.globals.get(name) or ir.GlobalVariable(module, ir.IntType(64), name)
        return builder.load(builder.gep(first, values))

    return numba.int64(numba.int64), generate


@intrinsic
def _call_at(typing: Any, address: Any, arguments: Any) -> Any:
    """Call a compiled function that returns nothing."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        calls, given = context.call_conv, cgutils.unpack_tuple(builder, values[1])
        kind = calls.get_function_type(numba.void, arguments)
        function = builder.inttoptr(values[0], kind.as_pointer())
        calls.call_function(builder, function, numba.void, arguments, given)

    return numba.void(numba.int64, arguments), generate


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
    tiles = _choice(out.itemsize)
    if tiles and columns >= NARROW and (rows < MANY_ROWS or b.size <= MANY_WEIGHTS):
        _call_at(tiles, (a, b, out, bool(accumulate)))
        return
    height, depth, width = rows, inner, columns
    along_rows = b.strides[1] == b.itemsize and b.strides[0] < 1024 * b.itemsize
    if _choice(0) and rows * inner * columns > SMALL_PRODUCT and along_rows:
        depth, width = min(inner, BLOCK), min(columns, BLOCK)
        height = SMALL_PRODUCT // (depth * width) // 12 * 12
    for k in range(0, inner, depth):
        for j in range(0, columns, width):
            for i in range(0, rows, height):
                left, right = a[i : i + height, k : k + depth], b[k : k + depth, j : j + width]
                _product(left, right, out[i : i + height, j : j + width], accumulate or k > 0)
