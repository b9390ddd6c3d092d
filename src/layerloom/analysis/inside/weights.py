"""A layer's weights, laid out for people: as a labelled matrix, as tiles, and as a distribution."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from layerloom.analysis.inside.watched import Part, Watched, origin_of, visible
from layerloom.data.encoding import TableInputs, TextInputs
from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.engine.ops import Array, Weight
from layerloom.training.records import Snapshot, Weights
from layerloom.training.settings import Settings

MOST_TILES = 64
MOST_CHANNELS, MOST_FILTERS = 8, 20
"""How much of a deeper convolution fits as a grid of tiles."""
MOST_NAMED_FEATURES, MOST_BANDS, MOST_BANDED_CELLS = 12, 64, 4_000_000
PERCENTILES = (0, 5, 25, 50, 75, 95, 100)
MOST_MOMENTS = 200


@dataclass(frozen=True)
class Matrix:
    values: Array
    row_label: str
    column_label: str
    rows: list[str]
    columns: list[str]
    bands: list[tuple[str, int]]
    """If the rows are best named by the table's columns: each one's name and number of rows."""

    def banded_rows(self) -> Array:
        """Row numbers, repeated so that every band is as tall as the tallest and its name fits."""
        counts = np.array([count for _, count in self.bands])
        shares = (np.arange(counts.max()) + 0.5) / counts.max()
        starts = np.cumsum(counts) - counts
        return np.asarray(starts[:, None] + (shares * counts[:, None]).astype(int)).ravel()


@dataclass(frozen=True)
class Tiles:
    values: Array
    """(count, height, width), or (count, height, width, 3) where the input is in colour."""
    kind: str
    """What one tile is: "Filter" or "Unit"."""
    total: int
    channels: int = 0
    """Set if the tiles are a grid with a row for each of so many input channels."""


def matrix_of(watched: Watched, part: Part, weight: Weight, weights: Weights) -> Matrix:
    tensor = next(each for each in part.tensors if weight in each.op.weights)
    values = weights[weight.name].reshape(-1, weight.shape[-1])
    inputs, columns = watched.encoder.inputs, watched.names_along(tensor)
    row_label, column_label = "Input", "Output" if part is watched.parts[-1] else "Unit"
    rows: list[str] = []
    if len(weight.shape) == 1:
        row_label, rows = "", [weight.name.rpartition(".")[2]]
    elif isinstance(tensor.op, ops.Affine | ops.Nearness):
        rows = watched.names_along(tensor.inputs[0])
    elif isinstance(tensor.op, ops.Convolve):
        row_label, column_label = "Place and channel", "Filter"
    elif isinstance(tensor.op, ops.Gather):
        row_label = "Code"
        if isinstance(inputs, TextInputs) and len(inputs.alphabet) == len(values):
            row_label, rows = "Character", list(map(visible, inputs.alphabet))
    else:
        row_label = "Position" if isinstance(tensor.op, ops.Shift) else "State"
    bands = []
    if isinstance(inputs, TableInputs) and rows == inputs.feature_names:
        counts = [len(column.feature_names) for column in inputs.columns]
        cells = len(counts) * max(counts) * values.shape[1]
        fits = len(counts) <= MOST_BANDS and cells <= MOST_BANDED_CELLS
        if fits and len(rows) > max(MOST_NAMED_FEATURES, len(counts)):
            bands = [(one.name, count) for one, count in zip(inputs.columns, counts, strict=True)]
    return Matrix(values, row_label, column_label, rows, columns, bands)


def tiled_tensor(part: Part) -> Tensor | None:
    """A convolution, or a dense layer that reads a whole picture."""
    dense = part.find(ops.Affine)
    if dense and len(dense.shape) == 1:
        source = origin_of(dense.inputs[0])
        if isinstance(source.op, ops.Source) and len(source.shape) == 3:
            return dense
    return part.find(ops.Convolve)


def tiles_of(tensor: Tensor, weights: Weights) -> Tiles:
    source, kind = origin_of(tensor.inputs[0]), "Filter"
    values = weights[tensor.op.weights[0].name]
    if isinstance(tensor.op, ops.Affine):
        values, kind = values.reshape(*source.shape, -1), "Unit"
    height, width, channels, total = values.shape
    if channels == 1 or (channels == 3 and isinstance(source.op, ops.Source) and height > 1):
        tiles = np.moveaxis(values[..., :MOST_TILES], -1, 0)
        return Tiles(tiles[..., 0] if channels == 1 else tiles, kind, total)
    if height == 1:  # A filter along a sequence is one tile, with a row for each channel.
        return Tiles(values[0, :, :, :MOST_TILES].T, kind, total)
    grid = values[:, :, :MOST_CHANNELS, :MOST_FILTERS].transpose(2, 3, 0, 1)
    return Tiles(grid.reshape(-1, height, width), kind, total, len(grid))


def some_of(values: Array, most: int) -> Array:
    """Up to `most` finite values. The stride shares no factor with a row, so all units count."""
    stride = -(-values.size // most)
    while np.gcd(stride, values.shape[-1]) > 1:
        stride += 1
    picked = values.reshape(-1)[::stride]
    return np.asarray(picked[np.isfinite(picked)])


def usual(values: Array) -> Array:
    """Some of the values, less the largest in a thousand, which would make all others look pale."""
    picked = some_of(values, 30_000)
    kept = len(picked) - len(picked) // 1000
    return np.partition(np.abs(picked), kept - 1)[:kept] if kept else picked


def histogram(values: Array, reach: float, bars: int = 24) -> tuple[Array, Array]:
    """The middles of bars from -reach to reach, and the share of the values in each."""
    picked = some_of(values, 30_000)
    places = np.clip((picked / reach + 1) * (bars / 2), 0, bars - 1).astype(np.intp)
    middles = ((np.arange(bars) + 0.5) * 2 / bars - 1) * reach
    return middles, np.bincount(places, minlength=bars) / max(1, len(picked))


class Drift:
    """The `PERCENTILES` of every weight array at moments of a run, in bounded memory."""

    def __init__(self) -> None:
        self._moments: dict[float, dict[str, Array]] = {}

    def record(self, epoch: float, weights: Weights) -> None:
        found = {name: _percentiles(values) for name, values in weights.items()}
        moments = self._moments | {epoch: found}
        if len(moments) > MOST_MOMENTS:  # Drop the one that leaves the smallest gap.
            epochs = np.sort(list(moments))
            del moments[epochs[1 + (epochs[2:] - epochs[:-2]).argmin()]]
        self._moments = moments  # Replaced whole, since another thread may be reading it.

    def of(self, name: str, run_moments: Mapping[float, Weights]) -> tuple[Array, Array]:
        """The epochs, and a row of percentiles for each. The run's own moments are added in."""
        rows = {epoch: found[name] for epoch, found in self._moments.items()}
        rows |= {epoch: _percentiles(weights[name]) for epoch, weights in run_moments.items()}
        epochs = sorted(rows)
        return np.array(epochs), np.array([rows[epoch] for epoch in epochs])


def _percentiles(values: Array) -> Array:
    ranked = np.sort(some_of(values, 1000))
    if not len(ranked):
        return np.full(len(PERCENTILES), np.nan)
    return np.asarray(ranked[np.multiply(PERCENTILES, len(ranked) - 1) // 100])


def epoch_of(snapshot: Snapshot, settings: Settings) -> float:
    """When the snapshot's weights were current. A run that has ended may hold earlier ones."""
    epoch = snapshot.step / max(1, snapshot.steps_per_epoch)
    if snapshot.status == "diverged":
        return float(snapshot.history.column("epoch").max(initial=0))
    if snapshot.status != "unfinished" and settings.keep_best:
        return snapshot.best_epoch or epoch
    return epoch
