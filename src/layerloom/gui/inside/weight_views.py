"""Views of the weights alone. They need no data."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QStackedWidget

from layerloom.analysis.inside import weights, wiring
from layerloom.analysis.inside.activations import as_pictures
from layerloom.analysis.inside.watched import Part, Watched
from layerloom.engine import ops
from layerloom.engine.ops import Array, Weight
from layerloom.gui.inside.view import Focus, View, with_weights
from layerloom.gui.plots.axis import Axis, number_text
from layerloom.gui.plots.colours import Scale
from layerloom.gui.plots.heat_map import HeatMap
from layerloom.gui.plots.marks import Band, Bars, Guide, Line, Mark, Points
from layerloom.gui.plots.neurons import NeuronDiagram
from layerloom.gui.plots.plot import Plot
from layerloom.gui.plots.reading import matrix_table
from layerloom.gui.plots.tile_map import BARE, TileMap
from layerloom.progress import Progress

Laid = tuple[weights.Matrix | weights.Tiles, Scale, tuple[Array, Array]]


def _roles(part: Part) -> dict[str, Weight]:
    return {weight.name.rpartition(".")[2].replace("_", " "): weight for weight in part.weights}


def _chosen(focus: Focus) -> Weight:
    return _roles(focus.part).get(focus.choice, focus.part.weights[0])


class WeightsView(View):
    title = "Weights"
    help = "The selected layer's weights. Blue is positive and orange is negative."
    parts = staticmethod(with_weights)

    @staticmethod
    def choices(watched: Watched, part: Part) -> list[str]:
        tiled = weights.tiled_tensor(part)
        tiles = ["filters" if isinstance(tiled.op, ops.Convolve) else "pictures"] if tiled else []
        return [*tiles, *_roles(part)]

    def __init__(self) -> None:
        super().__init__()
        self.heat_map, self.tiles, self.histogram = HeatMap(), TileMap(), Plot()
        self.histogram.keys = []
        self._stack = QStackedWidget()
        self._stack.addWidget(self.heat_map)
        self._stack.addWidget(self.tiles)
        self.arrange({self._stack: 72, self.histogram: 28})

    def work_out(self, focus: Focus, progress: Progress) -> Laid:
        weight, tiled = _chosen(focus), weights.tiled_tensor(focus.part)
        values = focus.weights[weight.name]
        scale = Scale.signed(weights.usual(values))
        spread = weights.histogram(values, scale.high)
        if tiled and focus.choice not in _roles(focus.part):
            return weights.tiles_of(tiled, focus.weights), scale, spread
        return weights.matrix_of(focus.watched, focus.part, weight, focus.weights), scale, spread

    def display(self, focus: Focus, result: Laid) -> None:
        laid, scale, (middles, shares) = result
        is_named = focus.choice in _roles(focus.part) and focus.choice != "table"
        name = focus.choice.capitalize() if is_named else "Weight"
        if isinstance(laid, weights.Tiles):
            self._stack.setCurrentWidget(self.tiles)
            self._show_tiles(laid, scale)
        else:
            self._stack.setCurrentWidget(self.heat_map)
            self._show_matrix(laid, scale, name)
        middle, width = len(middles) // 2, middles[1] - middles[0]
        sides = {"negative": slice(middle), "positive": slice(middle, None)}
        ends = (scale.low, 0, scale.high)
        self.histogram.draw(
            [
                Bars(shares[at], "", ink, places=middles[at], width=width)
                for ink, at in sides.items()
            ],
            Axis(name, scale.low, scale.high, places=ends),
            Axis("Share", 0, Scale.amount(shares).high, style="percent"),
        )

    def _show_matrix(self, matrix: weights.Matrix, scale: Scale, name: str) -> None:
        heat_map, values = self.heat_map, matrix.values
        rows, dividers = np.arange(len(values)), []
        y = Axis(matrix.row_label * (not matrix.rows), names=tuple(matrix.rows), style="whole")
        if matrix.bands:
            rows = matrix.banded_rows()
            tall = len(rows) // len(matrix.bands)
            starts = np.arange(0, len(rows), tall) - 0.5
            names = tuple(name for name, _ in matrix.bands)
            y = Axis(names=names, places=tuple(starts + tall / 2))
            dividers = [Guide(y=start, colour="text", solid=True) for start in starts[1:]] * (
                len(names) <= 16
            )

        def note(shown_row: int, column: int) -> str:
            row = rows[shown_row]
            source = matrix.rows[row] if matrix.rows else f"{matrix.row_label} {row}"
            target = matrix.columns[column] if matrix.columns else f"{matrix.column_label} {column}"
            return f"{source} → {target}\n{name}: {number_text(float(values[row, column]))}"

        heat_map.cell_note = note
        few = values.size <= 100 and not matrix.bands
        heat_map.cell_text = (
            (lambda *cell: f"{values[cell]:.2f}".replace("-", "−")) if few else None
        )
        heat_map.tabulate = partial(
            matrix_table, values, matrix.row_label, matrix.rows, matrix.columns
        )
        shown = values[rows] if matrix.bands else values
        heat_map.show_values(
            shown, name, (), matrix.columns, scale, x=matrix.column_label, y=y, over=dividers
        )

    def _show_tiles(self, tiles: weights.Tiles, scale: Scale) -> None:
        values, kind = tiles.values, tiles.kind
        across = len(values) // (tiles.channels or 1)
        title = (
            f"{kind}s"
            if across == tiles.total
            else f"The first {across} of {tiles.total:,} {kind.lower()}s"
        )
        if values.ndim == 4:
            values = as_pictures(values, np.array([scale.low, scale.high]))

        def caption(number: int) -> str:
            channel, column = divmod(number, across)
            return f"{kind} {column}" + f", input channel {channel}" * bool(tiles.channels)

        x = y = BARE
        if tiles.channels:
            x = Axis(kind, names=tuple(map(str, range(across))))
            y = Axis("Input channel", names=tuple(map(str, range(tiles.channels))))
        columns = across if tiles.channels else 0
        self.tiles.show_tiles(values, title, caption, "Weight", scale, columns=columns, x=x, y=y)


class DriftView(View):
    title = "Drift"
    help = "How the selected layer's weights have spread in training."
    parts = staticmethod(with_weights)

    @staticmethod
    def choices(watched: Watched, part: Part) -> list[str]:
        return list(_roles(part))

    def __init__(self) -> None:
        super().__init__()
        self.plot = Plot()
        self.arrange({self.plot: 1})

    def work_out(self, focus: Focus, progress: Progress) -> tuple[Array, Array]:
        run = focus.run
        snapshots = [*(checkpoint.snapshot for checkpoint in run.checkpoints), run.snapshot]
        moments = {weights.epoch_of(each, run.design.settings): each.weights for each in snapshots}
        return focus.drift.of(_chosen(focus).name, moments)

    def display(self, focus: Focus, result: tuple[Array, Array]) -> None:
        epochs, rows = result
        lone = len(epochs) == 1
        x, rows = (epochs + np.array([-0.5, 0.5]), rows[[0, 0]]) if lone else (epochs, rows)
        marks: list[Mark] = [
            Band(x, rows[:, inset], rows[:, -1 - inset], name, opacity=opacity)
            for inset, (name, opacity) in enumerate(
                {"Nearly all": 0.12, "Middle 90%": 0.22, "Middle half": 0.38}.items()
            )
        ]
        marks += [Line(x, rows[:, 3], "Median"), Guide(y=0)]
        marks += [Points(epochs, rows[:1, 3], size=6)] * lone
        title = "Only one moment is known so far" * lone
        self.plot.draw(marks, Axis("Epoch", None if lone else 0), focus.choice.capitalize(), title)


class NeuronsView(View):
    title = "Neurons"
    help = "Each wire is a weight: blue excites, orange inhibits, and wider is stronger."

    @staticmethod
    def applies(watched: Watched) -> bool:
        return bool(wiring.dense_stack(watched))

    def __init__(self) -> None:
        super().__init__()
        self.diagram = NeuronDiagram()
        self.arrange({self.diagram: 1})

    def work_out(self, focus: Focus, progress: Progress) -> wiring.Wiring:
        most = max(4, min(24, (focus.height - 50) // 15))
        return wiring.wiring_of(focus.watched, focus.weights, most)

    def display(self, focus: Focus, result: wiring.Wiring) -> None:
        self.diagram.note = "A number's wire sums the weights of its bins" * result.summed
        self.diagram.shared_scale = not result.summed  # Sums would outweigh all else.
        self.diagram.show_layers(result.matrices, result.names, headings=result.headings)
