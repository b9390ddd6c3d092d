"""Running a written export on raw samples, and comparing its answers with the app's."""

import runpy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import numpy as np

from layerloom.data.encoding import Classes, Encoder, Raw, TableInputs, TextInputs
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.export.onnx_model.names import input_names
from layerloom.progress import Progress
from layerloom.training.model import Model, count_rows, take_rows

TOLERANCE = 1e-4
"""Of a probability, or of a target's spread. Rounding in a trained GPT comes to about 1e-5."""
SECONDS = 0.5
"""ONNX's reference runner is slow on pictures, so a check takes as many rows as fit in this."""

Runner = Callable[[Raw], list[Array]]
"""Gives an export's predictions and then, for classes, its probabilities."""


@dataclass(frozen=True)
class Agreement:
    rows: int
    largest_difference: float
    """In a probability, or in the target's own units."""


def onnx_runner(path: Path, encoder: Encoder) -> Runner:
    import onnx
    from onnx.reference import ReferenceEvaluator

    written = onnx.load(path)
    onnx.checker.check_model(written, full_check=True)
    evaluator = ReferenceEvaluator(written)
    return lambda raw: list(map(np.asarray, evaluator.run(None, onnx_inputs(raw, encoder))))


def onnx_inputs(raw: Raw, encoder: Encoder) -> dict[str, Array]:
    inputs = encoder.inputs
    if isinstance(inputs, TableInputs):
        assert isinstance(raw, Mapping)
        values = [
            np.asarray(raw[column.name], object if column.kind == "category" else np.float64)
            for column in inputs.columns
        ]
    elif isinstance(inputs, TextInputs):
        values = [_characters(raw, inputs)]
    else:
        values = [np.asarray(raw, np.float64)]
    return dict(zip(input_names(encoder), values, strict=True))


def module_runner(path: Path, encoder: Encoder) -> Runner:
    module, inputs = runpy.run_path(str(path)), encoder.inputs
    functions = [module[name] for name in ("predict", "probabilities") if name in module]

    def run(raw: Raw) -> list[Array]:
        given: object = raw
        if isinstance(inputs, TextInputs):
            given = ["".join(row) for row in _characters(raw, inputs)]
        return [function(given) for function in functions]

    return run


def _characters(codes: Raw, inputs: TextInputs) -> Array:
    return np.asarray(np.array(list(inputs.alphabet), object)[np.asarray(codes, int)])


def compare(model: Model, run: Runner, raw: Raw, progress: Progress) -> Agreement:
    """Refuse an export that disagrees. Batches grow from one row, so several sizes are tried."""
    count, done, size, largest, spent = count_rows(raw), 0, 1, 0.0, 0.0
    while done < count and size:
        progress(max(done / count, min(1.0, spent / SECONDS)), "Checking the export")
        rows = take_rows(raw, slice(done, done + size))
        started = monotonic()
        with np.errstate(all="ignore"):  # Missing cells are NaN.
            answers = run(rows)
        spent += monotonic() - started
        largest = max(largest, _difference(model, rows, answers))
        done += count_rows(rows)
        affordable = int((SECONDS - spent) / max(spent, 1e-6) * done)
        size = min(4 * size, max(affordable, 2 if done == 1 else 0))
    return Agreement(done, largest)


def _difference(model: Model, raw: Raw, answers: list[Array]) -> float:
    outputs, target = model.outputs(raw), model.encoder.target
    if isinstance(target, Classes):
        ours, theirs, allowed = outputs, answers[1], np.array(TOLERANCE)
        # The named class must be the app's, or tie with it.
        named = np.asarray(answers[0], object)[..., None] == np.array(target.names, object)
        if not ((outputs * named).sum(axis=-1) >= outputs.max(axis=-1) - 2 * TOLERANCE).all():
            raise _disagreement("It names another class")
    else:
        ours = model.encoder.decode(outputs, raw)
        theirs = answers[0].reshape(ours.shape)
        nudged = outputs + TOLERANCE * np.maximum(1, np.abs(outputs))
        allowed = np.abs(model.encoder.decode(nudged, raw) - ours)
    differences = np.abs(theirs - ours)
    if not (differences <= allowed).all():
        raise _disagreement(f"Its answers differ by up to {differences.max():.3g}")
    return float(differences.max())


def _disagreement(how: str) -> Refusal:
    return Refusal(
        f"The export disagrees with the app, so nothing was saved. {how}; try another format."
    )
