"""Tiny networks that part two classes of points on a plane, trained by the real trainer."""

import numpy as np

from layerloom.data import samples
from layerloom.data.dataset import Samples
from layerloom.engine.ops import FLOAT, Array
from layerloom.layers import Dense, Input, Layer, Output, RadialBasis
from layerloom.lessons.perceptron_rule import CORNERS, GATES
from layerloom.network.model import Network
from layerloom.network.sketch import chain
from layerloom.training.settings import Settings

GRID = 96
SHAPES = {"circles": samples.circles, "moons": samples.moons, "spirals": samples.spirals}
XOR_SETTINGS = Settings(epochs=240, batch_size=128, learning_rate=0.04, seed=0)
RADIAL_SETTINGS = Settings(epochs=160, batch_size=128, learning_rate=0.02, seed=0)


def _around(hidden: Layer) -> Network:
    return chain([Input(shape=(2,)), hidden, Output(shape=(2,))])


def hidden_layer_network(units: int) -> Network:
    return _around(Dense(units=units, activation="tanh", initialiser="glorot"))


def radial_network(units: int, normalised: bool) -> Network:
    return _around(RadialBasis(units=units, normalised=normalised))


def _all_for_training(x: Array, y: Array) -> Samples:
    return Samples(x.astype(FLOAT), y.astype(np.int32), np.arange(len(x)), np.arange(0))


def xor_points() -> Samples:
    return _all_for_training(CORNERS, np.array(GATES["XOR"]))


def shape_points(name: str) -> Samples:
    """Half of a sample data set's points, which is plenty to look at."""
    across, up, names = (column[::2] for column in SHAPES[name]().values())
    return _all_for_training(np.stack([across, up], axis=1), names != "A")


def square_around(points: Samples) -> tuple[float, float]:
    """The lowest and highest coordinate to draw."""
    return float(points.x.min()) - 0.4, float(points.x.max()) + 0.4


class Practice:
    """Making one loads the engine and may compile. After that, every call is quick."""

    def __init__(self, network: Network, points: Samples, settings: Settings) -> None:
        from layerloom.engine.cpu.predictor import Predictor
        from layerloom.training.trainer import Trainer

        self._trainer = trainer = Trainer(network, points, settings)
        self.points, self.snapshot = points, trainer.snapshot()
        graph = trainer.graph
        hidden = graph.output.inputs[0].inputs[0]
        self._predictor = Predictor(graph, self.snapshot.weights, [hidden, graph.output])
        side = np.linspace(*square_around(points), GRID)
        self._grid = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2).astype(FLOAT)
        self._look()

    def train(self, epochs: int) -> None:
        for _ in self._trainer.run(epochs * self._trainer.steps_per_epoch):
            pass
        self.snapshot = self._trainer.snapshot()
        self._predictor.load(self.snapshot.weights)
        self._look()

    def _look(self) -> None:
        hidden, answers = self._predictor(np.concatenate([self._grid, self.points.x]))
        self.hidden: Array = hidden[: GRID**2].reshape(GRID, GRID, -1)
        """Each hidden unit's output over the square, with the lowest row first."""
        self.surface: Array = answers[: GRID**2, 1].reshape(GRID, GRID)
        """Likewise, the probability of class 1."""
        self.right = int((answers[GRID**2 :].argmax(axis=1) == self.points.y).sum())

    @property
    def finished(self) -> bool:
        return self.snapshot.status != "unfinished"

    @property
    def epoch(self) -> int:
        return self.snapshot.step // self.snapshot.steps_per_epoch

    def weight(self, role: str) -> Array:
        """The hidden layer's weight with this last name, such as `centres`."""
        return self.snapshot.weights[f"{self._trainer.graph.tensors[1].owner}.{role}"]
