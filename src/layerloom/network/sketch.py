"""Writing a network in code, as templates and the Python API do."""

import re
from collections.abc import Collection, Iterable

from layerloom.layers import Layer
from layerloom.network.model import Block, Network, Node, new_id


def unused_name(layer: Layer, taken: Collection[str]) -> str:
    """A name such as `dense_2`. A network has one of each end, so those need no number."""
    stem = re.sub(r"\W+", "_", layer.title.lower())
    if not layer.family and not isinstance(layer, Block) and stem not in taken:
        return stem
    return next(name for n in range(1, len(taken) + 2) if (name := f"{stem}_{n}") not in taken)


def with_new_ids(layer: Layer) -> Layer:
    """A layer that can stand beside the original: the nodes inside a block get new ids."""
    if not isinstance(layer, Block):
        return layer
    ids: dict[str | None, str] = {node.id: new_id() for node in layer.network.nodes}
    nodes = tuple(
        node.changed(
            id=ids[node.id], inputs=tuple(map(ids.get, node.inputs)), layer=with_new_ids(node.layer)
        )
        for node in layer.network.nodes
    )
    return layer.changed(network=Network(nodes=nodes))


class Sketch:
    """Collects nodes. Each is wired to the one before it unless other inputs are named."""

    def __init__(self) -> None:
        self._nodes: list[Node] = []

    def add(self, layer: Layer, *inputs: str, name: str = "") -> str:
        if not inputs and layer.ports:
            inputs = (self._nodes[-1].id,) * layer.ports
        name = name or unused_name(layer, {node.name for node in self._nodes})
        self._nodes.append(Node(name=name, layer=with_new_ids(layer), inputs=inputs))
        return self._nodes[-1].id

    def network(self) -> Network:
        return Network(nodes=tuple(self._nodes))


Link = Layer | tuple[Layer, tuple[int, ...]]
"""A layer that follows the one before it, or a layer with the places of its inputs in the chain."""


def chain(links: Iterable[Link]) -> Network:
    sketch = Sketch()
    ids: list[str] = []
    for link in links:
        layer, places = link if isinstance(link, tuple) else (link, ())
        ids.append(sketch.add(layer, *(ids[place] for place in places)))
    return sketch.network()
