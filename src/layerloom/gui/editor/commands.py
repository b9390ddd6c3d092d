"""What the user can do to the open level. Menus, keys, gestures and buttons all end here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Concatenate, ParamSpec

from PySide6.QtGui import QGuiApplication

from layerloom.errors import Refusal
from layerloom.gui.editor.workbench import Workbench
from layerloom.network import blocks, clipboard, edits, layout, library, repairs
from layerloom.network.layout import COLUMN, LANE, Point
from layerloom.network.model import Block, Network, Node
from layerloom.network.templates import TEMPLATES
from layerloom.network.wiring import Port, in_order, is_end, is_exit
from layerloom.training.defaults import default_template, suggest

P = ParamSpec("P")


def command(
    do: Callable[Concatenate[Workbench, P], None],
) -> Callable[Concatenate[Workbench, P], None]:
    """A command that is refused changes nothing, and the window says why."""

    @wraps(do)
    def guarded(bench: Workbench, /, *args: P.args, **kwargs: P.kwargs) -> None:
        try:
            do(bench, *args, **kwargs)
        except Refusal as refusal:
            bench.document.refused.emit(str(refusal))

    return guarded


@dataclass(frozen=True)
class Place:
    """Where new layers go: a spot, and one way at most of joining the rest."""

    at: Point
    wire: Port | None = None
    """Go into this wire."""
    after: str | None = None
    """Go between this node and all that it feeds."""
    source: str | None = None
    """Branch off from this node."""
    port: Port | None = None
    """Feed this port."""


def next_place(bench: Workbench, pointer: Point | None = None) -> Place:
    """The selected wire, after the selected node, at the pointer, or before the output."""
    level, selected = bench.level, bench.selected
    end = next(filter(is_exit, level.nodes), None)
    if len(selected) == 1 and selected[0] is not end:
        return Place((selected[0].x + COLUMN, selected[0].y), after=selected[0].id)
    if pointer and not bench.wire and selected != [end]:
        return Place(pointer)
    if wire := bench.wire or (end and Port(end.id, 0)):
        return Place((level.node(wire.node).x, level.node(wire.node).y), wire=wire)
    return Place((0, 0))


@command
def add(bench: Workbench, piece: Network, place: Place, verb: str = "Add") -> None:
    if not piece.nodes:
        return
    blocks.check_depth(piece, bench.path)
    piece = clipboard.fit_to_join(piece, bench.document.network)
    ids, label = [node.id for node in in_order(piece)], f"{verb} {_what(list(piece.nodes))}"
    ends = edits.loose_ends(piece, ids)
    joins_chain = bool(ends and (place.wire or place.after))
    level = clipboard.paste(bench.level, piece, place.at, keep_clear=not joins_chain)
    if not bench.path and sum(map(is_end, bench.level.nodes)) < 2:
        bench.commit(layout.tidy_level(repairs.with_ends(level, ids[0]), bench.room), label)
    elif joins_chain:
        if place.wire:
            level = edits.insert(level, ids, place.wire)
        elif place.after:
            level = edits.insert_after(level, ids, place.after)
        bench.rebuild(layout.with_room_for(level, ids), label)
    else:
        if ends and place.source:
            level = edits.connect(level, place.source, ends[0])
        if ends and place.port:
            level = edits.connect(level, ends[1], place.port)
        bench.commit(level, label)
    bench.select(ids)


@command
def use_template(bench: Workbench, name: str = "") -> None:
    document = bench.document
    if not document.dataset:
        raise Refusal("A template fits itself to your data. Load some data first.")
    name = name or default_template(document.dataset)
    network, settings = suggest(document.dataset, name)
    settings = settings.changed(device=document.design.settings.device)
    design = document.design.changed(network=layout.tidy(network, bench.room), settings=settings)
    document.edit(design, f"Use the {TEMPLATES[name].title} template")


@command
def delete(bench: Workbench) -> None:
    """The input and output go only with everything else, and never while data is loaded."""
    level, selected = bench.level, bench.selected
    if bench.wire:
        bench.commit(edits.rewire(level, {bench.wire: None}), "Delete a wire")
        return
    clears = len(selected) == len(level.nodes) and not bench.path and not bench.document.dataset
    doomed = [node for node in selected if clears or not is_end(node)]
    if doomed:
        healed = edits.delete(level, {node.id for node in doomed})
        bench.rebuild(healed, f"Delete {_what(doomed)}", select=())
    elif selected:
        bench.document.noticed.emit("The input and the output stay: nothing can run without them.")


def copy(bench: Workbench) -> None:
    piece = clipboard.piece_of(bench.level, bench.selected_ids)
    if piece.nodes:
        QGuiApplication.clipboard().setText(clipboard.to_text(piece))


def cut(bench: Workbench) -> None:
    copy(bench)
    delete(bench)


@command
def paste(bench: Workbench, pointer: Point) -> None:
    """Into the selected wire if there is one, or else loose."""
    piece = clipboard.from_text(QGuiApplication.clipboard().text())
    add(bench, piece, next_place(bench) if bench.wire else Place(pointer), "Paste")


def duplicate(bench: Workbench) -> None:
    piece = clipboard.piece_of(bench.level, bench.selected_ids)
    if piece.nodes:
        left, top = layout.corner(piece.nodes)
        add(bench, piece, Place((left, top + LANE)), "Duplicate")


def select_all(bench: Workbench) -> None:
    bench.select(node.id for node in bench.level.nodes)


def nudge(bench: Workbench, across: float, down: float) -> None:
    ids = bench.selected_ids
    level = layout.shifted(bench.level, ids, across, down)
    bench.commit(level, f"Move {_what(bench.selected)}", bench.burst("nudge", ids))


def drop_selection(bench: Workbench, offset: Point, wire: Port | None) -> None:
    """End a drag of the selected nodes. Loose ones that land on a wire go into it."""
    ids, what = bench.selected_ids, _what(bench.selected)
    level = layout.shifted(bench.level, ids, *offset)
    if not wire:
        bench.commit(level, f"Move {what}")
        return
    level = layout.with_room_for(edits.insert(level, ids, wire), ids)
    before = edits.delete(bench.level, ids)
    bench.commit(layout.kept_tidy(before, level, bench.room), f"Insert {what}")


@command
def wire(bench: Workbench, source: str | None, port: Port | None, old: Port | None = None) -> None:
    """Wire `source` to `port`. The wire into `old` is the one being moved, and so goes."""
    level = edits.rewire(bench.level, {old: None}) if old else bench.level
    if source and port:
        label = f"Wire {level.node(source).name} to {level.node(port.node).name}"
        bench.commit(edits.connect(level, source, port), label)
    else:
        bench.commit(level, "Delete a wire")


def tidy(bench: Workbench) -> None:
    bench.commit(layout.tidy_level(bench.level, bench.room), "Tidy the layout")
    bench.fit_wanted.emit()


@command
def group(bench: Workbench) -> None:
    level, block = blocks.group(bench.level, bench.selected_ids)
    blocks.check_depth(level, bench.path)
    bench.rebuild(level, "Group into a block", select=[block])


@command
def ungroup(bench: Workbench) -> None:
    if block := selected_block(bench):
        level, freed = blocks.ungroup(bench.level, block.id)
        level = layout.with_room_for(level, freed) if freed else level
        bench.rebuild(level, f"Ungroup {block.name}", select=freed)


def selected_block(bench: Workbench) -> Node | None:
    selected = bench.selected
    return selected[0] if len(selected) == 1 and isinstance(selected[0].layer, Block) else None


def open_block(bench: Workbench) -> None:
    if block := selected_block(bench):
        bench.open((*bench.path, block.id))


def leave_block(bench: Workbench) -> None:
    bench.open(bench.path[:-1])


@command
def keep_block(bench: Workbench) -> None:
    if block := selected_block(bench):
        name = library.keep(block)
        bench.library_changed.emit()
        bench.document.noticed.emit(f"{name} is now in the palette, under My blocks.")


def remedy(bench: Workbench, node: Node) -> tuple[str, Callable[[], None]] | None:
    """The label and the action of the button that goes with a node's fault."""
    reports = bench.document.built.reports
    if cure := repairs.repair_for(bench.level, node, reports):
        return cure.label, lambda: bench.rebuild(cure.network, cure.label)
    if isinstance(node.layer, Block) and node.id in reports and reports[node.id].fault:
        return "Open the block", lambda: bench.open((*bench.path, node.id))
    return None


def faulty_node(bench: Workbench) -> Node | None:
    """The selected node that has a fault, or else the first on this level."""
    reports = bench.document.built.reports
    nodes = (*bench.selected, *bench.level.nodes)
    return next((node for node in nodes if node.id in reports and reports[node.id].fault), None)


def repair(bench: Workbench) -> None:
    """Repair a fault, or show the one that needs the user's own choice."""
    if node := faulty_node(bench):
        bench.select([node.id])
        if cure := remedy(bench, node):
            cure[1]()


def _what(nodes: list[Node]) -> str:
    return nodes[0].layer.title if len(nodes) == 1 else f"{len(nodes)} layers"
