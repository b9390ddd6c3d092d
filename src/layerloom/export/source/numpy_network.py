"""Each op in NumPy: a graph as a `forward` function."""

from collections.abc import Sequence

from layerloom.engine import ops
from layerloom.engine.graph import Graph, Tensor
from layerloom.engine.ops import Weight
from layerloom.export.source.forward import each_op, forward_body
from layerloom.export.source.writing import Code, call, literal, parts_used_by


def numpy_network(graph: Graph) -> list[str]:
    """The definition of `forward`, then those that it calls. It reads weights from `W`."""
    forward = "\n".join(
        [
            "def forward(x: np.ndarray) -> np.ndarray:",
            '    """The network, on a batch of encoded samples. Comments give the shape of one."""',
            forward_body(graph, each_op(graph), _spell, depth=1),
        ]
    )
    return [forward, *parts_used_by(forward, "for_numpy")]


def _values(*weights: Weight | None) -> list[Code]:
    return [Code(f"W[{literal(weight.name)}]") for weight in weights if weight]


def _spell(tensor: Tensor, inputs: Sequence[Code]) -> str:
    x = inputs[0]
    match op := tensor.op:
        case ops.Affine():
            return call("dense", x, *_values(op.weight, op.bias))
        case ops.Convolve():
            return call(
                "convolve",
                x,
                *_values(op.weight, op.bias),
                padding=None if op.padding == ((0, 0), (0, 0)) else op.padding,
                stride=None if op.stride == (1, 1) else op.stride,
                dilation=None if op.dilation == (1, 1) else op.dilation,
            )
        case ops.Pool():
            return call(f"{op.kind}_pool", x, size=op.size, stride=op.stride)
        case ops.Activate(function="tanh" | "exp"):
            return call(f"np.{op.function}", x)
        case ops.Activate(function="leaky_relu"):
            return call("leaky_relu", x, slope=ops.LEAKY_SLOPE)
        case ops.Activate():
            return call(op.function, x)
        case ops.Softmax():
            return call("softmax", x)
        case ops.Drop():
            return x  # It acts only in training.
        case ops.View():
            return call(f"{x}.reshape", -1, *op.shape)
        case ops.Sum():
            return f"{x} + {inputs[1]}"
        case ops.Product():
            return f"{x} * {inputs[1]}"
        case ops.Join():
            return f"np.concatenate([{x}, {inputs[1]}], axis=-1)"
        case ops.Shift():
            return f"{x} + {_values(op.offset)[0]}"
        case ops.NormaliseBatch():
            return call("batch_norm", x, *_values(op.mean, op.variance, op.scale, op.shift))
        case ops.NormaliseLayer():
            return call("layer_norm", x, *_values(op.scale, op.shift))
        case ops.Gather():
            return f"{_values(op.table)[0]}[{x}.astype(int)]"
        case ops.Recur():
            return call(op.cell, x, *_values(op.weight, op.bias))
        case ops.LastStep():
            return f"{x}[:, -1]"
        case ops.Attend():
            return call("attend", x, heads=op.heads, causal=op.causal)
        case ops.Nearness():
            return call("nearness", x, *_values(op.centres, op.log_widths))
    raise NotImplementedError(f"{type(op).__name__} has no NumPy spelling")
