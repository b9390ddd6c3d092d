"""Lesson 5: a filter slides over a picture; then ReLU; then max pooling."""

from itertools import product

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QGridLayout, QSpinBox, QWidget

from layerloom.engine.ops import Array
from layerloom.gui.document import Document
from layerloom.gui.lessons.controls import Choice, Menu, Player
from layerloom.gui.lessons.part import WAITING, Part, sample_design
from layerloom.gui.lessons.sheet import Sheet
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.colours import Scale
from layerloom.gui.plots.heat_map import HeatMap
from layerloom.gui.plots.marks import Line
from layerloom.lessons import convolution
from layerloom.lessons.convolution import FILTERS, PICTURES, POSITIONS, REACH, Filtering
from layerloom.lessons.figures import figure
from layerloom.training.settings import Settings

LAST = POSITIONS**2 - 1


class Grid(HeatMap):
    """Whole numbers in squares, with a window drawn round some of them."""

    def __init__(self, title: str) -> None:
        super().__init__(title=title, square=True)
        self.cell_text = self._text

    def _text(self, row: int, column: int) -> str:
        value = self.values[row, column]
        return "" if np.isnan(value) else figure(value)

    def fill(self, values: Array, reach: float, row: int, column: int, size: int) -> None:
        x, y = np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]]) * (size - 0.08) - 0.46
        hidden, window = Axis(hidden=True), Line(column + x, row + y, colour="text")
        edges = np.arange(len(values) + 1) - 0.5
        along, across = np.tile([edges[0], edges[-1], np.nan], len(edges)), edges.repeat(3)
        mesh = Line([*along, *across], [*across, *along], colour="muted", faint=True)
        scale = Scale(-1.3 * reach, 1.3 * reach)
        self.show_values(values, "", scale=scale, x=hidden, y=hidden, over=[mesh, window])


class SlidingFilter(Part):
    text = (
        "A filter is a small square of weights. It slides over the picture, and at each stop it "
        "multiplies the pixels under it by its weights and adds them up. That makes a map of where "
        "its pattern is. ReLU keeps only the matches, and max pooling keeps the best of each 2 × 2 "
        "block, in strides of 2."
    )
    challenge = (
        "Edit the weights so that the filter finds right edges. Click the picture to draw on it."
    )

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._filtering: Filtering | None = None
        self.pixels, self.maps = PICTURES["Seven"].copy(), list[Array]()
        self.place, self._reached = 2 * POSITIONS + 4, LAST
        self.player = self.control(Player(self._advance, self._rewind, interval=140))
        self.pictures_on_offer = self.control(Choice(PICTURES, self._use_picture))
        self.filters = self.control(Menu("Filter", self._use_filter, FILTERS))
        self.cells = [QSpinBox(minimum=-9, maximum=9) for _ in range(REACH**2)]
        cells = QGridLayout(self.control(QWidget()))
        cells.setContentsMargins(0, 0, 0, 0)
        for cell, (row, column) in zip(self.cells, product(range(REACH), repeat=2), strict=True):
            cell.setAccessibleName(f"Filter row {row + 1}, column {column + 1}")
            cell.setValue(FILTERS[self.filters.value][row][column])
            cell.valueChanged.connect(self._edited)
            cells.addWidget(cell, row, column)

        titles = ("The picture", "After the filter", "After ReLU", "After pooling")
        self.grids = [self.picture(Grid(title), 0, place) for place, title in enumerate(titles)]
        self.sum_sheet = self.picture(Sheet(least=(200, 125)), 1, 0, columns=2)
        self.rest_sheet = self.picture(Sheet(least=(200, 125)), 1, 2, columns=2)
        self.share_width(21, 17, 17, 10)
        self.share_height(9, 5)
        self.grids[0].cell_clicked.connect(self._flip_pixel)
        for grid in self.grids[1:3]:
            grid.cell_clicked.connect(self._move_to)
        self.grids[3].cell_clicked.connect(lambda row, column: self._move_to(2 * row, 2 * column))
        settings = Settings(epochs=30, learning_rate=0.01)
        self.offer_network(lambda: sample_design("digits", convolution.network(8), settings))

    @property
    def kernel(self) -> Array:
        return np.array([cell.value() for cell in self.cells], float).reshape(REACH, REACH)

    def _use_picture(self) -> None:
        self.pixels = PICTURES[self.pictures_on_offer.value].copy()
        self._draw()

    def _use_filter(self) -> None:
        for cell, weight in zip(self.cells, np.ravel(FILTERS[self.filters.value]), strict=True):
            with QSignalBlocker(cell):
                cell.setValue(int(weight))
        self._draw()

    def _edited(self) -> None:
        self.filters.box.setPlaceholderText("Your own")
        self.filters.box.setCurrentIndex(-1)
        self._draw()

    def _flip_pixel(self, row: int, column: int) -> None:
        self.pixels[row, column] = 1 - self.pixels[row, column]
        self._draw()

    def _move_to(self, row: int, column: int) -> None:
        self.player.pause()
        self.place, self._reached = row * POSITIONS + column, LAST
        self.player.ended = self.place == LAST
        self._draw()

    def restart(self) -> None:
        self._draw()
        self.work(lambda _: Filtering(), self._ready)

    def _ready(self, filtering: Filtering) -> None:
        self._filtering = filtering
        self._draw()

    def _rewind(self) -> None:
        self.place = self._reached = 0
        self._draw()

    def _advance(self) -> bool:
        self.place += 1
        self._reached = max(self._reached, self.place)
        self._draw()
        return self.place < LAST

    def _draw(self) -> None:
        (row, column), kernel = divmod(self.place, POSITIONS), self.kernel
        self.grids[0].fill(self.pixels.copy(), 1.3, row, column, REACH)
        under = convolution.under_filter(self.pixels, row, column)
        terms = [
            " + ".join(
                f"({pixel:g} × {figure(weight)})" for pixel, weight in zip(*pair, strict=True)
            )
            for pair in zip(under, kernel, strict=True)
        ]
        sums = (under * kernel).sum(axis=1)
        rows = list(zip(("Top", "Middle", "Bottom"), terms, map(figure, sums), strict=True))
        self.sum_sheet.write("Pixel × weight", "", [*rows, ("Sum", "", figure(sums.sum()))])
        if self._filtering:
            self.maps = self._filtering(self.pixels, kernel)
            self._draw_maps(row, column)
        else:
            sides = (POSITIONS, POSITIONS, POSITIONS // 2)
            for grid, side in zip(self.grids[1:], sides, strict=True):
                grid.fill(np.full((side, side), np.nan), 1, 0, 0, side)
            self.say(WAITING, "muted")

    def _draw_maps(self, row: int, column: int) -> None:
        visited = (np.arange(LAST + 1) <= self._reached).reshape(POSITIONS, POSITIONS)
        filtered, kept, pooled = (
            np.where(known, values, np.nan)
            for known, values in zip(
                (visited, visited, visited[1::2, 1::2]), self.maps, strict=True
            )
        )
        reach, top, left = max(1, np.abs(self.maps[0]).max()), row // 2 * 2, column // 2 * 2
        self.grids[1].fill(filtered, reach, row, column, 1)
        self.grids[2].fill(kept, reach, top, left, 2)
        self.grids[3].fill(pooled, reach, row // 2, column // 2, 1)
        block = [*kept[top : top + 2, left : left + 2].ravel(), pooled[row // 2, column // 2]]
        *four, best = ("?" if np.isnan(value) else figure(value) for value in block)
        relu = ("ReLU", f"max(0, {figure(filtered[row, column])})", figure(kept[row, column]))
        pool = ("Pooling", f"max({', '.join(four)})", best)
        self.rest_sheet.write("What becomes of the sum", "", [relu, pool], summed=False)
        self.say(
            f"Stop {self.place + 1} of {LAST + 1}; click a map to go elsewhere. "
            f"The same {REACH**2} weights serve at every stop."
        )
