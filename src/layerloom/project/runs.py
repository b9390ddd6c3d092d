"""Training, scoring and keeping runs, without a window."""

from dataclasses import replace

import numpy as np

from layerloom.data.dataset import Dataset
from layerloom.engine.ops import FLOAT
from layerloom.engine.weights import check_weights
from layerloom.errors import Refusal
from layerloom.network.build import Built
from layerloom.network.templates import fitted
from layerloom.progress import Progress, quietly
from layerloom.project.model import Design, Run, next_name
from layerloom.project.places import absolute, missing_file
from layerloom.project.starts import Start, split_of
from layerloom.training.records import Checkpoint, History, Snapshot, Weights

CHECKPOINT_BYTES_PER_PROJECT = 128_000_000


def train(design: Design, dataset: Dataset, name: str = "Run 1") -> Run:
    """Train from fresh weights to the end. `Session` does the same a slice at a time."""
    from layerloom.project.session import Session  # It loads the compiled kernels.

    session = Session(name, design.changed(recipe=dataset.recipe), dataset, Start())
    for _ in session.run():
        pass
    return session.record()


def scored(run: Run, dataset: Dataset, progress: Progress = quietly) -> Run:
    """The run with its scores on the test rows, if there are any."""
    from layerloom.analysis.evaluation import scores

    if not len(dataset.test):
        return run
    return replace(run, scores=scores(run.model, dataset, progress))


def dataset_of(run: Run, progress: Progress = quietly, path: str = "") -> Dataset:
    """The very data that a run was trained on, read again. `path` is where it has moved to."""
    from layerloom.data.load import load

    if not (recipe := run.design.recipe):
        raise Refusal(f"{run.name} does not say what data it was trained on.")
    if path:
        recipe = absolute(recipe.changed(path=path))
    if missing := missing_file(recipe):
        raise Refusal(f"The data of {run.name} is not at {missing}. Put it back there.")
    dataset = load(recipe, progress)
    if dataset.fingerprint != run.fingerprint:
        raise Refusal(
            f"{recipe.path} has changed since {run.name} was trained on it. "
            "Use the data as it was, or train a new run."
        )
    if run.split and run.split.test_rows != split_of(dataset).test_rows:
        raise Refusal(
            f"This Layerloom holds back other rows than it did for {run.name}, which may have "
            "learnt from them. Train a new run, or score this one on new data."
        )
    return dataset


def imported(
    weights: Weights, design: Design, data: Dataset | None, like: Run | None, runs: tuple[Run, ...]
) -> Run:
    """A run that holds imported weights. Its encoder is the data's, or else that of run `like`."""
    source = data or like
    if not source or fitted(design.network, source.encoder.signature) != design.network:
        raise Refusal("Weights do not say how their inputs were scaled. Open the data first.")
    check_weights(Built(design.network).graph.weights, weights)
    with np.errstate(over="ignore"):
        values = {name: np.array(each, FLOAT, order="C") for name, each in weights.items()}
    for name, each in values.items():
        if not np.isfinite(each).all():
            raise Refusal(f"{name} holds values that are infinite or missing. Use other weights.")
    return Run(
        next_name(runs, "Import"),
        design.changed(recipe=source.design.recipe if isinstance(source, Run) else source.recipe),
        source.encoder,
        source.fingerprint,
        Snapshot(0, 1, 1, "finished", values, History()),
        origin="Imported weights",
    )


def before_the_trouble(run: Run) -> Run | None:
    """A diverged run at its last sound checkpoint before the loss began to rise, if it has one."""
    history = run.snapshot.history
    losses, steps = history.column("loss"), history.column("step")
    # The epoch with the lowest loss may have ended badly, so go back to before it.
    lowest = int(np.argmin(losses)) if len(losses) else 0
    limit = steps[lowest - 1] if lowest else 0
    early = [each for each in run.checkpoints if each.snapshot.step <= limit] or run.checkpoints[:1]
    sound = [each for each in early if _is_no_worse_than_at_first(each.snapshot.history)]
    return run.at(sound[-1]) if sound else None


def _is_no_worse_than_at_first(history: History) -> bool:
    """Weights can blow up and stay finite. No smaller rate saves those."""
    if not len(history.batches):
        return True
    first, last = history.batches[[0, -1], 1]
    latest = [last, *history.column("loss")[-1:], *history.column("validation_loss")[-1:]]
    return not any(loss > first for loss in latest)


def with_run(runs: tuple[Run, ...], run: Run) -> tuple[Run, ...]:
    """The runs with this one added or brought up to date.

    Checkpoints take far more room than weights, so the oldest runs give theirs up in time.
    """
    room = CHECKPOINT_BYTES_PER_PROJECT - sum(map(checkpoint_bytes, run.checkpoints))
    kept = []
    for each in reversed(list(({each.id: each for each in runs} | {run.id: run}).values())):
        if each is not run and each.checkpoints:
            room -= sum(map(checkpoint_bytes, each.checkpoints))
            if room < 0:
                each = replace(each, checkpoints=())
        kept.append(each)
    return tuple(reversed(kept))


def checkpoint_bytes(checkpoint: Checkpoint) -> int:
    arrays = [*checkpoint.state.values(), *checkpoint.snapshot.weights.values()]
    return sum({id(array): array.nbytes for array in arrays}.values())
