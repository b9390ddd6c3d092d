"""Everything that can be added to a network, and searching it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from layerloom.gui.editor.node_item import FAMILIES
from layerloom.layers import LAYERS, Activation, Layer
from layerloom.layers.base import choice_text
from layerloom.network import clipboard, library
from layerloom.network.model import Network

KEPT = "My blocks"
OTHER_NAMES = {
    "Dense": "linear fully connected hidden perceptron",
    "Add": "sum skip residual",
    "Conv1D": "convolution",
    "Conv2D": "convolution cnn",
    "LSTM": "recurrent rnn",
    "GRU": "recurrent rnn",
    "MultiHeadAttention": "transformer self-attention",
    "RadialBasis": "rbf",
}
"""What other tools and textbooks call these layers."""


@dataclass(frozen=True)
class Entry:
    title: str
    family: str
    layer: Layer
    file: Path | None = None
    """Where a kept block lies."""

    def piece(self) -> Network:
        """A new node of this kind."""
        (node,) = clipboard.piece_for(self.layer).nodes
        return Network(nodes=(node.changed(name=self.title) if self.file else node,))


def help_text(layer: Layer) -> str:
    return " ".join((type(layer).__doc__ or "").split())


def entries() -> list[Entry]:
    """By family, with the user's own blocks last."""
    layers = [Entry(kind.title, kind.family, kind()) for kind in LAYERS.values() if kind.family]
    families = list(dict.fromkeys(entry.family for entry in layers))
    usual = [family for family in FAMILIES if family in families]
    layers.sort(key=lambda entry: (usual + families).index(entry.family))
    kept = library.kept_blocks()
    return layers + [Entry(node.name, KEPT, node.layer, file) for file, node in kept.items()]


def matching(offered: list[Entry], query: str) -> list[Entry]:
    """The entries that have every word of the query, best first."""
    functions = set(get_args(Activation.model_fields["function"].annotation)) - {"none"}
    presets = [
        Entry(f"Activation: {choice_text(name)}", Activation.family, Activation(function=name))
        for name in sorted(functions, key=lambda name: (len(name), name))
        if name.replace("_", " ").startswith(query.lower().strip())
    ]
    words = query.casefold().split()

    def rank(entry: Entry) -> int | None:
        title, kind = entry.title.casefold(), type(entry.layer).__name__
        if title.replace(" ", "").startswith("".join(words)):
            return 0
        names = f"{title} {kind} {entry.family} {OTHER_NAMES.get(kind, '')}".casefold()
        # Short words are in every help text, so only longer ones are looked for there.
        helped = f"{names} {help_text(entry.layer).casefold()}" if len(query) > 3 else ""
        for place, text in enumerate((title, names, helped), 1):
            if all(re.search(rf"\b{re.escape(word)}", text) for word in words):
                return place
        return 4 if "".join(words) in title.replace(" ", "") else None

    ranks = [(place, entry) for entry in offered + presets if (place := rank(entry)) is not None]
    return [entry for _, entry in sorted(ranks, key=lambda ranked: ranked[0])]
