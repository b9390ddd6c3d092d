"""The edited network with its starting weights, to look into before anything is trained."""

from layerloom.data.dataset import Dataset
from layerloom.errors import Refusal
from layerloom.gui.document import Document
from layerloom.network.build import Built
from layerloom.project.differences import same_nodes
from layerloom.project.model import Design, Run
from layerloom.training.records import History, Snapshot

MOST_NUMBERS = 3_000_000
"""A network with more weights and results than this would make editing sluggish."""


class Preview:
    def __init__(self, document: Document) -> None:
        self._design, self._built, self._dataset = document.design, document.built, document.dataset
        self.run: Run | None = None

    def is_of(self, document: Document) -> bool:
        """Whether it still stands. Moving a node changes nothing here."""
        return (
            document.dataset is self._dataset
            and document.design.settings.seed == self._design.settings.seed
            and document.design.recipe == self._design.recipe
            and same_nodes(document.network, self._design.network)
            and _names(document.built) == _names(self._built)
        )

    def make(self) -> Run | None:
        """None if there can be no preview. This may take a while, so call it on another thread."""
        if not self._dataset or self._built.problem:
            return None
        graph = self._built.graph
        weights = sum(weight.size for weight in graph.weights.values())
        if weights + sum(tensor.size for tensor in graph.tensors) > MOST_NUMBERS:
            return None
        return _untrained(self._design, self._built, self._dataset)


def _names(built: Built) -> list[str]:
    return [report.name for report in built.reports.values()]


def _untrained(design: Design, built: Built, dataset: Dataset) -> Run | None:
    from layerloom.training.start import check_fit, starting_weights  # It loads the kernels.

    try:
        check_fit(built.graph, dataset.samples)
    except Refusal:
        return None  # Train will say what is wrong.
    weights = starting_weights(built.graph, dataset.samples, design.settings.seed, {})
    snapshot = Snapshot(0, 1, 1, "unfinished", weights, History())
    design = design.changed(recipe=dataset.recipe)
    return Run("Untrained", design, dataset.encoder, dataset.fingerprint, snapshot)
