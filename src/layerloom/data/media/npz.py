"""NumPy's .npz archives. Nothing in them is ever unpickled."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import prod
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from layerloom.data.findings import listed
from layerloom.data.media.limits import check_room
from layerloom.data.media.sources import TEST, TRAIN, VALIDATION
from layerloom.engine.ops import Array, Shape
from layerloom.errors import Refusal
from layerloom.progress import Progress

PART_WORDS = {"train": TRAIN, "val": VALIDATION, "valid": VALIDATION, "test": TEST}
NAMES = [("x", "y", TRAIN), ("images", "labels", TRAIN)] + [
    (x.format(word), y.format(word), part)
    for word, part in PART_WORDS.items()
    for x, y in (("x_{}", "y_{}"), ("{}_x", "{}_y"), ("{}_images", "{}_labels"))
]
"""What samples and their answers may be called, and the part that they belong to."""
MOST_TABLE_COLUMNS = 500


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except Refusal:
        raise
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError) as error:
        raise Refusal(f"{path.name} is damaged, or is not an .npz file. Save it again.") from error


def _members(path: Path, archive: zipfile.ZipFile) -> dict[int, tuple[str, str | None]]:
    """Where each part's samples and answers lie in the archive."""
    members = {name.lower().removesuffix(".npy"): name for name in archive.namelist()}
    found = {part: (members[x], members.get(y)) for x, y, part in reversed(NAMES) if x in members}
    if not found:
        raise Refusal(
            f"{path.name} holds {listed(list(members)) or 'nothing'}, but no array called x. "
            "Save it with numpy.savez(file, x=samples, y=answers)."
        )
    return dict(sorted(found.items()))


def _header(archive: zipfile.ZipFile, member: str) -> tuple[Shape, np.dtype]:
    with archive.open(member) as file:
        first = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise Refusal(
            f"The array {member.removesuffix('.npy')} holds Python objects, which are not safe to "
            "load. Save it as numbers, or as text with .astype(str)."
        )
    return shape, dtype


def read_npz(path: Path, progress: Progress) -> dict[int, tuple[Array, Array | None]]:
    """The samples and, if present, the answers of each part that the file has."""
    with _opened(path) as archive:
        parts = _members(path, archive)
        headers = {name: _header(archive, name) for pair in parts.values() for name in pair if name}
        size = sum(prod(shape) * dtype.itemsize for shape, dtype in headers.values())
        check_room(path.name, (size,), 1, "Save fewer samples.")
        arrays = {}
        for number, name in enumerate(headers):
            progress(number / len(headers), f"Reading {path.name}")
            with archive.open(name) as file:
                arrays[name] = npy.read_array(file, allow_pickle=False)
    return {part: (arrays[x], arrays[y] if y else None) for part, (x, y) in parts.items()}


def is_table(path: Path) -> bool:
    """Whether the samples are a few numbers each, which then need a scale each, as columns do."""
    with _opened(path) as archive:
        shape, _ = _header(archive, next(iter(_members(path, archive).values()))[0])
    return len(shape) in (1, 2) and prod(shape[1:]) <= MOST_TABLE_COLUMNS


def flat_columns(path: Path, progress: Progress) -> dict[str, Array]:
    """The columns x_1, x_2 and so on, and then y, or y_1, y_2 and so on."""
    x, y, _ = gathered(path, read_npz(path, progress))
    columns = {f"x_{at}": values for at, values in enumerate(x.reshape(len(x), -1).T, 1)}
    return columns | answer_columns(y)


def flat_test_rows(path: Path) -> int:
    """How many of the last rows of `flat_columns` the file itself sets aside for the test."""
    with _opened(path) as archive:
        parts = _members(path, archive)
        x, y = parts.get(TEST, ("", None))
        return sum(_header(archive, x)[0][:1]) if y and TRAIN in parts and parts[TRAIN][1] else 0


def gathered(
    path: Path, parts: Mapping[int, tuple[Array, Array | None]]
) -> tuple[Array, Array | None, Array]:
    """All the samples, their answers, and each one's part. Parts with no answers are left out."""
    answered = {part: pair for part, pair in parts.items() if pair[1] is not None} or parts
    for x, y in answered.values():
        if not x.ndim or not x.size:
            raise Refusal(f"{path.name} has no samples. Save at least a few.")
        if y is not None and y.shape[:1] != x.shape[:1]:
            raise Refusal(
                f"{path.name} has {len(x):,} samples but {len(np.atleast_1d(y)):,} answers. "
                "Give it one answer for each."
            )
    xs = [x for x, _ in answered.values()]
    ys = [y.reshape(len(y), -1) for _, y in answered.values() if y is not None]
    if any(len({one.shape[1:] for one in some}) > 1 for some in (xs, ys)):
        raise Refusal(f"The training and test arrays of {path.name} differ in shape. Match them.")
    places = np.repeat(np.array(list(answered), np.int8), [len(x) for x in xs])
    return np.concatenate(xs) if xs[1:] else xs[0], np.concatenate(ys) if ys else None, places


def answer_columns(y: Array | None) -> dict[str, Array]:
    if y is None:
        return {}
    if y.dtype.kind == "S":
        y = np.char.decode(y, errors="replace")
    if y.shape[1] > 1 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        return {"y": y.argmax(axis=1)}  # One-hot classes.
    if y.shape[1] > MOST_TABLE_COLUMNS:
        raise Refusal(
            f"y has {y.shape[1]:,} numbers for each sample, and the limit is {MOST_TABLE_COLUMNS}."
        )
    return {f"y_{at}" if y.shape[1] > 1 else "y": values for at, values in enumerate(y.T, 1)}
