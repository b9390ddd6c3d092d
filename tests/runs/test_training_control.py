import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from layerloom.gui.runs import worker
from tests.runs.samples import same_arrays, same_result, small_design, with_layer, write_table
from tests.runs.studio import wait_until


def edit_settings(studio, **changes):
    studio.document.edit_settings(studio.document.design.settings.changed(**changes), "Change")


def test_pausing_stepping_and_stopping_change_no_bit(studio, unbroken):
    training, document = studio.training, studio.document
    studio.start_slowly()
    training.pause()
    assert training.state == "paused"
    studio.settle()
    step, per_epoch = document.shown.snapshot.step, document.shown.snapshot.steps_per_epoch
    training.step_batch()
    studio.settle()
    assert document.shown.snapshot.step == step + 1
    training.step()
    studio.settle()
    assert document.shown.snapshot.step == ((step + 1) // per_epoch + 1) * per_epoch
    training.stop()
    assert (training.state, training.verb) == ("idle", "Resume")
    studio.start_slowly()
    training.stop()
    run = studio.train()  # It is pressed before the thread has even ended.
    assert document.runs == (run,)
    assert same_result(run, unbroken)
    assert run.scores == unbroken.scores


def test_a_paced_run_is_seen_learning_and_gives_the_same_weights(studio, unbroken, monkeypatch):
    monkeypatch.setattr(worker, "WATCHING_SECONDS", 1.0)
    steps = set()
    studio.document.snapshot_changed.connect(lambda: steps.add(studio.document.shown.snapshot.step))
    studio.training.paced = True
    assert same_result(studio.train(), unbroken)
    assert 0 in steps
    assert len(steps) > 2


def test_editing_meanwhile_is_safe_and_only_the_rate_reaches_the_run(studio, design):
    studio.start_slowly()
    studio.document.edit(with_layer(design, "dense_1", units=3), "Edit")
    edit_settings(studio, learning_rate=0.005, epochs=2)
    assert "next run" in studio.page.bar.next.text()
    studio.training.set_paced(False)
    studio.settle()
    run = studio.document.shown
    assert run.design == design.changed(settings=design.settings.changed(learning_rate=0.005))
    assert [change[1:] for change in run.rate_changes] == [(0.02, 0.005)]
    assert run.snapshot.history.column("learning_rate")[-1] == 0.005


def test_train_goes_on_and_reset_starts_fresh(studio, unbroken):
    bar = studio.page.bar
    assert (bar.train.text(), bar.next.text()) == ("Train", "Starts from fresh weights")
    first = studio.train()
    assert bar.train.text() == "Train on"
    assert bar.next.text().startswith("Keeps the weights of Run 1")
    second = studio.train()
    assert same_arrays(second.checkpoints[0].snapshot.weights, first.snapshot.weights)
    bar.reset.click()
    assert (studio.document.shown, bar.train.text()) == (None, "Train")
    assert same_result(studio.train(), unbroken)
    assert [run.name for run in studio.document.runs] == ["Run 1", "Run 2", "Run 3"]


def test_reset_during_training_keeps_the_run_but_shows_nothing(studio):
    studio.start_slowly()
    studio.training.reset()
    studio.settle()
    assert studio.document.shown is None
    assert studio.document.runs[0].state


def test_divergence_stops_and_offers_to_go_back(studio, dataset):
    studio.document.edit(small_design(dataset, optimiser="sgd", learning_rate=1e5), "Edit")
    bar, run = studio.page.bar, studio.train()
    assert "learning rate" in studio.refusals[-1]
    assert bar.go_back.text() == "Go back with rate 10000"
    for _ in range(8):
        if run.snapshot.status != "diverged":
            break
        assert all(np.isfinite(each).all() for each in run.snapshot.weights.values())
        assert bar.go_back.isVisible()
        bar.go_back.click()
        studio.settle()
        run = studio.document.shown
    assert run.snapshot.status == "finished"
    assert run.origin.startswith("Branches from")
    assert run.design.settings.learning_rate <= 1000
    assert not bar.go_back.isVisible()


def test_what_cannot_train_is_refused_in_words(open_studio, design):
    studio = open_studio()
    studio.train()
    assert "no data" in studio.refusals[-1]
    for name in ("dense_1", "dense_2", "output"):
        design = with_layer(design, name, frozen=True)
    studio.load(design)
    studio.train()
    assert "Every layer is frozen" in studio.refusals[-1]
    assert (studio.training.state, studio.document.runs) == ("idle", ())


def test_imported_weights_predict_and_their_frozen_layers_carry_on(studio, unbroken, tmp_path):
    document, weights = studio.document, unbroken.snapshot.weights
    studio.training.use_weights(weights)
    assert same_arrays(document.shown.snapshot.weights, weights)
    document.edit(with_layer(document.design, "dense_1", frozen=True), "Freeze")
    path = write_table(tmp_path / "other.csv", seed=4, stretch=2)
    document.edit_recipe(document.design.recipe.changed(path=str(path)), "Open")
    studio.training.start()  # The data is still loading.
    wait_until(lambda: len(document.runs) == 2 or studio.refusals)
    studio.settle()
    run = document.shown
    assert run.encoder.inputs == unbroken.encoder.inputs
    assert run.fingerprint != unbroken.fingerprint
    assert np.array_equal(run.snapshot.weights["dense_1.weight"], weights["dense_1.weight"])
    assert not np.array_equal(run.snapshot.weights["dense_2.weight"], weights["dense_2.weight"])


def test_the_settings_are_edited_undoably(studio):
    page, document = studio.page, studio.document
    fields = page.settings.fields
    assert set(fields) == set(type(document.design.settings).model_fields)
    assert fields["weight_decay"].isHidden()
    fields["optimiser"].setCurrentText("AdamW")
    assert not fields["weight_decay"].isHidden()
    page.bar.rate.setValue(0.3)
    assert fields["learning_rate"].value() == document.design.settings.learning_rate == 0.3
    page.bar.rate.setValue(0)
    assert "above 0" in studio.refusals[-1]
    document.undo()
    assert page.bar.rate.value() == 0.02


def test_runs_are_compared_scrubbed_branched_and_deleted(studio, design):
    document, page = studio.document, studio.page
    panel = page.runs
    page.side.setCurrentWidget(panel)
    first = studio.train()
    document.edit(with_layer(design, "dense_2", units=4), "Edit")
    studio.train()
    older = panel.list.topLevelItem(1)
    older.setCheckState(0, Qt.CheckState.Checked)
    assert document.compared == (first.id,)
    line = panel.differences.topLevelItem(0)
    assert [line.text(column) for column in range(3)] == ["dense_2: units", "6", "4"]

    place = panel.list.visualItemRect(older).center()
    QTest.mouseClick(panel.list.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert document.shown is first
    panel.restore.click()
    assert document.design == design
    panel.scrubber.setValue(2)
    assert document.shown.snapshot is first.checkpoints[2].snapshot
    assert (document.shown.scores, page.bar.train.text()) == ({}, "Branch")
    panel.branch.click()
    studio.settle()
    assert len(document.runs) == 3
    assert same_result(document.shown, first)

    panel.list.topLevelItem(0).setText(0, "<b>Best</b>")
    assert document.shown.name == "<b>Best</b>"
    panel.delete.click()
    assert [run.name for run in document.runs] == ["Run 1", "Run 2"]
    panel.undelete.click()
    assert document.runs[-1].name == document.shown.name == "<b>Best</b>"


def test_train_waits_for_a_change_of_recipe_that_is_still_loading(studio):
    wanted = studio.document.design.recipe.with_role("soil", "ignored")
    studio.window.loader.change(wanted, "Ignore soil")
    studio.training.start()
    wait_until(lambda: studio.document.runs)
    studio.settle()
    assert [run.design.recipe for run in studio.document.runs] == [wanted]


def test_two_runs_never_share_a_name(studio):
    document, panel = studio.document, studio.page.runs
    studio.page.side.setCurrentWidget(panel)
    studio.train()
    panel.delete.click()
    studio.train()
    panel.undelete.click()
    assert [run.name for run in document.runs] == ["Run 1", "Run 1 (2)"]
    panel.list.topLevelItem(1).setText(0, "Run 1 (2)")
    assert [run.name for run in document.runs] == ["Run 1 (2) (2)", "Run 1 (2)"]


def test_three_compared_runs_are_all_in_sight(studio, design):
    document, panel = studio.document, studio.page.runs
    studio.page.side.setCurrentWidget(panel)
    for units in (3, 4, 5):
        document.edit(with_layer(design, "dense_2", units=units), "Edit")
        studio.train()
    document.compare(tuple(run.id for run in document.runs))
    table = panel.differences
    assert table.columnCount() == 4
    assert table.header().length() <= table.viewport().width()
