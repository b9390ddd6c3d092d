"""How long Pause and Stop take to answer in the real window, from the click to the kept run.

python -m tests.benchmarks.stop_latency [TRIALS]
"""

import os
import random
import sys
import tempfile
import time

import numpy as np

from layerloom.data.dataset import Dataset, Samples
from layerloom.data.encoding import ArrayInputs, Classes, Encoder
from layerloom.data.recipe import Recipe
from layerloom.project.model import Design
from layerloom.training.defaults import suggest
from tests.runs.studio import Studio, wait_until

WORK = {
    "table MLP": ("mlp", (32,), 32),
    "784-wide MLP": ("mlp", (784,), 128),
    "CNN": ("cnn", (28, 28, 1), 128),
    "ResNet": ("resnet", (32, 32, 3), 256),
}


def noise(shape, count=3000):
    x, rows = np.random.default_rng(0).random((count, *shape), np.float32), np.arange(count)
    target = Classes(column="class", names=tuple("0123456789"))
    samples = Samples(x, (rows % 10).astype(np.int32), rows[500:], rows[:250])
    encoder = Encoder(inputs=ArrayInputs(shape=shape), target=target)
    return Dataset(Recipe(), encoder, samples, rows[250:500], x.__getitem__, str(shape))


def latencies(studio, template, shape, batch_size, trials):
    document, training, dataset = studio.document, studio.training, noise(shape)
    network, settings = suggest(dataset, template)
    document.reset(
        Design(network=network, settings=settings.changed(epochs=10**6, batch_size=batch_size))
    )
    document.set_dataset(dataset)
    found, dice = {"pause": [], "stop": []}, random.Random(0)
    for command in [*found] * trials:
        training.start()
        wait_until(lambda: document.training)
        until = time.monotonic() + dice.uniform(0.1, 0.4)
        wait_until(lambda until=until: time.monotonic() > until)
        began = time.perf_counter()
        getattr(training, command)()
        wait_until(lambda: not training.busy)
        found[command].append(1000 * (time.perf_counter() - began))
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home, XDG_DATA_HOME=home)
        studio = Studio()
        for name, work in WORK.items():
            found = latencies(studio, *work, trials=int(sys.argv[1]) if sys.argv[1:] else 5)
            figures = [
                f"{command} median {np.median(times):.0f} ms, worst {max(times):.0f} ms"
                for command, times in found.items()
            ]
            print(f"{name}: {'; '.join(figures)}", flush=True)
        studio.close()
