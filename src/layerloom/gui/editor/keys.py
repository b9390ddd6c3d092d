"""Keys that work on the canvas alone. Those with a place in a menu are in `actions.py`."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from layerloom.gui.editor import commands
from layerloom.gui.editor.workbench import Workbench
from layerloom.network.layout import HEIGHT, reading_order

if TYPE_CHECKING:
    from layerloom.gui.editor.canvas import Canvas

HELP = "Arrow keys choose a layer. Type a layer's name to add one. Enter opens its settings."
NUDGE = 12

Key, Modifier = Qt.Key, Qt.KeyboardModifier
ARROWS: dict[int, tuple[int, int]] = {
    Key.Key_Left: (-1, 0),
    Key.Key_Right: (1, 0),
    Key.Key_Up: (0, -1),
    Key.Key_Down: (0, 1),
}


def handle(canvas: "Canvas", event: QKeyEvent) -> bool:
    bench, key, modifiers = canvas.bench, event.key(), event.modifiers()
    commanding = modifiers & (Modifier.ControlModifier | Modifier.AltModifier)
    if key in ARROWS and commanding:
        commands.nudge(bench, NUDGE * ARROWS[key][0], NUDGE * ARROWS[key][1])
    elif key in ARROWS:
        _step(bench, *ARROWS[key], adding=bool(modifiers & Modifier.ShiftModifier))
    elif key in (Key.Key_Return, Key.Key_Enter):
        enter(bench)
    elif key == Key.Key_Escape and (bench.selected or bench.wire):
        bench.select()
    elif key == Key.Key_Escape and bench.path:
        commands.leave_block(bench)
    elif event.text().isalnum() and not commanding:
        canvas.search(text=event.text())
    else:
        return False
    return True


def enter(bench: Workbench) -> None:
    """Go into what is selected: a block's layers, or a layer's settings."""
    if commands.selected_block(bench):
        commands.open_block(bench)
    elif bench.selected:
        bench.inspector_wanted.emit(False)


def _step(bench: Workbench, across: int, down: int, adding: bool) -> None:
    """Left and right go in reading order, and so reach every node. Up and down go by sight."""
    nodes = reading_order(bench.level)
    selected = bench.selected
    if not selected:
        bench.select(node.id for node in nodes[:1])
        return
    here = selected[-1]
    if across:
        target = nodes[min(max(nodes.index(here) + across, 0), len(nodes) - 1)]
    else:
        beyond = (node for node in nodes if down * (node.y - here.y) > HEIGHT / 2)
        target = min(beyond, key=lambda n: abs(n.x - here.x) + abs(n.y - here.y), default=here)
    kept = [node.id for node in selected if adding and node is not target]
    bench.select([*kept, target.id])
