"""What the editor's views share: which block is open, and the way edits reach the document."""

from collections.abc import Iterable
from time import monotonic

from PySide6.QtCore import QObject, Signal

from layerloom.gui.document import Document
from layerloom.network import blocks, layout
from layerloom.network.model import Block, Network, Node
from layerloom.network.wiring import Port, wires

PAUSE = 1.0
"""Seconds after which another click on a field's arrow, or another nudge, undoes separately."""


class Workbench(QObject):
    changed = Signal()
    """The open level was edited, or another was opened."""
    selection_changed = Signal()
    library_changed = Signal()
    fit_wanted = Signal()
    canvas_wanted = Signal()
    """The keyboard should go back to the canvas."""
    inspector_wanted = Signal(bool)
    """The keyboard should go to the selected layer's name, if true, or else to its settings."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.document = document
        self.path: blocks.Path = ()
        self.wire: Port | None = None
        """The selected wire. Either a wire or nodes are selected, never both."""
        self.room = layout.ROOM
        self._drawn = (Network(), Network())
        self._selection = document.selection
        self._burst = self._last_edit = 0.0
        document.network_changed.connect(self._follow_network)
        document.selection_changed.connect(self._follow_selection)

    @staticmethod
    def of(document: Document) -> "Workbench":
        return document.findChild(Workbench) or Workbench(document)

    @property
    def level(self) -> Network:
        """The open level, with its nodes where they are drawn."""
        self._leave_lost_blocks()
        saved = blocks.level_at(self.document.network, self.path)
        if saved is not self._drawn[0]:
            self._drawn = saved, layout.placed(saved)
        return self._drawn[1]

    @property
    def selected(self) -> list[Node]:
        """In the order in which they were chosen."""
        nodes = {node.id: node for node in self.level.nodes}
        return [nodes[node_id] for node_id in self.document.selection if node_id in nodes]

    @property
    def selected_ids(self) -> set[str]:
        return {node.id for node in self.selected}

    def select(self, node_ids: Iterable[str] = (), wire: Port | None = None) -> None:
        changed, self.wire = wire != self.wire, wire
        self.document.select(tuple(node_ids))
        if changed:
            self.selection_changed.emit()

    def open(self, path: blocks.Path) -> None:
        """Show another level. On the way out, the block that was left is selected."""
        if path != self.path:
            left, self.path, self.wire = self.path[len(path) : len(path) + 1], path, None
            self.changed.emit()
            self.select(left)

    def commit(self, level: Network, label: str, gesture: object = None) -> None:
        """Replace the open level, as one undoable edit."""
        if level != self.level:
            network = blocks.with_level(self.document.network, self.path, level)
            self.document.edit_network(network, label, gesture)

    def rebuild(self, level: Network, label: str, select: Iterable[str] | None = None) -> None:
        """Commit a chain that has gained or lost links. A tidy level stays tidy."""
        self.commit(layout.kept_tidy(self.level, level, self.room), label)
        if select is not None:
            self.select(select)

    def burst(self, *what: object) -> object:
        """A gesture that quick repeats of the same change share, so that they undo as one."""
        now = monotonic()
        if now - self._last_edit > PAUSE:
            self._burst = now
        self._last_edit = now
        return (self._burst, *what)

    def _leave_lost_blocks(self) -> None:
        network = self.document.network
        for depth, node_id in enumerate(self.path):
            layer = next((node.layer for node in network.nodes if node.id == node_id), None)
            if not isinstance(layer, Block):
                self.path = self.path[:depth]
                return
            network = layer.network

    def _follow_network(self) -> None:
        if self.wire and self.wire not in wires(self.level):
            self.select()
        self.changed.emit()

    def _follow_selection(self) -> None:
        """Other views may select a layer at any depth, and the editor goes there."""
        before, self._selection = self._selection, self.document.selection
        if newly := next((each for each in self._selection if each not in before), None):
            self.wire = None
            found = blocks.locate(self.document.network, newly)
            if found and found[0] != self.path:
                self.path = found[0]
                self.changed.emit()
        self.selection_changed.emit()
