"""Loading, behind the first screen, what the user will need next.

Only code without Qt is loaded on a thread. PySide notes each new Qt class in a table that the
window's thread reads with no lock, so defining one elsewhere now and then crashes the program.
"""

import gc
from collections.abc import Callable
from importlib import import_module
from typing import Any

# It loads in one piece, which would freeze a window that was already open.
import pyqtgraph  # noqa: F401

from layerloom.gui.jobs import Jobs
from layerloom.layers import LAYERS
from layerloom.progress import Progress


def get_ready(jobs: Jobs, build_page: Callable[[str], Any]) -> None:
    """Each stage is some work for a thread, and then a short piece for the window's own."""
    stages: list[tuple[Callable[[Progress], object], Callable[[], object]]] = [
        # The first piece is short, since it may follow straight on from the window's first paint.
        (lambda _: _load(".data.load"), lambda: _load(".gui.data.page")),
        (lambda _: None, lambda: build_page("data")),
        (_describe_layers, lambda: _load(".gui.network_page")),
        (lambda _: None, lambda: build_page("network")),
        (_prepare_the_trainer, lambda: build_page("network").complete()),
        # Samples, lessons and results all wait for scikit-learn.
        (lambda _: _load("sklearn.datasets"), lambda: _load(".gui.lessons.page")),
        (lambda _: _load(".analysis.evaluation"), lambda: _load(".gui.results.page")),
        (lambda _: _load("sklearn.cluster"), lambda: _load(".gui.export.dialog")),
    ]

    def start(place: int) -> None:
        work, then = stages[place]

        def done(_: object) -> None:
            then()
            if place + 1 < len(stages):
                start(place + 1)

        jobs.start("", work, done)

    start(0)


def _load(module: str) -> None:
    import_module(module, "layerloom")
    # Modules live for ever. Left in, they would make each full collection a visible pause.
    gc.freeze()


def _describe_layers(progress: Progress) -> None:
    for layer in LAYERS.values():
        layer.model_rebuild()


def _prepare_the_trainer(progress: Progress) -> None:
    _load(".training.warm_up")
    from layerloom.training.warm_up import warm_up

    warm_up(progress)
