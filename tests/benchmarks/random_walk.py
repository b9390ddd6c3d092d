"""A seeded random walk of edits, undos, training and saves through the real window.

    python -m tests.benchmarks.random_walk [STEPS] [SEED]

It fails on an exception, a Qt warning or a leaked thread, if a saved file differs from the window,
or if undoing everything does not restore the start.
"""

import gc
import os
import random
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from pathlib import Path

import psutil
from PySide6.QtCore import Qt, QThread, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from layerloom.gui.actions import PAGES
from layerloom.project.file import open_project
from tests.runs.samples import dataset_at, same_arrays, small_design, write_table
from tests.runs.studio import Hands, Studio, wait_until

MOST_NODES, MOST_RUNS = 14, 12
LAYERS = ["Dense"] * 4 + ["Dropout", "Activation", "Batch norm", "Add", "Flatten", "LSTM"]
COMMANDS = (
    "delete", "duplicate", "copy", "cut", "paste", "group", "ungroup", "repair", "tidy", "open",
    "leave", "fit", "zoom_in", "zoom_out", "select_all",
)  # fmt: skip
SETTINGS = {
    "epochs": [1, 3, 20, 200],
    "batch_size": [7, 16, 500],
    "learning_rate": [0.001, 0.03, 1e5],
    "seed": [0, 1],
    "patience": [0, 2],
}
MOVES = {
    "drop": 6, "select": 8, "move": 3, "wire": 2, "command": 10, "tune_layer": 5,
    "change_data": 1, "undo": 8, "redo": 4, "mend": 4, "train": 8, "control": 7, "browse_runs": 7,
    "tune_training": 5, "turn_page": 4, "save": 2, "autosave": 1, "wait": 5,
}  # fmt: skip


class Walk:
    def __init__(self, studio, folder, seed):
        self.studio, self.document, self.dice = studio, studio.document, random.Random(seed)
        self.path, self.made = folder / "walk.loom", Counter()
        studio.load(small_design(dataset_at(write_table(folder / "trees.csv"))))
        studio.save_as(self.path)
        self.start, self.hands, self.runs_seen = self.document.design, Hands(studio), set()

    def step(self):
        (move,) = self.dice.choices(list(MOVES), list(MOVES.values()))
        if move in ("drop", "select", "move", "wire", "command", "tune_layer", "browse_runs"):
            self.studio.window.show_page("network")
        getattr(self, move)()
        self.made[move] += 1
        QApplication.processEvents()
        self.runs_seen |= {run.id for run in self.document.runs}
        shown = self.document.shown
        assert not shown or shown.whole_id in {run.id for run in self.document.runs}

    def node(self):
        return self.dice.choice(self.hands.bench.level.nodes)

    def drop(self):
        if len(self.document.built.reports) < MOST_NODES:
            node, hands = self.node(), self.hands
            wired = node.inputs and node.inputs[0] and self.dice.random() < 0.8
            titles = [entry.title for entry in hands.layers.rows.entries if entry]
            title = self.dice.choice([each for each in LAYERS if each in titles])
            hands.drop(title, hands.on_wire(node.name) if wired else hands.blank())

    def select(self):
        self.hands.select(*{self.node().name for _ in range(self.dice.choice([0, 1, 1, 2]))})

    def move(self):
        self.hands.drag(self.hands.centre(self.node().name), self.hands.blank(self.dice.random()))

    def wire(self):
        source, sink = self.node(), self.node()
        if sink.inputs:
            self.hands.drag(self.hands.way_out(source.name), self.hands.way_in(sink.name))

    def command(self):
        name = self.dice.choice(COMMANDS)
        if name not in ("paste", "duplicate") or len(self.document.built.reports) < MOST_NODES:
            self.hands.editor.commands.by_name[name].trigger()

    def tune_layer(self):
        self.hands.select(self.node().name)
        panel = self.hands.inspector.panel
        fields = panel.form.fields if panel else {}
        if "units" in fields and self.dice.random() < 0.7:
            fields["units"].setValue(self.dice.randint(1, 12))
        elif "frozen" in fields:
            fields["frozen"].click()

    def tune_training(self):
        fields, name = self.studio.page.settings.fields, self.dice.choice([*SETTINGS, "optimiser"])
        if name == "optimiser":
            fields[name].setCurrentIndex(self.dice.randrange(fields[name].count()))
        else:
            fields[name].setValue(self.dice.choice(SETTINGS[name]))

    def change_data(self):
        target, seed = self.dice.choice(["kind", "price"]), self.dice.randrange(2)
        recipe = self.document.design.recipe.changed(targets=(target,), seed=seed)
        self.studio.window.loader.change(recipe, "Change the data")

    def undo(self):
        self.studio.window.commands.undo.trigger()

    def redo(self):
        self.studio.window.commands.redo.trigger()

    def mend(self):
        """Without this, the network would soon be broken for good and never train again."""
        while self.document.built.problem and self.document.undo_label:
            self.undo()

    def train(self):
        self.studio.training.set_paced(self.dice.random() < 0.5)
        self.studio.page.bar.train.click()

    def control(self):
        self.dice.choice(self.studio.training.actions).trigger()
        if self.studio.page.bar.go_back.isVisible():
            self.studio.page.bar.go_back.click()

    def browse_runs(self):
        page, dice = self.studio.page, self.dice
        page.side.setCurrentWidget(panel := page.runs)
        if count := panel.list.topLevelItemCount():
            panel.list.setCurrentItem(item := panel.list.topLevelItem(dice.randrange(count)))
            item.setCheckState(0, dice.choice([Qt.CheckState.Checked, Qt.CheckState.Unchecked]))
            panel.scrubber.setValue(dice.randint(0, 2 * panel.scrubber.maximum()))
            if count > MOST_RUNS:
                panel.delete.click()
            else:
                dice.choice([panel.branch, panel.restore, panel.delete]).click()

    def turn_page(self):
        self.studio.window.show_page(self.dice.choice(list(PAGES)))

    def save(self):
        self.studio.files.save()

    def autosave(self):
        self.studio.files.autosave()

    def wait(self):
        until = time.monotonic() + self.dice.uniform(0, 0.06)
        wait_until(lambda: time.monotonic() > until)

    def finish(self):
        studio, document = self.studio, self.document
        wait_until(lambda: not studio.window.loader.busy)
        QApplication.processEvents()
        studio.training.stop()
        studio.window.show_page("network")
        studio.settle()
        studio.files.save()
        studio.settle()
        saved = open_project(self.path)
        assert saved.design == document.design
        for on_disk, run in zip(saved.runs, document.runs, strict=True):
            assert same_arrays(on_disk.snapshot.weights, run.snapshot.weights)
        while document.undo_label:
            self.undo()
        studio.settle()
        assert document.design == self.start


def running_threads():
    """Python's own, except the engine's pool of idle lanes, and Qt's."""
    python = [
        each.name
        for each in threading.enumerate()
        if not each.name.startswith(("Main", "Dummy", "layerloom-lane"))
    ]
    ours = [each for each in gc.get_objects() if QThread in type(each).__mro__[1:]]
    return python + [type(each).__name__ for each in ours if each.isRunning()]


def walk(studio, folder, steps, seed):
    before, walker = running_threads(), Walk(studio, folder, seed)
    for _ in range(steps):
        walker.step()
    walker.finish()
    studio.close()
    assert running_threads() == before
    return walker


def main(steps=500, seed=0):
    problems, began = [], time.monotonic()
    sys.excepthook = lambda *error: problems.append("".join(traceback.format_exception(*error)))

    def note(kind, context, text):
        if "plugin does not support" not in text:  # The offscreen platform says it of any window.
            problems.append(f"Qt: {text}")

    qInstallMessageHandler(note)
    try:
        with tempfile.TemporaryDirectory() as home:
            os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home, XDG_DATA_HOME=home)
            walker = walk(Studio(), Path(home), steps, seed)
    finally:
        for problem, times in Counter(problems).items():
            print(f"{times} times: {problem}")
    print(
        f"{steps:,} steps in {time.monotonic() - began:.0f} s, with {len(walker.runs_seen):,} runs "
        f"and {walker.made['save']:,} saves: {len(problems)} errors or Qt warnings, no leaked "
        f"thread, {psutil.Process().memory_info().rss / 1e6:.0f} MB at the end"
    )
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
