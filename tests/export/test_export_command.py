"""`layerloom export`, on a project trained from a file."""

import shutil

import numpy as np
import pytest

from layerloom.cli.main import main
from layerloom.project.file import open_project
from tests.export.models import module_at, session_of


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("trained"), np.random.default_rng(0)
    rows = [
        f"{size:.3f},{'' if n % 9 == 0 else 'NS'[n % 2]},2024-03-{n % 28 + 1:02},{size > 0}"
        for n, size in enumerate(random.normal(size=80) + random.normal(size=80))
    ]
    (folder / "data.csv").write_text("\n".join(["size,side,day,big", *rows]))
    words = [
        "train",
        folder / "data.csv",
        "--target",
        "big",
        "--epochs",
        3,
        "-o",
        folder / "p.loom",
    ]
    assert main(list(map(str, words))) == 0
    return folder


@pytest.fixture
def here(trained, tmp_path, monkeypatch):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_exports_agree_with_the_project_on_raw_rows(here, capsys):
    for name in ("m.onnx", "m.py"):
        assert main(["export", "p.loom", "-o", name]) == 0
        assert "held-back rows: the largest difference is" in capsys.readouterr().err
    raw = {
        "size": np.array([1.5, np.nan, -40]),
        "side": np.array(["N", "", "unseen"], object),
        "day": np.array([19790, 25000, np.nan]),
    }
    expected = open_project(here / "p.loom").latest.model.outputs(raw)
    session = session_of(here / "m.onnx")
    feed = {each.name: raw[each.name] for each in session.get_inputs()}
    np.testing.assert_allclose(session.run(["probabilities"], feed)[0], expected, atol=1e-4)
    np.testing.assert_allclose(module_at(here / "m.py")["probabilities"](raw), expected, atol=1e-4)


def test_without_its_data_the_check_uses_probes(here, trained, capsys):
    (here / "data.csv").unlink()
    hidden = (trained / "data.csv").rename(trained / "hidden")
    try:
        assert main(["export", "p.loom", "-o", "m.onnx"]) == 0
    finally:
        hidden.rename(trained / "data.csv")
    assert "probe rows: the largest difference is" in capsys.readouterr().err


def test_one_layer_as_a_table(here, trained, capsys):
    assert main(["export", "p.loom", "-o", "output.csv", "--layer", "output"]) == 0
    assert (here / "output.csv").read_text().startswith("weight,from,False,True")
    for words, reason in (
        (["w.csv"], "with --layer"),
        (["w.csv", "--layer", "input"], "dense_1, dense_2, output"),
        (["w.onnx", "--layer", "output"], "ends in .csv"),
        ([str(trained / "data.csv"), "--layer", "output"], "was trained on"),
    ):
        assert main(["export", "p.loom", "-o", *words]) == 1
        assert reason in capsys.readouterr().err
    assert not list(here.glob("w.*"))


def test_the_format_option(here, capsys):
    assert main(["export", "p.loom", "-o", "net.py", "--format", "pytorch"]) == 0
    assert "class Network(nn.Module)" in (here / "net.py").read_text()
    assert (here / "net.safetensors").exists()
    assert main(["export", "p.loom", "-o", "net.onnx", "--format", "pytorch"]) == 1
    assert "ends in .py" in capsys.readouterr().err
    assert not (here / "net.onnx").exists()
