"""Fitting an encoder on training rows, and applying it to the whole table."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from layerloom.data import fit_steps
from layerloom.data.encoding import Anchor, Classes, InputColumn, Numbers, TableInputs
from layerloom.data.preparing.examples import Examples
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
        fitted = []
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
        steps = fit_steps.category_steps([*column.levels, ""], counts, room)
        return InputColumn(name=column.name, kind="category", steps=steps, missing_words=words)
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


def fit_classes(examples: Examples) -> tuple[Classes, Array]:
    column = examples.table[examples.recipe.targets[0]]
    codes = column.values[examples.origin]
    used = np.bincount(codes, minlength=len(column.levels)) > 0
    names = tuple(level for level, is_used in zip(column.levels, used, strict=True) if is_used)
    target = Classes(column=column.name, names=names, missing_words=_no_target_words(examples))
    return target, (np.cumsum(used) - 1).astype(np.int32)[codes]


def fit_numbers(examples: Examples, inputs: TableInputs, train: Array) -> tuple[Numbers, Array]:
    names = examples.recipe.targets
    y = np.stack([examples.table[name].values[examples.origin] for name in names], axis=-1)
    for one in inputs.columns:
        if one.anchor and one.name in names:
            latest = examples.filled(examples.table[one.name])[examples.latest_rows]
            last, unit = one.anchor.last_and_unit(latest[:, None])
            place = names.index(one.name)
            y[:, place] = (y[:, place] - last[:, 0]) / unit[:, 0]
    centres, spreads = zip(*map(fit_steps.centre_and_spread, y[train].T), strict=True)
    words = _no_target_words(examples)
    target = Numbers(columns=names, centres=centres, spreads=spreads, missing_words=words)
    return target, ((y - centres) / spreads).astype(FLOAT)


def _no_target_words(examples: Examples) -> tuple[str, ...]:
    columns = [examples.table[name] for name in examples.recipe.targets]
    return tuple(sorted({word for column in columns for word in column.missing_words}))
