"""The editor's commands as a table, with their shortcuts and when each applies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence

from layerloom.gui.editor import commands
from layerloom.gui.editor.canvas import Canvas
from layerloom.gui.icons import icon
from layerloom.network.wiring import is_end

Key = QKeySequence.StandardKey
ZOOM_STEP = 1.25


@dataclass(frozen=True)
class Command:
    text: str
    do: Callable[[], object]
    keys: tuple[Key | str, ...]
    needs: str = ""
    """The condition in `EditorActions.refresh` under which it is enabled."""
    sign: str = ""
    local: bool = False
    """Its keys mean something else in a text field, so they work only on the canvas."""


def _edit_commands(canvas: Canvas) -> dict[str, Command]:
    bench = canvas.bench

    def run(command: Callable[..., object]) -> Callable[[], object]:
        return partial(command, bench)

    def paste() -> None:
        pointer = canvas.pointer() or canvas.visible_area().center()
        commands.paste(bench, canvas.spot(pointer))

    return {
        "add": Command("&Add a layer…", canvas.search, ("Ctrl+L",), sign="add"),
        "cut": Command("Cu&t", run(commands.cut), (Key.Cut,), "layers", local=True),
        "copy": Command("&Copy", run(commands.copy), (Key.Copy,), "layers", "copy", local=True),
        "paste": Command("&Paste", paste, (Key.Paste,), "", "paste", local=True),
        "duplicate": Command("D&uplicate", run(commands.duplicate), ("Ctrl+D",), "layers"),
        "delete": Command(
            "&Delete", run(commands.delete), ("Del", "Backspace"), "selection", "delete", local=True
        ),
        "select_all": Command(
            "&Select all", run(commands.select_all), (Key.SelectAll,), "nodes", local=True
        ),
        "rename": Command("Re&name", lambda: bench.inspector_wanted.emit(True), ("F2",), "one"),
        "repair": Command("Repair the &fault", run(commands.repair), ("F8",), "fault"),
        "group": Command(
            "&Group into a block", run(commands.group), ("Ctrl+G",), "layers", "block"
        ),
        "ungroup": Command("Ungr&oup", run(commands.ungroup), ("Ctrl+Shift+G",), "block"),
        "keep": Command("&Keep block in the palette", run(commands.keep_block), (), "block"),
        "tidy": Command("Tid&y the layout", run(commands.tidy), ("Ctrl+Shift+L",), "nodes", "tidy"),
    }


def _view_commands(canvas: Canvas) -> dict[str, Command]:
    bench = canvas.bench
    return {
        "zoom_in": Command(
            "Zoom &in",
            partial(canvas.zoom_by, ZOOM_STEP),
            (Key.ZoomIn, "Ctrl+="),
            "nodes",
            "zoom_in",
        ),
        "zoom_out": Command(
            "Zoom &out", partial(canvas.zoom_by, 1 / ZOOM_STEP), (Key.ZoomOut,), "nodes", "zoom_out"
        ),
        "fit": Command("&Fit the network", canvas.fit, ("Ctrl+0",), "nodes", "fit"),
        "open": Command(
            "Open the &block", partial(commands.open_block, bench), ("Ctrl+]",), "block"
        ),
        "leave": Command(
            "&Leave the block", partial(commands.leave_block, bench), ("Ctrl+[",), "inside"
        ),
    }


class EditorActions(QObject):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        edit, view = _edit_commands(canvas), _view_commands(canvas)
        self._table = edit | view
        self.by_name = {name: self._action(command) for name, command in self._table.items()}
        self.edit = [self.by_name[name] for name in edit]
        self.view = [self.by_name[name] for name in view]
        canvas.bench.changed.connect(self.refresh)
        canvas.bench.selection_changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        """Nothing is enabled while the canvas is hidden, so nothing changes unseen."""
        bench, holds = self._canvas.bench, {}
        if self._canvas.isVisible():
            selected = bench.selected
            holds = {
                "": True,
                "nodes": bool(bench.level.nodes),
                "selection": bool(selected or bench.wire),
                "layers": not all(map(is_end, selected)),
                "one": len(selected) == 1,
                "block": bool(commands.selected_block(bench)),
                "inside": bool(bench.path),
                "fault": bool(commands.faulty_node(bench)),
            }
        for name, command in self._table.items():
            self.by_name[name].setEnabled(holds.get(command.needs, False))

    def _action(self, command: Command) -> QAction:
        action = QAction(command.text, self)
        keys: list[QKeySequence] = []
        for key in command.keys:
            found = QKeySequence.keyBindings(key) if isinstance(key, Key) else [QKeySequence(key)]
            keys += [each for each in found if each not in keys]
        action.setShortcuts(keys)
        if command.local:
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        if command.sign:
            action.setIcon(icon(command.sign))
        shown = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(action.iconText() + f" ({shown})" * bool(shown))
        action.triggered.connect(lambda: command.do())
        self._canvas.addAction(action)
        return action
