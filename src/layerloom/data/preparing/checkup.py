"""The check-up: what could spoil a model, or make its scores look better than they are."""

from collections.abc import Iterator

import numpy as np

from layerloom.data.dates import date_text, parse_date
from layerloom.data.findings import Finding, counted, listed, quoted
from layerloom.data.numbers import number_text, parse_number
from layerloom.data.preparing.leaks import find_leaks
from layerloom.data.preparing.plan import Plan
from layerloom.data.preparing.related_rows import doubts_about_random_split
from layerloom.data.preparing.targets import rare_classes
from layerloom.data.recipe import Recipe
from layerloom.data.table import Column, Table
from layerloom.data.tables.missing import USUAL
from layerloom.engine.ops import Array
from layerloom.progress import Progress

CODES = {
    -1, -9, -99, -200, -888, -999, -9999, -99999, 99, 999, 9999, 99999, 999999,
    -99.9, -99.99, -999.9, -999.25, -999.99, -9999.9, 99.9, 999.9, 9999.9,
}  # fmt: skip


def check_reading(table: Table, recipe: Recipe) -> Iterator[Finding]:
    """What was in doubt, or could not be read. It needs no target."""
    if example := table.doubtful_number:
        mark = table.reading.decimal or "."
        yield Finding(
            "decimal_mark",
            (),
            f"Nothing in the file settles whether {quoted(example)} has a decimal mark or a "
            f"thousands mark; it was read as {number_text(parse_number(example, mark))}.",
            recipe.with_reading(decimal="," if mark == "." else "."),
            f"Read it as {number_text(parse_number(example, ',' if mark == '.' else '.'))}",
            serious=True,
            agree=recipe.with_reading(decimal=mark),
        )
    for column in table.columns:
        if column.doubtful_date and column.date_order:
            yield _date_order(column, recipe)
        if column.odd:
            message = column.odd_note
            fix = recipe.with_column(column.name, kind="category") if column.distinct < 50 else None
            yield Finding(
                "odd_cells", (column.name,), message, fix, "Make it a category" if fix else ""
            )
        if not column.is_numeric:
            yield from _missing_word(column, recipe)
        if column.respelt:
            yield _spellings(column, recipe)


def _date_order(column: Column, recipe: Recipe) -> Finding:
    assert column.date_order
    other = "month_first" if column.date_order == "day_first" else "day_first"
    taken = date_text(parse_date(column.doubtful_date, column.date_order))
    return Finding(
        "date_order",
        (column.name,),
        f"No date in {quoted(column.name)} settles whether the day or the month comes first; "
        f"is {quoted(column.doubtful_date)} rightly read as {taken} "
        f"({column.date_order.replace('_', ' ')})?",
        recipe.with_reading(date_order=other),
        f"Read {other.replace('_', ' ')}",
        serious=True,
        agree=recipe.with_reading(date_order=column.date_order),
    )


def _spellings(column: Column, recipe: Recipe) -> Finding:
    usual = list(dict.fromkeys(column.respelt.values()))
    return Finding(
        "spellings",
        (column.name,),
        f"In {quoted(column.name)}, {listed(list(column.respelt), 3)} counted as "
        f"{listed(usual, 3)}, since only case or a full stop differs.",
        recipe.with_column(column.name, exact=True),
        "Keep them apart",
    )


def _missing_word(column: Column, recipe: Recipe) -> Iterator[Finding]:
    """Say which way a word such as NA was taken."""
    name, choice = column.name, recipe.choice(column.name)
    for word in column.levels[:1000]:
        if word.lower() in USUAL:
            kept = tuple(other for other in choice.kept if other != word)
            fix = recipe.with_column(name, kept=kept, missing=(*choice.missing, word))
            message = f"In {quoted(name)}, {quoted(word)} is read as a category, not as missing."
            yield Finding("missing_word", (name,), message, fix, "Count it as missing")
    for word, count in column.missing_words.items():
        if any(map(str.isalpha, word)) or word in choice.missing:
            missing = tuple(other for other in choice.missing if other != word)
            fix = recipe.with_column(name, kept=(*choice.kept, word), missing=missing)
            message = (
                f"In {quoted(name)}, {quoted(word)} is read as missing ({counted(count, 'cell')})."
            )
            yield Finding("missing_word", (name,), message, fix, "Keep it as a category")


def check_up(
    table: Table, plan: Plan, rows: Array, recipe: Recipe, progress: Progress
) -> Iterator[Finding]:
    """`rows` are those that have a target."""
    settled = plan.recipe
    inputs, targets = [table[n] for n in plan.inputs], [table[n] for n in settled.targets]
    classes = settled.task == "classification"
    for target in targets if not settled.window else ():
        yield from find_leaks(inputs, target, classes, rows, recipe, progress)
    if classes:
        yield from rare_classes(targets[0], rows, recipe)
    for column in inputs + ([] if classes else targets):
        if column.kind == "number":
            yield from _missing_code(column, recipe, is_target=column in targets)
    if settled.split == "random" and table.test is None:
        yield from doubts_about_random_split(table, settled, recipe)


def _missing_code(column: Column, recipe: Recipe, is_target: bool) -> Iterator[Finding]:
    """A value such as -999 that lies far from all the others."""
    choice = recipe.choice(column.name)
    for word in choice.missing:
        fix = recipe.with_column(column.name, missing=tuple(w for w in choice.missing if w != word))
        message = f"In {quoted(column.name)}, {word} counts as missing."
        yield Finding("missing_code", (column.name,), message, fix, "Keep it as a number")
    for code in sorted({column.lowest, column.highest} & CODES):
        rest = column.values[~column.is_missing & (column.values != code)]
        if len(rest) < 3 or (not np.ptp(rest) and abs(code) < 99):
            continue
        gap, span = max(rest.min() - code, code - rest.max()), np.ptp(rest)
        only_negative = code < 0 <= rest.min() and (code <= -99 or gap > 2)
        if only_negative or (gap > span and code != -1):
            word, count = number_text(code), len(column) - column.missing - len(rest)
            yield Finding(
                "missing_code",
                (column.name,),
                f"{quoted(column.name)} is {word} in {counted(count, 'row')}, far from its other "
                "values, which looks like a code for missing.",
                recipe.with_column(column.name, missing=(*choice.missing, word)),
                "Count it as missing",
                serious=is_target,
            )
