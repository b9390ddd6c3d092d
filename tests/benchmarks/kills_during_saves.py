"""Kill a process that saves a project over and over, and check what it leaves.

python -m tests.benchmarks.kills_during_saves [KILLS]
"""

import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from layerloom.data.encoding import ArrayInputs, Classes, Encoder
from layerloom.errors import Refusal
from layerloom.layers import Dense, Input, Output
from layerloom.network.build import Built
from layerloom.network.sketch import chain
from layerloom.project.file import open_project, save_project
from layerloom.project.model import Design, Project, Run
from layerloom.training.records import History, Snapshot


@dataclass
class Outcome:
    losses: int = 0
    mid_write: int = 0


def save_for_ever(path):
    """Every weight of save number n is n, so a mixture of two saves would show."""
    network = chain([Input(shape=(1000,)), Dense(units=1000), Output(shape=(2,))])
    design, shapes = Design(network=network), Built(network).graph.weights
    encoder = Encoder(
        inputs=ArrayInputs(shape=(1000,)), target=Classes(column="", names=("a", "b"))
    )
    for number in count(1):
        weights = {name: np.full(each.shape, number, np.float32) for name, each in shapes.items()}
        run = Run(
            "Run", design, encoder, "", Snapshot(number, 1, 1, "finished", weights, History())
        )
        save_project(Project(design, (run,)), path)
        print(number, flush=True)


def kill_during_saves(folder, kills):
    path, dice, outcome = folder / "project.loom", random.Random(0), Outcome()
    for _ in range(kills):
        command = [sys.executable, __file__, "--save", str(path)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            first = process.stdout.readline()
            time.sleep(dice.uniform(0, 0.1))
            process.kill()
            confirmed = int((first + process.stdout.read()).split()[-1])
        for draft in folder.glob(".layerloom-*"):
            outcome.mid_write += 1
            draft.unlink()
        try:
            snapshot = open_project(path).latest.snapshot
        except Refusal:
            outcome.losses += 1
            continue
        whole = all((each == snapshot.step).all() for each in snapshot.weights.values())
        outcome.losses += not whole or snapshot.step < confirmed
    return outcome


if __name__ == "__main__":
    if sys.argv[1:2] == ["--save"]:
        save_for_ever(Path(sys.argv[2]))
    kills = int(sys.argv[1]) if sys.argv[1:] else 10
    with tempfile.TemporaryDirectory() as folder:
        outcome = kill_during_saves(Path(folder), kills)
    print(f"{kills} kills, {outcome.mid_write} of them mid-write: {outcome.losses} lost anything")
    sys.exit(bool(outcome.losses))
