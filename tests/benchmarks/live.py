"""What watching costs: training speed, event-loop delay and memory, in the real window.

    xvfb-run -a -s "-screen 0 1280x720x24" python tests/benchmarks/live.py [--minutes 20]

Speed is steps per second with the Network page showing, over the same with no window. The two take
turns, and the median ratio is printed. Delay is how late a 5 ms timer fires.
"""

import argparse
import os
import tempfile
from dataclasses import replace
from statistics import median
from time import perf_counter

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer

from layerloom.data.dataset import Dataset, Samples
from layerloom.data.encoding import ArrayInputs, Classes, Encoder
from layerloom.data.recipe import Recipe
from layerloom.engine.weights import initial_weights
from layerloom.gui.app import create_application
from layerloom.gui.window import MainWindow
from layerloom.layers import Conv2D, Dense, Flatten, Input, MaxPool2D, Output
from layerloom.network.build import Built
from layerloom.network.sketch import chain
from layerloom.network.templates import fitted
from layerloom.project.model import Design, Run
from layerloom.training.records import History, Snapshot
from layerloom.training.settings import Settings
from layerloom.training.trainer import Trainer

CONVOLUTIONS = [
    Conv2D(filters=32, padding="valid"),
    MaxPool2D(),
    Conv2D(filters=64, padding="valid"),
]
NETWORKS = {  # Input shape, hidden layers, classes, batch size, rows.
    "tiny": ((2,), [Dense(units=8), Dense(units=8)], 2, 16, 20_000),
    "table": ((32,), [Dense(units=64), Dense(units=64)], 2, 32, 50_000),
    "mlp": ((784,), [Dense(units=256), Dense(units=128)], 10, 128, 20_000),
    "cnn": ((28, 28, 1), [*CONVOLUTIONS, MaxPool2D(), Flatten()], 10, 128, 10_000),
}


def prepare(shape, hidden, classes, batch, rows):
    """Noisy classes that a network can partly learn, so that the plots keep moving."""
    random = np.random.default_rng(0)
    y = random.integers(0, classes, rows).astype(np.int32)
    centres = random.standard_normal((classes, *shape), np.float32) / np.prod(shape) ** 0.5
    x = (random.standard_normal((rows, *shape), np.float32) + 1.5 * centres[y]).astype(np.float32)
    target = Classes(column="class", names=tuple(map(str, range(classes))))
    encoder = Encoder(inputs=ArrayInputs(shape=shape), target=target)
    train, validation, test = np.split(np.arange(rows), [int(0.9 * rows), int(0.95 * rows)])
    dataset = Dataset(Recipe(), encoder, Samples(x, y, train, validation), test, x.__getitem__, "")
    network = fitted(chain([Input(), *hidden, Output()]), encoder.signature)
    return Design(network=network, settings=Settings(epochs=100_000, batch_size=batch)), dataset


def wait(seconds):
    """Run the event loop, and return how late each tick of a 5 ms timer was, in ms."""
    loop, ticks = QEventLoop(), [perf_counter()]
    timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(perf_counter()))
    timer.start()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()
    timer.stop()
    return np.maximum(0, 1000 * np.diff(ticks) - 5)


def headless_speed(design, dataset, seconds):
    trainer = Trainer(design.network, dataset.samples, design.settings)
    marks = []
    for step in trainer.run():
        marks.append((perf_counter(), step))
        if marks[-1][0] - marks[0][0] > seconds + 0.3:
            break
    start = next(mark for mark in marks if mark[0] - marks[0][0] > 0.3)
    return (marks[-1][1] - start[1]) / (marks[-1][0] - start[0])


class Bench:
    def __init__(self):
        self.window = MainWindow()
        self.window.training.paced = False
        self.window.files.questions.choose = lambda *_: "Discard"
        self.window.resize(1280, 720)
        self.window.show_page("network")
        self.window.show()
        self.document, self.page = self.window.document, self.window.page("network")

    def load(self, design, dataset):
        self.stop()
        self.document.set_dataset(None)
        self.document.reset(design)
        self.document.set_dataset(dataset)

    def start(self, view=""):
        self.window.training.start()
        while not (
            self.document.shown and self.document.shown.snapshot.step and self.page.inside.view
        ):
            wait(0.1)
        if view:
            self.page.inside.show_view(view)
        wait(0.7)

    def stop(self):
        self.window.training.shut_down()
        self.window.training.reset()
        self.document.set_runs(())
        wait(0.2)

    def watched_speed(self, seconds, view):
        """Steps per second, redraws of the view per second, and the delays."""
        self.start(view)
        marks, draws, shown = [], [], self.page.inside.view
        display = shown.display
        shown.display = lambda *given: (draws.append(0), display(*given))

        def mark():
            marks.append((perf_counter(), self.document.shown.snapshot.step))

        self.document.snapshot_changed.connect(mark)
        delays = wait(seconds)
        self.document.snapshot_changed.disconnect(mark)
        del shown.display
        self.stop()
        speed = (marks[-1][1] - marks[0][1]) / (marks[-1][0] - marks[0][0])
        return speed, len(draws) / seconds, delays


def speeds(bench, names, seconds, rounds, view):
    print("network view            headless     watched   kept  redraws/s  p99 ms")
    for name in names:
        design, dataset = prepare(*NETWORKS[name])
        bench.load(design, dataset)
        bare, watched, redraws, delays = [], [], [], []
        for _ in range(rounds):
            bare.append(headless_speed(design, dataset, seconds))
            for kept, figure in zip(
                (watched, redraws, delays), bench.watched_speed(seconds, view), strict=True
            ):
                kept.append(figure)
        bench.start(view)
        title = bench.page.inside.view.title
        bench.stop()
        print(
            f"{name:8}{title:12}{median(bare):10,.0f}/s{median(watched):10,.0f}/s"
            f"{median(np.divide(watched, bare)):7.0%}{median(redraws):11.1f}"
            f"{np.percentile(np.concatenate(delays), 99):8.1f}",
            flush=True,
        )


def large(bench, seconds):
    """A curve of a million points and a 4096 x 4096 matrix, both new for every frame."""
    design, dataset = prepare((4096,), [Dense(units=4096)], 2, 32, 100)
    bench.load(design, dataset)
    weights = initial_weights(Built(design.network).graph, 0)
    frames = [weights, {name: -values for name, values in weights.items()}]
    epochs = np.linspace(0, 100, 1_000_000)
    noise = np.random.default_rng(0).uniform(0.8, 1.2, len(epochs))
    history = History(batches=np.column_stack([epochs, noise / (1 + epochs)]))
    snapshot = Snapshot(10**6, 2 * 10**6, 10**4, "unfinished", weights, history)
    run = Run("Large", design.changed(recipe=dataset.recipe), dataset.encoder, "", snapshot)
    for training in (True, False):  # Out of training, no budget holds redraws back.
        count = iter(range(10**6))

        def publish(training=training, count=count):
            step = next(count)
            latest = replace(snapshot, step=10**6 + step, weights=frames[step % 2])
            bench.document.show(replace(run, snapshot=latest), training)

        timer = QTimer(interval=40)
        timer.timeout.connect(publish)
        timer.start()
        wait(1)
        delays = wait(seconds)
        timer.stop()
        assert bench.page.inside.view.heat_map.values.shape == (4096, 4096)
        print(
            f"A million-step curve and a 4096 x 4096 matrix, {'on' if training else 'off'} budget: "
            f"p99 delay {np.percentile(delays, 99):.1f} ms, worst {delays.max():.1f} ms"
        )
    bench.stop()


def memory(bench, minutes):
    """Train for a while, visiting every view in turn."""
    bench.load(*prepare(*NETWORKS["tiny"][:-1], 2000))
    bench.document.edit_settings(Settings(epochs=10**8, batch_size=16), "Train for long")
    bench.start()
    tabs, sizes = bench.page.inside.tabs, []
    for _ in range(10):
        for index in range(tabs.count()):
            tabs.setCurrentIndex(index)
            wait(6 * minutes / tabs.count())
        sizes.append(psutil.Process().memory_info().rss / 1e6)
    steps = bench.document.shown.snapshot.step
    bench.stop()
    print(f"Memory after each tenth of {minutes:g} minutes ({steps:,} steps), in MB:")
    print(" ".join(f"{size:.0f}" for size in sizes))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*NETWORKS, "large", "memory"])
    parser.add_argument("--seconds", type=float, default=3, help="of each timing")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--minutes", type=float, default=0.5, help="of the memory run")
    parser.add_argument("--view", default="", help="a tab of the panel; by default the first")
    options = parser.parse_args()
    home = tempfile.TemporaryDirectory(prefix="layerloom-benchmark-")
    for folder in ("CONFIG", "DATA", "STATE"):  # Leave the user's settings and autosaves alone.
        os.environ[f"XDG_{folder}_HOME"] = home.name
    create_application()
    bench = Bench()
    if names := [name for name in options.parts if name in NETWORKS]:
        speeds(bench, names, options.seconds, options.rounds, options.view)
    if "large" in options.parts:
        large(bench, options.seconds)
    if "memory" in options.parts:
        memory(bench, options.minutes)
    bench.window.close()


if __name__ == "__main__":
    main()
