"""A project and its runs, and the .loom file that holds them."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from layerloom.project.loaded import LoadedModel


def load(path: str | Path, run: str = "") -> "LoadedModel":
    """The model in a saved project: its chosen run, or the run of the given name."""
    from layerloom.project.loaded import load_model

    return load_model(path, run)
