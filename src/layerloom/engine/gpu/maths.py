"""Arithmetic that kernels share."""

from typing import Any

import cupy
import numpy as np

from layerloom.engine.gpu.threads import WARP, rawkernel_helper, warp_largest, warp_sum, zero_for
from layerloom.engine.ops import CODES, GELU_CUBIC, GELU_SCALE, LEAKY_SLOPE, Array
from layerloom.engine.planning import SEED, STEPS_BEFORE_EPOCH

NONE, RELU, LEAKY_RELU, SIGMOID, TANH, GELU, EXP = CODES.values()


@rawkernel_helper
def sign(x: Any) -> Any:
    return x if x == 0 else cupy.copysign(1, x)


@rawkernel_helper
def sigmoid(x: Any) -> Any:
    return 1 / (1 + cupy.exp(-x))


@rawkernel_helper
def _gelu_gate(x: Any) -> Any:
    return sigmoid(GELU_SCALE * (x + GELU_CUBIC * x * x * x))


@rawkernel_helper
def activated(code: int, x: Any) -> Any:
    if code == RELU:
        return 0 if x < 0 else x
    if code == LEAKY_RELU:
        return LEAKY_SLOPE * x if x < 0 else x
    if code == SIGMOID:
        return sigmoid(x)
    if code == TANH:
        return cupy.tanh(x)
    if code == GELU:
        return x * _gelu_gate(x)
    return cupy.exp(x) if code == EXP else x


@rawkernel_helper
def passed_back(code: int, seen: Any, dy: Any) -> Any:
    """`dy` times the derivative. `seen` is the function's output, or for GELU its input."""
    if code == RELU:
        return dy if seen > 0 else 0
    if code == LEAKY_RELU:
        return dy if seen > 0 else LEAKY_SLOPE * dy
    if code == SIGMOID:
        return dy * seen * (1 - seen)
    if code == TANH:
        return dy * (1 - seen * seen)
    if code == GELU:
        gate = _gelu_gate(seen)
        steepness = GELU_SCALE * (1 + 3 * GELU_CUBIC * seen * seen)
        return dy * (gate + seen * gate * (1 - gate) * steepness)
    return dy * seen if code == EXP else dy


@rawkernel_helper
def with_bias(x: Any, bias: Array, column: int) -> Any:
    return x + bias[column] if bias.size > 0 else x


@rawkernel_helper
def softmax(x: Array, start: int, first: int, width: int, scale: Any, y: Array) -> Any:
    """A warp writes the softmax of `scale · x[start : start + width]`, and returns log Σe^x."""
    top = scale * x[start]
    for i in range(start + first, start + width, WARP):
        top = max(top, scale * x[i])
    top = warp_largest(top)
    total = zero_for(x)
    for i in range(start + first, start + width, WARP):
        total += cupy.exp(scale * x[i] - top)
    total = warp_sum(total)
    for i in range(start + first, start + width, WARP):
        y[i] = cupy.exp(scale * x[i] - top) / total
    return top + cupy.log(total)


@rawkernel_helper
def scramble(number: Any) -> Any:
    """The hash in `cpu/maths.py`, so that a seed drops the same numbers on either device."""
    x = np.uint32(number)
    x = (x ^ (x >> 16)) * np.uint32(0x7FEB352D)
    x = (x ^ (x >> 15)) * np.uint32(0x846CA68B)
    return x ^ (x >> 16)


@rawkernel_helper
def step_key(step: Array, clock: Array, salt: Any) -> Any:
    return scramble(scramble(clock[SEED] + salt) + clock[STEPS_BEFORE_EPOCH] + step[0])
