"""The fitted steps that turn one column into a network's inputs.

They are data: the app applies them here, and every export spells out the same formulas. Each takes
values of any shape, works in double precision, and adds a last axis of features. Numbers are NaN
where missing, dates are days since 1970, and categories are strings, "" where missing.
"""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from layerloom.engine.ops import Array
from layerloom.frozen import Frozen


class Scale(Frozen):
    """`z = (value - centre) / spread`, or 0 if missing; then `z / sqrt(1 + (z / limit)²)`."""

    step: Literal["scale"] = "scale"
    centre: float
    spread: float = Field(gt=0)
    limit: float | None = Field(None, gt=0)
    """Outliers are squeezed softly to within this. None leaves them as they are."""

    def names(self, column: str) -> list[str]:
        return [column]

    def apply(self, values: Array) -> Array:
        z = np.where(np.isnan(values), 0.0, (values - self.centre) / self.spread)
        if self.limit:
            z = z / np.sqrt(1 + (z / self.limit) ** 2)
        return z[..., None]


class FlagMissing(Frozen):
    """1 where the value is missing, else 0."""

    step: Literal["flag_missing"] = "flag_missing"

    def names(self, column: str) -> list[str]:
        return [f"{column} missing"]

    def apply(self, values: Array) -> Array:
        return np.asarray(np.isnan(values), np.float64)[..., None]


class Bin(Frozen):
    """For each pair of rising edges, how far the value has come between them, from -1 to 1.

    A missing value gives zeros.
    """

    step: Literal["bin"] = "bin"
    edges: tuple[float, ...] = Field(min_length=2)

    def names(self, column: str) -> list[str]:
        return [f"{column} > {edge:.4g}" for edge in self.edges[:-1]]

    def apply(self, values: Array) -> Array:
        # NumPy is quick only along a long last axis, so the bins come first until the end.
        edges = np.array(self.edges).reshape(-1, *[1] * values.ndim)
        shares = values - edges[:-1]
        shares *= 2 / np.diff(edges, axis=0)
        shares -= 1
        shares[:, np.isnan(values)] = 0
        return np.asarray(np.moveaxis(shares.clip(-1, 1, out=shares), 0, -1))


class Cycle(Frozen):
    """The sine and cosine of a date's place in a period of days, or zeros if missing."""

    step: Literal["cycle"] = "cycle"
    name: str
    period: float = Field(gt=0)

    def names(self, column: str) -> list[str]:
        return [f"{column} {self.name} sin", f"{column} {self.name} cos"]

    def apply(self, values: Array) -> Array:
        angle = values * (2 * np.pi / self.period)
        return np.asarray(np.nan_to_num(np.stack([np.sin(angle), np.cos(angle)], axis=-1)))


class LookUp(Frozen):
    """1 for the level that the value equals, else 0. An unseen category gives all zeros."""

    step: Literal["look_up"] = "look_up"
    levels: tuple[str, ...]

    def names(self, column: str) -> list[str]:
        return [f"{column} = {level}" if level else f"{column} missing" for level in self.levels]

    def apply(self, values: Array) -> Array:
        places = {level: place for place, level in enumerate(self.levels)}
        found = np.array([places.get(value, -1) for value in values.ravel().tolist()])
        return np.asarray(found.reshape(*values.shape, 1) == np.arange(len(places)), np.float64)


Step = Annotated[Scale | FlagMissing | Bin | Cycle | LookUp, Field(discriminator="step")]
