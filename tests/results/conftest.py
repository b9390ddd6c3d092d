"""Small made-up data sets, and a run trained on each. They are made once, when first asked for."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from layerloom import layers
from layerloom.data.dataset import Dataset
from layerloom.data.load import load
from layerloom.data.recipe import Recipe
from layerloom.export.spreadsheet import save_columns
from layerloom.network.sketch import chain
from layerloom.network.templates import fitted
from layerloom.project.file import save_project
from layerloom.project.model import Design, Project, Run
from layerloom.project.runs import scored, train
from layerloom.training.settings import Settings

CLASSES = np.array(["=1+1", "<b>bold</b>"], object)
"""Names that a spreadsheet would run, and that a page would render."""


@dataclass
class Trained:
    run: Run
    dataset: Dataset
    data: Path
    project: Path


def _table(path, **columns):
    save_columns(path, list(columns), list(columns.values()))


def _rings(path, random):
    """No straight line parts the classes. `noise` and `shade` say nothing."""
    x, y, noise = random.uniform(-1, 1, (3, 600)).round(3)
    shade = random.choice(["dark", "light"], 600).astype(object)
    label = CLASSES[(x**2 + y**2 > 0.55).astype(int)]
    path.write_text(
        "x,y,noise,shade,<i>label\n"
        + "".join(
            ",".join(map(str, row)) + "\n" for row in zip(x, y, noise, shade, label, strict=True)
        )
    )
    return {"targets": ("<i>label",)}


def _sums(path, random):
    """`total` is exactly `a + b`: a leak, and a linear model's home ground."""
    a, b, c = random.uniform(0, 100, (3, 300)).round(2)
    _table(path, a=a, b=b, c=c, total=(a + b).round(2))
    return {"targets": ("total",)}


def _two_targets(path, random):
    a, b = random.uniform(-1, 1, (2, 300)).round(3)
    _table(path, a=a, b=b, small=(a * b).round(4), large=(5000 * a**2 + 100 * b).round(1))
    return {"targets": ("small", "large")}


def _series(path, random):
    months = np.arange("2000-01", "2015-01", dtype="datetime64[M]").astype("datetime64[D]")
    sales = 100 + 30 * np.sin(np.arange(180) * np.pi / 6) + random.normal(0, 1, 180)
    _table(path, month=months, sales=sales.round(1))
    return {"targets": ("sales",), "window": 12}


def _copies(path, random):
    t = random.uniform(-1, 1, 300)
    _table(path, a=t.round(3), b=(50 + 20 * t**2).round(2), side=np.where(t > 0, "right", "left"))
    return {"task": "reconstruction"}


def _pictures(path, random):
    """A stroke that runs across or down, in one of two folders."""
    from PIL import Image

    for number in range(80):
        pixels, down = random.integers(0, 20, (12, 12)), number % 2
        place = random.integers(4, 7)
        pixels[place : place + 2, 1:11] = 255
        folder = path / ("down" if down else "across")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray((pixels.T if down else pixels).astype(np.uint8)).save(
            folder / f"{number}.png"
        )
    return {}


def _text(path, random):
    path.write_text("the cat sat on the mat and so it ends.\n" * 120)
    return {"context": 8, "read_as": "text"}


_SMALL = [layers.Dense(units=24), layers.Dense(units=24)]
_NARROW = [_SMALL[0], layers.Dense(units=2, activation="none"), _SMALL[0]]
_READER = [layers.Embedding(size=16, positions=False), layers.LSTM(units=32, every_step=True)]
KINDS = {
    "classes": (_rings, "rings.csv", _SMALL, 40),
    "numbers": (_sums, "sums.csv", _SMALL, 20),
    "targets": (_two_targets, "two.csv", _SMALL, 60),
    "series": (_series, "sales.csv", [layers.Flatten(), *_SMALL], 60),
    "copies": (_copies, "curve.csv", _NARROW, 60),
    "pictures": (_pictures, "strokes", [layers.Flatten(), _SMALL[0]], 15),
    "text": (_text, "cat.txt", _READER, 4),
}


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    @cache
    def make(kind):
        write, name, hidden, epochs = KINDS[kind]
        path = tmp_path_factory.mktemp(kind) / name
        dataset = load(Recipe(path=str(path), **write(path, np.random.default_rng(0))))
        network = fitted(
            chain([layers.Input(), *hidden, layers.Output()]), dataset.encoder.signature
        )
        design = Design(network=network, settings=Settings(epochs=epochs, learning_rate=0.01))
        run = scored(train(design, dataset), dataset)
        save_project(Project(run.design, (run,)), path.parent / "project.loom")
        return Trained(run, dataset, path, path.parent / "project.loom")

    return make


@pytest.fixture(params=KINDS)
def each_kind(request, trained):
    return trained(request.param)
