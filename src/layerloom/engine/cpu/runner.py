"""Running a flat list of kernel calls, many steps at a time, without returning to Python.

A call from Python costs more than a small layer's arithmetic, and needs the interpreter's lock,
which the window needs too. So a call is written down once as a row of machine words, and a
compiled loop makes the calls. Every thread makes every call, and waits for the others after it.
"""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir

from layerloom.engine.cpu.compiler import address_of, cached, helper, intrinsic
from layerloom.engine.cpu.lanes import Lane
from layerloom.engine.cpu.threads import on_lanes
from layerloom.engine.ops import Array

WORDS = 192
NEVER = 2**62
SPINS_BEFORE_YIELDING = 2000
_LANE_TYPE = numba.typeof(Lane(0, 1, 0))

if sys.platform == "win32":
    _yield_function = ctypes.windll.kernel32.SwitchToThread
else:
    _yield_function = ctypes.CDLL(None).sched_yield
binding.add_symbol("layerloom_yield", ctypes.cast(_yield_function, ctypes.c_void_p).value)
_give_way = numba.types.ExternalFunction("layerloom_yield", numba.int32())


@intrinsic
def _invoke(typing: Any, row: Any, lane: Any, words: Any) -> Any:
    """Call the kernel at `row[0]` with the lane and then the first `words` of `row[2:]`.

    Numba passes an array as its fields, one word each, after two pointers for the result and for
    an exception. A kernel ignores the words beyond its own.
    """
    if not isinstance(words, numba.types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        word = ir.IntType(64)
        start = context.make_array(row)(context, builder, values[0]).data
        cells = [builder.load(builder.gep(start, [word(i)])) for i in range(words.literal_value)]
        with builder.goto_entry_block():
            unused = builder.alloca(word)
        arguments = [unused, unused, *(builder.extract_value(values[1], i) for i in range(3))]
        arguments += cells[2:]
        kind = ir.FunctionType(ir.IntType(32), [argument.type for argument in arguments])
        builder.call(builder.inttoptr(cells[0], kind.as_pointer()), arguments)

    return numba.void(row, lane, words), generate


@intrinsic
def _read(typing: Any, cell: Any) -> Any:
    """`cell[0]`, as other threads have left it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(
            context.make_array(cell)(context, builder, values[0]).data, "acquire", 8
        )

    return numba.int64(cell), generate


@intrinsic
def _count_up(typing: Any, cell: Any) -> Any:
    """`cell[0] += 1`, safely among threads."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = context.make_array(cell)(context, builder, values[0]).data
        builder.atomic_rmw("add", place, ir.IntType(64)(1), "acq_rel")

    return numba.void(cell), generate


@helper
def _wait_for_all(arrivals: Array, expected: int) -> None:
    _count_up(arrivals)
    spins = 0
    while _read(arrivals) < expected:
        spins += 1
        if spins > SPINS_BEFORE_YIELDING:
            _give_way()


@cached
def _run_lane(
    calls: Array, commit: int, first: int, last: int, number: int, total: int, meeting: Array,
    halt: Array,
) -> int:  # fmt: skip
    arrivals, halt_after = meeting[:1], meeting[8:]
    made = 0
    for step in range(first, last):
        lane = Lane(number, total, step)
        for index in range(len(calls)):
            row = calls[index]
            if row[1] <= 48:
                _invoke(row, lane, 48)
            elif row[1] <= 96:
                _invoke(row, lane, 96)
            else:
                _invoke(row, lane, WORDS)
            made += 1
            # One lane decides, so that all stop after the same call.
            if number == 0 and index < commit and _read(halt):
                halt_after[0] = made
            if total > 1:
                _wait_for_all(arrivals, made * total)
            if halt_after[0] <= made:
                return step
    return last


_MEETING = np.array([0] * 8 + [NEVER] * 8, np.int64)
"""How many lanes have arrived, and a cache line further on, the call after which to stop."""


class Program:
    """Kernel calls bound to their arrays."""

    def __init__(self, lanes: int, halt: Array) -> None:
        self.lanes = lanes
        self.halt = halt
        """Set `halt[0]` from any thread to abandon the step at the next call."""
        self._rows: list[list[int]] = []
        self._memory: list[object] = []
        self._commit: int | None = None
        self._calls: Array | None = None

    def call(self, function: Callable[..., None], *arguments: Array | int) -> None:
        row = [address_of(function, _LANE_TYPE, arguments), 0]
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                assert argument.flags.c_contiguous
                row += [0, 0, argument.size, argument.itemsize, argument.ctypes.data]
                row += [*argument.shape, *_contiguous_strides(argument)]
                self._memory.append(_memory_behind(argument))
            else:
                row.append(int(argument))
        row[1] = len(row)
        assert len(row) <= WORDS
        self._rows.append(row + [0] * (WORDS - len(row)))

    def commit(self) -> None:
        """The calls from here on change the weights, so a step that gets here is completed."""
        self._commit = len(self._rows)

    def run(self, first: int = 0, last: int = 1) -> int:
        """Run steps from `first` up to `last`, and return the first that was not completed."""
        if self._calls is None:
            self._calls = np.array(self._rows, np.int64).reshape(-1, WORDS)
        calls, meeting = self._calls, _MEETING.copy()
        commit = len(calls) if self._commit is None else self._commit

        def work(number: int) -> int:
            return _run_lane(calls, commit, first, last, number, self.lanes, meeting, self.halt)

        def abandon() -> None:
            meeting[8], meeting[0] = 0, NEVER

        return on_lanes(work, self.lanes, abandon)


def _contiguous_strides(array: Array) -> list[int]:
    """NumPy may report any stride for a side of length one."""
    strides = [array.itemsize]
    for side in array.shape[:0:-1]:
        strides.insert(0, strides[0] * side)
    return strides


def _memory_behind(array: Array) -> object:
    """What keeps an array's bytes alive. Holding a workspace's loan itself would never end it."""
    root = array.base if isinstance(array.base, np.ndarray) else array
    return root.base if isinstance(root.base, memoryview) else root
