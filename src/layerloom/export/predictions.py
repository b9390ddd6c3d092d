"""A network's answers for new rows, laid out beside the rows themselves."""

from dataclasses import dataclass

import numpy as np

from layerloom.analysis.cases import in_parts, in_users_terms, own_copy, share_of
from layerloom.data.encoding import Classes, Encoder, InputColumn, Numbers, Raw, TableInputs
from layerloom.data.findings import counted
from layerloom.data.new_rows import NewRows
from layerloom.data.steps import LookUp, Scale
from layerloom.data.table import Column
from layerloom.engine.ops import Array
from layerloom.export import spreadsheet
from layerloom.export.forecasts import (
    Past,
    can_forecast,
    forecast_columns,
    look_ahead,
    number_columns,
)
from layerloom.progress import Progress, quietly
from layerloom.training.model import Model, count_rows, take_rows

FAR_COLUMN = "outside_training_range"


@dataclass(frozen=True, eq=False)
class Echo:
    """An input column for writing: numbers as numbers, and a missing cell as it was written."""

    column: Column

    def __len__(self) -> int:
        return len(self.column)

    def __getitem__(self, rows: slice) -> Array:
        column = self.column
        values, gaps = column.raw(rows), np.flatnonzero(column.is_missing[rows])
        if column.kind == "date":
            values = spreadsheet.date_texts(values)
        elif column.kind == "number" and len(gaps):
            values = np.array(spreadsheet.plain(values), object)
        if len(gaps):
            values[gaps] = [column.text(rows.start + gap) for gap in gaps.tolist()]
        return values


@dataclass(frozen=True, eq=False)
class Predictions:
    new: NewRows
    answers: dict[str, Array]
    """By column name, a value for each row of the input; NaN or None where there is no answer."""
    far: Array
    """For each row of the input, the names of its columns that are far outside training's range."""
    notes: tuple[str, ...]

    def table(self, marked: bool = False) -> tuple[list[str], list[spreadsheet.Column]]:
        """The input's columns, then the answers. Where names clash, the input's give way."""
        answers = self.answers | ({FAR_COLUMN: self.far} if marked else {})
        names, taken = [], {*answers, *self.new.table.names}
        for name in self.new.table.names:
            if name in answers:
                while name in taken:
                    name += "_input"
                taken.add(name)
            names.append(name)
        return [*names, *answers], [*map(Echo, self.new.table.columns), *answers.values()]


def answer_columns(encoder: Encoder, raw: Raw, outputs: Array) -> dict[str, Array]:
    target = encoder.target
    if isinstance(target, Classes):
        chances = {f"probability_{name}": outputs[:, n] for n, name in enumerate(target.names)}
        return {"prediction": target.decode(outputs), **chances}
    if isinstance(target, Numbers):
        return number_columns(target, encoder.decode(outputs, raw))
    from layerloom.analysis.metrics import row_errors

    errors = row_errors(own_copy(encoder, raw), in_users_terms(encoder, outputs, raw))
    columns = {"reconstruction_error": errors}
    if isinstance(inputs := encoder.inputs, TableInputs) and not inputs.window:
        for column, block in zip(inputs.columns, inputs.blocks.values(), strict=True):
            if (values := _rebuilt(column, outputs[:, block])) is not None:
                columns[f"prediction_{column.name}"] = values
    return columns


def _rebuilt(column: InputColumn, features: Array) -> Array | None:
    """A column in the user's terms, from an autoencoder's copy of its features."""
    for step in column.steps:
        own, features = np.split(features, [len(step.names(column.name))], axis=1)
        if isinstance(step, LookUp):
            return np.asarray(np.array(step.levels, object)[own.argmax(axis=1)])
        if isinstance(step, Scale) and column.kind == "number":
            z = own[:, 0].astype(np.float64)
            if step.limit:
                z = np.clip(z, -0.99 * step.limit, 0.99 * step.limit)
                z /= np.sqrt(1 - (z / step.limit) ** 2)
            return np.asarray(z * step.spread + step.centre)
    return None


def predict(model: Model, new: NewRows, progress: Progress = quietly) -> Predictions:
    encoder, count, parts = model.encoder, len(new.table), []
    samples = np.arange(count_rows(new.raw))
    chunks = in_parts(encoder, samples) or [samples]
    for number, rows in enumerate(chunks):
        raw = take_rows(new.raw, rows)
        its = share_of(progress, number / len(chunks), (number + 1) / len(chunks))
        parts.append(answer_columns(encoder, raw, model.outputs(raw, its)))
    answers = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    far, notes = np.full(len(samples), "", object), list(new.notes)
    for name, marks in new.far.items():
        far[marks] += np.where(far[marks] == "", "", "; ").astype(object) + name
    if new.rows is not None:
        answers = {name: _placed(values, new.rows, count) for name, values in answers.items()}
        far = _placed(far, new.rows, count)
        notes += _fill_the_future(model, new, answers, progress)
    return Predictions(new, answers, far, tuple(notes))


def _placed(values: Array, rows: Array, count: int) -> Array:
    whole = np.full(count, np.nan if values.dtype.kind == "f" else "", values.dtype)
    whole[rows] = values
    return whole


def _fill_the_future(
    model: Model, new: NewRows, answers: dict[str, Array], progress: Progress
) -> list[str]:
    """Rows after a series' last known value are forecast, each from the forecasts before it."""
    future = new.future
    if future is None or len(future) < 2 or not can_forecast(model.encoder):
        return []
    past = Past(new.history)
    found = look_ahead(model, past, len(future), progress)
    for name, values in forecast_columns(model.encoder, past, found).items():
        if name in answers:
            answers[name][future[1:]] = values[1:]
    return [
        f"The last {counted(len(future), 'row')} have no target, so each is forecast from the "
        "forecasts before it."
    ]
