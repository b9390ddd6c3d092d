"""What the data page is showing, gathered once for all its parts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from layerloom.data.dataset import Dataset
from layerloom.data.recipe import Recipe, Role
from layerloom.data.table import Table


@dataclass(frozen=True)
class Shown:
    recipe: Recipe
    """With any changes that are still loading."""
    source: object
    dataset: Dataset | None
    change: Callable[[Recipe, str], None]

    @property
    def settled(self) -> Recipe:
        """The recipe with its guesses filled in, as far as they are known."""
        return (self.dataset and self.dataset.settled) or self.recipe

    @property
    def table(self) -> Table | None:
        return self.source if isinstance(self.source, Table) else None

    @property
    def targets(self) -> tuple[str, ...]:
        return self.recipe.targets or self.settled.targets

    @property
    def roles(self) -> Mapping[str, Role]:
        if self.dataset:
            return self.dataset.roles
        chosen: dict[str, Role] = {one.name: one.role for one in self.recipe.columns if one.role}
        return chosen | dict.fromkeys(self.recipe.targets, "target")

    def setter(self, field: str, what: str) -> Callable[[Any], None]:
        """A function that gives one of the recipe's fields a new value."""
        return lambda value: self.change(self.recipe.changed(**{field: value}), f"Change {what}")
