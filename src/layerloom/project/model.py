"""What a project holds: the design being edited, and every run that was trained."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any

from layerloom.data.encoding import Encoder, Raw
from layerloom.data.recipe import Recipe
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.frozen import Frozen
from layerloom.network.model import Network, new_id
from layerloom.project.probes import make_probes
from layerloom.training.model import Model
from layerloom.training.records import Checkpoint, Snapshot
from layerloom.training.settings import Settings


class Design(Frozen):
    """Everything that the user edits, and so everything that undo covers."""

    network: Network = Network()
    settings: Settings = Settings()
    recipe: Recipe | None = None


class Split(Frozen):
    """Which data some weights learnt from, and which of its rows were held back from them."""

    path: str
    fingerprint: str
    test_rows: str
    """A digest of their places in the data."""


@dataclass(frozen=True, eq=False)
class Run:
    """One training, with its own copy of the design. It predicts without its data."""

    name: str
    design: Design
    """Its learning rate is the latest; `rate_changes` has any earlier ones."""
    encoder: Encoder
    fingerprint: str
    """Of the data that it was trained on."""
    snapshot: Snapshot
    state: dict[str, Array] | None = None
    """With the snapshot, the checkpoint from which training can go on."""
    scores: dict[str, Any] = field(default_factory=dict)
    """On the test rows, as `layerloom evaluate --json` prints them."""
    id: str = field(default_factory=new_id)
    checkpoints: tuple[Checkpoint, ...] = ()
    """A few earlier moments, oldest first. A large network's have an empty state."""
    rate_changes: tuple[tuple[int, float, float], ...] = ()
    """The step at which the user changed the learning rate, from what, and to what."""
    origin: str = ""
    """Where its starting weights came from, in words, unless they were all fresh."""
    split: Split | None = None
    """None if the weights were imported, not trained."""
    inherited: tuple[Split, ...] = ()
    """What its starting weights had learnt from."""

    @cached_property
    def model(self) -> Model:
        return Model(self.design.network, self.snapshot.weights, self.encoder)

    @cached_property
    def probes(self) -> Raw:
        """Made-up samples on which exports are checked when the data is absent."""
        return make_probes(self.encoder.inputs)

    def at(self, checkpoint: Checkpoint) -> "Run":
        """The run as it was. It has an id and a name of its own, so it never passes for the end."""
        step = checkpoint.snapshot.step
        return replace(
            self,
            id=f"{self.id}@{step}",
            name=f"{self.name} at epoch {epoch_text(checkpoint.snapshot)}",
            snapshot=checkpoint.snapshot,
            state=checkpoint.state or None,
            scores={},
            checkpoints=(),
            rate_changes=tuple(change for change in self.rate_changes if change[0] < step),
        )

    @property
    def kept_epoch(self) -> int:
        """The epoch that did best, if the run ended with its weights. Otherwise 0."""
        ended = self.snapshot.status in ("finished", "stopped_early")
        return self.snapshot.best_epoch if ended and self.design.settings.keep_best else 0

    @property
    def whole_id(self) -> str:
        """The id of the run in the project, of which this may be an earlier moment."""
        return self.id.partition("@")[0]


@dataclass(frozen=True)
class Project:
    design: Design = field(default_factory=Design)
    runs: tuple[Run, ...] = ()
    """Oldest first."""
    shown: str = ""
    """The id of the run that the window showed when it saved. Training by command clears it."""

    @property
    def latest(self) -> Run:
        """The newest run. A diverged one is the last resort."""
        if not self.runs:
            raise Refusal("The project has not been trained yet. Train it first.")
        sound = [run for run in self.runs if run.snapshot.status != "diverged"]
        return (sound or self.runs)[-1]

    @property
    def chosen(self) -> Run:
        """The run that the window reopens on, and that the command line and Python use."""
        sound = (run for run in self.runs if run.snapshot.status != "diverged")
        return next((run for run in sound if run.id == self.shown), self.latest)

    def named(self, name: str) -> Run:
        runs = {run.name: run for run in self.runs}
        if name not in runs:
            raise Refusal(
                f"The project has no run called {name}. It has {', '.join(runs) or 'none'}."
            )
        return runs[name]


def epoch_text(snapshot: Snapshot) -> str:
    """How many epochs are done, such as `12` or `0.25`."""
    return f"{snapshot.step / snapshot.steps_per_epoch:,.2f}".rstrip("0").rstrip(".")


def name_among(runs: tuple[Run, ...], run: Run, name: str) -> str:
    """The name, with a number added if another run has it: commands pick runs by name."""
    taken = {each.name for each in runs if each.id != run.id}
    numbered = (f"{name} ({n})" for n in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)


def next_name(runs: tuple[Run, ...], stem: str = "Run") -> str:
    taken = {run.name for run in runs}
    return next(name for n in count(len(runs) + 1) if (name := f"{stem} {n}") not in taken)
