"""How threads share a kernel: each runs the same loop on its own part of the work."""

from typing import NamedTuple

from layerloom.engine.cpu.compiler import helper


class Lane(NamedTuple):
    number: int
    """Which of the threads this is, from 0."""
    total: int
    step: int
    """Which batch of the epoch is being worked on."""


@helper
def share(lane: Lane, size: int) -> tuple[int, int]:
    """The start and stop of this lane's part of `size` items."""
    return size * lane.number // lane.total, size * (lane.number + 1) // lane.total
