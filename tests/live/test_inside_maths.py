from dataclasses import replace

import numpy as np
import pytest

from layerloom.analysis.inside import activations, health, weights
from layerloom.analysis.inside.forecast import Stretch
from layerloom.analysis.inside.surfaces import Plane
from layerloom.analysis.inside.wiring import dense_stack, wiring_of
from layerloom.engine import ops
from layerloom.layers import (
    LSTM,
    Conv2D,
    Dense,
    Dropout,
    Embedding,
    Flatten,
    MaxPool2D,
    MultiHeadAttention,
)
from layerloom.project.model import Design
from layerloom.project.runs import train
from layerloom.training.defaults import suggest
from layerloom.training.records import History
from tests.live.runs import sample, trained, watch


def symptoms(run, dataset):
    found = health.check(watch(run, dataset), run.snapshot, run.design.settings)
    return {(symptom.part.name, symptom.kind): symptom.message for symptom in found.symptoms}


def with_weights(run, **changes):
    values = run.snapshot.weights | {name.replace("__", "."): v for name, v in changes.items()}
    return replace(run, snapshot=replace(run.snapshot, weights=values))


def test_the_surface_is_the_models_own_answer_and_shows_no_test_row():
    data = sample("moons")
    run = trained(data, Dense(units=8))
    plane = Plane(watch(run, data))
    across, up = (side.middles(9) for side in plane.sides)
    wanted = run.model.outputs({"x1": across, "x2": np.full(9, up[2])})
    np.testing.assert_allclose(plane.answers(run.snapshot.weights, 9)[2], wanted, atol=1e-5)
    shown = np.concatenate([plane.train.places, plane.validation.places])
    assert len(shown) == 600 - len(data.test)
    assert not np.isin(data.raw(data.test)["x1"], shown[:, 0]).any()


def test_the_forecast_starts_from_the_truth_and_then_feeds_on_itself():
    data = sample("sales")
    run = trained(data, LSTM(units=4), epochs=2)
    stretch = Stretch(watch(run, data))
    found = stretch.forecast(run.snapshot.weights)
    wanted = run.model.predict(data.raw(np.sort(data.samples.validation)))
    np.testing.assert_allclose(found.followed[stretch.boundary :], wanted, rtol=1e-4)
    np.testing.assert_allclose(found.unaided[0], wanted[0], rtol=1e-4)
    assert not np.allclose(found.unaided[1:], wanted[1 : len(found.unaided)], rtol=1e-4)


def test_attention_maps_rebuild_the_engines_own_result():
    data = sample("sums")
    layers = Embedding(size=8, initialiser="he"), MultiHeadAttention(heads=2, causal=True)
    run = trained(data, *layers, epochs=1, steps_per_epoch=2)
    watched, row = watch(run, data), int(data.samples.train[0])
    part = watched.parts[1]
    maps = activations.attention(watched, run.snapshot.weights, part, row)
    attend, x = part.find(ops.Attend), activations.encoded(watched, row)
    projected, result = watched.compute(run.snapshot.weights, [*attend.inputs, attend], x)
    values = projected[0, :, 16:].reshape(-1, 2, 4)
    rebuilt = np.einsum("hqk,khd->qhd", maps, values).reshape(-1, 8)
    np.testing.assert_allclose(rebuilt, result[0], atol=1e-4)


def test_stages_and_tiles_of_a_convolutional_network():
    data = sample("digits")
    layers = Conv2D(filters=3), MaxPool2D(), Conv2D(filters=5), Flatten()
    run = trained(data, *layers, epochs=1)
    watched, values = watch(run, data), run.snapshot.weights
    before, after = activations.before_and_after(watched, values, watched.parts[0], 0)
    assert (before.title, after.title) == ("Before ReLU", "After ReLU") and before.values.min() < 0
    np.testing.assert_array_equal(after.values, np.maximum(before.values, 0))
    _, pooled = activations.before_and_after(watched, values, watched.parts[1], 0)
    np.testing.assert_array_equal(pooled.values, after.values.reshape(4, 2, 4, 2, 3).max((1, 3)))
    deep = weights.tiles_of(weights.tiled_tensor(watched.parts[2]), values)
    np.testing.assert_array_equal(deep.values[1 * 5 + 4], values["conv2d_2.weight"][:, :, 1, 4])
    assert not dense_stack(watched)


def test_a_dense_layer_on_pictures_is_shown_as_pictures():
    data = sample("digits")
    run = trained(data, Flatten(), Dropout(), Dense(units=3), epochs=1)
    watched = watch(run, data)
    tiles = weights.tiles_of(weights.tiled_tensor(watched.parts[2]), run.snapshot.weights)
    wanted = run.snapshot.weights["dense_1.weight"][:, 2].reshape(8, 8)
    np.testing.assert_array_equal(tiles.values[2], wanted)
    assert weights.tiled_tensor(watched.parts[3]) is None


def test_bands_are_equally_tall_and_lose_no_row():
    matrix = weights.Matrix(np.zeros((9, 1)), "", "", [], [], [("a", 6), ("b", 1), ("c", 2)])
    assert matrix.banded_rows().tolist() == [*range(6), *[6] * 6, 7, 7, 7, 8, 8, 8]


def test_wires_are_named_by_column_and_class():
    data = sample("iris")
    run = trained(data, Dense(units=20), epochs=1)
    wiring = wiring_of(watch(run, data), run.snapshot.weights, 10)
    columns = data.encoder.inputs.columns
    assert wiring.names == [[one.name for one in columns], [], list(data.encoder.target.names)]
    assert wiring.headings[1] == "dense_1\n10 of 20"
    own = run.snapshot.weights["dense_1.weight"][: len(columns[0].feature_names), :10]
    np.testing.assert_allclose(wiring.matrices[0][0], own.sum(axis=0), atol=1e-5)


def test_a_sample_of_a_matrix_reaches_every_column():
    columns = np.tile(np.arange(64.0), (4096, 1))
    assert len(np.unique(weights.some_of(columns, 1024))) == 64


def test_drift_stays_bounded_and_keeps_both_ends():
    drift = weights.Drift()
    for epoch in range(1000):
        drift.record(epoch, {"w": np.linspace(-epoch, epoch, 101)})
    epochs, rows = drift.of("w", {})
    assert len(epochs) == weights.MOST_MOMENTS and np.diff(epochs).max() < 20
    assert epochs[0] == 0 and rows[-1].tolist() == pytest.approx(
        np.array([-1, -0.9, -0.5, 0, 0.5, 0.9, 1]) * 999
    )


@pytest.mark.parametrize("name", ["moons", "spirals", "curve", "iris", "wine", "breast_cancer"])
def test_default_runs_raise_no_alarm(name):
    data = sample(name)
    network, settings = suggest(data)
    run = train(Design(network=network, settings=settings), data)
    assert symptoms(run, data) == {}


def test_dead_and_saturated_units_are_counted():
    data = sample("moons")
    run = trained(data, Dense(units=8, activation="tanh"), Dense(units=10), epochs=1)
    dead = with_weights(run, dense_2__bias=np.where(np.arange(10) < 9, -100.0, 100.0))
    assert symptoms(dead, data)["dense_2", "dead"].startswith("9 of 10 units are dead")
    flat = with_weights(run, dense_1__bias=np.full(8, 50.0))
    assert symptoms(flat, data)["dense_1", "saturated"].startswith("8 of 8 units are saturated")


@pytest.mark.parametrize(
    ("layers", "settings", "kind", "cure"),
    [
        ([Dense(units=8, activation="sigmoid")] * 7, {"optimiser": "sgd"}, "vanishing", "ReLU"),
        ([Dense(units=8, initialiser="zeros")], {}, "dead", "initialiser"),
        (
            [Dense(units=32)] * 2,
            {"learning_rate": 0.3, "keep_best": False},
            "dead",
            "learning rate",
        ),
        (
            [Dense(activation="none")] * 3,
            {"optimiser": "sgd", "learning_rate": 50},
            "exploding",
            "rate",
        ),
    ],
)
def test_classic_mistakes_are_diagnosed(layers, settings, kind, cure):
    data = sample("curve")
    found = symptoms(trained(data, *layers, **settings), data)
    assert any(its_kind == kind and cure in message for (_, its_kind), message in found.items())


def test_overfitting_needs_validation_to_worsen_while_training_improves():
    data = sample("moons")
    run = trained(data, epochs=1)
    epochs = np.arange(1.0, 61)

    def verdict(held_out, rows=100, keep_best=False, score=None):
        loss = np.exp(-epochs / 15)
        score = 1 - held_out / 2 if score is None else score
        table = np.column_stack([epochs, epochs, epochs, loss, 1 - loss, held_out, score])
        snapshot = replace(run.snapshot, history=History(table), best_epoch=20)
        settings = run.design.settings.changed(keep_best=keep_best)
        found = health.overfitting(None, snapshot, settings, rows)
        return "".join(f"{'Note' if each.harmless else 'Alarm'}: {each.message}" for each in found)

    falling = np.exp(-epochs / 8) + 0.3
    assert "Alarm: Overfitting after epoch 20" in verdict(
        falling + np.maximum(0, epochs - 20) / 100
    )
    kept = verdict(falling + np.maximum(0, epochs - 20) / 100, keep_best=True)
    assert kept.startswith("Note: The weights of epoch 20, the best, are kept.")
    as_right_as_ever = verdict(falling + epochs / 100, score=np.full(60, 0.85))
    assert as_right_as_ever.startswith("Note: It overfits")
    assert not verdict(falling)
    assert not verdict(falling + np.maximum(0, epochs - 20) / 100, rows=8)
    assert not verdict(falling + 0.3 * (epochs == 60))
    assert not verdict(np.full(60, np.nan))
