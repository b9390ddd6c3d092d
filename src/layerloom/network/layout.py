"""Where nodes stand: in columns from left to right, wrapped like lines of text."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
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
MOST_NODES_KEPT_TIDY = 150
"""Beyond this, one edit would move a hundred nodes, which is slow and hard to follow."""
MANY_NODES = 30
"""From this size on, edits keep the length of the lines, so that users keep their bearings."""

Columns = list[list[Node]]
Point = tuple[float, float]
Room = tuple[float, float]


def tidy(network: Network, room: Room = ROOM) -> Network:
    """The network laid out to look as large as it can in `room`, and likewise inside blocks."""
    nodes = tuple(
        node.changed(layer=node.layer.changed(network=tidy(node.layer.network, room)))
        if isinstance(node.layer, Block)
        else node
        for node in network.nodes
    )
    return tidy_level(Network(nodes=nodes), room)


def tidy_level(network: Network, room: Room = ROOM) -> Network:
    """Like `tidy`, but it leaves the insides of blocks as they are."""
    columns = _columns(network)
    return moved(network, _places(_lines(columns, _best_length(columns, room))))


def placed(network: Network) -> Network:
    """A level as it is drawn. One written in code has all its nodes in a heap until tidied."""
    spots = {(node.x, node.y) for node in network.nodes}
    return tidy_level(network) if len(spots) == 1 < len(network.nodes) else network


def is_tidy(network: Network) -> bool:
    """Whether the nodes stand just where tidying, for some size of canvas, would put them."""
    places = _places(_lines(_columns(network), _line_length(network)))
    return all(places[node.id] == (node.x, node.y) for node in network.nodes)


def kept_tidy(before: Network, after: Network, room: Room) -> Network:
    """An edited level, tidied if it was tidy before."""
    if len(after.nodes) > MOST_NODES_KEPT_TIDY or not is_tidy(before):
        return after
    if min(len(before.nodes), len(after.nodes)) < MANY_NODES:
        return tidy_level(after, room)
    return moved(after, _places(_lines(_columns(after), _line_length(before))))


def moved(network: Network, places: Mapping[str, Point]) -> Network:
    nodes = []
    for node in network.nodes:
        x, y = places.get(node.id, (node.x, node.y))
        nodes.append(node if (x, y) == (node.x, node.y) else node.changed(x=x, y=y))
    return Network(nodes=tuple(nodes))


def shifted(network: Network, node_ids: Collection[str], across: float, down: float) -> Network:
    chosen = (node for node in network.nodes if node.id in node_ids)
    return moved(network, {node.id: (node.x + across, node.y + down) for node in chosen})


def reading_order(network: Network) -> list[Node]:
    return sorted(network.nodes, key=lambda node: (round(node.y / HEIGHT), node.x))


def corner(nodes: Collection[Node]) -> Point:
    """The top left corner of the box around these nodes."""
    return min(node.x for node in nodes), min(node.y for node in nodes)


def moved_clear(network: Network, node_ids: Collection[str]) -> Network:
    """These nodes moved down together until they cover no other."""
    chosen = [node for node in network.nodes if node.id in node_ids]
    others = [node for node in network.nodes if node.id not in node_ids]
    # For each pair that could meet, how far down the chosen node would lie right on the other.
    clashes = [b.y - a.y for a in chosen for b in others if abs(a.x - b.x) < WIDTH + 8]
    down = 0.0
    for clash in sorted(clashes):
        if abs(clash - down) < HEIGHT + 8:
            down = clash + LANE
    return shifted(network, node_ids, 0, down)


def with_room_for(network: Network, node_ids: Collection[str]) -> Network:
    """Open a gap for nodes that have joined a line, by pushing the rest of it to the right."""
    chosen = [node for node in network.nodes if node.id in node_ids]
    left, top = corner(chosen)
    right, bottom = max(node.x for node in chosen), max(node.y for node in chosen)
    line = [
        n for n in network.nodes if n.id not in node_ids and top - HEIGHT < n.y < bottom + HEIGHT
    ]
    after = {node.id: node.x for node in line if node.x >= left}
    nudge = max([0.0, *(node.x + COLUMN - left for node in line if node.id not in after)])
    push = max([0.0, *(right + nudge + COLUMN - x for x in after.values())])
    return shifted(shifted(network, node_ids, nudge, 0), after, push, 0)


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


def _line_length(network: Network) -> int:
    return 1 + max(0, round(max((node.x for node in network.nodes), default=0) / COLUMN))


def _lines(columns: Columns, length: int) -> list[Columns]:
    return [columns[start : start + length] for start in range(0, len(columns), length)]


def _best_length(columns: Columns, room: Room) -> int:
    """Columns per line: the fewest even lines that are readable, or else what looks largest.

    A break in the midst of many branches makes a tangle, so it counts against a length.
    """
    ranks = {node.id: rank for rank, column in enumerate(columns) for node in column}
    reaches = {
        s: rank for rank, column in enumerate(columns) for n in column for s in n.inputs if s
    }
    passing = Counter(gap for s, rank in reaches.items() for gap in range(ranks[s], rank))
    lanes = [len(column) for column in columns]

    def merit(length: int) -> tuple[float, int, int]:
        starts = range(0, len(columns), length)
        height = sum(max(lanes[start : start + length]) * LANE + GUTTER for start in starts)
        zoom = min(room[0] / (length * COLUMN), room[1] / (height - GUTTER), READABLE_ZOOM)
        tangle = max(0, max(passing[start - 1] for start in starts) - 2)
        return zoom * 0.75 ** min(tangle, 2), -len(starts), -length

    lengths = {*range(1, min(len(columns), 60) + 1), max(1, len(columns))}
    return max(lengths, key=merit) if columns else 1


def _places(lines: list[Columns]) -> dict[str, Point]:
    places: dict[str, Point] = {}
    top = 0.0
    for line in lines:
        lanes = max(map(len, line))
        for across, column in enumerate(line):
            for down, node in enumerate(column):
                places[node.id] = across * COLUMN, top + (down + (lanes - len(column)) / 2) * LANE
        top += lanes * LANE + GUTTER
    return places
