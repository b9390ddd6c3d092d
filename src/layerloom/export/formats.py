"""The kinds of export. The window and the command line both read this table."""

import sys
from dataclasses import dataclass
from pathlib import Path

from layerloom.errors import Refusal

_TAKEN_BY_PYTHON = {*sys.stdlib_module_names, "numpy", "onnxruntime", "safetensors", "torch"}


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    purpose: str
    weights_suffix: str = ""
    """Of the file of weights that goes beside it, if it has one."""
    is_run: bool = False
    """Whether the written file is run, and its answers compared with the app's."""


FORMATS = {
    "onnx": Format(
        "ONNX model", ".onnx", "From raw data to the answer, in any language.", is_run=True
    ),
    "numpy": Format(
        "Python with NumPy", ".py", "The whole model as a module to read.", ".npz", is_run=True
    ),
    "pytorch": Format(
        "Python with PyTorch", ".py", "The whole model, to train further.", ".safetensors"
    ),
    "npz": Format("Weights for NumPy", ".npz", "Every weight by name, and nothing else."),
    "safetensors": Format(
        "Weights as safetensors", ".safetensors", "The same, as most libraries read them."
    ),
}


def format_for(path: Path, wanted: str | None = None) -> str:
    """The wanted format if the file's name suits it, or else the first that has its suffix."""
    suiting = [name for name, kind in FORMATS.items() if kind.suffix == path.suffix.lower()]
    if wanted and wanted not in suiting:
        suffix = FORMATS[wanted].suffix
        raise Refusal(f"The {wanted} format is a {suffix} file. Use a name that ends in {suffix}.")
    if not suiting:
        raise Refusal(
            f"The name {path.name} does not say what to export. "
            "End it in .onnx, .py, .npz or .safetensors."
        )
    if path.suffix.lower() == ".py" and path.stem in _TAKEN_BY_PYTHON:
        raise Refusal(f"{path.name} would hide Python's own {path.stem}. Choose another name.")
    return wanted or suiting[0]
