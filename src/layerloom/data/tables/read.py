"""From a recipe to a `Table` whose columns have their kinds."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from layerloom.data.cells import Cells
from layerloom.data.recipe import Kind, Recipe
from layerloom.data.samples import sample_file
from layerloom.data.table import Column, Table
from layerloom.data.tables.formats import read_file, read_pasted
from layerloom.data.tables.grid import Grid, Request
from layerloom.data.tables.kinds import Habits, guess_kind, read_column
from layerloom.progress import Progress, quietly

WORDS_AT_ONCE = 5000
"""While one call joins words, the window cannot run."""


def kept_as_text(recipe: Recipe) -> frozenset[str]:
    """The columns in which 1.10 and 1.1 must stay apart."""
    return frozenset(one.name for one in recipe.columns if one.kind in ("category", "text"))


def read_table(recipe: Recipe, progress: Progress = quietly) -> Table:
    request = Request(recipe.reading, kept_as_text(recipe))
    if recipe.pasted:
        grid = read_pasted(recipe.pasted, request, progress)
    else:
        grid = read_file(sample_file(recipe.path), request, progress)
    table = table_of_grid(grid, recipe, progress)
    if not recipe.test_path:
        return table
    texts = frozenset(column.name for column in table.columns if not column.is_numeric)
    request = Request(as_text=texts, trained=table.reading, layouts=(tuple(table.names),))
    test = read_file(sample_file(recipe.test_path), request, progress)
    return replace(table, test=test, fingerprint=table.fingerprint + _fingerprint(test))


def with_choices(table: Table, recipe: Recipe, progress: Progress = quietly) -> Table:
    """The table with the recipe's kinds and words for "missing". No file is opened."""

    def same(column: Column) -> bool:
        before = column.choice and column.choice.changed(role=None)
        return before == recipe.choice(column.name).changed(role=None)

    if all(map(same, table.columns)):
        return table
    grid = Grid({column.name: column.cells for column in table.columns}, table.reading)
    kept = {column.name: column for column in table.columns if same(column)}
    return replace(
        table, columns=_columns(replace(grid, declared=table.declared), recipe, kept, progress)
    )


def with_kinds(table: Table, kinds: Mapping[str, Kind], recipe: Recipe) -> Table:
    """The table with some columns read as the task needs them."""
    habits = Habits(table.reading.decimal or ".", table.reading.date_order)
    columns = {column.name: column for column in table.columns}
    for name, kind in kinds.items():
        column = table[name]
        if column.kind != kind:
            # Classes come from the numbers as read, so 1.0 is 1 and an odd cell is no class.
            cells = Cells.of_numbers(column.values) if column.kind == "number" else column.cells
            again = read_column(
                name,
                cells,
                kind,
                recipe.choice(name),
                Habits() if column.kind == "number" else habits,
            )
            words = {**column.missing_words, **again.missing_words}
            columns[name] = replace(again, cells=column.cells, missing_words=words)
    return replace(table, columns=tuple(columns.values()))


def table_of_grid(
    grid: Grid,
    recipe: Recipe,
    progress: Progress = quietly,
    known: Mapping[str, Column] | None = None,
) -> Table:
    """`known` are columns that have been read already."""
    columns = _columns(grid, recipe, known or {}, progress)
    orders = (column.date_order for column in columns if column.date_order)
    return Table(
        columns,
        grid.reading.changed(date_order=next(orders, None)),
        grid.sheets,
        grid.notes,
        _fingerprint(grid),
        grid.doubtful_number,
        grid.declared,
    )


def _columns(
    grid: Grid, recipe: Recipe, kept: Mapping[str, Column], progress: Progress
) -> tuple[Column, ...]:
    decimal, order = grid.reading.decimal or ".", recipe.reading.date_order
    kinds: dict[str, Kind] = {}
    for name, cells in grid.columns.items():
        progress(len(kinds) / len(grid.columns) / 2, "Looking at the columns")
        choice = recipe.choice(name)
        known = kept[name].kind if name in kept else choice.kind or grid.declared.get(name)
        kinds[name] = known or guess_kind(name, cells, choice, decimal)

    def read(name: str, habits: Habits) -> Column:
        return read_column(name, grid.columns[name], kinds[name], recipe.choice(name), habits)

    # Numbers go first, since how they are marked missing helps with the categories.
    columns: dict[str, Column] = {}
    missing: set[str] = set()
    for name in sorted(kinds, key=lambda name: kinds[name] != "number"):
        progress(0.5 + len(columns) / len(kinds) / 2, "Looking at the columns")
        columns[name] = kept[name] if name in kept else read(name, Habits(decimal, order, missing))
        missing.update(columns[name].missing_words if kinds[name] == "number" else ())

    # One column of dates may settle the order for another.
    settled = [c.date_order for c in columns.values() if c.date_order and not c.doubtful_date]
    for name, column in columns.items():
        if settled and column.doubtful_date:
            columns[name] = read(name, Habits(decimal, settled[0]))
    return tuple(columns[name] for name in kinds)


def _fingerprint(grid: Grid) -> str:
    """Of the cells, so a file that is moved, or saved again unchanged, keeps it."""
    digest = hashlib.sha256()
    for name, cells in grid.columns.items():
        digest.update(name.encode(errors="replace"))
        for start in range(0, len(cells.words), WORDS_AT_ONCE):
            some = cells.words[start : start + WORDS_AT_ONCE]
            digest.update("\0".join(("", *some)).encode(errors="replace"))
        for held in (cells.numbers, cells.codes):
            if held is not None:
                digest.update(np.ascontiguousarray(held).data)
    return digest.hexdigest()[:32]
