"""Loading, behind the first screen, what the user will need next."""

import gc
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from layerloom.gui.jobs import Jobs
from layerloom.layers import LAYERS
from layerloom.progress import Progress

SCIKIT_LEARN = ("sklearn.datasets", ".analysis.evaluation", "sklearn.cluster")


def get_ready(jobs: Jobs, build_page: Callable[[str], Any]) -> None:
    """Code is loaded on a thread. Widgets must be built on the window's, one page at a time."""

    def build_data_page(_: None) -> None:
        build_page("data")
        jobs.start("", _load_editor, build_network_page)

    def build_network_page(_: None) -> None:
        build_page("network")
        jobs.start("", _load_the_rest, finish)

    def finish(_: None) -> None:
        build_page("network").complete()
        # Samples, lessons and results all wait for scikit-learn.
        jobs.start("", partial(_load, SCIKIT_LEARN), lambda _: None)

    jobs.start("", partial(_load, (".gui.data.page", ".data.load")), build_data_page)


def _load(modules: tuple[str, ...], progress: Progress) -> None:
    for module in modules:
        progress(0, "")
        import_module(module, "layerloom")
        # Modules live for ever. Left in, they would make each full collection a visible pause.
        gc.freeze()


def _load_editor(progress: Progress) -> None:
    for layer in LAYERS.values():
        layer.model_rebuild()
    _load((".gui.network_page", ".gui.lessons.page"), progress)


def _load_the_rest(progress: Progress) -> None:
    _load((".training.warm_up",), progress)
    from layerloom.training.warm_up import warm_up

    warm_up(progress)
    _load((".gui.results.page", ".gui.predict.page", ".gui.export.dialog"), progress)
