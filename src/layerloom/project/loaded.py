"""A saved project, for predicting from Python."""

import warnings
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from layerloom.data.cells import Cells
from layerloom.data.encoding import ArrayInputs, Classes, Numbers, Raw, TableInputs
from layerloom.data.new_rows import NewRows, read_new, rows_of_grid
from layerloom.data.tables.grid import Grid, distinct_names
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import quietly
from layerloom.project.file import open_project
from layerloom.project.model import Run
from layerloom.project.wording import caution
from layerloom.training.records import Weights

EMPTY_CELLS = ("None", "nan", "NaT", "<NA>")
"""How Python, NumPy and pandas print a value that is missing."""


def load_model(path: str | Path, name: str) -> "LoadedModel":
    project = open_project(path)
    run = project.named(name) if name else project.chosen
    if warning := caution(run):
        warnings.warn(warning, stacklevel=3)
    return LoadedModel(run)


class LoadedModel:
    """Predicts from a data file, a data frame, a mapping of columns, or an array of pictures.

    Columns match by name, and a mapping of single values is one row. Whatever was assumed about
    the data is raised as a warning.
    """

    def __init__(self, run: Run) -> None:
        self.run = run

    def __repr__(self) -> str:
        return f"<Layerloom model: {self.run.name}>"

    @property
    def classes(self) -> tuple[str, ...]:
        """In the order of `predict_proba`'s columns. Empty for a regression."""
        target = self.run.encoder.target
        return target.names if isinstance(target, Classes) else ()

    @property
    def scores(self) -> dict[str, Any]:
        return self.run.scores

    @property
    def weights(self) -> Weights:
        return self.run.snapshot.weights

    def predict(self, data: Any) -> Array:
        """A class name or a number for each row; with several targets, (rows, targets)."""
        answers, target = self._per_row(data, self.run.model.predict), self.run.encoder.target
        return answers[:, 0] if isinstance(target, Numbers) and answers.shape[1] == 1 else answers

    def predict_proba(self, data: Any) -> Array:
        if not self.classes:
            raise Refusal("This model predicts numbers, so it has no probabilities. Use predict.")
        return self._per_row(data, self.run.model.outputs)

    def _per_row(self, data: Any, answer: Callable[[Raw], Array]) -> Array:
        inputs = self.run.encoder.inputs
        if isinstance(inputs, ArrayInputs) and not isinstance(data, str | PathLike):
            return answer(_samples(data, inputs))
        new = self._read(data)
        for note in new.notes:
            warnings.warn(note, stacklevel=3)
        answers = answer(new.raw)
        if new.rows is None:
            return answers
        # The first rows of a series have too little before them for a forecast.
        kind = object if answers.dtype == object else float
        every_row = np.full((len(new.table), *answers.shape[1:]), None, kind)
        every_row[new.rows] = answers
        return every_row

    def _read(self, data: Any) -> NewRows:
        encoder = self.run.encoder
        if isinstance(data, str | PathLike):
            return read_new(str(data), encoder)
        if not isinstance(encoder.inputs, TableInputs):
            raise Refusal("This model reads text. Give it the path of a text file.")
        names = list(data.keys() if hasattr(data, "keys") else getattr(data, "columns", ()))
        if not names:
            raise Refusal(
                "This model needs named columns. Give it a file, a data frame or a mapping."
            )
        columns = [_cells(data[name], str(name)) for name in names]
        if len(set(map(len, columns))) > 1:
            raise Refusal("The columns have different lengths. Give each a value for every row.")
        grid = Grid(dict(zip(distinct_names(list(map(str, names))), columns, strict=True)))
        return rows_of_grid(grid, encoder, "The data", None, quietly)


def _cells(column: Any, name: str) -> Cells:
    # NumPy would turn a list of strings and NaN into the string "nan".
    values = np.atleast_1d(np.asarray(column, None if hasattr(column, "dtype") else object))
    if values.ndim > 1:
        raise Refusal(f"The column {name} has several values in each row. Give it one.")
    if values.dtype.kind == "M":
        values = np.where(np.isnat(values), "", np.datetime_as_string(values, "s"))
    # Whole numbers too long for a double are codes, and stay text.
    if values.dtype.kind == "f" or (values.dtype.kind in "iu" and (abs(values) < 2**53).all()):
        return Cells.of_numbers(values)
    return Cells.of_texts(map(_text, values.tolist()))


def _text(value: object) -> str:
    text = str(value)
    return "" if text in EMPTY_CELLS and not isinstance(value, str) else text


def _samples(data: Any, inputs: ArrayInputs) -> Array:
    values, shape = np.asarray(data), inputs.shape
    grey = shape[:-1] if shape[-1] == 1 else shape
    if values.dtype.kind not in "biuf" or values.shape[1:] not in (shape, grey):
        raise Refusal(
            f"This model takes numbers of shape (samples, {', '.join(map(str, shape))}), not "
            f"{values.shape}. Reshape them, or give it the path of a file or a folder."
        )
    if not np.isfinite(values).all():
        raise Refusal("Some of the numbers are missing or infinite. Replace them.")
    return values.reshape(len(values), *shape)
