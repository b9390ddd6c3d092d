"""What one column holds, and how it is used."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QMenu

from layerloom.data.findings import counted, quoted
from layerloom.data.numbers import number_text
from layerloom.data.recipe import Kind
from layerloom.data.table import Column
from layerloom.data.tables.missing import USUAL
from layerloom.gui.data.panel import Options, Panel, with_guess
from layerloom.gui.data.shown import Shown

KINDS = [("Number", "number"), ("Category", "category"), ("Date", "date"), ("Text", "text")]
MOST_LISTED = 6


def _roles(shown: Shown, name: str) -> list[tuple[str, str]]:
    if any(target != name for target in shown.targets) and name not in shown.targets:
        targets = [("The target", "target"), ("Another target", "also")]
    else:
        targets = [("Target", "target")]
    return [("Input", "input"), *targets, ("Ignored", "ignored")]


def _set_role(shown: Shown, name: str, role: str) -> None:
    if role == shown.roles.get(name):
        return
    recipe = shown.recipe.changed(targets=shown.targets)
    if role in ("input", "ignored"):
        recipe = recipe.with_role(name, "input" if role == "input" else "ignored")
    else:
        recipe = recipe.with_role(name, "target", shown.targets if role == "also" else ())
    shown.change(recipe, f"Change the role of {quoted(name)}")


def _set_kind(shown: Shown, name: str, kind: Kind | None) -> None:
    recipe = shown.recipe.with_column(name, kind=kind)
    if name in shown.targets:
        recipe = recipe.changed(targets=shown.targets, task=None)
    shown.change(recipe, f"Change the kind of {quoted(name)}")


def fill_column_menu(menu: QMenu, shown: Shown, column: Column) -> None:
    groups: tuple[tuple[Options, object, Callable[..., None]], ...] = (
        (_roles(shown, column.name), shown.roles.get(column.name), _set_role),
        (KINDS, column.kind, _set_kind),
    )
    for options, current, apply in groups:
        for text, value in options:
            action = menu.addAction(text, partial(apply, shown, column.name, value))
            action.setCheckable(True)
            action.setChecked(value == current)
        menu.addSeparator()


def describe_column(panel: Panel, shown: Shown, column: Column) -> None:
    name, choice = column.name, shown.recipe.choice(column.name)
    panel.text(name[:200], "heading")
    panel.choice(
        "Role", _roles(shown, name), shown.roles.get(name), partial(_set_role, shown, name)
    )
    kinds = with_guess(KINDS, choice.kind, column.kind)
    panel.choice("Kind", kinds, choice.kind, partial(_set_kind, shown, name))
    panel.text(_summary(column))

    def read(missing: tuple[str, ...], kept: tuple[str, ...]) -> None:
        recipe = shown.recipe.with_column(name, missing=missing, kept=kept)
        shown.change(recipe, f"Change what is missing in {quoted(name)}")

    def keep(word: str) -> None:
        if word in choice.missing:
            read(tuple(other for other in choice.missing if other != word), choice.kept)
        else:
            read(choice.missing, (*choice.kept, word))

    def lose(word: str) -> None:
        if word in choice.kept:
            read(choice.missing, tuple(other for other in choice.kept if other != word))
        else:
            read((*choice.missing, word), choice.kept)

    panel.text("Missing cells", "heading")
    if column.missing:
        share = f"{column.missing / len(column):.1%}"
        panel.text(f"{counted(column.missing, 'cell')} of {len(column):,} ({share}).")
    else:
        panel.text("None.")
    for word, count in list(column.missing_words.items())[:MOST_LISTED]:
        panel.text(f"{quoted(word)} is read as missing in {counted(count, 'cell')}.")
        if not column.is_numeric or word in choice.missing:
            panel.button(f"Keep {quoted(word)} as a value", partial(keep, word))
    for word in _real_after_all(column):
        panel.text(f"{quoted(word)} is read as a value here.")
        panel.button(f"Read {quoted(word)} as missing", partial(lose, word))
    if column.odd:
        odd = [f"{quoted(word)} × {count:,}" for word, count in list(column.odd.items())[:20]]
        more = f" and {len(column.odd) - 20:,} more" if len(column.odd) > 20 else ""
        panel.text(f"No {column.kind}, and so missing: {', '.join(odd)}{more}.", "warning")
    codes = panel.line(
        "Also missing",
        "; ".join(choice.missing),
        lambda text: read(tuple(filter(None, map(str.strip, text.split(";")))), choice.kept),
    )
    codes.setPlaceholderText("Such as -999; unknown")


def _real_after_all(column: Column) -> list[str]:
    return [level for level in column.levels[:10_000] if level.lower() in USUAL]


def _summary(column: Column) -> str:
    if column.missing == len(column):
        return "It has no values."
    if not column.is_numeric:
        some = ", ".join(map(quoted, column.levels[:MOST_LISTED]))
        more = ", …" if len(column.levels) > MOST_LISTED else "."
        return f"{counted(len(column.levels), 'different value')}: {some}{more}"
    low, high = (column.text(int(find(column.values))) for find in (np.nanargmin, np.nanargmax))
    mean = (
        ""
        if column.mean is None
        else f", with a mean of {number_text(float(f'{column.mean:.6g}'))}"
    )
    return f"From {low} to {high}{mean}."
