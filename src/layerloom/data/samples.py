"""Small data sets that come with the app, named `sample:iris` and so on.

Each is written to a scratch file and then read like a user's own, so it needs no special reader.
"""

import csv
import io
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from layerloom.data.recipe import Recipe
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.files import replacing

PREFIX = "sample:"
POINTS = 600

Columns = dict[str, Array]
"""A table whose last column is the target."""


def _dice() -> np.random.Generator:
    return np.random.default_rng(0)


def _plane(classes: Sequence[Array], noise: float) -> Columns:
    """Classes of points, given as complex numbers, blurred and shuffled."""
    dice = _dice()
    names = np.repeat(list("ABC"[: len(classes)]), [len(points) for points in classes])
    points = np.concatenate(classes)
    points = points + noise * (dice.normal(size=len(points)) + 1j * dice.normal(size=len(points)))
    order = dice.permutation(len(points))
    return {"x1": points.real[order], "x2": points.imag[order], "class": names[order]}


def moons() -> Columns:
    arc = np.exp(1j * np.linspace(0, np.pi, POINTS // 2)) - (0.5 + 0.25j)
    return _plane([arc, -arc], noise=0.13)


def circles() -> Columns:
    ring = np.exp(1j * np.linspace(0, 2 * np.pi, POINTS // 2))
    return _plane([ring, 0.4 * ring], noise=0.1)


def xor() -> Columns:
    across, up = _dice().uniform(0.05, 1, (2, POINTS // 2))
    corners = (across + 1j * up) * np.resize([1, -1], POINTS // 2)
    return _plane([corners, 1j * corners], noise=0.02)


def spirals() -> Columns:
    reach = np.sqrt(np.linspace(0.01, 1, POINTS // 2))
    arm = reach * np.exp(3.2j * np.pi * reach)
    return _plane([arm, -arm], noise=0.03)


def blobs() -> Columns:
    centres = np.exp(2j * np.pi * (np.arange(3) / 3 + 0.25))
    return _plane([np.full(POINTS // 3, centre) for centre in centres], noise=0.38)


def wave(x: Array) -> Array:
    return np.asarray(np.sin(2 * x) + 0.3 * x)


def curve() -> Columns:
    dice = _dice()
    x = dice.uniform(-3, 3, POINTS // 2)
    return {"x": x, "y": wave(x) + dice.normal(0, 0.15, len(x))}


def monthly_sales() -> Columns:
    months = np.arange("1995-01", "2025-01", dtype="datetime64[M]")
    years = np.arange(len(months)) / 12
    season = 30 * np.sin(2 * np.pi * years) + 14 * np.cos(4 * np.pi * years)
    sales = 200 + 0.8 * years + season + _dice().normal(0, 5, len(months))
    return {"month": months.astype("datetime64[D]"), "sales": sales.round(1)}


def _bundled(name: str, target: str, **options: Any) -> Columns:
    from sklearn import datasets

    found = getattr(datasets, f"load_{name}")(**options)
    answers = found.target_names[found.target] if "target_names" in found else found.target
    return {**dict(zip(map(str, found.feature_names), found.data.T, strict=True)), target: answers}


def _csv(make: Callable[[], Columns]) -> Callable[[], bytes]:
    def contents() -> bytes:
        columns, text = make(), io.StringIO()
        cells = [part.round(6) if part.dtype.kind == "f" else part for part in columns.values()]
        csv.writer(text).writerows([list(columns), *zip(*cells, strict=True)])
        return text.getvalue().encode()

    return contents


def _digits() -> bytes:
    from sklearn.datasets import load_digits

    found, file = load_digits(), io.BytesIO()
    np.savez(file, x=found.images.astype(np.uint8), y=found.target)
    return file.getvalue()


def _sums() -> bytes:
    pairs = _dice().integers(0, 20, (20_000, 2))
    return "".join(f"{a} + {b} = {a + b}\n" for a, b in pairs).encode()


@dataclass(frozen=True)
class Sample:
    name: str
    title: str
    description: str
    contents: Callable[[], bytes]
    suffix: str = ".csv"
    targets: tuple[str, ...] = ()

    @property
    def recipe(self) -> Recipe:
        return Recipe(path=PREFIX + self.name, targets=self.targets)


def _table(
    name: str, title: str, description: str, make: Callable[[], Columns], target: str
) -> Sample:
    return Sample(name, title, description, _csv(make), targets=(target,))


def _measured(name: str, title: str, description: str, target: str, **options: Any) -> Sample:
    return _table(name, title, description, partial(_bundled, name, target, **options), target)


SAMPLES = {
    sample.name: sample
    for sample in (
        _table("moons", "Moons", "Two interlocking arcs", moons, "class"),
        _table("circles", "Circles", "One ring inside another", circles, "class"),
        _table("xor", "XOR", "Beyond a single neuron", xor, "class"),
        _table("spirals", "Spirals", "A hard boundary to draw", spirals, "class"),
        _table("blobs", "Blobs", "Three loose clusters", blobs, "class"),
        _table("curve", "Curve", "Fit a wave through noise", curve, "y"),
        _measured("iris", "Iris", "Tell three flowers apart", "species"),
        _measured("wine", "Wine", "Name the grape", "cultivar"),
        _measured("breast_cancer", "Breast cancer", "Benign or malignant?", "diagnosis"),
        _measured("diabetes", "Diabetes", "Predict a year's progress", "progression", scaled=False),
        Sample("digits", "Digits", "Read 8 × 8 handwriting", _digits, ".npz"),
        _table("sales", "Monthly sales", "Forecast a series", monthly_sales, "sales"),
        Sample("sums", "Sums", "A tiny language model", _sums, ".txt"),
    )
}


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="layerloom-samples-", ignore_cleanup_errors=True)


def sample_named(path: str) -> Sample | None:
    """The sample that a recipe's path names, or None if the path is a file's."""
    if not path.startswith(PREFIX):
        return None
    if path.removeprefix(PREFIX) not in SAMPLES:
        raise Refusal(f"There is no {path}. The samples are {', '.join(SAMPLES)}.")
    return SAMPLES[path.removeprefix(PREFIX)]


def sample_file(path: str) -> Path:
    """Where to read a recipe's path from: a sample's scratch file, or else the path itself."""
    sample = sample_named(path)
    if not sample:
        return Path(path)
    file = Path(_scratch().name) / f"{sample.name}{sample.suffix}"
    if not file.exists():
        file.parent.mkdir(mode=0o700, exist_ok=True)  # Systems clear old scratch folders away.
        with replacing(file) as draft:
            draft.write_bytes(sample.contents())
    return file
