import shutil
import subprocess
import sys

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from layerloom.files import replacing
from layerloom.gui.project_files.autosave import recovery_folder
from layerloom.gui.project_files.questions import Questions
from layerloom.project.file import open_project, save_project
from layerloom.project.model import Design, Project
from tests.runs.samples import dataset_at, same_result, small_design, with_layer, write_table
from tests.runs.studio import wait_until


def test_saving_and_opening_show_in_the_title_and_the_recent_files(studio, tmp_path, design):
    assert studio.window.isWindowModified()
    studio.train()
    studio.save_as(tmp_path / "trees")
    assert studio.window.windowTitle().startswith("trees[*]")
    assert not studio.window.isWindowModified()
    assert studio.files.recent()[0] == tmp_path / "trees.loom"
    studio.document.edit(with_layer(design, "dense_1", units=2), "Edit")
    assert studio.window.isWindowModified()
    studio.document.undo()
    studio.files.new()
    assert (studio.document.design, studio.document.runs) == (Design(), ())
    assert studio.document.dataset is studio.document.shown is None
    for _ in range(2):  # The second time, the recipe is the one already open.
        studio.open(tmp_path / "trees.loom")
        assert studio.document.dataset_of(studio.document.shown)
    assert studio.document.shown.scores
    assert not studio.files.modified


@pytest.mark.parametrize("leave", ["close", "new", "open"])
def test_leaving_during_training_asks_and_loses_nothing(studio, tmp_path, unbroken, leave):
    save_project(Project(), tmp_path / "empty.loom")

    def try_to_leave(*answers):
        studio.answers.script[:] = answers
        if leave == "open":
            studio.files.open(tmp_path / "empty.loom")
        else:
            studio.window.close() if leave == "close" else studio.files.new()
        wait_until(lambda: not studio.answers.script)

    studio.start_slowly()
    try_to_leave("Cancel")
    assert studio.training.state == "training"
    try_to_leave("Save", None)  # The save dialog is cancelled.
    assert studio.window.isVisible()
    assert studio.document.runs[0].state
    studio.start_slowly()
    try_to_leave("Save", tmp_path / "cut.loom")
    assert not studio.training.busy
    assert not studio.window.isVisible() if leave == "close" else not studio.document.runs
    studio.open(tmp_path / "cut.loom")
    assert same_result(studio.train(), unbroken)


def test_a_save_during_training_can_be_resumed(studio, tmp_path, unbroken):
    studio.start_slowly()
    studio.answers.script.append(tmp_path / "live.loom")
    studio.files.save()
    wait_until(lambda: studio.files.path)
    assert studio.training.state == "training"
    assert open_project(tmp_path / "live.loom").latest.snapshot.step > 0
    studio.answers.script.append("Discard")
    studio.open(tmp_path / "live.loom")
    assert same_result(studio.train(), unbroken)


def test_a_failed_save_or_a_damaged_file_costs_nothing(studio, tmp_path, design):
    studio.answers.script[:] = ["Save", tmp_path / "absent" / "trees.loom"]
    assert not studio.window.close()
    assert "Could not write" in studio.refusals[-1]
    (tmp_path / "bad.loom").write_text("not a project")
    studio.open(tmp_path / "bad.loom")
    assert "damaged" in studio.refusals[-1]
    assert studio.document.design == design


def test_saving_over_a_file_that_changed_on_disk_asks(studio, tmp_path, design):
    path = tmp_path / "trees.loom"
    studio.save_as(path)
    save_project(Project(), path)
    for answers, expected in [(["Cancel"], Design()), (["Replace"], design), ([], design)]:
        studio.answers.script[:] = answers
        studio.files.save()
        studio.settle()
        assert open_project(path).design == expected
    assert ["changed on disk" in question for question in studio.answers.asked] == [True, True]


def test_a_crash_leaves_the_network_and_the_latest_checkpoint(
    studio, open_studio, tmp_path, unbroken
):
    studio.save_as(tmp_path / "trees.loom")
    studio.start_slowly()
    studio.files.autosave()
    wait_until(lambda: list(recovery_folder().glob("*/project.loom")))
    second = open_studio()
    assert not second.files.offer_recovery()  # The first window is alive, and holds the lock.
    (folder,) = (file.parent for file in recovery_folder().glob("*/project.loom"))
    shutil.copytree(folder, recovery_folder() / "crashed")
    studio.close()
    second.answers.script[:] = ["Not now"]
    assert not second.files.offer_recovery()
    second.answers.script[:] = ["Restore it"]
    second.open(tmp_path / "trees.loom")
    assert second.files.modified
    assert second.document.shown.snapshot.step > 0
    assert same_result(second.train(), unbroken)
    second.files.save()
    second.settle()
    assert len(open_project(tmp_path / "trees.loom").runs) == 1
    assert not list(recovery_folder().iterdir())


@pytest.mark.parametrize("changed", [False, True])
def test_a_moved_project_asks_for_its_data_and_notices_a_change(open_studio, tmp_path, changed):
    studio = open_studio()
    studio.load(small_design(dataset_at(write_table(tmp_path / "old.csv"))))
    studio.train()
    studio.save_as(tmp_path / "trees.loom")
    (tmp_path / "old.csv").unlink()
    studio.open(tmp_path / "trees.loom")
    document = studio.document
    assert (document.dataset, studio.refusals, studio.files.modified) == (None, [], False)
    assert len(document.shown.model.predict(document.shown.probes))
    studio.answers.script[:] = ["Find it…", write_table(tmp_path / "new.csv", seed=int(changed))]
    studio.train()
    if changed:
        assert "new.csv has changed since Run 1" in studio.refusals[-1]
        assert len(document.runs) == 1
        assert studio.train().origin == ""
    else:
        assert document.shown.origin == "Keeps the weights of Run 1"
        assert document.dataset_of(document.runs[0])


@pytest.mark.parametrize("answer", ["Save", "Discard", "Cancel", "Escape"])
def test_the_real_dialog_returns_what_was_clicked(qapp, answer):
    def click():
        box = QApplication.activeModalWidget()
        buttons = {each.text(): each for each in box.buttons()}
        buttons[answer].click() if answer in buttons else box.close()

    QTimer.singleShot(0, click)
    chosen = Questions(None).choose("<b>Save?</b>", ("Save", "Discard", "Cancel"))
    assert chosen == answer.replace("Escape", "Cancel")


@pytest.mark.parametrize("answer", ["Restore it", "Not now"])
def test_starting_on_a_data_file_offers_a_crash_s_work(open_studio, table, unbroken, answer):
    (recovery_folder() / "crashed").mkdir(parents=True)
    save_project(Project(unbroken.design, (unbroken,)), recovery_folder() / "crashed/project.loom")
    studio = open_studio()
    studio.answers.script[:] = [answer]
    studio.window.begin(str(table))
    studio.settle()
    assert studio.document.dataset
    assert len(studio.document.runs) == (answer == "Restore it")


def test_a_save_removes_the_draft_of_a_killed_one_but_not_of_a_live_one(tmp_path):
    dying = (
        "import os, pathlib, sys; from layerloom.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as draft: draft.touch(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", dying, tmp_path / "old.loom"], check=True)
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(tmp_path / "slow.txt") as draft:
        draft.touch()
        save_project(Project(), tmp_path / "new.loom")
    assert {path.name for path in tmp_path.iterdir()} == {"slow.txt", "new.loom"}
