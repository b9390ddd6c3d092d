"""Simulated mouse moves start no drag and drop, so one test moves a real pointer."""

import json
import os
import shutil
import subprocess
import sys

import pytest


@pytest.mark.skipif(
    not (shutil.which("xvfb-run") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
def test_two_dense_layers_are_dragged_from_the_palette_and_wired(pytestconfig, tmp_path):
    display = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x720x24"]
    session = subprocess.run(
        [*display, sys.executable, "-m", "tests.editor.pointer_session"],
        cwd=pytestconfig.rootpath,
        env=os.environ
        | {
            "QT_QPA_PLATFORM": "xcb",
            "XDG_CONFIG_HOME": str(tmp_path),
            "XDG_DATA_HOME": str(tmp_path),
            "XDG_STATE_HOME": str(tmp_path),
        },
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert session.returncode == 0, session.stdout + session.stderr
    assert json.loads(session.stdout.splitlines()[-1]) == {
        "input": [],
        "dense_1": ["input"],
        "dense_2": ["dense_1"],
        "output": ["dense_2"],
    }
