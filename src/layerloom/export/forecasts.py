"""A series carried on beyond its last row, as a table."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from layerloom.data.clocks import calendar_of
from layerloom.data.dataset import Dataset
from layerloom.data.encoding import Encoder, Numbers, TableInputs
from layerloom.data.findings import listed
from layerloom.data.new_rows import read_new
from layerloom.data.series import Forecast, forecast, later_times
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.export.spreadsheet import date_texts
from layerloom.progress import Progress, quietly
from layerloom.project.model import Run
from layerloom.project.runs import dataset_of
from layerloom.training.model import Model, count_rows

MOST_STEPS = 100_000


@dataclass(frozen=True, eq=False)
class Past:
    history: Mapping[str, Array]
    clock: str = "Row"
    times: Array | None = None
    dated: bool = False
    """When each row of the history is, if that is known, and whether in days since 1970."""


def can_forecast(encoder: Encoder) -> bool:
    is_series = isinstance(encoder.inputs, TableInputs) and encoder.inputs.window > 0
    return is_series and bool(encoder.target_names)


def past_of(run: Run, loaded: Dataset | None, path: Path | None, progress: Progress) -> Past:
    """The series in that file or, without one, the series that the run was trained on."""
    inputs = run.encoder.inputs
    if not (isinstance(inputs, TableInputs) and can_forecast(run.encoder)):
        raise Refusal(f"{run.name} was not trained on a series. Train it with a window first.")
    rows = read_new(path, run.encoder, progress) if path else loaded or dataset_of(run, progress)
    table, history, clock = rows.table, rows.history, inputs.time_column
    assert table
    if clock and clock in history:
        return Past(history, clock, history[clock], table[table.real_name(clock)].kind == "date")
    if calendar := calendar_of(table):
        return Past(history, "date", np.sort(calendar.days)[: count_rows(history)], dated=True)
    return Past(history)


def number_columns(target: Numbers, values: Array) -> dict[str, Array]:
    if len(target.columns) == 1:
        return {"prediction": values[:, 0]}
    return {f"prediction_{name}": values[:, n] for n, name in enumerate(target.columns)}


def look_ahead(model: Model, past: Past, steps: int, progress: Progress = quietly) -> Forecast:
    if not 1 <= steps <= MOST_STEPS:
        raise Refusal(f"A forecast runs from 1 to {MOST_STEPS:,} steps ahead.")
    times = None if past.times is None else later_times(past.times, steps, past.dated)
    found = forecast(model.encoder, past.history, steps, model.predict, progress)
    return Forecast(times, found.values)


def forecast_columns(encoder: Encoder, past: Past, found: Forecast) -> dict[str, Array]:
    target = encoder.target
    columns: dict[str, Any] = {"steps_ahead": np.arange(1, len(found.values) + 1)}
    if (times := found.times) is not None:
        columns[past.clock] = date_texts(times) if past.dated else times
    if isinstance(target, Numbers):
        return columns | number_columns(target, found.values)
    return columns | {"prediction": found.values}


def forecast_note(encoder: Encoder) -> str:
    inputs = encoder.inputs
    assert isinstance(inputs, TableInputs)
    moving = (inputs.time_column, *encoder.target_names)
    held = [one.name for one in inputs.columns if one.kind != "date" and one.name not in moving]
    note = "Each step builds on the forecasts before it, so errors grow with distance."
    stay = "stay at their" if len(held) > 1 else "stays at its"
    return f"{note} {listed(held)} {stay} last value." if held else note
