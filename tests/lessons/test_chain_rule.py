from itertools import pairwise

import numpy as np
import pytest
from sklearn.datasets import load_iris

from layerloom import layers
from layerloom.data.dataset import Dataset, Samples
from layerloom.data.encoding import ArrayInputs, Classes, Encoder, Numbers, Reconstruction
from layerloom.data.recipe import Recipe
from layerloom.engine.cpu.predictor import Predictor
from layerloom.engine.weights import initial_weights
from layerloom.errors import Refusal
from layerloom.lessons import working
from layerloom.lessons.backpropagation import Place, trainers_gradients
from layerloom.lessons.worked_example import Example, flowers
from layerloom.network.build import Built
from layerloom.network.sketch import chain
from layerloom.network.templates import fitted

BENDS = ("none", "relu", "leaky_relu", "sigmoid", "tanh", "gelu")
TARGETS = (
    Classes(column="y", names=tuple("abcdefgh")),
    Numbers(columns=("u", "v"), centres=(0, 0), spreads=(1, 1)),
    Reconstruction(),
)


def example_of(hidden, target=TARGETS[0], seed=0):
    random = np.random.default_rng(seed)
    encoder = Encoder(inputs=ArrayInputs(shape=(3, 3)), target=target)
    network = chain([layers.Input(), layers.Flatten(), *hidden, layers.Output()])
    graph = Built(fitted(network, encoder.signature)).graph
    weights = {
        name: (0.5 * random.standard_normal(values.shape)).astype(np.float32)
        for name, values in initial_weights(graph, 0).items()
    }
    y = {"classes": random.integers(0, 8, 4, np.int32), "numbers": random.random((4, 2), "f")}
    x = random.standard_normal((4, 3, 3), "f")
    samples = Samples(x, y.get(target.kind), np.arange(4), np.arange(0))
    dataset = Dataset(Recipe(), encoder, samples, np.arange(0), x.__getitem__, "")
    return Example.of(graph, weights, 0, dataset), graph, weights


@pytest.mark.parametrize("seed", range(12))
def test_the_working_agrees_with_the_engine_and_with_finite_differences(seed):
    random, hidden = np.random.default_rng(seed), []
    for depth in range(seed % 4):
        bend, units = BENDS[(seed + depth) % 6], int(random.integers(2, 10))
        hidden += [layers.Dense(units=units, activation=bend, bias=depth != 1), layers.Dropout()]
    example, graph, weights = example_of(hidden, TARGETS[seed % 3], seed)
    trace = example.trace(2, example.layers)

    (answers,) = Predictor(graph, weights)(example.samples.x)
    np.testing.assert_allclose(trace.h[-1], answers[2].ravel(), rtol=1e-4, atol=1e-5)
    for number, found in enumerate(trainers_gradients(trace)):
        np.testing.assert_allclose(trace.gradients(number), found, rtol=1e-3, atol=1e-5)
        for source in (0, len(found) - 1):
            place = Place(number, source, int(random.integers(found.shape[1])))
            gradient = trace.gradient(place)
            assert trace.finite_difference(place) == pytest.approx(gradient, rel=1e-5, abs=1e-8)
            for step in working.steps(example, 2, trace, place):
                *terms, result = (value for _, _, value in step.lines)
                join = {"added up": np.sum, "multiplied": np.prod}.get(step.lines[-1][1])
                assert not join or join(terms) == pytest.approx(result)
            assert result == gradient

    traces = [trace]
    for _ in range(3):
        traces.append(traces[-1].updated(0.005))
    assert all(after.loss < before.loss for before, after in pairwise(traces))


@pytest.mark.parametrize(
    ("hidden", "reason"),
    [
        ([layers.BatchNorm()], "batch_norm_1 is not a plain dense layer"),
        ([layers.Dense(activation="softmax")], "dense_1 is not a plain dense layer"),
        ([layers.Dense(units=600)] * 2, "300,000 weights"),
        ([layers.Dense(units=2)] * 12, "12 layers deep"),
    ],
)
def test_other_networks_are_refused_with_the_reason(hidden, reason):
    with pytest.raises(Refusal, match=reason):
        example_of(hidden)


def test_the_built_in_flowers_are_fishers():
    iris, rows, example = load_iris(), [0, 50, 100, 1, 51, 101], flowers()
    assert [list(map(float, example.cells(row))) for row in range(6)] == iris.data[rows].tolist()
    assert example.samples.y.tolist() == iris.target[rows].tolist()
