"""The open project. Views read it, ask it for edits, and redraw when it signals."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from layerloom.data.dataset import Dataset
from layerloom.data.recipe import Recipe
from layerloom.gui.jobs import Jobs
from layerloom.network.blocks import walk
from layerloom.network.build import Built
from layerloom.network.model import Network
from layerloom.network.templates import fitted
from layerloom.project.model import Design, Run
from layerloom.training.settings import Settings


@dataclass(frozen=True)
class Edit:
    design: Design
    label: str = ""
    gesture: object = None


class Document(QObject):
    network_changed = Signal()
    settings_changed = Signal()
    recipe_changed = Signal()
    history_changed = Signal()
    dataset_changed = Signal()
    selection_changed = Signal()
    runs_changed = Signal()
    shown_changed = Signal()
    """Another run is shown, or the shown one started or stopped training."""
    snapshot_changed = Signal()
    """The shown run has new weights and curves. It follows `shown_changed` too."""
    compared_changed = Signal()
    hints_changed = Signal()
    noticed = Signal(str)
    """A line for the status bar."""
    refused = Signal(str)
    """Why something could not be done."""
    page_wanted = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.jobs.refused.connect(self.refused)
        self._edits, self._cursor = [Edit(Design())], 0
        self.design = Design()
        self.built = Built(self.design.network)
        self.dataset: Dataset | None = None
        self.selection: tuple[str, ...] = ()
        """Node ids, at any depth of blocks."""
        self.runs: tuple[Run, ...] = ()
        self.shown: Run | None = None
        """The run that plots, results, predictions and exports are about."""
        self.training = False
        """Whether the shown run's weights are changing right now."""
        self.compared: tuple[str, ...] = ()
        """Ids of the runs whose curves are drawn beside the shown run's."""
        self.hints: dict[str, str] = {}
        """By node id, what training has found wrong with that layer."""

    @property
    def network(self) -> Network:
        return self.design.network

    def edit(self, design: Design, label: str, gesture: object = None) -> None:
        """Make an undoable change. Edits in a row with an equal `gesture` undo as one."""
        if design == self.design:
            return
        if gesture is None or gesture != self._edits[self._cursor].gesture:
            self._cursor += 1
        self._edits[self._cursor :] = [Edit(design, label, gesture)]
        self._apply()

    def edit_network(self, network: Network, label: str, gesture: object = None) -> None:
        self.edit(self.design.changed(network=network), label, gesture)

    def edit_settings(self, settings: Settings, label: str, gesture: object = None) -> None:
        self.edit(self.design.changed(settings=settings), label, gesture)

    def edit_recipe(self, recipe: Recipe, label: str, gesture: object = None) -> None:
        self.edit(self.design.changed(recipe=recipe), label, gesture)

    @property
    def undo_label(self) -> str:
        return self._edits[self._cursor].label

    @property
    def redo_label(self) -> str:
        return self._edits[self._cursor + 1].label if self._cursor + 1 < len(self._edits) else ""

    def undo(self) -> None:
        if self._cursor:
            self._cursor -= 1
            self._apply()

    def redo(self) -> None:
        if self._cursor + 1 < len(self._edits):
            self._cursor += 1
            self._apply()

    def reset(self, design: Design) -> None:
        """Start afresh from this design, with nothing to undo."""
        self._edits, self._cursor = [Edit(design)], 0
        self._apply()

    def _apply(self) -> None:
        old, new = self.design, self._edits[self._cursor].design
        if self.dataset:
            new = new.changed(network=fitted(new.network, self.dataset.encoder.signature))
        self.design = new
        if new.network != old.network:
            self.built = Built(new.network)
            present = {node.id for _, node in walk(new.network)}
            self.select(tuple(node for node in self.selection if node in present))
            self.network_changed.emit()
        if new.settings != old.settings:
            self.settings_changed.emit()
        if new.recipe != old.recipe:
            self.recipe_changed.emit()
        self.history_changed.emit()

    def select(self, node_ids: tuple[str, ...]) -> None:
        if node_ids != self.selection:
            self.selection = node_ids
            self.selection_changed.emit()

    def set_dataset(self, dataset: Dataset | None) -> None:
        self.dataset = dataset
        self._apply()
        self.dataset_changed.emit()

    def dataset_of(self, run: Run) -> Dataset | None:
        """The loaded data, if it is just what the run was trained on."""
        data = self.dataset
        same = data and (data.recipe, data.fingerprint) == (run.design.recipe, run.fingerprint)
        return data if same else None

    def set_runs(self, runs: tuple[Run, ...]) -> None:
        self.runs = runs
        self.runs_changed.emit()

    def show(self, run: Run | None, training: bool = False) -> None:
        before = (self.shown and self.shown.id, self.training)
        self.shown, self.training = run, training
        if before != (run and run.id, training):
            self.shown_changed.emit()
        self.snapshot_changed.emit()

    def compare(self, run_ids: tuple[str, ...]) -> None:
        if run_ids != self.compared:
            self.compared = run_ids
            self.compared_changed.emit()

    def set_hints(self, hints: dict[str, str]) -> None:
        if hints != self.hints:
            self.hints = hints
            self.hints_changed.emit()
