"""From pictures or other arrays to a data set: the target, the split, and one scale for all."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from layerloom.data.dataset import Dataset, Samples
from layerloom.data.encoding import Classes, Encoder, Numbers, Reconstruction
from layerloom.data.findings import Finding, counted, listed
from layerloom.data.media.sources import FILE, TEST, TRAIN, VALIDATION, ArraySource
from layerloom.data.preparing import duplicates, targets
from layerloom.data.preparing.related_rows import with_safe_split
from layerloom.data.recipe import Kind, Recipe, Role
from layerloom.data.split import Split, fractions, split_rows
from layerloom.data.table import Column, Table
from layerloom.data.tables.read import with_kinds
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress

ENOUGH_FOR_VALIDATION = 3000
"""Pictures are dear to learn from, so a large set gives up no more than it must."""
NOTICEABLE_STRETCH = 1.4
NUMBERS_FOR_SCALE = 8_000_000


def prepare_arrays(source: ArraySource, recipe: Recipe, progress: Progress) -> Dataset:
    if recipe.window:
        raise Refusal("Windows are for tables. Use none with pictures or arrays.")
    progress(0, "Checking the data")
    settled, table = _settle_target(source, recipe)
    columns = [table[name] for name in settled.targets] if table else []
    findings = [*source.findings, *_about_files(source, recipe)]
    usable = _usable(source, columns, recipe, findings)
    settled = _settle_copies(source, settled, columns, usable, recipe, findings)
    roles: dict[str, Role] = {
        name: "target" if name in settled.targets else "ignored" for name in source.columns
    }
    if table and source.labels_path and not recipe.split and TEST not in source.parts:
        settled, about_split = with_safe_split(table, settled, roles, recipe)
        findings += about_split
    rows = np.flatnonzero(usable)
    split, settled = _split(source, table, settled, rows)

    progress(0.5, "Finding the scale")
    x = source.x if len(rows) == len(source.x) else source.x[rows]
    centre, spread = (0.0, 1.0) if source.are_codes else _scale(x, split.train)
    target: Classes | Numbers | Reconstruction = Reconstruction()
    y = None
    if columns:
        target, y = targets.fit_target(columns, str(settled.task), rows, split.train)
    if isinstance(target, Classes):
        findings += targets.rare_classes(columns[0], rows, recipe)
    findings += _about_split(source.hashes[rows], split, settled, source.parts[rows])
    inputs = source.inputs(recipe).changed(centre=centre, spread=spread)
    return Dataset(
        recipe,
        Encoder(inputs=inputs, target=target),
        Samples(x, y, split.train, split.validation, centre, spread),
        split.test,
        x.__getitem__,
        _fingerprint(source),
        findings=tuple(sorted(findings, key=lambda finding: not finding.serious)),
        source=source,
        settled=settled,
        table=table,
        origin=rows,
        roles=roles,
    )


def _settle_target(source: ArraySource, recipe: Recipe) -> tuple[Recipe, Table | None]:
    table, known = source.table, [one for one in source.columns.values() if one.name != FILE]
    if recipe.task == "reconstruction":
        if source.are_codes:
            raise Refusal("Codes are not amounts, so they cannot be reconstructed. Predict y.")
        return recipe.changed(targets=()), table
    if table is None or not known:
        cure = (
            "Put the pictures in a folder for each class, or add a table of file names and labels"
            if source.sizes
            else "Put the labels file beside an IDX file, or an array called y in an .npz file"
        )
        raise Refusal(f"This data has no labels. {cure}; or predict the inputs themselves.")
    names = tuple(map(table.real_name, recipe.targets or source.targets))
    names = names or targets.guess_targets(known, recipe.task)
    task = recipe.task or targets.guess_task([table[name] for name in names])
    for name in names:
        # Folders are classes by the user's own hand, however few pictures each has.
        if (
            not (source.sizes and source.targets and task == "classification")
            or table[name].is_constant
        ):
            targets.check_target(table[name], task, len(names) > 1)
    kind: Kind = "category" if task == "classification" else "number"
    table = with_kinds(table, dict.fromkeys(names, kind), recipe)
    return recipe.changed(targets=names, task=task), table


def _about_files(source: ArraySource, recipe: Recipe) -> Iterator[Finding]:
    if source.sizes and recipe.resize == "stretch":
        _, height, width, _ = source.x.shape
        ratios = [across / up * height / width for up, across in source.sizes]
        if max(ratios) > NOTICEABLE_STRETCH or min(ratios) < 1 / NOTICEABLE_STRETCH:
            message = (
                f"Some pictures were stretched to fit {width} × {height}, which distorts shapes."
            )
            yield Finding(
                "stretched", (), message, recipe.changed(resize="pad"), "Pad them instead"
            )
    if source.could_be_either and not recipe.read_as and source.x.dtype.kind == "f":
        taken, other = ("pictures", "sequences")[:: 1 if source.is_pictures else -1]
        message = f"These samples could be {other}, but were taken as {taken}."
        yield Finding(
            "read_as", (), message, recipe.changed(read_as=other), f"Take them as {other}"
        )
    if source.skipped:
        name, reason = source.skipped[0]
        count = counted(len(source.skipped), "file")
        start = "1 file was skipped:" if count == "1 file" else f"{count} were skipped. For one,"
        yield Finding("skipped", (), f"{start} {name} {reason}.")


def _usable(
    source: ArraySource, columns: list[Column], recipe: Recipe, findings: list[Finding]
) -> Array:
    """The rows that have a target, and whose class there is something to learn from."""
    usable = np.ones(len(source.x), bool)
    names = tuple(column.name for column in columns)
    for column in columns:
        usable &= ~column.is_missing
    if lost := int(np.count_nonzero(~usable)):
        message = f"Left out, having no {listed(names, last='or')}: {counted(lost, 'sample')}."
        findings.append(Finding("left_out", names, message))
    if columns and not columns[0].is_numeric:
        column = columns[0]
        if unwanted := recipe.choice(column.name).missing:
            usable &= ~np.isin(column.raw(), unwanted)
            fix = recipe.with_column(column.name, missing=())
            message = f"The samples of {listed(unwanted)} are left out."
            findings.append(Finding("left_out", names, message, fix, "Bring them back"))
        trained = np.unique(column.values[usable & (source.parts == TRAIN)])
        if len(trained) < 2:
            raise Refusal("The training samples have fewer than two classes. Add another class.")
        if (strange := usable & ~np.isin(column.values, trained)).any():
            usable &= ~strange
            levels = [column.levels[code] for code in np.unique(column.values[strange])]
            message = (
                f"Training has no class {listed(levels, last='or')}, so "
                f"{counted(int(strange.sum()), 'held-back sample')} cannot be scored."
            )
            findings.append(Finding("unknown_labels", names, message, serious=True))
    if np.count_nonzero(usable & (source.parts == TRAIN)) < 2:
        raise Refusal("Fewer than two samples can be trained on. Add more.")
    return usable


def _settle_copies(
    source: ArraySource,
    settled: Recipe,
    columns: list[Column],
    usable: Array,
    recipe: Recipe,
    findings: list[Finding],
) -> Recipe:
    """Choose what becomes of samples that repeat, and strike dropped ones from `usable`."""
    own = np.flatnonzero(usable & (source.parts == TRAIN))
    firsts = np.unique(source.hashes[own], return_index=True)[1]
    if not (repeats := len(own) - len(firsts)):
        return settled
    # With only a couple of different samples to a class, keeping copies together leaves no test.
    classes = len(columns[0].levels) if columns else 0
    rule = recipe.duplicates or ("together" if len(firsts) >= 3 * max(1, classes) else "apart")
    if rule == "drop":
        usable[np.delete(own, firsts)] = False
    finding = duplicates.duplicates_finding(repeats, rule, recipe)
    findings.append(replace(finding, serious=rule == "apart"))
    return settled.changed(duplicates=rule)


def _split(
    source: ArraySource, table: Table | None, recipe: Recipe, rows: Array
) -> tuple[Split, Recipe]:
    """Places among `rows`. The parts that the files state are kept, and the rest are dealt out."""
    own, given_validation, given_test = (
        np.flatnonzero(source.parts[rows] == part) for part in (TRAIN, VALIDATION, TEST)
    )
    validation, test = fractions(len(own), recipe, has_test=len(given_test) > 0)
    if len(given_validation):
        validation = 0.0
    elif recipe.validation_fraction is None:
        validation = min(validation, max(0.02, ENOUGH_FOR_VALIDATION / len(own)))
    recipe = recipe.changed(
        validation_fraction=validation, test_fraction=test, split=recipe.split or "random"
    )
    parts = split_rows(len(own), recipe, **split_keys(source, table, recipe, rows[own]))
    held = (
        np.append(own[parts.validation], given_validation),
        np.append(own[parts.test], given_test),
    )
    return Split(own[parts.train], *held), recipe


def split_keys(
    source: ArraySource, table: Table | None, recipe: Recipe, rows: Array
) -> dict[str, Any]:
    """The classes, groups or times of the source's rows, as `split_rows` takes them."""
    by = None
    if recipe.split_column or recipe.split == "group":
        if table is None or not recipe.split_column:
            raise Refusal("A split by group needs a column of a labels table. Name one.")
        column = table[table.real_name(recipe.split_column)]
        by = np.where(column.is_missing, np.inf, column.values)[rows]
    if recipe.split == "time":
        return {"times": rows if by is None else by}
    keys = {}
    if table and recipe.task == "classification":
        keys["classes"] = table[recipe.targets[0]].values[rows]
    if by is not None or recipe.duplicates == "together":
        keys["groups"] = source.hashes[rows] if by is None else by
    return keys


def _about_split(hashes: Array, split: Split, recipe: Recipe, parts: Array) -> Iterator[Finding]:
    given = split.test[parts[split.test] == TEST]
    if copies := int(np.isin(hashes[given], hashes[split.train]).sum()):
        message = f"{copies:,} of the {len(given):,} test samples are copies of training samples."
        yield Finding("duplicates", (), message, serious=copies > 0.005 * len(given))
    if not len(split.test) and recipe.test_fraction:
        yield Finding(
            "no_test", (), "There are too few samples to keep any for a test.", serious=True
        )


def _scale(x: Array, train: Array) -> tuple[float, float]:
    """The mean and standard deviation of the training rows, or of enough of them."""
    some = x[train[:: len(train) * x[0].size // NUMBERS_FOR_SCALE + 1]]
    return float(some.mean(dtype=np.float64)), float(some.std(dtype=np.float64)) or 1.0


def _fingerprint(source: ArraySource) -> str:
    digest = hashlib.sha256(source.hashes.tobytes() + source.parts.tobytes())
    for name, column in source.columns.items():
        if name != FILE:
            digest.update(repr((name, column.levels)).encode(errors="replace"))
            digest.update(column.values.tobytes())
    return digest.hexdigest()[:32]
