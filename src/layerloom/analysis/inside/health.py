"""What is going wrong in training, where, and what to do about it."""

from dataclasses import dataclass

import numpy as np

from layerloom.analysis.inside.watched import Part, Watched, spread_out
from layerloom.engine import ops
from layerloom.engine.graph import Tensor
from layerloom.progress import Progress, quietly
from layerloom.training.records import Snapshot
from layerloom.training.settings import Settings

MOST_ROWS, FEWEST_ROWS, OPERATIONS = 256, 8, 600_000_000
FEWEST_SIGHTINGS = 64
"""A unit that was seen less often than this may only have been unlucky."""
NUMBERS_AT_ONCE = 1_000_000
DEAD, SATURATED = 0.6, 0.5
"""The shares of a layer's units that earn a warning. Healthy ReLU layers lose some too."""
DEAD_UNDER_L1 = 0.8
"""L1 switches off the units that a network does not need: over half, on some tables."""
VANISHING = 1e-3
EXPLODING = 1e3
STUCK_LOSS = 0.1


@dataclass(frozen=True)
class Idle:
    """The units of one layer that pass back next to no gradient."""

    part: Part
    kind: str
    """It is "dead" for ReLU, and "saturated" for sigmoid and tanh."""
    count: int
    units: int


@dataclass(frozen=True)
class Symptom:
    part: Part
    kind: str
    message: str
    harmless: bool = False
    """It is worth knowing, but the run's weights do not suffer from it."""


@dataclass(frozen=True)
class Health:
    gradients: dict[Part, float]
    idle: list[Idle]
    symptoms: list[Symptom]


def check(
    watched: Watched, snapshot: Snapshot, settings: Settings, progress: Progress = quietly
) -> Health:
    gradients = gradient_sizes(watched, snapshot)
    idle = idle_units(watched, snapshot, progress) if watched.dataset else []
    symptoms = [found for layer in idle if (found := _idle_symptom(layer, snapshot, settings))]
    # Dead units stop the gradient too, and are the better explanation.
    if not any(symptom.kind == "dead" for symptom in symptoms):
        symptoms += _vanishing(gradients, snapshot)
    largest = max(gradients, key=gradients.__getitem__, default=watched.parts[-1])
    if snapshot.status == "diverged" or gradients.get(largest, 0) > EXPLODING:
        message = (
            "Its gradient has exploded: each step overshoots further than the last. "
            "Lower the learning rate, or clip the gradients."
        )
        symptoms.insert(0, Symptom(largest, "exploding", message))
    held_out = len(watched.dataset.samples.validation) if watched.dataset else 0
    symptoms += overfitting(watched.parts[-1], snapshot, settings, held_out)
    return Health(gradients, idle, symptoms)


def gradient_sizes(watched: Watched, snapshot: Snapshot) -> dict[Part, float]:
    """For each layer in training, the root mean square gradient of its main weights."""
    sizes = snapshot.gradient_sizes
    trained = {part: [w for w in part.weights if w.name in sizes] for part in watched.parts}
    return {part: sizes[weights[0].name] for part, weights in trained.items() if weights}


def idle_units(watched: Watched, snapshot: Snapshot, progress: Progress = quietly) -> list[Idle]:
    """A dead unit gives 0 for every row tried. A saturated one is nearly always at a flat end."""
    samples = watched.data.samples
    affordable = OPERATIONS // watched.graph.operations
    rows = spread_out(samples.train, max(FEWEST_ROWS, min(MOST_ROWS, affordable)))
    needed = min(FEWEST_SIGHTINGS, len(samples.train))
    parts = {
        tensor: part
        for part in watched.parts
        for tensor in part.tensors
        if _function(tensor) and len(rows) * tensor.size >= needed * tensor.shape[-1]
    }
    if not parts:
        return []
    lively = {tensor: np.zeros(tensor.shape[-1]) for tensor in parts}
    at_once = max(1, NUMBERS_AT_ONCE // sum(tensor.size for tensor in parts))
    for start in range(0, len(rows), at_once):
        progress(start / len(rows), "Checking the units")
        x = samples.inputs(rows[start : start + at_once])
        results = watched.compute(snapshot.weights, list(parts), x)
        for tensor, values in zip(parts, results, strict=True):
            sloping = _on_a_slope(_function(tensor), values.reshape(-1, tensor.shape[-1]))
            lively[tensor] += sloping.sum(axis=0) * tensor.shape[-1] / (len(rows) * tensor.size)
    found = []
    for tensor, shares in lively.items():
        kind, idle = (
            ("dead", shares == 0) if _function(tensor) == "relu" else ("saturated", shares < 0.1)
        )
        found.append(Idle(parts[tensor], kind, int(idle.sum()), len(idle)))
    return found


def _function(tensor: Tensor) -> str:
    function = tensor.op.function if isinstance(tensor.op, ops.Activate) else ""
    return function if function in ("relu", "sigmoid", "tanh") else ""


def _on_a_slope(function: str, values: ops.Array) -> ops.Array:
    """Where the activation keeps at least 2% of its steepest slope."""
    if function == "relu":
        return values > 0
    return np.asarray(np.abs(values if function == "tanh" else 2 * values - 1) < 0.99)


def _idle_symptom(idle: Idle, snapshot: Snapshot, settings: Settings) -> Symptom | None:
    dead = DEAD_UNDER_L1 if settings.l1 else DEAD
    if idle.count < (dead if idle.kind == "dead" else SATURATED) * idle.units:
        return None
    share = f"{idle.count:,} of {idle.units:,} units are" if idle.units > 1 else "Its only unit is"
    if idle.kind == "saturated":
        message = (
            f"{share} saturated: their sums are so large that the curve is flat, so they barely "
            "learn. Lower the learning rate, or use ReLU."
        )
    else:
        weights = [snapshot.weights[weight.name] for weight in idle.part.weights]
        cure = "Steps that are too large do this. Lower the learning rate, or use leaky ReLU."
        if weights and not weights[0].any():
            cure = "Their weights are all zero. Choose another initialiser."
        message = f"{share} dead: they give 0 for every row tried, so they cannot learn. {cure}"
    return Symptom(idle.part, idle.kind, message)


def _vanishing(sizes: dict[Part, float], snapshot: Snapshot) -> list[Symptom]:
    if not sizes:
        return []
    largest = max(sizes, key=sizes.__getitem__)
    # With no gradient anywhere, the network is either perfect or stuck.
    if not sizes[largest] and (snapshot.history.column("loss")[-1:] > STUCK_LOSS).any():
        message = (
            "No gradient reached it at the last step, so learning has stopped: a layer's units "
            "have all died. Lower the learning rate, or use leaky ReLU."
        )
        return [Symptom(largest, "vanishing", message)]
    faint = [part for part in sizes if sizes[part] < VANISHING * sizes[largest]]
    # Only a gradient that is lost on the way back counts, not one that is small at the end.
    if not faint or faint[0].output.serial > largest.output.serial:
        return []
    if sizes[faint[0]] == 0:
        message = (
            "No gradient reaches it, so it cannot learn. A later layer's weights are all zero, "
            "or its units are all off. Choose another initialiser, or use leaky ReLU."
        )
    else:
        message = (
            f"Its gradient has all but vanished: it is {sizes[largest] / sizes[faint[0]]:,.0f} "
            f"times smaller than {largest.name}'s, since each layer between shrinks it. Use ReLU "
            "with the He initialiser, or add batch norm or a skip connection."
        )
    return [Symptom(faint[0], "vanishing", message)]


def overfitting(
    end: Part, snapshot: Snapshot, settings: Settings, validation_rows: int
) -> list[Symptom]:
    """A symptom if validation has clearly worsened while training went on improving."""
    history = snapshot.history
    window = max(2, len(history.epochs) // 10)
    if len(history.epochs) < 3 * window or not np.isfinite(history.epochs).all():
        return []
    loss, held_out, score, held_out_score = (
        np.convolve(history.column(name), np.ones(window) / window, "valid")
        for name in ("loss", "validation_loss", "score", "validation_score")
    )
    best = int(held_out.argmin())
    parted = held_out[-1] > 1.2 * held_out[best] and loss[-1] < 0.8 * loss[best]
    # A few confident mistakes can multiply a small loss, so the scores must differ by more rows.
    noise = max(0.05, 4 / validation_rows) if validation_rows else 0.2
    if not parted or score[-1] - held_out_score[-1] < noise:
        return []
    cure, harmless = "add dropout, use fewer units, or get more rows.", True
    if settings.keep_best:
        message = (
            f"The weights of epoch {snapshot.best_epoch}, the best, are kept. Later epochs "
            f"overfit, learning the training rows by heart. To do better still, {cure}"
        )
    elif held_out_score[-1] >= held_out_score[best] - 0.01:  # It has only grown surer of itself.
        message = (
            "It overfits: it is learning the training rows by heart, and validation gains little. "
            f"To do better, {cure}"
        )
    else:
        harmless = False
        message = (
            f"Overfitting after epoch {snapshot.best_epoch}: validation loss rose while training "
            f"loss fell, as the network learnt its rows by heart. Keep the best epoch, {cure}"
        )
    return [Symptom(end, "overfitting", message, harmless)]
