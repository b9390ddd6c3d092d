"""What the layers make of one sample."""

from dataclasses import dataclass

import numpy as np

from layerloom.analysis.inside.watched import Part, Watched, origin_of, visible
from layerloom.data.encoding import Classes, Numbers, TableInputs, TextInputs
from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.engine.ops import Array
from layerloom.layers.base import choice_text
from layerloom.training.records import Weights

MAP_SIDE = 56
MOST_STAGES = 12


@dataclass(frozen=True)
class Stage:
    title: str
    values: Array
    names: list[str]
    """For the last axis, if the user has any."""


def encoded(watched: Watched, row: int) -> Array:
    return watched.data.samples.inputs(np.array([row]))


def _effect(tensor: Tensor) -> str:
    """The name of an op that keeps each unit's or channel's meaning, or ""."""
    if isinstance(tensor.op, ops.Activate):
        return choice_text(tensor.op.function)
    return {ops.Softmax: "softmax", ops.Pool: "pooling"}.get(type(tensor.op), "")


def before_and_after(watched: Watched, weights: Weights, part: Part, row: int) -> list[Stage]:
    """The two sides of a layer's activation or pooling, or else its input and its output."""
    last = next((t for t in reversed(part.tensors) if not isinstance(t.op, ops.View)), part.output)
    if effect := _effect(last):
        titles, before = (f"Before {effect}", f"After {effect}"), last.inputs[0]
    else:
        titles, before = (f"Into {part.name}", f"Out of {part.name}"), part.tensors[0].inputs[0]
    tensors = [before, part.output]
    results = watched.compute(weights, tensors, encoded(watched, row))
    return [
        Stage(title, values[0], watched.names_along(tensor))
        for title, values, tensor in zip(titles, results, tensors, strict=True)
    ]


def map_tensors(watched: Watched) -> list[Tensor]:
    """The steps at which a picture is still a picture. A deep network's are sampled evenly."""
    kinds = ops.Convolve | ops.Activate | ops.Pool
    found = [t for t in watched.graph.tensors if isinstance(t.op, kinds) and len(t.shape) == 3]
    found = [tensor for tensor in found if tensor.shape[0] > 1]
    kept = np.linspace(0, len(found) - 1, min(len(found), MOST_STAGES)).round().astype(int)
    return [found[place] for place in kept]


def feature_maps(
    watched: Watched, weights: Weights, row: int, channels: int
) -> tuple[list[str], Array]:
    """Each step's name, and (steps, channels, height, width), each step scaled to reach 1."""
    tensors = map_tensors(watched)
    longest = max(tensors[0].shape[:2])
    height, width = (max(1, MAP_SIDE * side // longest) for side in tensors[0].shape[:2])
    channels = min(channels, max(tensor.shape[2] for tensor in tensors))
    maps = np.full((len(tensors), channels, height, width), np.nan, np.float32)
    for step, results in enumerate(watched.compute(weights, tensors, encoded(watched, row))):
        values = np.moveaxis(results[0, :, :, :channels], -1, 0)
        down = np.arange(height) * values.shape[1] // height
        across = np.arange(width) * values.shape[2] // width
        maps[step, : len(values)] = values[:, down][:, :, across] / (np.abs(values).max() or 1)
    names = [
        _effect(t) if isinstance(t.op, ops.Activate) and step else t.owner
        for step, t in enumerate(tensors)
    ]
    return names, maps


def attention(watched: Watched, weights: Weights, part: Part, row: int) -> Array:
    """(heads, steps, steps): the share that each step takes from every step. Rows sum to 1."""
    tensor = part.find(ops.Attend)
    assert tensor and isinstance(tensor.op, ops.Attend)
    (projected,) = watched.compute(weights, tensor.inputs, encoded(watched, row))
    steps = tensor.shape[0]
    queries, keys, _ = projected.reshape(steps, 3, tensor.op.heads, -1).transpose(1, 2, 0, 3)
    # einsum stays on this thread, where BLAS might start others beside the trainer's.
    scores = np.einsum("hqd,hkd->hqk", queries, keys) / np.float32(np.sqrt(keys.shape[-1]))
    if tensor.op.causal:
        scores[:, ~np.tri(steps, dtype=bool)] = -np.inf
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=-1, keepdims=True))


def letters(watched: Watched, row: int) -> list[str]:
    """A text sample's characters; empty for other data."""
    inputs = watched.encoder.inputs
    if not isinstance(inputs, TextInputs):
        return []
    return [visible(inputs.alphabet[code]) for code in watched.data.samples.x[row]]


def is_picture(tensor: Tensor) -> bool:
    return len(tensor.shape) == 3 and isinstance(origin_of(tensor).op, ops.Source)


def as_pictures(values: Array, like: Array) -> Array:
    """(…, channels) as bytes of red, green and blue, on the range that `like` covers."""
    low, high = float(like.min()), float(like.max())
    colours = values if values.shape[-1] == 3 else values.mean(-1, keepdims=True).repeat(3, -1)
    shares = np.nan_to_num((colours - low) / (high - low or 1))
    return np.asarray(255 * shares.clip(0, 1), np.uint8)


def contents(watched: Watched, row: int, most: int = 40) -> str:
    """A row of a table, or a stretch of text, for people to read."""
    inputs = watched.encoder.inputs
    if isinstance(inputs, TextInputs):
        return "".join(inputs.alphabet[code] for code in watched.data.samples.x[row])
    if not isinstance(inputs, TableInputs):
        return ""
    cells = watched.data.cells(np.array([row]))
    names = [inputs.time_column] if inputs.window else [one.name for one in inputs.columns[:most]]
    return "\n".join(f"{name}: {cells[name][0]}" for name in names if name and name in cells)


def verdict(watched: Watched, weights: Weights, row: int) -> str:
    """The right answer for a sample, and the network's."""
    data, encoder, rows = watched.data, watched.encoder, np.array([row])
    (outputs,) = watched.compute(weights, [watched.graph.output], encoded(watched, row))
    if isinstance(encoder.target, Classes) and data.samples.y is not None:
        names = watched.names_along(watched.graph.output)
        chances = outputs.reshape(-1, len(names))[-1]  # Of a text, the last step's.
        truth, answer = names[data.samples.y[row].ravel()[-1]], names[chances.argmax()]
        return f"Truth: {truth}\nAnswer: {answer} ({chances.max():.0%})"
    if isinstance(encoder.target, Numbers):
        truth, answer = (
            ", ".join(f"{value:,.5g}" for value in values[0, :3])
            for values in (data.truth(rows), encoder.decode(outputs, data.raw(rows)))
        )
        return f"Truth: {truth}\nAnswer: {answer}"
    return ""
