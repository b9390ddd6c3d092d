"""Which pixels a network's answer hangs on."""

import numpy as np

from layerloom.analysis.cases import Answers, kind_of, spread_over
from layerloom.analysis.figures import Gallery, as_pictures, side_by_side
from layerloom.analysis.wording import number
from layerloom.data.encoding import Classes, Encoder
from layerloom.engine import ops
from layerloom.engine.ops import Array
from layerloom.progress import Progress, quietly
from layerloom.training.model import Model

PICTURES = 24
COPIES, NOISE = 8, 0.08
"""One gradient is speckled, so it is averaged over noisy copies of the picture (SmoothGrad)."""
NUMBERS_PER_PART = 2_000_000


def has_saliency(encoder: Encoder) -> bool:
    return len(encoder.inputs.shape) == 3 and kind_of(encoder) != "reconstruction"


def saliency_maps(model: Model, pixels: Array, progress: Progress = quietly) -> Array:
    """(pictures, height, width), from 0 to 1: how hard each pixel moves the answer given."""
    from layerloom.engine.cpu.predictor import input_gradient

    graph, x = model.built.graph, model.encoder.inputs.encode(pixels)
    result, wanted = graph.output, np.ones((len(x), *graph.output.shape), np.float32)
    if isinstance(result.op, ops.Softmax):
        # A sure network's probabilities have no slope left, but the sums before them do.
        classes = result.shape[-1]
        result, wanted = result.inputs[0], np.eye(classes)[model.forward(x).argmax(1)] - 1 / classes
    widest = max(tensor.size for tensor in graph.tensors)
    size, random = max(1, NUMBERS_PER_PART // (COPIES * widest)), np.random.default_rng(0)
    maps = []
    for start in range(0, len(x), size):
        progress(start / len(x), "Finding the pixels that matter")
        copies, its = (each[start : start + size].repeat(COPIES, axis=0) for each in (x, wanted))
        copies += NOISE * np.ptp(x) * random.standard_normal(copies.shape, np.float32)
        slopes = input_gradient(graph, model.weights, copies, result, its)
        maps.append(np.abs(slopes.reshape(-1, COPIES, *x.shape[1:]).mean(axis=1)).max(axis=-1))
    found = np.concatenate(maps)
    tops = np.quantile(found, 0.99, axis=(1, 2), keepdims=True)
    return np.asarray(np.clip(found / np.where(tops > 0, tops, 1), 0, 1))


def glowing(pictures: Array, maps: Array) -> Array:
    """The pictures dimmed to grey, with the maps over them from red through to yellow."""
    heat = maps[..., None]
    glow = 255 * np.clip(heat * np.array([2.0, 1.6, 1.5]) - np.array([0, 0.7, 1.2]), 0, 1)
    grey = 0.35 * pictures.mean(axis=-1, keepdims=True)
    return np.asarray(np.clip(grey * (1 - heat) + glow, 0, 255), np.uint8)


def saliency(model: Model, answers: Answers, progress: Progress = quietly) -> Gallery:
    """For a spread of the cases. A third of a classifier's are mistakes, if it made that many."""
    cases, target = answers.cases, model.encoder.target
    places = spread_over(np.arange(len(cases.rows)), PICTURES)
    if isinstance(target, Classes):
        is_right = cases.truth == answers.guesses
        wrong = spread_over(np.flatnonzero(~is_right), PICTURES // 3)
        right = spread_over(np.flatnonzero(is_right), PICTURES - len(wrong))
        places = np.concatenate([right, wrong])
        labels = [target.names[answers.guesses[n]] for n in right] + [
            f"{target.names[answers.guesses[n]]}, but is {target.names[cases.truth[n]]}"
            for n in wrong
        ]
    else:
        labels = [
            f"{number(answers.guesses[n, 0], 3)}, is {number(cases.truth[n, 0], 3)}" for n in places
        ]
    pixels = np.asarray(cases.raw(cases.rows[places]))
    pictures = as_pictures(pixels)
    return Gallery(
        "Saliency",
        "Beside each picture, the pixels that move the network's answer most glow brightest.",
        side_by_side(pictures, glowing(pictures, saliency_maps(model, pixels, progress))),
        labels,
    )
