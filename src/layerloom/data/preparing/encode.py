"""Fitting an encoder on training rows, and applying it to the whole table."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from layerloom.data import fit_steps
from layerloom.data.encoding import Anchor, Classes, InputColumn, Numbers, TableInputs
from layerloom.data.preparing.examples import Examples
from layerloom.data.preparing.targets import fit_target
from layerloom.data.table import Column
from layerloom.data.tables.kinds import missing_codes
from layerloom.engine.ops import FLOAT, Array
from layerloom.errors import Refusal
from layerloom.progress import Progress

USUAL_NUMBERS = 50_000_000
"""Columns get fewer bins and levels if the encoded table would hold more numbers than this."""
USUAL_FEATURES = 2000
MOST_NUMBERS = 1_000_000_000
ROOM_FOR_LEVELS = 32
NUMBERS_PER_PART = 1_000_000
WINDOWS_TO_FIT = 20_000


def fit_inputs(examples: Examples, train: Array, progress: Progress) -> TableInputs:
    recipe, table = examples.recipe, examples.table
    if recipe.encoding:
        columns = recipe.encoding.columns
    else:
        rooms = _rooms(examples)
        fitted: list[InputColumn] = []
        for column in examples.inputs:
            progress(len(fitted) / len(rooms), "Fitting the encoding")
            fitted.append(_fit_column(column, examples, train, rooms[column.name]))
        columns = tuple(fitted)
    return TableInputs(
        columns=columns,
        window=examples.window,
        reading=table.reading,
        file_columns=tuple(table.names),
        time_column=recipe.split_column if examples.window else None,
    )


def _rooms(examples: Examples) -> dict[str, int]:
    """How many features each column may have. Categories are served first: they need theirs."""
    inputs = examples.inputs
    if len(inputs) <= 2 and all(column.is_numeric for column in inputs):
        # A network needs no help here, and its surface then shows what its own layers do.
        return {column.name: 1 for column in inputs}
    room = min(USUAL_FEATURES, USUAL_NUMBERS // (len(examples) * max(1, examples.window)))
    share = room // len(inputs)
    rooms = {
        column.name: min(len(column.levels) + 1, max(share, ROOM_FOR_LEVELS))
        for column in inputs
        if not column.is_numeric
    }
    # A column of near-unique names gains nothing from a few features more.
    rooms |= {name: max(share, 2) for name in rooms if len(examples.table[name].levels) > 1000}
    share = (room - sum(rooms.values())) // max(1, len(inputs) - len(rooms))
    return {column.name: rooms.get(column.name, max(share, 1)) for column in inputs}


def _fit_column(column: Column, examples: Examples, train: Array, room: int) -> InputColumn:
    seen = examples.rows_seen_by(train)
    values = column.values[seen]
    words = tuple(sorted(column.missing_words))
    if not column.is_numeric:
        counts = np.roll(np.bincount(values + 1, minlength=len(column.levels) + 1), -1)
        levels = [*column.levels, ""]
        return InputColumn(
            name=column.name,
            kind="category",
            steps=fit_steps.category_steps(levels, counts, room),
            respelt=tuple(column.respelt.items()),
            commonest=levels[counts.argmax()],
            missing_words=words,
        )
    present = values[~np.isnan(values)]
    anchor = None
    if column.kind == "date":
        steps = fit_steps.date_steps(values, in_series=bool(examples.window))
    elif examples.window:
        windows = examples.raw_column(column, train[:: len(train) // WINDOWS_TO_FIT + 1])
        if column.name in examples.recipe.targets and (anchor := _fit_anchor(present)):
            last, unit = anchor.last_and_unit(windows)
            windows = (windows - last) / unit
        steps = fit_steps.series_steps(windows)
    else:
        steps = fit_steps.number_steps(values, room)
    return InputColumn(
        name=column.name,
        kind="date" if column.kind == "date" else "number",
        steps=steps,
        lowest=float(present.min()) if len(present) else None,
        highest=float(present.max()) if len(present) else None,
        missing_codes=missing_codes(column.choice)
        if column.choice and column.kind == "number"
        else (),
        anchor=anchor,
        missing_words=words,
        date_order=column.date_order,
    )


def _fit_anchor(series: Array) -> Anchor | None:
    """None for a series that keeps to one level, since that level is then worth knowing."""
    if len(series) < 8:
        return None
    quarters = np.array_split(series, 4)
    levels = np.array([part.mean() for part in quarters])
    if np.ptp(levels) < 0.6 * series.std():
        return None
    # Where the swings grow with the level, a change is best measured as a share of it.
    swings = np.array([np.abs(np.diff(part)).mean() for part in quarters])
    shares = swings / np.maximum(levels, 1e-300)
    steady = series.min() > 0.02 * series.max() and swings.min() > 0
    as_share = steady and shares.max() / shares.min() < swings.max() / swings.min()
    return Anchor(
        fallback=float(series.mean()), floor=float(series.min()) / 2 if as_share else None
    )


def encode_inputs(inputs: TableInputs, examples: Examples, progress: Progress) -> Array:
    size = int(np.prod(inputs.shape))
    if len(examples) * size > MOST_NUMBERS:
        raise Refusal(
            f"Encoding would make {len(examples) * size:,} numbers, and the limit is "
            f"{MOST_NUMBERS:,}. Ignore some columns, shorten the window or keep fewer rows."
        )
    x = np.empty((len(examples), *inputs.shape), FLOAT)
    columns = [examples.table[one.name] for one in inputs.columns]
    # Each level is encoded once, and the rows then pick from those.
    of_levels = [
        None if column.is_numeric else one.encode(np.array([*column.levels, ""], object))
        for one, column in zip(inputs.columns, columns, strict=True)
    ]

    def encode(part: slice) -> None:
        rows = examples.input_rows(part)
        parts = [
            one.encode(examples.filled(column)[rows])
            if levels is None
            else levels[column.values[rows]]
            for one, column, levels in zip(inputs.columns, columns, of_levels, strict=True)
        ]
        np.concatenate(parts, axis=-1, out=x[part])

    step = max(NUMBERS_PER_PART // size, 4096 // max(1, inputs.window), 1)
    parts = [slice(start, start + step) for start in range(0, len(x), step)]
    threads = min(4, os.cpu_count() or 1)
    with ThreadPoolExecutor(threads) as pool:
        for done in range(0, len(parts), threads):
            progress(done / len(parts), "Encoding")
            list(pool.map(encode, parts[done : done + threads]))
    return x


def encode_target(
    examples: Examples, inputs: TableInputs, train: Array
) -> tuple[Classes | Numbers, Array]:
    names, task = examples.recipe.targets, str(examples.recipe.task)
    columns = [examples.table[name] for name in names]
    anchors = {one.name: one.anchor for one in inputs.columns if one.anchor}
    if not anchors:
        return fit_target(columns, task, examples.origin, train)
    changes = np.stack([column.values[examples.origin] for column in columns], axis=-1)
    for place, column in enumerate(columns):
        if anchor := anchors.get(column.name):
            last, unit = anchor.last_and_unit(examples.filled(column)[examples.latest_rows, None])
            changes[:, place] = (changes[:, place] - last[:, 0]) / unit[:, 0]
    return fit_target(columns, task, examples.origin, train, changes)
