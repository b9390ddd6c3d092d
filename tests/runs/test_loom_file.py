import errno
import json
import random
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from safetensors import numpy as safetensors

import layerloom
from layerloom.data.load import load
from layerloom.errors import Refusal
from layerloom.network.model import Network
from layerloom.project import file, schema
from layerloom.project.file import open_project, save_project
from layerloom.project.model import Design, Project
from layerloom.project.runs import dataset_of, train
from layerloom.project.starts import split_of
from tests.benchmarks.kills_during_saves import kill_during_saves
from tests.runs.samples import dataset_at, same_arrays, same_result, small_design, write_table

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture
def saved(tmp_path, unbroken):
    save_project(Project(unbroken.design, (unbroken,)), tmp_path / "trees.loom")
    return tmp_path / "trees.loom"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(members.pop("project.json"))
    change(index, members)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in ({"project.json": json.dumps(index)} | members).items():
            archive.writestr(name, contents)


def test_a_run_survives_saving(saved, unbroken):
    run = open_project(saved).latest
    for name in ("id", "name", "design", "encoder", "fingerprint", "split"):
        assert getattr(run, name) == getattr(unbroken, name)
    assert run.scores == json.loads(json.dumps(unbroken.scores))
    assert same_result(run, unbroken)
    assert len(run.checkpoints) > 2
    for old, new in zip(unbroken.checkpoints, run.checkpoints, strict=True):
        assert same_arrays(old.snapshot.weights, new.snapshot.weights)
        assert same_arrays(old.state, new.state)


def test_a_half_built_network_saves(tmp_path, design):
    nodes = tuple(node.changed(inputs=(None,) * len(node.inputs)) for node in design.network.nodes)
    project = Project(Design(network=Network(nodes=nodes)))
    save_project(project, tmp_path / "half.loom")
    assert open_project(tmp_path / "half.loom") == project
    with pytest.raises(Refusal, match="not been trained"):
        layerloom.load(tmp_path / "half.loom")


def test_the_file_holds_no_rows(saved, table):
    contents = saved.read_bytes()
    widths = sorted((line.split(",")[0] for line in table.read_text().split()[1:]), key=float)
    # Only the range and the edges of bins may coincide with cells.
    assert sum(width.encode() in contents for width in widths) < len(widths) / 4


@pytest.mark.parametrize("version", range(1, schema.VERSION + 1))
def test_every_format_version_still_opens_and_predicts(version):
    model = layerloom.load(FORMATS / f"version-{version}.loom")
    expected = json.loads((FORMATS / f"version-{version}.json").read_text())
    np.testing.assert_allclose(model.predict_proba(expected["rows"]), expected["answers"], 1e-4)


def test_runs_of_format_1_keep_their_random_split():
    project = open_project(FORMATS / "version-1.loom")
    assert (project.design.recipe.split, project.design.recipe.window) == ("random", 0)
    assert all(run.design.recipe == project.design.recipe for run in project.runs)
    assert split_of(dataset_of(project.latest)) == project.latest.split
    assert open_project(FORMATS / "version-2.loom").latest.design.recipe.split is None


def _set_weight(values):
    def change(index, members):
        weights = safetensors.load(members["runs/0/weights.safetensors"])
        weights["dense_1.bias"] = values
        members["runs/0/weights.safetensors"] = safetensors.save(weights)

    return change


def _first_layer(index):
    return index["design"]["network"]["nodes"][1]["layer"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda index, _: index.update(version=99), "newer Layerloom"),
        (lambda index, _: index.update(format="other"), "another program's"),
        (lambda index, _: _first_layer(index).update(type="os.system"), "no layer called"),
        (lambda index, _: _first_layer(index).update(units=-1), "units"),
        (lambda index, _: index["runs"][0]["encoder"]["target"]["names"].pop(), "does not suit"),
        (lambda index, _: index["runs"][0]["latest"].update(steps_per_epoch=0), "steps_per_epoch"),
        (lambda _, members: members.pop("runs/0/curves.safetensors"), "curves"),
        (lambda _, members: members.update(padding=bytes(60_000_000)), "too large"),
        (lambda index, _: index["design"]["network"].update(nodes=[0] * 30_000), "too large"),
        (lambda index, _: index.update(design=None), "damaged"),
        (_set_weight(np.zeros(3, np.float32)), r"dense_1\.bias has shape"),
        (_set_weight(np.zeros(8, np.int64)), "float32"),
        (_set_weight(np.full(8, np.nan, np.float32)), "not numbers"),
    ],
)
def test_a_bad_project_is_refused_with_the_reason(saved, change, reason):
    rewrite(saved, change)
    with pytest.raises(Refusal, match=reason):
        open_project(saved)


def test_what_is_no_project_is_refused(tmp_path, table):
    for path, reason in {table: "not a Layerloom", tmp_path: "not a file"}.items():
        with pytest.raises(Refusal, match=reason):
            open_project(path)
    with pytest.raises(Refusal, match="No such file"):
        open_project(tmp_path / "absent.loom")


def test_any_damage_is_refused_or_harmless(saved, unbroken):
    whole, dice = saved.read_bytes(), random.Random(0)
    for _ in range(120):
        # Half of the damage goes to the zip's directory, which no checksum covers.
        place = dice.randrange(dice.choice([0, len(whole) - 2500]), len(whole))
        flipped = (
            whole[:place] + bytes([whole[place] ^ 1 << dice.randrange(8)]) + whole[place + 1 :]
        )
        saved.write_bytes(whole[:place] if dice.random() < 0.1 else flipped)
        try:
            project = open_project(saved)
        except Refusal:
            continue
        assert same_result(project.latest, unbroken)


def test_opening_writes_nothing(saved):
    rewrite(saved, lambda _, members: members.update({"../beside.txt": b"x"}))
    before = sorted(saved.parent.parent.glob("*")) + sorted(saved.parent.glob("*"))
    open_project(saved)
    assert sorted(saved.parent.parent.glob("*")) + sorted(saved.parent.glob("*")) == before


def test_a_full_disk_leaves_the_old_file_whole(saved, unbroken, monkeypatch):
    before, write = saved.read_bytes(), zipfile.ZipFile.writestr

    def fill_up(archive, *arguments):
        write(archive, *arguments)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "writestr", fill_up)
    with pytest.raises(Refusal, match="No space left"):
        save_project(Project(runs=(unbroken,)), saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_what_could_not_be_opened_is_not_saved(saved, unbroken, monkeypatch):
    before = saved.read_bytes()
    monkeypatch.setattr(file, "MOST_BYTES", 1000)
    with pytest.raises(Refusal, match="too large to save"):
        save_project(Project(runs=(unbroken,)), saved)
    assert saved.read_bytes() == before


def test_a_kill_during_a_save_loses_nothing(tmp_path):
    assert kill_during_saves(tmp_path, kills=2).losses == 0


def test_data_is_followed_when_it_moves_and_checked_when_it_is_read(tmp_path):
    (tmp_path / "here").mkdir()
    dataset = dataset_at(write_table(tmp_path / "here" / "trees.csv"))
    run = train(small_design(dataset, epochs=1), dataset)
    save_project(Project(run.design, (run,)), tmp_path / "here" / "trees.loom")
    shutil.move(tmp_path / "here", tmp_path / "there")
    with pytest.raises(Refusal, match="is not at"):
        dataset_of(run)
    run = open_project(tmp_path / "there" / "trees.loom").latest
    assert np.array_equal(dataset_of(run).samples.x, dataset.samples.x)
    write_table(tmp_path / "there" / "trees.csv", seed=1)
    with pytest.raises(Refusal, match="has changed"):
        dataset_of(run)


def test_a_split_by_time_in_format_1_keeps_its_validation_rows(saved):
    def as_format_1(index, _):
        index["version"] = 1
        for design in (index["design"], index["runs"][0]["design"]):
            design["recipe"]["split"] = "time"
            del design["recipe"]["late_validation"]

    rewrite(saved, as_format_1)
    samples = load(open_project(saved).latest.design.recipe).samples
    assert samples.train.max() < samples.validation.min()
