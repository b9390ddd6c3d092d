"""Pieces of a network as text: for copying, dragging, and keeping blocks between projects."""

import json
from collections.abc import Collection

from layerloom.errors import Refusal
from layerloom.layers import Layer
from layerloom.network import edits
from layerloom.network.blocks import block_of, walk
from layerloom.network.layout import Point, corner, moved_clear, placed, shifted
from layerloom.network.model import Block, Network, Node
from layerloom.network.sketch import with_new_ids
from layerloom.network.wiring import is_end, wires

KEY = "layerloom_layers"
LONGEST_TEXT = 2_000_000
MOST_NODES = 1000
TOO_MANY = f"At most {MOST_NODES:,} layers can be pasted at once. Copy fewer."


def piece_of(network: Network, node_ids: Collection[str]) -> Network:
    """These nodes with the wires among them. A network has its own ends, so those stay behind."""
    kept = {node.id for node in network.nodes if node.id in node_ids and not is_end(node)}
    cut = edits.rewire(network, {port: None for port, s in wires(network).items() if s not in kept})
    return Network(nodes=tuple(node for node in cut.nodes if node.id in kept))


def piece_for(layer: Layer) -> Network:
    return Network(nodes=(edits.new_node(Network(), layer),))


def to_text(piece: Network) -> str:
    return json.dumps({KEY: piece.model_dump(mode="json")}, ensure_ascii=False)


def from_text(text: str) -> Network:
    if KEY not in text[:100]:
        raise Refusal("There are no layers to paste. Select some and copy them first.")
    if len(text) > LONGEST_TEXT:
        raise Refusal(TOO_MANY)
    try:
        network = Network.model_validate(json.loads(text)[KEY])
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise Refusal(
            "The copied layers are damaged, or come from a newer Layerloom. Copy them again."
        ) from error
    if len(network.nodes) > MOST_NODES:
        raise Refusal(TOO_MANY)
    return piece_of(placed(network), {node.id for node in network.nodes})


def renewed(piece: Network) -> Network:
    """The same piece with new ids at every depth."""
    holder = Node(name="piece", layer=with_new_ids(Block(network=piece)), inputs=(None,))
    return block_of(holder).network


def fit_to_join(piece: Network, whole: Network) -> Network:
    """The piece with ids that `whole` lacks. What was cut keeps its own, and so its weights."""
    ids = [node.id for _, node in walk(piece)]
    unused = set(ids) - {node.id for _, node in walk(whole)}
    return piece if len(unused) == len(ids) else renewed(piece)


def paste(network: Network, piece: Network, at: Point, keep_clear: bool = True) -> Network:
    """Add a piece with its top left corner `at` a point or, if that is taken, below it."""
    ids, (left, top) = {node.id for node in piece.nodes}, corner(piece.nodes)
    joined = edits.add(network, shifted(piece, ids, at[0] - left, at[1] - top).nodes)
    return moved_clear(joined, ids) if keep_clear else joined
