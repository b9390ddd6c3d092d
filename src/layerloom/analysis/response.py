"""How a network's answer follows one column while the others stay as they are."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from layerloom.analysis.cases import Cases, kind_of, spread_over
from layerloom.analysis.figures import Chart, Series, Style
from layerloom.data.encoding import Classes, Encoder, InputColumn, Numbers, TableInputs
from layerloom.engine.ops import Array
from layerloom.training.model import Model

ROWS_LOOKED_AT, ROWS_AVERAGED = 2000, 200
POINTS, MOST_LEVELS, MOST_LINES = 40, 12, 6


def responsive_columns(encoder: Encoder) -> dict[str, InputColumn]:
    inputs = encoder.inputs
    if not isinstance(inputs, TableInputs) or inputs.window or kind_of(encoder) == "reconstruction":
        return {}
    return {column.name: column for column in inputs.columns}


def mean_response(model: Model, cases: Cases, name: str, target: int = 0) -> Chart:
    """Partial dependence: the mean answer when the column is set to each value in every row."""
    seen = cases.raw(spread_over(cases.rows, ROWS_LOOKED_AT))
    assert isinstance(seen, Mapping)
    values = _values_seen(responsive_columns(model.encoder)[name], seen[name])
    some = spread_over(np.arange(len(seen[name])), ROWS_AVERAGED)
    return _response(model, {key: each[some] for key, each in seen.items()}, name, values, target)


def row_response(model: Model, row: Mapping[str, Array], name: str) -> Chart:
    """For one row, over the column's range in training. A dashed line marks the row's own value."""
    column = responsive_columns(model.encoder)[name]
    if column.kind == "category":
        return _response(model, row, name, _values_seen(column, row[name]), 0)
    values = np.linspace(column.lowest or 0.0, column.highest or 0.0, POINTS)
    chart = _response(model, row, name, values, 0)
    heights = np.concatenate([chart.y_range or (), *(series.y for series in chart.series)])
    here = Series(
        "This row", row[name].repeat(2), np.array([heights.min(), heights.max()]), "guide"
    )
    return replace(chart, series=[*chart.series, here])


def _response(
    model: Model, rows: Mapping[str, Array], name: str, values: Array, target: int
) -> Chart:
    encoder, count, kind = (
        model.encoder,
        len(rows[name]),
        responsive_columns(model.encoder)[name].kind,
    )
    raw = {key: np.tile(each, len(values)) for key, each in rows.items()}
    raw[name] = values.repeat(count)
    outputs = model.outputs(raw)
    x = np.arange(len(values)) if kind == "category" else values
    style: Style = "points" if kind == "category" else "line" if len(x) > MOST_LEVELS else "marked"
    title = f"Response to {name}"
    if isinstance(encoder.target, Numbers):
        means = encoder.decode(outputs, raw).reshape(len(values), count, -1).mean(axis=1)
        label = encoder.target.columns[target]
        series = [Series(label, x, means[:, target], style)]
    else:
        assert isinstance(encoder.target, Classes)
        means, names = outputs.reshape(len(values), count, -1).mean(axis=1), encoder.target.names
        moved = np.sort(np.argsort(-np.ptp(means, axis=0), kind="stable")[:MOST_LINES]).tolist()
        shown, label = [1] if len(names) == 2 else moved, "Probability"
        if len(names) == 2:  # A lone line has no legend, and an axis has no room for long names.
            title = f"{encoder.target.column} = {names[1]}, by {name}"
        series = [Series(names[n], x, means[:, n], style, colour) for colour, n in enumerate(shown)]
    return Chart(
        title,
        "The mean answer when this column is set to each value and the rest stay as they are.",
        name,
        label,
        series,
        ticks=[level or "(missing)" for level in values.tolist()] if kind == "category" else (),
        dates=kind == "date",
        y_range=(0, 1) if isinstance(encoder.target, Classes) else None,
    )


def _values_seen(column: InputColumn, seen: Array) -> Array:
    if column.kind == "category":
        levels = column.levels or [""]
        counts = dict(zip(*np.unique(seen.astype(str), return_counts=True), strict=True))
        commonest = set(sorted(levels, key=lambda level: -counts.get(level, 0))[:MOST_LEVELS])
        return np.array([level for level in levels if level in commonest], object)
    known = column.without_codes(seen)
    known = known[~np.isnan(known)]
    distinct = np.unique(known)
    if len(distinct) < 2:
        return np.unique([column.lowest or 0.0, column.highest or 0.0])
    if len(distinct) <= MOST_LEVELS:
        return distinct
    low, high = np.quantile(known, [0.01, 0.99])
    if low == high:  # Nearly all rows have one value.
        low, high = distinct[0], distinct[-1]
    return np.linspace(float(low), float(high), POINTS)
