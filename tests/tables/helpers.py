import csv
import io
from pathlib import Path

import numpy as np
import pytest

from layerloom.data import load
from layerloom.data.recipe import Recipe

CASES = Path(__file__).parent / "cases"
PUBLIC = Path(__file__).parents[3] / "shared" / "data"


def public(name):
    if not (PUBLIC / name).exists():
        pytest.skip("the public tables are absent")
    return str(PUBLIC / name)


def read(path, **choices):
    return load.read(Recipe(path=str(path), read_as="table", **choices))


def pasted(text, **choices):
    return load.read(Recipe(pasted=text, **choices))


def contents(table):
    """Each column's values, with None for missing."""
    return {
        column.name: [
            None if missing else value if column.kind == "number" else text
            for value, text, missing in zip(
                column.values.tolist(), column.texts(), column.is_missing, strict=True
            )
        ]
        for column in table.columns
    }


def as_text(columns, separator=",", **options):
    text = io.StringIO()
    rows = zip(*(np.asarray(cells).tolist() for cells in columns.values()), strict=True)
    csv.writer(text, delimiter=separator, **options).writerows([list(columns), *rows])
    return text.getvalue()


def dataset(columns, *targets, **choices):
    return load.load(Recipe(pasted=as_text(columns), targets=targets, **choices))


def again(data, recipe):
    return load.prepare(data.source, recipe)


def found(data, kind):
    return [finding for finding in data.findings if finding.kind == kind]


def noise(rows, seed=0):
    """Two inputs and a target that they explain only in part."""
    a, b, rest = np.random.default_rng(seed).normal(size=(3, rows))
    return {"a": a.round(4), "b": b.round(4), "y": (a + rest).round(4)}
