"""The manual's examples run, its links lead somewhere, and its generated page is current."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from docs.make import layers_page
from layerloom.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# What the exports page takes as given.
GIVEN = {
    "exports.md": """
import torch
import torch.nn.functional as F
columns, labels = {"bill_length_mm": [39.1], "island": ["Dream"]}, torch.tensor([0])
"""
}


def examples(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[name].read_text("utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def birds(tmp_path_factory):
    """The files that examples name, from made-up birds."""
    folder = tmp_path_factory.mktemp("birds")
    lengths = np.random.default_rng(0).uniform(35, 55, 80).round(1)
    rows = [
        f"{length},{('Dream', 'Biscoe')[place % 2]},{'Adelie' if length < 45 else 'Gentoo'}"
        for place, length in enumerate(lengths)
    ]
    table, project = folder / "new_penguins.csv", str(folder / "penguins.loom")
    table.write_text("\n".join(["bill_length_mm,island,species", *rows]))
    assert main(["train", str(table), "--target", "species", "-o", project]) == 0
    assert main(["export", project, "-o", str(folder / "birds.py"), "--format", "pytorch"]) == 0
    return folder


@pytest.mark.parametrize("name", [name for name in PAGES if examples(name, "python")])
def test_python_examples(name, birds):
    if name in GIVEN:
        pytest.importorskip("torch")
    code = "\n".join([GIVEN.get(name, ""), *examples(name, "python")])
    done = subprocess.run([sys.executable, "-c", code], cwd=birds, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_tutorials_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(examples("tutorial.md", "sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    assert len(Path("answers.csv").read_text("utf-8").splitlines()) == 179


@pytest.mark.parametrize("name", PAGES)
def test_links(name):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[name].read_text("utf-8"))
    assert [link for link in links if not (PAGES[name].parent / link).exists()] == []


def test_the_list_of_layers_is_current():
    assert PAGES["layers.md"].read_text("utf-8") == layers_page(), "python -m docs.make layers"
