"""One filter, ReLU and max pooling on a picture small enough to read, run by the real engine."""

import numpy as np

from layerloom.engine.ops import FLOAT, Array
from layerloom.engine.weights import initial_weights
from layerloom.layers import Conv2D, Flatten, Input, Layer, MaxPool2D, Output
from layerloom.network.build import Built
from layerloom.network.model import Network
from layerloom.network.sketch import chain

SIDE, REACH = 10, 3
POSITIONS = SIDE - REACH + 1


def _drawn(rows: str) -> Array:
    return np.array([[mark == "#" for mark in row] for row in rows.split()], float)


PICTURES = {
    "Seven": _drawn("""
        ..........
        .########.
        .########.
        ......##..
        .....##...
        ....##....
        ....##....
        ...##.....
        ...##.....
        ..........
    """),
    "House": _drawn("""
        ..........
        ....##....
        ...####...
        ..######..
        .########.
        ..######..
        ..######..
        ..##..##..
        ..##..##..
        ..........
    """),
    "Blank": np.zeros((SIDE, SIDE)),
}
FILTERS = {
    "Left edges": ((-1, 0, 1), (-1, 0, 1), (-1, 0, 1)),
    "Top edges": ((-1, -1, -1), (0, 0, 0), (1, 1, 1)),
    "Slanting lines": ((-1, -1, 2), (-1, 2, -1), (2, -1, -1)),
    "Outline": ((0, -1, 0), (-1, 4, -1), (0, -1, 0)),
    "Blur": ((1, 1, 1), (1, 1, 1), (1, 1, 1)),
}


def network(filters: int) -> Network:
    convolve = Conv2D(filters=filters, kernel_size=REACH, padding="valid", activation="relu")
    hidden: list[Layer] = [convolve, MaxPool2D(size=2, stride=2), Flatten()]
    return chain([Input(shape=(SIDE, SIDE, 1)), *hidden, Output()])


def under_filter(picture: Array, row: int, column: int) -> Array:
    """The pixels that the filter covers with its top left corner at this place."""
    return picture[row : row + REACH, column : column + REACH]


class Filtering:
    """Making one loads the engine and may compile. Calling it is quick."""

    def __init__(self) -> None:
        from layerloom.engine.cpu.predictor import Predictor

        graph = Built(network(filters=1)).graph
        self._weights = initial_weights(graph, seed=0)  # The bias starts at zero.
        self._predictor = Predictor(graph, self._weights, graph.tensors[1:4])
        self(PICTURES["Blank"], np.zeros((REACH, REACH)))

    def __call__(self, picture: Array, kernel: Array) -> list[Array]:
        """The picture after the filter, after ReLU, and after pooling."""
        self._predictor.load(self._weights | {"conv2d_1.weight": kernel[..., None, None]})
        maps = self._predictor(picture[None, ..., None].astype(FLOAT))
        return [each[0, ..., 0] for each in maps]
