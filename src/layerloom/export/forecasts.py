"""A series carried on beyond its last row, as a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from layerloom.data.dataset import Dataset
from layerloom.data.dates import date_text
from layerloom.data.encoding import Classes, Encoder, Numbers, TableInputs
from layerloom.data.findings import listed
from layerloom.data.new_rows import read_new
from layerloom.data.series import Forecast, forecast
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress, quietly
from layerloom.project.model import Run
from layerloom.project.runs import dataset_of
from layerloom.training.model import Model

MOST_STEPS = 100_000


@dataclass(frozen=True, eq=False)
class Past:
    history: Mapping[str, Array]
    dated: bool
    """Whether its time column holds dates."""


def can_forecast(encoder: Encoder) -> bool:
    is_series = isinstance(encoder.inputs, TableInputs) and encoder.inputs.window > 0
    return is_series and isinstance(encoder.target, Classes | Numbers)


def past_of(run: Run, loaded: Dataset | None, path: Path | None, progress: Progress) -> Past:
    """The series in that file or, without one, the series that the run was trained on."""
    inputs = run.encoder.inputs
    if not (isinstance(inputs, TableInputs) and can_forecast(run.encoder)):
        raise Refusal(f"{run.name} was not trained on a series. Train it with a window first.")
    rows = read_new(path, run.encoder, progress) if path else loaded or dataset_of(run, progress)
    table, clock = rows.table, inputs.time_column or ""
    return Past(rows.history, table is not None and clock in table and table[clock].kind == "date")


def number_columns(target: Numbers, values: Array) -> dict[str, Array]:
    if len(target.columns) == 1:
        return {"prediction": values[:, 0]}
    return {f"prediction_{name}": values[:, n] for n, name in enumerate(target.columns)}


def look_ahead(
    model: Model, history: Mapping[str, Array], steps: int, progress: Progress = quietly
) -> Forecast:
    if not 1 <= steps <= MOST_STEPS:
        raise Refusal(f"A forecast runs from 1 to {MOST_STEPS:,} steps ahead.")
    return forecast(model.encoder, history, steps, model.predict, progress)


def forecast_columns(encoder: Encoder, found: Forecast, dated: bool = False) -> dict[str, Array]:
    """`dated` says that the series' times are dates."""
    inputs, target = encoder.inputs, encoder.target
    assert isinstance(inputs, TableInputs)
    columns: dict[str, Any] = {"steps_ahead": np.arange(1, len(found.values) + 1)}
    if found.times is not None and inputs.time_column:
        dates = np.array([date_text(day) for day in found.times.tolist()] if dated else [], object)
        columns[inputs.time_column] = dates if dated else found.times
    if isinstance(target, Numbers):
        return columns | number_columns(target, found.values)
    return columns | {"prediction": found.values}


def forecast_note(encoder: Encoder) -> str:
    inputs, target = encoder.inputs, encoder.target
    assert isinstance(inputs, TableInputs) and isinstance(target, Classes | Numbers)
    moving: Sequence[str | None] = [
        inputs.time_column,
        *(target.columns if isinstance(target, Numbers) else [target.column]),
    ]
    held = [one.name for one in inputs.columns if one.kind != "date" and one.name not in moving]
    note = "Each step builds on the forecasts before it, so errors grow with distance."
    return (
        note
        + f" {listed(held)} {'stay at their' if len(held) > 1 else 'stays at its'} last value."
        * bool(held)
    )
