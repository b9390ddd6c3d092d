"""Ops in which every output looks at every input: `Affine` and `Nearness`."""

from layerloom.engine import ops
from layerloom.engine.cpu import maths
from layerloom.engine.cpu.compiler import flat, kernel
from layerloom.engine.cpu.lanes import Lane, share
from layerloom.engine.cpu.matmul import matmul
from layerloom.engine.cpu.plan import Plan, rule
from layerloom.engine.cpu.tiles import turn
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward, rows
from layerloom.engine.stages import Stage


def transposed(plan: Plan, matrix: Array) -> Array:
    """A transposed copy. Many small products with one matrix are quicker that way round."""
    turned = plan.array(*matrix.shape[::-1])
    plan.call(_transpose, matrix, turned)
    return turned


@kernel
def _transpose(lane: Lane, matrix: Array, turned: Array) -> None:
    start, stop = share(lane, len(turned))
    turn(matrix[:, start:stop], turned[start:stop, :])


@rule(ops.Affine)
def affine(plan: Plan, stage: Stage, op: ops.Affine, x: Array) -> tuple[Array, Backward]:
    weight, code = plan.value(op.weight), stage.activation
    y = plan.array(plan.batch, *stage.last.shape)
    plan.call(_affine, rows(x), weight, plan.value(op.bias), code, rows(y))
    seen = rows(y) if code != maths.NONE else None

    def backward(dy: Array) -> tuple[Array]:
        dy, dbias = rows(dy), plan.gradient(op.bias)
        dz = dy if seen is None else plan.array(*dy.shape)
        sums = plan.per_lane(dy.shape[1])
        plan.call(_back_to_sums, code, dy if seen is None else seen, dy, dz, sums)
        dx = plan.input_gradient(stage, x)
        dweight = plan.gradient(op.weight)
        plan.call(_affine_backward, rows(x), weight, dz, sums, rows(dx), dweight, dbias)
        return (dx,)

    return y, backward


@kernel
def _affine(lane: Lane, x: Array, weight: Array, bias: Array, code: int, y: Array) -> None:
    start, stop = share(lane, len(x))
    matmul(x[start:stop], weight, y[start:stop], False)
    height = max(1, maths.CHUNK // y.shape[1])
    for top in range(start, stop, height):
        block = y[top : min(top + height, stop)]
        maths.add_bias(block, bias)
        numbers = flat(block)
        maths.activate(code, numbers)


@kernel
def _back_to_sums(lane: Lane, code: int, y: Array, dy: Array, dz: Array, sums: Array) -> None:
    """Back through the activation to z = x·W + b. The bias's gradient is dz summed over rows."""
    start, stop = share(lane, len(dy))
    total = sums[lane.number, : dy.shape[1]]
    maths.clear(total)
    height = max(1, maths.CHUNK // y.shape[1])
    for top in range(start, stop, height):
        end = min(top + height, stop)
        if code != maths.NONE:
            maths.activate_backward(code, flat(y[top:end]), flat(dy[top:end]), flat(dz[top:end]))
        maths.add_rows(total, dz[top:end])


@kernel
def _affine_backward(
    lane: Lane, x: Array, weight: Array, dz: Array, sums: Array, dx: Array, dweight: Array,
    dbias: Array,
) -> None:  # fmt: skip
    start, stop = share(lane, len(dx))
    matmul(dz[start:stop], weight.T, dx[start:stop], False)
    start, stop = share(lane, len(dweight))
    matmul(x[:, start:stop].T, dz, dweight[start:stop], False)
    maths.add_up(lane, sums, dbias)


@rule(ops.Nearness)
def nearness(plan: Plan, stage: Stage, op: ops.Nearness, x: Array) -> tuple[Array, Backward]:
    centres, log_widths = plan.value(op.centres), plan.value(op.log_widths)
    y = plan.array(plan.batch, *stage.last.shape)
    plan.call(_nearness, rows(x), centres, log_widths, rows(y))

    def backward(dy: Array) -> tuple[Array]:
        dx, pull = plan.array(*x.shape), plan.per_lane(len(log_widths))
        dcentres, dwidths = plan.per_lane(centres.size), plan.per_lane(len(log_widths))
        given = rows(x), centres, log_widths, rows(y), rows(dy)
        plan.call(_nearness_backward, *given, pull, rows(dx), dcentres, dwidths)
        plan.add_up(dcentres, plan.gradient(op.centres))
        plan.add_up(dwidths, plan.gradient(op.log_widths))
        return (dx,)

    return y, backward


@kernel
def _nearness(lane: Lane, x: Array, centres: Array, log_widths: Array, y: Array) -> None:
    start, stop = share(lane, len(x))
    for row in range(start, stop):
        out = y[row]
        maths.clear(out)
        for i in range(x.shape[1]):
            value = x[row, i]
            for unit in range(len(out)):
                gap = value - centres[i, unit]
                out[unit] += gap * gap
        for unit in range(len(out)):
            out[unit] *= -maths.HALF * maths.exp(-maths.TWO * log_widths[unit])


@kernel
def _nearness_backward(
    lane: Lane, x: Array, centres: Array, log_widths: Array, y: Array, dy: Array, pulls: Array,
    dx: Array, dcentres: Array, dwidths: Array,
) -> None:  # fmt: skip
    units = len(log_widths)
    pull, dcentre, dwidth = pulls[lane.number], dcentres[lane.number], dwidths[lane.number]
    maths.clear(dcentre)
    maths.clear(dwidth)
    start, stop = share(lane, len(x))
    for row in range(start, stop):
        for unit in range(units):
            pull[unit] = dy[row, unit] * maths.exp(-maths.TWO * log_widths[unit])
            dwidth[unit] -= maths.TWO * dy[row, unit] * y[row, unit]
        for i in range(x.shape[1]):
            value, total, moved = x[row, i], x.dtype.type(0), dcentre[i * units :]
            for unit in range(units):
                force = pull[unit] * (value - centres[i, unit])
                moved[unit] += force
                total += force
            dx[row, i] = -total
