"""Every choice between a file and a data set. It is undoable, and is saved with each run."""

from typing import Any, Literal

from pydantic import Field, PositiveInt

from layerloom.frozen import Frozen

Kind = Literal["number", "category", "date", "text"]
Role = Literal["input", "target", "ignored"]
DecimalMark = Literal[".", ","]
DateOrder = Literal["day_first", "month_first"]
SplitRule = Literal["random", "time", "group"]
ResizeRule = Literal["crop", "pad", "stretch"]
Background = Literal["white", "black"]

SPACES = " "
"""As a separator, it stands for any run of spaces and tabs."""


class Reading(Frozen):
    """How a table is written. None means "guess" in a recipe, and "does not apply" in a table."""

    encoding: str | None = Field(None, description="How letters are stored, such as utf-8.")
    separator: str | None = Field(
        None, min_length=1, max_length=1, description="The character between cells."
    )
    decimal: DecimalMark | None = Field(None, description="The mark before a number's fraction.")
    header: bool | None = Field(None, description="Whether the first row names the columns.")
    skip_rows: int | None = Field(None, ge=0, description="Rows above the table, such as a title.")
    sheet: str | None = Field(None, description="The workbook's sheet that holds the table.")
    date_order: DateOrder | None = Field(None, description="How to read a date like 01/02/2024.")


class ColumnChoice(Frozen):
    """What the user has said about one column."""

    name: str
    kind: Kind | None = None
    role: Literal["input", "ignored"] | None = None
    missing: tuple[str, ...] = ()
    """Cells that mean "missing" here, besides the usual words: -999, say."""
    kept: tuple[str, ...] = ()
    """Usual words for "missing" that are real values here: NA for North America, say."""


class Recipe(Frozen):
    """None means "guess"."""

    path: str = ""
    """A file or a folder, or `sample:NAME`."""
    pasted: str = ""
    """Cells pasted from a spreadsheet. They stand in for `path`."""
    test_path: str = ""
    """A separate file of test rows. Without one, they are held back from `path`."""
    reading: Reading = Reading()
    columns: tuple[ColumnChoice, ...] = ()
    targets: tuple[str, ...] = ()
    task: Literal["classification", "regression", "reconstruction"] | None = None
    split: SplitRule | None = None
    split_column: str | None = None
    """The column that holds each row's time or group. Time falls back on the order of the rows."""
    validation_fraction: float | None = Field(None, ge=0, lt=1)
    test_fraction: float | None = Field(None, ge=0, lt=1)
    window: int | None = Field(None, ge=0)
    """Forecast each row's target from this many rows before it. 0 treats every row alone."""
    read_as: Literal["table", "text"] | None = None
    """A .txt file may be either."""
    picture_size: tuple[PositiveInt, PositiveInt] | None = None
    """Height and width, after resizing."""
    resize: ResizeRule = "crop"
    colour: Literal["grey", "colour"] | None = None
    background: Background = "white"
    """What shows through clear pixels."""
    labels: str = ""
    """For a folder of pictures, a table of file names and their labels or measurements."""
    context: int = Field(64, ge=1, le=4096)
    """How many characters of a text the network reads at once."""
    seed: int = Field(0, ge=0)

    def choice(self, name: str) -> ColumnChoice:
        return next((one for one in self.columns if one.name == name), ColumnChoice(name=name))

    def with_column(self, name: str, **changes: Any) -> "Recipe":
        """A copy with some fields of one column's `ColumnChoice` replaced."""
        choices = [one for one in self.columns if one.name != name]
        choice = self.choice(name).changed(**changes)
        if choice != ColumnChoice(name=name):
            choices.append(choice)
        return self.changed(columns=tuple(sorted(choices, key=lambda one: one.name)))

    def with_reading(self, **changes: Any) -> "Recipe":
        return self.changed(reading=self.reading.changed(**changes))

    def with_role(self, name: str, role: Role, beside: tuple[str, ...] = ()) -> "Recipe":
        """Give a column a role. A new target replaces the others, except those in `beside`."""
        if role != "target":
            targets = tuple(target for target in self.targets if target != name)
            return self.with_column(name, role=role).changed(targets=targets)
        targets = (*(target for target in beside if target != name), name)
        return self.with_column(name, role=None).changed(targets=targets, task=None)
