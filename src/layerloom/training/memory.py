"""Refusing a network that is too large, before anything is allocated for it."""

from collections import Counter
from math import prod

from layerloom.engine import ops
from layerloom.engine.graph import Graph, Tensor
from layerloom.errors import Refusal

BYTES_PER_NUMBER = 4
COPIES_OF_WEIGHTS = 10
"""The values, gradients, two moments and average; the best and last good; and snapshots."""


def training_bytes(tensor: Tensor, batch_size: int) -> int:
    """Roughly the memory that training needs for one op."""
    op, per_sample, scratch = tensor.op, 2 * tensor.size, 0
    if isinstance(op, ops.View):
        per_sample = 0
    elif isinstance(op, ops.Attend):
        per_sample += op.heads * tensor.shape[0] ** 2
    elif isinstance(op, ops.Recur):
        per_sample += 11 * tensor.size
    elif isinstance(op, ops.Convolve):
        scratch = 4 * prod(tensor.shape[:2]) * prod(op.weight.shape[:3])
    weights = COPIES_OF_WEIGHTS * sum(weight.size for weight in op.weights)
    return BYTES_PER_NUMBER * (weights + batch_size * per_sample + scratch)


def check_memory(graph: Graph, batch_size: int) -> None:
    import psutil

    needs: Counter[str] = Counter()
    for tensor in graph.tensors:
        needs[tensor.owner] += training_bytes(tensor, batch_size)
    free = psutil.virtual_memory().available
    if needs.total() > free:
        layer, most = needs.most_common(1)[0]
        raise Refusal(
            f"Training this network needs about {needs.total() / 1e9:,.1f} GB of memory, "
            f"{most / 1e9:,.1f} GB of it for {layer}, and {free / 1e9:,.1f} GB is free. "
            f"Make {layer} or its input smaller, or lower the batch size."
        )
