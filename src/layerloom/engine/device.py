"""What the trainer asks of the device that it trains on.

`cpu/device.py` and `gpu/device.py` each provide a `Device`.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Literal, Protocol, get_args

import numpy as np
from numpy.lib.stride_tricks import as_strided

from layerloom.engine.ops import Array, Shape
from layerloom.engine.planning import State
from layerloom.engine.workspace import Workspace
from layerloom.errors import Refusal

DeviceName = Literal["cpu", "cuda"]
DEVICES = get_args(DeviceName)

ADAM_EPSILON = 1e-8
USE_THE_CPU = "or set the device to cpu"


class Store:
    """Samples in their source type, which become `(x - centre) / spread` as they are fetched."""

    def __init__(
        self, device: "Device", x: Array, centre: float = 0.0, spread: float = 1.0
    ) -> None:
        if x.dtype.char not in "BHifd" or not x.dtype.isnative:
            x = x.astype(np.float32)
        evenly_spaced = x.strides[0] > 0 and x.strides[0] % x.itemsize == 0 and x.flags.aligned
        if not (evenly_spaced and x[:1].flags.c_contiguous):
            x = np.array(x, order="C")
        self.shape: Shape = x.shape[1:]
        self.centre, self.spread = centre, spread
        # Rows are found by their distance apart, so overlapping windows need no copy.
        self.pitch = x.strides[0] // x.itemsize
        length = (len(x) - 1) * self.pitch + x[:1].size
        self.flat = device.put(as_strided(x, (length,), (x.itemsize,), writeable=False))


@dataclass(frozen=True)
class Order:
    """Which rows each step takes: `rows[step * batch_size :]`."""

    rows: Array
    batch_size: int


@dataclass(frozen=True)
class Update:
    """How gradients become new weights. A number that is zero leaves its part out."""

    rates: Array
    """The learning rate at each step of the epoch."""
    l1: float
    l2: float
    clip: float
    momentum: float
    means: Array
    beta2: float
    squares: Array | None
    """Adam has these. Without them, it is gradient descent with momentum."""
    decay: float
    horizon: int
    averaged: Array | None
    """A running average of the weights, over about `horizon` steps."""


class Program(Protocol):
    def run(self, first: int, last: int) -> int:
        """Run steps from `first` up to `last`, and return the first that was not completed."""


@dataclass(frozen=True)
class Device:
    put: Callable[[Array], Array]
    """A NumPy array, on the device. Like `get`, it copies only what lies elsewhere."""
    get: Callable[[Array], Array]
    write: Callable[[Array, Array], None]
    """Copy a NumPy array, the second, into an array on the device."""
    workspace: type[Workspace]
    lanes_for: Callable[[int], int]
    """Into how many lanes to split a batch of this many operations."""
    numbers_at_once: int
    """Validation takes as many rows as make its widest result about this large."""
    planning: Callable[[State, int, int], AbstractContextManager[Any]]
    """Opens a plan for a batch size and a number of lanes. Its `program` runs once it is closed."""

    # Each of these takes such a plan, and adds a part of the step to it.
    fetch: Callable[..., Array]
    augment: Callable[..., Array]
    cross_entropy: Callable[..., Array]
    error: Callable[..., Array]
    update: Callable[[Any, Update], None]


def gpu_is_installed() -> bool:
    return find_spec("cupy") is not None


def open_device(name: DeviceName) -> Device:
    """Each is slow to load, so it is loaded when it is asked for."""
    if name == "cuda" and not gpu_is_installed():
        raise Refusal(
            "GPU training is not available, because CuPy is not installed. "
            f"Install Layerloom with its [cuda] extra, {USE_THE_CPU}."
        )
    folder = "gpu" if name == "cuda" else "cpu"
    device: Device = import_module(f"layerloom.engine.{folder}.device").device()
    return device
