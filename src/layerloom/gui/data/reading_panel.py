"""Every guess that was made in reading the data, with a way to overrule it."""

import codecs
from functools import partial
from pathlib import Path

from layerloom.data.media.limits import MOST_SIDE
from layerloom.data.media.sources import ArraySource, TextSource
from layerloom.data.reading import SPACES, Reading
from layerloom.data.recipe import Recipe
from layerloom.data.table import Table
from layerloom.gui.data.dialogs import ask_for_file
from layerloom.gui.data.panel import Options, Panel, with_guess
from layerloom.gui.data.shown import Shown

ENCODINGS = [
    ("UTF-8", "utf-8"),
    ("UTF-8 with mark", "utf-8-sig"),
    ("UTF-16", "utf-16"),
    ("Western", "cp1252"),
    ("Central European", "cp1250"),
    ("Cyrillic", "cp1251"),
    ("Greek", "cp1253"),
    ("Turkish", "cp1254"),
    ("Hebrew", "cp1255"),
    ("Arabic", "cp1256"),
    ("Japanese", "cp932"),
    ("Simplified Chinese", "gb18030"),
    ("Traditional Chinese", "cp950"),
    ("Korean", "cp949"),
    ("Mac Roman", "mac-roman"),
]
SEPARATORS = [("Comma", ","), ("Semicolon", ";"), ("Tab", "\t"), ("Spaces", SPACES), ("Bar", "|")]
DECIMAL_MARKS = [("Point", "."), ("Comma", ",")]
HEADERS = [("Names", True), ("Data", False)]
DATE_ORDERS = [("Day first", "day_first"), ("Month first", "month_first")]
RESIZE_RULES = [("Stretch to fit", "stretch"), ("Crop the edges", "crop"), ("Pad to fit", "pad")]
COLOURS = [("Grey", "grey"), ("Colour", "colour")]
BACKGROUNDS = [("White", "white"), ("Black", "black")]


def describe_reading(panel: Panel, shown: Shown) -> None:
    source = shown.source
    is_flat = isinstance(source, Table) or (isinstance(source, ArraySource) and source.x.ndim == 2)
    if is_flat and shown.recipe.path.lower().endswith(".npz"):
        _either(panel, shown, [("Numbers", "table"), ("Sequences of codes", "codes")], "table")
    if isinstance(source, Table):
        _describe_table(panel, shown, source)
    elif isinstance(source, TextSource):
        _describe_text(panel, shown, source)
    elif isinstance(source, ArraySource):
        _describe_arrays(panel, shown, source)


def describe_overrides(panel: Panel, shown: Shown) -> None:
    """For a text that could not be read, so that nothing is known of how it is written."""
    if not shown.recipe.pasted:
        _either(panel, shown, [("A table", "table"), ("A text", "text")], "table")
        _guessed(panel, shown, "Encoding", "encoding", ENCODINGS, None)
    _guessed(panel, shown, "Separator", "separator", SEPARATORS, None)
    _describe_header(panel, shown, shown.recipe.reading)


def _describe_header(panel: Panel, shown: Shown, used: Reading) -> None:
    _guessed(panel, shown, "First row", "header", HEADERS, used.header)
    skip = partial(_read_with, shown, "skip_rows", "rows to skip")
    panel.number("Rows to skip", used.skip_rows or 0, (0, 100_000), skip)


def _afresh(recipe: Recipe) -> Recipe:
    """Without what was said of columns, for a change that gives them other names."""
    return recipe.changed(columns=(), targets=(), task=None, split=None, split_column=None)


def _read_with(shown: Shown, field: str, name: str, value: object) -> None:
    recipe = shown.recipe.with_reading(**{field: value})
    if recipe != shown.recipe:
        shown.change(recipe, f"Change the {name.lower()}")


def _guessed(
    panel: Panel, shown: Shown, name: str, field: str, options: Options, used: object
) -> None:
    chosen = getattr(shown.recipe.reading, field)
    change = partial(_read_with, shown, field, name)
    panel.choice(name, with_guess(options, chosen, used), chosen, change)


def _describe_encoding(panel: Panel, shown: Shown, used: str) -> None:
    name = codecs.lookup(used).name.replace("ascii", "utf-8")  # ASCII is a part of UTF-8.
    _guessed(panel, shown, "Encoding", "encoding", ENCODINGS, name)


def _either(panel: Panel, shown: Shown, options: Options, used: str) -> None:
    def change(value: str | None) -> None:
        if value != shown.recipe.read_as:
            recipe = _afresh(shown.recipe).changed(read_as=value, window=None)
            shown.change(recipe, "Change how the file is read")

    chosen = shown.recipe.read_as
    panel.choice("Read as", with_guess(options, chosen, used), chosen, change)


def _describe_table(panel: Panel, shown: Shown, table: Table) -> None:
    used = table.reading
    if table.sheets:
        _guessed(panel, shown, "Sheet", "sheet", [(one, one) for one in table.sheets], used.sheet)
    if used.encoding:
        _either(panel, shown, [("A table", "table"), ("A text", "text")], "table")
        _describe_encoding(panel, shown, used.encoding)
    if used.header is not None and not table.sheets:
        _guessed(panel, shown, "Separator", "separator", SEPARATORS, used.separator or "None")
    if used.decimal:
        _guessed(panel, shown, "Decimal mark", "decimal", DECIMAL_MARKS, used.decimal)
    if used.header is not None:
        _describe_header(panel, shown, used)
    if used.date_order:
        _guessed(panel, shown, "Date order", "date_order", DATE_ORDERS, used.date_order)
    if not panel.controls:
        panel.text("This file states its own layout, so nothing had to be guessed.")
    for note in table.notes:
        panel.text(note)


def _describe_text(panel: Panel, shown: Shown, source: TextSource) -> None:
    _either(panel, shown, [("A table", "table"), ("A text", "text")], "text")
    _describe_encoding(panel, shown, source.encoding)
    panel.number("Context", shown.recipe.context, (1, 4096), shown.setter("context", "the context"))
    panel.text("The network reads up to this many characters, and predicts the next one.")
    panel.text("Alphabet", "heading")
    signs = {" ": "␣", "\n": "↵", "\t": "⇥"}
    panel.text(" ".join(signs.get(letter, letter) for letter in source.alphabet[:500]), "body")


def _describe_arrays(panel: Panel, shown: Shown, source: ArraySource) -> None:
    if source.could_be_either:
        options = [("Pictures", "pictures"), ("Sequences", "sequences")]
        _either(panel, shown, options, "pictures" if source.is_pictures else "sequences")
    if source.sizes:
        _describe_files(panel, shown, source)
    else:
        shape = " × ".join(map(str, source.x.shape[1:]))
        panel.text(f"Each sample is {shape} numbers, just as the file holds it.")
    if shown.dataset and not source.are_codes:
        samples = shown.dataset.samples
        panel.text("Scale", "heading")
        panel.text(
            f"Values are held in {8 * source.x.itemsize} bits. The network sees "
            f"(value − {samples.centre:.4g}) / {samples.spread:.4g}, from the training rows' mean "
            "and standard deviation."
        )


def _describe_files(panel: Panel, shown: Shown, source: ArraySource) -> None:
    recipe, (height, width, channels) = shown.recipe, source.x.shape[1:]
    first = "{1:,} wide and {0:,} high".format(*source.sizes[0])
    panel.text(f"The files are {first}." if len(source.sizes) == 1 else "The files differ in size.")
    height, width = recipe.picture_size or (height, width)
    resize = shown.setter("picture_size", "the picture size")
    panel.number("Width", width, (1, MOST_SIDE), lambda side: resize((height, side)))
    panel.number("Height", height, (1, MOST_SIDE), lambda side: resize((side, width)))
    panel.choice("Resize", RESIZE_RULES, recipe.resize, shown.setter("resize", "the resize rule"))
    if source.pages > 1:
        panel.text(f"Each file is a stack of {source.pages} pages, which become its channels.")
    else:
        colours = with_guess(COLOURS, recipe.colour, "grey" if channels == 1 else "colour")
        panel.choice("Colour", colours, recipe.colour, shown.setter("colour", "the colour"))
    change = shown.setter("background", "the background")
    panel.choice("Background", BACKGROUNDS, recipe.background, change)
    panel.text("It shows through clear pixels and in padding. New pictures get the same rules.")

    def label_from(path: str) -> None:
        shown.change(_afresh(recipe).changed(labels_path=path), "Change the labels")

    def choose_labels() -> None:
        if path := ask_for_file(panel, "Choose a table of file names and labels"):
            label_from(path)

    panel.text("Labels", "heading")
    if source.labels_path:
        panel.text(f"They come from {Path(source.labels_path).name}.")
    else:
        panel.text("A picture's class is the name of its folder.")
    panel.button("Take labels from a table…", choose_labels)
    if recipe.labels_path:
        panel.button("Stop using this table", partial(label_from, ""))
