"""How much is too much. Each limit is checked before the memory is taken."""

from math import prod

from layerloom.engine.ops import Shape
from layerloom.errors import Refusal

MOST_FILES = 2_000_000
MOST_BYTES = 16 * 2**30
MOST_SIDE = 4096


def check_room(what: str, shape: Shape, item_bytes: int, cure: str) -> None:
    """Samples may take half of the machine's memory, up to `MOST_BYTES`."""
    import psutil

    needed, room = prod(shape) * item_bytes, min(MOST_BYTES, psutil.virtual_memory().total // 2)
    if needed > room:
        raise Refusal(
            f"{what} would take {needed / 2**30:,.1f} GB of memory, and the limit here is "
            f"{room / 2**30:,.1f} GB. {cure}"
        )
