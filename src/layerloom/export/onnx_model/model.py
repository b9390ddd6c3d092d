"""The whole ONNX model: its inputs, their encoding, the network, and the answer."""

import json

import numpy as np
import onnx
from onnx import TensorProto

from layerloom.data.encoding import ArrayInputs, Classes, Encoder, Numbers, TableInputs, TextInputs
from layerloom.engine.ops import Shape
from layerloom.errors import Refusal
from layerloom.export.onnx_model.builder import ML_DOMAIN, Builder
from layerloom.export.onnx_model.columns import add_anchor, add_column
from layerloom.export.onnx_model.names import OUTPUTS, PREDICTION, PROBABILITIES, input_names
from layerloom.export.onnx_model.network import add_network
from layerloom.training.model import Model

MOST_WEIGHTS = 500_000_000
"""A file of this format holds at most 2 GB."""


def onnx_model(model: Model) -> onnx.ModelProto:
    graph, encoder = model.built.graph, model.encoder
    if sum(weight.size for weight in graph.weights.values()) > MOST_WEIGHTS:
        raise Refusal("The network is too large for an ONNX file. Export it for PyTorch instead.")
    names = input_names(encoder)
    node = Builder(reserved=[*names, *OUTPUTS])
    outputs = add_network(node, graph, model.weights, _add_inputs(node, encoder, names))
    node.scope = "answer"
    match target := encoder.target:
        case Classes():
            _add_classes(node, target, outputs, graph.output.shape)
        case Numbers():
            _add_numbers(node, encoder, target, outputs)
        case _:
            node.output(PREDICTION, outputs, TensorProto.FLOAT, graph.output.shape)
    built = node.model()
    if isinstance(target, Classes):
        onnx.helper.set_model_props(built, {"classes": json.dumps(target.names)})
    elif isinstance(target, Numbers):
        onnx.helper.set_model_props(built, {"targets": json.dumps(target.columns)})
    return built


def _add_inputs(node: Builder, encoder: Encoder, names: list[str]) -> str:
    node.scope = "encode"
    match inputs := encoder.inputs:
        case TableInputs():
            shape, features = (inputs.window,) if inputs.window else (), []
            for name, column in zip(names, inputs.columns, strict=True):
                kind = TensorProto.STRING if column.kind == "category" else TensorProto.DOUBLE
                node.scope = f"encode/{name}"
                features += add_column(node, column, node.input(name, kind, shape))
            node.scope = "encode"
            return node("Concat", *features, axis=-1)
        case ArrayInputs():
            raw = node.input(names[0], TensorProto.DOUBLE, inputs.shape)
            x = node(
                "Div", node("Sub", raw, node.double(inputs.centre)), node.double(inputs.spread)
            )
        case TextInputs():
            raw = node.input(names[0], TensorProto.STRING, inputs.shape)
            x = _codes(node, inputs.alphabet, raw)
    return node("Cast", x, to=TensorProto.FLOAT)


def _codes(node: Builder, alphabet: str, characters: str) -> str:
    """A character that is not in the alphabet gets a code beyond it, which an embedding refuses."""
    table = {"keys_strings": list(alphabet), "values_int64s": list(range(len(alphabet)))}
    return node("LabelEncoder", characters, default_int64=len(alphabet), domain=ML_DOMAIN, **table)


def _add_classes(node: Builder, target: Classes, outputs: str, shape: Shape) -> None:
    likeliest = node("ArgMax", outputs, axis=-1, keepdims=0)
    named = node("Gather", node.constant(np.array(target.names, object), object), likeliest)
    node.output(PREDICTION, named, TensorProto.STRING, shape[:-1])
    node.output(PROBABILITIES, outputs, TensorProto.FLOAT, shape)


def _add_numbers(node: Builder, encoder: Encoder, target: Numbers, outputs: str) -> None:
    scaled = node("Mul", node("Cast", outputs, to=TensorProto.DOUBLE), node.double(target.spreads))
    answers, count = node("Add", scaled, node.double(target.centres)), len(target.columns)
    for place, column in encoder.anchored.items():
        assert isinstance(encoder.inputs, TableInputs)
        raw = input_names(encoder)[encoder.inputs.columns.index(column)]
        last, unit = add_anchor(node, column, raw)
        moved = node("Add", last, node("Mul", answers, unit))
        answers = node("Where", node.constant(np.arange(count) == place, bool), moved, answers)
    if count == 1:
        node.output(PREDICTION, node.reshape(answers), TensorProto.DOUBLE, ())
    else:
        node.output(PREDICTION, answers, TensorProto.DOUBLE, (count,))
