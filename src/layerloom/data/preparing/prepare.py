"""From a table to a data set: plan, check, split, then fit and apply the encoder."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from layerloom.data.clocks import times_of
from layerloom.data.dataset import Dataset, Samples
from layerloom.data.encoding import Classes, Encoder, Numbers, Reconstruction
from layerloom.data.findings import Finding, counted, listed
from layerloom.data.preparing import duplicates
from layerloom.data.preparing.checkup import check_reading, check_up
from layerloom.data.preparing.encode import encode_inputs, encode_target, fit_inputs
from layerloom.data.preparing.examples import Examples
from layerloom.data.preparing.held_out import with_test_rows
from layerloom.data.preparing.plan import Plan, make_plan
from layerloom.data.preparing.timing import series_order
from layerloom.data.recipe import Kind, Recipe
from layerloom.data.split import Split, fractions, split_rows
from layerloom.data.table import Table
from layerloom.data.tables.read import with_choices, with_kinds
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress, quietly


def prepare_table(source: Table, recipe: Recipe, progress: Progress = quietly) -> Dataset:
    table, plan, findings = examine(source, recipe, progress)
    own_rows = len(table)
    if table.test is not None:
        table, about_test = with_test_rows(table, table.test, plan)
        findings += about_test
    examples = _examples(table, plan, own_rows)
    split = _split(examples, own_rows)
    findings += _split_findings(examples, split)
    encoder, samples = encode(examples, split, progress)
    validation, test = fractions(len(examples) - (len(table) > own_rows) * len(split.test), recipe)
    return Dataset(
        recipe,
        encoder,
        samples,
        split.test,
        examples.raw,
        source.fingerprint,
        findings=tuple(sorted(findings, key=lambda finding: not finding.serious)),
        source=source,
        settled=plan.recipe.changed(validation_fraction=validation, test_fraction=test),
        table=table,
        origin=examples.origin,
        roles=plan.roles,
        examples=examples,
    )


def examine(
    source: Table, recipe: Recipe, progress: Progress = quietly
) -> tuple[Table, Plan, list[Finding]]:
    """The check-up alone: the table as the task needs it, the settled choices, and the findings."""
    recipe = with_real_names(recipe, source)
    table = with_choices(source, recipe, progress)
    findings = list(check_reading(table, recipe))
    if recipe.encoding:
        table = with_kinds(table, {one.name: one.kind for one in recipe.encoding.columns}, recipe)
    plan = make_plan(table, recipe)
    kind: Kind = "category" if plan.recipe.task == "classification" else "number"
    table = with_kinds(table, dict.fromkeys(plan.recipe.targets, kind), recipe)
    findings += plan.findings

    rows = np.flatnonzero(_is_usable(table, plan.recipe))
    if lost := len(table) - len(rows):
        needed = _needed(plan.recipe)
        verdict = f"Left out {counted(lost, 'row')} with no {listed(needed, last='or')}."
        findings.append(Finding("left_out", needed, verdict))
    if len(rows) < 2:
        raise Refusal(f"Only {counted(len(rows), 'row')} can be used. Add rows that have a target.")

    rule = "apart"
    if not plan.recipe.window:
        progress(0, "Checking the data")
        keys = duplicates.row_keys(duplicates.compared_columns(table, plan.recipe), rows)
        if repeats := duplicates.count_repeats(keys):
            inputs = [table[name] for name in plan.inputs]
            by_chance = duplicates.repeat_by_chance(inputs, len(rows))
            rule = recipe.duplicates or ("apart" if by_chance else "together")
            findings.append(duplicates.duplicates_finding(repeats, rule, recipe))
    plan = replace(plan, recipe=plan.recipe.changed(duplicates=rule))
    return table, plan, [*findings, *check_up(table, plan, rows, recipe, progress)]


def with_real_names(recipe: Recipe, table: Table) -> Recipe:
    """Users may write a name in another case. One that matches nothing is refused."""
    return recipe.changed(
        targets=tuple(dict.fromkeys(map(table.real_name, recipe.targets))),
        columns=tuple(one.changed(name=table.real_name(one.name)) for one in recipe.columns),
        split_column=recipe.split_column and table.real_name(recipe.split_column),
    )


def _needed(recipe: Recipe) -> tuple[str, ...]:
    """The columns without which a row is of no use."""
    timed = recipe.split == "time" and recipe.split_column
    return (*recipe.targets, str(recipe.split_column)) if timed else recipe.targets


def _is_usable(table: Table, recipe: Recipe) -> Array:
    usable = np.ones(len(table), bool)
    for name in _needed(recipe):
        usable &= ~table[name].is_missing
    return usable


def _examples(table: Table, plan: Plan, own_rows: int) -> Examples:
    recipe = plan.recipe
    usable, order = _is_usable(table, recipe), np.arange(len(table))
    names = plan.inputs
    if recipe.window:
        order = series_order(table, recipe.split_column, own_rows)
        usable[order[: recipe.window]] = False
        names = [name for name, role in plan.roles.items() if role != "ignored"]
        if np.count_nonzero(usable[:own_rows]) < 3:
            raise Refusal(
                f"A window of {recipe.window:,} rows leaves too few of the {own_rows:,} to learn "
                "from. Shorten the window."
            )
    elif recipe.duplicates == "drop":
        rows = np.flatnonzero(usable[:own_rows])
        keys = duplicates.row_keys(duplicates.compared_columns(table, recipe), rows)
        usable[np.delete(rows, np.unique(keys, return_index=True)[1])] = False
    if recipe.encoding:
        names = [one.name for one in recipe.encoding.columns]
    return Examples(
        table, recipe, [table[name] for name in names], order, np.flatnonzero(usable[order])
    )


def split_keys(examples: Examples, samples: Array) -> dict[str, Array]:
    """The classes, groups or times of these samples, as `split_rows` takes them."""
    table, recipe, rows = examples.table, examples.recipe, examples.origin[samples]
    column = table[recipe.split_column] if recipe.split_column else None
    if recipe.split == "time":
        return {"times": times_of(table, recipe.split_column)[rows]}
    keys = {}
    if recipe.task == "classification":
        keys["classes"] = table[recipe.targets[0]].values[rows]
    if column is not None:
        keys["groups"] = np.where(column.is_missing[rows], np.inf, column.values[rows])
    elif recipe.duplicates == "together":
        hashes = duplicates.row_keys(duplicates.compared_columns(table, recipe), rows)
        # Each group goes by its first row, so the split does not hang on how cells are spelt.
        _, first, group = np.unique(hashes, return_index=True, return_inverse=True)
        keys["groups"] = first[group]
    return keys


def _split(examples: Examples, own_rows: int) -> Split:
    own = np.flatnonzero(examples.origin < own_rows)
    has_test = len(examples.table) > own_rows
    keys = split_keys(examples, own)
    parts = split_rows(len(own), examples.recipe, has_test=has_test, **keys)
    test = np.flatnonzero(examples.origin >= own_rows) if has_test else own[parts.test]
    return Split(own[parts.train], own[parts.validation], test)


def _split_findings(examples: Examples, split: Split) -> Iterator[Finding]:
    recipe = examples.recipe
    if not len(split.test) and recipe.test_fraction != 0:
        yield Finding(
            "no_test",
            (),
            "There are too few rows or groups to hold any back for a test.",
            serious=True,
        )
    if recipe.task == "classification":
        column = examples.table[recipe.targets[0]]
        codes = column.values[examples.origin]
        size = len(column.levels)
        trained, present = (
            np.bincount(some, minlength=size) for some in (codes[split.train], codes)
        )
        if unseen := list(compress(column.levels, (present > 0) & (trained == 0))):
            message = f"No training row is {listed(unseen, last='or')}, so it cannot be predicted."
            yield Finding("untrained_class", (column.name,), message, serious=True)


def encode(examples: Examples, split: Split, progress: Progress) -> tuple[Encoder, Samples]:
    inputs = fit_inputs(examples, split.train, progress)
    target: Classes | Numbers | Reconstruction = Reconstruction()
    y = None
    if examples.recipe.targets:
        target, y = encode_target(examples, inputs, split.train)
    x = encode_inputs(inputs, examples, progress)
    return Encoder(inputs=inputs, target=target), Samples(x, y, split.train, split.validation)
