"""Windows over a series, and forecasts that go further than one step."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from layerloom.data.encoding import Classes, Encoder, Raw, TableInputs
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress, quietly


class Forecast(NamedTuple):
    times: Array | None
    """Of each step, if the history has the series' time column. Dates are days since 1970."""
    values: Array
    """As `Model.predict` gives them: numbers as (steps, targets), or class names."""


def carried_forward(values: Array) -> Array:
    """Each NaN takes the last number before it."""
    known = np.where(np.isnan(values), 0, np.arange(len(values)))
    return np.asarray(values[np.maximum.accumulate(known)])


def forecast(
    encoder: Encoder,
    history: Mapping[str, Array],
    steps: int,
    predict: Callable[[Raw], Array],
    progress: Progress = quietly,
) -> Forecast:
    """Go on from `history` by feeding each prediction back in.

    `history` holds each input's latest values, oldest first: `Dataset.history`, `NewRows.history`
    or one sample's window. Dates keep their pace; other inputs keep their last value.
    """
    inputs, target = encoder.inputs, encoder.target
    if not (isinstance(inputs, TableInputs) and inputs.window and encoder.target_names):
        raise Refusal("Only a model trained on windows of a series can forecast. Set a window.")
    window = inputs.window
    past = {name: np.ravel(values)[-window:] for name, values in history.items()}
    if (rows := len(past[inputs.columns[0].name])) < window:
        raise Refusal(f"A forecast needs the latest {window} rows, not {rows}. Add earlier rows.")
    dates = {column.name for column in inputs.columns if column.kind == "date"}
    whole = {
        name: np.concatenate(
            [
                values,
                later_times(np.ravel(history[name]), steps, name in dates)
                if name in dates or name == inputs.time_column
                else np.repeat(values[-1:], steps),
            ]
        )
        for name, values in past.items()
    }
    answers = []
    for step in range(steps):
        progress(step / steps, "Forecasting")
        answer = predict(
            {one.name: whole[one.name][None, step : step + window] for one in inputs.columns}
        )[0]
        answers.append(answer)
        for name, value in zip(encoder.target_names, np.atleast_1d(answer), strict=True):
            if name in whole:
                whole[name][window + step] = value
    times = whole[inputs.time_column][window:] if inputs.time_column in whole else None
    return Forecast(times, np.array(answers, object if isinstance(target, Classes) else np.float64))


def later_times(times: Array, steps: int, are_dates: bool) -> Array:
    """The next times at the same pace. Months, quarters and years follow the calendar."""
    times = times[~np.isnan(times)][-100:]
    if len(times) < 2:
        return np.full(steps, times[-1] if len(times) else np.nan)
    gap, ahead = float(np.median(np.diff(times))), np.arange(1, steps + 1)
    months = round(gap / 30.44)
    if not (are_dates and months and abs(gap - months * 30.44) < 2):
        return np.asarray(times[-1] + gap * ahead)
    # A series of month ends is a series of first days, less one.
    shift = 1 if str(np.datetime64(int(times[-1]) + 1, "D")).endswith("-01") else 0
    month = np.datetime64(int(times[-1]) + shift, "D").astype("datetime64[M]")
    starts = (month + months * np.arange(steps + 1)).astype("datetime64[D]").astype(np.float64)
    return np.asarray(starts[1:] - starts[0] + times[-1])
