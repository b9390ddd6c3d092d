"""The layers' contract, on a GPU."""

from dataclasses import replace

import numpy as np
import pytest

from layerloom.engine.device import gpu_is_installed
from layerloom.layers import BatchNorm, Conv2D, Dense, Flatten, Input, MaxPool2D, Output
from layerloom.network.sketch import chain
from layerloom.training.settings import Settings
from layerloom.training.trainer import Trainer
from tests.benchmarks.speed import ours
from tests.benchmarks.speed.work import WORK
from tests.engine.checks import (
    SETTINGS_CASES,
    check_against_torch,
    check_finite_differences,
    check_settings,
)
from tests.networks import LAYER_CASES, random_network, random_samples, random_weights

if not gpu_is_installed():
    pytest.skip("CuPy is not installed", allow_module_level=True)
pytestmark = pytest.mark.usefixtures("gpu")

ADAM = Settings(device="cuda")
SGD = ADAM.changed(optimiser="sgd")


def check_against_the_cpu(network, rows=11, dtype=np.float64, tolerance=1e-6, **changes):
    """Unlike PyTorch, the CPU drops the same numbers, and has validation scores to compare."""
    samples, weights = random_samples(network, rows, rows // 2), random_weights(network)
    settings = SGD.changed(epochs=2, batch_size=rows * 2 // 3).changed(**changes)
    here, there = (
        Trainer(network, samples, settings.changed(device=device), weights, dtype).finish()
        for device in ("cpu", "cuda")
    )
    assert there.status == "finished"
    np.testing.assert_allclose(there.history.epochs, here.history.epochs, tolerance, tolerance)
    for name, weight in here.weights.items():
        np.testing.assert_allclose(there.weights[name], weight, tolerance, tolerance, err_msg=name)


@pytest.mark.parametrize("name", LAYER_CASES)
def test_layers_have_true_gradients_and_match_the_cpu_and_torch(name):
    network = LAYER_CASES[name]
    check_finite_differences(network, "cuda")
    check_against_the_cpu(network)
    if "Dropout" not in name:
        check_against_torch(network, ADAM)


@pytest.mark.parametrize("name", [n for n in LAYER_CASES if "default" in n and "Dropout" not in n])
def test_single_precision_matches_torch(name):
    check_against_torch(LAYER_CASES[name], SGD, np.float32, 2e-5)


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs(seed):
    check_finite_differences(random_network(seed), "cuda")
    check_against_torch(random_network(seed), SGD)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("changes", SETTINGS_CASES, ids=str)
def test_training_settings_match_torch(task, changes):
    check_settings(task, changes | {"device": "cuda"})


def test_augmenting_averaging_and_schedules_match_the_cpu():
    network = chain([Input(shape=(7, 6, 2)), Conv2D(filters=3), Flatten(), Output()])
    changes = {"flip": True, "shift": 2, "averaging": 0.5, "schedule": "cosine", "warm_up": 0.3}
    check_against_the_cpu(network, optimiser="adamw", epochs=6, **changes)


@pytest.mark.parametrize("name", [name for name in LAYER_CASES if "default" in name])
def test_tall_batches_match_the_cpu(name):
    """Their columns are summed in two rounds, and their weights' gradients in parts."""
    check_against_the_cpu(LAYER_CASES[name], rows=3072, epochs=1)


@pytest.mark.parametrize("name", ["mlp", "cnn", "resnet", "lstm", "gpt"])
def test_the_benchmark_networks_match_the_cpu(name):
    """Their rows are wider than a warp."""
    check_against_the_cpu(ours.network(WORK[name]), rows=5, tolerance=1e-5, learning_rate=1e-5)


@pytest.mark.parametrize("frozen", [False, True])
def test_convolving_a_few_images_at_a_time(monkeypatch, frozen):
    monkeypatch.setattr("layerloom.engine.gpu.convolution.MOST_WINDOW_NUMBERS", 9 * 8 * 27 * 3)
    middle = [Dense(units=3), Conv2D(filters=5, frozen=frozen), MaxPool2D(), BatchNorm(), Flatten()]
    check_against_the_cpu(chain([Input(shape=(9, 8, 3)), *middle, Output()]))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int32, np.float64])
def test_overlapping_rows_of_any_type_are_scaled_as_they_are_fetched(dtype):
    network = chain([Input(), Dense(), Output()])
    samples = random_samples(network, 20)
    width = samples.x.shape[1]
    x = np.lib.stride_tricks.sliding_window_view(np.arange(19 + width, dtype=dtype), width)
    samples = replace(samples, x=x, centre=12, spread=7.5)
    here, there = (
        Trainer(network, samples, SGD.changed(epochs=3, device=device)).finish().history.epochs
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(there, here, 1e-5)
