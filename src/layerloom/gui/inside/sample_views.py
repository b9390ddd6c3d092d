"""What the network makes of one sample."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QVBoxLayout

from layerloom.analysis.inside import activations
from layerloom.analysis.inside.activations import Stage
from layerloom.analysis.inside.watched import Part, Watched
from layerloom.data.encoding import Reconstruction
from layerloom.engine import ops
from layerloom.engine.ops import Array
from layerloom.gui.inside.header import Paper, set_text
from layerloom.gui.inside.view import Focus, View
from layerloom.gui.plots.axis import Axis, number_text
from layerloom.gui.plots.colours import Scale
from layerloom.gui.plots.heat_map import HeatMap
from layerloom.gui.plots.marks import Bars, Line, Mark
from layerloom.gui.plots.plot import Plot
from layerloom.gui.plots.reading import matrix_table
from layerloom.gui.plots.tile_map import BARE, TileMap
from layerloom.gui.widgets import label
from layerloom.progress import Progress

MOST_CHANNELS, MOST_BARS, MOST_HEADS = 16, 256, 8
Described = tuple[str, str, Array | None]


def _describe(focus: Focus) -> Described:
    """A sample's verdict, and its contents as words or as a picture."""
    watched, row, picture = focus.watched, focus.row, None
    if activations.is_picture(watched.graph.source):
        x = activations.encoded(watched, row)
        picture = activations.as_pictures(x, x)
    verdict = activations.verdict(watched, focus.weights, row)
    return verdict, activations.contents(watched, row), picture


class SampleCard(Paper):
    """The sample as the user knows it, with the truth and the network's answer."""

    def __init__(self) -> None:
        super().__init__()
        self.verdict, self.contents = label(), label(role="muted", wrap=True)
        self.contents.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.contents.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.picture = TileMap()
        self.setStyleSheet(f"QLabel {{ font-size: {self.fontInfo().pixelSize() * 0.9:.0f}px }}")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 6, 0, 4)
        layout.setSpacing(4)
        for text in (self.verdict, self.contents):
            text.setContentsMargins(8, 0, 0, 0)
        layout.addWidget(self.verdict)
        layout.addWidget(self.contents, 1)
        layout.addWidget(self.picture, 1)

    def display(self, described: Described) -> None:
        verdict, contents, picture = described
        set_text(self.verdict, verdict)
        set_text(self.contents, contents)
        self.contents.setVisible(picture is None)
        self.picture.setVisible(picture is not None)
        if picture is not None:
            self.picture.show_tiles(picture, "", lambda _: "The sample")


class StagePlot(QStackedWidget):
    """A tensor as tiles, a heat map or bars, whichever suits its shape."""

    def __init__(self) -> None:
        super().__init__()
        self.tiles, self.heat_map, self.bars = TileMap(), HeatMap(), Plot()
        for plot in (self.tiles, self.heat_map, self.bars):
            self.addWidget(plot)

    def display(self, stage: Stage, scale: Scale, bar: str, steps: list[str]) -> None:
        values = stage.values
        if values.ndim == 3 and values.shape[0] > 1:
            self.setCurrentWidget(self.tiles)
            tiles = np.moveaxis(values[..., :MOST_CHANNELS], -1, 0)
            self.tiles.show_tiles(tiles, stage.title, "Channel {}".format, bar, scale)
        elif values.size > values.shape[-1]:
            self.setCurrentWidget(self.heat_map)
            across = values.reshape(-1, values.shape[-1]).T
            columns = steps if len(steps) == across.shape[1] else []
            self.heat_map.show_values(
                across, bar, stage.names, columns, scale,
                x="Step", y="" if stage.names else "Unit", title=stage.title,
            )  # fmt: skip
        else:
            self.setCurrentWidget(self.bars)
            self._show_bars(stage, values.ravel(), scale, steps)

    def _show_bars(self, stage: Stage, values: Array, scale: Scale, steps: list[str]) -> None:
        units, named = np.arange(len(values)), bool(stage.names) and len(values) <= 12
        marks: list[Mark] = [Line(units, values, colour="positive")]
        if len(values) <= MOST_BARS:
            marks = [
                Bars(values[side], "", ink, places=units[side], horizontal=named, width=0.8)
                for ink, side in (("positive", values >= 0), ("negative", values < 0))
            ]
        size = Axis("Value", scale.low, scale.high)
        if named:
            self.bars.draw(marks, size, Axis(names=tuple(stage.names), reverse=True), stage.title)
        else:
            self.bars.draw(
                marks,
                Axis("Step" if len(steps) == len(values) else "Unit", style="whole"),
                size,
                stage.title,
            )


class SampleView(View):
    title = "Sample"
    help = "What the selected layer makes of one sample, before and after its activation."
    uses_sample = True

    @staticmethod
    def applies(watched: Watched) -> bool:
        return bool(watched.dataset)

    @staticmethod
    def parts(watched: Watched) -> list[Part]:
        idle = ops.View | ops.Drop
        return [p for p in watched.parts if not all(isinstance(t.op, idle) for t in p.tensors)]

    def __init__(self) -> None:
        super().__init__()
        self.card, self.before, self.after = SampleCard(), StagePlot(), StagePlot()
        self.arrange({self.card: 24, self.before: 36, self.after: 40})

    def work_out(self, focus: Focus, progress: Progress) -> tuple[Described, list[Stage]]:
        stages = activations.before_and_after(focus.watched, focus.weights, focus.part, focus.row)
        return _describe(focus), stages

    def display(self, focus: Focus, result: tuple[Described, list[Stage]]) -> None:
        described, (before, after) = result
        self.card.display(described)
        steps = activations.letters(focus.watched, focus.row)
        first, second = (
            Scale.signed(values) if (values < 0).any() else Scale.amount(values)
            for values in (before.values, after.values)
        )
        if after.title == "After softmax":
            second = Scale(0, 1, "amount")
        elif after.title in ("After ReLU", "After leaky ReLU", "After GELU", "After pooling"):
            second = first  # These keep sizes, so one scale shows what was cut away.
        self.before.display(before, first, "Value" * (first != second), steps)
        self.after.display(after, second, "Value", steps)


class MapsView(View):
    title = "Maps"
    help = "One picture's way through the network, from edges at the top to shapes at the bottom."
    uses_sample = True

    @staticmethod
    def applies(watched: Watched) -> bool:
        return bool(watched.dataset and activations.map_tensors(watched))

    def __init__(self) -> None:
        super().__init__()
        self.card, self.maps = SampleCard(), TileMap()
        self.arrange({self.card: 22, self.maps: 78})

    def work_out(self, focus: Focus, progress: Progress) -> tuple[Described, list[str], Array]:
        tensors = activations.map_tensors(focus.watched)
        tall, wide = tensors[0].shape[:2]
        side = max(8, (focus.height - 40) / len(tensors) * wide / tall)
        channels = max(1, int((0.78 * focus.width - 110) / side))
        names, maps = activations.feature_maps(focus.watched, focus.weights, focus.row, channels)
        return _describe(focus), names, maps

    def display(self, focus: Focus, result: tuple[Described, list[str], Array]) -> None:
        described, names, maps = result
        self.card.display(described)
        channels = maps.shape[1]
        self.maps.show_tiles(
            maps.reshape(-1, *maps.shape[2:]), "",
            lambda tile: f"{names[tile // channels]}, channel {tile % channels}",
            scale=Scale(), columns=channels, y=Axis(names=tuple(names)),
            x=Axis("Channel", names=tuple(map(str, range(channels)))),
        )  # fmt: skip


class AttentionView(View):
    title = "Attention"
    help = "For each head: how much the step in each row takes from the step in each column."
    uses_sample = True

    @staticmethod
    def applies(watched: Watched) -> bool:
        return bool(watched.dataset and AttentionView.parts(watched))

    @staticmethod
    def parts(watched: Watched) -> list[Part]:
        return [part for part in watched.parts if part.find(ops.Attend)]

    @staticmethod
    def choices(watched: Watched, part: Part) -> list[str]:
        heads = next(t.op.heads for t in part.tensors if isinstance(t.op, ops.Attend))
        return [f"head {head}" for head in range(heads)]

    def __init__(self) -> None:
        super().__init__()
        self.card, self.head, self.heads = SampleCard(), HeatMap("Looks at", "Step"), TileMap()
        self.arrange({self.card: 20, self.head: 46, self.heads: 34})

    def work_out(self, focus: Focus, progress: Progress) -> tuple[Described, Array]:
        maps = activations.attention(focus.watched, focus.weights, focus.part, focus.row)
        return _describe(focus), maps

    def display(self, focus: Focus, result: tuple[Described, Array]) -> None:
        described, maps = result
        self.card.display(described)
        shown = maps[int(focus.choice.removeprefix("head "))]
        letters = activations.letters(focus.watched, focus.row)
        letters = letters if len(letters) == len(shown) else []
        # The first step has only itself to look at, and its full share would drown the rest.
        scale = Scale.amount(shown[1:])
        usual = Scale.amount(maps.max(axis=-1).mean(keepdims=True))

        def note(row: int, column: int) -> str:
            asker, asked = (f"{n} ({letters[n]})" if letters else n for n in (row, column))
            share = number_text(100 * float(shown[row, column]), 3)
            return f"Step {asker} takes {share}% from step {asked}"

        self.head.cell_note = note
        self.head.tabulate = partial(matrix_table, shown, "Step", letters, letters)
        # A text is cut to the steps whose characters can all be written. The tiles show the rest.
        steps = max(6, (focus.height - 70) // 13) if letters else len(shown)
        across = steps if not shown[:steps, steps:].any() else len(shown)
        title = f"The first {steps} steps" * (steps < len(shown))
        self.head.show_values(
            shown[:steps, :across], "Share", letters[:steps], letters[:across], scale, title=title
        )
        self.heads.show_tiles(maps[:MOST_HEADS], "Every head, whole", "Head {}".format, scale=usual)


class ReconstructionView(View):
    title = "Rebuilt"
    help = "Samples beside what the autoencoder rebuilds from its narrowest layer."
    uses_sample = True

    @staticmethod
    def applies(watched: Watched) -> bool:
        return bool(watched.dataset) and isinstance(watched.encoder.target, Reconstruction)

    def __init__(self) -> None:
        super().__init__()
        self.pictures, self.numbers, self._stack = TileMap(), Plot(), QStackedWidget()
        self._stack.addWidget(self.pictures)
        self._stack.addWidget(self.numbers)
        self.arrange({self._stack: 1})

    def work_out(self, focus: Focus, progress: Progress) -> tuple[Array, Array]:
        watched = focus.watched
        count = 7 if activations.is_picture(watched.graph.source) else 1
        x = watched.data.samples.inputs(watched.rows[focus.sample : focus.sample + count])
        return x, watched.compute(focus.weights, [watched.graph.output], x)[0]

    def display(self, focus: Focus, result: tuple[Array, Array]) -> None:
        x, rebuilt = result
        rows = ("Sample", "Rebuilt")
        if x.ndim == 4:
            self._stack.setCurrentWidget(self.pictures)
            self.pictures.show_tiles(
                activations.as_pictures(np.concatenate(result), x), "",
                lambda tile: f"{rows[tile // len(x)]} {focus.sample + 1 + tile % len(x)}",
                columns=len(x), x=BARE, y=Axis(names=rows),
            )  # fmt: skip
            return
        self._stack.setCurrentWidget(self.numbers)
        places, names = np.arange(x.size), focus.watched.names_along(focus.watched.graph.source)
        marks: list[Mark] = [
            Bars(values.ravel(), name, n, places=places + 0.4 * n - 0.2, width=0.4)
            if x.size <= 40
            else Line(places, values.ravel(), name, n)
            for n, (name, values) in enumerate(zip(rows, (x, rebuilt), strict=True))
        ]
        names = names if len(names) == x.size else []
        self.numbers.draw(marks, Axis("Input" * (not names), names=tuple(names)), "Scaled value")
