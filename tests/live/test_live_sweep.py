"""Every view on networks of odd shapes, and on runs that have gone badly."""

from dataclasses import replace

import numpy as np
import pytest

from layerloom.analysis.inside.weights import Drift
from layerloom.data.dataset import Dataset
from layerloom.data.encoding import ArrayInputs, Classes, Encoder, Numbers, TextInputs
from layerloom.data.recipe import Recipe
from layerloom.gui.inside.panel import VIEWS
from layerloom.gui.inside.view import Focus
from layerloom.gui.plots.plot import Plot
from layerloom.layers import Conv2D, Dense, Flatten, Input, Output
from layerloom.network.sketch import chain
from layerloom.progress import quietly
from layerloom.project.model import Design, Run
from layerloom.training.records import History, Snapshot
from tests.live.pixels import like, pixels
from tests.live.runs import watch
from tests.networks import random_network, random_samples, random_weights

SEEDS = range(4)
NETWORKS = {
    "one input, classes": chain([Input(shape=(1,)), Dense(units=1), Output(shape=(3,))]),
    "two inputs, numbers": chain([Input(shape=(2,)), Output(task="regression", shape=(2,))]),
    "colour": chain([Input(shape=(5, 9, 3)), Conv2D(filters=2), Flatten(), Output(shape=(30,))]),
} | {f"random {seed}": random_network(seed) for seed in SEEDS}


def dataset_for(network, validation):
    source, end = network.find(Input).layer, network.find(Output).layer
    names = tuple(f"<{n}>" for n in range(end.shape[-1]))
    inputs = ArrayInputs(shape=source.shape)
    if source.vocabulary:
        inputs = TextInputs(
            alphabet="abcdefghijklmnop"[: source.vocabulary], context=source.shape[0]
        )
    target = Numbers(columns=names, centres=(0,) * len(names), spreads=(1,) * len(names))
    if end.task == "classification":
        target = Classes(column="kind", names=names)
    samples = random_samples(network, validation=validation)
    encoder = Encoder(inputs=inputs, target=target)
    return Dataset(Recipe(), encoder, samples, np.arange(0), samples.x.__getitem__, "")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", NETWORKS)
def test_every_view_draws_every_layer(qtbot, name):
    network = NETWORKS[name]
    data, values = dataset_for(network, validation=len(name) % 2), random_weights(network)
    sizes = dict.fromkeys(values, 0.1)
    snapshot = Snapshot(1, 1, 1, "finished", values, History(), gradient_sizes=sizes)
    run = Run("Run", Design(network=network), data.encoder, "", snapshot)
    broken = {key: np.full_like(each, np.nan) for key, each in values.items()}
    ruined = replace(run, snapshot=replace(snapshot, weights=broken))
    watched = watch(run, data)
    for kind in (kind for kind in VIEWS if kind.applies(watched)):
        view = kind()
        qtbot.addWidget(view)
        view.resize(640, 240)
        view.show()
        for part in kind.parts(watched) or watched.parts[-1:]:
            for choice in kind.choices(watched, part) or [""]:
                for shown in (ruined, run):
                    focus = Focus(watched, shown, Drift(), part, choice, 0, True, 640, 240)
                    view.display(focus, view.work_out(focus, quietly))
                    drawn = pixels(view)
                assert (~like(drawn, "surface", 20)).mean() > 0.005, (kind, part.name, choice)
        for plot in view.findChildren(Plot):
            if plot.isVisible():
                names, columns = plot.table()
                assert len(names) == len(columns) and len(set(map(len, columns))) <= 1
                plot.text_at(plot.frame.area.center())
        view.resize(100, 40)
        assert pixels(view).size
