"""One-click cures for common faults, and trying a layer on an input before wiring it."""

from collections.abc import Mapping
from dataclasses import dataclass

from layerloom.engine.graph import Tensor
from layerloom.layers import (
    Concatenate,
    Conv1D,
    Conv2D,
    Dense,
    Fault,
    Input,
    Layer,
    MultiHeadAttention,
    Output,
    Scope,
)
from layerloom.network import edits
from layerloom.network.build import Report
from layerloom.network.layout import COLUMN, moved, with_room_for
from layerloom.network.model import Block, BlockOutput, Network, Node
from layerloom.network.wiring import Port, fed_by, in_order, is_exit, wires

EXAMPLE_INPUTS = (
    Input(),
    Input(shape=(28, 28, 1)),
    Input(shape=(32, 8)),
    Input(shape=(32,), vocabulary=64),
)


@dataclass(frozen=True)
class Repair:
    label: str
    network: Network


def accepts(layer: Layer, x: Tensor) -> bool:
    """Whether the layer can take this input. Blocks and merges get the benefit of the doubt."""
    if layer.ports != 1 or isinstance(layer, Block | BlockOutput):
        return True
    try:
        layer.build(Scope(""), x)
    except Fault:
        return False
    return True


def example_input(layer: Layer) -> Input:
    """With no data loaded, an input that suits the first layer: a picture for a convolution."""
    suitable = (each for each in EXAMPLE_INPUTS if accepts(layer, each.build(Scope(""))))
    return next(suitable, Input())


def with_ends(network: Network, first: str) -> Network:
    """A top level that has an input and an output. New ones are wired around the node `first`."""
    node = network.node(first)
    if not network.find(Input):
        entry = edits.new_node(network, example_input(node.layer), node.x - COLUMN, node.y)
        network = edits.rewire(edits.add(network, [entry]), {Port(first, 0): entry.id})
    if not network.find(Output):
        last = in_order(network)[-1]
        end = edits.new_node(network, Output(), last.x + COLUMN, last.y)
        network = edits.add(network, [end.changed(inputs=(last.id,))])
    return network


def repair_for(network: Network, node: Node, reports: Mapping[str, Report]) -> Repair | None:
    """What would cure the fault of a node on this level."""
    fault = reports[node.id].fault if node.id in reports else None
    if None in node.inputs:
        return _wire_up(network, node)
    inputs = [x for source in filter(None, node.inputs) if fault and (x := reports[source].output)]
    if not fault or not inputs or isinstance(node.layer, Block):
        return None
    if fault.repair:
        return _put_before(network, Port(node.id, 0), fault.repair, f"Insert {fault.repair.title}")
    if len(inputs) == 2:
        return _match_branches(network, node, inputs)
    if cure := _better_setting(node.layer, inputs[0]):
        return Repair(cure[0], edits.replace(network, node.changed(layer=cure[1])))
    if fault.needless:
        return Repair("Remove this layer", edits.delete(network, [node.id]))
    return None


def _wire_up(network: Network, node: Node) -> Repair | None:
    port, used = Port(node.id, node.inputs.index(None)), set(wires(network).values())
    valid = set(edits.valid_sources(network, port))
    if unused := [each for each in in_order(network) if each.id in valid - used]:
        source = min(unused, key=lambda each: abs(each.x + COLUMN - node.x) + abs(each.y - node.y))
        return Repair(f"Wire from {source.name}", edits.connect(network, source.id, port))
    end = next(filter(is_exit, network.nodes), None)
    if end and end.inputs[0] and node.inputs == (None,) and not fed_by(network, node.id):
        wired = edits.insert(moved(network, {node.id: (end.x, end.y)}), [node.id], Port(end.id, 0))
        return Repair("Put before the output", with_room_for(wired, [node.id]))
    return None


def _put_before(network: Network, port: Port, layer: Layer, label: str) -> Repair:
    after = network.node(port.node)
    node = edits.new_node(network, layer, after.x, after.y)
    wired = edits.insert(edits.add(network, [node]), [node.id], port)
    return Repair(label, with_room_for(wired, [node.id]))


def _match_branches(network: Network, node: Node, inputs: list[Tensor]) -> Repair | None:
    """Project the skip to the other branch's width, as a ResNet does."""
    if isinstance(node.layer, Concatenate) or inputs[0].shape[:-1] != inputs[1].shape[:-1]:
        return None
    skip = int(inputs[1].serial < inputs[0].serial)
    width = inputs[1 - skip].shape[-1]
    if width > 1_000_000:
        return None
    projection = Dense(units=width, activation="none", bias=False)
    return _put_before(network, Port(node.id, skip), projection, "Insert Dense to match")


def _better_setting(layer: Layer, x: Tensor) -> tuple[str, Layer] | None:
    cure: tuple[str, Layer] | None = None
    if isinstance(layer, Conv1D | Conv2D):
        cure = "Set padding to same", layer.changed(padding="same")
    elif isinstance(layer, MultiHeadAttention):
        heads = max(n for n in range(1, layer.heads + 1) if x.shape[-1] % n == 0)
        cure = f"Set heads to {heads}", layer.changed(heads=heads)
    return cure if cure and accepts(cure[1], x) else None
