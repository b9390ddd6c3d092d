"""The project's runs: choose one, overlay several, see what differs, and go back in time."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QSlider,
    QSplitter,
    QStackedLayout,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from layerloom.gui.document import Document
from layerloom.gui.runs.control import TrainingControl
from layerloom.gui.runs.differences import DifferencesView
from layerloom.gui.runs.scoring import update_run
from layerloom.gui.widgets import EmptyState, icon_button, label, tooltip
from layerloom.project.model import Run, epoch_text, name_among
from layerloom.project.runs import with_run
from layerloom.project.wording import outcome_text, validation_text

RUN_ID = Qt.ItemDataRole.UserRole
CHECKED, UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class RunsPanel(QWidget):
    def __init__(self, document: Document, training: TrainingControl) -> None:
        super().__init__()
        self._document, self._training = document, training
        self._deleted: list[Run] = []
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setAccessibleName("Runs")
        self.list.setHeaderLabels(["Tick runs to compare", "Validation"])
        self.list.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.list.itemSelectionChanged.connect(self._choose)
        self.list.itemChanged.connect(self._tick_or_rename)
        self.list.itemActivated.connect(self._rename)
        self.scrubber = QSlider(Qt.Orientation.Horizontal)
        self.scrubber.setPageStep(1)
        self.scrubber.setAccessibleName("Checkpoint")
        self.scrubber.setToolTip("Drag back to see the weights as they were")
        self.scrubber.valueChanged.connect(self._scrub)
        self.moment = label(role="muted")
        self.moment.setMinimumWidth(self.fontMetrics().horizontalAdvance("Epoch 000"))
        self.branch = icon_button("branch", "Branch: train a new run from here", training.start)
        self.restore = icon_button(
            "network", "Edit this run's network and settings", self._restore_design
        )
        self.delete = icon_button("delete", "Delete this run", self._delete)
        self.undelete = icon_button("undo", "Bring the deleted run back", self._undelete)
        self.differences = DifferencesView()

        row = QHBoxLayout()
        row.setContentsMargins(8, 2, 4, 2)
        row.setSpacing(1)
        row.addWidget(self.scrubber, 1)
        row.addSpacing(6)
        for widget in (self.moment, self.branch, self.restore, self.delete, self.undelete):
            row.addWidget(widget)
        top = QWidget()
        column = QVBoxLayout(top)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.list)
        column.addLayout(row)
        splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        for part, view in ((top, self.list), (self.differences, self.differences)):
            view.setStyleSheet("QTreeView { border: none; } QTreeView::item { padding: 3px; }")
            view.setMinimumHeight(48)
            splitter.addWidget(part)
        splitter.setSizes([520, 480])
        self._pages = QStackedLayout(self)
        self._pages.addWidget(
            EmptyState("No runs yet", "Each time you press Train, the run is kept here to compare.")
        )
        self._pages.addWidget(splitter)
        for signal in (document.runs_changed, document.compared_changed, training.changed):
            signal.connect(self._refresh)
        training.progressed.connect(self._show_progress)
        training.forgotten.connect(self._deleted.clear)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _runs(self) -> list[Run]:
        active = self._training.active
        return [active if active and active.id == run.id else run for run in self._document.runs]

    def _run(self, run_id: str) -> Run | None:
        return next((run for run in self._runs() if run.id == run_id), None)

    def _current(self) -> Run | None:
        """The whole run, even if an earlier moment of it is shown."""
        return self._run(self._document.shown.whole_id) if self._document.shown else None

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        document, runs, current = self._document, self._runs()[::-1], self._current()
        self._pages.setCurrentIndex(bool(runs or self._deleted))
        with QSignalBlocker(self.list):
            # Items are reused, since this may run inside one's own click.
            while self.list.topLevelItemCount() > len(runs):
                self.list.takeTopLevelItem(0)
            for place, run in enumerate(runs):
                item = self.list.topLevelItem(place) or QTreeWidgetItem(self.list)
                self._fill(item, run)
                if run is current and not item.isSelected():
                    self.list.setCurrentItem(item)
                item.setSelected(run is current)
        self._show_controls(current)
        compared = [run for run in runs[::-1] if run.id in document.compared or run is current]
        self.differences.compare(compared, document.design)

    def _fill(self, item: QTreeWidgetItem, run: Run) -> None:
        live = run is self._training.active and self._training.state == "training"
        flags = item.flags() & ~Qt.ItemFlag.ItemIsEditable
        item.setFlags(flags if run is self._training.active else flags | Qt.ItemFlag.ItemIsEditable)
        item.setData(0, RUN_ID, run.id)
        item.setText(0, run.name)
        item.setCheckState(0, CHECKED if run.id in self._document.compared else UNCHECKED)
        status = {"unfinished": "training" if live else "unfinished", "diverged": "diverged"}
        item.setText(1, status.get(run.snapshot.status) or validation_text(run))
        lines = [run.origin, "" if live else outcome_text(run)]
        for step, before, after in run.rate_changes[-5:]:
            epoch = step // run.snapshot.steps_per_epoch + 1
            lines.append(f"Learning rate {before:g} → {after:g} in epoch {epoch:,}")
        for column in (0, 1):
            item.setToolTip(column, tooltip("\n".join(filter(None, lines))))

    def _show_progress(self) -> None:
        if self.isVisible():
            self._show_controls(self._current())

    def _show_controls(self, run: Run | None) -> None:
        document, shown = self._document, self._document.shown
        steps = [each.snapshot.step for each in run.checkpoints] if run else []
        earlier = bool(shown and shown.id != shown.whole_id)
        now = shown.snapshot.step if shown else 0
        with QSignalBlocker(self.scrubber):
            self.scrubber.setMaximum(len(steps))
            self.scrubber.setValue(steps.index(now) if earlier and now in steps else len(steps))
        self.scrubber.setEnabled(bool(steps))
        self.moment.setText(
            f"Epoch {epoch_text(shown.snapshot)}" if shown and earlier else "Latest"
        )
        self.moment.setEnabled(run is not None)
        self.branch.setEnabled(earlier and self._training.state == "idle")
        self.restore.setEnabled(run is not None and run.design != document.design)
        self.delete.setEnabled(run is not None)
        self.undelete.setVisible(bool(self._deleted))

    def _choose(self) -> None:
        for item in self.list.selectedItems():
            if run := self._run(item.data(0, RUN_ID)):
                self._training.show(run)

    def _rename(self, item: QTreeWidgetItem) -> None:
        if item.flags() & Qt.ItemFlag.ItemIsEditable:
            self.list.editItem(item, 0)

    def _tick_or_rename(self, item: QTreeWidgetItem) -> None:
        document, run = self._document, self._run(item.data(0, RUN_ID))
        if not run:
            return
        name, ticked = item.text(0).strip()[:80], item.checkState(0) == CHECKED
        if name and name != run.name:
            update_run(document, replace(run, name=name_among(document.runs, run, name)))
        elif ticked != (run.id in document.compared):
            others = tuple(each for each in document.compared if each != run.id)
            document.compare((*others, run.id) if ticked else others)
        self._refresh()

    def _scrub(self, place: int) -> None:
        if run := self._current():
            earlier = place < len(run.checkpoints)
            self._training.show(run.at(run.checkpoints[place]) if earlier else run)

    def _restore_design(self) -> None:
        if run := self._current():
            self._document.edit(run.design, f"Restore the design of {run.name}")

    def _delete(self) -> None:
        document, active, chosen = self._document, self._training.active, self._current()
        if not chosen:
            return
        if active and active.id == chosen.id:
            self._training.shut_down()
        self._deleted.append(self._run(chosen.id) or chosen)
        runs = tuple(run for run in document.runs if run.id != chosen.id)
        document.compare(tuple(each for each in document.compared if each != chosen.id))
        self._training.show(runs[-1]) if runs else document.show(None)
        document.set_runs(runs)
        document.noticed.emit(f"Deleted {chosen.name}. The arrow beside the bin brings it back.")

    def _undelete(self) -> None:
        run = self._deleted.pop()
        run = replace(run, name=name_among(self._document.runs, run, run.name))
        self._document.set_runs(with_run(self._document.runs, run))
        self._training.show(run)
