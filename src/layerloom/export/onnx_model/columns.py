"""Each encoding step of `data/steps.py` as ONNX operators, in double precision."""

from math import pi
from typing import assert_never

import numpy as np
from onnx import TensorProto

from layerloom.data import steps
from layerloom.data.encoding import InputColumn
from layerloom.export.onnx_model.builder import Builder
from layerloom.export.onnx_model.spellings import patterns


def add_column(node: Builder, column: InputColumn, raw: str) -> list[str]:
    """The column's features, each with a last axis, as floats."""
    x = raw if column.kind == "category" else _known(node, column, raw)
    if column.anchor:
        last, unit = add_anchor(node, column, raw)
        x = node("Div", node("Sub", x, last), unit)
    features = (_step(node, column, step, x) for step in column.steps)
    return [node("Cast", feature, to=TensorProto.FLOAT) for feature in features]


def add_anchor(node: Builder, column: InputColumn, raw: str) -> tuple[str, str]:
    """Each window's latest value, and the unit in which changes from it are measured."""
    assert column.anchor
    last = node("Gather", _known(node, column, raw), node.whole([-1]), axis=1)
    last = _filled(node, last, column.anchor.fallback)
    if not column.anchor.floor:
        return last, node.double(1)
    return last, node("Max", node("Abs", last), node.double(column.anchor.floor))


def _known(node: Builder, column: InputColumn, x: str) -> str:
    """NaN in place of infinity and of the codes for "missing"."""
    missing = node("Equal", node("Abs", x), node.double(np.inf))
    for code in column.missing_codes:
        missing = node("Or", missing, node("Equal", x, node.double(code)))
    return node("Where", missing, node.double(np.nan), x)


def _filled(node: Builder, x: str, value: float = 0.0) -> str:
    return node("Where", node("IsNaN", x), node.double(value), x)


def _step(node: Builder, column: InputColumn, step: steps.Step, x: str) -> str:
    x = node("Unsqueeze", x, node.whole([-1]))
    match step:
        case steps.Scale():
            z = node("Div", node("Sub", x, node.double(step.centre)), node.double(step.spread))
            z = _filled(node, z)
            if not step.limit:
                return z
            share = node("Div", z, node.double(step.limit))
            room = node("Add", node("Mul", share, share), node.double(1))
            return node("Div", z, node("Sqrt", room))
        case steps.FlagMissing():
            return node("IsNaN", x)
        case steps.Bin():
            past = node("Sub", x, node.double(step.edges[:-1]))
            share = node("Div", past, node.double(np.diff(step.edges) / 2))
            # Filled first, since the specification does not say what Clip makes of NaN.
            centred = _filled(node, node("Sub", share, node.double(1)))
            return node("Clip", centred, node.double(-1), node.double(1))
        case steps.Cycle():
            angle = node("Mul", x, node.double(2 * pi / step.period))
            # The cosine is a sine a quarter turn on: some runtimes have no Cos for doubles.
            return _filled(node, node("Sin", node("Add", angle, node.double([0, pi / 2]))))
        case steps.LookUp():
            matches = [node("RegexFullMatch", x, pattern=p) for p in patterns(column, step.levels)]
            return node("Concat", *matches, axis=-1)
    assert_never(step)
