"""Whole runs on a GPU, through the trainer, the command line, Python and the window."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from layerloom import NetworkClassifier
from layerloom.cli.main import main
from layerloom.errors import Refusal
from layerloom.layers import Dense, Input, Output
from layerloom.network.sketch import chain
from layerloom.project.file import open_project, save_project
from layerloom.project.model import Project
from layerloom.project.session import Session
from layerloom.project.starts import Start
from layerloom.training.settings import Settings
from layerloom.training.trainer import Trainer
from tests.networks import random_samples
from tests.runs.samples import dataset_at, same_arrays, small_design, write_table
from tests.training.test_trainer import BUSY, PICTURES

pytestmark = pytest.mark.usefixtures("gpu")

ON_GPU = BUSY.changed(device="cuda")


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "trees.csv")


def without_a_gpu(*words):
    """Run a command that CUDA shows no GPU."""
    command = [sys.executable, "-m", "layerloom", *map(str, words)]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run(command, env=hidden, capture_output=True, text=True)


@pytest.mark.parametrize("stop", [1, 4, 9])
def test_resuming_gives_the_weights_of_never_stopping(stop):
    samples = random_samples(PICTURES, 100, 20)
    whole, first, second = (Trainer(PICTURES, samples, ON_GPU) for _ in range(3))
    list(first.run(stop))
    second.restore(first.checkpoint())
    assert same_arrays(whole.finish().weights, second.finish().weights)


def test_trainers_on_several_threads_do_not_disturb_each_other():
    samples = random_samples(PICTURES, 100, 20)
    with ThreadPoolExecutor(4) as pool:
        first, *rest = pool.map(lambda _: Trainer(PICTURES, samples, ON_GPU).finish(), range(8))
    assert all(same_arrays(first.weights, other.weights) for other in rest)


def test_snapshots_are_numpy_and_do_not_change_as_training_goes_on():
    trainer = Trainer(PICTURES, random_samples(PICTURES, 100, 20), ON_GPU)
    list(trainer.run(2))
    early = trainer.snapshot()
    before = {name: weight.copy() for name, weight in early.weights.items()}
    assert not same_arrays(before, trainer.finish().weights)
    assert same_arrays(before, early.weights)
    assert {type(weight) for weight in early.weights.values()} == {np.ndarray}
    assert min(early.gradient_sizes.values()) > 0


@pytest.mark.parametrize("optimiser", ["sgd", "adam"])
def test_divergence_keeps_finite_weights(optimiser):
    network = chain([Input(), Dense(), Dense(), Output(task="regression")])
    settings = Settings(optimiser=optimiser, learning_rate=1000, device="cuda")
    end = Trainer(network, random_samples(network, 300), settings).finish()
    assert end.status == "diverged"
    assert all(np.abs(weight).max() < 10 for weight in end.weights.values())


def test_a_network_too_large_is_refused_and_a_run_under_way_goes_on():
    import cupy

    samples = random_samples(PICTURES, 100, 20)
    running = Trainer(PICTURES, samples, ON_GPU)
    list(running.run(5))
    # Each wide layer's result takes 8 GB, and all are kept for the gradient.
    wide = [Dense(units=units) for _ in range(40) for units in (100_000, 1)]
    network = chain([Input(), *wide, Output()])
    free = cupy.cuda.runtime.memGetInfo()[0]
    with pytest.raises(Refusal, match="too little free memory"):
        Trainer(
            network, random_samples(network, 20_000), Settings(batch_size=20_000, device="cuda")
        )
    gc.collect()
    assert cupy.cuda.runtime.memGetInfo()[0] > free / 2
    assert same_arrays(
        running.finish().weights, Trainer(PICTURES, samples, ON_GPU).finish().weights
    )


def test_a_project_trained_there_predicts_without_a_gpu(table, tmp_path):
    project = tmp_path / "out.loom"
    train = ["train", str(table), "--target", "kind", "-o", str(project), "--device", "cuda"]
    assert main(train) == 0
    run, saved = open_project(project).latest, project.read_bytes()
    assert (run.design.settings.device, run.scores["accuracy"] > 0.8) == ("cuda", True)
    assert without_a_gpu("predict", project, table).stdout.count("\n") == 121
    refused = without_a_gpu(*train)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "NVIDIA's driver" in refused.stderr
    assert project.read_bytes() == saved


def test_a_run_begun_there_is_finished_without_a_gpu(table, tmp_path):
    dataset = dataset_at(table)
    design = small_design(dataset, device="cuda")
    session = Session("Run 1", design, dataset, Start())
    list(session.run(20))
    save_project(Project(design, (session.record(),)), tmp_path / "out.loom")
    assert without_a_gpu("resume", tmp_path / "out.loom", "--device", "cpu").returncode == 0
    resumed = open_project(tmp_path / "out.loom").latest.snapshot.weights
    for name, weight in session.trainer.finish().weights.items():
        np.testing.assert_allclose(resumed[name], weight, atol=1e-3)


def test_an_estimator_learns_there():
    x = np.random.default_rng(0).standard_normal((200, 2))
    y = x[:, 0] * x[:, 1] > 0
    model = NetworkClassifier(learning_rate=0.01, device="cuda", random_state=0).fit(x, y)
    assert model.score(x, y) > 0.9


def test_the_window_trains_there_and_pauses(qapp, table):
    from tests.runs.studio import Studio

    studio = Studio()
    studio.load(small_design(dataset_at(table)))
    studio.page.settings.fields["device"].setCurrentText("NVIDIA GPU")
    studio.start_slowly()
    studio.training.pause()
    studio.settle()
    assert studio.document.shown.snapshot.status == "unfinished"
    run = studio.train()
    assert (run.design.settings.device, run.snapshot.status) == ("cuda", "finished")
    assert run.scores["accuracy"] > 0.8
    assert not studio.refusals
    studio.close()
