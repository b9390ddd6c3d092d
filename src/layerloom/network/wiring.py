"""Questions about what is wired to what, on one level of a network."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from layerloom.layers import Input, Output
from layerloom.network.model import BlockInput, BlockOutput, Network, Node


class Port(NamedTuple):
    """One input of a node. It takes one wire at most, so it names that wire too."""

    node: str
    number: int


def is_entry(node: Node) -> bool:
    return isinstance(node.layer, Input | BlockInput)


def is_exit(node: Node) -> bool:
    return isinstance(node.layer, Output | BlockOutput)


def is_end(node: Node) -> bool:
    return is_entry(node) or is_exit(node)


def wires(network: Network) -> dict[Port, str]:
    """For each port that has a wire, the node that the wire comes from."""
    return {
        Port(node.id, number): source
        for node in network.nodes
        for number, source in enumerate(node.inputs)
        if source
    }


def fed_by(network: Network, node_id: str) -> list[Port]:
    return [port for port, source in wires(network).items() if source == node_id]


def dead_ends(network: Network) -> list[str]:
    """The layers that feed nothing, though the exit has a wire and so reports no fault."""
    if any(None in node.inputs for node in network.nodes if is_exit(node)):
        return []
    sources = set(wires(network).values())
    return [node.id for node in network.nodes if node.id not in sources and not is_end(node)]


def in_order(network: Network) -> list[Node]:
    """Each node after its sources. Only a damaged file can hold a loop, which has no order."""
    nodes = {node.id: node for node in network.nodes}
    sorter = TopologicalSorter({node.id: filter(None, node.inputs) for node in network.nodes})
    try:
        return [nodes[node_id] for node_id in sorter.static_order()]
    except CycleError:
        return list(network.nodes)


def upstream(network: Network, node_ids: Iterable[str]) -> set[str]:
    """These nodes and all that feed them, however far back."""
    return _reach(node_ids, ((port.node, source) for port, source in wires(network).items()))


def downstream(network: Network, node_ids: Iterable[str]) -> set[str]:
    """These nodes and all that they feed, however far on."""
    return _reach(node_ids, ((source, port.node) for port, source in wires(network).items()))


def connected_parts(nodes: Sequence[Node]) -> list[list[Node]]:
    """The nodes, in their order, sorted into sets with no wire between them."""
    part_of = {node.id: {node.id} for node in nodes}
    for node in nodes:
        for source in filter(None, node.inputs):
            small, large = sorted((part_of[node.id], part_of[source]), key=len)
            if small is not large:
                large |= small
                part_of |= dict.fromkeys(small, large)
    parts: dict[int, list[Node]] = defaultdict(list)
    for node in nodes:
        parts[id(part_of[node.id])].append(node)
    return list(parts.values())


def _reach(starts: Iterable[str], steps: Iterable[tuple[str, str]]) -> set[str]:
    following: dict[str, list[str]] = defaultdict(list)
    for before, after in steps:
        following[before].append(after)
    found: set[str] = set()
    waiting = list(starts)
    while waiting:
        if (node_id := waiting.pop()) not in found:
            found.add(node_id)
            waiting += following[node_id]
    return found
