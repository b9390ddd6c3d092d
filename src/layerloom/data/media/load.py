"""Which reader a file that is not a table needs. `data.load` hands such files on to here."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from layerloom.data.dataset import Dataset
from layerloom.data.encoding import ArrayInputs, Encoder, TextInputs
from layerloom.data.media import arrays, idx, npz, text
from layerloom.data.media.folders import is_picture
from layerloom.data.media.prepare import prepare_arrays
from layerloom.data.media.sources import CLASS, ArraySource, MediaSource, TextSource
from layerloom.data.recipe import Recipe
from layerloom.data.samples import sample_file, sample_named
from layerloom.data.table import Table
from layerloom.errors import Refusal
from layerloom.progress import Progress, quietly

if TYPE_CHECKING:
    from layerloom.data.new_rows import NewRows


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise Refusal(f"There is no file {path}. Check the name and the folder.") from None
    except OSError as error:
        where = error.filename or path
        raise Refusal(f"Could not read {where}: {error.strerror}. Choose another file.") from error


def handles(recipe: Recipe) -> bool:
    path = sample_file(recipe.path)
    with _reading(path):
        if path.suffix.lower() == ".npz" and path.is_file():
            # The tables' own reader cannot tell that a file holds its test rows too.
            flat = _is_flat(path, recipe)
            return not flat or bool(npz.flat_test_rows(path) and not recipe.test_path)
        if path.is_dir() or idx.is_idx(path) or is_picture(path):
            return True
        if path.suffix.lower() in (".zip", ".7z", ".rar", ".tar", ".tgz") and path.is_file():
            raise Refusal(f"{path.name} is an archive. Unpack it, and open what it holds.")
        if recipe.read_as in ("table", "text"):
            return recipe.read_as == "text"
        if sample_named(recipe.path):
            return path.suffix == ".txt"
        return not recipe.targets and text.is_prose(path, recipe)


def _is_flat(path: Path, recipe: Recipe) -> bool:
    return recipe.read_as != "codes" and npz.is_table(path)


def _holds_arrays(path: Path) -> bool:
    return bool(idx.images_meant_by(path)) or (path.suffix.lower() == ".npz" and not path.is_dir())


def read(recipe: Recipe, progress: Progress = quietly) -> MediaSource | Table:
    path = sample_file(recipe.path)
    with _reading(path):
        path.stat()
        if path.is_file() and is_picture(path):
            raise Refusal(
                f"{path.name} is a single picture. Open the folder that has a folder of pictures "
                "for each class."
            )
        if path.is_file() and path.suffix.lower() == ".npz" and _is_flat(path, recipe):
            return arrays.table_with_test_rows(path, recipe, progress)
        if not (path.is_dir() or _holds_arrays(path)):
            return text.read_text(path, recipe, progress)
        if _holds_arrays(path):
            source = arrays.read_arrays(path, recipe, progress, with_test=not recipe.test_path)
        else:
            from layerloom.data.media.pictures import read_pictures

            source = read_pictures(path, recipe, progress)
    if not recipe.test_path:
        return source
    like = source.inputs(recipe)
    test = _read_like(sample_file(recipe.test_path), like, source.targets, progress)
    return arrays.with_test_rows(source, test)


def _read_like(
    path: Path, inputs: ArrayInputs, targets: tuple[str, ...], progress: Progress
) -> ArraySource:
    with _reading(path):
        path.stat()
        if _holds_arrays(path):
            return arrays.read_arrays_like(path, inputs, progress)
        if len(inputs.shape) != 3:
            raise Refusal(f"{path.name} holds no arrays. Give an .npz file with an array called x.")
        if not (path.is_dir() or is_picture(path)):
            raise Refusal(
                f"This model reads pictures, and {path.name} is none. Give it a picture, a folder "
                "of them, an IDX file or an .npz file."
            )
        from layerloom.data.media.pictures import read_pictures_like

        return read_pictures_like(path, inputs, targets, progress)


def prepare(source: MediaSource, recipe: Recipe, progress: Progress = quietly) -> Dataset:
    if isinstance(source, TextSource):
        return text.prepare_text(source, recipe)
    return prepare_arrays(source, recipe, progress)


def read_new(path: Path, encoder: Encoder, progress: Progress = quietly) -> "NewRows":
    from layerloom.data.media import new_samples

    path = sample_file(str(path))
    if isinstance(encoder.inputs, TextInputs):
        with _reading(path):
            return new_samples.new_text(path, encoder.inputs)
    assert isinstance(encoder.inputs, ArrayInputs)
    source = _read_like(path, encoder.inputs, encoder.target_names, progress)
    return new_samples.new_arrays(source, encoder)


def describe(source: MediaSource) -> dict[str, Any]:
    """What `layerloom inspect --json` prints, before its findings."""
    if isinstance(source, TextSource):
        return {"characters": len(source.codes) - source.extra_rows, "alphabet": source.alphabet}
    column = source.columns.get(source.targets[0] if source.targets else CLASS)
    return {
        "rows": len(source.x) - source.extra_rows,
        "classes": list(column.levels) if column else [],
        "shape": list(source.x.shape[1:]),
        "skipped": [{"file": name, "reason": reason} for name, reason in source.skipped],
    }
