"""Seconds for each command, and for predicting from Python, on small and ten times larger inputs.

    python -m tests.benchmarks.commands [table|series|pictures|text ...]

Commands include starting Python. Training is cut to two epochs, and `predict` continues a text for
500 characters, where Python guesses every character of the file. Without bytecode
(`python -m compileall src`), each command takes longer.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import layerloom
from tests.benchmarks.inputs import INPUTS


def seconds(action, *arguments, **options):
    began = perf_counter()
    action(*arguments, **options)
    return perf_counter() - began


def timings(name, folder, scale):
    data, project = INPUTS[name](folder, scale), folder / "project.loom"
    commands = {
        "inspect": ["inspect", data],
        "train": ["train", data, "-o", project, "--epochs", "2"],
        "evaluate": ["evaluate", project],
        "predict": ["predict", project, *(["--prompt", "the"] if name == "text" else [data])],
        "export onnx": ["export", project, "-o", folder / "model.onnx"],
        "export numpy": ["export", project, "-o", folder / "model.py"],
    }
    for title, words in commands.items():
        command = [sys.executable, "-m", "layerloom", *words]
        yield title, seconds(subprocess.run, command, check=True, capture_output=True)
    layerloom.load(project).predict(data)  # Imports and kernels are paid for once.
    yield "Python: load, predict", seconds(lambda: layerloom.load(project).predict(data))


for name in sys.argv[1:] or INPUTS:
    found = []
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            found.append(dict(timings(name, Path(folder), scale)))
    print(f"{name:26}   small   larger")
    for title in found[0]:
        print(f"  {title:24} {found[0][title]:7.2f} {found[1][title]:8.2f}", flush=True)
