"""Training a network: epochs, validation, early stopping, and going on from a checkpoint."""

from collections.abc import Iterator, Mapping
from math import inf, isfinite, nan
from time import perf_counter

import numpy as np
from numpy.typing import DTypeLike

from layerloom.data.dataset import Samples
from layerloom.engine.device import open_device
from layerloom.engine.ops import FLOAT, Array
from layerloom.engine.weights import Layout
from layerloom.errors import Refusal
from layerloom.network.build import Built
from layerloom.network.model import Network
from layerloom.training.curves import Curve
from layerloom.training.memory import check_memory
from layerloom.training.records import Checkpoint, History, Snapshot, Status
from layerloom.training.schedule import rate_shares
from layerloom.training.settings import Settings
from layerloom.training.start import check_fit, starting_weights
from layerloom.training.stepper import Pass, Stepper

SLICE_SECONDS = 0.03
RUNAWAY = 1000
"""An epoch whose loss is this many times the untrained network's has diverged."""
POINTS_PER_RUN = 400


class Trainer:
    """Loop over `run()` to train. Only `interrupt` may be called from another thread.

    All randomness is a function of the seed and the step, so where training pauses changes nothing.
    """

    def __init__(
        self,
        network: Network,
        samples: Samples,
        settings: Settings,
        kept: Mapping[str, Array] | None = None,
        dtype: DTypeLike = FLOAT,
    ) -> None:
        """`kept` holds any weights to start from. The rest are drawn from the seed."""
        self.graph = graph = Built(network).graph
        self.settings, self._samples = settings, samples
        check_fit(graph, samples)
        self._device = device = open_device(settings.device)
        # A GPU holds the batches itself, and says so if it cannot.
        batch_size = min(settings.batch_size, len(samples.train))
        check_memory(graph, batch_size if settings.device == "cpu" else 0)
        values = Layout(graph).pack(
            starting_weights(graph, samples, settings.seed, kept or {}), dtype
        )
        self._stepper = Stepper(device, graph, samples, settings, values)
        self.steps_per_epoch = self._stepper.training.steps
        self.total_steps = self._stepper.total_steps
        self.learning_rate = settings.learning_rate
        """It may be changed between slices. The schedule applies on top of it."""
        self.step = 0
        self.status: Status = "unfinished"
        self._message = ""
        self._epochs, self._batches = Curve(History().epochs), Curve(History().batches)
        self._epochs_done = self._best_epoch = 0
        self._best_loss, self._first_loss = inf, nan
        self._last_good = device.put(values.copy())
        self._best = device.put(values.copy()) if len(samples.validation) else self._last_good
        self._prepared: tuple[int, float] | None = None
        self._last_rate = nan
        self._steps_per_slice = 1
        self._validated = 0
        self._interrupted = False
        self._spreads = self._spread(samples.train), self._spread(samples.validation)

    def run(self, steps: int | None = None) -> Iterator[int]:
        """Train to the end, or for some steps. Yields the step reached, 30 times a second."""
        goal = self.total_steps if steps is None else min(self.total_steps, self.step + steps)
        deadline = perf_counter() + SLICE_SECONDS
        while self.status == "unfinished" and (self.step < goal or self._epoch_is_over):
            if self._epoch_is_over:
                self._validate_some()
            else:
                self._train_some(goal)
            if self._interrupted or perf_counter() > deadline:
                self._interrupted, self._stepper.state.halt[0] = False, 0
                yield self.step
                deadline = perf_counter() + SLICE_SECONDS
        yield self.step

    def finish(self) -> Snapshot:
        for _ in self.run():
            pass
        return self.snapshot(copy=False)

    def interrupt(self) -> None:
        """Make `run` yield at the next op. A half-done step is dropped, and done again later."""
        self._stepper.state.halt[0] = 1
        self._interrupted = True

    @property
    def _epoch_is_over(self) -> bool:
        return self.step == (self._epochs_done + 1) * self.steps_per_epoch

    def _prepare_epoch(self) -> None:
        start = self._epochs_done * self.steps_per_epoch
        if self._prepared == (start, self.learning_rate):
            return
        self._prepared = (start, self.learning_rate)
        random = np.random.default_rng([self.settings.seed, 2**32 - 1, self._epochs_done])
        steps = np.arange(start, start + self.steps_per_epoch)
        rates = self.learning_rate * rate_shares(self.settings, steps, self.total_steps)
        self._stepper.set_epoch(start, random.permutation(self._samples.train), rates)
        self._last_rate = rates[-1]

    def _train_some(self, goal: int) -> None:
        self._prepare_epoch()
        trip, first = self._stepper.training, self.step % self.steps_per_epoch
        last = min(trip.steps, first + self._steps_per_slice, first + goal - self.step)
        began = perf_counter()
        reached = trip.run(first, last)
        pace = SLICE_SECONDS * (last - first) / (perf_counter() - began)
        self._steps_per_slice = max(1, min(int(pace), 8 * self._steps_per_slice))
        if self.step == 0 < reached:
            self._first_loss = float(trip.means(0, 1)[0])
        self.step += reached - first
        self._record_batches(first, reached)
        if reached < last and not np.isfinite(trip.tallies[:, reached, 0]).all():
            self._diverge()

    def _record_batches(self, first: int, reached: int) -> None:
        """A point every few steps, at places that do not depend on where slices end."""
        spacing = max(1, min(self.total_steps // POINTS_PER_RUN, 2000))
        trip = self._stepper.training
        ends = list(range((first // spacing + 1) * spacing, reached + 1, spacing))
        if first < reached == trip.steps and reached % spacing:
            ends.append(reached)
        for end in ends:
            loss = trip.means((end - 1) // spacing * spacing, end)[0]
            self._batches.add((self._epochs_done + end / trip.steps, loss))

    def _validate_some(self) -> None:
        trip = self._stepper.validation
        last = min(trip.steps, self._validated + self._steps_per_slice)
        self._validated = trip.run(self._validated, last)
        if self._validated < last and not np.isfinite(trip.tallies[:, self._validated, 0]).all():
            self._diverge()
        elif self._validated == trip.steps:
            self._validated = 0
            self._end_epoch()

    def _loss_and_score(self, trip: Pass, spread: float) -> tuple[float, float]:
        loss, tally = trip.means(0, trip.steps).tolist() if trip.steps else (nan, nan)
        return loss, tally if self._stepper.classifies else 1 - tally / spread

    def _end_epoch(self) -> None:
        stepper, settings = self._stepper, self.settings
        loss, score = self._loss_and_score(stepper.training, self._spreads[0])
        validation_loss, validation_score = self._loss_and_score(
            stepper.validation, self._spreads[1]
        )
        if loss > RUNAWAY * (self._first_loss + 1) or not isfinite(stepper.current.sum()):
            self._diverge()
            return
        self._epochs_done += 1
        figures = (loss, score, validation_loss, validation_score)
        self._epochs.add((self._epochs_done, self.step, self._last_rate, *figures))
        self._last_good[:] = stepper.current
        if validation_loss < self._best_loss:
            self._best_loss, self._best_epoch = validation_loss, self._epochs_done
            self._best[:] = stepper.current
        if self.step == self.total_steps:
            self.status = "finished"
        elif self._best_epoch and 0 < settings.patience <= self._epochs_done - self._best_epoch:
            self.status = "stopped_early"
            self._message = f"Validation loss has not improved since epoch {self._best_epoch}."

    def _diverge(self) -> None:
        if not self.step:  # No weight has moved yet, so the rate is not to blame.
            raise Refusal(
                "The loss is infinite from the very first step. "
                "Scale the inputs and the target down, or use a smaller initialiser."
            )
        self.status = "diverged"
        self._message = (
            f"Training diverged in epoch {self._epochs_done + 1}, so the last good weights were "
            f"kept. The learning rate, {self.learning_rate:g}, is probably too high: "
            f"try {self.learning_rate / 10:g}."
        )

    def _spread(self, rows: Array) -> float:
        """The variance of the targets, which R² compares the squared error with."""
        if self._stepper.classifies or not len(rows):
            return nan
        samples = self._samples
        if samples.y is None:
            targets = samples.inputs(rows[:: 1 + len(rows) * samples.x[0].size // 4_000_000])
        else:
            targets = samples.y[rows]
        return float(targets.var(axis=0, dtype=np.float64).mean()) or nan

    def gradients(self) -> dict[str, Array]:
        """The latest step's gradient for each trained weight."""
        return self._stepper.layout.views(self._on_host(self._stepper.gradients))

    def snapshot(self, copy: bool = True) -> Snapshot:
        """Without `copy` it shares the trainer's arrays, and holds only until the next step."""
        stepper = self._stepper
        if self.status == "diverged":
            weights = self._last_good
        elif self.status != "unfinished" and self.settings.keep_best and self._best_epoch:
            weights = self._best
        else:
            weights = stepper.current
        slopes = stepper.layout.views(self._device.get(stepper.gradients)) if self.step else {}
        with np.errstate(all="ignore"):
            sizes = {
                name: float(np.sqrt(np.einsum("i,i", g.ravel(), g.ravel()) / g.size))
                for name, g in slopes.items()
            }
        return Snapshot(
            self.step,
            self.total_steps,
            self.steps_per_epoch,
            self.status,
            stepper.layout.views(self._on_host(weights, copy)),
            History(self._epochs.rows(), self._batches.rows()),
            self._best_epoch,
            {name: size for name, size in sizes.items() if isfinite(size)},
            self._message,
        )

    def _on_host(self, array: Array, copy: bool = True) -> Array:
        fetched = self._device.get(array)
        return fetched.copy() if copy and fetched is array else fetched

    def _arrays(self) -> dict[str, Array]:
        return {**self._stepper.arrays, "best": self._best, "last_good": self._last_good}

    def checkpoint(self, copy: bool = True) -> Checkpoint:
        state = {name: self._on_host(array, copy) for name, array in self._arrays().items()}
        state["tallies"] = self._stepper.training.tallies.sum(axis=0)
        state["losses"] = np.array([self._best_loss, self._first_loss])
        state["counts"] = np.array([self._epochs_done, self._batches.arrived])
        return Checkpoint(self.snapshot(copy), state)

    def restore(self, checkpoint: Checkpoint) -> None:
        """Go on from a checkpoint. The learning rate and the number of epochs may differ."""
        state, snapshot = checkpoint.state, checkpoint.snapshot
        arrays, tallies = self._arrays(), self._stepper.training.tallies
        shapes = {name: array.shape for name, array in arrays.items()}
        shapes |= {"tallies": tallies[0].shape, "losses": (2,), "counts": (2,)}
        if shapes != {name: array.shape for name, array in state.items()}:
            raise Refusal(
                "The checkpoint is of another network, data set or optimiser. Train anew."
            )
        tallies[0], tallies[1:] = state["tallies"], 0
        for name, array in arrays.items():
            self._device.write(array, state[name])
        self._best_loss, self._first_loss = state["losses"].tolist()
        self._epochs_done, batches = state["counts"].tolist()
        self.step, self._best_epoch = snapshot.step, snapshot.best_epoch
        if not 0 <= self.step - self._epochs_done * self.steps_per_epoch <= self.steps_per_epoch:
            raise Refusal("The checkpoint is damaged: its step is outside its epoch. Train anew.")
        self._epochs = Curve(snapshot.history.epochs, self._epochs_done)
        self._batches = Curve(snapshot.history.batches, batches)
        self._prepared, self._validated, self._message = None, 0, ""
        over = self._epochs_done >= self.settings.epochs
        self.status = "finished" if over else "unfinished"
        if self._epoch_is_over:
            self._prepare_epoch()  # Its last learning rate goes into the history.
