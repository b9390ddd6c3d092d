"""The few operations from which every layer is built.

An op only says what is computed. `engine.cpu` and `engine.gpu` hold its gradient and its loops, and
`export` its ONNX, NumPy and PyTorch spellings. Shapes leave out the batch, and channels come last.
"""

from dataclasses import dataclass, fields
from math import pi, prod, sqrt
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
Pair = tuple[int, int]
Activation = Literal["relu", "leaky_relu", "sigmoid", "tanh", "gelu", "exp"]
Initialiser = Literal[
    "fan_in", "he", "glorot", "small", "orthogonal", "zeros", "ones", "centres", "widths"
]

CODES: dict[Activation | None, int] = {
    name: code for code, name in enumerate((None, *get_args(Activation)))
}
"""Kernels know an activation by its number."""

LEAKY_SLOPE = 0.01
GELU_SCALE, GELU_CUBIC = 2 * sqrt(2 / pi), 0.044715
"""GELU is `x · sigmoid(GELU_SCALE · (x + GELU_CUBIC · x³))`."""
NORMALISE_EPSILON = 1e-5
FLOAT = np.float32


@dataclass(frozen=True)
class Weight:
    """A named array that the network learns. Its values live outside the graph."""

    name: str
    shape: Shape
    initialiser: Initialiser
    trainable: bool = True

    @property
    def size(self) -> int:
        return prod(self.shape)


@dataclass(frozen=True)
class Op:
    def output_shape(self, *inputs: Shape) -> Shape:
        return inputs[0]

    def operations(self, output: Shape, *inputs: Shape) -> int:
        """Roughly how many multiplications and additions one sample costs going forward."""
        return prod(output)

    @property
    def weights(self) -> list[Weight]:
        values = (getattr(self, field.name) for field in fields(self))
        return [value for value in values if isinstance(value, Weight)]


@dataclass(frozen=True)
class Source(Op):
    """The samples. With a `vocabulary` they are whole numbers below it, such as characters."""

    shape: Shape
    vocabulary: int = 0

    def output_shape(self, *inputs: Shape) -> Shape:
        return self.shape

    def operations(self, output: Shape, *inputs: Shape) -> int:
        return 0


@dataclass(frozen=True)
class Affine(Op):
    """`x @ weight + bias` along the last axis. The weight is (inputs, outputs)."""

    weight: Weight
    bias: Weight | None

    def output_shape(self, *inputs: Shape) -> Shape:
        return (*inputs[0][:-1], self.weight.shape[1])

    def operations(self, output: Shape, *inputs: Shape) -> int:
        return 2 * prod(output) * self.weight.shape[0]


@dataclass(frozen=True)
class Convolve(Op):
    """Slide filters over (height, width, channels), without flipping them.

    The weight is (height, width, channels, filters). `padding` is ((top, bottom), (left, right)).
    """

    weight: Weight
    bias: Weight | None
    stride: Pair
    padding: tuple[Pair, Pair]
    dilation: Pair

    def output_shape(self, *inputs: Shape) -> Shape:
        sides = []
        for axis in (0, 1):
            reach = self.dilation[axis] * (self.weight.shape[axis] - 1) + 1
            room = inputs[0][axis] + sum(self.padding[axis]) - reach
            sides.append(room // self.stride[axis] + 1)
        return (*sides, self.weight.shape[3])

    def operations(self, output: Shape, *inputs: Shape) -> int:
        return 2 * prod(output) * prod(self.weight.shape[:3])


@dataclass(frozen=True)
class Pool(Op):
    """The largest or mean value of each whole window of (height, width, channels)."""

    kind: Literal["max", "average"]
    size: Pair
    stride: Pair

    def output_shape(self, *inputs: Shape) -> Shape:
        sides = [(inputs[0][axis] - self.size[axis]) // self.stride[axis] + 1 for axis in (0, 1)]
        return (*sides, inputs[0][2])

    def operations(self, output: Shape, *inputs: Shape) -> int:
        return prod(output) * prod(self.size)


@dataclass(frozen=True)
class Activate(Op):
    """A function of each number alone. GELU is the tanh form."""

    function: Activation


@dataclass(frozen=True)
class Softmax(Op):
    """Turn the last axis into positive numbers that sum to one."""


@dataclass(frozen=True)
class Drop(Op):
    """In training, zero a random share of the numbers and scale up the rest. Otherwise, nothing."""

    rate: float


@dataclass(frozen=True)
class View(Op):
    """The same numbers, in the same order, under another shape."""

    shape: Shape

    def output_shape(self, *inputs: Shape) -> Shape:
        return self.shape

    def operations(self, output: Shape, *inputs: Shape) -> int:
        return 0


@dataclass(frozen=True)
class Sum(Op):
    """Add two inputs of one shape."""


@dataclass(frozen=True)
class Product(Op):
    """Multiply two inputs of one shape, number by number."""


@dataclass(frozen=True)
class Join(Op):
    """Lay two inputs end to end along the last axis."""

    def output_shape(self, *inputs: Shape) -> Shape:
        return (*inputs[0][:-1], inputs[0][-1] + inputs[1][-1])


@dataclass(frozen=True)
class Shift(Op):
    """Add a weight of the sample's own shape."""

    offset: Weight


@dataclass(frozen=True)
class NormaliseBatch(Op):
    """`(x - mean) / sqrt(variance + NORMALISE_EPSILON) * scale + shift` for each channel.

    Training uses the batch's own mean and variance, and moves the stored ones towards them.
    """

    scale: Weight
    shift: Weight
    mean: Weight
    variance: Weight
    momentum: float


@dataclass(frozen=True)
class NormaliseLayer(Op):
    """As `NormaliseBatch`, with the mean and variance taken along the last axis of each sample."""

    scale: Weight
    shift: Weight


@dataclass(frozen=True)
class Gather(Op):
    """Replace each whole number by that row of a table."""

    table: Weight

    def output_shape(self, *inputs: Shape) -> Shape:
        return (*inputs[0], self.table.shape[1])


@dataclass(frozen=True)
class Recur(Op):
    """Run a recurrent cell from a zero state over (steps, gates x units), giving (steps, units).

    The input is already projected by an `Affine`. `weight` is (units, gates x units). An LSTM's
    gates are in the order input, forget, candidate, output. A GRU's are reset, update, candidate;
    its `bias` is added to the state's projection before the reset gate multiplies it.
    """

    cell: Literal["lstm", "gru"]
    weight: Weight
    bias: Weight | None

    def output_shape(self, *inputs: Shape) -> Shape:
        return (inputs[0][0], self.weight.shape[0])

    def operations(self, output: Shape, *inputs: Shape) -> int:
        return 2 * output[0] * self.weight.size


@dataclass(frozen=True)
class LastStep(Op):
    """Keep the last step of (steps, features)."""

    def output_shape(self, *inputs: Shape) -> Shape:
        return inputs[0][1:]


@dataclass(frozen=True)
class Attend(Op):
    """Scaled dot-product attention over (steps, 3 x width): queries, then keys, then values.

    Each of the three is cut into `heads` equal runs. The result is (steps, width).
    """

    heads: int
    causal: bool

    def output_shape(self, *inputs: Shape) -> Shape:
        return (inputs[0][0], inputs[0][1] // 3)

    def operations(self, output: Shape, *inputs: Shape) -> int:
        return 4 * prod(output) * output[0]


@dataclass(frozen=True)
class Nearness(Op):
    """`-|x - centre|² / (2 width²)` for each centre. `centres` is (inputs, units)."""

    centres: Weight
    log_widths: Weight

    def output_shape(self, *inputs: Shape) -> Shape:
        return (*inputs[0][:-1], self.centres.shape[1])

    def operations(self, output: Shape, *inputs: Shape) -> int:
        return 3 * prod(output) * self.centres.shape[0]
