"""Whole generated modules: from the user's raw samples to answers, in one readable file."""

import textwrap

from layerloom.export.source.ends import Ends
from layerloom.export.source.numpy_network import numpy_network
from layerloom.export.source.torch_network import TorchNetwork
from layerloom.export.source.writing import WIDTH, literal, names_in, parts_used_by
from layerloom.training.model import Model

NUMBERS_PER_BATCH = 2_000_000

_NUMPY_RUN = '''\
def run(x: np.ndarray) -> np.ndarray:
    """The network's outputs, a batch at a time to keep memory small."""
    batches = [x[start : start + BATCH_SIZE] for start in range(0, len(x), BATCH_SIZE)]
    return np.concatenate([forward(batch) for batch in batches or [x]])'''

_TORCH_RUN = '''\
def load() -> "Network":
    """The trained network, ready to predict. Call its `train()` before you train it further."""
    network = Network()
    network.load_state_dict(load_file(WEIGHTS))
    return network.eval()


def run(x: np.ndarray) -> np.ndarray:
    """The trained network's outputs, a batch at a time to keep memory small."""
    with torch.no_grad():
        return torch.cat([NETWORK(batch) for batch in torch.tensor(x).split(BATCH_SIZE)]).numpy()'''


def numpy_module(model: Model, weights_file: str) -> str:
    """A module that needs only NumPy, and reads the .npz of this name beside it."""
    return _module(
        model,
        "It needs only NumPy, and the .npz file of its weights beside it.",
        imports=["import numpy as np"],
        weights=f"W = dict(np.load(Path(__file__).with_name({literal(weights_file)})))",
        network=[_NUMPY_RUN, *numpy_network(model.built.graph)],
    )


def torch_module(model: Model, weights_file: str) -> str:
    """A module with an `nn.Module`, which reads the .safetensors of this name beside it."""
    return _module(
        model,
        "It needs PyTorch, safetensors, and the file of its weights beside it. `load()` gives the "
        "`nn.Module` itself, which takes what `encode` gives.",
        imports=[
            "import numpy as np",
            "import torch",
            "from safetensors.torch import load_file",
            "from torch import nn",
            "from torch.nn import functional as F",
        ],
        weights=f"WEIGHTS = Path(__file__).with_name({literal(weights_file)})",
        network=[_TORCH_RUN, *TorchNetwork(model.built.graph).definitions],
        ending="NETWORK = load()",
    )


def _module(
    model: Model, needs: str, imports: list[str], weights: str, network: list[str], ending: str = ""
) -> str:
    ends = Ends(model.encoder)
    own = ends.definitions
    definitions = [*own, *network, *parts_used_by("\n".join(own), "for_data")]
    used = names_in("\n".join([weights, *definitions]))
    imports = sorted([*imports, "from numpy.typing import ArrayLike"], key=_import_order)
    imports = [line for line in imports if line.split()[-1] in used]
    widest = max(tensor.size for tensor in model.built.graph.tensors)
    constants = [weights, *ends.constants, f"BATCH_SIZE = {max(1, NUMBERS_PER_BATCH // widest)}"]
    paragraphs = [f"Call `predict({ends.argument})`. {ends.takes}", needs]
    about = "\n\n".join(textwrap.fill(paragraph, WIDTH) for paragraph in paragraphs)
    top = [
        f'"""A neural network that was trained in Layerloom.\n\n{about}\n"""',
        "import unicodedata\n" * ("unicodedata" in used) + "from pathlib import Path",
        "\n".join(imports),
        "\n".join(constants),
    ]
    return "\n\n\n".join(filter(None, ["\n\n".join(top), *definitions, ending])) + "\n"


def _import_order(line: str) -> tuple[bool, str]:
    return line.startswith("from"), line
