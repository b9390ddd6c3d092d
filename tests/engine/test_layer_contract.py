import numpy as np
import pytest

from layerloom import layers
from layerloom.engine.cpu import plan
from layerloom.engine.cpu.predictor import Predictor, input_gradient
from layerloom.network.build import Built
from layerloom.network.model import Network
from layerloom.network.sketch import chain
from layerloom.training.settings import Settings
from tests.engine.checks import (
    SETTINGS_CASES,
    check_against_torch,
    check_finite_differences,
    check_settings,
    check_shapes,
)
from tests.networks import LAYER_CASES, random_network, random_samples, random_weights


@pytest.fixture
def three_lanes(monkeypatch):
    """Small networks would use one thread, which would leave the sharing of work untested."""
    monkeypatch.setattr(plan, "OPERATIONS_PER_LANE", 1)
    monkeypatch.setattr(plan, "cores", lambda: 3)


@pytest.mark.parametrize("name", LAYER_CASES)
def test_shapes_gradients_and_saving(name):
    network = LAYER_CASES[name]
    check_shapes(network)
    check_finite_differences(network)
    assert Network.model_validate_json(network.model_dump_json()) == network


# Dropout's random choices cannot be shared with PyTorch.
@pytest.mark.parametrize("name", [name for name in LAYER_CASES if "Dropout" not in name])
def test_layers_match_torch(name):
    check_against_torch(LAYER_CASES[name])


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs_have_true_gradients(seed, three_lanes):
    check_shapes(random_network(seed))
    check_finite_differences(random_network(seed))


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs_match_torch(seed, three_lanes):
    check_against_torch(random_network(seed), Settings(optimiser="sgd"))


@pytest.mark.parametrize("name", [n for n in LAYER_CASES if "default" in n and "Dropout" not in n])
def test_single_precision_on_several_lanes_matches_torch(name, three_lanes):
    check_against_torch(LAYER_CASES[name], Settings(optimiser="sgd"), np.float32, 2e-5)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(
    "changes",
    SETTINGS_CASES,
    ids=str,
)
def test_training_settings_match_torch(task, changes, three_lanes):
    check_settings(task, changes)


def test_wide_layers_match_torch(three_lanes):
    """Large enough for bands of windows, blocks of matrices and whole vectors, with remainders."""
    network = chain(
        [
            layers.Input(shape=(13, 12, 19)),
            layers.BatchNorm(),
            layers.Conv2D(filters=21),
            layers.MaxPool2D(),
            layers.Flatten(),
            layers.Dense(units=700),
            layers.Output(),
        ]
    )
    check_against_torch(network, Settings(optimiser="sgd"))


@pytest.mark.parametrize("seed", range(6))
def test_input_gradient_matches_finite_differences(seed):
    network = random_network(seed)
    graph, weights, x = Built(network).graph, random_weights(network), random_samples(network, 2).x
    random = np.random.default_rng(seed)
    pull, direction = random.normal(size=(2, *graph.output.shape)), random.normal(size=x.shape)
    predict = Predictor(graph, weights, dtype=np.float64)
    rise = predict(x + 1e-7 * direction)[0] - predict(x - 1e-7 * direction)[0]
    found = input_gradient(graph, weights, x, graph.output, pull)
    assert (found * direction).sum() == pytest.approx((rise * pull).sum() / 2e-7, 1e-2, 1e-4)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-6), (np.float32, 1e-4)])
@pytest.mark.parametrize("shape", [(19, 16, 17), (10, 13, 16)])
def test_winograd_convolution_matches_torch(shape, dtype, tolerance, three_lanes):
    convolutions = [
        layers.Conv2D(filters=35, activation="tanh"),
        layers.Conv2D(filters=16, activation="none", bias=False, frozen=shape[0] == 10),
        layers.Conv2D(filters=18, activation="sigmoid", padding="valid"),
    ]
    network = chain([layers.Input(shape=shape), *convolutions, layers.Flatten(), layers.Output()])
    check_against_torch(network, Settings(optimiser="sgd"), dtype, tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-6), (np.float32, 1e-4)])
@pytest.mark.parametrize("padding", ["same", "valid"])
@pytest.mark.parametrize("shape", [(31, 28, 17), (10, 11, 16)])
def test_winograd_convolution_with_pooling_matches_torch(shape, padding, dtype, tolerance):
    """The first has several bands to an image, and the second several images to a band."""
    pooled = [layers.Conv2D(filters=19, padding=padding), layers.MaxPool2D(), layers.Flatten()]
    before = [layers.Input(shape=shape), layers.Dense(units=shape[2], activation="tanh")]
    network = chain([*before, *pooled, layers.Output()])
    check_against_torch(network, Settings(optimiser="sgd"), dtype, tolerance)
