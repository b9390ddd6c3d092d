"""Each op in plain NumPy. Samples come in batches, with channels last."""

import numpy as np


def dense(x: np.ndarray, weight: np.ndarray, bias: np.ndarray | float = 0.0) -> np.ndarray:
    """Each unit weighs every input and adds its bias. The weight is (inputs, units)."""
    return np.tensordot(x, weight, axes=1) + bias


def convolve(
    x: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray | float = 0.0,
    padding: tuple[tuple[int, int], tuple[int, int]] = ((0, 0), (0, 0)),
    stride: tuple[int, int] = (1, 1),
    dilation: tuple[int, int] = (1, 1),
) -> np.ndarray:
    """Slide filters over pictures. The weight is (height, width, channels, filters)."""
    padded = np.pad(x, ((0, 0), *padding, (0, 0)))
    (height, width), (down, across) = weight.shape[:2], dilation
    reach = (down * (height - 1) + 1, across * (width - 1) + 1)
    taps = windows(padded, reach, stride)[:, :, :, ::down, ::across]
    return np.tensordot(taps, weight, axes=3) + bias


def max_pool(x: np.ndarray, size: tuple[int, int], stride: tuple[int, int]) -> np.ndarray:
    """The largest value in each window."""
    return windows(x, size, stride).max(axis=(3, 4))


def average_pool(x: np.ndarray, size: tuple[int, int], stride: tuple[int, int]) -> np.ndarray:
    """The mean of each window."""
    return windows(x, size, stride).mean(axis=(3, 4))


def windows(x: np.ndarray, size: tuple[int, int], stride: tuple[int, int]) -> np.ndarray:
    """Every patch of some pictures, as (pictures, down, across, height, width, channels)."""
    patches = np.lib.stride_tricks.sliding_window_view(x, size, axis=(1, 2))
    return np.moveaxis(patches[:, :: stride[0], :: stride[1]], 3, -1)


def batch_norm(
    x: np.ndarray, mean: np.ndarray, variance: np.ndarray, scale: np.ndarray, shift: np.ndarray
) -> np.ndarray:
    """Centre and scale each channel by the averages that were stored in training."""
    return (x - mean) / np.sqrt(variance + 1e-5) * scale + shift


def layer_norm(x: np.ndarray, scale: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Centre and scale the features of each sample or step by their own mean and variance."""
    mean, variance = x.mean(axis=-1, keepdims=True), x.var(axis=-1, keepdims=True)
    return (x - mean) / np.sqrt(variance + 1e-5) * scale + shift


def lstm(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Read the steps in order. Gates choose what the memory takes in, keeps and shows."""
    state = memory = np.zeros((len(x), len(weight)), x.dtype)
    states = []
    for step in x.swapaxes(0, 1):
        take, keep, candidate, show = np.split(step + state @ weight, 4, axis=-1)
        memory = sigmoid(keep) * memory + sigmoid(take) * np.tanh(candidate)
        state = sigmoid(show) * np.tanh(memory)
        states.append(state)
    return np.stack(states, axis=1)


def gru(x: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Read the steps in order. Gates blend the old state with a candidate for the new one."""
    state = np.zeros((len(x), len(weight)), x.dtype)
    states = []
    for step in x.swapaxes(0, 1):
        new = np.split(step, 3, axis=-1)
        old = np.split(state @ weight + bias, 3, axis=-1)
        reset, update = sigmoid(new[0] + old[0]), sigmoid(new[1] + old[1])
        candidate = np.tanh(new[2] + reset * old[2])
        state = update * state + (1 - update) * candidate
        states.append(state)
    return np.stack(states, axis=1)


def attend(x: np.ndarray, heads: int, causal: bool) -> np.ndarray:
    """Each step takes from the others' values, by how well its query matches their keys."""
    rows, steps, width = len(x), x.shape[1], x.shape[2] // 3
    by_head = x.reshape(rows, steps, 3, heads, width // heads)
    queries, keys, values = by_head.transpose(2, 0, 3, 1, 4)
    matches = queries @ keys.swapaxes(-1, -2) / (width // heads) ** 0.5
    if causal:  # No step may look at a later one.
        matches = np.where(np.tri(steps, dtype=bool), matches, -np.inf)
    return (softmax(matches) @ values).swapaxes(1, 2).reshape(rows, steps, width)


def nearness(x: np.ndarray, centres: np.ndarray, log_widths: np.ndarray) -> np.ndarray:
    """Minus half the squared distance to each centre, measured in that centre's widths."""
    distances = np.stack([np.square(x - centre).sum(axis=-1) for centre in centres.T], axis=-1)
    return -0.5 * distances * np.exp(-2 * log_widths)


def relu(x: np.ndarray) -> np.ndarray:
    """Negative numbers become zero."""
    return np.maximum(x, 0)


def leaky_relu(x: np.ndarray, slope: float) -> np.ndarray:
    """Negative numbers shrink."""
    return np.maximum(x, slope * x)


def sigmoid(x: np.ndarray) -> np.ndarray:
    """1 / (1 + exp(-x)), written so that it cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def gelu(x: np.ndarray) -> np.ndarray:
    """A ReLU with its corner rounded off."""
    return 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x)))


def softmax(x: np.ndarray) -> np.ndarray:
    """Turn scores into positive numbers that sum to one."""
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)
