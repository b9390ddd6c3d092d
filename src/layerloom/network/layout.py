"""Where nodes stand: in columns from left to right, wrapped like lines of text."""

from collections import defaultdict
from math import ceil
from statistics import fmean

from layerloom.network.model import Block, Network, Node
from layerloom.network.wiring import connected_parts, in_order, is_entry, is_exit

WIDTH, HEIGHT = 128, 56
"""Of every node. A node's `x` and `y` are its top left corner."""
COLUMN, LANE = WIDTH + 44, HEIGHT + 24
"""From one node to the next, across and down."""
GUTTER = 16
"""More room between two lines, for the wire that runs back."""
ROOM = (840.0, 260.0)
"""The size of the canvas in a small window."""
READABLE_ZOOM = 0.9

Columns = list[list[Node]]


def tidy(network: Network, room: tuple[float, float] = ROOM) -> Network:
    """The network laid out to look as large as it can in `room`, and likewise inside blocks."""
    columns = _columns(network)
    places: dict[str, tuple[float, float]] = {}
    top = 0.0
    for line in _wrapped(columns, room):
        lanes = max(map(len, line))
        for across, column in enumerate(line):
            for down, node in enumerate(column):
                places[node.id] = across * COLUMN, top + (down + (lanes - len(column)) / 2) * LANE
        top += lanes * LANE + GUTTER
    nodes = []
    for node in network.nodes:
        layer = node.layer
        if isinstance(layer, Block):
            layer = layer.changed(network=tidy(layer.network, room))
        nodes.append(node.changed(layer=layer, x=places[node.id][0], y=places[node.id][1]))
    return Network(nodes=tuple(nodes))


def placed(network: Network) -> Network:
    """The network as it is drawn. One written in code has all its nodes in a heap till tidied."""
    spots = {(node.x, node.y) for node in network.nodes}
    return tidy(network) if len(spots) == 1 < len(network.nodes) else network


def overlaps(node: Node, x: float, y: float) -> bool:
    """Whether a node at (x, y) would crowd this one."""
    return abs(node.x - x) < WIDTH + 12 and abs(node.y - y) < HEIGHT + 8


def free_spot(network: Network, x: float, y: float) -> tuple[float, float]:
    """The given spot or, if it is taken, the first free one below it."""
    while any(overlaps(node, x, y) for node in network.nodes):
        y += LANE / 2
    return x, y


def _columns(network: Network) -> Columns:
    """Each node goes one column after its latest source. Loose pieces follow one another."""
    parts = connected_parts(in_order(network))
    parts.sort(key=lambda part: (not any(map(is_entry, part)), any(map(is_exit, part))))
    columns: Columns = []
    for part in parts:
        ranks: dict[str | None, int] = {}
        by_rank: dict[int, list[Node]] = defaultdict(list)
        for node in part:
            ranks[node.id] = 1 + max((ranks.get(source, -1) for source in node.inputs), default=-1)
            by_rank[ranks[node.id]].append(node)
        columns += [by_rank[rank] for rank in sorted(by_rank)]
    _untangle(columns)
    return columns


def _untangle(columns: Columns) -> None:
    """Order each column so that nodes lie level with their neighbours and few wires cross."""
    pulls: dict[str | None, list[float]] = defaultdict(list)
    for column in reversed(columns):
        column.sort(key=lambda node: fmean(pulls[node.id] or [len(column)]))
        for down, node in enumerate(column):
            for port, source in enumerate(node.inputs):
                pulls[source].append(down + port / len(node.inputs))
    heights: dict[str | None, float] = {}
    for column in columns:
        column.sort(key=lambda node: fmean([heights.get(each, 0) for each in node.inputs] or [0]))
        heights |= {node.id: down - len(column) / 2 for down, node in enumerate(column)}


def _wrapped(columns: Columns, room: tuple[float, float]) -> list[Columns]:
    """Lines of equal length: the fewest that are readable, or else those that look largest."""
    best: list[Columns] = []
    best_zoom = 0.0
    for length in dict.fromkeys(ceil(len(columns) / n) for n in range(1, len(columns) + 1)):
        lines = [columns[start : start + length] for start in range(0, len(columns), length)]
        height = sum(max(map(len, line)) * LANE + GUTTER for line in lines) - GUTTER
        zoom = min(room[0] / (length * COLUMN), room[1] / height, READABLE_ZOOM)
        if not best or zoom > best_zoom:
            best, best_zoom = lines, zoom
    return best
