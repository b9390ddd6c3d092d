"""IDX and .npz files as sources of samples."""

from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np

from layerloom.data.cells import Cells
from layerloom.data.encoding import ArrayInputs, are_codes
from layerloom.data.findings import Finding
from layerloom.data.media import idx, npz
from layerloom.data.media.sources import (
    CLASS,
    TEST,
    TRAIN,
    ArraySource,
    joined_columns,
    number_column,
    rows_of,
    white_of,
    word_column,
)
from layerloom.data.recipe import Recipe
from layerloom.data.table import Column, Table
from layerloom.data.tables.grid import Grid
from layerloom.data.tables.read import table_of_grid
from layerloom.engine.ops import Array, Shape
from layerloom.errors import Refusal
from layerloom.progress import Progress

FEW_CHANNELS = (1, 3, 4)
MOST_CODES = 1_000_000


def read_arrays(path: Path, recipe: Recipe, progress: Progress, with_test: bool) -> ArraySource:
    source = _read(path, progress, with_test)
    x, findings = source.x, list(source.findings)
    if recipe.read_as == "codes":
        if x.ndim != 2 or not are_codes(x, MOST_CODES) or len(source.targets) == x.shape[1] > 1:
            raise Refusal(
                f"{path.name} does not hold sequences of codes. Save x as (samples, steps) of "
                f"whole numbers from 0 to {MOST_CODES - 1:,}, with one answer for each sample."
            )
        return replace(source, are_codes=True)
    if x.ndim > 4:
        raise Refusal(
            f"Each sample in {path.name} is {_sides(x.shape[1:])}, and the limit is three axes. "
            "Save pictures as (samples, height, width, channels)."
        )
    either = x.ndim == 3
    if either and (recipe.read_as or _likely_kind(x, path)) != "sequences":
        x = x[..., None]
    elif x.ndim == 4 and x.shape[1] in FEW_CHANNELS and x.shape[3] not in FEW_CHANNELS:
        x = np.ascontiguousarray(np.moveaxis(x, 1, -1))
        message = "The pictures had their channels first, so these were moved last."
        findings.append(Finding("channels_first", (), message))
    brightest = float(x.max())
    white = 255.0 if x.dtype == np.uint8 and brightest > 16 else white_of(brightest)
    return replace(source, x=x, white=white, could_be_either=either, findings=tuple(findings))


def read_arrays_like(path: Path, inputs: ArrayInputs, progress: Progress) -> ArraySource:
    """Arrays are taken as they are, so they must have the shape that training's had."""
    source = _read(path, progress, with_test=False)
    x, wanted = source.x, inputs.shape
    if x.ndim == 4 and x.shape[1:] != wanted and x.shape[1:] == (wanted[-1], *wanted[:-1]):
        x = np.ascontiguousarray(np.moveaxis(x, 1, -1))
    sides = [[side for side in shape if side > 1] for shape in (x.shape[1:], wanted)]
    if sides[0] != sides[1] and x.shape[1:] != (prod(wanted),):
        raise Refusal(
            f"Each sample in {path.name} is {_sides(x.shape[1:])}, but training's are "
            f"{_sides(wanted)}. Save them in that shape."
        )
    return replace(source, x=x.reshape(len(x), *wanted))


def table_with_test_rows(path: Path, recipe: Recipe, progress: Progress) -> Table:
    """A flat .npz, whose own test rows are kept apart as a test file's would be."""
    columns, end = npz.flat_columns(path, progress), -npz.flat_test_rows(path)
    own, test = (
        Grid({name: Cells.of_array(values[rows]) for name, values in columns.items()})
        for rows in (slice(end), slice(end, None))
    )
    table = table_of_grid(own, recipe, progress)
    fingerprint = table.fingerprint + table_of_grid(test, Recipe(), progress).fingerprint
    return replace(table, test=test, fingerprint=fingerprint)


def _sides(shape: Shape) -> str:
    return " × ".join(map(str, shape)) or "one number"


def _likely_kind(x: Array, path: Path) -> str:
    """Grey pictures are whole numbers or square. Other arrays are steps of a few features."""
    height, width = x.shape[1:]
    is_picture = min(height, width) >= 5 and (x.dtype.kind == "u" or height == width)
    return "pictures" if is_picture or idx.images_meant_by(path) else "sequences"


def _read(path: Path, progress: Progress, with_test: bool) -> ArraySource:
    images = idx.images_meant_by(path)
    if images is None:
        x, y, parts = npz.gathered(path, npz.read_npz(path, progress))
        columns = {name: _column(name, values) for name, values in npz.answer_columns(y).items()}
        if TRAIN not in parts:
            parts = np.full(len(x), TRAIN, np.int8)
        return ArraySource(_compact(x, path), parts, columns, tuple(columns))
    test = idx.test_images_beside(images) if with_test else None
    pairs = {TRAIN: _read_pair(images, progress)}
    if test and pairs[TRAIN][1] is not None:
        pairs[TEST] = _read_pair(test, progress)
    x, y, parts = npz.gathered(images, pairs)
    columns = {} if y is None else {CLASS: word_column(CLASS, [*map(str, y[:, 0].tolist())])}
    notes = []
    if test and TEST in pairs:
        notes.append(Finding("test_file", (), f"The test rows are those of {test.name}."))
    return ArraySource(
        _compact(x, images),
        parts,
        columns,
        tuple(columns),
        findings=tuple(notes),
        extra_rows=int(np.count_nonzero(parts == TEST)),
    )


def _read_pair(images: Path, progress: Progress) -> tuple[Array, Array | None]:
    x, labels = idx.read_idx(images, progress), idx.labels_beside(images)
    if x.ndim == 1:
        raise Refusal(f"{images.name} holds labels only. Put its images file beside it.")
    return x, idx.read_idx(labels, progress) if labels else None


def _column(name: str, values: Array) -> Column:
    """Whole numbers that repeat are classes, though the user may say otherwise."""
    if values.dtype.kind not in "iuf":
        return word_column(name, [*map(str, values.tolist())])
    if values.dtype.kind != "f" and len(np.unique(values)) <= min(1000, max(10, len(values) // 20)):
        return word_column(name, [*map(str, values.tolist())])
    return number_column(name, values)


def _compact(x: Array, path: Path) -> Array:
    """In the smallest type that the trainer reads and that loses nothing."""
    if x.dtype.kind not in "biuf":
        raise Refusal(f"The samples in {path.name} are not real numbers. Save them as numbers.")
    lowest, highest = float(x.min()), float(x.max())
    if not abs(lowest) + abs(highest) < 1e30:
        row = int(np.argmin((np.abs(x.reshape(len(x), -1).astype(float)) < 1e29).all(axis=1)))
        raise Refusal(
            f"Sample {row + 1:,} in {path.name} has a missing, infinite or enormous value. "
            "Fill it in or leave the sample out."
        )
    dtype: type = np.float64 if x.dtype.itemsize == 8 else np.float32
    if x.dtype.kind != "f" and lowest >= 0 and highest < 2**16:
        dtype = np.uint8 if highest < 2**8 else np.uint16
    return np.ascontiguousarray(x, dtype)


def with_test_rows(source: ArraySource, test: ArraySource) -> ArraySource:
    """The test's rows take the place of any test rows that the source had."""
    kept = np.flatnonzero(source.parts != TEST)
    theirs = dict(test.columns)
    if len(source.targets) == len(test.targets) == 1 and source.targets[0] not in theirs:
        theirs[source.targets[0]] = theirs[test.targets[0]]
    columns = {
        name: joined_columns(rows_of(column, kept), theirs.get(name), len(test.x))
        for name, column in source.columns.items()
    }
    return replace(
        source,
        x=np.concatenate([source.x if len(kept) == len(source.x) else source.x[kept], test.x]),
        parts=np.append(source.parts[kept], np.full(len(test.x), TEST, np.int8)),
        columns=columns,
        findings=source.findings + test.findings,
        skipped=source.skipped + test.skipped,
        extra_rows=len(test.x),
    )
