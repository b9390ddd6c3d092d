"""Small runs to watch."""

from functools import cache

from layerloom.analysis.inside.watched import Watched
from layerloom.data.load import load
from layerloom.data.samples import SAMPLES
from layerloom.layers import Input, Output
from layerloom.network.sketch import chain
from layerloom.network.templates import fitted
from layerloom.progress import quietly
from layerloom.project.model import Design
from layerloom.project.runs import train
from layerloom.training.settings import Settings


@cache
def sample(name, **recipe):
    return load(SAMPLES[name].recipe.changed(**recipe), quietly)


def design_for(dataset, *hidden, **settings):
    network = fitted(chain([Input(), *hidden, Output()]), dataset.encoder.signature)
    settings = Settings(**{"epochs": 20, "learning_rate": 0.02, **settings})
    return Design(network=network, settings=settings, recipe=dataset.recipe)


def trained(dataset, *hidden, name="Run 1", **settings):
    return train(design_for(dataset, *hidden, **settings), dataset, name)


def watch(run, dataset):
    return Watched(run.design.network, run.encoder, dataset)


def present(document, run, dataset):
    document.set_dataset(None)
    document.reset(run.design)
    document.set_dataset(dataset)
    document.set_runs((*document.runs, run))
    document.show(run)
