"""Weights as .npz and .safetensors files, out and back in."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from layerloom.engine.graph import Graph
from layerloom.engine.ops import FLOAT, Array, Weight
from layerloom.engine.weights import check_weights
from layerloom.errors import Refusal
from layerloom.export.source.torch_network import TorchNetwork
from layerloom.training.records import Weights

SUFFIXES = (".npz", ".safetensors")
FOR_PYTORCH = {"format": "pt"}
"""How safetensors files customarily say that they hold a PyTorch `state_dict`."""

_UNREADABLE = (
    ValueError, TypeError, EOFError, MemoryError, NotImplementedError, RuntimeError,
    zipfile.BadZipFile, zlib.error, safetensors.SafetensorError,
)  # fmt: skip


def write_arrays(arrays: Mapping[str, Array], path: Path, for_pytorch: bool = False) -> None:
    """The suffix chooses the format. The same arrays always give the same bytes."""
    plain = {name: np.ascontiguousarray(values) for name, values in arrays.items()}
    with path.open("wb") as file:
        if path.suffix.lower() == ".npz":
            np.savez(file, allow_pickle=False, **plain)
        else:
            file.write(safetensors.numpy.save(plain, FOR_PYTORCH if for_pytorch else None))


def read_arrays(path: Path) -> tuple[dict[str, Array], bool]:
    """The arrays by name, and whether the file says that they are laid out for PyTorch."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise Refusal(f"{path.name} is not a weights file. Choose an .npz or a .safetensors file.")
    try:
        with path.open("rb") as file:
            if suffix == ".npz":
                archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
                return {name: np.asarray(archive[name]) for name in archive}, False
        with safetensors.safe_open(path, "numpy") as tensors:
            names, marked = tensors.keys(), (tensors.metadata() or {}).get("format") == "pt"
            return {name: tensors.get_tensor(name) for name in names}, marked
    except OSError as error:
        reason = error.strerror or error
        raise Refusal(f"Could not read {path}: {reason}. Choose another file.") from error
    except _UNREADABLE as error:
        raise Refusal(
            f"{path.name} is damaged, or holds something other than plain arrays of numbers. "
            "Save the weights again, as float32."
        ) from error


def load_weights(path: Path, graph: Graph) -> Weights:
    """Exactly this graph's weights, in our layout or as its exported PyTorch module saves them."""
    arrays, for_pytorch = read_arrays(path)
    for name, values in arrays.items():
        with np.errstate(over="ignore"):
            if values.dtype.kind not in "fiu" or not np.isfinite(values.astype(FLOAT)).all():
                raise Refusal(f"{name} holds values that are not finite numbers. Mend the file.")
    network = TorchNetwork(graph)
    only_in_pytorch = {place.key for place in network.places.values()} - graph.weights.keys()
    if for_pytorch or only_in_pytorch & arrays.keys():
        arrays = _from_state_dict(arrays, graph, network)
    check_weights(graph.weights, arrays)
    return {name: arrays[name].astype(FLOAT) for name in graph.weights}


def _from_state_dict(state: Weights, graph: Graph, network: TorchNetwork) -> Weights:
    expected = {key: Weight(key, (size,), "zeros") for key, size in network.zeros.items()}
    for name, place in network.places.items():
        shape = tuple(graph.weights[name].shape[axis] for axis in place.axes)
        expected[place.key] = Weight(place.key, shape, "zeros")
    state = {key: state[key] for key in state if not key.endswith(".num_batches_tracked")}
    check_weights(expected, state)
    for key in network.zeros:
        if state[key].any():
            raise Refusal(f"{key} must stay zero: an LSTM here has one bias. Add it to bias_ih_l0.")
    return network.weights_from(state)
