"""LSTM and GRU. Each lane takes its own samples through all the steps, and then back."""

from layerloom.engine import ops
from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import flat, helper, kernel, view_helper
from layerloom.engine.cpu.dense import transposed
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.maths import ONE, sigmoid, tanh
from layerloom.engine.cpu.matmul import matmul
from layerloom.engine.cpu.plan import Plan, rule
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward, rows
from layerloom.engine.stages import Stage

KEPT = 6
"""Rows of `units` numbers that a cell keeps from each step, for its gradient."""


@rule(ops.Recur)
def recur(plan: Plan, stage: Stage, op: ops.Recur, x: Array) -> tuple[Array, Backward]:
    batch, steps, width = shape = x.shape
    units, is_lstm, weight = op.weight.shape[0], op.cell == "lstm", plan.value(op.weight)
    y = plan.array(batch, steps, units)
    # With no gradient to find, each step overwrites the one before.
    kept_steps = steps if plan.tracing else 1
    before, kept = plan.array(kept_steps, batch, units), plan.array(kept_steps, batch, KEPT, units)
    state = (plan.array(batch, units), plan.array(batch, units), plan.array(batch, width))
    plan.call(_recur, is_lstm, x, weight, plan.value(op.bias), *state, before, kept, y)

    def backward(dy: Array) -> tuple[Array]:
        dx, dsums = plan.array(*shape), plan.array(steps, batch, width)
        turned = transposed(plan, weight)
        carried = (plan.array(batch, units), plan.array(batch, units))
        plan.call(_recur_backward, is_lstm, turned, before, kept, dy, *carried, dsums, dx)
        found = (plan.gradient(op.weight), plan.gradient(op.bias))
        plan.call(_state_weight_gradient, rows(before), rows(dsums), *found)
        return (dx,)

    return y, backward


@helper
def _lstm(x: Array, sums: Array, h: Array, c: Array, kept: Array) -> None:
    units, gates = len(h), flat(kept)
    for i in range(4 * units):
        gates[i] = x[i] + sums[i]
    maths.activate(maths.SIGMOID, gates[: 2 * units])
    maths.activate(maths.TANH, kept[2])
    maths.activate(maths.SIGMOID, kept[3])
    admit, keep, candidate, show, old_c, squashed = _rows_of(kept)
    for i in range(units):
        old_c[i] = c[i]
        c[i] = keep[i] * c[i] + admit[i] * candidate[i]
    for i in range(units):
        squashed[i] = tanh(c[i])
        h[i] = show[i] * squashed[i]


@helper
def _lstm_backward(kept: Array, dh: Array, dc: Array, dsums: Array) -> None:
    units = len(dh)
    admit, keep, candidate, show, old_c, squashed = _rows_of(kept)
    dkeep, dcandidate, dshow = dsums[units:], dsums[2 * units :], dsums[3 * units :]
    for i in range(units):
        dc[i] += dh[i] * show[i] * (ONE - squashed[i] * squashed[i])
        dshow[i] = dh[i] * squashed[i] * show[i] * (ONE - show[i])
    for i in range(units):
        dsums[i] = dc[i] * candidate[i] * admit[i] * (ONE - admit[i])
        dcandidate[i] = dc[i] * admit[i] * (ONE - candidate[i] * candidate[i])
    for i in range(units):
        dkeep[i] = dc[i] * old_c[i] * keep[i] * (ONE - keep[i])
        dc[i] *= keep[i]
    maths.clear(dh)  # The old h reaches the new one only through the sums.


@helper
def _gru(x: Array, sums: Array, h: Array, kept: Array) -> None:
    units, gates = len(h), flat(kept)
    for i in range(2 * units):
        gates[i] = sigmoid(x[i] + sums[i])
    reset, update, candidate, recalled, _, _ = _rows_of(kept)
    maths.copy(sums[2 * units :], recalled)
    fresh = x[2 * units :]
    for i in range(units):
        candidate[i] = tanh(fresh[i] + reset[i] * recalled[i])
        h[i] = update[i] * h[i] + (ONE - update[i]) * candidate[i]


@helper
def _gru_backward(kept: Array, old_h: Array, dh: Array, dsums: Array, dx: Array) -> None:
    units = len(dh)
    reset, update, candidate, recalled, _, _ = _rows_of(kept)
    dupdate, dfresh, drecalled = dx[units:], dx[2 * units :], dsums[2 * units :]
    for i in range(units):
        dfresh[i] = dh[i] * (ONE - update[i]) * (ONE - candidate[i] * candidate[i])
        dupdate[i] = dh[i] * (old_h[i] - candidate[i]) * update[i] * (ONE - update[i])
    for i in range(units):
        dx[i] = dfresh[i] * recalled[i] * reset[i] * (ONE - reset[i])
        drecalled[i] = dfresh[i] * reset[i]
        dh[i] *= update[i]
    maths.copy(dx[: 2 * units], dsums)


@view_helper
def _rows_of(kept: Array) -> tuple[Array, Array, Array, Array, Array, Array]:
    return kept[0], kept[1], kept[2], kept[3], kept[4], kept[5]


@kernel
def _recur(
    lane: Lane, is_lstm: int, x: Array, weight: Array, bias: Array, h: Array, c: Array, sums: Array,
    before: Array, kept: Array, y: Array,
) -> None:  # fmt: skip
    start, stop = share(lane, len(x))
    maths.clear(h[start:stop])
    maths.clear(c[start:stop])
    for step in range(x.shape[1]):
        slot = step % len(kept)
        maths.copy(flat(h[start:stop]), flat(before[slot, start:stop]))
        matmul(h[start:stop], weight, sums[start:stop], False)
        maths.add_bias(sums[start:stop], bias)
        for n in range(start, stop):
            if is_lstm:
                _lstm(x[n, step], sums[n], h[n], c[n], kept[slot, n])
            else:
                _gru(x[n, step], sums[n], h[n], kept[slot, n])
            maths.copy(h[n], y[n, step])


@kernel
def _recur_backward(
    lane: Lane, is_lstm: int, turned: Array, before: Array, kept: Array, dy: Array, dh: Array,
    dc: Array, dsums: Array, dx: Array,
) -> None:  # fmt: skip
    start, stop = share(lane, len(dy))
    maths.clear(dh[start:stop])
    maths.clear(dc[start:stop])
    for step in range(dy.shape[1] - 1, -1, -1):
        for n in range(start, stop):
            maths.add_to(dh[n], dy[n, step])
            if is_lstm:
                _lstm_backward(kept[step, n], dh[n], dc[n], dsums[step, n])
                maths.copy(dsums[step, n], dx[n, step])
            else:
                _gru_backward(kept[step, n], before[step, n], dh[n], dsums[step, n], dx[n, step])
        matmul(dsums[step, start:stop], turned, dh[start:stop], True)
        # A gradient that has faded to nothing would otherwise linger as slow denormal numbers.
        for faded in (flat(dh[start:stop]), flat(dc[start:stop])):
            for i in range(len(faded)):
                faded[i] = maths.flush(faded[i])


@kernel
def _state_weight_gradient(
    lane: Lane, before: Array, dsums: Array, dweight: Array, dbias: Array
) -> None:
    start, stop = share(lane, dsums.shape[1] if len(dweight) else 0)
    matmul(before.T, dsums[:, start:stop], dweight[:, start:stop], False)
    maths.add_up(lane, dsums, dbias)
