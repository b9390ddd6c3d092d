"""The canvas under a bar with the breadcrumb, the network's size, and a few tools."""

from functools import partial

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QMenu,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from layerloom.gui.document import Document
from layerloom.gui.editor.actions import EditorActions
from layerloom.gui.editor.canvas import Canvas
from layerloom.gui.editor.workbench import Workbench
from layerloom.gui.short_label import ShortLabel
from layerloom.gui.widgets import label, set_role, tooltip
from layerloom.network.blocks import block_of
from layerloom.network.wiring import dead_ends

TOOLS = ("add", "group", "delete", "tidy", "zoom_out", "zoom_in", "fit")
MOST_CRUMBS = 4


class Breadcrumb(QWidget):
    """The way from the whole network to the open block. A deep one leaves out its middle."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.crumbs = [QToolButton() for _ in range(MOST_CRUMBS)]
        self._arrows = [label("›", "muted") for _ in self.crumbs]
        self._depths: list[int] = []
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        for place, (crumb, arrow) in enumerate(zip(self.crumbs, self._arrows, strict=True)):
            crumb.clicked.connect(partial(self._open, place))
            row.addWidget(arrow)
            row.addWidget(crumb)

    def refresh(self) -> None:
        network, names = self._bench.document.network, ["Network"]
        for node_id in self._bench.path:
            node = network.node(node_id)
            block = block_of(node)
            names.append(node.name + f" × {block.repeat}" * (block.repeat > 1))
            network = block.network
        self._depths = [0, *range(max(1, len(names) - MOST_CRUMBS + 1), len(names))]
        for place, (crumb, arrow) in enumerate(zip(self.crumbs, self._arrows, strict=True)):
            used = place < len(self._depths)
            crumb.setVisible(used)
            arrow.setVisible(used and place > 0)
            if used:
                name = names[self._depths[place]]
                short = crumb.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 130)
                crumb.setText(short.replace("&", "&&"))
                crumb.setToolTip(tooltip(f"Show {name}"))
                arrow.setText("› … ›" if self._depths[place] > place == 1 else "›")
                font = crumb.font()
                font.setBold(place == len(self._depths) - 1)
                crumb.setFont(font)

    def _open(self, place: int, checked: bool = False) -> None:
        self._bench.open(self._bench.path[: self._depths[place]])


class Editor(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.bench = Workbench.of(document)
        self.canvas, self.breadcrumb = Canvas(self.bench), Breadcrumb(self.bench)
        self.commands = EditorActions(self.canvas)
        self.edit_actions, self.view_actions = self.commands.edit, self.commands.view
        self.total = ShortLabel("muted")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._bar())
        layout.addWidget(self.canvas, 1)
        self.setFocusProxy(self.canvas)
        self.canvas.menu_wanted.connect(self._show_menu)
        self.bench.changed.connect(self._refresh)

    def export_diagram(self) -> None:
        """Ask where to, and save the network as a picture."""
        from layerloom.gui.editor.diagram import ask_and_save

        ask_and_save(self.bench.document, self)

    def _bar(self) -> QFrame:
        bar = QFrame()
        bar.setProperty("role", "bar")
        row = QHBoxLayout(bar)
        row.setContentsMargins(4, 1, 4, 2)
        row.setSpacing(0)
        row.addWidget(self.breadcrumb)
        row.addSpacing(8)
        row.addWidget(self.total, 1)
        for name in TOOLS:
            tool = QToolButton()
            tool.setDefaultAction(self.commands.by_name[name])
            tool.setAccessibleName(self.commands.by_name[name].iconText())
            tool.setIconSize(QSize(17, 17))
            tool.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Each has a shortcut.
            tool.pressed.connect(self.canvas.setFocus)
            row.addSpacing(10 * (name == "tidy"))
            row.addWidget(tool)
        return bar

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        level, built = self.bench.level, self.bench.document.built
        self.breadcrumb.refresh()
        loose = [] if built.problem else dead_ends(level)
        set_role(self.total, "warning" if loose else "muted")
        if not level.nodes or built.problem:
            self.total.say("Not ready to train" * bool(level.nodes))
        elif loose:
            self.total.say(f"{level.node(loose[0]).name} leads nowhere, so it is not trained")
        else:
            self.total.say(f"{sum(w.size for w in built.graph.weights.values()):,} weights in all")

    def _show_menu(self, position: QPointF) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        blocks = [self.commands.by_name[name] for name in ("open", "leave", "fit")]
        menu.addActions([action for action in self.edit_actions + blocks if action.isEnabled()])
        menu.popup(position.toPoint())

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        self.commands.refresh()
        if not event.spontaneous():
            self.canvas.setFocus()  # So that typing a layer's name works at once.

    def hideEvent(self, event: QHideEvent) -> None:
        self.commands.refresh()
