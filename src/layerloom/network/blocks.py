"""Reaching inside blocks, making them, and taking them apart."""

from collections.abc import Collection, Iterator

from layerloom.errors import Refusal
from layerloom.network import edits
from layerloom.network.layout import COLUMN, corner, moved, tidy_level
from layerloom.network.model import Block, BlockInput, BlockOutput, Network, Node
from layerloom.network.sketch import with_new_ids
from layerloom.network.wiring import Port, downstream, fed_by, in_order, is_end, wires

Path = tuple[str, ...]
"""The ids of the blocks that lead to a level, outermost first. The top level's is empty."""

MOST_UNGROUPED = 1000
DEEPEST = 50
"""Blocks within blocks. Not far beyond this, pydantic would refuse to save the network."""


def walk(network: Network, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """Every node at every depth, with the path of its level."""
    for node in network.nodes:
        yield path, node
        if isinstance(node.layer, Block):
            yield from walk(node.layer.network, (*path, node.id))


def check_depth(level: Network, path: Path) -> None:
    if any(len(inner) > DEEPEST for inner, _ in walk(level, path)):
        raise Refusal(f"Blocks nest {DEEPEST} deep at most. Ungroup one of them first.")


def locate(network: Network, node_id: str) -> tuple[Path, Node] | None:
    return next((found for found in walk(network) if found[1].id == node_id), None)


def level_at(network: Network, path: Path) -> Network:
    for node_id in path:
        network = block_of(network.node(node_id)).network
    return network


def with_level(network: Network, path: Path, level: Network) -> Network:
    """The whole network with the level at `path` replaced."""
    if not path:
        return level
    node = network.node(path[0])
    block = block_of(node)
    inside = with_level(block.network, path[1:], level)
    return edits.replace(network, node.changed(layer=block.changed(network=inside)))


def block_of(node: Node) -> Block:
    if not isinstance(node.layer, Block):
        raise Refusal(f"{node.name} is not a block. Select a block first.")
    return node.layer


def group(network: Network, node_ids: Collection[str]) -> tuple[Network, str]:
    """Replace nodes with one block, and give its id. They keep their ids, and so their weights."""
    nodes = {n.id: n for n in in_order(network) if n.id in node_ids and not is_end(n)}
    if not nodes:
        raise Refusal("Select the layers to group. The input and the output stay outside.")
    all_wires = wires(network)
    ways_in = {port: s for port, s in all_wires.items() if port.node in nodes and s not in nodes}
    ways_out = {port: s for port, s in all_wires.items() if port.node not in nodes and s in nodes}
    sources = set(ways_in.values())
    tails = set(ways_out.values()) or set(nodes) - set(all_wires.values())
    if len(sources) > 1 or len(tails) != 1 or sources & downstream(network, nodes):
        raise Refusal(
            "A block has one way in and one way out. "
            "Select layers that follow one another, with every branch between them."
        )
    entry = edits.new_node(Network(), BlockInput())
    end = edits.new_node(Network(), BlockOutput()).changed(inputs=tuple(tails))
    cut = edits.rewire(network, dict.fromkeys([*ways_in, *ways_out]))
    inside = edits.add(Network(nodes=tuple(n for n in cut.nodes if n.id in nodes)), [entry, end])
    inside = edits.rewire(inside, dict.fromkeys(ways_in or [Port(next(iter(nodes)), 0)], entry.id))

    first, outside = next(iter(nodes.values())), edits.delete(cut, nodes)
    block = edits.new_node(outside, Block(network=Network()), first.x, first.y).changed(
        layer=Block(network=tidy_level(inside)), inputs=(next(iter(sources), None),)
    )
    return edits.rewire(edits.add(outside, [block]), dict.fromkeys(ways_out, block.id)), block.id


def ungroup(network: Network, node_id: str) -> tuple[Network, list[str]]:
    """Replace a block with its layers, once per repeat, and give their ids.

    The first repeat keeps its ids. The layers stand in a line that starts where the block stood.
    """
    node = network.node(node_id)
    block = block_of(node)
    if block.repeat * len(block.network.nodes) > MOST_UNGROUPED:
        raise Refusal(f"That would make over {MOST_UNGROUPED:,} layers. Lower the repeat count.")
    freed: list[Node] = []
    source, left = node.inputs[0], node.x
    for repeat in range(block.repeat):
        copy = block_of(node.changed(layer=with_new_ids(block))) if repeat else block
        nodes, source = _unpacked(copy, source, left, node.y)
        left = max((each.x + COLUMN for each in nodes), default=left)
        freed += nodes
    followers = fed_by(network, node_id)
    opened = edits.add(edits.delete(network, [node_id]), freed)
    return edits.rewire(opened, dict.fromkeys(followers, source)), [each.id for each in freed]


def _unpacked(
    block: Block, source: str | None, x: float, y: float
) -> tuple[list[Node], str | None]:
    """One repeat's layers, fed by `source`, and the id of the one that gives its result."""
    inside = tidy_level(block.network, (float("inf"), float("inf")))
    layers = [node for node in inside.nodes if not is_end(node)]
    if layers:
        left, top = corner(layers)
        inside = moved(inside, {n.id: (n.x - left + x, n.y - top + y) for n in layers})
    outer = {node.id: source for node in inside.nodes if is_end(node)}

    def fed(node: Node) -> tuple[str | None, ...]:
        return tuple(outer.get(each, each) if each else None for each in node.inputs)

    def freed(node: Node) -> Node:
        stays_frozen = block.frozen and "frozen" in type(node.layer).model_fields
        layer = node.layer.changed(frozen=True) if stays_frozen else node.layer
        return node.changed(inputs=fed(node), layer=layer)

    end = inside.find(BlockOutput)
    return [freed(node) for node in inside.nodes if not is_end(node)], fed(end)[0] if end else None
