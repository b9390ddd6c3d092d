"""Compiling the loops with Numba, once, and keeping the result on disk."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba import extending
from numba.np.arrayobj import populate_array

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered to use vector instructions. NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    # Loops never allocate, so they need no reference counting.
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def _cache_folder() -> str:
    """Numba notices changes to a loop's own file only, so the shared files name the folder."""
    shared = ("compiler.py", "lanes.py", "maths.py", "matmul.py", "tiles.py", "vectors.py")
    source = b"".join(Path(__file__).with_name(name).read_bytes() for name in shared)
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("layerloom", appauthor=False)
    return str(Path(root) / f"kernels-{hashlib.sha256(source).hexdigest()[:12]}")


CACHE_FOLDER = _cache_folder()


def cached(function: Function, **options: Any) -> Function:
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = CACHE_FOLDER
    try:
        return cast(Function, numba.njit(cache=True, **OPTIONS, **options)(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def kernel(function: Function) -> Function:
    """A loop that a plan can call. It takes a `Lane`, then contiguous arrays and whole numbers."""
    return cached(function, no_cpython_wrapper=True)


def helper(function: Function) -> Function:
    """A piece of a kernel. It is compiled into each kernel that uses it."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **OPTIONS}
    return cast(Function, numba.njit(**options)(function))


def view_helper(function: Function) -> Function:
    """A helper that returns a view, which without reference counts must be pasted in early."""
    return cast(Function, numba.njit(inline="always")(function))


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """A machine instruction that Python has no word for, spelled with LLVM's builder."""
    return cast(Callable[..., Any], extending.intrinsic(function))


@intrinsic
def flat(typing: Any, array: Any) -> Any:
    """`ravel` for kernels. Numba's own needs reference counts, and its `reshape` is slow."""
    if array.layout != "C":
        return None
    result = array.copy(ndim=1)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = context.make_array(array)(context, builder, values[0])
        made = context.make_array(result)(context, builder)
        populate_array(
            made,
            data=given.data,
            shape=[given.nitems],
            strides=[given.itemsize],
            itemsize=given.itemsize,
            meminfo=None,
        )
        return made._getvalue()

    return result(array), generate


_addresses: dict[tuple[Any, ...], int] = {}


def address_of(function: Any, lane_type: Any, arguments: tuple[Any, ...]) -> int:
    """Where the machine code of a kernel for these arguments lies, compiling it if need be."""
    kinds = tuple((a.dtype, a.ndim) if isinstance(a, np.ndarray) else None for a in arguments)
    if (function, kinds) not in _addresses:
        signature = (
            lane_type,
            *(
                numba.types.Array(numba.from_dtype(kind[0]), kind[1], "C") if kind else numba.int64
                for kind in kinds
            ),
        )
        _addresses[function, kinds] = machine_code(function, signature)
    return _addresses[function, kinds]


@cache
def machine_code(function: Any, signature: tuple[Any, ...]) -> int:
    function.compile(signature)
    compiled = function.overloads[signature]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))
