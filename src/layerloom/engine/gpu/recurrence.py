"""LSTM and GRU. Each step is one matrix product, and then a thread for each sample and unit.

The kernels find a unit's gates at `at`, `at + units`, and so on, and its inputs likewise at `own`.
"""

from typing import Any

import cupy

from layerloom.engine import ops
from layerloom.engine.gpu.dense import weight_gradient
from layerloom.engine.gpu.maths import sigmoid, with_bias
from layerloom.engine.gpu.matmul import matmul
from layerloom.engine.gpu.plan import Plan, rule
from layerloom.engine.gpu.threads import rawkernel, rawkernel_helper, split, thread
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward, rows
from layerloom.engine.stages import Stage


@rule(ops.Recur)
def recur(plan: Plan, stage: Stage, op: ops.Recur, x: Array) -> tuple[Array, Backward]:
    batch, steps, width = shape = x.shape
    units, weight, bias = op.weight.shape[0], plan.value(op.weight), plan.value(op.bias)
    cell, cell_backward = (_lstm, _lstm_backward) if op.cell == "lstm" else (_gru, _gru_backward)
    y, gates = plan.array(batch, steps, units), plan.array(steps, batch, width)
    # Each begins with the state before the first step. A GRU keeps what it recalled in `c`.
    h, c = plan.zeros(steps + 1, batch, units), plan.zeros(steps + 1, batch, units)

    def at(step: int) -> tuple[Any, ...]:
        return batch * units, units, steps, step, gates[step], h[step:], c[step:]

    for step in range(steps):
        matmul(plan, h[step], weight, gates[step])
        plan.for_each(cell, *at(step), x, bias, y)

    def backward(dy: Array) -> tuple[Array]:
        dx, dsums = plan.array(*shape), plan.array(*gates.shape)
        dh, dc = plan.zeros(batch, units), plan.zeros(batch, units)
        for step in reversed(range(steps)):
            plan.for_each(cell_backward, *at(step), dy, dh, dc, dsums[step], dx)
            matmul(plan, dsums[step], weight.T, dh, accumulate=True)
        weight_gradient(plan, rows(h[:-1]), rows(dsums), plan.gradient(op.weight))
        plan.add_up(rows(dsums), plan.gradient(op.bias))
        return (dx,)

    return y, backward


@rawkernel_helper
def _places(i: int, units: int, steps: int, step: int, gates: int) -> tuple[Any, Any, Any, Any]:
    """A thread's unit, and its first place in this step's gates, in x, and in y."""
    sample, unit = split(i, units)
    row = sample * steps + step
    return unit, sample * gates * units + unit, row * gates * units + unit, row * units + unit


@rawkernel
def _lstm(
    count: int, units: int, steps: int, step: int, gates: Array, h: Array, c: Array, x: Array,
    bias: Array, y: Array,
) -> None:  # fmt: skip
    """`gates` arrives holding the state's projection."""
    i = thread()
    if i < count:
        unit, at, own, result = _places(i, units, steps, step, 4)
        for gate in range(0, 4 * units, units):
            total = with_bias(gates[at + gate], bias, unit + gate) + x[own + gate]
            gates[at + gate] = cupy.tanh(total) if gate == 2 * units else sigmoid(total)
        memory = gates[at + units] * c[i] + gates[at] * gates[at + 2 * units]
        shown = gates[at + 3 * units] * cupy.tanh(memory)
        c[count + i], h[count + i], y[result] = memory, shown, shown


@rawkernel
def _lstm_backward(
    count: int, units: int, steps: int, step: int, gates: Array, h: Array, c: Array, dy: Array,
    dh: Array, dc: Array, dsums: Array, dx: Array,
) -> None:  # fmt: skip
    i = thread()
    if i < count:
        _, at, own, result = _places(i, units, steps, step, 4)
        admit, keep = gates[at], gates[at + units]
        candidate, show = gates[at + 2 * units], gates[at + 3 * units]
        dshown, squashed = dh[i] + dy[result], cupy.tanh(c[count + i])
        dmemory = dc[i] + dshown * show * (1 - squashed * squashed)
        dsums[at] = dmemory * candidate * admit * (1 - admit)
        dsums[at + units] = dmemory * c[i] * keep * (1 - keep)
        dsums[at + 2 * units] = dmemory * admit * (1 - candidate * candidate)
        dsums[at + 3 * units] = dshown * squashed * show * (1 - show)
        for gate in range(0, 4 * units, units):
            dx[own + gate] = dsums[at + gate]
        dc[i], dh[i] = dmemory * keep, 0  # The old h reaches the new one only through the sums.


@rawkernel
def _gru(
    count: int, units: int, steps: int, step: int, gates: Array, h: Array, c: Array, x: Array,
    bias: Array, y: Array,
) -> None:  # fmt: skip
    i = thread()
    if i < count:
        unit, at, own, result = _places(i, units, steps, step, 3)
        reset = sigmoid(with_bias(gates[at], bias, unit) + x[own])
        update = sigmoid(with_bias(gates[at + units], bias, unit + units) + x[own + units])
        recalled = with_bias(gates[at + 2 * units], bias, unit + 2 * units)
        candidate = cupy.tanh(x[own + 2 * units] + reset * recalled)
        shown = update * h[i] + (1 - update) * candidate
        gates[at], gates[at + units], gates[at + 2 * units] = reset, update, candidate
        c[count + i], h[count + i], y[result] = recalled, shown, shown


@rawkernel
def _gru_backward(
    count: int, units: int, steps: int, step: int, gates: Array, h: Array, c: Array, dy: Array,
    dh: Array, dc: Array, dsums: Array, dx: Array,
) -> None:  # fmt: skip
    i = thread()
    if i < count:
        _, at, own, result = _places(i, units, steps, step, 3)
        reset, update, candidate = gates[at], gates[at + units], gates[at + 2 * units]
        dshown = dh[i] + dy[result]
        dfresh = dshown * (1 - update) * (1 - candidate * candidate)
        dreset = dfresh * c[count + i] * reset * (1 - reset)
        dupdate = dshown * (h[i] - candidate) * update * (1 - update)
        dx[own], dx[own + units], dx[own + 2 * units] = dreset, dupdate, dfresh
        dsums[at], dsums[at + units], dsums[at + 2 * units] = dreset, dupdate, dfresh * reset
        dh[i] = dshown * update
