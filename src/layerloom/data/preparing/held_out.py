"""Adding a separate test file's rows to a table, read as the table's own were."""

from dataclasses import replace

import numpy as np

from layerloom.data.cells import joined
from layerloom.data.findings import Finding, counted, listed, quoted
from layerloom.data.preparing import duplicates
from layerloom.data.preparing.plan import Plan
from layerloom.data.preparing.related_rows import subject_columns
from layerloom.data.table import Column, Table
from layerloom.data.tables.conform import Conformer, Expected
from layerloom.data.tables.grid import Grid
from layerloom.errors import Refusal


def with_test_rows(table: Table, test: Grid, plan: Plan) -> tuple[Table, list[Finding]]:
    recipe = plan.recipe
    conformer = Conformer(test, table.names)
    timed = [recipe.split_column] if recipe.split == "time" and recipe.split_column else []
    conformer.require([*plan.inputs, *recipe.targets, *timed], "The test file")
    findings, columns = [], []
    for column in table.columns:
        expected = Expected.like(column)
        extra = conformer.read(expected, unused=plan.roles[column.name] == "ignored")
        if column.name in recipe.targets and not column.is_numeric:
            extra, unknown = _without_unknown_labels(extra, column)
            findings += unknown
        columns.append(_appended(column, extra))
    whole = replace(table, columns=tuple(columns), test=None)
    findings += [Finding("test_file", (), f"Test file: {note}") for note in conformer.notes]

    lost = np.zeros(len(test), bool)
    for name in recipe.targets:
        lost |= whole[name].is_missing[len(table) :]
    if lost.all():
        why = "".join(f" {found.message}" for found in findings if found.kind == "unknown_labels")
        raise Refusal(f"No row of the test file has a usable target.{why or ' Choose another.'}")
    if lost.any():
        message = f"Left out {counted(int(lost.sum()), 'test row')} with no usable target."
        findings.append(Finding("left_out", recipe.targets, message))
    keys = duplicates.row_keys(duplicates.compared_columns(whole, recipe), np.arange(len(whole)))
    if shared := int(np.isin(keys[len(table) :], keys[: len(table)]).sum()):
        message = (
            f"Training has a copy of {counted(shared, 'test row')}, which flatters the scores."
        )
        findings.append(Finding("duplicates", (), message, serious=shared > 0.01 * len(test)))
    for column in subject_columns(table, recipe):
        tested = whole[column.name].values[len(table) :]
        if seen := int(np.isin(tested, column.values[~column.is_missing]).sum()):
            message = (
                f"Training has seen the {quoted(column.name)} of {counted(seen, 'test row')}, so "
                "the scores may not hold for new ones."
            )
            findings.append(Finding("subjects", (column.name,), message, serious=True))
    return whole, findings


def _without_unknown_labels(extra: Column, trained: Column) -> tuple[Column, list[Finding]]:
    known = set(trained.levels)
    unknown = [place for place, level in enumerate(extra.levels) if level not in known]
    if not unknown:
        return extra, []
    strange = np.isin(extra.values, unknown)
    labels = listed([extra.levels[place] for place in unknown])
    message = (
        f"No training class matches the test file's {labels}, "
        f"so {counted(int(strange.sum()), 'row')} cannot be scored."
    )
    finding = Finding("unknown_labels", (trained.name,), message, serious=True)
    return replace(extra, values=np.where(strange, -1, extra.values)), [finding]


def _appended(column: Column, extra: Column) -> Column:
    cells = joined([column.cells, extra.cells])
    if column.is_numeric:
        return replace(column, values=np.concatenate([column.values, extra.values]), cells=cells)
    places = {level: place for place, level in enumerate(column.levels)}
    used = np.bincount(extra.values + 1, minlength=len(extra.levels) + 1)[1:]
    renumbered = [
        places.setdefault(level, len(places)) if count else -1
        for level, count in zip(extra.levels, used, strict=True)
    ]
    values = np.concatenate([column.values, np.array([*renumbered, -1], np.int32)[extra.values]])
    return replace(column, values=values, cells=cells, levels=tuple(places))
