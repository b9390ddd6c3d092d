"""The data sets of a cross-validation."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from layerloom.data.dataset import Dataset
from layerloom.data.media import prepare as media
from layerloom.data.media.sources import ArraySource
from layerloom.data.preparing.prepare import encode, split_keys
from layerloom.data.split import Split, fold_numbers, split_rows
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress, quietly


def split_keys_of(dataset: Dataset, rows: Array) -> dict[str, Array]:
    """The classes, groups or times by which these rows of the samples were split."""
    y, recipe = dataset.samples.y, dataset.settled or dataset.recipe
    if dataset.examples is not None:
        return split_keys(dataset.examples, rows)
    if dataset.encoder.signature.is_text:
        return {"times": rows}
    if isinstance(dataset.source, ArraySource) and dataset.origin is not None:
        return media.split_keys(dataset.source, dataset.table, recipe, dataset.origin[rows])
    return {"classes": y[rows]} if y is not None and y.dtype == np.int32 else {}


def folds(dataset: Dataset, count: int, progress: Progress = quietly) -> Iterator[Dataset]:
    """`count` data sets, whose test rows between them cover every sample once.

    Classes are spread evenly, and groups and copies stay together. In time order, each fold trains
    on what came before it, so the earliest rows are never tested. A table's encoder is fitted
    afresh for each fold.
    """
    samples, recipe = dataset.samples, dataset.settled or dataset.recipe
    rows = np.sort(np.concatenate([samples.train, samples.validation, dataset.test]))
    keys = split_keys_of(dataset, rows)
    timed = "times" in keys
    fold_of_row = fold_numbers(len(rows), count + timed, recipe.seed, **keys) - timed
    if count < 2 or len(np.unique(fold_of_row)) < count + timed:
        raise Refusal(f"There are too few rows or groups for {count} folds. Use fewer folds.")

    for fold in range(count):
        rest = np.flatnonzero(fold_of_row < fold if timed else fold_of_row != fold)
        some = {name: values[rest] for name, values in keys.items()}
        parts = split_rows(len(rest), recipe, has_test=True, **some)
        split = Split(
            rows[rest[parts.train]], rows[rest[parts.validation]], rows[fold_of_row == fold]
        )
        if dataset.examples is None:
            again = replace(samples, train=split.train, validation=split.validation)
            yield replace(dataset, samples=again, test=split.test)
        else:
            encoder, again = encode(dataset.examples, split, progress)
            yield replace(dataset, encoder=encoder, samples=again, test=split.test)
