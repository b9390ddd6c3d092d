"""Training afresh on each fold, so that every row is tested once and few rows go further."""

from typing import Any

import numpy as np

from layerloom.analysis import metrics
from layerloom.analysis.cases import answer, held_back, kind_of, share_of
from layerloom.analysis.evaluation import compare, rival_guesses
from layerloom.data.dataset import Dataset
from layerloom.data.encoding import Classes, Encoder
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.network.model import Network
from layerloom.network.templates import fitted
from layerloom.progress import Progress, quietly
from layerloom.training.model import Model
from layerloom.training.settings import Settings

FOLDS = 5


def can_cross_validate(encoder: Encoder) -> bool:
    return kind_of(encoder) in ("classes", "numbers")


def cross_validate(
    network: Network,
    settings: Settings,
    dataset: Dataset,
    count: int = FOLDS,
    progress: Progress = quietly,
) -> dict[str, Any]:
    """The scores of all the folds' answers together, with each fold's own under `folds`."""
    from layerloom.data.folds import folds

    if not can_cross_validate(dataset.encoder):
        raise Refusal("Cross-validation needs a target of classes or numbers.")
    kind = kind_of(dataset.encoder)
    numbers: dict[str, int] = {}  # A fold that lacks a class numbers the others differently.
    parts: list[dict[str, Array]] = []
    for place, fold in enumerate(
        folds(dataset, count, lambda *_: progress(len(parts) / count, ""))
    ):
        its = share_of(progress, place / count, (place + 1) / count, f"Fold {place + 1} of {count}")
        model, cases = _trained(network, settings, fold, share_of(its, 0, 0.9)), held_back(fold)
        rest = share_of(its, 0.9, 1)
        part = {"truth": cases.truth, "network": answer(model, cases, rest).guesses}
        part |= rival_guesses(model, cases, fold, rest)[0]
        if isinstance(target := fold.encoder.target, Classes):
            shared = np.array([numbers.setdefault(name, len(numbers)) for name in target.names])
            part = {name: shared[values] for name, values in part.items()}
        units = np.unique(cases.unit_of_each_answer(), return_inverse=True)[1]
        parts.append(part | {"units": units * count + place})
    names = [name for name in parts[0] if all(name in part for part in parts)]
    pooled = {name: np.concatenate([part[name] for part in parts]) for name in names}
    truth, units = pooled.pop("truth"), pooled.pop("units")
    found = compare(kind, truth, pooled, "cross-validated", units)
    found["folds"] = [
        metrics.measure(kind, part["truth"], part["network"]) | {"rows": len(part["truth"])}
        for part in parts
    ]
    return found


def _trained(network: Network, settings: Settings, fold: Dataset, progress: Progress) -> Model:
    from layerloom.training.trainer import Trainer

    network = fitted(network, fold.encoder.signature)  # Each fold has an encoder of its own.
    # A project may be opened on a computer that lacks the GPU it was trained on.
    trainer = Trainer(network, fold.samples, settings.changed(device="cpu"))
    for step in trainer.run():
        progress(step / trainer.total_steps, "Training")
    return Model(network, trainer.snapshot().weights, fold.encoder)
