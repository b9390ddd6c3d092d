"""The .loom file: a zip of JSON and safetensors. Nothing in it is ever run or unpacked to disk."""

import json
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from layerloom.engine.ops import FLOAT, Array
from layerloom.engine.weights import check_weights
from layerloom.errors import Refusal
from layerloom.files import replacing
from layerloom.network.build import MOST_OPS
from layerloom.progress import Progress, quietly
from layerloom.project.model import Project, Run
from layerloom.project.places import followed, routes
from layerloom.project.schema import FORMAT, VERSION, SavedMoment, SavedProject, SavedRun
from layerloom.training.records import MOST_POINTS, Checkpoint, History, Snapshot

SUFFIX = ".loom"
INDEX = "project.json"
MOST_BYTES = 8_000_000_000
MOST_INDEX_BYTES = 200_000_000
MOST_INFLATION = 20
"""We compress nothing, so contents far larger than the file are not from us."""
INFLATION_ALLOWANCE = 20_000_000

_PLAIN_RUN_FIELDS = [
    name for name in SavedRun.model_fields if name not in ("latest", "checkpoints")
]
_PLAIN_MOMENT_FIELDS = [name for name in SavedMoment.model_fields if name != "state"]
_DAMAGE = (
    AttributeError, BadZipFile, EOFError, KeyError, NotImplementedError, OverflowError,
    RuntimeError, SafetensorError, TypeError, ValueError, zlib.error,
)  # fmt: skip


Stamp = tuple[int, int]


def stamp_of(path: Path) -> Stamp | None:
    """What changes when another program writes the file. None if it is not there."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def save_project(project: Project, path: Path | str, progress: Progress = quietly) -> None:
    """Whatever goes wrong, and whenever, a file that was at `path` stays whole."""
    path = Path(path)
    with replacing(path) as draft, ZipFile(draft, "w") as archive:
        runs = []
        for place, run in enumerate(project.runs):
            progress(place / len(project.runs), "Saving")
            runs.append(_write_run(archive, f"runs/{place}", run))
        ways = routes(project, path.absolute().parent)
        saved = SavedProject(
            design=project.design, runs=tuple(runs), shown=project.shown, routes=ways
        )
        archive.writestr(ZipInfo(INDEX), json.dumps(saved.model_dump(mode="json")))
        if excess := _excess(archive):
            raise Refusal(f"The project is too large to save: {excess}. Delete some runs.")


def open_project(path: Path | str, progress: Progress = quietly) -> Project:
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            raise Refusal(f"{path} is not a file. Choose a {SUFFIX} project.")
        with ZipFile(path) as archive:
            saved = SavedProject.model_validate(_read_index(archive, path))
            runs = []
            for place, run in enumerate(saved.runs):
                progress(place / len(saved.runs), "Opening")
                runs.append(_read_run(archive, f"runs/{place}", run))
            if len({run.id for run in runs}) < len(runs):
                raise ValueError("two runs have the same id")
        project = Project(saved.design, tuple(runs), saved.shown)
        return followed(project, path.absolute().parent, saved.routes)
    except Refusal:
        raise
    except OSError as error:
        raise Refusal(f"Could not open {path}: {error.strerror or error}.") from error
    except _DAMAGE as error:
        raise Refusal(
            f"{path.name} is damaged, or is not a Layerloom project: {_reason(error)}. "
            "Use another copy of it."
        ) from error


def _reason(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        text = f"at {'.'.join(map(str, first['loc']))}, {first['msg']}"
    else:
        text = str(error.args[0] if isinstance(error, KeyError) else error) or "it ends too soon"
    return (text[0].lower() + text[1:200]).rstrip(".")


def _excess(archive: ZipFile) -> str:
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        return f"it holds more than {MOST_BYTES / 1e9:g} GB"
    if archive.getinfo(INDEX).file_size > MOST_INDEX_BYTES:
        return f"its description is over {MOST_INDEX_BYTES / 1e6:g} MB"
    return ""


def _read_index(archive: ZipFile, path: Path) -> Any:
    excess, inflated = _excess(archive), sum(each.file_size for each in archive.infolist())
    if inflated > INFLATION_ALLOWANCE + MOST_INFLATION * path.stat().st_size:
        excess = excess or f"it would unpack to {inflated / 1e6:,.0f} MB"
    if excess:
        raise Refusal(f"{path.name} is too large to open: {excess}.")
    index = json.loads(_read(archive, INDEX))
    if not isinstance(index, dict) or index.get("format") != FORMAT:
        raise ValueError(f"its {INDEX} is another program's")
    version = index.get("version")
    if not isinstance(version, int) or version < 1:
        raise ValueError("it has no format version")
    if version > VERSION:
        raise Refusal(
            f"{path.name} was saved by a newer Layerloom, in format {version}; this one reads "
            f"format {VERSION}. Update Layerloom to open it."
        )
    if len(index["design"]["network"]["nodes"]) > MOST_OPS:
        raise Refusal(f"{path.name} is too large to open: it has over {MOST_OPS:,} layers.")
    if version == 1:
        _pin_splits(index)
    return index


def _pin_splits(index: Any) -> None:
    """Format 1 guessed no split, and fewer series. A guess now would test runs on learnt rows."""
    edited = index["design"]["recipe"]
    for run in index["runs"]:
        recipe, inputs = run["design"]["recipe"], run["encoder"]["inputs"]
        if not recipe or inputs["kind"] == "text":
            continue
        pinned = {"window": inputs["window"]} if "window" in inputs else {}
        if not inputs.get("window"):
            pinned["split"] = recipe["split"] or "random"
        if recipe["split"] == "time":
            pinned["late_validation"] = True
        if recipe == edited:
            index["design"]["recipe"] = edited | pinned
        run["design"]["recipe"] = recipe | pinned


def _read(archive: ZipFile, name: str) -> bytes:
    """Asking for the stated size keeps a member that understates it from inflating."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def _write_run(archive: ZipFile, folder: str, run: Run) -> SavedRun:
    return SavedRun(
        **{name: getattr(run, name) for name in _PLAIN_RUN_FIELDS},
        latest=_write_moment(archive, folder, run.snapshot, run.state),
        checkpoints=tuple(
            _write_moment(archive, f"{folder}/checkpoints/{place}", each.snapshot, each.state)
            for place, each in enumerate(run.checkpoints)
        ),
    )


def _read_run(archive: ZipFile, folder: str, saved: SavedRun) -> Run:
    snapshot, state = _read_moment(archive, folder, saved.latest)
    checkpoints = []
    for place, moment in enumerate(saved.checkpoints):
        then, its_state = _read_moment(archive, f"{folder}/checkpoints/{place}", moment)
        checkpoints.append(Checkpoint(then, its_state or {}))
    plain = {name: getattr(saved, name) for name in _PLAIN_RUN_FIELDS}
    run = Run(**plain, snapshot=snapshot, state=state, checkpoints=tuple(checkpoints))
    try:
        _check(run)
    except Refusal as error:
        raise ValueError(f"in {run.name}, {_reason(error)}") from error
    return run


def _check(run: Run) -> None:
    """The kernels trust their arrays, so the weights, the encoder and the network must agree."""
    graph, signature = run.model.built.graph, run.encoder.signature
    if (graph.source.shape, graph.output.shape) != (signature.input_shape, signature.output_shape):
        raise Refusal("The network does not suit its data.")
    for snapshot in (run.snapshot, *(each.snapshot for each in run.checkpoints)):
        check_weights(graph.weights, snapshot.weights)
        if any(values.dtype != FLOAT for values in snapshot.weights.values()):
            raise Refusal("The weights are not float32.")
    if not all(np.isfinite(values).all() for values in run.snapshot.weights.values()):
        raise Refusal("Some weights are not numbers.")


def _write_moment(
    archive: ZipFile, folder: str, snapshot: Snapshot, state: dict[str, Array] | None
) -> SavedMoment:
    _write_arrays(archive, f"{folder}/weights", snapshot.weights)
    _write_arrays(archive, f"{folder}/curves", vars(snapshot.history))
    stored = None
    if state:
        names = {id(array): name for name, array in reversed(state.items())}
        stored = {name: names[id(array)] for name, array in state.items()}
        # One file each: safetensors holds the interpreter's lock, and so the window, as it copies.
        for name in names.values():
            _write_arrays(archive, f"{folder}/state/{name}", {name: state[name]})
    return SavedMoment(
        **{name: getattr(snapshot, name) for name in _PLAIN_MOMENT_FIELDS}, state=stored
    )


def _read_moment(
    archive: ZipFile, folder: str, saved: SavedMoment
) -> tuple[Snapshot, dict[str, Array] | None]:
    curves = _read_arrays(archive, f"{folder}/curves")
    for name, empty in vars(History()).items():
        if curves[name].shape[1:] != empty.shape[1:] or len(curves[name]) > MOST_POINTS:
            raise ValueError("a curve has the wrong shape")
    snapshot = Snapshot(
        **{name: getattr(saved, name) for name in _PLAIN_MOMENT_FIELDS},
        weights=_read_arrays(archive, f"{folder}/weights"),
        history=History(**{name: curves[name] for name in vars(History())}),
    )
    if saved.state is None:
        return snapshot, None
    names = set(saved.state.values())
    arrays = {name: _read_arrays(archive, f"{folder}/state/{name}")[name] for name in names}
    return snapshot, {name: arrays[stored] for name, stored in saved.state.items()}


def _write_arrays(archive: ZipFile, name: str, arrays: dict[str, Array]) -> None:
    # safetensors copies an array's memory as it lies, whatever its strides.
    packed = safetensors.save({key: np.ascontiguousarray(each) for key, each in arrays.items()})
    archive.writestr(ZipInfo(f"{name}.safetensors"), packed)


def _read_arrays(archive: ZipFile, name: str) -> dict[str, Array]:
    return safetensors.load(_read(archive, f"{name}.safetensors"))
