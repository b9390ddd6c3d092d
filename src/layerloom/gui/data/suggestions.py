"""Keeping the suggested network in step with the data, for as long as the user leaves it alone."""

from collections.abc import Hashable

from layerloom.data.dataset import Dataset
from layerloom.layers import Input, Output
from layerloom.network.build import Built
from layerloom.network.layout import tidy
from layerloom.network.model import Block, Network
from layerloom.network.templates import fitted
from layerloom.project.model import Design
from layerloom.training.defaults import suggest
from layerloom.training.settings import Settings


def _outline(network: Network) -> Hashable:
    """What makes two networks the same, whatever their ids, their places and their data."""
    names = {node.id: node.name for node in network.nodes}
    parts = []
    for node in network.nodes:
        layer: Hashable = node.layer
        if isinstance(layer, Block):
            layer = (_outline(layer.network), layer.repeat, layer.frozen)
        elif isinstance(layer, Input | Output):
            layer = type(layer)
        parts.append((node.name, layer, tuple(names.get(source or "") for source in node.inputs)))
    return frozenset(parts)


class Suggestions:
    """Remembers what it has offered, so that it can tell that from the user's own work."""

    def __init__(self) -> None:
        self._networks = {_outline(Network())}
        self._settings = {Settings()}

    def note(self, dataset: Dataset) -> tuple[Network, Settings]:
        network, settings = suggest(dataset)
        self._networks.add(_outline(network))
        self._settings.add(settings)
        return network, settings

    def applied(self, design: Design, dataset: Dataset, must_train: bool = False) -> Design:
        """The design, with whatever the user has not touched suggested afresh.

        With `must_train`, the user's own network gives way too if it cannot take this data.
        """
        own = _outline(design.network) not in self._networks
        keeps = own and not (must_train and _is_faulty(design.network, dataset))
        untouched = design.settings.changed(device="cpu") in self._settings
        fresh_settings = (own and not keeps) or untouched
        network, settings = self.note(dataset)
        settings = settings.changed(device=design.settings.device)
        if not keeps and _outline(network) != _outline(design.network):
            design = design.changed(network=tidy(network))
        return design.changed(settings=settings) if fresh_settings else design


def _is_faulty(network: Network, dataset: Dataset) -> bool:
    return bool(Built(fitted(network, dataset.encoder.signature)).problem)
