"""Each op in PyTorch: a graph as an `nn.Module`, and where its weights go in that module."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from layerloom.engine import ops
from layerloom.engine.graph import Graph, Tensor
from layerloom.engine.ops import Array, Weight
from layerloom.export.source.forward import forward_body, projection_of, with_whole_cells
from layerloom.export.source.writing import Code, Names, call, parts_used_by, wrapped

IMPORTS = "import torch\nfrom torch import nn\nfrom torch.nn import functional as F"
FORWARD = """
    def forward(self, x: torch.Tensor) -> torch.Tensor:"""
FORWARD_BY_LOGITS = f'''{FORWARD}
        return torch.softmax(self.logits(x), dim=-1)

    def logits(self, x: torch.Tensor) -> torch.Tensor:
        """The classes' scores before softmax, which is what `F.cross_entropy` takes."""'''
TURNED = (1, 0)
"""PyTorch keeps a matrix as (outputs, inputs)."""
FILTERS_FIRST = (3, 2, 0, 1)


@dataclass(frozen=True)
class Place:
    """A weight's key in the module's `state_dict`, and the order of our axes there."""

    key: str
    axes: tuple[int, ...]


class TorchNetwork:
    """The source of `class Network`, which computes the graph in training and in prediction."""

    def __init__(self, graph: Graph) -> None:
        self.places: dict[str, Place] = {}
        self.zeros: dict[str, int] = {}
        """The keys and sizes of biases that PyTorch insists on and we do without."""
        self._names = Names()
        self._members: list[str] = []
        heading = FORWARD
        if isinstance(graph.output.op, ops.Softmax):
            heading, graph = FORWARD_BY_LOGITS, Graph(graph.output.inputs[0])
        body = forward_body(graph, with_whole_cells(graph), self._spell, depth=2)
        network = "\n".join(
            [
                "class Network(nn.Module):",
                '    """Takes a batch of encoded samples. Comments give the shape of one."""\n',
                "    def __init__(self) -> None:",
                "        super().__init__()",
                *(wrapped(member, depth=2) for member in self._members),
                heading,
                body,
            ]
        )
        self.definitions = [network, *parts_used_by(network, "for_torch")]

    @property
    def source(self) -> str:
        return "\n\n\n".join([IMPORTS, *self.definitions]) + "\n"

    def state_dict(self, weights: Mapping[str, Array]) -> dict[str, Array]:
        """Our weights under PyTorch's keys, with their axes in its order."""
        return {
            place.key: np.ascontiguousarray(weights[name].transpose(place.axes))
            for name, place in self.places.items()
        } | {key: np.zeros(size, ops.FLOAT) for key, size in self.zeros.items()}

    def weights_from(self, state: Mapping[str, Array]) -> dict[str, Array]:
        """The reverse of `state_dict`, for whichever weights, or gradients, are given."""
        return {
            name: np.ascontiguousarray(state[place.key].transpose(np.argsort(place.axes)))
            for name, place in self.places.items()
            if place.key in state
        }

    def _spell(self, tensor: Tensor, inputs: Sequence[Code]) -> str:
        x = inputs[0]
        match op := tensor.op:
            case ops.Affine():
                bias = None if op.bias else False
                linear = call("nn.Linear", *op.weight.shape, bias=bias)
                role = op.weight.name.rpartition(".")[2].removesuffix("weight").rstrip("_")
                member = self._add(tensor, linear, role, weight=(op.weight, TURNED), bias=op.bias)
                return call(member, x)
            case ops.Convolve():
                return self._convolve(tensor, op, x)
            case ops.Pool():
                return call(f"{op.kind}_pool", x, size=op.size, stride=op.stride)
            case ops.Activate(function="gelu"):
                return call("F.gelu", x, approximate="tanh")
            case ops.Activate(function="leaky_relu"):
                return call("F.leaky_relu", x, ops.LEAKY_SLOPE)
            case ops.Activate():
                return call(f"torch.{op.function}", x)
            case ops.Softmax():
                return call("torch.softmax", x, dim=-1)
            case ops.Drop():
                return call("F.dropout", x, op.rate, Code("self.training"))
            case ops.View():
                return call(f"{x}.reshape", -1, *op.shape)
            case ops.Sum():
                return f"{x} + {inputs[1]}"
            case ops.Product():
                return f"{x} * {inputs[1]}"
            case ops.Join():
                return f"torch.cat([{x}, {inputs[1]}], dim=-1)"
            case ops.Shift():
                name = self._names.new(tensor.owner, op.offset.name.rpartition(".")[2])
                start = call("torch.zeros", *op.offset.shape)
                trained = None if op.offset.trainable else False
                self._members.append(
                    f"self.{name} = {call('nn.Parameter', start, requires_grad=trained)}"
                )
                self._place(op.offset, name)
                return f"{x} + self.{name}"
            case ops.NormaliseBatch():
                norm = call("BatchNorm", *op.scale.shape, ops.NORMALISE_EPSILON, op.momentum)
                stored = {"running_mean": op.mean, "running_var": op.variance}
                return call(
                    self._add(tensor, norm, "", weight=op.scale, bias=op.shift, **stored), x
                )
            case ops.NormaliseLayer():
                norm = call("nn.LayerNorm", *op.scale.shape, eps=ops.NORMALISE_EPSILON)
                return call(self._add(tensor, norm, "", weight=op.scale, bias=op.shift), x)
            case ops.Gather():
                table = call("nn.Embedding", *op.table.shape)
                return f"{self._add(tensor, table, '', weight=op.table)}({x}.long())"
            case ops.Recur():
                return self._recur(tensor, op, x)
            case ops.LastStep():
                return f"{x}[:, -1]"
            case ops.Attend():
                return call("attend", x, heads=op.heads, causal=op.causal)
            case ops.Nearness():
                units = call("Nearness", *op.centres.shape)
                member = self._add(tensor, units, "", centres=op.centres, log_widths=op.log_widths)
                return call(member, x)
        raise NotImplementedError(f"{type(op).__name__} has no PyTorch spelling")

    def _convolve(self, tensor: Tensor, op: ops.Convolve, x: Code) -> str:
        (top, bottom), (left, right) = op.padding
        if (top, left) != (bottom, right):  # Conv2d pads both sides alike.
            x, top, left = call("F.pad", x, (0, 0, left, right, top, bottom)), 0, 0
        convolution = call(
            "Conv2d",
            *op.weight.shape[2:],
            kernel_size=op.weight.shape[:2],
            stride=None if op.stride == (1, 1) else op.stride,
            padding=(top, left) if top or left else None,
            dilation=None if op.dilation == (1, 1) else op.dilation,
            bias=None if op.bias else False,
        )
        filters = (op.weight, FILTERS_FIRST)
        return call(self._add(tensor, convolution, "", weight=filters, bias=op.bias), x)

    def _recur(self, tensor: Tensor, op: ops.Recur, x: Code) -> str:
        projection = projection_of(tensor)
        sizes = projection.weight.shape[0], op.weight.shape[0]
        member = self._add(
            tensor,
            call(f"nn.{op.cell.upper()}", *sizes, batch_first=True),
            "",
            weight_ih_l0=(projection.weight, TURNED),
            bias_ih_l0=projection.bias,
            weight_hh_l0=(op.weight, TURNED),
            bias_hh_l0=op.bias,
        )
        if not op.bias:
            self.zeros[f"{member.removeprefix('self.')}.bias_hh_l0"] = op.weight.shape[1]
            self._members.append(f"{member}.bias_hh_l0.requires_grad_(False)")
        return f"{member}({x})[0]"

    def _add(
        self,
        tensor: Tensor,
        module: str,
        role: str,
        **weights: Weight | tuple[Weight, tuple[int, ...]] | None,
    ) -> str:
        """Give the network a member, and note where its weights go. Returns `self.<name>`."""
        name = self._names.new(tensor.owner, role)
        self._members.append(f"self.{name} = {module}")
        if not tensor.op.weights[0].trainable:
            self._members.append(f"self.{name}.requires_grad_(False)")
        for key, given in weights.items():
            if given:
                weight, axes = given if isinstance(given, tuple) else (given, ())
                self._place(weight, f"{name}.{key}", axes)
        return f"self.{name}"

    def _place(self, weight: Weight, key: str, axes: tuple[int, ...] = ()) -> None:
        self.places[weight.name] = Place(key, axes or tuple(range(len(weight.shape))))
