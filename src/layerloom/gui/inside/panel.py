"""The panel that looks inside the shown run's network, one view at a time."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QSizePolicy, QSpinBox, QStackedWidget, QTabBar, QVBoxLayout

from layerloom.analysis.inside.watched import Part, Watched
from layerloom.gui.document import Document
from layerloom.gui.inside import pace
from layerloom.gui.inside.answer_views import CurveView, ForecastView, SurfaceView
from layerloom.gui.inside.drift import DriftRecorder
from layerloom.gui.inside.header import Header, Paper, set_text
from layerloom.gui.inside.health import HealthView, HealthWatch
from layerloom.gui.inside.preview import Preview
from layerloom.gui.inside.sample_views import (
    AttentionView,
    MapsView,
    ReconstructionView,
    SampleView,
)
from layerloom.gui.inside.view import Focus, View
from layerloom.gui.inside.weight_views import DriftView, NeuronsView, WeightsView
from layerloom.gui.widgets import EmptyState, label, set_role
from layerloom.project.model import Run

VIEWS: tuple[type[View], ...] = (
    SurfaceView, CurveView, ForecastView, WeightsView, NeuronsView, DriftView, ReconstructionView,
    MapsView, AttentionView, SampleView, HealthView,
)  # fmt: skip
"""The panel opens on the first that applies."""


class InsidePanel(Paper):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._watched: Watched | None = None
        self._watched_run = ""
        self._offered: list[type[View]] = []
        self._views: dict[type[View], View] = {}
        self._preferred: type[View] | None = None
        self._part_name = ""
        """The layer that was picked here. It tells apart the copies of a repeated block."""
        self._drawn: Focus | None = None
        self._preview: Preview | None = None
        self._build_widgets()

        self._drifts = DriftRecorder(self, document)
        self.health = HealthWatch(self, document)
        self.pace = pace.Pace(self, document, pace.VIEW, self._refresh)
        document.snapshot_changed.connect(self.pace.request)
        document.shown_changed.connect(self.pace.hurry)
        document.dataset_changed.connect(self._follow_data)
        document.selection_changed.connect(self.pace.hurry)
        document.history_changed.connect(self._follow_edit)
        self.health.changed.connect(self._show_symptoms)
        self.tabs.currentChanged.connect(self._choose_view)
        self.layer.activated.connect(self._choose_layer)
        self.choice.currentIndexChanged.connect(self.pace.hurry)
        self.sample.valueChanged.connect(self.pace.hurry)

    def _build_widgets(self) -> None:
        self.tabs = QTabBar()
        self.tabs.setExpanding(False)
        self.tabs.setAccessibleName("View")
        self.tabs.setStyleSheet("QTabBar::tab { padding-left: 7px; padding-right: 7px }")
        self.tabs.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
        self.layer, self.choice, self.sample = QComboBox(), QComboBox(), QSpinBox()
        self.sample.setPrefix("No. ")
        self.sample.setMinimum(1)
        self._header = header = Header()
        header.row.addSpacing(3)
        header.row.addWidget(self.tabs, 1, Qt.AlignmentFlag.AlignBottom)
        for control, name in (
            (self.layer, "The layer to look at. Selecting one on the canvas does the same."),
            (self.choice, "What to show"),
            (self.sample, "The sample to follow. Validation rows come first, then training rows."),
        ):
            control.setToolTip(name)
            control.setAccessibleName(name.partition(".")[0])
            control.setMaximumWidth(175)
            control.hide()
            header.row.addWidget(control)
        for box in (self.layer, self.choice):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.setMinimumWidth(50)
        self.empty = EmptyState("Nothing to look into yet", "")
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self.findings = label(role="warning", wrap=True)
        self.findings.setContentsMargins(10, 2, 10, 5)
        self.findings.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.findings.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.findings.setStyleSheet(f"font-size: {self.fontInfo().pixelSize() * 0.9:.0f}px")
        self.findings.hide()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(header)
        layout.addWidget(self._stack, 1)
        layout.addWidget(self.findings)

    @property
    def view(self) -> View | None:
        shown = self._stack.currentWidget()
        return shown if isinstance(shown, View) else None

    @property
    def idle(self) -> bool:
        """Whether the view and the findings are up to date."""
        return self.pace.idle and self.health.pace.idle

    def show_view(self, title: str) -> None:
        self.tabs.setCurrentIndex([kind.title for kind in self._offered].index(title))

    def showEvent(self, event: Any) -> None:
        self.pace.hurry()
        self.health.pace.request()

    def resizeEvent(self, event: Any) -> None:
        self.pace.request()

    def _choose_view(self, index: int) -> None:
        self._preferred = self._offered[index]
        self._show_symptoms()
        self.pace.hurry()

    def _choose_layer(self) -> None:
        self._part_name = self.layer.currentText()
        self._document.select(self._selection_for(self.layer.currentData()))
        self.pace.hurry()

    def _selection_for(self, node_id: str) -> tuple[str, ...]:
        """A layer of the shown run may have left the canvas since."""
        return (node_id,) if node_id in self._document.built.reports else ()

    def _refresh(self) -> None:
        run = self._document.shown
        if run:
            self._preview = None
        elif self._preview and self._preview.is_of(self._document):
            run = self._preview.run
        else:
            self._make_preview()
            return
        self._watch(run)
        self._show_symptoms()
        if not run or not self._watched:
            return
        kind = self._offered[self.tabs.currentIndex()]
        focus = self._focus(run, self._watched, kind)
        if kind not in self._views:
            self._views[kind] = kind()
            self._stack.addWidget(self._views[kind])
        view = self._views[kind]
        if view is self.view and focus == self._drawn:
            return

        def display(result: object) -> None:
            if focus.watched is self._watched:
                self._drawn = focus
                view.display(focus, result)
                self._stack.setCurrentWidget(view)

        self.pace.in_background(lambda progress: view.work_out(focus, progress), display)

    def _make_preview(self) -> None:
        preview = Preview(self._document)

        def made(run: Run | None) -> None:
            self._preview, preview.run = preview, run
            self.pace.request()

        if self._document.dataset:
            self.pace.in_background(lambda _: preview.make(), made)
        else:
            made(None)

    def _follow_data(self) -> None:
        """Let go of the old data now, even while hidden: it may fill much of the memory."""
        self._preview = None
        if self._watched and self._watched.dataset:
            self._watch(None)
        self.pace.hurry()

    def _follow_edit(self) -> None:
        if not self._document.shown:
            self.pace.request()

    def _watch(self, run: Run | None) -> None:
        """Follow the shown run and its data, and offer the views that apply to them."""
        dataset = self._document.dataset_of(run) if run else None
        watched = self._watched
        if run and watched and run.id == self._watched_run and dataset is watched.dataset:
            return
        if watched and watched.dataset and dataset is not watched.dataset:
            self._drop_views()
        self._watched = watched = Watched(run.design.network, run.encoder, dataset) if run else None
        self._watched_run, self._drawn = run.id if run else "", None
        offered = [kind for kind in VIEWS if watched and kind.applies(watched)]
        if not watched:
            self.empty.advice.setText(self._advice())
            self._stack.setCurrentWidget(self.empty)
            for control in (self.layer, self.choice, self.sample):
                control.hide()
        with QSignalBlocker(self.tabs):
            for _ in self._offered:
                self.tabs.removeTab(0)
            for kind in offered:
                self.tabs.setTabToolTip(self.tabs.addTab(kind.title), kind.help)
            if self._preferred in offered:
                self.tabs.setCurrentIndex(offered.index(self._preferred))
        self._offered = offered

    def _advice(self) -> str:
        if not self._document.dataset:
            return "Load some data, and the network's weights appear here."
        if self._document.built.problem:
            return "The weights appear here once the network above is whole."
        return "When you press Train, watch the weights change here."

    def _drop_views(self) -> None:
        """They keep what they last showed, and with it the old data."""
        self._stack.setCurrentWidget(self.empty)
        while self._views:
            view = self._views.popitem()[1]
            self._stack.removeWidget(view)
            view.deleteLater()

    def _focus(self, run: Run, watched: Watched, kind: type[View]) -> Focus:
        """Set the controls for this view, and read what they ask for."""
        parts = kind.parts(watched)
        part = self._selected(watched, parts) if parts else watched.parts[-1]
        _offer(self.layer, [each.name for each in parts], [each.node_id for each in parts])
        self.layer.setCurrentText(part.name)
        _offer(self.choice, kind.choices(watched, part))
        self.layer.setVisible(bool(parts))
        self.choice.setVisible(self.choice.count() > 1)
        self.sample.setVisible(kind.uses_sample)
        if kind.uses_sample and self.sample.maximum() != len(watched.rows):
            with QSignalBlocker(self.sample):
                self.sample.setMaximum(len(watched.rows))
        return Focus(
            watched, run, self._drifts.of(run), part,
            self.choice.currentText(), self.sample.value() - 1, self._document.training,
            self._stack.width(), self._stack.height(),
        )  # fmt: skip

    def _selected(self, watched: Watched, parts: list[Part]) -> Part:
        selection = self._document.selection
        picked = next((part for part in parts if part.name == self._part_name), None)
        if picked and selection == self._selection_for(picked.node_id):
            return picked
        self._part_name = ""
        found = (watched.part_for(node_id, parts) for node_id in selection)
        return next(filter(None, found), None) or next((p for p in parts if p.weights), parts[0])

    def _show_symptoms(self) -> None:
        sentences = [
            symptom.message
            if symptom.kind == "overfitting"
            else f"{symptom.part.name}: {symptom.message}"
            for symptom in self.health.symptoms
        ]
        untrained = bool(self._preview and self._preview.run)
        harmless = all(symptom.harmless for symptom in self.health.symptoms)
        set_role(self.findings, "muted" if untrained or harmless else "warning")
        if untrained:
            sentences = ["Untrained: these are the starting weights."]
        room = 2 if self._preferred is HealthView else 1
        more = f" ({len(sentences) - room} more)" * (len(sentences) > room)
        set_text(self.findings, "\n".join(sentences[:room]) + more, "\n\n".join(sentences))
        self.findings.setVisible(bool(sentences))


def _offer(box: QComboBox, texts: Sequence[str], data: Sequence[str] = ()) -> None:
    """Fill a combo box, unless it holds just these already. It keeps its choice if it can."""
    items = list(zip(texts, data or texts, strict=True))
    if items != [(box.itemText(n), box.itemData(n)) for n in range(box.count())]:
        chosen = box.currentIndex() > 0 and box.currentText()
        with QSignalBlocker(box):
            box.clear()
            for text, datum in items:
                box.addItem(text, datum)
            box.setCurrentText(chosen or "")
        box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 24)
