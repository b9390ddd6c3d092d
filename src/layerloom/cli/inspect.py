"""`layerloom inspect`: what Layerloom makes of some data, and what could go wrong with it."""

import argparse
import json
from typing import Any

from layerloom.cli.data_options import add_data_options, finding_line, recipe_from
from layerloom.cli.main import terminal_progress
from layerloom.data import load
from layerloom.data.dates import date_text
from layerloom.data.findings import Finding, counted, listed
from layerloom.data.preparing.checkup import check_reading
from layerloom.data.preparing.held_out import with_test_rows
from layerloom.data.preparing.prepare import examine, with_real_names
from layerloom.data.recipe import Recipe
from layerloom.data.table import Column, Table
from layerloom.data.tables.read import with_choices
from layerloom.errors import Refusal
from layerloom.progress import Progress

MOST_LEVELS = 1000
_MARKS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "spaces", ".": "point"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")


def run(arguments: argparse.Namespace) -> None:
    recipe, progress = recipe_from(arguments), terminal_progress()
    source = load.read(recipe, progress)
    if isinstance(source, Table):
        facts, findings = _describe(source, recipe, progress)
        lines = _table_lines(facts)
    else:
        from layerloom.data.media.load import describe

        facts = describe(source)
        lines = [f"{name}: {_plain(value)}" for name, value in facts.items() if value]
        try:
            findings = list(load.prepare(source, recipe, progress).findings)
        except Refusal as refusal:
            findings = [Finding("unusable", (), str(refusal), serious=True)]
    facts["findings"] = [
        {"kind": one.kind, "columns": list(one.columns), "message": one.message} for one in findings
    ]
    lines += ["", "Check-up:"] if findings else []
    lines += [f"  {'!' if one.serious else '-'} {finding_line(one, recipe)}" for one in findings]
    # A file's text must not be able to send commands to the terminal.
    lines = ["".join(c if c.isprintable() else " " for c in line) for line in lines]
    print(json.dumps(facts, indent=2) if arguments.json else "\n".join(lines))


def _describe(
    table: Table, recipe: Recipe, progress: Progress
) -> tuple[dict[str, Any], list[Finding]]:
    recipe = with_real_names(recipe, table)
    table = with_choices(table, recipe, progress)
    facts: dict[str, Any] = {"rows": len(table), "columns": list(map(_column, table.columns))}
    try:
        prepared, plan, findings = examine(table, recipe, progress)
    except Refusal as refusal:
        # A table is worth describing even if no target can be guessed in it.
        if recipe.targets:
            raise
        findings = [
            *check_reading(table, recipe),
            Finding("unusable", (), str(refusal), serious=True),
        ]
    else:
        if table.test is not None:
            findings += with_test_rows(prepared, table.test, plan)[1]
        for column in facts["columns"]:
            column["role"] = plan.roles[column["name"]]
        facts |= plan.recipe.model_dump(include={"targets", "task", "split", "window"})
    facts |= {"reading": table.reading.model_dump(exclude_none=True), "notes": list(table.notes)}
    return facts, sorted(findings, key=lambda finding: not finding.serious)


def _column(column: Column) -> dict[str, Any]:
    facts: dict[str, Any] = {"name": column.name, "kind": column.kind, "missing": column.missing}
    if column.mean is not None or column.kind == "number":
        facts["mean"] = column.mean
    if column.is_numeric and column.missing < len(column):
        ends = (column.lowest, column.highest)
        facts["min"], facts["max"] = map(date_text, ends) if column.kind == "date" else ends
    if not column.is_numeric:
        facts["distinct"] = column.distinct
    if column.kind == "category":
        facts["levels"] = list(column.levels[:MOST_LEVELS])
    if column.odd:
        facts["odd"] = list(column.odd)[:MOST_LEVELS]
    return facts


def _table_lines(facts: dict[str, Any]) -> list[str]:
    size = f"{counted(facts['rows'], 'row')}, {counted(len(facts['columns']), 'column')}"
    reading = [
        f"{name.replace('_', ' ')}: {_plain(_MARKS.get(value, value))}"
        for name, value in facts["reading"].items()
    ]
    lines = [size, *([", ".join(reading)] if reading else []), *facts["notes"], ""]
    rows = [("Column", "Kind", "Role", "Missing", "Values")] + [
        (one["name"], one["kind"], one.get("role", ""), f"{one['missing']:,}", _values(one))
        for one in facts["columns"]
    ]
    width = min(40, max(len(row[0]) for row in rows))
    lines += [f"{a:{width}}  {b:8}  {c:7}  {d:>7}  {e}" for a, b, c, d, e in rows]
    if "task" in facts:
        lines += ["", f"Task: {facts['task']}. Split: {facts['split']}."]
    return lines


def _values(column: dict[str, Any]) -> str:
    if "levels" in column and column["distinct"] <= MOST_LEVELS:
        return listed(column["levels"], 4)
    if "distinct" in column:
        return f"{column['distinct']:,} different"
    if "min" not in column:
        return ""
    if column["kind"] == "date":
        return f"{column['min']} to {column['max']}"
    return f"{column['min']:.6g} to {column['max']:.6g}, mean {column['mean']:.6g}"


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ": ".join(map(str, value.values()))
    if isinstance(value, list | tuple):
        return ", ".join(map(_plain, value))
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)
