"""Every choice between a file and a data set. It is undoable, and is saved with each run."""

from typing import Any, Literal

from pydantic import Field, PositiveInt

from layerloom.data.encoding import TableInputs
from layerloom.data.reading import Background, Reading, ResizeRule
from layerloom.frozen import Frozen

Kind = Literal["number", "category", "date", "text"]
Role = Literal["input", "target", "ignored"]
SplitRule = Literal["random", "time", "group"]


class ColumnChoice(Frozen):
    """What the user has said about one column."""

    name: str
    kind: Kind | None = None
    role: Literal["input", "ignored"] | None = None
    missing: tuple[str, ...] = ()
    """Cells that mean "missing" here, besides the usual words: -999, say."""
    kept: tuple[str, ...] = ()
    """Usual words for "missing" that are real values here: NA for North America, say."""
    exact: bool = False
    """Keep apart levels that differ only in case or a full stop."""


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
    late_validation: bool = False
    """In time order, validation takes the rows just before the test. In a series it always does."""
    validation_fraction: float | None = Field(None, ge=0, lt=1)
    test_fraction: float | None = Field(None, ge=0, lt=1)
    duplicates: Literal["together", "apart", "drop"] | None = None
    """Whether repeated rows stay on one side of the split, go their own ways, or are left out."""
    window: int | None = Field(None, ge=0)
    """Forecast each row's target from this many rows before it. 0 treats every row alone."""
    encoding: TableInputs | None = None
    """An earlier model's inputs, to use as they are, so that its frozen layers still fit."""
    read_as: Literal["table", "text", "pictures", "sequences", "codes"] | None = None
    """For a file that could be taken in more than one way."""
    picture_size: tuple[PositiveInt, PositiveInt] | None = None
    """Height and width, after resizing."""
    resize: ResizeRule = "stretch"
    colour: Literal["grey", "colour"] | None = None
    background: Background = "white"
    """What shows through clear pixels."""
    labels_path: str = ""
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
        """A copy read another way. If that may rename the columns, choices about them go."""
        recipe = self.changed(reading=self.reading.changed(**changes))
        if recipe == self or changes.keys() <= {"decimal", "date_order"}:
            return recipe
        split = None if self.split_column else self.split
        return recipe.changed(columns=(), targets=(), task=None, split=split, split_column=None)

    def with_role(self, name: str, role: Role, beside: tuple[str, ...] = ()) -> "Recipe":
        """Give a column a role. A new target replaces the others, except those in `beside`."""
        if role != "target":
            targets = tuple(target for target in self.targets if target != name)
            return self.with_column(name, role=role).changed(targets=targets)
        targets = (*(target for target in beside if target != name), name)
        return self.with_column(name, role=None).changed(targets=targets, task=None)
