"""A run while it trains. The window's thread and the command line both loop over one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from layerloom.data.dataset import Dataset
from layerloom.engine.ops import FLOAT
from layerloom.project.model import Design, Run
from layerloom.project.starts import Start, split_of
from layerloom.training.records import Checkpoint
from layerloom.training.trainer import Trainer

MOST_CHECKPOINTS = 10
CHECKPOINT_BYTES_PER_RUN = 48_000_000
LARGEST_CHECKPOINT = 100_000_000
COPIES_IN_A_WHOLE_CHECKPOINT = 5
"""The weights to show, to train and to keep as the best, and the optimiser's two moments."""


class Session:
    """A trainer, and the records that turn its state into a `Run`."""

    def __init__(self, name: str, design: Design, dataset: Dataset, start: Start) -> None:
        parent = start.parent
        going_on = parent if start.kind in ("resume", "branch") else None
        rate = design.settings.learning_rate
        if going_on and start.kind == "resume":
            design = going_on.design
        kept = start.weights
        self.trainer = trainer = Trainer(design.network, dataset.samples, design.settings, kept)
        if going_on and going_on.state:
            trainer.restore(Checkpoint(going_on.snapshot, going_on.state))
        size = sum(each.size for each in trainer.graph.weights.values()) * np.dtype(FLOAT).itemsize
        # For a large network, more moments to look at are worth more than the optimiser's state.
        whole_size = size * COPIES_IN_A_WHOLE_CHECKPOINT
        self._keeps_state = whole_size * MOST_CHECKPOINTS <= CHECKPOINT_BYTES_PER_RUN
        first = self._moment()
        if going_on and start.kind == "resume":
            self._run = going_on
        else:
            self._run = Run(
                name,
                design,
                dataset.encoder,
                dataset.fingerprint,
                first.snapshot,
                origin=start.description if parent else "",
                split=split_of(dataset),
                inherited=start.inherited,
            )
        self.set_learning_rate(rate)
        room = max(2, min(MOST_CHECKPOINTS, CHECKPOINT_BYTES_PER_RUN // size))
        self._room = room if size <= LARGEST_CHECKPOINT else 0
        self._checkpoints = list(self._run.checkpoints or [first])[: self._room]
        self._plan_next_checkpoint()

    def run(self, steps: int | None = None) -> Iterator[int]:
        """Like `Trainer.run`, keeping checkpoints on the way. It may be left at any yield."""
        trainer = self.trainer
        goal = trainer.total_steps if steps is None else trainer.step + steps
        while True:
            yield from trainer.run(min(goal, self._next_checkpoint) - trainer.step)
            if trainer.status != "unfinished":
                return
            if trainer.step == self._next_checkpoint:
                self._checkpoints.append(self._moment())
                self._plan_next_checkpoint()
            if trainer.step >= goal:
                return

    def set_learning_rate(self, rate: float) -> None:
        run, trainer = self._run, self.trainer
        if rate == trainer.learning_rate:
            return
        changes, before = list(run.rate_changes), trainer.learning_rate
        if changes and changes[-1][0] == trainer.step:  # No step has used the last change.
            before = changes.pop()[1]
        if trainer.step and before != rate:
            changes.append((trainer.step, before, rate))
        trainer.learning_rate = rate
        design = run.design.changed(settings=run.design.settings.changed(learning_rate=rate))
        self._run = replace(run, design=design, rate_changes=tuple(changes))

    def glimpse(self) -> Run:
        """The run as it stands, to look at."""
        snapshot, checkpoints = self.trainer.snapshot(), tuple(self._checkpoints)
        return replace(self._run, snapshot=snapshot, state=None, checkpoints=checkpoints)

    def record(self, last: bool = False) -> Run:
        """The run as it stands, to keep. An unfinished one can be resumed from it.

        The `last` record takes over the trainer's arrays, so the session must train no more.
        """
        if self.trainer.status != "unfinished":
            return self.glimpse()
        now = self.trainer.checkpoint(copy=False) if last else self._checkpoint()
        earlier = tuple(self._checkpoints)
        return replace(self._run, snapshot=now.snapshot, state=now.state, checkpoints=earlier)

    def _moment(self) -> Checkpoint:
        return self._checkpoint() if self._keeps_state else Checkpoint(self.trainer.snapshot(), {})

    def _checkpoint(self) -> Checkpoint:
        """Equal arrays, such as the latest weights and the best, are held and saved once."""
        checkpoint = self.trainer.checkpoint()
        state = dict(checkpoint.state)
        current = state.get("averaged", state["values"])
        for name in ("best", "last_good"):
            if np.array_equal(state[name], current):
                state[name] = current
        return Checkpoint(checkpoint.snapshot, state)

    def _plan_next_checkpoint(self) -> None:
        """They are evenly spaced. When there are too many, every other one goes."""
        trainer, kept = self.trainer, self._checkpoints
        if not self._room:
            self._next_checkpoint = trainer.total_steps
            return
        spacing = max(1, min(trainer.steps_per_epoch, -(-trainer.total_steps // self._room)))
        first = kept[0].snapshot.step
        while trainer.step // spacing - first // spacing >= self._room:
            spacing *= 2
        kept[1:] = [each for each in kept[1:] if each.snapshot.step % spacing == 0]
        self._next_checkpoint = (trainer.step // spacing + 1) * spacing
