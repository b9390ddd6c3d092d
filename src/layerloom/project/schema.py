"""The JSON in a .loom file. docs/file-format.md describes it for other programs."""

from typing import Any

from pydantic import Field

from layerloom.data.encoding import Encoder
from layerloom.frozen import Frozen
from layerloom.project.model import Design, Split
from layerloom.training.records import Status

FORMAT = "layerloom"
VERSION = 2


class SavedMoment(Frozen):
    """A snapshot, or with `state` a checkpoint. Its arrays lie in a folder of the zip."""

    step: int = Field(ge=0, lt=2**62)
    total_steps: int = Field(ge=1, lt=2**62)
    steps_per_epoch: int = Field(ge=1, lt=2**62)
    status: Status
    best_epoch: int = Field(ge=0)
    gradient_sizes: dict[str, float]
    message: str
    state: dict[str, str] | None
    """For each of the trainer's arrays, the name that it is stored under. Equal ones share one."""


class SavedRun(Frozen):
    id: str = Field(pattern=r"^[^@]+$")
    name: str
    design: Design
    encoder: Encoder
    fingerprint: str
    scores: dict[str, Any]
    rate_changes: tuple[tuple[int, float, float], ...]
    origin: str
    split: Split | None
    inherited: tuple[Split, ...]
    latest: SavedMoment
    checkpoints: tuple[SavedMoment, ...]


class SavedProject(Frozen):
    format: str = FORMAT
    version: int = VERSION
    design: Design
    runs: tuple[SavedRun, ...]
    shown: str = ""
    routes: dict[str, str]
    """The way to each data file from the project's folder, for when they move together."""
