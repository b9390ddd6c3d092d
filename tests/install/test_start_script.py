"""The set-up script's decisions. Nothing is really installed: commands are only recorded."""

import importlib.util
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux needs system libraries")


@pytest.fixture
def start(monkeypatch, tmp_path):
    spec = importlib.util.spec_from_file_location("start", ROOT / "packaging" / "start.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    script.VENV, script.PYTHON, script.STAMP = tmp_path, tmp_path / "python", tmp_path / "stamp"
    script.PYTHON.touch()
    script.ran, script.status = [], 0

    def record(command, **options):
        script.ran.append(" ".join(map(str, command)))
        return subprocess.CompletedProcess(command, script.status)

    monkeypatch.setattr(subprocess, "run", record)
    monkeypatch.setattr(script.shutil, "which", lambda name: name == "apt-get")
    return script


def installs(start):
    return [command for command in start.ran if " install " in command]


def test_pip_runs_only_when_something_is_new(start):
    for extras in (set(), set(), {"test"}, set(), {"test"}):
        start.set_up_python(extras)
    assert [command.split()[-1] for command in installs(start)] == [".", ".[test]"]
    assert all("constraints.txt" in command for command in installs(start))


def test_a_failed_set_up_is_tried_again(start):
    start.status = 1
    with pytest.raises(SystemExit, match="Setting up failed"):
        start.set_up_python(set())
    start.status = 0
    start.set_up_python(set())
    assert len(installs(start)) == 1


@on_linux
def test_root_installs_only_what_is_missing(start, monkeypatch):
    monkeypatch.setattr(start.os, "geteuid", lambda: 0)
    start.missing_from_system = lambda: [] if start.ran else ["libEGL.so.1", start.FONT]
    start.set_up_system(needs_screen=True)
    assert installs(start) == [
        "apt-get install -y --no-install-recommends fonts-dejavu-core libegl1"
    ]


@on_linux
def test_without_rights_it_prints_the_command(start, monkeypatch, capsys):
    monkeypatch.setattr(start.os, "geteuid", lambda: 1000)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    start.loads = lambda library: library != "libxcb-cursor.so.0"
    start.set_up_system(needs_screen=False)  # Tests and commands do without this one.
    with pytest.raises(SystemExit):
        start.set_up_system(needs_screen=True)
    command = (
        "sudo apt-get update && sudo apt-get install -y --no-install-recommends libxcb-cursor0"
    )
    assert command in capsys.readouterr().err
    assert not start.ran


def test_every_dependency_is_pinned_and_pytorch_is_none_of_them():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    pins = (ROOT / "packaging" / "constraints.txt").read_text().splitlines()

    def names(lines):
        return {re.split(r"[<=>!\[]", line)[0].lower().replace("_", "-") for line in lines}

    wanted = names(project["dependencies"] + extras)
    assert wanted <= names(pins)
    assert "torch" not in wanted
