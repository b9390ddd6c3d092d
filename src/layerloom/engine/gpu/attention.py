"""Scaled dot-product attention, as products of stacks of matrices: one for each sample and head."""

from math import sqrt

from layerloom.engine import ops
from layerloom.engine.gpu.elementwise import softmax_backward, softmax_of_rows
from layerloom.engine.gpu.matmul import matmul
from layerloom.engine.gpu.plan import Plan, rule
from layerloom.engine.ops import Array
from layerloom.engine.planning import Backward
from layerloom.engine.stages import Stage


@rule(ops.Attend)
def attend(plan: Plan, stage: Stage, op: ops.Attend, x: Array) -> tuple[Array, Backward]:
    batch, steps, _ = shape = x.shape
    size = stage.last.shape[1] // op.heads
    scale = 1 / sqrt(size)

    def heads(array: Array) -> Array:
        """A view as (part, sample, head, step, size). The parts of x: queries, keys and values."""
        return array.reshape(batch, steps, -1, op.heads, size).transpose(2, 0, 3, 1, 4)

    queries, keys, values = heads(x)
    y, shares = plan.array(batch, *stage.last.shape), plan.array(batch, op.heads, steps, steps)
    matmul(plan, queries, keys.swapaxes(2, 3), shares)
    plan.for_rows(softmax_of_rows, shares, scale, op.causal, shares)
    matmul(plan, shares, values, heads(y)[0])

    def backward(dy: Array) -> tuple[Array]:
        dx, dscores = plan.array(*shape), plan.array(*shares.shape)
        given, (dqueries, dkeys, dvalues) = heads(dy)[0], heads(dx)
        matmul(plan, shares.swapaxes(2, 3), given, dvalues)
        matmul(plan, given, values.swapaxes(2, 3), dscores)
        plan.for_rows(softmax_backward, shares, scale, dscores, dscores)
        matmul(plan, dscores, keys, dqueries)
        matmul(plan, dscores.swapaxes(2, 3), queries, dkeys)
        return (dx,)

    return y, backward
