"""The chain rule for a dense network and one sample, in double precision, keeping each factor."""

from dataclasses import dataclass, replace

import numpy as np

from layerloom.data.dataset import Samples
from layerloom.engine.ops import FLOAT, Array
from layerloom.layers import Dense, Input, Layer, Output
from layerloom.lessons.activations import ACTIVATIONS
from layerloom.network.sketch import Sketch
from layerloom.training.settings import Settings

NUDGE = 1e-6


@dataclass(frozen=True, eq=False)
class DenseLayer:
    name: str
    weights: Array
    """(inputs, units). If the layer has biases, they are one more row, whose input is always 1."""
    has_bias: bool
    activation: str = "none"

    def fed(self, x: Array) -> Array:
        return np.append(x, 1.0) if self.has_bias else x

    def activate(self, z: Array) -> Array:
        if self.activation == "softmax":
            return np.asarray(np.exp(z - np.logaddexp.reduce(z)))
        return ACTIVATIONS[self.activation].value(z)


Layers = tuple[DenseLayer, ...]


@dataclass(frozen=True)
class Place:
    """One weight or bias: `layers[layer].weights[source, unit]`."""

    layer: int
    source: int
    unit: int


class Trace:
    """One sample's trip forward and back. Each list has an array per layer.

    The target is 1 for the true class and 0 for the others, or else the numbers to predict.
    """

    def __init__(self, layers: Layers, x: Array, target: Array) -> None:
        self.layers, self.x, self.target = layers, x, target
        self.classifies = layers[-1].activation == "softmax"
        self.inputs: list[Array] = []
        self.z: list[Array] = []
        self.h: list[Array] = []
        for layer in layers:
            self.inputs.append(layer.fed(self.h[-1] if self.h else x))
            self.z.append(self.inputs[-1] @ layer.weights)
            self.h.append(layer.activate(self.z[-1]))

        self.loss_by_h: list[Array] = []
        self.h_by_z: list[Array] = []
        self.loss_by_z: list[Array] = []
        self._start_from_the_loss()
        for number in reversed(range(len(layers) - 1)):
            wires_out = layers[number + 1].weights[: len(self.h[number])]
            self.loss_by_h.insert(0, wires_out @ self.loss_by_z[0])
            self.h_by_z.insert(0, ACTIVATIONS[layers[number].activation].slope(self.z[number]))
            self.loss_by_z.insert(0, self.loss_by_h[0] * self.h_by_z[0])

    def _start_from_the_loss(self) -> None:
        z, prediction, target = self.z[-1], self.h[-1], self.target
        if self.classifies:
            # Only the true class's probability is in the loss, but every z moves it.
            self.loss = float(np.logaddexp.reduce(z) - z @ target)
            right = max(float(prediction @ target), 1e-300)
            self.loss_by_h.append(np.full_like(z, -1 / right))
            self.h_by_z.append(right * (target - prediction))
        else:
            self.loss = float(np.mean((prediction - target) ** 2))
            self.loss_by_h.append(2 * (prediction - target) / len(target))
            self.h_by_z.append(np.ones_like(z))
        self.loss_by_z.append(self.loss_by_h[0] * self.h_by_z[0])

    def weight(self, place: Place) -> float:
        return float(self.layers[place.layer].weights[place.source, place.unit])

    def gradients(self, layer: int) -> Array:
        return np.outer(self.inputs[layer], self.loss_by_z[layer])

    def gradient(self, place: Place) -> float:
        return float(self.gradients(place.layer)[place.source, place.unit])

    def moved(self, place: Place, change: float) -> "Trace":
        layers = list(self.layers)
        weights = layers[place.layer].weights.copy()
        weights[place.source, place.unit] += change
        layers[place.layer] = replace(layers[place.layer], weights=weights)
        return Trace(tuple(layers), self.x, self.target)

    def finite_difference(self, place: Place) -> float:
        """The same slope with no calculus: nudge the weight each way and see the loss change."""
        return (self.moved(place, NUDGE).loss - self.moved(place, -NUDGE).loss) / (2 * NUDGE)

    def updated(self, rate: float) -> "Trace":
        """After one step of gradient descent on every weight."""
        layers = tuple(
            replace(layer, weights=layer.weights - rate * self.gradients(number))
            for number, layer in enumerate(self.layers)
        )
        return Trace(layers, self.x, self.target)


def trainers_gradients(trace: Trace) -> list[Array]:
    """What the app's own trainer finds for the same weights and sample. It may compile."""
    from layerloom.training.trainer import Trainer

    sketch, kept = Sketch(), {}
    sketch.add(Input(shape=trace.x.shape))
    for number, layer in enumerate(trace.layers):
        units = layer.weights.shape[1]
        drawn: Layer = Output(
            shape=(units,), task="classification" if trace.classifies else "regression"
        )
        if layer is not trace.layers[-1]:
            drawn = Dense(units=units, bias=layer.has_bias).changed(activation=layer.activation)
        sketch.add(drawn, name=str(number))
        kept[f"{number}.weight"] = layer.weights[: len(layer.weights) - layer.has_bias]
        if layer.has_bias:
            kept[f"{number}.bias"] = layer.weights[-1]
    y = trace.target[None].astype(FLOAT)
    if trace.classifies:
        y = y.argmax(axis=1).astype(np.int32)
    samples = Samples(trace.x[None].astype(FLOAT), y, np.arange(1), np.arange(0))
    trainer = Trainer(sketch.network(), samples, Settings(epochs=1, optimiser="sgd"), kept)
    trainer.finish()
    found = trainer.gradients()
    return [
        np.vstack([found[name] for name in kept if name.startswith(f"{number}.")])
        for number in range(len(trace.layers))
    ]
