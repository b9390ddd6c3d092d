"""How a file is written. A recipe can say it, and an encoder remembers it."""

from typing import Literal

from pydantic import Field

from layerloom.errors import Refusal
from layerloom.frozen import Frozen

DecimalMark = Literal[".", ","]
DateOrder = Literal["day_first", "month_first"]
ResizeRule = Literal["crop", "pad", "stretch"]
Background = Literal["white", "black"]

SPACES = " "
"""As a separator, it stands for any run of spaces and tabs."""


class Misread(Refusal):
    """A text could not be read as a table, though with another `Reading` it might be."""

    def __init__(self, message: str, opening: str) -> None:
        super().__init__(message)
        self.opening = opening
        """The text's first lines."""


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
