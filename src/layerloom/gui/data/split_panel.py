"""Which rows train the network, which steer it, and which test it."""

from functools import partial
from pathlib import Path

from layerloom.data.clocks import calendar_of
from layerloom.data.media.sources import TEST, VALIDATION, ArraySource, TextSource
from layerloom.data.table import Table
from layerloom.gui.data.dialogs import ask_for_file, ask_for_folder
from layerloom.gui.data.panel import Panel, with_guess
from layerloom.gui.data.shown import Shown

RULES = [("At random", "random"), ("In time order", "time"), ("By group", "group")]
USUAL_WINDOW = 12


def describe_split(panel: Panel, shown: Shown) -> None:
    recipe, source = shown.recipe, shown.source
    panel.text("Validation rows choose the best epoch. Test rows are kept for the final scores.")
    labels = source.table if isinstance(source, ArraySource) and source.labels_path else None
    if table := shown.table or labels:
        _describe_rule(panel, shown, table)
    given = source.parts if isinstance(source, ArraySource) else ()
    if VALIDATION not in given:
        _describe_share(panel, shown, "validation")
    if TEST not in given and not recipe.test_path:
        _describe_share(panel, shown, "test")
    if isinstance(source, TextSource):
        panel.text("They are taken from the end of the text.")
    elif not shown.settled.window:
        seed = panel.number("Seed", recipe.seed, (0, 2**31), shown.setter("seed", "the split"))
        seed.setToolTip("Another seed holds back other rows.")

    panel.text("Separate test data", "heading")
    is_folder = isinstance(source, ArraySource) and bool(source.sizes)
    ask, thing = (ask_for_folder, "folder") if is_folder else (ask_for_file, "file")
    use = shown.setter("test_path", "the test data")

    def choose() -> None:
        if path := ask(panel, f"Choose the test {thing}"):
            use(path)

    if recipe.test_path:
        panel.text(f"The test rows come from {Path(recipe.test_path).name}.")
        panel.button(f"Stop using this test {thing}", partial(use, ""))
    else:
        if TEST in given:
            panel.text("This data brings its own test rows.")
        panel.button(f"Choose a test {thing}…", choose)
    if shown.table:
        _describe_window(panel, shown)


def _describe_rule(panel: Panel, shown: Shown, table: Table) -> None:
    recipe, settled = shown.recipe, shown.settled

    def choose_rule(rule: str | None) -> None:
        column = settled.split_column if rule == settled.split else None
        if rule == "group" and not column:
            others = [one for one in table.columns if one.name not in shown.targets]
            column = max(others or table.columns, key=lambda one: one.kind == "category").name
        shown.change(recipe.changed(split=rule, split_column=column), "Change the split")

    def choose_column(name: str | None) -> None:
        shown.change(recipe.changed(split=settled.split, split_column=name), "Change the split")

    panel.choice("Split", with_guess(RULES, recipe.split, settled.split), recipe.split, choose_rule)
    if settled.split == "group":
        names = [(name, name) for name in table.names]
        panel.choice("Group", names, settled.split_column, choose_column)
    elif settled.split == "time":
        times = [(one.name, one.name) for one in table.columns if one.is_numeric]
        calendar = calendar_of(table)
        unnamed = " and ".join(calendar.columns) if calendar else "The order of the rows"
        order = [(unnamed, None), *(time for time in times if time[0] != unnamed)]
        panel.choice("Time", order, settled.split_column, choose_column)


def _describe_share(panel: Panel, shown: Shown, part: str) -> None:
    field = f"{part}_fraction"
    share = getattr(shown.recipe, field)
    if share is None:
        share = getattr(shown.settled, field) or 0
    change = shown.setter(field, f"the {part} share")
    panel.number(f"{part.capitalize()} %", 100 * share, (0, 90), lambda n: change(n / 100))


def _describe_window(panel: Panel, shown: Shown) -> None:
    window = shown.settled.window or 0
    change = shown.setter("window", "the window")
    panel.text("Forecasting", "heading")
    ways = [("Each row alone", False), ("Earlier rows", True)]
    panel.choice(
        "Predict from", ways, bool(window), lambda on: change((window or USUAL_WINDOW) if on else 0)
    )
    if window:
        panel.number("Window", window, (1, 100_000), change)
        panel.text(f"Each row's target is forecast from the {window:,} rows before it.")
