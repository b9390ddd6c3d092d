"""What every view of a network's inside has in common."""

from dataclasses import dataclass
from typing import Any, ClassVar

from PySide6.QtWidgets import QHBoxLayout, QWidget

from layerloom.analysis.inside.watched import Part, Watched
from layerloom.analysis.inside.weights import Drift
from layerloom.progress import Progress
from layerloom.project.model import Run
from layerloom.training.records import Weights


@dataclass(frozen=True)
class Focus:
    """What a view is asked to show."""

    watched: Watched
    run: Run
    drift: Drift
    part: Part
    choice: str
    sample: int
    """A place in `watched.rows`."""
    live: bool
    """Whether training goes on, so that a rough picture now beats a fine one later."""
    width: int
    height: int

    @property
    def weights(self) -> Weights:
        return self.run.snapshot.weights

    @property
    def row(self) -> int:
        return int(self.watched.rows[self.sample])


class View(QWidget):
    """`work_out` runs on another thread and must touch no widget. `display` draws its result."""

    title: ClassVar[str]
    help: ClassVar[str]
    uses_sample: ClassVar[bool] = False

    @staticmethod
    def applies(watched: Watched) -> bool:
        return True

    @staticmethod
    def parts(watched: Watched) -> list[Part]:
        """The layers to choose among; none for a view of the whole network."""
        return []

    @staticmethod
    def choices(watched: Watched, part: Part) -> list[str]:
        return []

    def work_out(self, focus: Focus, progress: Progress) -> Any:
        raise NotImplementedError

    def display(self, focus: Focus, result: Any) -> None:
        raise NotImplementedError

    def arrange(self, stretches: dict[QWidget, int]) -> None:
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for widget, stretch in stretches.items():
            layout.addWidget(widget, stretch)


def with_weights(watched: Watched) -> list[Part]:
    return [part for part in watched.parts if part.weights]
