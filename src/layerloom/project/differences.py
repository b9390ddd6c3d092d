"""What differs between two designs."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import PurePath

from layerloom.frozen import Frozen
from layerloom.layers.base import choice_text
from layerloom.network.blocks import walk
from layerloom.network.build import Built
from layerloom.network.model import Block, Network
from layerloom.project.model import Design

LONGEST_VALUE = 40


def same_layers(first: Network, second: Network) -> bool:
    """Whether two networks compute alike, however their layers are named, placed or grouped."""
    if same_nodes(first, second):
        return True
    return _computation(first) == _computation(second) != []


def same_nodes(first: Network, second: Network) -> bool:
    """Whether one is the other, with nodes moved or renamed at most."""
    return _essence(first) == _essence(second)


@lru_cache(maxsize=4)
def _computation(network: Network) -> list[object]:
    """Each op from the output back, with its layer and its inputs. Empty if there is a fault."""
    built = Built(network)
    if built.problem:
        return []
    layers = {
        tensor: node.layer
        for _, node in walk(network)
        if node.id in built.reports and not isinstance(node.layer, Block)
        for tensor in built.reports[node.id].tensors
    }
    order = [built.graph.output]
    places = {order[0]: 0}
    steps: list[object] = []
    for tensor in order:  # It grows as new inputs are met.
        for source in tensor.inputs:
            if source not in places:
                places[source] = len(order)
                order.append(source)
        trainable = [weight.trainable for weight in tensor.op.weights]
        steps.append((layers[tensor], trainable, [places[source] for source in tensor.inputs]))
    return steps


def _essence(network: Network) -> list[object]:
    return [
        (node.id, node.inputs, layer.repeat, layer.frozen, _essence(layer.network))
        if isinstance(layer := node.layer, Block)
        else (node.id, node.inputs, layer)
        for node in network.nodes
    ]


def differences(designs: list[Design]) -> dict[str, list[str]]:
    """For each thing on which the designs disagree, its value in each of them, in words."""
    layers = [{topic for topic, _ in _layers(design.network, "")} for design in designs]
    rare = {topic for each in layers for topic in each if not all(topic in one for one in layers)}
    described = [dict(_describe(design, rare)) for design in designs]
    table = {}
    for topic in dict.fromkeys(topic for each in reversed(described) for topic in each):
        values = [each.get(topic) for each in described]
        if topic in rare and ": " not in topic and len(set(values) - {None}) == 1:
            values = [value is not None for value in values]  # Whether each has the layer.
        # A layer that only some designs have takes one line, not one for each of its settings.
        layer = ": " in topic and not topic.startswith("column ")
        telling = [value for value in values if value is not None] if layer else values
        if any(value != telling[0] for value in telling):
            table[topic] = [_text(topic, value) for value in values]
    return table


def _describe(design: Design, rare: Collection[str]) -> Iterator[tuple[str, object]]:
    yield from _layers(design.network, "", rare)
    yield from _fields(design.settings, "")
    if recipe := design.recipe:
        yield from _fields(recipe, "data ", skip=("reading", "columns"))
        yield from _fields(recipe.reading, "file ")
        for column in recipe.columns:
            said = (column.role, column.kind, *column.missing, *column.kept)
            yield f"column “{column.name}”", tuple(filter(None, said))


def _layers(
    network: Network, prefix: str, rare: Collection[str] = ()
) -> Iterator[tuple[str, object]]:
    """Wires are followed back through the `rare` layers: inserting one is a single difference."""
    nodes = {node.id: node for node in network.nodes}

    def origin(source: str | None) -> str:
        for _ in nodes:  # Not for ever: a saved network may hold a loop.
            if not source or prefix + nodes[source].name not in rare or not nodes[source].inputs:
                break
            source = nodes[source].inputs[0]
        return nodes[source].name if source else ""

    for node in network.nodes:
        name = prefix + node.name
        yield name, node.layer.title
        yield f"{name}: wired to", tuple(map(origin, node.inputs))
        yield from _fields(node.layer, f"{name}: ", skip=("network",))
        if isinstance(node.layer, Block):
            yield from _layers(node.layer.network, f"{name}.", rare)


def _fields(
    record: Frozen, prefix: str, skip: tuple[str, ...] = ()
) -> Iterator[tuple[str, object]]:
    for name, value in record:
        if name not in skip:
            yield prefix + name.replace("_", " "), value


def _text(topic: str, value: object) -> str:
    if value is None or value in ("", ()):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, Frozen | dict):
        return "set"
    if isinstance(value, tuple):
        text = ", ".join(_text(topic, part) for part in value)
    elif topic.endswith("path"):
        text = PurePath(str(value)).name
    elif topic.startswith(("data ", "file ", "column ")) or topic.endswith("wired to"):
        text = " ".join(str(value).split())
    else:
        text = choice_text(str(value))
    return text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - 1] + "…"
