"""Which weights a run starts from.

Weights that have learnt from today's test rows would flatter the scores, and weights that learnt
from inputs encoded another way mean nothing. So they carry over whole only on the very same data,
and onto other data only in frozen layers.
"""

import hashlib
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from layerloom.data.dataset import Dataset
from layerloom.data.encoding import Encoder, TableInputs, TextInputs
from layerloom.errors import Refusal
from layerloom.layers import Output
from layerloom.network.build import Built, weights_that_fit
from layerloom.project.differences import same_nodes
from layerloom.project.model import Design, Run, Split
from layerloom.training.records import Weights
from layerloom.training.settings import Settings


@dataclass(frozen=True)
class Start:
    kind: Literal["fresh", "keep", "branch", "resume"] = "fresh"
    """`keep` takes only weights from `parent`. `branch` takes its optimiser and curves too, into a
    new run. `resume` goes on with that same run. A fresh start may still keep frozen layers."""
    description: str = "Starts from fresh weights"
    parent: Run | None = None
    weights: Weights = field(default_factory=dict)
    inherited: tuple[Split, ...] = ()


def split_of(dataset: Dataset) -> Split:
    digest = hashlib.sha256(np.sort(dataset.test).astype("<i8").tobytes()).hexdigest()[:16]
    return Split(path=dataset.recipe.path, fingerprint=dataset.fingerprint, test_rows=digest)


def choose_start(
    design: Design, built: Built, dataset: Dataset, parent: Run | None, afresh: bool = False
) -> Start:
    """Go on from as much of `parent` as is sound. With `afresh`, keep only its frozen layers."""
    if parent is None:
        return Start()
    obstacle = "" if afresh else _obstacle(design, dataset, parent)
    if afresh or obstacle:
        return _frozen_only(built, dataset, parent, obstacle)
    seen = tuple(dict.fromkeys(filter(None, (*parent.inherited, parent.split))))
    old, new = parent.design.settings, design.settings
    same_rows = parent.design.recipe == dataset.recipe
    if parent.state and same_rows and same_nodes(parent.design.network, design.network):
        if parent.id == parent.whole_id and old.changed(learning_rate=new.learning_rate) == new:
            rate = f" with rate {new.learning_rate:g}" if old != new else ""
            return Start("resume", f"Resumes {parent.name}{rate}", parent)
        if _fits_checkpoint(old, new, parent):
            return Start("branch", f"Branches from {parent.name}", parent, inherited=seen)
    weights = weights_that_fit(parent.model.built, parent.snapshot.weights, built)
    kept, layers = (len(_owners(each)) for each in (weights, _weight_names(built)))
    if not kept:
        return Start(description=f"Starts fresh: no layer of {parent.name} still fits")
    share = "the weights" if kept == layers else f"{kept} of {layers} layers"
    return Start("keep", f"Keeps {share} of {parent.name}", parent, weights, seen)


def encoding_to_keep(built: Built, dataset: Dataset, parent: Run | None) -> TableInputs | None:
    """How a new table must be encoded for frozen layers to read it as they read the old one."""
    if parent is None or not isinstance(old := parent.encoder.inputs, TableInputs):
        return None
    if old == dataset.encoder.inputs or not isinstance(dataset.encoder.inputs, TableInputs):
        return None
    frozen = _learnt_and_frozen(built, parent)
    if frozen:
        _refuse_a_leak(built, dataset, parent, frozen)
    return old if frozen else None


def _obstacle(design: Design, dataset: Dataset, parent: Run) -> str:
    """Why the parent's weights cannot simply be trained further, or ""."""
    if parent.fingerprint != dataset.fingerprint:
        return "the data is not the same"
    if parent.split and parent.split.test_rows != split_of(dataset).test_rows:
        return "the rows are split differently"
    if parent.encoder != dataset.encoder:
        return "the columns are read differently"
    if _has_seen_the_test_rows(parent.inherited, dataset):
        return "the rows are split differently"
    if parent.snapshot.status == "diverged":
        return f"{parent.name} diverged"
    if parent.split and parent.design.settings.seed != design.settings.seed:
        return "the seed has changed"
    return ""


def _fits_checkpoint(old: Settings, new: Settings, parent: Run) -> bool:
    snapshot = parent.snapshot
    return (
        (old.optimiser, old.batch_size, old.steps_per_epoch, bool(old.averaging))
        == (new.optimiser, new.batch_size, new.steps_per_epoch, bool(new.averaging))
        # The best validation loss so far must stay comparable.
        and (old.loss, old.balance_classes) == (new.loss, new.balance_classes)
        and snapshot.step < new.epochs * snapshot.steps_per_epoch
    )


def _frozen_only(built: Built, dataset: Dataset, parent: Run, obstacle: str) -> Start:
    frozen = _learnt_and_frozen(built, parent)
    if not frozen:
        return Start(description=f"Starts fresh: {obstacle}") if obstacle else Start()
    seen = _refuse_a_leak(built, dataset, parent, frozen)
    fitting = weights_that_fit(parent.model.built, parent.snapshot.weights, built)
    weights: Weights = {}
    for node_id in frozen:
        report = built.reports[node_id]
        names = [weight.name for weight in report.weights]
        end = built.network.find(Output)
        if end and end.id == node_id and parent.encoder.target != dataset.encoder.target:
            problem = "it learnt to predict something else"
        elif not _reads_alike(parent.encoder, dataset.encoder):
            problem = "it learnt from other inputs"
        elif not all(name in fitting for name in names):
            problem = "its weights have the wrong shape now"
        else:
            weights |= {name: fitting[name] for name in names}
            continue
        raise Refusal(f"{report.name} is frozen, but in {parent.name} {problem}. Unfreeze it.")
    return Start("fresh", f"Keeps only the frozen layers of {parent.name}", parent, weights, seen)


def _learnt_and_frozen(built: Built, parent: Run) -> list[str]:
    """The frozen layers whose weights in the parent are more than a random draw."""
    old = parent.model.built.reports
    return [
        node_id
        for node_id, report in built.reports.items()
        if report.weights
        and not any(weight.trainable for weight in report.weights)
        and node_id in old
        and any(weight.name in parent.snapshot.weights for weight in old[node_id].weights)
        and (parent.origin or any(weight.trainable for weight in old[node_id].weights))
    ]


def _refuse_a_leak(
    built: Built, dataset: Dataset, parent: Run, frozen: list[str]
) -> tuple[Split, ...]:
    """Return what the frozen layers have learnt from, if that is not today's test rows."""
    old = parent.model.built.reports
    trained = any(weight.trainable for node_id in frozen for weight in old[node_id].weights)
    seen = (*parent.inherited, parent.split) if trained and parent.split else parent.inherited
    if _has_seen_the_test_rows(seen, dataset):
        raise Refusal(
            f"{built.reports[frozen[0]].name} is frozen with weights that learnt from this data "
            "split another way, so they have seen its test rows. Unfreeze it, or go back to the "
            f"data and split of {parent.name}."
        )
    return tuple(dict.fromkeys(seen))


def _has_seen_the_test_rows(seen: tuple[Split, ...], dataset: Dataset) -> bool:
    """A file that was edited in place is taken to hold many of its old rows still."""
    now = split_of(dataset)
    return any(
        old.test_rows != now.test_rows
        if old.fingerprint == now.fingerprint
        else old.path == now.path != ""
        for old in seen
    )


def _reads_alike(old: Encoder, new: Encoder) -> bool:
    """Pictures are brought to one scale, so a filter means the same on any of them."""
    if isinstance(old.inputs, TextInputs) and isinstance(new.inputs, TextInputs):
        return old.inputs.alphabet == new.inputs.alphabet
    return old.inputs == new.inputs or old.inputs.kind == new.inputs.kind == "array"


def _weight_names(built: Built) -> list[str]:
    return [weight.name for report in built.reports.values() for weight in report.weights]


def _owners(names: Weights | list[str]) -> set[str]:
    return {name.rpartition(".")[0] for name in names}
