"""The few lines of Python that use an export. They run as they stand, in the export's folder."""

import keyword
from collections.abc import Sequence
from pathlib import PurePath

from layerloom.data.encoding import ArrayInputs, Encoder, InputColumn, TableInputs, TextInputs
from layerloom.export.onnx_model.names import input_names
from layerloom.export.source.writing import call, literal
from layerloom.training.model import Model


def usage(model: Model, kind: str, file: str) -> str:
    if kind == "onnx":
        return _onnx(model.encoder, file)
    if kind in ("numpy", "pytorch"):
        return _module(model.encoder, kind, file)
    first = literal(next(iter(model.built.graph.weights)))
    opening, load = ("import numpy as np", "np.load")
    if kind == "safetensors":
        opening, load = "from safetensors.numpy import load_file", "load_file"
    return (
        f"{opening}\n\nweights = {call(load, file)}\nprint(list(weights))\nprint(weights[{first}])"
    )


def _onnx(encoder: Encoder, file: str) -> str:
    names = [literal(name) for name in input_names(encoder)]
    match inputs := encoder.inputs:
        case TableInputs():
            values = [f"np.array({_example(column, inputs.window)})" for column in inputs.columns]
        case ArrayInputs():
            values = [f"np.zeros({(1, *inputs.shape)})"]
        case TextInputs():
            return _onnx_for_text(inputs, file)
    return "\n".join(
        [
            _session(file),
            *_notes(encoder),
            _mapping("inputs", names, values),
            'print(session.run(["prediction"], inputs)[0])',
        ]
    )


def _onnx_for_text(inputs: TextInputs, file: str) -> str:
    return f"""{_session(file)}
text = {literal(_first_letter(inputs))}
for _ in range(80):
    seen = text[-{inputs.context}:]
    # It takes {inputs.context} characters, and gives the likeliest next one at each place.
    inputs = {{"characters": np.array([list(seen.ljust({inputs.context}, seen[0]))])}}
    text += session.run(["prediction"], inputs)[0][0, len(seen) - 1]
print(text)"""


def _session(file: str) -> str:
    session = call("onnxruntime.InferenceSession", file)
    return f"import numpy as np\nimport onnxruntime\n\nsession = {session}"


def _first_letter(inputs: TextInputs) -> str:
    return max(inputs.alphabet, key=lambda letter: (letter.isalpha(), letter.isalnum()))


def _module(encoder: Encoder, kind: str, file: str) -> str:
    inputs, stem = encoder.inputs, PurePath(file).stem
    lines = ["import numpy as np"] if isinstance(inputs, ArrayInputs) else []
    taken = keyword.iskeyword(stem) or stem in ("np", "columns", "samples", "print")
    if stem.isidentifier() and not taken and file.endswith(".py"):
        lines += [f"import {stem}", ""]
    else:
        lines += ["import runpy", "from types import SimpleNamespace", ""]
        lines.append(f"model = SimpleNamespace(**{call('runpy.run_path', file)})")
        stem = "model"
    match inputs:
        case TableInputs():
            names = [literal(column.name) for column in inputs.columns]
            values = [_example(column, inputs.window) for column in inputs.columns]
            lines += [*_notes(encoder), _mapping("columns", names, values)]
            lines.append(f"print({stem}.predict(columns))")
        case ArrayInputs():
            lines += [*_notes(encoder), f"samples = np.zeros({(1, *inputs.shape)})"]
            lines.append(f"print({stem}.predict(samples))")
        case TextInputs():
            lines.append(f"print({stem}.generate({literal(_first_letter(inputs))}, length=80))")
    if kind == "pytorch":
        lines += ["", f"network = {stem}.load()  # The nn.Module, to train further"]
    return "\n".join(lines)


def _notes(encoder: Encoder) -> list[str]:
    if isinstance(inputs := encoder.inputs, ArrayInputs):
        if len(inputs.shape) == 3:
            return ["# In place of the zeros, give unscaled pixels: 0 to 255 for a photo."]
        return ["# In place of the zeros, give your samples, unscaled."]
    assert isinstance(inputs, TableInputs)
    notes = []
    if inputs.window:
        notes.append(f"# {inputs.window} steps, oldest first. The answer is the next step.")
    if any(column.kind == "date" for column in inputs.columns):
        notes.append("# Dates are days since 1970.")
    return notes


def _mapping(variable: str, keys: Sequence[str], values: Sequence[str]) -> str:
    entries = (f"    {key}: {value}," for key, value in zip(keys, values, strict=True))
    return "\n".join([f"{variable} = {{", *entries, "}"])


def _example(column: InputColumn, window: int) -> str:
    """One row's value: the column's first level, or the middle of its range."""
    if column.kind == "category":
        levels = [level for step in column.steps for level in getattr(step, "levels", ()) if level]
        value = literal(levels[0] if levels else "")
    else:
        middle = (column.lowest or 0) / 2 + (column.highest or 0) / 2
        value = repr(float(round(middle) if column.kind == "date" else f"{middle:.4g}"))
    return f"[[{value}] * {window}]" if window else f"[{value}]"
