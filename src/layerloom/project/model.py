"""What a project holds: the design being edited, and every run that was trained."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from layerloom.data.encoding import Encoder, Raw
from layerloom.data.recipe import Recipe
from layerloom.engine.ops import Array
from layerloom.frozen import Frozen
from layerloom.network.model import Network, new_id
from layerloom.training.model import Model
from layerloom.training.records import Snapshot
from layerloom.training.settings import Settings


class Design(Frozen):
    """Everything that the user edits, and so everything that undo covers."""

    network: Network = Network()
    settings: Settings = Settings()
    recipe: Recipe | None = None


@dataclass(frozen=True, eq=False)
class Run:
    """One training, with its own copy of the design. It predicts without its data."""

    name: str
    design: Design
    encoder: Encoder
    fingerprint: str
    """Of the data that it was trained on."""
    snapshot: Snapshot
    state: dict[str, Array] | None = None
    """With the snapshot, the checkpoint from which training can go on."""
    scores: dict[str, Any] = field(default_factory=dict)
    """On the test rows, as `layerloom evaluate --json` prints them."""
    probes: Raw | None = None
    """Made-up samples on which exports are checked when the data is absent."""
    id: str = field(default_factory=new_id)

    @cached_property
    def model(self) -> Model:
        return Model(self.design.network, self.snapshot.weights, self.encoder)


@dataclass(frozen=True)
class Project:
    design: Design = field(default_factory=Design)
    runs: tuple[Run, ...] = ()
    """Oldest first. The command line uses the last."""
