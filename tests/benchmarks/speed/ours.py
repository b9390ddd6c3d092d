"""Layerloom, and the bare matrix products that bound it."""

from math import prod

import numpy as np
from threadpoolctl import threadpool_limits

from layerloom import NetworkClassifier, layers
from layerloom.data.dataset import Samples
from layerloom.data.encoding import Signature
from layerloom.engine import ops
from layerloom.engine.cpu.predictor import Predictor
from layerloom.engine.cpu.threads import cores
from layerloom.engine.weights import initial_weights
from layerloom.network.build import Built
from layerloom.network.sketch import chain
from layerloom.network.templates import TEMPLATES
from layerloom.training.settings import Settings
from layerloom.training.trainer import Trainer
from tests.benchmarks.speed.work import best_seconds


def hidden(work):
    if work.kind == "dense":
        return [layers.Dense(units=units) for units in work.widths]
    if work.kind == "cnn":
        pairs = [
            (layers.Conv2D(filters=n, padding="valid"), layers.MaxPool2D()) for n in work.widths
        ]
        return [*(layer for pair in pairs for layer in pair), layers.Flatten()]
    if work.kind == "lstm":
        return [layers.LSTM(units=work.widths[0])]
    return TEMPLATES[work.kind].hidden(Signature(work.shape, (work.classes,), "classification"), 1)


def network(work):
    text = work.kind == "gpt"
    source = layers.Input(shape=work.shape, vocabulary=work.classes * text)
    return chain([source, *hidden(work), layers.Output(shape=(*work.shape * text, work.classes))])


def train(work):
    x, y = work.data()
    samples = Samples(x, y, np.arange(len(x)), np.arange(0))
    trainer = Trainer(network(work), samples, Settings(epochs=10**6, batch_size=work.batch))
    return best_seconds(lambda: list(trainer.run(work.steps))) / work.steps


def predict(work, rows):
    x, _ = work.data(max(rows, 64))
    if work.kind == "gpt":
        graph = Built(network(work)).graph
        run = Predictor(graph, initial_weights(graph, 0))
    else:
        labels = np.arange(64) % work.classes
        run = NetworkClassifier(hidden(work), epochs=1).fit(x[:64], labels).predict_proba
    x = x[:rows]
    return best_seconds(lambda: run(x), 0.7)


def floor(work):
    """Each matrix product of a step alone, in cache, as if the cores shared them perfectly."""
    total, first = 0.0, True
    for tensor in Built(network(work)).graph.tensors:
        op, rows = tensor.op, work.batch * prod(tensor.shape[:-1])
        if isinstance(op, ops.Attend):
            steps, size = tensor.shape[0], tensor.shape[1] // op.heads
            total += 2 * work.batch * op.heads * sum(_products(steps, size, steps))
        elif isinstance(op, ops.Affine | ops.Convolve | ops.Recur):
            part = min(rows, 512)
            times = _products(part, prod(op.weight.shape[:-1]), op.weight.shape[-1])
            total += rows / part * sum(times[: 2 if first else 3])
        first = first and not op.weights
    return total / cores()


def _products(rows, inner, columns):
    x, w, y = (np.ones(s, np.float32) for s in ((rows, inner), (inner, columns), (rows, columns)))
    with threadpool_limits(1):
        return [
            best_seconds(lambda a=a, b=b, out=out: np.matmul(a, b, out=out), 0.01)
            for a, b, out in ((x, w, y.copy()), (x.T, y, w.copy()), (y, w.T, x.copy()))
        ]
