"""Ready-made networks, each sized to suit the data."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod

from layerloom import layers
from layerloom.data.encoding import Signature
from layerloom.errors import Refusal
from layerloom.layers import Dense, Dropout, Flatten, Input, Layer, Output
from layerloom.network.model import Block, BlockInput, BlockOutput, Network
from layerloom.network.sketch import Link, chain


def fitted(network: Network, signature: Signature) -> Network:
    """The network with its input and output sized for the data."""
    sizes: dict[type[Layer], dict[str, object]] = {
        Input: {"shape": signature.input_shape, "vocabulary": signature.vocabulary},
        Output: {"shape": signature.output_shape, "task": signature.task},
    }
    nodes = tuple(
        node.changed(layer=node.layer.changed(**sizes[type(node.layer)]))
        if type(node.layer) in sizes
        else node
        for node in network.nodes
    )
    return network if nodes == network.nodes else Network(nodes=nodes)


def _flat(data: Signature) -> list[Link]:
    return [Flatten()] if len(data.input_shape) > 1 else []


def _linear(data: Signature, rows: int) -> list[Link]:
    return _flat(data)


def _mlp(data: Signature, rows: int) -> list[Link]:
    if prod(data.input_shape) <= 2:  # Few enough neurons to watch each one work.
        return [*_flat(data), Dense(units=24), Dense(units=24)]
    # A few hundred rows would never undo large random weights on the inputs that tell nothing.
    first = Dense(units=128, initialiser="small")
    return [*_flat(data), first, Dropout(), Dense(units=128), Dropout()]


def _radial_basis(data: Signature, rows: int) -> list[Link]:
    return [*_flat(data), layers.RadialBasis(units=max(2, min(64, round(2 * rows**0.5))))]


def _cnn(data: Signature, rows: int) -> list[Link]:
    hidden: list[Link] = []
    side, filters = min(data.input_shape[:2]), 32
    while not hidden or side >= 12:
        # On large pictures the first filters take long strides, which saves most of the work.
        stride = 2 if side > 64 else 1
        hidden.append(layers.Conv2D(filters=filters, kernel_size=2 * stride + 1, stride=stride))
        if side >= 2:
            hidden.append(layers.MaxPool2D())
        side, filters = side // stride // 2, min(2 * filters, 128)
    return [*hidden, Flatten(), Dropout(rate=0.25), Dense(units=128), Dropout(rate=0.25)]


def _residual_block(filters: int) -> Block:
    convolve = layers.Conv2D(filters=filters, activation="none", bias=False, initialiser="he")
    path = [convolve, layers.BatchNorm(activation="relu"), convolve, layers.BatchNorm()]
    skip = (layers.Add(), (0, -1))
    return Block(network=chain([BlockInput(), *path, skip, layers.Activation(), BlockOutput()]))


def _resnet(data: Signature, rows: int) -> list[Link]:
    hidden: list[Link] = []
    first_stride = max(1, min(data.input_shape[:2]) // 32)
    for filters, stride in ((16, first_stride), (32, 2), (64, 2)):
        widen = layers.Conv2D(
            filters=filters,
            kernel_size=max(3, stride),
            stride=stride,
            activation="none",
            bias=False,
        )
        hidden += [widen, layers.BatchNorm(activation="relu"), _residual_block(filters)]
    return [*hidden, layers.GlobalPool()]


def _autoencoder(data: Signature, rows: int) -> list[Link]:
    size = prod(data.input_shape)
    wide, narrow = min(256, max(16, 2 * size)), min(32, max(1, size // 3))
    code = Dense(units=narrow, activation="none")
    return [*_flat(data), Dense(units=wide), code, Dense(units=wide)]


def _lstm(data: Signature, rows: int) -> list[Link]:
    if data.is_text:
        embedding = layers.Embedding(size=64, positions=False)
        return [embedding, layers.LSTM(units=128, every_step=True)]
    if data.vocabulary:  # Pooling every step keeps what came before a long run of padding.
        embedding = layers.Embedding(size=32, positions=False)
        return [embedding, layers.LSTM(every_step=True), layers.GlobalPool(kind="max"), Dropout()]
    # The window also goes straight to the output, so the LSTM need learn only what a straight line
    # cannot. Alone, it does worse than a linear model on short series.
    memory = layers.LSTM(units=16 if rows < 2000 else 48)
    return [memory, (Flatten(), (0,)), (layers.Concatenate(), (-2, -1))]


def _gpt(data: Signature, rows: int) -> list[Link]:
    width = 128
    inside: list[Link] = [
        BlockInput(),
        layers.LayerNorm(),
        layers.MultiHeadAttention(heads=4, causal=True, initialiser="fan_in"),
        (layers.Add(), (-3, -1)),
        layers.LayerNorm(),
        Dense(units=4 * width, activation="gelu"),
        Dense(units=width, activation="none"),
        (layers.Add(), (-4, -1)),
        BlockOutput(),
    ]
    return [
        layers.Embedding(size=width),
        Block(network=chain(inside), repeat=4),
        layers.LayerNorm(),
    ]


@dataclass(frozen=True)
class Template:
    title: str
    needs: str
    """The data that it is for, in words."""
    suits: Callable[[Signature], bool]
    hidden: Callable[[Signature, int], list[Link]]

    def network(self, data: Signature, rows: int) -> Network:
        if not self.suits(data):
            raise Refusal(f"The {self.title} template needs {self.needs}. Choose another.")
        return fitted(chain([Input(), *self.hidden(data, rows), Output()]), data)


def _is_numbers(data: Signature) -> bool:
    return not data.vocabulary


def _is_pictures(data: Signature) -> bool:
    return len(data.input_shape) == 3


def _is_sequence(data: Signature) -> bool:
    return len(data.input_shape) == 2 or bool(data.vocabulary)


def _gives_its_input_back(data: Signature) -> bool:
    return data.task == "regression" and data.output_shape == data.input_shape


TEMPLATES = {
    "linear": Template("Linear", "a table or pictures", _is_numbers, _linear),
    "mlp": Template("MLP", "a table or pictures", _is_numbers, _mlp),
    "rbf": Template("Radial basis", "a table or pictures", _is_numbers, _radial_basis),
    "cnn": Template("CNN", "pictures", _is_pictures, _cnn),
    "resnet": Template("ResNet", "pictures", _is_pictures, _resnet),
    "autoencoder": Template(
        "Autoencoder", "the task to be reconstruction", _gives_its_input_back, _autoencoder
    ),
    "lstm": Template("LSTM", "a series, sequences or a text", _is_sequence, _lstm),
    "gpt": Template("GPT", "a text", lambda data: data.is_text, _gpt),
}
