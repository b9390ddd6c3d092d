"""The options with which a command overrides guesses about its data."""

import argparse
import re
from shlex import quote
from typing import Any, get_args

from pydantic import ValidationError

from layerloom.data.findings import Finding
from layerloom.data.reading import SPACES, Background, Reading, ResizeRule
from layerloom.data.recipe import Kind, Recipe, SplitRule
from layerloom.errors import Refusal

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "spaces": SPACES}
_PLAIN_FIELDS = (
    "task", "split", "split_column", "validation_fraction", "test_fraction", "duplicates",
    "window", "late_validation", "test_path", "read_as", "picture_size", "resize", "colour",
    "background", "labels_path", "context", "seed",
)  # fmt: skip


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("how a table is written (guessed if not given)").add_argument
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1251")
    add("--separator", metavar="CHAR", help="a character, or comma, semicolon, tab or spaces")
    add("--decimal", choices=("point", "comma", ".", ","), metavar="{point,comma}")
    add("--header", action=argparse.BooleanOptionalAction, help="the first row names the columns")
    add("--skip-rows", type=int, metavar="N", help="rows above the table")
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--date-order", choices=("day-first", "month-first"), help="for dates like 01/02/2024")


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a table, pictures, a text, or sample:NAME")
    add = parser.add_argument_group("columns (most may be given several times)").add_argument
    several: dict[str, Any] = {"action": "append", "default": []}
    add("--target", metavar="COL", help="a column to predict", **several)
    add("--task", choices=("classification", "regression", "reconstruction"))
    add("--ignore", metavar="COL", help="leave a column out", **several)
    add("--use", metavar="COL", help="make an input of a column that would be ignored", **several)
    add("--kind", metavar="COL=KIND", help=", ".join(get_args(Kind)), **several)
    add("--missing", metavar="COL=CELL", help="count a cell, such as -999, as missing", **several)
    add("--not-missing", metavar="COL=CELL", help="keep a word, such as NA, as a value", **several)
    add("--exact", metavar="COL", help="keep apart levels such as Male and male", **several)

    add = parser.add_argument_group("the split").add_argument
    add("--test", dest="test_path", metavar="DATA", help="a separate file of test rows")
    add("--split", choices=get_args(SplitRule))
    add("--split-column", metavar="COL", help="the column with each row's time or group")
    add("--late-validation", action="store_true", help="in time order, validate on late rows only")
    add("--validation-fraction", type=float, metavar="X")
    add("--test-fraction", type=float, metavar="X")
    add("--duplicates", choices=("together", "apart", "drop"), help="what to do with copied rows")
    add("--window", type=int, metavar="N", help="forecast from the N rows before; 0 for no series")
    add_reading_options(parser)

    add = parser.add_argument_group("pictures and text").add_argument
    add("--read-as", choices=("table", "text", "pictures", "sequences", "codes"))
    add("--picture-size", type=_size, metavar="HxW")
    add("--resize", choices=get_args(ResizeRule))
    add("--colour", choices=("grey", "colour"))
    add("--background", choices=get_args(Background), help="what shows through clear pixels")
    add("--labels", dest="labels_path", metavar="TABLE", help="file names and their labels")
    add("--context", type=int, metavar="N", help="characters of a text read at once")


def _size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d+)(?:[x×](\d+))?", text.lower())):
        raise argparse.ArgumentTypeError("give a height and a width, such as 64x64")
    return int(found[1]), int(found[2] or found[1])


def reading_from(arguments: argparse.Namespace) -> Reading:
    try:
        return Reading(
            encoding=arguments.encoding,
            separator=SEPARATORS.get(arguments.separator, arguments.separator),
            decimal={"point": ".", "comma": ","}.get(arguments.decimal, arguments.decimal),
            header=arguments.header,
            skip_rows=arguments.skip_rows,
            sheet=arguments.sheet,
            date_order=arguments.date_order and arguments.date_order.replace("-", "_"),
        )
    except ValidationError as error:
        raise _refusal(error) from None


def recipe_from(arguments: argparse.Namespace) -> Recipe:
    from layerloom.data.samples import sample_named

    sample = sample_named(arguments.data)
    recipe = sample.recipe if sample else Recipe(path=arguments.data)
    given = {field: getattr(arguments, field, None) for field in _PLAIN_FIELDS}
    given["targets"] = tuple(arguments.target) or None
    if arguments.split_column and not arguments.split and not arguments.window:
        raise Refusal("--split-column needs --split time or --split group.")
    if both := set(arguments.ignore) & {*arguments.target, *arguments.use}:
        raise Refusal(f"{min(both)} cannot be both ignored and used. Give it one role.")
    try:
        changes = {field: value for field, value in given.items() if value is not None}
        recipe = recipe.changed(reading=reading_from(arguments), **changes)
        for name in arguments.ignore:
            recipe = recipe.with_role(name, "ignored")
        for name in arguments.use:
            recipe = recipe.with_column(name, role="input")
        for name in arguments.exact:
            recipe = recipe.with_column(name, exact=True)
        for name, kind in _pairs(arguments.kind, "--kind"):
            recipe = recipe.with_column(name, kind=kind)
        for name, cell in _pairs(arguments.missing, "--missing"):
            recipe = recipe.with_column(name, missing=(*recipe.choice(name).missing, cell))
        for name, cell in _pairs(arguments.not_missing, "--not-missing"):
            recipe = recipe.with_column(name, kept=(*recipe.choice(name).kept, cell))
    except ValidationError as error:
        raise _refusal(error) from None
    return recipe


def _pairs(texts: list[str], option: str) -> list[tuple[str, str]]:
    if lone := [text for text in texts if "=" not in text]:
        raise Refusal(f"{option} takes a column, = and a value, not {lone[0]}.")
    return [(name, value) for name, _, value in (text.rpartition("=") for text in texts)]


def _refusal(error: ValidationError) -> Refusal:
    first = error.errors()[0]
    option = str(first["loc"][0]).replace("_", "-")
    return Refusal(f"--{option} cannot be {first['input']}. {first['msg']}.")


def finding_line(finding: Finding, recipe: Recipe) -> str:
    """A finding, with the options that would apply its fix."""
    line, before = finding.message, _options(recipe)
    for label, answer in finding.answers.items():
        if added := [option for option in _options(answer) if option not in before]:
            line += f" [{label}: {' '.join(added)}]"
    return line


def _options(recipe: Recipe) -> list[str]:
    options = [
        f"--{field.replace('_', '-')} {quote(str(value))}"
        for field in ("task", "split", "split_column", "duplicates", "window")
        if (value := getattr(recipe, field)) is not None
    ]
    if mark := recipe.reading.decimal:
        options.append(f"--decimal {'point' if mark == '.' else 'comma'}")
    if order := recipe.reading.date_order:
        options.append(f"--date-order {order.replace('_', '-')}")
    for one in recipe.columns:
        if one.role:
            options.append(f"--{'use' if one.role == 'input' else 'ignore'} {quote(one.name)}")
        if one.exact:
            options.append(f"--exact {quote(one.name)}")
        pairs = [("kind", one.kind)] if one.kind else []
        cells = [*(("missing", c) for c in one.missing), *(("not-missing", c) for c in one.kept)]
        options += [f"--{flag} {quote(f'{one.name}={value}')}" for flag, value in (*pairs, *cells)]
    return options
