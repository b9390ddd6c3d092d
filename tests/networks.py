"""Networks for tests: a sweep of every layer's settings, and seeded random graphs."""

from typing import get_args

import numpy as np

from layerloom import layers
from layerloom.data.dataset import Samples
from layerloom.engine.weights import initial_weights
from layerloom.layers import LAYERS, Dense, Flatten, Input, Output
from layerloom.network.build import Built
from layerloom.network.model import Block, BlockInput, BlockOutput
from layerloom.network.sketch import Sketch, chain

SOURCES = [
    Input(shape=(5,)),
    Input(shape=(7, 4)),
    Input(shape=(7, 6, 3)),
    Input(shape=(6,), vocabulary=5),
]
SMALL = {"units": 3, "filters": 3, "heads": 2}


def _variants(kind):
    """The layer at a small size, then with each setting changed in turn."""
    base = kind(**{name: value for name, value in SMALL.items() if name in kind.model_fields})
    base = base.changed(size=3) if kind is layers.Embedding else base
    yield "default", base
    for name, field in kind.model_fields.items():
        now = getattr(base, name)
        if isinstance(now, bool):
            values = [not now]
        elif isinstance(now, int):
            values = [1, 2, 4]
        elif isinstance(now, float):
            values = [0.5]
        elif isinstance(now, tuple):
            values = [(1, -1, 1)]
        else:
            values = get_args(field.annotation)
        for value in values:
            if value != now:
                yield f"{name}={value}", base.changed(**{name: value})


def _around(layer, source):
    """The layer between trained ones, so that the gradient of its input is tested too."""
    sketch = Sketch()
    start = sketch.add(source)
    if source.vocabulary:
        sketch.add(layer)
    else:
        before = Dense(units=source.shape[-1], activation="tanh")
        sketch.add(layer, *[sketch.add(before, start) for _ in range(layer.ports)])
    sketch.add(Flatten())
    sketch.add(Output(shape=(3,)))
    return sketch.network()


def _layer_cases():
    for name, kind in LAYERS.items():
        if not kind.family:
            continue
        for change, layer in _variants(kind):
            # Each change is tried on the first input that suits it, and the default on all.
            sources = SOURCES[3:] if kind is layers.Embedding else SOURCES[:3]
            built = (_around(layer, source) for source in sources)
            sound = [network for network in built if not Built(network).problem]
            assert sound, f"No input suits {name} with {change}"
            for network in sound if change == "default" else sound[:1]:
                yield f"{name}-{change}-{len(network.nodes[0].layer.shape)}d", network


LAYER_CASES = dict(_layer_cases())
"""Networks by name. The layer under test is the third node from the end."""


def random_network(seed):
    """A sound network of odd sizes, with branches that split and merge, and sometimes a block."""
    random = np.random.default_rng(seed)

    def pick(options):
        return options[random.integers(len(options))]

    def size(low=1, high=8):
        return int(random.integers(low, high))

    def activation():
        return pick(["none", "relu", "leaky_relu", "sigmoid", "tanh", "gelu"])

    def convolution(kind):
        return kind(
            filters=size(1, 20), kernel_size=size(1, 5), stride=size(1, 3), dilation=size(1, 3),
            padding=pick(["same", "valid"]), activation=activation(), bias=pick([True, False]),
        )  # fmt: skip

    def block():
        inside = [BlockInput(), Dense(units=size(2), activation="tanh"), BlockOutput()]
        return Block(network=chain(inside), repeat=size(1, 3))

    makers = [
        lambda: Dense(units=size(2, 20), activation=activation(), frozen=random.random() < 0.2),
        lambda: convolution(layers.Conv2D),
        lambda: convolution(layers.Conv2D),
        lambda: convolution(layers.Conv1D),
        lambda: pick([layers.MaxPool2D, layers.AveragePool2D])(size=size(2, 4), stride=size(0, 3)),
        lambda: pick([layers.MaxPool1D, layers.AveragePool1D])(size=size(2, 4), stride=size(0, 3)),
        lambda: layers.BatchNorm(activation=activation()),
        lambda: layers.LayerNorm(),
        lambda: layers.Activation(function=activation()),
        lambda: pick([layers.LSTM, layers.GRU])(units=size(2), every_step=True),
        lambda: layers.MultiHeadAttention(heads=size(1, 4), causal=pick([True, False])),
        lambda: pick([layers.Add, layers.Multiply, layers.Concatenate])(),
        lambda: pick([layers.Add, layers.Multiply, layers.Concatenate])(),
        block,
    ]
    shape = pick([(size(2),), (size(3), size(2)), (size(5, 12), size(5, 12), size(1, 7))])
    steps = [(Input(shape=shape), ())]

    def drawn(steps):
        return chain([*steps, Flatten(), Output(task=task, shape=(outputs,))])

    task, outputs, length = pick(["classification", "regression"]), size(2, 5), size(4, 9)
    while len(steps) < length:
        layer = pick(makers)()
        inputs = (len(steps) - 1, size(0, len(steps)))[: layer.ports]
        if not Built(drawn([*steps, (layer, inputs)])).problem:
            steps.append((layer, inputs))
    return drawn(steps)


def random_samples(network, rows=11, validation=0, seed=0):
    """Random inputs and targets that suit the network."""
    random, count = np.random.default_rng(seed), rows + validation
    source, end = network.find(Input).layer, network.find(Output).layer
    if source.vocabulary:
        x = random.integers(source.vocabulary, size=(count, *source.shape), dtype=np.int32)
    else:
        x = random.standard_normal((count, *source.shape), np.float32)
    if end.task == "classification":
        y = random.integers(end.shape[-1], size=(count, *end.shape[:-1]), dtype=np.int32)
    else:
        y = random.standard_normal((count, *end.shape), np.float32)
    return Samples(x, y, np.arange(rows), np.arange(rows, count))


def random_weights(network, seed=0):
    """Starting weights, stirred so that no bias is zero and no scale is one."""
    random = np.random.default_rng(seed)
    return {
        name: (value + random.uniform(-0.3, 0.3, value.shape)).astype(np.float32)
        for name, value in initial_weights(Built(network).graph, seed).items()
    }
