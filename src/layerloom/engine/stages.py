"""Folding cheap ops into the op before them, so that their numbers are touched only once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from layerloom.engine import ops
from layerloom.engine.graph import Tensor, needed_for

_TAKE_AN_ACTIVATION = (ops.Affine, ops.Convolve, ops.NormaliseBatch, ops.Sum)


@dataclass
class Stage:
    """One op, then perhaps an activation, then perhaps max pooling."""

    first: Tensor
    last: Tensor
    activation: int = ops.CODES[None]
    pool: ops.Pool | None = None
    wants_dx: bool = False
    """Whether any weight before this stage is trained, so that the gradient must go on."""

    def absorb(self, tensor: Tensor) -> bool:
        op = tensor.op
        # GELU is left alone: its slope needs its input, and it does not keep numbers in order.
        if isinstance(op, ops.Activate) and op.function != "gelu":
            if self.last is not self.first or not isinstance(self.first.op, _TAKE_AN_ACTIVATION):
                return False
            self.activation = ops.CODES[op.function]
        elif isinstance(op, ops.Pool) and op.kind == "max":
            # Overlapping windows would have the convolution compute some places twice.
            apart = op.stride[0] >= op.size[0] and op.stride[1] >= op.size[1] and max(op.size) <= 16
            if self.pool or not apart or not isinstance(self.first.op, ops.Convolve):
                return False
            self.pool = op
        else:
            return False
        self.last = tensor
        return True


def stages_for(results: Sequence[Tensor]) -> list[Stage]:
    """Stages that compute the results, in order. The source is not among them."""
    tensors = needed_for(results)
    readers = Counter([*results, *(source for tensor in tensors for source in tensor.inputs)])
    stages: list[Stage] = []
    for tensor in tensors[1:]:
        follows = stages and tensor.inputs == (stages[-1].last,) and readers[stages[-1].last] == 1
        if not (follows and stages[-1].absorb(tensor)):
            stages.append(Stage(tensor, tensor))
    return stages
