"""Collecting the nodes, constants, inputs and outputs of an ONNX graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from layerloom.export.onnx_model.names import UniqueNames

ML_DOMAIN = "ai.onnx.ml"
OPSETS = {"": 17, ML_DOMAIN: 2}
"""17 is the first with LayerNormalization. Older sets are read by more runtimes."""
FOR_CATEGORIES = {"": 20}
"""The first with RegexFullMatch. Every other operator used here is spelt alike in both sets."""
ROWS = "N"


class Builder:
    """Values are known by their names, and no name is given out twice."""

    def __init__(self, reserved: Sequence[str]) -> None:
        self.scope = ""
        """What the next nodes are named after: a layer or a column."""
        self._names = UniqueNames(reserved)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, kind: int, shape: Sequence[int]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, [ROWS, *shape]))
        return name

    def output(self, name: str, value: str, kind: int, shape: Sequence[int]) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name], name))
        self._outputs.append(helper.make_tensor_value_info(name, kind, [ROWS, *shape]))

    def constant(self, values: ArrayLike, dtype: DTypeLike, name: str = "") -> str:
        name = self._names.new(name or f"{self.scope}/constant")
        self._constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def whole(self, values: ArrayLike) -> str:
        return self.constant(values, np.int64)

    def single(self, values: ArrayLike) -> str:
        return self.constant(values, np.float32)

    def double(self, values: ArrayLike) -> str:
        return self.constant(values, np.float64)

    def __call__(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Add a node, and return its first output."""
        name = self._names.new(f"{self.scope}/{operator}")
        self._nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def reshape(self, value: str, *shape: int) -> str:
        """Give each sample this shape. To ONNX, a 0 means "as many rows as there are"."""
        return self("Reshape", value, self.whole([0, *shape]))

    def model(self) -> onnx.ModelProto:
        graph = helper.make_graph(
            self._nodes, "layerloom", self._inputs, self._outputs, self._constants
        )
        domains = {node.domain for node in self._nodes}
        has_categories = any(node.op_type == "RegexFullMatch" for node in self._nodes)
        versions = OPSETS | FOR_CATEGORIES if has_categories else OPSETS
        opsets = [helper.make_opsetid(*each) for each in versions.items() if each[0] in domains]
        return helper.make_model_gen_version(graph, opset_imports=opsets, producer_name="Layerloom")
