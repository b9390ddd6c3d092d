"""A graph as the statements of a `forward` function, whichever library spells the ops."""

from collections import Counter
from collections.abc import Callable, Sequence

from layerloom.engine import ops
from layerloom.engine.graph import Graph, Tensor
from layerloom.export.source.writing import INDENT, WIDTH, Code, Names, wrapped
from layerloom.layers.base import shape_text

Spelling = Callable[[Tensor, Sequence[Code]], str]
"""The expression for a tensor, given the variables that hold its inputs."""
Steps = dict[Tensor, tuple[Tensor, ...]]
"""Tensors in order, each with those that it is computed from."""


def each_op(graph: Graph) -> Steps:
    return {tensor: tensor.inputs for tensor in graph.tensors[1:]}


def with_whole_cells(graph: Graph) -> Steps:
    """PyTorch's and ONNX's recurrent cells project their own input, so that `Affine` is no step."""
    steps = each_op(graph)
    for tensor in graph.tensors:
        if isinstance(tensor.op, ops.Recur):
            steps[tensor] = steps.pop(tensor.inputs[0])
    return steps


def projection_of(tensor: Tensor) -> ops.Affine:
    op = tensor.inputs[0].op
    assert isinstance(op, ops.Affine)
    return op


def forward_body(graph: Graph, steps: Steps, spell: Spelling, depth: int) -> str:
    """A plain chain passes `x` along. A result that is wanted later takes its layer's name."""
    uses = Counter(tensor for inputs in steps.values() for tensor in inputs)
    order = [graph.source, *steps]
    names, variables = Names(), dict[Tensor, Code]()
    lines: list[str] = []
    for tensor, following in zip(order, [*order[1:], None], strict=True):
        passed_on = not following or uses[tensor] == steps[following].count(tensor)
        variable = variables[tensor] = Code("x" if passed_on else names.new(tensor.owner))
        if tensor is graph.source:
            lines += [] if passed_on else [f"{INDENT * depth}{variable} = x"]
            continue
        expression = spell(tensor, [variables[each] for each in steps[tensor]])
        if expression == variable:
            continue
        line = wrapped(f"{variable} = {expression}", depth)
        remark = f"  # {shape_text(tensor.shape).replace('×', 'x')}"
        new_shape = tensor.shape != steps[tensor][0].shape
        lines.append(line + remark if new_shape and len(line + remark) <= WIDTH else line)
    return "\n".join([*lines, f"{INDENT * depth}return x"])
