import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import layerloom
from layerloom import __main__
from layerloom.cli import saving
from layerloom.cli.main import main
from layerloom.project.file import open_project, save_project
from layerloom.project.model import Project
from layerloom.project.session import Session
from layerloom.project.starts import Start
from tests.runs.samples import same_result, with_layer, write_table


@pytest.fixture
def train(table, tmp_path):
    def command(*options, output="out.loom", data=table):
        words = ["train", data, "--target", "kind", "-o", tmp_path / output, *options]
        return main(list(map(str, words)))

    return command


def test_train_needs_only_a_target(train, tmp_path, capsys):
    assert train() == 0
    run, said = open_project(tmp_path / "out.loom").latest, capsys.readouterr()
    assert run.scores["accuracy"] > 0.8
    assert run.scores["verdict"] in said.out
    assert "predict kind (3 classes)" in said.err


def test_options_are_obeyed_and_runs_are_added(train, tmp_path):
    options = ["--epochs", 3, "--batch-size", 7, "--learning-rate", 0.01, "--ignore", "soil"]
    for seed in (1, 1, 2):
        assert train(*options, "--seed", seed, "--network", "linear") == 0
    first, again, other = open_project(tmp_path / "out.loom").runs
    settings = first.design.settings
    assert (other.name, settings.batch_size, settings.learning_rate) == ("Run 3", 7, 0.01)
    assert first.snapshot.history.column("epoch").tolist() == [1, 2, 3]
    assert "soil" not in first.probes
    assert same_result(first, again)
    assert not same_result(first, other)


def test_training_onto_a_project_keeps_its_untrained_design(train, tmp_path, design):
    save_project(Project(design), tmp_path / "out.loom")
    assert train("--epochs", 1) == 0
    assert open_project(tmp_path / "out.loom").design == design


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--epochs", 0], "--epochs should be greater than"),
        (["--epochs", "many"], "invalid int"),
        (["--learning-rate", "nan"], "--learning-rate should be a finite"),
        (["--network", "mpl"], "no template mpl"),
        (["--network", "cnn"], "needs pictures"),
        (["--network", "absent.loom"], "No such file"),
        (["--freeze", "dense_1"], "needs --network"),
        (["-o", "absent/out.loom"], "no folder absent"),
        (["-o", "trees.csv"], "ends in .loom"),
    ],
)
def test_refusals_are_short_and_write_nothing(train, tmp_path, capsys, options, reason):
    assert train(*options) != 0
    said = capsys.readouterr()
    assert reason in said.err
    assert (said.out, said.err.count("\n")) == ("", 1)
    assert not list(tmp_path.iterdir())


def test_commands_side_by_side_keep_each_others_runs(tmp_path, unbroken):
    def keep_often(number):
        disk = saving.ProjectOnDisk(tmp_path / "out.loom")
        for _ in range(3):
            disk.keep(replace(unbroken, id=str(number), checkpoints=()))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(keep_often, range(3)))
    names = [run.name for run in open_project(tmp_path / "out.loom").runs]
    assert sorted(names) == ["Run 1", "Run 2", "Run 3"]


def test_a_file_that_is_no_project_is_not_replaced(train, tmp_path):
    (tmp_path / "out.loom").write_text("notes")
    assert train() == 1
    assert (tmp_path / "out.loom").read_text() == "notes"


def test_divergence_names_the_setting_and_keeps_finite_weights(train, tmp_path, capsys):
    assert train("--learning-rate", 1e6) == 1
    assert "learning rate" in capsys.readouterr().err
    weights = open_project(tmp_path / "out.loom").latest.snapshot.weights
    assert all(np.isfinite(each).all() for each in weights.values())


def test_a_diverged_run_does_not_displace_a_good_one(train, tmp_path):
    assert (train("--epochs", 1), train("--learning-rate", 1e6)) == (0, 1)
    project = open_project(tmp_path / "out.loom")
    assert (len(project.runs), project.latest.name) == (2, "Run 1")
    with pytest.warns(UserWarning, match="Run 2 diverged"):
        layerloom.load(tmp_path / "out.loom", run="Run 2")


@pytest.mark.parametrize("mishap", ["ctrl-c", "crash"])
def test_resume_gives_the_weights_of_never_having_stopped(train, tmp_path, monkeypatch, mishap):
    assert train("--epochs", 6, output="whole.loom") == 0
    run = Session.run

    def cut_short(session):
        for step in run(session):
            if step > 7 and mishap == "crash":
                raise SystemExit(9)
            if step > 7:
                signal.raise_signal(signal.SIGINT)
            yield step

    with monkeypatch.context() as patch:
        patch.setattr(Session, "run", cut_short)
        patch.setattr(saving, "SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(saving, "SAVING_SHARE", np.inf)
        assert train("--epochs", 6) == {"ctrl-c": 130, "crash": 9}[mishap]
    cut = open_project(tmp_path / "out.loom").latest.snapshot
    assert 0 < cut.step < cut.total_steps
    for _ in range(2):  # The second time there is nothing left to do.
        assert main(["resume", str(tmp_path / "out.loom")]) == 0
    (resumed,), (whole,) = (open_project(tmp_path / f"{n}.loom").runs for n in ("out", "whole"))
    assert same_result(resumed, whole)
    assert resumed.scores == whole.scores


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_in_a_real_process_saves_and_says_how_to_go_on(tmp_path):
    write_table(tmp_path / "trees.csv")
    words = ["train", "trees.csv", "--target", "kind", "--epochs", "1000000", "-o", "out.loom"]
    command = [sys.executable, "-m", "layerloom", *words]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "out.loom").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert process.returncode == 130
    assert said.endswith("layerloom resume out.loom\n")
    assert "Traceback" not in said
    run = open_project(tmp_path / "out.loom").latest
    assert run.state
    assert run.design.recipe.path == str(tmp_path / "trees.csv")


def test_resume_follows_moved_data(design, dataset, tmp_path, unbroken, capsys):
    gone = design.changed(recipe=design.recipe.changed(path=str(tmp_path / "gone.csv")))
    project = tmp_path / "out.loom"
    save_project(Project(gone, (Session("Run 1", gone, dataset, Start()).record(),)), project)
    assert main(["resume", str(project)]) == 1
    assert "--data" in capsys.readouterr().err
    assert main(["resume", str(project), "--data", str(write_table(tmp_path / "new.csv"))]) == 0
    assert same_result(open_project(project).latest, unbroken)


@pytest.mark.parametrize("frozen_in_the_project", [True, False])
def test_a_projects_frozen_layers_carry_onto_new_data(
    train, tmp_path, unbroken, frozen_in_the_project
):
    design = with_layer(unbroken.design, "dense_1", frozen=frozen_in_the_project)
    save_project(Project(design, (unbroken,)), tmp_path / "old.loom")
    data = write_table(tmp_path / "new.csv", seed=3, stretch=1.5)
    freeze = [] if frozen_in_the_project else ["--freeze", "dense_1"]
    assert train("--network", tmp_path / "old.loom", *freeze, data=data) == 0
    run, old = open_project(tmp_path / "out.loom").latest, unbroken.snapshot.weights
    assert np.array_equal(run.snapshot.weights["dense_1.weight"], old["dense_1.weight"])
    assert not np.array_equal(run.snapshot.weights["output.weight"], old["output.weight"])
    assert run.encoder.inputs == unbroken.encoder.inputs


def test_no_command_opens_the_window_and_a_mistyped_one_does_not(table, monkeypatch, capsys):
    opened = []
    monkeypatch.setattr("layerloom.gui.app.run", lambda path: opened.append(path) or 0)
    for words, status in ([], 0), ([str(table)], 0), (["trian"], 2), (["--help"], 0):
        monkeypatch.setattr(sys, "argv", ["layerloom", *words])
        assert __main__.main() == status
    said = capsys.readouterr()
    assert opened == [None, str(table)]
    assert "no command or file called trian" in said.err
    assert "resume" in said.out
