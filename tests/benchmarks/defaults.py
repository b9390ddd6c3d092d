"""The default model beside scikit-learn's gradient boosting, given the same non-test rows.

    python -m tests.benchmarks.defaults FOLDER [--seeds N]

FOLDER holds any of the public tables named below. Other tables in it take part if they are named
as `anything=TARGET.csv`. scikit-learn's bundled sets always do. The score is accuracy or R².
"""

import argparse
from pathlib import Path
from time import perf_counter

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import accuracy_score, r2_score

from layerloom.data.load import load
from layerloom.data.recipe import ColumnChoice, Recipe
from layerloom.data.samples import SAMPLES
from layerloom.training.defaults import suggest
from layerloom.training.model import Model
from layerloom.training.trainer import Trainer

PUBLIC = {
    "penguins.csv": ("species",),
    "titanic.csv": ("Survived",),
    "winequality-red.csv": ("quality",),
    "adult-first20000.data": ("column_15",),
    "breast-cancer-kaggle.csv": ("diagnosis",),
    "ENB2012_data.xlsx": ("Y1", "Y2"),
    "labor.arff": ("class",),
    "bike-day.csv": ("cnt", "casual", "registered"),
}
"""Each file's target, and then columns that would give it away."""


def recipes(folder):
    named = PUBLIC | {path.name: (path.stem.partition("=")[2],) for path in folder.glob("*=*.csv")}
    for name, (target, *leaks) in sorted(named.items()):
        if (folder / name).exists():
            ignored = tuple(ColumnChoice(name=leak, role="ignored") for leak in leaks)
            yield name, Recipe(path=str(folder / name), targets=(target,), columns=ignored)
    for name in ("iris", "wine", "diabetes"):
        yield name, SAMPLES[name].recipe


def score(dataset, predicted):
    measure = r2_score if dataset.encoder.signature.task == "regression" else accuracy_score
    return measure(dataset.truth(dataset.test), predicted)


def network_score(dataset, network, settings):
    weights = Trainer(network, dataset.samples, settings).finish().weights
    return score(
        dataset, Model(network, weights, dataset.encoder).predict(dataset.raw(dataset.test))
    )


def boosting_score(dataset):
    columns = [dataset.table[one.name] for one in dataset.encoder.inputs.columns]
    x = np.stack([column.values[dataset.origin] for column in columns], axis=-1).astype(float)
    categories = [not column.is_numeric and len(column.levels) < 255 for column in columns]
    regression = dataset.encoder.signature.task == "regression"
    kind = HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier
    rows = np.concatenate([dataset.samples.train, dataset.samples.validation])
    model = kind(categorical_features=categories, random_state=0)
    return score(dataset, model.fit(x[rows], dataset.truth(rows).ravel()).predict(x[dataset.test]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    arguments, means = parser.parse_args(), []
    print(f"{'':40} network  boosting  seconds")
    for name, recipe in recipes(arguments.folder):
        found = []
        for seed in range(arguments.seeds):
            dataset, began = load(recipe.changed(seed=seed)), perf_counter()
            network, settings = suggest(dataset)
            ours = network_score(dataset, network, settings.changed(seed=seed))
            seconds = perf_counter() - began
            found.append((ours, boosting_score(dataset), seconds))
        means.append(np.mean(found, axis=0))
        print("{:40} {:7.3f} {:9.3f} {:8.2f}".format(name, *means[-1]), flush=True)
    print("{:40} {:7.3f} {:9.3f} {:8.2f}".format("mean", *np.mean(means, axis=0)))


if __name__ == "__main__":
    main()
