"""An installed copy, away from the checkout, finds its resources and writes its exports."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROBE = """
import layerloom
from layerloom.export.source.writing import parts_used_by
from layerloom.resources import resource_path
assert parts_used_by("relu(x)", "for_numpy")
print(layerloom.__file__, resource_path(""), sep="\\n")
"""


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def pip(*words):
    run(sys.executable, "-m", "pip", *words, "--no-deps", "--no-build-isolation", "--no-index")


def wheel(folder):
    pip("wheel", ROOT, "--wheel-dir", folder)
    return next(folder.glob("layerloom-*.whl"))


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    for name in ("src", "resources"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    nobody = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], [*nobody, "commit", "--no-gpg-sign", "-m", "Test"]):
        run("git", *words, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_finds_its_resources(source, tmp_path):
    site = tmp_path / "site"
    pip("install", source(tmp_path / "source"), "--target", site, "--no-compile")

    found = run(
        sys.executable, "-c", PROBE, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}
    )

    package, resources = map(Path, found.splitlines())
    assert package.is_relative_to(site) and resources.is_relative_to(site.resolve())
    assert {file.name for file in resources.iterdir()} == set(os.listdir(ROOT / "resources"))  # noqa: PTH208
    assert package.with_name("py.typed").exists()
    assert list(site.glob("*/layerloom*"))  # The command.
