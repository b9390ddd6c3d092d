import random
from dataclasses import replace

import numpy as np
import pytest

from layerloom.errors import Refusal
from layerloom.network.blocks import group
from layerloom.network.build import Built
from layerloom.network.edits import delete
from layerloom.network.model import Network
from layerloom.network.templates import fitted
from layerloom.project import runs
from layerloom.project.differences import differences, same_layers
from layerloom.project.file import open_project, save_project
from layerloom.project.model import Project
from layerloom.project.probes import UNSEEN
from layerloom.project.session import MOST_CHECKPOINTS, Session
from layerloom.project.starts import Start, choose_start, encoding_to_keep
from tests.runs.samples import (
    dataset_at,
    same_arrays,
    same_result,
    small_design,
    with_layer,
    write_table,
)


def start_for(design, dataset, parent, **options):
    built = Built(fitted(design.network, dataset.encoder.signature))
    design = design.changed(network=built.network, recipe=dataset.recipe)
    return design, choose_start(design, built, dataset, parent, **options)


def go_on(design, dataset, parent, steps=None):
    design, start = start_for(design, dataset, parent)
    session = Session("Next", design, dataset, start)
    list(session.run(steps))
    return session.record()


@pytest.mark.parametrize(
    "settings",
    [{}, {"optimiser": "sgd", "schedule": "cosine", "warm_up": 0.2}, {"averaging": 0.2, "clip": 1}],
)
def test_stopping_saving_and_resuming_anywhere_changes_no_bit(dataset, tmp_path, settings):
    design, dice, run = small_design(dataset, **settings), random.Random(0), None
    while not run or run.state:
        run = go_on(design, dataset, run, steps=dice.randrange(12))
        save_project(Project(design, (run,)), tmp_path / "run.loom")
        run = open_project(tmp_path / "run.loom").latest
    whole = runs.train(design, dataset)
    assert same_result(run, whole)
    steps = [[each.snapshot.step for each in one.checkpoints] for one in (run, whole)]
    assert steps[0] == steps[1]


def test_a_branch_from_any_saved_checkpoint_repeats_the_run(design, dataset, unbroken, tmp_path):
    save_project(Project(design, (unbroken,)), tmp_path / "run.loom")
    reopened = open_project(tmp_path / "run.loom").latest
    for checkpoint in reopened.checkpoints:
        branch = go_on(design, dataset, reopened.at(checkpoint))
        assert branch.id != unbroken.id
        assert branch.origin.startswith("Branches from Run 1 at epoch")
        assert same_result(branch, unbroken)


@pytest.mark.parametrize("epochs", [1, 7, 300])
def test_checkpoints_are_few_and_evenly_spaced(dataset, epochs):
    run = runs.train(small_design(dataset, epochs=epochs), dataset)
    steps = [each.snapshot.step for each in run.checkpoints]
    assert MOST_CHECKPOINTS // 2 <= len(steps) <= MOST_CHECKPOINTS
    assert steps[0] == 0
    assert len(set(np.diff([*steps]))) == 1
    assert run.snapshot.step - steps[-1] <= steps[1]


def test_a_large_networks_checkpoints_hold_only_weights(design, dataset, unbroken, monkeypatch):
    size = sum(each.nbytes for each in unbroken.snapshot.weights.values())
    monkeypatch.setattr("layerloom.project.session.CHECKPOINT_BYTES_PER_RUN", 4 * size)
    run = go_on(design, dataset, go_on(design, dataset, None, steps=20))
    assert same_result(run, unbroken)
    assert 2 <= len(run.checkpoints) <= 4
    assert sum(map(runs.checkpoint_bytes, run.checkpoints)) == size * len(run.checkpoints)
    branch = go_on(design, dataset, run.at(run.checkpoints[1]), steps=0)
    assert same_arrays(branch.snapshot.weights, run.checkpoints[1].snapshot.weights)


def test_the_oldest_runs_give_up_their_checkpoints(unbroken, monkeypatch):
    size = sum(map(runs.checkpoint_bytes, unbroken.checkpoints))
    monkeypatch.setattr(runs, "CHECKPOINT_BYTES_PER_PROJECT", 2 * size)
    kept = ()
    for name in "abc":
        kept = runs.with_run(kept, replace(unbroken, id=name))
    assert {run.id: bool(run.checkpoints) for run in kept} == {"a": False, "b": True, "c": True}


def test_a_change_of_rate_is_used_and_recorded(design, dataset):
    session = Session("Run", design, dataset, Start())
    halfway = session.trainer.total_steps // 2
    list(session.run(halfway))
    session.set_learning_rate(0.5)
    session.set_learning_rate(0.001)
    list(session.run())
    run = session.record()
    assert run.rate_changes == ((halfway, 0.02, 0.001),)
    assert run.snapshot.history.column("learning_rate").tolist() == [0.02] * 6 + [0.001] * 6


def test_an_edit_keeps_the_layers_that_still_fit(design, dataset, unbroken):
    edited = with_layer(design, "dense_2", units=5)
    _, start = start_for(edited, dataset, unbroken)
    assert start.description == "Keeps 1 of 3 layers of Run 1"
    first = go_on(edited, dataset, unbroken, steps=0).snapshot.weights
    assert np.array_equal(first["dense_1.weight"], unbroken.snapshot.weights["dense_1.weight"])


@pytest.mark.parametrize(
    ("choices", "reason"),
    [({"seed": 1}, "split differently"), ({"validation_fraction": 0.4}, "differently")],
)
def test_weights_never_carry_over_to_another_split(design, table, unbroken, choices, reason):
    _, start = start_for(design, dataset_at(table, **choices), unbroken)
    assert (start.kind, start.weights) == ("fresh", {})
    assert reason in start.description


def test_frozen_weights_that_saw_the_test_rows_are_refused_down_the_generations(
    design, dataset, table, unbroken
):
    frozen = with_layer(design, "dense_1", frozen=True)
    child = go_on(frozen, dataset, unbroken)
    for parent in (unbroken, child):
        with pytest.raises(Refusal, match=r"dense_1 is frozen.*seen its test rows"):
            start_for(frozen, dataset_at(table, seed=1), parent)


def test_a_file_edited_in_place_counts_as_seen(tmp_path):
    old = dataset_at(write_table(tmp_path / "trees.csv"))
    run = runs.train(small_design(old, epochs=1), old)
    longer = dataset_at(write_table(tmp_path / "trees.csv", rows=123), encoding=old.encoder.inputs)
    with pytest.raises(Refusal, match="seen its test rows"):
        start_for(with_layer(run.design, "dense_1", frozen=True), longer, run)


def test_a_layer_that_was_always_frozen_has_seen_nothing(design, dataset, table):
    frozen = with_layer(design, "dense_1", frozen=True)
    _, start = start_for(frozen, dataset_at(table, seed=1), runs.train(frozen, dataset))
    assert (start.kind, start.weights) == ("fresh", {})


def test_frozen_layers_carry_onto_new_data_with_their_scaling(design, unbroken, tmp_path):
    frozen = with_layer(design, "dense_1", frozen=True)
    path = write_table(tmp_path / "other.csv", seed=5, stretch=2)
    with pytest.raises(Refusal, match="learnt from other inputs"):
        start_for(frozen, dataset_at(path), unbroken)
    encoding = encoding_to_keep(Built(frozen.network), dataset_at(path), unbroken)
    run = go_on(frozen, dataset_at(path, encoding=encoding), unbroken)
    old, new = unbroken.snapshot.weights, run.snapshot.weights
    assert run.encoder.inputs == unbroken.encoder.inputs
    assert np.array_equal(new["dense_1.weight"], old["dense_1.weight"])
    assert not np.array_equal(new["dense_2.weight"], old["dense_2.weight"])


def test_a_run_is_never_scored_on_another_split(unbroken):
    assert runs.dataset_of(unbroken).fingerprint == unbroken.fingerprint
    resplit = unbroken.design.changed(recipe=unbroken.design.recipe.changed(seed=1))
    with pytest.raises(Refusal, match="holds back other rows"):
        runs.dataset_of(replace(unbroken, design=resplit))


def test_probes_are_made_up_and_awkward(unbroken, dataset):
    probes, real = unbroken.probes, dataset.raw(np.arange(len(dataset.samples.x)))
    assert np.isnan(probes["width"]).any()
    assert {"", UNSEEN, "clay"} <= set(probes["soil"])
    assert not np.isin(probes["width"], real["width"]).any()
    assert np.isfinite(unbroken.model.outputs(probes)).all()


def test_imported_weights_are_checked(design, dataset, unbroken):
    weights = unbroken.snapshot.weights
    run = runs.imported(weights, design, dataset, None, ())
    assert same_arrays(run.snapshot.weights, weights)
    for change, reason in [(np.zeros(2), "has shape"), (np.full(8, 1e99), "infinite")]:
        with pytest.raises(Refusal, match=rf"dense_1\.bias .*{reason}"):
            runs.imported(weights | {"dense_1.bias": change}, design, dataset, None, ())
    with pytest.raises(Refusal, match="Open the data first"):
        runs.imported(weights, design, None, None, ())


def test_grouping_or_drawing_again_leaves_the_layers_the_same(design, dataset):
    network = design.network
    grouped, block_id = group(network, [node.id for node in network.nodes[1:3]])
    assert same_layers(network, grouped)
    assert same_layers(grouped, small_design(dataset).network)
    frozen = with_layer(design.changed(network=grouped), grouped.node(block_id).name, frozen=True)
    assert not same_layers(network, frozen.network)


def test_differences_name_only_what_differs(design):
    moved = Network(nodes=tuple(node.changed(x=9.0) for node in design.network.nodes))
    assert same_layers(design.network, moved)
    other = with_layer(design.changed(network=moved), "dense_1", units=3)
    other = other.changed(settings=design.settings.changed(optimiser="sgd"))
    assert not same_layers(design.network, other.network)
    without = design.changed(network=delete(design.network, [design.network.nodes[2].id]))
    assert differences([without, design]) == {"dropout_1": ["no", "yes"]}
    ignoring = design.changed(recipe=design.recipe.with_role("soil", "ignored"))
    assert differences([design, ignoring]) == {"column “soil”": ["–", "ignored"]}
    assert differences([design, other]) == {
        "dense_1: units": ["8", "3"],
        "optimiser": ["Adam", "SGD"],
    }
