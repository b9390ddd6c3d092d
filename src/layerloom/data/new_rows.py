"""Rows to predict or to score, read with training's kinds and formats."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from layerloom.data.cells import Cells
from layerloom.data.clocks import earliest_first, times_of
from layerloom.data.encoding import Classes, Encoder, InputColumn, Numbers, Raw, TableInputs
from layerloom.data.findings import counted, listed, quoted
from layerloom.data.numbers import is_number, number_text, parse_number
from layerloom.data.reading import Reading
from layerloom.data.recipe import Recipe
from layerloom.data.samples import sample_file
from layerloom.data.series import carried_forward
from layerloom.data.table import Column, Table
from layerloom.data.tables.conform import Conformer, Expected
from layerloom.data.tables.formats import read_file, read_pasted
from layerloom.data.tables.grid import Grid, Request
from layerloom.data.tables.read import table_of_grid
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress, quietly

FAR = 0.5
"""A value is far outside training's range if it is beyond it by this share of the range."""
MOST_NOTES = 3


@dataclass(frozen=True, eq=False)
class NewRows:
    raw: Raw
    """What `Model.predict` takes: one sample for each row or, in a series, each of `rows`."""
    table: Table
    """The input's own columns, to show or write beside the answers."""
    truth: Array | None = None
    """For each sample, if the input has the target. Class names, "" where missing, including any
    that the model does not know; or numbers as (samples, targets), NaN where missing."""
    far: Mapping[str, Array] = field(default_factory=dict)
    """For each column that has any, which samples lie far outside training's range."""
    notes: tuple[str, ...] = ()
    """Sentences for the user on what was assumed, or is in doubt."""
    rows: Array | None = None
    """For a series, the row of `table` that each sample predicts. The earliest rows have none."""
    history: Mapping[str, Array] = field(default_factory=dict)
    """For a series, its columns in time order, up to the last known target: see `forecast`."""
    future: Array | None = None
    """For a series, the rows of `table` after those, in time order."""

    def __len__(self) -> int:
        return len(self.table if self.rows is None else self.rows)

    @property
    def out_of_range(self) -> Array:
        """Which samples have any value far outside training's range."""
        return np.asarray(np.any([np.zeros(len(self), bool), *self.far.values()], axis=0))


def read_new(
    path: str | Path, encoder: Encoder, progress: Progress = quietly, reading: Reading | None = None
) -> NewRows:
    """`reading` overrides guesses about this file."""
    if not isinstance(encoder.inputs, TableInputs):
        from layerloom.data.media import load as media

        return media.read_new(Path(path), encoder, progress)
    file = sample_file(str(path))
    grid = read_file(file, _request(encoder, reading), progress)
    return rows_of_grid(grid, encoder, file.name, reading, progress)


def pasted_rows(cells: str, encoder: Encoder, progress: Progress = quietly) -> NewRows:
    grid = read_pasted(cells, _request(encoder, None), progress)
    return rows_of_grid(grid, encoder, "What was pasted", None, progress)


def typed_rows(cells: Mapping[str, str | list[str]], encoder: Encoder) -> NewRows:
    """One row from a text for each column, or several from lists. A point is always decimal."""
    inputs = _inputs(encoder)
    numbers = {one.name for one in inputs.columns if one.kind == "number"}

    def with_point(text: str) -> str:
        values = [parse_number(text.strip(), ".")] if "," not in text else []
        values += [
            parse_number(text.strip(), mark) for mark in (inputs.reading.decimal or ".", ".", ",")
        ]
        return number_text(next(value for value in values if not np.isnan(value)))

    columns = {}
    for name, typed in cells.items():
        texts = [typed] if isinstance(typed, str) else typed
        if name in numbers:
            texts = [with_point(text) if is_number(text.strip()) else text for text in texts]
        columns[name] = Cells.of_texts(texts)
    return rows_of_grid(Grid(columns), encoder, "The row", None, quietly)


def _inputs(encoder: Encoder) -> TableInputs:
    if not isinstance(encoder.inputs, TableInputs):
        raise Refusal("This model does not read tables. Give it data like what it was trained on.")
    return encoder.inputs


def _targets(encoder: Encoder) -> list[Expected]:
    target = encoder.target
    if isinstance(target, Classes):
        return [Expected(target.column, "category", target.names, target.missing_words)]
    if isinstance(target, Numbers):
        return [Expected(name, "number", (), target.missing_words) for name in target.columns]
    return []


def _expected(column: InputColumn) -> Expected:
    levels = [level for level in column.levels if level]
    missing = (*column.missing_words, *map(number_text, column.missing_codes))
    return Expected(column.name, column.kind, levels, missing, column.date_order)


def _request(encoder: Encoder, reading: Reading | None) -> Request:
    inputs, targets = _inputs(encoder), _targets(encoder)
    used = tuple(one.name for one in inputs.columns)
    names = inputs.file_columns or used
    answers = {one.name for one in targets}
    layouts = (names, tuple(name for name in names if name not in answers), used)
    texts = [
        one.name for one in (*map(_expected, inputs.columns), *targets) if one.kind == "category"
    ]
    return Request(reading or Reading(), frozenset(texts), inputs.reading, layouts)


def rows_of_grid(
    grid: Grid, encoder: Encoder, subject: str, reading: Reading | None, progress: Progress
) -> NewRows:
    inputs, targets = _inputs(encoder), _targets(encoder)
    wanted = {one.name: one for one in (*map(_expected, inputs.columns), *targets)}
    clock = inputs.time_column
    if clock and clock not in wanted:
        wanted[clock] = Expected(clock, "number")
    conformer = Conformer(grid, wanted)
    conformer.require((one.name for one in inputs.columns), subject)
    columns: dict[str, Column] = {}
    for name in conformer.found:
        progress(len(columns) / len(conformer.found), "Looking at the columns")
        columns[name] = conformer.read(wanted[name])
    notes = conformer.notes

    known = {
        conformer.found[name]: replace(column, name=conformer.found[name])
        for name, column in columns.items()
    }
    table = table_of_grid(grid, Recipe(reading=reading or Reading()), progress, known)
    rows: Array | slice = slice(None)
    new = NewRows({one.name: columns[one.name].raw() for one in inputs.columns}, table)
    if inputs.window:
        new = _in_windows(new, inputs, columns, [one.name for one in targets], notes)
        rows = new.rows if new.rows is not None else rows
    truth = None
    if targets and all(one.name in columns for one in targets):
        answers = [columns[one.name].raw(rows) for one in targets]
        truth = answers[0] if isinstance(encoder.target, Classes) else np.stack(answers, axis=-1)
    notes += _unseen([(columns[one.name], wanted[one.name]) for one in inputs.columns])
    far = {}
    for one in inputs.columns:
        if (marks := _far(one, columns[one.name], inputs.window)[rows]).any():
            far[one.name] = marks
    new = replace(new, truth=truth, far=far)
    if far:
        count = counted(int(new.out_of_range.sum()), "row")
        notes.append(f"In {count}, {listed(list(far), last='or')} is far outside training's range.")
    return replace(new, notes=tuple(notes))


def _unseen(columns: list[tuple[Column, Expected]]) -> list[str]:
    found = {}
    for column, expected in columns:
        known = set(expected.levels)
        if unseen := [level for level in column.levels if level not in known]:
            found[expected.name] = unseen
    if len(found) > MOST_NOTES:
        return [f"{listed(list(found))} hold categories that the model does not know."]
    return [
        f"In {quoted(name)}, the model does not know {listed(unseen, last='or')}."
        for name, unseen in found.items()
    ]


def _far(trained: InputColumn, column: Column, window: int) -> Array:
    low, high = trained.lowest, trained.highest
    # A series is meant to go on beyond the times, and perhaps the levels, that it has seen.
    if low is None or high is None or trained.anchor or (window and trained.kind == "date"):
        return np.zeros(len(column), bool)
    margin = FAR * (high - low)
    return np.asarray((column.values < low - margin) | (column.values > high + margin))


def _in_windows(
    new: NewRows,
    inputs: TableInputs,
    columns: dict[str, Column],
    targets: list[str],
    notes: list[str],
) -> NewRows:
    window, clock = inputs.window, columns.get(inputs.time_column or "")
    order = earliest_first(clock.values if clock else times_of(new.table, None))
    answered = np.all(
        [np.ones(len(order), bool), *(~columns[n].is_missing[order] for n in targets)], axis=0
    )
    known = int(np.flatnonzero(answered).max(initial=-1)) + 1
    if known < window:
        raise Refusal(
            f"This model forecasts from the {window} rows before, but only {known} are given. "
            "Add earlier rows."
        )
    series = {
        name: carried_forward(column.values[order])
        if column.kind == "number"
        else column.raw(order)
        for name, column in columns.items()
    }
    # Beyond the first row with no target, only a forecast can say what came before.
    places = np.arange(window, min(known + 1, len(order)))
    places = places[np.argsort(order[places])]
    steps = places[:, None] + np.arange(-window, 0)
    notes.append(
        f"Each forecast needs the {window} rows before it, so the earliest {window} have none."
    )
    return replace(
        new,
        raw={one.name: series[one.name][steps] for one in inputs.columns},
        rows=order[places],
        future=order[known:],
        history={name: values[:known] for name, values in series.items()},
    )
