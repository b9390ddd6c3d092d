"""Running a flat list of kernel calls, many steps at a time, without returning to Python.

A call from Python costs more than a small layer's arithmetic, and needs the interpreter's lock,
which the window needs too. So a call is written down once as a row of machine words, and a
compiled loop makes the calls. Each call is made once for every lane before the next one begins.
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

WORDS = 256
SPINS_BEFORE_HELPING = 200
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


def _change_atomically(operation: str, cell: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = context.make_array(cell)(context, builder, values[0]).data
        return builder.atomic_rmw(operation, place, values[1], "acq_rel")

    return numba.int64(cell, numba.int64), generate


@intrinsic
def _add(typing: Any, cell: Any, amount: Any) -> Any:
    """`cell[0] += amount`, safely among threads."""
    return _change_atomically("add", cell)


@intrinsic
def _raise_to(typing: Any, cell: Any, value: Any) -> Any:
    """`cell[0] = max(cell[0], value)`, safely among threads. It returns what was there before."""
    return _change_atomically("max", cell)


# The threads' notice board has a cache line for each of these, and then one for each lane, which
# holds the latest call at which some thread took that lane on.
_LANES_DONE, _LAST_CALL, _TAKEN = range(3)


@cached
def _run_thread(
    calls: Array, commit: int, first: int, last: int, own: int, board: Array, halt: Array
) -> int:
    """A thread does its own lane of each call, and then any lane whose thread has not turned up.

    So when the system lends a core to another program, training slows but does not stall.
    """
    lanes, made = len(board) - _TAKEN, 0
    for step in range(first, last):
        for index in range(len(calls)):
            row, number, spins = calls[index], own, 0
            made += 1
            while _read(board[_LANES_DONE]) < made * lanes:
                taken = board[_TAKEN + number]
                if _read(taken) < made and _raise_to(taken, made) < made:
                    _call(row, Lane(number, lanes, step))
                    # Deciding this once, in lane 0, makes all threads stop after the same call.
                    if number == 0 and index < commit and _read(halt):
                        board[_LAST_CALL, 0] = made
                    _add(board[_LANES_DONE], 1)
                spins += 1
                if spins > SPINS_BEFORE_HELPING:
                    number = number + 1 if number + 1 < lanes else 0
                if spins > SPINS_BEFORE_YIELDING:
                    _give_way()
            if 0 < board[_LAST_CALL, 0] <= made:
                return step
    return last


@helper
def _call(row: Array, lane: Lane) -> None:
    """Most calls are short, and passing all `WORDS` would take longer than a small kernel."""
    length = row[1]
    if length <= 48:
        _invoke(row, lane, 48)
    elif length <= 96:
        _invoke(row, lane, 96)
    else:
        _invoke(row, lane, WORDS)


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
        calls, board = self._calls, np.zeros((_TAKEN + self.lanes, 8), np.int64)
        commit = len(calls) if self._commit is None else self._commit

        def work(number: int) -> int:
            return _run_thread(calls, commit, first, last, number, board, self.halt)

        return on_lanes(work, self.lanes)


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
