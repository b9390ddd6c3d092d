"""Cases from a file that a run was not trained on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from layerloom.analysis.cases import (
    Cases,
    affordable,
    grouped,
    kind_of,
    own_copy,
    stretches,
    with_times,
)
from layerloom.data.encoding import Classes, Encoder
from layerloom.data.findings import counted, listed
from layerloom.data.new_rows import NewRows
from layerloom.data.recipe import Recipe
from layerloom.data.table import Table
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.training.model import count_rows, take_rows


def new_cases(
    new: NewRows,
    path: Path,
    encoder: Encoder,
    doubts: Sequence[str] = (),
    recipe: Recipe | None = None,
) -> Cases:
    """Rows with no answer, or one that the network cannot give, are counted and left out."""
    rows, notes = np.arange(count_rows(new.raw)), list(new.notes)
    warnings = list(doubts)
    if kind_of(encoder) == "reconstruction":
        rows = affordable(encoder, rows)
        truth = own_copy(encoder, take_rows(new.raw, rows))
    elif new.truth is None:
        raise Refusal(_no_answers(path, encoder))
    elif kind_of(encoder) == "text":
        rows = affordable(encoder, rows)
        truth = _class_numbers(new.truth[rows].ravel(), encoder)
    else:
        truth, rows = _answered(new.truth, encoder, path, notes, warnings)
    if not len(rows):
        raise Refusal(f"{path.name} has no row with an answer to score. Use `predict` instead.")
    if kind_of(encoder) in ("text", "reconstruction") and len(rows) < count_rows(new.raw):
        notes.append(
            f"The scores are of a random {len(rows) / count_rows(new.raw):.0%} of the file."
        )

    def in_table(some: Array) -> Array:
        return some if new.rows is None else new.rows[some]

    cases = Cases(
        encoder, rows, lambda some: take_rows(new.raw, some), truth, "new", tuple(notes),
        tuple(warnings), lambda some: new.table.texts(in_table(some)),
    )  # fmt: skip
    cases = with_times(cases, new.table, in_table(rows))
    if kind_of(encoder) == "text" or new.rows is not None:
        return replace(cases, units=stretches(rows if cases.times is None else cases.times))
    return replace(cases, units=_units(new.table, rows, recipe) if recipe else None)


def _units(table: Table, rows: Array, recipe: Recipe) -> Array | None:
    """The rows hang together as training's did, if they have the column that it was split by."""
    name = recipe.split_column
    column = table[name] if name and name in table else None
    if recipe.split == "time":
        return stretches(rows if column is None else column.values[rows])
    return None if column is None else grouped(column.values[rows], column.is_missing[rows])


def _class_numbers(names: Array, encoder: Encoder) -> Array:
    """-1 for a name that is no class."""
    assert isinstance(encoder.target, Classes)
    if names.dtype.kind in "iu":
        return names
    places = {name: place for place, name in enumerate(encoder.target.names)}
    return np.array([places.get(name, -1) for name in names.tolist()], np.int64)


def _answered(
    given: Array, encoder: Encoder, path: Path, notes: list[str], warnings: list[str]
) -> tuple[Array, Array]:
    """The truth, and the rows that have one."""
    if isinstance(encoder.target, Classes):
        truth, blank = _class_numbers(given, encoder), given == ""
        usable = truth >= 0
        if (unknown := ~usable & ~blank).any():
            labels, classes = listed(sorted(set(given[unknown]))), listed(encoder.target.names)
            if not usable.any():
                raise Refusal(
                    f"The labels in {path.name}, {labels}, match none of the training classes, "
                    f"{classes}. Spell them as training did."
                )
            warnings.append(
                f"The scores leave out {counted(int(unknown.sum()), 'row')} labelled {labels}, "
                f"since the training classes are {classes}."
            )
    else:
        truth, blank = given, np.asarray(np.isnan(given).any(axis=1))
        usable = ~blank
    if blank.any():
        notes.append(f"The scores leave out {counted(int(blank.sum()), 'row')} with no target.")
    return truth[usable], np.flatnonzero(usable)


def _no_answers(path: Path, encoder: Encoder) -> str:
    if encoder.inputs.kind != "table":
        return f"{path.name} has no labels to score against. Give labelled data, or use `predict`."
    names = listed(encoder.target_names)
    return f"{path.name} lacks the target, {names}, so it cannot be scored. Use `predict` instead."
