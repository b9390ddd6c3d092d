"""A graph run by PyTorch, through the module that the export writes."""

import pytest

from layerloom.export.source.torch_network import TorchNetwork


class TorchOracle:
    """`module` is the `nn.Module`, in float64 and in train mode. Skips the test without PyTorch."""

    def __init__(self, graph, weights):
        torch = pytest.importorskip("torch")
        self._network = TorchNetwork(graph)
        namespace = {}
        exec(self._network.source, namespace)
        self.module = namespace["Network"]().double()
        state = self._network.state_dict(weights)
        self.module.load_state_dict({key: torch.tensor(array) for key, array in state.items()})

    def weights(self):
        """By our names and in our layout, stored averages included."""
        state = self.module.state_dict()
        return self._network.weights_from({key: state[key].numpy().copy() for key in state})

    def gradients(self):
        """After `backward`, likewise. Frozen weights have none."""
        found = self.module.named_parameters()
        return self._network.weights_from(
            {key: each.grad.numpy().copy() for key, each in found if each.grad is not None}
        )
