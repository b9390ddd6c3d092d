"""Filling in a recipe's guesses: the target, the task, each column's role, and the split."""

from dataclasses import dataclass

from layerloom.data.clocks import Calendar, calendar_of
from layerloom.data.findings import Finding, listed, quoted
from layerloom.data.preparing import hints
from layerloom.data.preparing.related_rows import with_safe_split
from layerloom.data.preparing.targets import check_target, doubtful_task, guess_targets, guess_task
from layerloom.data.preparing.timing import time_column, usual_window
from layerloom.data.recipe import Recipe, Role
from layerloom.data.table import Column, Table
from layerloom.errors import Refusal


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    """With targets, task, window and split all settled."""
    roles: dict[str, Role]
    findings: tuple[Finding, ...]

    @property
    def inputs(self) -> list[str]:
        return [name for name, role in self.roles.items() if role == "input"]


def make_plan(table: Table, recipe: Recipe) -> Plan:
    useless = {one.name: found for one in table.columns if (found := _uselessness(one, recipe))}
    settled, findings = _with_target(table, recipe, useless)
    roles = _roles(table, settled, useless)
    settled = _with_window_and_split(table, settled, roles)
    if not recipe.split and not settled.window and table.test is None:
        settled, about_split = with_safe_split(table, settled, roles, recipe)
        findings += about_split
    for name in () if recipe.encoding else _only_place_rows(table, settled):
        if roles[name] == "input":
            roles[name] = recipe.choice(name).role or "ignored"
    if "input" not in roles.values() and not (settled.window and settled.targets):
        raise Refusal("No column is left to predict from. Make at least one column an input.")

    if not recipe.encoding:
        told = [found.columns[0] for found in findings if found.kind == "subjects"]
        unasked = (name for name in useless if not recipe.choice(name).role and name not in told)
        findings += [useless[name] for name in unasked if roles[name] == "ignored"]
        if settled.window and recipe.window is None:
            order = _only_place_rows(table, settled)
            message = (
                f"The table is a series{f' in order of {listed(order)}' * bool(order)}, "
                f"so each {listed(settled.targets)} is forecast from the {settled.window} before "
                "it, and the latest rows are the test."
            )
            fix = recipe.changed(window=0)
            findings.append(
                Finding("series", settled.targets, message, fix, "Treat each row alone")
            )
    return Plan(settled, roles, tuple(findings))


def _uselessness(column: Column, recipe: Recipe) -> Finding | None:
    """Why a column is ignored unless the user says otherwise."""
    name, present = column.name, len(column) - column.missing

    def finding(kind: str, reason: str) -> Finding:
        message = f"{quoted(name)} {reason}, so it is ignored."
        return Finding(kind, (name,), message, recipe.with_role(name, "input"), "Use it anyway")

    if not present:
        return finding("constant", "has no values")
    if column.is_constant and not column.missing:
        return finding("constant", f"is {quoted(column.text(0))} in every row")
    if column.kind == "date" or recipe.choice(name).kind == "category":
        return None
    if hints.counts_rows(column):
        return finding("identifier", "only numbers the rows")
    if column.kind == "text":
        if column.distinct >= 0.9 * present:
            return finding("identifier", "is different in nearly every row, like a name")
        return finding("text", f"is text with {column.distinct:,} different values")
    subject = hints.named_as_subject(name)
    if (subject or hints.named_as_id(name)) and hints.is_whole(column.values):
        many = 20 if column.kind == "number" or subject else 100
        if column.distinct > min(many, 0.9 * len(column)):
            return finding("identifier", "identifies rows instead of describing them")
    return None


def _with_target(
    table: Table, recipe: Recipe, useless: dict[str, Finding]
) -> tuple[Recipe, list[Finding]]:
    if recipe.task == "reconstruction":
        return recipe.changed(targets=()), []
    findings, names = [], recipe.targets
    if not names:
        taken = {*useless, recipe.split_column, *(one.name for one in recipe.columns if one.role)}
        if recipe.encoding and not recipe.encoding.window:
            taken.update(one.name for one in recipe.encoding.columns)
        if calendar := calendar_of(table):
            taken.update(calendar.columns)
        names = guess_targets([one for one in table.columns if one.name not in taken], recipe.task)
        message = f"No target was named, so {listed(names)} will be predicted."
        findings.append(Finding("target", names, message))
    targets = [table[name] for name in names]
    task = recipe.task or guess_task(targets)
    for column in targets:
        check_target(column, task, several=len(targets) > 1)
    if not recipe.task and len(targets) == 1:
        findings += doubtful_task(targets[0], task, recipe)
    return recipe.changed(targets=names, task=task), findings


def _roles(table: Table, recipe: Recipe, useless: dict[str, Finding]) -> dict[str, Role]:
    roles: dict[str, Role] = {
        name: recipe.choice(name).role or ("ignored" if name in useless else "input")
        for name in table.names
    }
    if recipe.encoding:
        used = {one.name for one in recipe.encoding.columns}
        if (both := used.intersection(recipe.targets)) and not recipe.encoding.window:
            raise Refusal(
                f"{listed(sorted(both))} is one of the model's inputs. Choose another target."
            )
        roles = {name: "input" if name in used else "ignored" for name in roles}
    roles |= dict.fromkeys(recipe.targets, "target")
    if "input" not in roles.values() and not recipe.window:
        # With nothing else to go on, 1, 2, 3 is the x of a curve.
        spare = [
            name for name in useless if roles[name] == "ignored" and not recipe.choice(name).role
        ]
        for name in spare:
            if hints.counts_rows(table[name]) and not hints.named_as_id(name):
                return roles | {name: "input"}
    return roles


def _with_window_and_split(table: Table, recipe: Recipe, roles: dict[str, Role]) -> Recipe:
    calendar = None if recipe.split_column else calendar_of(table)
    clock = table[recipe.split_column] if recipe.split_column else time_column(table, recipe)
    window = recipe.encoding.window if recipe.encoding else recipe.window
    if window is None:
        wanted = recipe.task == "regression" and recipe.split in (None, "time")
        window = _guessed_window(table, roles, clock, calendar) if wanted else 0
    if calendar and (window or recipe.split == "time"):
        clock = None
    split = recipe.split or ("time" if window else "random")
    if window and split != "time":
        raise Refusal("Windows overlap, so any split but time order would leak. Split by time.")
    if split == "group" and not recipe.split_column:
        raise Refusal("A split by group needs a column that names each row's group. Choose one.")
    if split == "time" and clock is not None and not clock.is_numeric:
        raise Refusal(f"{quoted(clock.name)} holds neither dates nor numbers. Choose another time.")
    column = clock.name if clock is not None and split != "random" else None
    return recipe.changed(window=window, split=split, split_column=column)


def _only_place_rows(table: Table, settled: Recipe) -> tuple[str, ...]:
    """No test row shares its group, or its step's number, with a training row."""
    if name := settled.split_column:
        numbers_steps = settled.window and table[name].kind != "date"
        return (name,) if settled.split == "group" or numbers_steps else ()
    calendar = calendar_of(table) if settled.window else None
    return calendar.columns if calendar else ()


def _guessed_window(
    table: Table, roles: dict[str, Role], clock: Column | None, calendar: Calendar | None
) -> int:
    """A table is taken for a series only if it has nothing but the time to predict from."""
    inputs = {name for name, role in roles.items() if role == "input"}
    if calendar and inputs <= set(calendar.columns):
        return usual_window(len(table), calendar.days, dated=True)
    if clock and clock.is_numeric and inputs <= {clock.name}:
        return usual_window(len(table), clock.values, dated=clock.kind == "date")
    return usual_window(len(table), None, False) if set(roles.values()) == {"target"} else 0
