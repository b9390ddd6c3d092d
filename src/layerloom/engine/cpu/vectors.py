"""Copying and adding sixteen numbers at once.

The compiler turns long loops into vector instructions by itself. For runs as short as one pixel's
channels, its checks before the loop take longer than the loop, so these spell the instructions out.
"""

from typing import Any

import numba
from llvmlite import ir

from layerloom.engine.cpu.compiler import intrinsic

WIDTH = 16


def _vector_step(source: Any, target: Any, add: bool) -> Any:
    if source.dtype != target.dtype or not source.layout == target.layout == "C":
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(context.get_data_type(source.dtype), WIDTH).as_pointer()
        from_place, to_place = (
            builder.bitcast(
                builder.gep(context.make_array(kind)(context, builder, array).data, [index]), vector
            )
            for kind, array, index in ((source, *values[:2]), (target, *values[2:]))
        )
        numbers = builder.load(from_place, align=1)
        if add:
            numbers = builder.fadd(numbers, builder.load(to_place, align=1))
        builder.store(numbers, to_place, align=1)

    return numba.void(source, numba.int64, target, numba.int64), generate


@intrinsic
def copy_vector(typing: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    """`target[place : place + WIDTH] = source[start : start + WIDTH]`, unchecked."""
    return _vector_step(source, target, add=False)


@intrinsic
def add_vector(typing: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    """`target[place : place + WIDTH] += source[start : start + WIDTH]`, unchecked."""
    return _vector_step(source, target, add=True)


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    """`max(a, b)` with no promise about NaN, which lets a search for the largest use vectors."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        shape = ir.FunctionType(kind, [kind, kind])
        function = builder.module.declare_intrinsic("llvm.maxnum", [kind], shape)
        return builder.call(function, values, fastmath=("nnan", "nsz"))

    return a(a, a), generate
