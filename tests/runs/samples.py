"""Small tables and networks that train in a blink."""

import numpy as np

from layerloom.data.load import load
from layerloom.data.recipe import Recipe
from layerloom.layers import Dense, Dropout, Input, Output
from layerloom.network.model import Network
from layerloom.network.sketch import chain
from layerloom.network.templates import fitted
from layerloom.project.model import Design
from layerloom.training.settings import Settings


def write_table(path, rows=120, seed=0, stretch=1.0):
    """`kind` and `price` both follow from the other columns. Some cells are empty."""
    random = np.random.default_rng(seed)
    lines = ["width,height,soil,price,kind"]
    for row in range(rows):
        kind = row % 3
        width, height = stretch * (np.array([[0, 0], [4, 0], [0, 4]][kind]) + random.normal(size=2))
        soil = random.choice(["clay", "sand", ""], p=[0.5, 0.4, 0.1])
        price = 100 + 10 * width - 5 * height + random.normal()
        lines.append(f"{width:.6f},{height:.6f},{soil},{price:.2f},{['ash', 'elm', 'oak'][kind]}")
    path.write_text("\n".join(lines) + "\n")
    return path


def dataset_at(path, target="kind", **choices):
    return load(Recipe(path=str(path), targets=(target,), **choices))


def small_design(dataset, **settings):
    network = chain([Input(), Dense(units=8), Dropout(), Dense(units=6), Output()])
    return Design(
        network=fitted(network, dataset.encoder.signature),
        settings=Settings(epochs=12, batch_size=16, learning_rate=0.02).changed(**settings),
        recipe=dataset.recipe,
    )


def with_layer(design, name, **changes):
    nodes = tuple(
        node.changed(layer=node.layer.changed(**changes)) if node.name == name else node
        for node in design.network.nodes
    )
    return design.changed(network=Network(nodes=nodes))


def same_arrays(first, second):
    return first.keys() == second.keys() and all(
        np.array_equal(first[name], second[name], equal_nan=True) for name in first
    )


def same_result(first, second):
    curves = (vars(run.snapshot.history) for run in (first, second))
    return same_arrays(first.snapshot.weights, second.snapshot.weights) and same_arrays(*curves)
