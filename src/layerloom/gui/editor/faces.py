"""What each node says, worked out apart from how it is drawn."""

from collections.abc import Mapping
from dataclasses import dataclass

from layerloom.data.dataset import Dataset
from layerloom.data.encoding import TableInputs
from layerloom.engine.ops import Shape
from layerloom.layers import Input
from layerloom.layers.base import shape_text
from layerloom.network.blocks import walk
from layerloom.network.build import UNWIRED, Report
from layerloom.network.model import Block, Node
from layerloom.network.wiring import is_end, is_exit

DEAD_END = "It leads nowhere, so it will not be trained. Drag a wire from it towards the output."


@dataclass(frozen=True)
class Face:
    name: str
    caption: str
    family: str
    is_block: bool
    frozen: bool
    wired: tuple[bool, ...]
    """For each input port, whether it has a wire."""
    has_output: bool
    shape: str = ""
    weights: int = 0
    fault: str = ""
    hint: str = ""


def face_of(
    node: Node, reports: Mapping[str, Report], hints: Mapping[str, str], columns: str = ""
) -> Face:
    """`columns` is the input's caption. A node in a block that no data reaches has no report."""
    layer, report = node.layer, reports.get(node.id) or Report(node.name)
    caption = columns if isinstance(layer, Input) else layer.caption()
    if not is_end(node) and not node.name.startswith(layer.title.lower().replace(" ", "_")):
        caption = ", ".join(filter(None, (layer.title, caption)))  # Its name no longer tells.
    return Face(
        name=node.name,
        caption=caption,
        family=layer.family,
        is_block=isinstance(layer, Block),
        frozen=vars(layer).get("frozen", False),
        wired=tuple(map(bool, node.inputs)),
        has_output=not is_exit(node),
        shape=tight_shape(report.shape) if report.shape else "",
        weights=report.weight_count if report.shape else 0,
        fault=str(report.fault or (UNWIRED if None in node.inputs else "")),
        hint=hint_for(node, hints),
    )


def columns_text(dataset: Dataset | None) -> str:
    """How much of a table makes one sample, such as `30 columns`. Empty for other data."""
    if not dataset or not isinstance(inputs := dataset.encoder.inputs, TableInputs):
        return ""
    count = len(inputs.columns)
    return (
        f"{inputs.window:,} rows × " * bool(inputs.window) + f"{count:,} column{'s' * (count > 1)}"
    )


def hint_for(node: Node, hints: Mapping[str, str]) -> str:
    """A block shows the first hint of any layer inside it."""
    if hints and node.id not in hints and isinstance(node.layer, Block):
        inside = (each for _, each in walk(node.layer.network) if each.id in hints)
        return next((f"Inside, at {each.name}: {hints[each.id]}" for each in inside), "")
    return hints.get(node.id, "")


def tight_shape(shape: Shape) -> str:
    return shape_text(shape).replace(" ", "")


def count_text(count: float, units: tuple[str, ...] = ("", "k", "M", "G", "T")) -> str:
    """A number in three digits at most, such as 18.5k."""
    count = min(count, 1e300)  # Repeats can multiply a size past what a float holds.
    for unit in units[:-1]:
        if count < 999.5:
            return f"{count:.3g}{unit}"
        count /= 1000
    return f"{count:.3g}{units[-1]}"


def bytes_text(count: int) -> str:
    return count_text(count, (" B", " kB", " MB", " GB", " TB"))


def description(face: Face) -> str:
    """The node in full, for its tooltip and for screen readers."""
    weights = f", with {face.weights:,} weights" if face.weights else ""
    gives = face.shape and f"Gives {face.shape}{weights}."
    heading = ": ".join(filter(None, (face.name, face.caption)))
    return "\n".join(filter(None, (heading, gives, face.fault, face.hint)))
