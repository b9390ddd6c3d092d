"""Watching a run's health: gradient sizes, idle units, and the sentences shown on the canvas."""

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from layerloom.analysis.inside import health
from layerloom.analysis.inside.watched import Watched
from layerloom.gui.document import Document
from layerloom.gui.inside import pace
from layerloom.gui.inside.view import Focus, View
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.marks import Bars, Mark
from layerloom.gui.plots.plot import Plot
from layerloom.network.blocks import walk
from layerloom.progress import Progress
from layerloom.project.model import Run


class HealthView(View):
    title = "Health"
    help = "The size of each layer's gradient, and the share of its units that cannot learn."

    def __init__(self) -> None:
        super().__init__()
        self.gradients, self.idle = Plot(), Plot()
        self.arrange({self.gradients: 1, self.idle: 1})

    def work_out(self, focus: Focus, progress: Progress) -> health.Health:
        return health.check(focus.watched, focus.run.snapshot, focus.run.design.settings, progress)

    def display(self, focus: Focus, result: health.Health) -> None:
        ill = {symptom.part for symptom in result.symptoms if symptom.kind != "overfitting"}
        sizes = np.array(list(result.gradients.values()))
        known = sizes[np.isfinite(sizes) & (sizes > 0)]
        # Whole powers of ten keep the axis still while the gradients flutter.
        powers = np.log10(known) if len(known) else np.zeros(1)
        low, high = 10 ** np.floor(powers.min() - 1), 10 ** np.ceil(powers.max() + 0.2)
        names = tuple(p.name + ": zero" * (not size) for p, size in result.gradients.items())
        self.gradients.draw(
            _bars(sizes, [part in ill for part in result.gradients]),
            Axis("Root mean square", low, high, log=True),
            Axis(names=names, reverse=True, hidden=not names),
            "Gradient size" if len(sizes) else "Gradients show once a step is taken",
        )
        title = " or ".join(sorted({one.kind for one in result.idle})).capitalize() + " units"
        if not any(one.count for one in result.idle):
            title += ": none"
        self.idle.setVisible(bool(result.idle))
        self.idle.draw(
            _bars(
                np.array([layer.count / layer.units for layer in result.idle]),
                [layer.part in ill for layer in result.idle],
            ),
            Axis("Share of units", 0, 1, style="percent"),
            Axis(names=tuple(one.part.name for one in result.idle), reverse=True),
            title,
        )


def _bars(values: np.ndarray, ill: list[bool]) -> list[Mark]:
    places, marked = np.arange(len(values)), np.array(ill, bool)
    width = min(0.7, 0.16 * len(values))
    return [
        Bars(values[kept], "", colour, places=places[kept], width=width, horizontal=True)
        for colour, kept in (("positive", ~marked), ("warning", marked))
    ]


class HealthWatch(QObject):
    """Checks the shown run now and then, and hands what it finds to the document as hints."""

    changed = Signal()

    def __init__(self, panel: QWidget, document: Document) -> None:
        super().__init__(panel)
        self._document = document
        self._watched: Watched | None = None
        self._checked: Run | None = None
        self._suspected: set[tuple[str, str]] = set()
        self.symptoms: list[health.Symptom] = []
        self.pace = pace.Pace(panel, document, pace.HEALTH, self._check, shortest_rest=0.4)
        document.snapshot_changed.connect(self.pace.request)
        document.shown_changed.connect(self._follow)
        document.dataset_changed.connect(self._follow)
        document.network_changed.connect(self._publish)

    def _follow(self) -> None:
        """Findings about another run go at once, even while the panel is hidden."""
        run = self._document.shown
        if self._checked and (not run or run.id != self._checked.id):
            self._checked, self._suspected, self.symptoms = None, set(), []
            self._publish()
        self._watched = None
        self.pace.request()

    def _check(self) -> None:
        document, run = self._document, self._document.shown
        if not run:
            return
        if not self._watched:
            self._watched = Watched(run.design.network, run.encoder, document.dataset_of(run))
        watched, live = self._watched, document.training

        def found(result: health.Health) -> None:
            if watched is not self._watched:
                return
            # In training, a symptom counts only if it is seen twice running: one batch may be odd.
            earlier, self._suspected = (
                self._suspected,
                {(s.part.name, s.kind) for s in result.symptoms},
            )
            self.symptoms = [
                each
                for each in result.symptoms
                if not live or (each.part.name, each.kind) in earlier
            ]
            self._checked = run
            self._publish()

        self.pace.in_background(
            lambda progress: health.check(watched, run.snapshot, run.design.settings, progress),
            found,
        )

    def _publish(self) -> None:
        """A layer that was edited since it was trained loses its hint, which may no longer hold."""
        hints: dict[str, list[str]] = {}
        if self._checked and self.symptoms:
            trained = {node.id: node.layer for _, node in walk(self._checked.design.network)}
            edited = {node.id: node.layer for _, node in walk(self._document.network)}
            # The copies of a repeated block share a node, which gets one sentence of each kind.
            harmful = [each for each in reversed(self.symptoms) if not each.harmless]
            firsts = {(each.part.node_id, each.kind): each.message for each in harmful}
            for (node_id, _), message in firsts.items():
                if edited.get(node_id) == trained[node_id]:
                    hints.setdefault(node_id, []).insert(0, message)
        self._document.set_hints({node_id: " ".join(each) for node_id, each in hints.items()})
        self.changed.emit()
