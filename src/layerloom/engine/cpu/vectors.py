"""Working on sixteen numbers at once.

The compiler turns long loops into vector instructions by itself. For runs as short as one pixel's
channels, its checks before the loop take longer than the loop, so these spell the instructions out.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils

from layerloom.engine.cpu.compiler import intrinsic
from layerloom.engine.ops import Array

WIDTH = 16
_FEATURES = numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten()
REGISTER = WIDTH if "+avx512f" in _FEATURES else WIDTH // 2
"""Code that holds many vectors at once takes them at this width, so that they stay in registers."""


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
    """`max(a, b)`, or NaN if either is.

    With Python's `max`, a search for the largest takes one number at a time, and `b = max(a, b)`
    becomes a masked write, which AMD's AVX2 does several times slower than a plain one.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        shape = ir.FunctionType(kind, [kind, kind])
        function = builder.module.declare_intrinsic("llvm.maximum", [kind], shape)
        return builder.call(function, values, fastmath=("nsz",))

    return a(a, a), generate


def sandwich(matrix: Array) -> Callable[..., Any]:
    """A function for kernels that sets `target = matrix @ source @ matrix.T`, for each channel.

    It takes `(source, place, target, place, channels)`, with at least `WIDTH` channels. A place is
    the index of a small grid's first number, and the distances between its rows and its columns.
    """

    def typed(typing: Any, source: Any, start: Any, target: Any, end: Any, channels: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            vector, whole = (
                ir.VectorType(context.get_data_type(source.dtype), REGISTER),
                ir.IntType(64),
            )

            def cell(kind: Any, array: Any, place: Any, channel: Any, row: int, column: int) -> Any:
                first, down, across = cgutils.unpack_tuple(builder, place)
                offsets = [builder.mul(down, whole(row)), builder.mul(across, whole(column))]
                index = reduce(builder.add, [first, channel, *offsets])
                data = context.make_array(kind)(context, builder, array).data
                return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())

            def mix(shares: Array, items: Sequence[Any]) -> Any:
                pairs = zip(shares.astype(float).tolist(), items, strict=True)
                terms = [builder.fmul(item, vector([s] * REGISTER)) for s, item in pairs if s]
                return reduce(builder.fadd, terms)

            with cgutils.for_range_slice(builder, whole(0), values[4], whole(REGISTER)) as (run, _):
                # The last vector overlaps the one before it, and so stays inside the channels.
                last = builder.sub(values[4], whole(REGISTER))
                channel = builder.select(builder.icmp_signed("<", run, last), run, last)
                sides = range(matrix.shape[1])
                columns = [
                    [
                        builder.load(cell(source, values[0], values[1], channel, i, j), align=1)
                        for i in sides
                    ]
                    for j in sides
                ]
                for i, left in enumerate(matrix):
                    row = [mix(left, column) for column in columns]
                    for j, right in enumerate(matrix):
                        builder.store(
                            mix(right, row),
                            cell(target, values[2], values[3], channel, i, j),
                            align=1,
                        )

        place = numba.types.UniTuple(numba.int64, 3)
        return numba.void(source, place, target, place, numba.int64), generate

    return intrinsic(typed)
