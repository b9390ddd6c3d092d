import threading

import numpy as np
import pytest

from layerloom import layers
from layerloom.data.dataset import Samples
from layerloom.data.encoding import Signature
from layerloom.engine.cpu.predictor import Predictor
from layerloom.errors import Refusal
from layerloom.layers import Dense, Dropout, Flatten, Input, Output
from layerloom.network.build import Built, weights_that_fit
from layerloom.network.sketch import chain
from layerloom.network.templates import TEMPLATES
from layerloom.training.curves import Curve
from layerloom.training.records import MOST_POINTS
from layerloom.training.schedule import rate_shares
from layerloom.training.settings import Settings
from layerloom.training.trainer import Trainer
from tests.networks import random_samples, random_weights

PLAIN = chain([Input(), Dense(units=16), Dropout(), Output()])
PICTURES = chain(
    [Input(shape=(9, 9, 2)), layers.Conv2D(), layers.BatchNorm(), Dropout(), Flatten(), Output()]
)
BUSY = Settings(
    epochs=6, batch_size=32, schedule="cosine", warm_up=0.2, averaging=0.2, flip=True, shift=1
)


def same(first, second):
    return first.keys() == second.keys() and all((first[k] == second[k]).all() for k in first)


def test_the_seed_alone_decides_the_weights():
    samples = random_samples(PLAIN, 50)
    one, again, other = (
        Trainer(PLAIN, samples, Settings(epochs=3, seed=seed)).finish().weights
        for seed in (1, 1, 2)
    )
    assert same(one, again)
    assert not same(one, other)


@pytest.mark.parametrize("stop", [1, 4, 9, 23])
def test_resuming_gives_the_weights_of_never_stopping(stop):
    samples = random_samples(PICTURES, 100, 20)
    whole = Trainer(PICTURES, samples, BUSY).finish()
    first, second = Trainer(PICTURES, samples, BUSY), Trainer(PICTURES, samples, BUSY)
    assert list(first.run(stop))[-1] == stop
    second.restore(first.checkpoint())
    resumed = second.finish()
    assert same(whole.weights, resumed.weights)
    np.testing.assert_allclose(whole.history.epochs, resumed.history.epochs)
    np.testing.assert_allclose(whole.history.batches, resumed.history.batches)


def test_interruptions_change_nothing():
    samples = random_samples(PICTURES, 400, 50)
    trainer, over = Trainer(PICTURES, samples, BUSY), threading.Event()

    def pester():
        for _ in range(200):
            if over.wait(0.0005):
                return
            trainer.interrupt()

    thread = threading.Thread(target=pester)
    thread.start()
    slices = list(trainer.run())
    over.set()
    thread.join()
    assert len(slices) > 2
    assert same(trainer.snapshot().weights, Trainer(PICTURES, samples, BUSY).finish().weights)


def test_early_stopping_keeps_the_best_weights():
    samples = random_samples(PLAIN, 30, 30)
    trainer = Trainer(PLAIN, samples, Settings(epochs=500, patience=5, learning_rate=0.05))
    end = trainer.finish()
    losses = end.history.column("validation_loss")
    assert (end.status, len(losses)) == ("stopped_early", end.best_epoch + 5)
    (chances,) = Predictor(trainer.graph, end.weights)(samples.x[30:])
    assert -np.log(chances[np.arange(30), samples.y[30:]]).mean() == pytest.approx(losses.min())


@pytest.mark.parametrize("optimiser", ["sgd", "adam"])
def test_divergence_keeps_finite_weights_and_names_the_rate(optimiser):
    network = chain([Input(), Dense(), Dense(), Output(task="regression")])
    settings = Settings(optimiser=optimiser, learning_rate=1000)
    end = Trainer(network, random_samples(network, 300), settings).finish()
    assert end.status == "diverged"
    assert "learning rate" in end.message
    assert all(np.abs(weight).max() < 10 for weight in end.weights.values())


def test_frozen_layers_stay_as_they_are():
    network = chain([Input(), Dense(frozen=True), layers.BatchNorm(frozen=True), Output()])
    start = random_weights(network)
    settings = Settings(epochs=2, optimiser="adamw", l2=0.1)
    end = Trainer(network, random_samples(network), settings, start).finish().weights
    assert {name for name in start if (start[name] != end[name]).any()} == {
        "output.weight",
        "output.bias",
    }


def test_dropout_silences_its_share_and_keeps_the_mean():
    network = chain(
        [Input(shape=(4000,)), Dropout(rate=0.3), Output(task="regression", shape=(1,))]
    )
    samples = Samples(np.ones((1, 4000)), np.ones((1, 1), np.float32), np.arange(1), np.arange(0))
    trainer, masks = Trainer(network, samples, Settings(epochs=2)), []
    for _ in range(2):
        list(trainer.run(1))
        gradients = trainer.gradients()
        masks.append(gradients["output.weight"] / gradients["output.bias"])
    assert (masks[0] == 0).mean() == pytest.approx(0.3, abs=0.03)
    assert masks[0].mean() == pytest.approx(1, abs=0.05)
    assert ((masks[0] == 0) & (masks[1] == 0)).mean() == pytest.approx(0.09, abs=0.02)


def test_pictures_are_flipped_and_shifted_in_training():
    network = chain([Input(shape=(5, 5, 1)), Flatten(), Output(task="regression", shape=(1,))])
    picture = np.zeros((1, 5, 5, 1), np.uint8)
    picture[0, 2, 1] = 1
    samples = Samples(picture, np.full((1, 1), 9, np.float32), np.arange(1), np.arange(0))

    def places(**changes):
        trainer, seen = Trainer(network, samples, Settings(epochs=200, **changes)), set()
        for _ in range(200):
            list(trainer.run(1))
            seen.add(divmod(int(np.abs(trainer.gradients()["output.weight"]).argmax()), 5))
        return seen

    assert places(flip=True) == {(2, 1), (2, 3)}
    assert places(shift=1) == {(row, column) for row in (1, 2, 3) for column in (0, 1, 2)}


@pytest.mark.parametrize("schedule", ["cosine", "linear", "step"])
def test_schedules_climb_and_then_fall_to_the_final_rate(schedule):
    shares = rate_shares(Settings(schedule=schedule, warm_up=0.1), np.arange(100), 100)
    assert (np.diff(shares[:11]) > 0).all()
    assert (np.diff(shares[10:]) <= 0).all()
    assert (shares[10], shares[-1]) == pytest.approx((1, 0.01))


def test_a_network_too_large_is_refused_by_the_name_of_its_layer():
    network = chain([Input(), Dense(units=1_000_000), Dense(units=1_000_000), Output()])
    with pytest.raises(Refusal, match="GB of it for dense_2"):
        Trainer(network, random_samples(network), Settings())


def test_data_that_does_not_fit_is_refused():
    samples = random_samples(PLAIN)
    with pytest.raises(Refusal, match="does not suit the target"):
        Trainer(PLAIN, Samples(samples.x, samples.y + 5, samples.train, samples.train), Settings())
    with pytest.raises(Refusal, match="takes samples of"):
        Trainer(PICTURES, samples, Settings())


def test_long_curves_are_thinned_evenly_and_keep_both_ends():
    curve = Curve(np.empty((0, 1)))
    for number in range(40_001):
        curve.add((number,))
    rows = curve.rows()[:, 0]
    assert MOST_POINTS // 2 <= len(rows) <= MOST_POINTS
    assert (rows[0], rows[-1]) == (0, 40_000)
    assert len(set(np.diff(rows[:-1]))) == 1


def test_edits_keep_the_weights_that_still_fit():
    old = chain([Input(), Dense(units=3), Dense(units=4), Output()])
    first, second = old.nodes[1:3]
    edited = (first.changed(name="renamed"), second.changed(layer=Dense(units=5)))
    new = old.changed(nodes=(old.nodes[0], *edited, old.nodes[3]))
    kept = weights_that_fit(Built(old), random_weights(old), Built(new))
    assert set(kept) == {"renamed.weight", "renamed.bias"}


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("linear", (6,)),
        ("mlp", (6,)),
        ("rbf", (2,)),
        ("cnn", (6, 7, 1)),
        ("resnet", (6, 6, 3)),
        ("lstm", (5, 2)),
        ("autoencoder", (3, 3, 1)),
        ("gpt", (4,)),
    ],
)
def test_templates_learn(name, shape):
    x = np.random.default_rng(0).standard_normal((64, *shape), np.float32)
    y = (x.reshape(64, -1).sum(axis=1) > 0).astype(np.int32)
    signature = Signature(shape, (2,), "classification")
    if name == "autoencoder":
        y, signature = None, Signature(shape, shape, "regression")
    if name == "gpt":
        x = (x > 0).astype(np.int32)
        y, signature = 1 - x, Signature(shape, (*shape, 2), "classification", 2)
    rate = 0.1 if name in ("linear", "rbf") else 0.005
    settings = Settings(epochs=5 if name == "gpt" else 25, learning_rate=rate)
    samples = Samples(x, y, np.arange(64), np.arange(0))
    losses = Trainer(TEMPLATES[name].network(signature, 64), samples, settings).finish().history
    assert losses.column("loss")[-1] < 0.7 * losses.column("loss")[0]
