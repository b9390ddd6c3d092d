"""Every choice between a file and a data set. It is undoable, and is saved with each run."""

from typing import Literal

from pydantic import Field

from layerloom.frozen import Frozen


class Recipe(Frozen):
    """None means "guess"."""

    path: str = ""
    """A file or a folder, or `sample:NAME`."""
    targets: tuple[str, ...] = ()
    task: Literal["classification", "regression", "reconstruction"] | None = None
    seed: int = Field(0, ge=0)
