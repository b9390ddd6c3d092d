"""Whoever compares runs and picks one gets that one afterwards, by every way in."""

import numpy as np

import layerloom
from layerloom.cli.main import main
from layerloom.project.file import open_project, save_project
from layerloom.project.model import Project
from layerloom.project.session import Session
from layerloom.project.starts import Start
from tests.runs.samples import same_result


def test_the_run_that_was_shown_is_used_until_another_is_trained(studio, table, tmp_path, capsys):
    path, out = tmp_path / "trees.loom", tmp_path / "weights.npz"
    runs = [studio.train(), studio.train()]
    studio.training.show(runs[0])
    studio.save_as(path)
    studio.files.new()
    studio.open(path)
    assert studio.document.shown.name == layerloom.load(path).run.name == "Run 1"
    for run, option in zip(runs, ([], ["--run", "Run 2"]), strict=True):
        assert main(["export", str(path), "-o", str(out), *option]) == 0
        assert ("Using Run 1" in capsys.readouterr().err) == (not option)
        with np.load(out) as exported:
            assert (exported["dense_1.weight"] == run.snapshot.weights["dense_1.weight"]).all()
    assert main(["evaluate", str(path), "--run", "Run 9"]) == 1
    assert "It has Run 1, Run 2." in capsys.readouterr().err
    assert main(["train", str(table), "--target", "kind", "-o", str(path), "--epochs", "1"]) == 0
    assert layerloom.load(path).run.name == "Run 3"


def test_resume_finds_the_unfinished_run(design, dataset, unbroken, tmp_path):
    path, cut = tmp_path / "trees.loom", Session("Cut", design, dataset, Start()).record()
    for project, option in (
        (Project(design, (unbroken, cut), shown=unbroken.id), []),
        (Project(design, (cut, unbroken), shown=cut.id), []),
        (Project(design, (cut, unbroken)), ["--run", "Cut"]),
    ):
        save_project(project, path)
        assert main(["resume", str(path), *option]) == 0
        assert same_result(open_project(path).named("Cut"), unbroken)
