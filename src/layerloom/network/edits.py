"""Edits to one level of a network. Each returns a new network, or refuses with the reason."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import count

from layerloom.errors import Refusal
from layerloom.layers import Layer
from layerloom.network.model import Network, Node
from layerloom.network.sketch import unused_name, with_new_ids
from layerloom.network.wiring import (
    Port,
    connected_parts,
    downstream,
    fed_by,
    in_order,
    is_end,
    is_exit,
    upstream,
    wires,
)

LONGEST_NAME = 80


def new_node(network: Network, layer: Layer, x: float = 0, y: float = 0) -> Node:
    """An unwired node with a name that is free in this network."""
    name = unused_name(layer, {node.name for node in network.nodes})
    return Node(name=name, layer=with_new_ids(layer), inputs=(None,) * layer.ports, x=x, y=y)


def free_name(name: str, taken: Collection[str]) -> str:
    """The name itself or, if it is taken, the same with the first free number."""
    if name not in taken:
        return name
    stem = re.sub(r"_\d+$", "", name)[: LONGEST_NAME - 8]
    numbers = count(1 if stem != name else 2)
    return next(new for number in numbers if (new := f"{stem}_{number}") not in taken)


def add(network: Network, nodes: Iterable[Node]) -> Network:
    """Add nodes, renumbering any whose name is taken."""
    taken, added = {node.name for node in network.nodes}, []
    for node in nodes:
        added.append(node.changed(name=free_name(node.name, taken)))
        taken.add(added[-1].name)
    return Network(nodes=(*network.nodes, *added))


def replace(network: Network, new: Node) -> Network:
    return Network(nodes=tuple(new if node.id == new.id else node for node in network.nodes))


def rename(network: Network, node_id: str, name: str) -> Network:
    name = name.strip()
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise Refusal(f"A name needs 1 to {LONGEST_NAME} characters, on one line.")
    if "." in name:
        raise Refusal(
            "A name cannot hold a full stop, which separates the parts of weights' names."
        )
    if any(node.name == name and node.id != node_id for node in network.nodes):
        raise Refusal(f"Another layer is already called {name}. Choose a different name.")
    return replace(network, network.node(node_id).changed(name=name))


def rewire(network: Network, sources: Mapping[Port, str | None]) -> Network:
    """Give each of these ports a new source, or none. The caller rules out loops."""
    touched = {port.node for port in sources}

    def rewired(node: Node) -> Node:
        ports = enumerate(node.inputs)
        return node.changed(inputs=tuple(sources.get(Port(node.id, n), old) for n, old in ports))

    return Network(nodes=tuple(rewired(n) if n.id in touched else n for n in network.nodes))


def valid_ports(network: Network, source: str) -> list[Port]:
    """Where a wire from `source` may end without making a loop."""
    if is_exit(network.node(source)):
        return []
    before = upstream(network, [source])
    nodes = (node for node in network.nodes if node.id not in before)
    return [Port(node.id, number) for node in nodes for number in range(node.layer.ports)]


def valid_sources(network: Network, port: Port) -> list[str]:
    """Where a wire into `port` may start without making a loop."""
    after = downstream(network, [port.node])
    return [node.id for node in network.nodes if node.id not in after and not is_exit(node)]


def connect(network: Network, source: str, port: Port) -> Network:
    """Wire `source` to `port`, in place of any wire that was there."""
    if is_exit(network.node(source)):
        raise Refusal("Nothing can follow the output. Put the layer before it.")
    if port.node in upstream(network, [source]):
        raise Refusal("That wire would make a loop. Wires lead from the input to the output.")
    return rewire(network, {port: source})


def loose_ends(network: Network, node_ids: Collection[str]) -> tuple[Port, str] | None:
    """The way in and the way out, if these nodes are one piece that is wired to nothing else."""
    nodes = [node for node in network.nodes if node.id in node_ids]
    all_wires = wires(network)
    crosses = any((port.node in node_ids) != (s in node_ids) for port, s in all_wires.items())
    if crosses or any(map(is_end, nodes)) or len(connected_parts(nodes)) != 1:
        return None
    sources = set(all_wires.values())
    tails = [node.id for node in nodes if node.id not in sources]
    head = in_order(Network(nodes=tuple(nodes)))[0]
    return (Port(head.id, 0), tails[0]) if len(tails) == 1 and head.inputs else None


def insert(network: Network, node_ids: Collection[str], wire: Port) -> Network:
    """Put a loose node, or a loose piece, into the wire that ends at a port."""
    source = network.node(wire.node).inputs[wire.number]
    return _splice(network, node_ids, source, [wire])


def insert_after(network: Network, node_ids: Collection[str], source: str) -> Network:
    """Put a loose node or piece between `source` and everything that it feeds."""
    if is_exit(network.node(source)):
        return insert(network, node_ids, Port(source, 0))
    return _splice(network, node_ids, source, fed_by(network, source))


def _splice(
    network: Network, node_ids: Collection[str], source: str | None, ports: list[Port]
) -> Network:
    ends = loose_ends(network, node_ids)
    if not ends or source in node_ids or any(port.node in node_ids for port in ports):
        raise Refusal("Only layers with one way in and one way out can go into a wire.")
    return rewire(network, {ends[0]: source} | dict.fromkeys(ports, ends[1]))


def delete(network: Network, node_ids: Collection[str]) -> Network:
    """Remove nodes and heal the chain: what they fed is fed by what fed them."""
    order = {node.id: place for place, node in enumerate(in_order(network))}
    stand_ins: dict[str, str | None] = {}
    for node in sorted((n for n in network.nodes if n.id in node_ids), key=lambda n: order[n.id]):
        sources = [stand_ins.get(s) if s in node_ids else s for s in filter(None, node.inputs)]
        # Of a merge's branches the longest carries on, so deleting an Add removes only the skip.
        stand_ins[node.id] = max(filter(None, sources), key=order.__getitem__, default=None)
    healed = rewire(
        network, {port: stand_ins[s] for port, s in wires(network).items() if s in stand_ins}
    )
    return Network(nodes=tuple(node for node in healed.nodes if node.id not in node_ids))
