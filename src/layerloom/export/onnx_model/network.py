"""Each op as ONNX operators. Ours keep channels last; ONNX convolves and pools with them first."""

from collections.abc import Mapping
from math import pi, sqrt

import numpy as np
from onnx import TensorProto

from layerloom.engine import ops
from layerloom.engine.graph import Graph, Tensor
from layerloom.engine.ops import Array, Weight
from layerloom.export.onnx_model.builder import Builder
from layerloom.export.source.forward import projection_of, with_whole_cells

GATE_ORDER = {"lstm": (0, 3, 1, 2), "gru": (1, 0, 2)}
"""ONNX wants input, output, forget, candidate; and update, reset, candidate."""


def add_network(node: Builder, graph: Graph, weights: Mapping[str, Array], x: str) -> str:
    """Add the graph's nodes after the encoded samples `x`, and return its output."""
    writer, values = _Writer(node, weights), {graph.source: x}
    for tensor, inputs in with_whole_cells(graph).items():
        node.scope = tensor.owner
        values[tensor] = writer.write(tensor, *(values[each] for each in inputs))
    return values[graph.output]


class _Writer:
    def __init__(self, node: Builder, weights: Mapping[str, Array]) -> None:
        self._node, self._weights = node, weights

    def write(self, tensor: Tensor, x: str, other: str = "") -> str:
        node, stored = self._node, self._stored
        match op := tensor.op:
            case ops.Affine():
                y = node("MatMul", x, stored(op.weight))
                return node("Add", y, stored(op.bias)) if op.bias else y
            case ops.Convolve():
                return self._convolve(op, x)
            case ops.Pool():
                return self._pool(op, tensor.inputs[0].shape, x)
            case ops.Activate(function="gelu"):
                return self._gelu(x)
            case ops.Activate(function="leaky_relu"):
                return node("LeakyRelu", x, alpha=ops.LEAKY_SLOPE)
            case ops.Activate():
                return node(op.function.capitalize(), x)
            case ops.Softmax():
                return node("Softmax", x, axis=-1)
            case ops.Drop():
                return x  # It acts only in training.
            case ops.View():
                return node.reshape(x, *op.shape)
            case ops.Sum():
                return node("Add", x, other)
            case ops.Product():
                return node("Mul", x, other)
            case ops.Join():
                return node("Concat", x, other, axis=-1)
            case ops.Shift():
                return node("Add", x, stored(op.offset))
            case ops.NormaliseBatch():
                # BatchNormalization wants channels first, and predicting needs only this.
                variance = node("Add", stored(op.variance), node.single(ops.NORMALISE_EPSILON))
                gain = node("Div", stored(op.scale), node("Sqrt", variance))
                return node(
                    "Add", node("Mul", node("Sub", x, stored(op.mean)), gain), stored(op.shift)
                )
            case ops.NormaliseLayer():
                given = x, stored(op.scale), stored(op.shift)
                return node("LayerNormalization", *given, axis=-1, epsilon=ops.NORMALISE_EPSILON)
            case ops.Gather():
                return node("Gather", stored(op.table), node("Cast", x, to=TensorProto.INT64))
            case ops.Recur():
                return self._recur(op, projection_of(tensor), x)
            case ops.LastStep():
                return node("Gather", x, node.whole(-1), axis=1)
            case ops.Attend():
                return self._attend(op, *tensor.shape, x=x)
            case ops.Nearness():
                return self._nearness(op, x)
        raise NotImplementedError(f"{type(op).__name__} has no ONNX spelling")

    def _stored(self, weight: Weight, axes: tuple[int, ...] | None = None) -> str:
        values = self._weights[weight.name]
        return self._node.constant(
            values.transpose(axes) if axes else values, ops.FLOAT, weight.name
        )

    def _channels_first(self, operator: str, x: str, *others: str, **attributes: object) -> str:
        node = self._node
        y = node(operator, node("Transpose", x, perm=(0, 3, 1, 2)), *others, **attributes)
        return node("Transpose", y, perm=(0, 2, 3, 1))

    def _convolve(self, op: ops.Convolve, x: str) -> str:
        (top, bottom), (left, right) = op.padding
        return self._channels_first(
            "Conv",
            x,
            self._stored(op.weight, (3, 2, 0, 1)),
            *([self._stored(op.bias)] if op.bias else []),
            kernel_shape=op.weight.shape[:2],
            strides=op.stride,
            dilations=op.dilation,
            pads=(top, left, bottom, right),
        )

    def _pool(self, op: ops.Pool, shape: ops.Shape, x: str) -> str:
        operator = f"{op.kind.capitalize()}Pool"
        if op.size == shape[:2]:
            return self._channels_first(f"Global{operator}", x)
        return self._channels_first(operator, x, kernel_shape=op.size, strides=op.stride)

    def _gelu(self, x: str) -> str:
        """The Gelu operator came only with set 20."""
        node = self._node
        cube = node("Mul", node("Mul", x, x), x)
        inner = node("Add", x, node("Mul", cube, node.single(0.044715)))
        bent = node("Tanh", node("Mul", inner, node.single(sqrt(2 / pi))))
        return node("Mul", node("Mul", x, node.single(0.5)), node("Add", bent, node.single(1)))

    def _recur(self, op: ops.Recur, projection: ops.Affine, x: str) -> str:
        node, order = self._node, GATE_ORDER[op.cell]

        def gates(weight: Weight | None) -> Array:
            """With gates down the first axis, in ONNX's order, for its one direction."""
            values = self._weights[weight.name].T if weight else np.zeros(op.weight.shape[1])
            parts = np.split(values, len(order))
            return np.concatenate([parts[gate] for gate in order])[None]

        # Steps come first, since not every runtime takes the `layout` that puts rows first.
        states = node(
            op.cell.upper(),
            node("Transpose", x, perm=(1, 0, 2)),
            node.constant(gates(projection.weight), ops.FLOAT, projection.weight.name),
            node.constant(gates(op.weight), ops.FLOAT, op.weight.name),
            node.single(np.concatenate([gates(projection.bias), gates(op.bias)], axis=1)),
            hidden_size=op.weight.shape[0],
            **({"linear_before_reset": 1} if op.cell == "gru" else {}),
        )
        return node("Transpose", node("Squeeze", states, node.whole([1])), perm=(1, 0, 2))

    def _attend(self, op: ops.Attend, *shape: int, x: str) -> str:
        node, (steps, width) = self._node, shape
        by_head = node.reshape(x, steps, 3, op.heads, width // op.heads)
        queries, keys, values = (
            node("Transpose", node("Gather", by_head, node.whole(part), axis=2), perm=axes)
            for part, axes in enumerate([(0, 2, 1, 3), (0, 2, 3, 1), (0, 2, 1, 3)])
        )
        matches = node("Div", node("MatMul", queries, keys), node.single(sqrt(width // op.heads)))
        if op.causal:
            looking, seen = node.whole(np.arange(steps)[:, None]), node.whole(np.arange(steps))
            matches = node("Where", node("Less", looking, seen), node.single(-np.inf), matches)
        taken = node("MatMul", node("Softmax", matches, axis=-1), values)
        return node.reshape(node("Transpose", taken, perm=(0, 2, 1, 3)), steps, width)

    def _nearness(self, op: ops.Nearness, x: str) -> str:
        """|x|² − 2 x·c + |c|² needs little memory, but its terms cancel, so it is in doubles."""
        node = self._node
        x, centres, log_widths = (
            node("Cast", value, to=TensorProto.DOUBLE)
            for value in (x, self._stored(op.centres), self._stored(op.log_widths))
        )
        squares = node(
            "Add",
            node("ReduceSum", node("Mul", x, x), node.whole([-1])),
            node("ReduceSum", node("Mul", centres, centres), node.whole([0])),
        )
        halves = node("Sub", node("MatMul", x, centres), node("Mul", squares, node.double(0.5)))
        sharpness = node("Exp", node("Mul", log_widths, node.double(-2)))
        return node("Cast", node("Mul", halves, sharpness), to=TensorProto.FLOAT)
