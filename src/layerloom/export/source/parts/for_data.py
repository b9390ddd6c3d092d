"""Reading users' values, and each encoding step of `data/steps.py`, in plain NumPy."""

import unicodedata

import numpy as np
from numpy.typing import ArrayLike


def numbers(column: ArrayLike, missing_codes: tuple[float, ...] = ()) -> np.ndarray:
    """A column as floats, with NaN where it is missing: None, "NA", infinity or a code."""
    cells = np.asarray(column)
    if cells.dtype.kind in "OU":
        cells = np.where(np.isin(cells, ["", "NA", "N/A", "?"]), np.nan, cells.astype(object))
    values = cells.astype(float)
    return np.where(np.isinf(values) | np.isin(values, missing_codes), np.nan, values)


def dates(column: ArrayLike) -> np.ndarray:
    """Dates, or texts like "2024-02-29", as days since 1970. Numbers are days already."""

    def days(cell: object) -> object:
        if cell is None or isinstance(cell, (int, float, np.number)):
            return cell
        return (np.datetime64(str(cell)) - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")

    cells = np.asarray(column)
    cells = cells.astype(str) if cells.dtype.kind == "M" else np.asarray(column, object)
    return np.array([days(cell) for cell in cells.flat], float).reshape(cells.shape)


def categories(column: ArrayLike, missing_words: tuple[str, ...] = ()) -> np.ndarray:
    """A column as texts, with "" where it is missing. The number 2.0 is the category "2"."""

    def text(cell: object) -> str:
        if cell is None or cell != cell:  # Only NaN differs from itself.
            return ""
        word = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
        return "" if word in missing_words else word

    cells = np.asarray(column, object)
    return np.array([text(cell) for cell in cells.flat], object).reshape(cells.shape)


def shaped(samples: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """A batch of samples of this shape. A last side of 1, such as grey, may be left out."""
    values = np.asarray(samples, float)
    if shape not in (values.shape[1:], (*values.shape[1:], 1)):
        raise ValueError(f"Expected a batch of samples of shape {shape}, not {values.shape}.")
    return values.reshape(len(values), *shape)


def anchor(
    windows: np.ndarray, fallback: float, floor: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each window's latest value, and the unit in which changes from it are measured."""
    if windows.ndim != 2:
        raise ValueError("Give each column as a list of windows, even for one: [[oldest, ...]].")
    last = np.where(np.isnan(windows[:, -1:]), fallback, windows[:, -1:])
    return last, np.maximum(np.abs(last), floor) if floor else np.ones_like(last)


def scale(x: np.ndarray, centre: float, spread: float, limit: float | None = None) -> np.ndarray:
    """How many spreads from the centre, or 0 if missing. Outliers are squeezed to the limit."""
    z = np.where(np.isnan(x), 0, (x - centre) / spread)[..., None]
    return z / np.sqrt(1 + (z / limit) ** 2) if limit else z


def flag_missing(x: np.ndarray) -> np.ndarray:
    """1 where the value is missing, else 0."""
    return np.isnan(x)[..., None]


def bins(x: np.ndarray, edges: list[float]) -> np.ndarray:
    """How far the value has come between each pair of edges, from -1 to 1, or 0 if missing."""
    share = np.clip((x[..., None] - edges[:-1]) / np.diff(edges), 0, 1)
    return np.nan_to_num(2 * share - 1)


def cycle(days: np.ndarray, period: float) -> np.ndarray:
    """Where a date lies in a week or a year, as a point on a circle, or zeros if missing."""
    angle = days * (2 * np.pi / period)
    return np.nan_to_num(np.stack([np.sin(angle), np.cos(angle)], axis=-1))


def look_up(x: np.ndarray, levels: list[str]) -> np.ndarray:
    """1 for the level that the value spells, else 0. An unseen category gives all zeros."""
    places = {level: place for place, level in enumerate(levels)}
    essences = [essence(level) for level in levels]
    for value in set(x.flat) - places.keys():
        if essences.count(essence(value)) == 1:
            places[value] = essences.index(essence(value))
    found = np.array([places.get(value, -1) for value in x.flat]).reshape(*x.shape, 1)
    return found == np.arange(len(levels))


def essence(word: str) -> str | float:
    """What two spellings of one category share: "MALE." and "male", or "01" and "1"."""
    if len(word) <= 15 and word.removeprefix("-").replace(".", "", 1).isdecimal():
        return float(word)
    return " ".join(unicodedata.normalize("NFKC", word).casefold().rstrip(".").split())
