"""How a run is described, in the window and on the command line."""

from collections import deque
from math import isfinite
from time import monotonic

import numpy as np

from layerloom.data.dataset import Dataset
from layerloom.data.encoding import Classes, Numbers, TableInputs, TextInputs
from layerloom.project.model import Run, epoch_text

SECONDS_REMEMBERED = 30


class Countdown:
    """Time left, going by the recent pace."""

    def __init__(self) -> None:
        self._marks: deque[tuple[float, int]] = deque()

    def describe(self, step: int, total_steps: int, steps_per_epoch: int) -> str:
        """Such as `Epoch 3 of 10, 40 s left`."""
        epochs = total_steps // steps_per_epoch
        text = f"Epoch {min(epochs, step // steps_per_epoch + 1):,} of {epochs:,}"
        now, marks = monotonic(), self._marks
        marks.append((now, step))
        while len(marks) > 2 and now - marks[0][0] > SECONDS_REMEMBERED:
            marks.popleft()
        then, earlier = marks[0]
        if step == earlier or now - then < 0.3:
            return text
        return (
            f"{text}, {duration_text((total_steps - step) * (now - then) / (step - earlier))} left"
        )


def duration_text(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(1, seconds):.0f} s"


def task_text(dataset: Dataset) -> str:
    """What is learnt and from how much, such as `predict species (3 classes) from 240 rows`."""
    inputs, target, rows = (
        dataset.encoder.inputs,
        dataset.encoder.target,
        len(dataset.samples.train),
    )
    if isinstance(inputs, TextInputs):
        return f"predict the next of {len(inputs.alphabet)} characters"
    if isinstance(target, Classes):
        aim = f"predict {target.column} ({len(target.names):,} classes)"
    elif isinstance(target, Numbers):
        aim = f"predict {', '.join(target.columns)} (regression)"
    else:
        aim = "give their input back"
    return f"{aim} from {rows:,} {'rows' if isinstance(inputs, TableInputs) else 'samples'}"


def outcome_text(run: Run) -> str:
    snapshot, epoch = run.snapshot, epoch_text(run.snapshot)
    if not snapshot.step and snapshot.status == "finished":
        return "Not trained here"
    if snapshot.status == "unfinished":
        return f"Stopped at epoch {epoch} of {snapshot.total_steps // snapshot.steps_per_epoch:,}"
    if snapshot.status == "diverged":
        return "Diverged"
    text = "Finished" if snapshot.status == "finished" else "Stopped early, after"
    text += f" {epoch} epoch{'s' * (epoch != '1')}"
    best = run.kept_epoch
    return f"{text}; kept the best, epoch {best:,}" if best and f"{best:,}" != epoch else text


def caution(run: Run) -> str:
    """Why the run's answers should not be relied on, or ""."""
    if run.snapshot.status == "diverged":
        return f"{run.name} diverged, so its answers are poor. Train with a lower learning rate."
    if run.snapshot.status == "unfinished":
        epoch = epoch_text(run.snapshot)
        return f"{run.name} was cut short at epoch {epoch}. `layerloom resume` finishes it."
    return ""


def standing_row(run: Run) -> int:
    """The row of the run's epoch curves that describes its weights. Long runs' are thinned."""
    epochs = run.snapshot.history.column("epoch")
    return min(int(np.searchsorted(epochs, run.kept_epoch or np.inf)), len(epochs) - 1)


def validation_text(run: Run) -> str:
    """The accuracy or R² on validation rows of the run's weights, or "" if there is none."""
    scores = run.snapshot.history.column("validation_score")
    if not len(scores) or not isfinite(score := scores[standing_row(run)]):
        return ""
    return f"{score:.1%}" if run.encoder.signature.task == "classification" else f"R² {score:.3g}"
