"""Arithmetic that kernels share, in forms that compile to vector instructions.

A loop that is handed one array as both input and output falls back to one number at a time, so the
functions that are needed in place take a single array.
"""

import math
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from layerloom.engine import ops
from layerloom.engine.cpu.compiler import OPTIONS, flat, helper
from layerloom.engine.cpu.lanes import Lane, share, steps_done
from layerloom.engine.cpu.vectors import WIDTH, add_vector, larger
from layerloom.engine.ops import Array
from layerloom.engine.planning import SEED

# A plain 1.0 would turn single precision into double, at half the speed.
ZERO, HALF, ONE, TWO, THREE = np.array([0, 0.5, 1, 2, 3], np.float32)
LEAK = np.float32(ops.LEAKY_SLOPE)
GELU_SCALE, GELU_CUBIC = np.float32(ops.GELU_SCALE), np.float32(ops.GELU_CUBIC)

CHUNK = 4096
"""This many numbers stay in the fastest cache between one loop and the next."""

NONE, RELU, LEAKY_RELU, SIGMOID, TANH, GELU, EXP = ops.CODES.values()


def exp(x: Any) -> Any:
    return math.exp(x)


def _single_exp(x: Any) -> Any:
    """e^x = 2^n · e^r, with n whole and r so small that a short series is exact to 7 digits."""
    single = np.float32
    # The floor keeps later products clear of denormal numbers, which are slow.
    x = single(-60) if x < single(-60) else single(88) if x > single(88) else x
    n = np.rint(x * single(1 / math.log(2)))
    r = x - n * single(math.log(2))
    series = single(1 / 24) + r * (single(1 / 120) + r * single(1 / 720))
    series = ONE + r * (ONE + r * (HALF + r * (single(1 / 6) + r * series)))
    return series * np.int32((np.int32(n) + 127) << 23).view(single)


def _choose_exp(x: Any) -> Any:
    """The C library's exp takes one number at a time; only double precision can afford that."""
    return _single_exp if x == numba.float32 else exp


overload(exp, jit_options={**OPTIONS, "forceinline": True})(_choose_exp)


@helper
def sigmoid(x: Any) -> Any:
    return ONE / (ONE + exp(min(-x, np.float32(60))))


@helper
def tanh(x: Any) -> Any:
    return TWO * sigmoid(TWO * x) - ONE


@helper
def _gelu_gate(x: Any) -> Any:
    return sigmoid(GELU_SCALE * (x + GELU_CUBIC * x * x * x))


@helper
def _function(code: int, x: Any) -> Any:
    if code == RELU:
        return larger(x, ZERO)
    if code == LEAKY_RELU:
        return larger(x, LEAK * x)
    if code == SIGMOID:
        return sigmoid(x)
    if code == TANH:
        return tanh(x)
    if code == GELU:
        return x * _gelu_gate(x)
    return exp(x)


@helper
def _slope(code: int, seen: Any) -> Any:
    """The derivative. `seen` is the function's output, or for GELU its input."""
    if code == NONE:
        return ONE
    if code == RELU:
        return ONE if seen > 0 else ZERO
    if code == LEAKY_RELU:
        return ONE if seen > 0 else LEAK
    if code == SIGMOID:
        return seen * (ONE - seen)
    if code == TANH:
        return ONE - seen * seen
    if code == GELU:
        gate = _gelu_gate(seen)
        steepness = GELU_SCALE * (ONE + THREE * GELU_CUBIC * seen * seen)
        return gate + seen * gate * (ONE - gate) * steepness
    return seen


@helper
def _function_of_all(code: int, x: Array) -> None:
    for i in range(len(x)):
        x[i] = _function(code, x[i])


@helper
def _slope_of_all(code: int, seen: Array, dy: Array, dx: Array) -> None:
    for i in range(len(dy)):
        dx[i] = dy[i] * _slope(code, seen[i])


# Naming the code in each branch gives each function a loop of its own, with no choice inside.
@helper
def activate(code: int, x: Array) -> None:
    if code == RELU:
        _function_of_all(RELU, x)
    elif code == LEAKY_RELU:
        _function_of_all(LEAKY_RELU, x)
    elif code == SIGMOID:
        _function_of_all(SIGMOID, x)
    elif code == TANH:
        _function_of_all(TANH, x)
    elif code == GELU:
        _function_of_all(GELU, x)
    elif code == EXP:
        _function_of_all(EXP, x)


@helper
def activate_backward(code: int, seen: Array, dy: Array, dx: Array) -> None:
    if code == RELU:
        _slope_of_all(RELU, seen, dy, dx)
    elif code == LEAKY_RELU:
        _slope_of_all(LEAKY_RELU, seen, dy, dx)
    elif code == SIGMOID:
        _slope_of_all(SIGMOID, seen, dy, dx)
    elif code == TANH:
        _slope_of_all(TANH, seen, dy, dx)
    elif code == GELU:
        _slope_of_all(GELU, seen, dy, dx)
    elif code == EXP:
        _slope_of_all(EXP, seen, dy, dx)
    else:
        _slope_of_all(NONE, seen, dy, dx)


@helper
def _largest(x: Array) -> Any:
    top = x[0]
    for i in range(len(x)):
        top = larger(top, x[i])
    return top


@helper
def softmax(x: Array) -> Any:
    """Replace one row by its softmax, and return the log of Σe^x."""
    top, total = _largest(x), x.dtype.type(0)
    for i in range(len(x)):
        x[i] = exp(x[i] - top)
        total += x[i]
    each = ONE / total
    for i in range(len(x)):
        x[i] = flush(x[i] * each)
    return top + np.log(total)


@helper
def softmax_backward(y: Array, gradient: Array, scale: Any) -> None:
    """Replace the gradient of one row's softmax by that of its input, times `scale`."""
    agreement = y.dtype.type(0)
    for i in range(len(y)):
        agreement += y[i] * gradient[i]
    for i in range(len(y)):
        gradient[i] = scale * y[i] * (gradient[i] - agreement)


@helper
def clear(x: Array) -> None:
    numbers = flat(x)
    for i in range(len(numbers)):
        numbers[i] = 0


@helper
def copy(x: Array, out: Array) -> None:
    for i in range(len(x)):
        out[i] = x[i]


@helper
def add_run(x: Array, start: int, total: Array, place: int, length: int) -> None:
    """`total[place : place + length] += x[start : start + length]`."""
    done = 0
    while done + WIDTH <= length:
        add_vector(x, start + done, total, place + done)
        done += WIDTH
    if done < length:
        rest, out = x[start + done : start + length], total[place + done :]
        for i in range(len(rest)):
            out[i] += rest[i]


@helper
def add_to(total: Array, x: Array) -> None:
    add_run(x, 0, total, 0, len(x))


@helper
def add_bias(rows: Array, bias: Array) -> None:
    for row in range(len(rows) if len(bias) else 0):
        add_run(bias, 0, flat(rows), row * len(bias), len(bias))


@helper
def add_rows(total: Array, rows: Array) -> None:
    for row in range(len(rows) if len(total) else 0):
        add_run(flat(rows), row * len(total), total, 0, len(total))


@helper
def keep_best(rivals: Array, number: Any, best: Array, winners: Array) -> None:
    """Where a rival is larger it becomes the best, and any `winners` note its rising `number`."""
    for i in range(len(winners)):
        winners[i] = max(winners[i], number if rivals[i] > best[i] else winners.dtype.type(0))
    for i in range(len(best)):
        best[i] = larger(rivals[i], best[i])


@helper
def pool(sums: Array, best: Array, winners: Array) -> None:
    """`sums` holds every pool's first member, then every pool's second, and so on."""
    copy(sums[: len(best)], best)
    clear(winners)
    for member in range(1, len(sums) // len(best)):
        keep_best(sums[member * len(best) :], np.uint8(member), best, winners)


@helper
def pool_backward(dz: Array, winners: Array, dsums: Array) -> None:
    for member in range(len(dsums) // len(dz)):
        out, number = dsums[member * len(dz) :], np.uint8(member)
        for i in range(len(dz)):
            out[i] = dz[i] * (ONE if winners[i] == number else ZERO)


@helper
def add_up(lane: Lane, parts: Array, total: Array) -> None:
    """This lane's share of summing one row per lane."""
    start, stop = share(lane, len(total))
    copy(parts[0, start:stop], total[start:stop])
    for other in range(1, len(parts)):
        add_to(total[start:stop], parts[other, start:stop])


@helper
def scramble(number: Any) -> Any:
    """A 32-bit hash. Random numbers made this way depend on nothing but their seed and place."""
    x = np.uint32(number)
    x = np.uint32(np.uint32(x ^ (x >> np.uint32(16))) * np.uint32(0x7FEB352D))
    x = np.uint32(np.uint32(x ^ (x >> np.uint32(15))) * np.uint32(0x846CA68B))
    return np.uint32(x ^ (x >> np.uint32(16)))


@helper
def step_key(lane: Lane, clock: Array, salt: int) -> Any:
    """A random number for this run, this step, and whichever op the salt stands for."""
    return scramble(scramble(clock[SEED] + salt) + steps_done(lane, clock))


@helper
def flush(x: Any) -> Any:
    """Zero for a number too small to matter. Its products would be denormal, which is slow."""
    return ZERO if abs(x) < np.float32(1e-20) else x
