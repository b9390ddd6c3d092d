"""From a recipe to a data set, in two stages, so that most changes need not open the file again."""

from typing import TYPE_CHECKING

from layerloom.data.dataset import Dataset
from layerloom.data.media import load as media
from layerloom.data.preparing.prepare import prepare_table
from layerloom.data.recipe import Recipe
from layerloom.data.table import Table
from layerloom.data.tables.read import kept_as_text, read_table
from layerloom.errors import Refusal
from layerloom.progress import Progress, quietly

if TYPE_CHECKING:
    from layerloom.data.media.sources import MediaSource

    Source = Table | MediaSource

_READING_FIELDS = (
    "path", "pasted", "test_path", "reading", "read_as",
    "picture_size", "resize", "colour", "background", "labels_path",
)  # fmt: skip


def read(recipe: Recipe, progress: Progress = quietly) -> "Source":
    """Open the recipe's files. This needs no target."""
    if not (recipe.path or recipe.pasted):
        raise Refusal("No data is chosen. Open a file, or paste some cells.")
    if not recipe.pasted and media.handles(recipe):
        return media.read(recipe, progress)
    return read_table(recipe, progress)


def prepare(source: "Source", recipe: Recipe, progress: Progress = quietly) -> Dataset:
    """Check, split and encode what `read` gave."""
    if isinstance(source, Table):
        return prepare_table(source, recipe, progress)
    return media.prepare(source, recipe, progress)


def load(recipe: Recipe, progress: Progress = quietly) -> Dataset:
    return prepare(read(recipe, progress), recipe, progress)


def needs_reading(old: Recipe, new: Recipe) -> bool:
    """Whether what `read` gave for the old recipe will not do for the new one."""
    changed = any(getattr(old, field) != getattr(new, field) for field in _READING_FIELDS)
    return changed or kept_as_text(old) != kept_as_text(new)
