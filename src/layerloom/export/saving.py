"""Exporting a run. Files are written and checked elsewhere, and only then put in place."""

import filecmp
import os
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from layerloom.data.dataset import Dataset
from layerloom.data.encoding import ArrayInputs, Classes, Numbers, Raw, TableInputs
from layerloom.engine.ops import Gather
from layerloom.errors import Refusal
from layerloom.export import check
from layerloom.export.formats import FORMATS, format_for
from layerloom.export.layer_table import layer_table, layers_with_weights
from layerloom.export.source.modules import numpy_module, torch_module
from layerloom.export.source.torch_network import TorchNetwork
from layerloom.export.spreadsheet import save_columns
from layerloom.export.weights import read_arrays, write_arrays
from layerloom.files import replacing
from layerloom.progress import Progress, quietly
from layerloom.project.model import Run
from layerloom.training.model import Model

MOST_ROWS_CHECKED = 300


@dataclass(frozen=True)
class Exported:
    files: tuple[Path, ...]
    """The file that was asked for, then the weights beside it if it has any."""
    agreement: check.Agreement | None
    """None unless the export was run."""
    report: str
    """What was saved and what the check found, for the user to read."""


def export(
    run: Run,
    path: Path,
    wanted: str | None = None,
    dataset: Dataset | None = None,
    progress: Progress = quietly,
) -> Exported:
    """`dataset` is the run's own data, if it is at hand. Without it, the check uses the probes."""
    kind, model = format_for(path, wanted), run.model
    _check_place(run, path)
    progress(0, "Writing the export")
    with TemporaryDirectory(prefix="layerloom-") as scratch:
        try:
            drafts = _write(model, kind, path, Path(scratch))
        except OSError as error:
            reason = error.strerror or error
            raise Refusal(f"Could not write {path}: {reason}. Choose another place.") from error
        agreement, verdict = None, "The weights read back unchanged."
        if FORMATS[kind].is_run:
            start = check.onnx_runner if kind == "onnx" else check.module_runner
            raw, origin = _samples(run, dataset)
            agreement = check.compare(model, start(drafts[path], model.encoder), raw, progress)
            verdict = _verdict(model, agreement, origin)
        progress(1, "Saving the export")
        with ExitStack() as together:  # The weights go in place first, and the module last.
            for target, draft in drafts.items():
                if target == path or not target.exists():
                    shutil.copyfile(draft, together.enter_context(replacing(target)))
    saved = f"Saved {' and '.join(file.name for file in drafts)}."
    usual = path.with_suffix(FORMATS[kind].weights_suffix or path.suffix)
    if usual not in drafts:
        saved += f" {usual.name} was there already and has not been touched."
    return Exported(tuple(drafts), agreement, f"{saved} {verdict}")


def export_layer(run: Run, layer: str, path: Path, progress: Progress = quietly) -> str:
    """Save one layer's weights as a labelled table, and say so."""
    if layer not in (layers := layers_with_weights(run.model)):
        raise Refusal(f"Choose a layer that has weights: {', '.join(layers)}.")
    if path.suffix.lower() != ".csv":
        raise Refusal("A layer is saved as a table. Use a name that ends in .csv.")
    _check_place(run, path)
    save_columns(path, *layer_table(run.model, layer), progress)
    return f"Saved {path.name}."


def _check_place(run: Run, path: Path) -> None:
    if run.design.recipe and path.resolve() == Path(run.design.recipe.path).resolve():
        raise Refusal(f"{path} is the data that the run was trained on. Choose another name.")
    if os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises if it may not look.)
        raise Refusal(f"{path} is a folder. Choose another name.")


def _write(model: Model, kind: str, path: Path, scratch: Path) -> dict[Path, Path]:
    """Each file's place, with its draft in the scratch folder."""
    draft = scratch / path.name
    if kind == "onnx":
        from layerloom.export.onnx_model.model import onnx_model

        draft.write_bytes(onnx_model(model).SerializeToString())
        return {path: draft}
    graph, suffix = model.built.graph, FORMATS[kind].weights_suffix
    arrays = {name: model.weights[name] for name in graph.weights}
    if kind == "pytorch":
        arrays = TorchNetwork(graph).state_dict(arrays)
    weights = draft.with_suffix(suffix or draft.suffix)
    write_arrays(arrays, weights, for_pytorch=kind == "pytorch")
    stored, _ = read_arrays(weights)
    if not all(np.array_equal(arrays[name], stored.get(name, ()), True) for name in arrays):
        raise Refusal("The weights changed in saving. Give the layers plainer names and try again.")
    if not suffix:
        return {path: draft}
    beside = _place_for(weights, path.parent)
    source = (numpy_module if kind == "numpy" else torch_module)(model, beside.name)
    draft.write_text(source, encoding="utf-8")
    return {path: draft, beside: weights.rename(scratch / beside.name)}


def _place_for(weights: Path, folder: Path) -> Path:
    """The user named only the module, so its weights never take the place of another file."""
    stems = (weights.stem if n == 1 else f"{weights.stem}-{n}" for n in count(1))
    places = (folder / f"{stem}{weights.suffix}" for stem in stems)
    return next(
        place
        for place in places
        if not (place.exists() or place.is_symlink())
        or (place.is_file() and filecmp.cmp(weights, place, shallow=False))
    )


def _samples(run: Run, dataset: Dataset | None) -> tuple[Raw, str]:
    if dataset and len(rows := dataset.test if len(dataset.test) else dataset.samples.validation):
        chosen = np.random.default_rng(0).permutation(rows)[:MOST_ROWS_CHECKED]
        return dataset.raw(chosen), "held-back"
    return probes_of(run), "made-up probe"


def probes_of(run: Run) -> Raw:
    """The run's probes, unless its arrays are codes for an embedding, which must be whole."""
    inputs, graph = run.encoder.inputs, run.model.built.graph
    tables = [each.op.table.shape[0] for each in graph.tensors if isinstance(each.op, Gather)]
    if not (tables and isinstance(inputs, ArrayInputs)):
        return run.probes
    codes = np.random.default_rng(0).integers(min(tables), size=(4, *inputs.shape))
    return codes * inputs.spread + inputs.centre


def _verdict(model: Model, agreement: check.Agreement, origin: str) -> str:
    units = {Classes: " in a probability", Numbers: " in the target's units"}
    what = "row" if isinstance(model.encoder.inputs, TableInputs) else "sample"
    return (
        f"Checked against the app on {agreement.rows:,} {origin} "
        f"{what}{'s' * (agreement.rows != 1)}: the largest difference is "
        f"{agreement.largest_difference:.2g}{units.get(type(model.encoder.target), '')}."
    )
