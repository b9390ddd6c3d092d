"""Spelling values, names and calls as Python source.

Users' text reaches generated source through `literal` and `Names` alone, so it is never code.
"""

import ast
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

WIDTH = 100
INDENT = "    "


class Code(str):
    """Text that is already source, and so is not put in quotes."""


def literal(value: object) -> str:
    if isinstance(value, Code):
        return value
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    spelled = repr(value)
    if isinstance(value, str) and '"' not in value and "'" not in value:
        return f'"{spelled[1:-1]}"'
    return spelled


def call(function: str, *arguments: object, **named: object) -> Code:
    """A call on one line. Named arguments that are None are left out."""
    given = [f"{name}={literal(value)}" for name, value in named.items() if value is not None]
    return Code(f"{function}({', '.join([*map(literal, arguments), *given])})")


def sequence(values: Iterable[object]) -> Code:
    return Code(f"[{', '.join(map(literal, values))}]")


def wrapped(statement: str, depth: int = 0) -> str:
    """Indent a statement that ends in a call or a list, breaking it at commas if it is long."""
    margin = INDENT * depth
    if len(margin + statement) <= WIDTH:
        return margin + statement
    parsed = ast.parse(statement).body[0]
    assert isinstance(parsed, ast.Assign | ast.Expr | ast.Return) and parsed.value
    return "\n".join(_broken(statement.encode(), 0, parsed.value, len(statement.encode()), margin))


def _broken(text: bytes, start: int, node: ast.expr, end: int | None, margin: str) -> list[str]:
    """The lines of `text[start:end]`, which holds `node`. Python counts columns in bytes."""
    whole = margin + text[start:end].decode()
    items: list[ast.expr | ast.keyword] = []
    if isinstance(node, ast.Call):
        items = [*node.args, *node.keywords]
    elif isinstance(node, ast.List):
        items = [*node.elts]
    if len(whole) < WIDTH or not items:
        return [whole]
    inner, lines = margin + INDENT, [margin + text[start : items[0].col_offset].decode()]
    room = 0
    for item in items:
        value = item.value if isinstance(item, ast.keyword) else item
        *above, last = _broken(text, item.col_offset, value, item.end_col_offset, inner)
        if not above and len(last) - len(inner) + 2 <= room:
            lines[-1] += f" {last.lstrip()},"
        else:
            lines += [*above, f"{last},"]
        room = 0 if above else WIDTH - len(lines[-1])
    return [*lines, margin + text[items[-1].end_col_offset : end].decode()]


class Names:
    """Gives out distinct identifiers that resemble layers' names."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, layer: str, role: str = "") -> str:
        stem = re.sub(r"[^a-z0-9]+", "_", layer.lower()).strip("_")
        # No keyword, helper or attribute of a torch module ends in `_1` or `_layer`.
        if not stem[:1].isalpha():
            stem = f"layer_{stem or 1}"
        if not re.search(r"_\d+$", stem):
            stem += "_layer"
        name = stem = f"{stem}_{role}" if role else stem
        copies = 1
        while name in self._taken:
            copies += 1
            name = f"{stem}_{copies}"
        self._taken.add(name)
        return name


def parts_used_by(source: str, file: str) -> list[str]:
    """The definitions in `parts/<file>.py` that the source names, and those that they name."""
    parts = _parts(file)
    used: set[str] = set()
    waiting = names_in(source)
    while found := (waiting & parts.keys()) - used:
        used |= found
        waiting = {name for part in found for name in names_in(parts[part])}
    return [text for name, text in parts.items() if name in used]


def names_in(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}


@cache
def _parts(file: str) -> dict[str, str]:
    text = (Path(__file__).with_name("parts") / f"{file}.py").read_text(encoding="utf-8")
    lines = text.splitlines()
    return {
        node.name: "\n".join(lines[node.lineno - 1 : node.end_lineno])
        for node in ast.parse(text).body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
