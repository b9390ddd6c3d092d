"""The blocks that the user keeps for other projects: one file each, in their data folder."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from layerloom.errors import Refusal
from layerloom.files import replacing
from layerloom.network import clipboard
from layerloom.network.blocks import block_of
from layerloom.network.edits import free_name
from layerloom.network.model import Network, Node, new_id


def folder() -> Path:
    return user_data_path("layerloom", appauthor=False) / "blocks"


def kept_blocks() -> dict[Path, Node]:
    """By name. A file that this version cannot read is left alone, and not offered."""
    found = {}
    for path in folder().glob("*.json"):
        with suppress(OSError, ValueError):
            (node,) = clipboard.from_text(path.read_text("utf-8")).nodes
            block_of(node)
            found[path] = node
    return dict(sorted(found.items(), key=lambda item: item[1].name.casefold()))


def keep(node: Node) -> str:
    """Keep a block, and give the name it is kept under. It never replaces another."""
    block, kept = block_of(node), kept_blocks().values()
    if any((each.name, each.layer) == (node.name, block) for each in kept):
        return node.name
    name = free_name(node.name, {each.name for each in kept})
    piece = Network(nodes=(Node(name=name, layer=block, inputs=(None,)),))
    with suppress(OSError):  # Writing the file then fails, and says why.
        folder().mkdir(parents=True, exist_ok=True)
    with replacing(folder() / f"{new_id()}.json") as draft:
        draft.write_text(clipboard.to_text(piece), "utf-8")
    return name


def forget(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise Refusal(f"Could not remove {path}: {error.strerror}.") from error
