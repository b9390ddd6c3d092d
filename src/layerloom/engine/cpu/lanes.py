"""How threads share a kernel: it is called once for each lane, with its part of the work."""

from typing import NamedTuple

from layerloom.engine.cpu.compiler import helper
from layerloom.engine.ops import Array
from layerloom.engine.planning import STEPS_BEFORE_EPOCH


class Lane(NamedTuple):
    number: int
    """Which of the lanes this is, from 0."""
    total: int
    step: int
    """Which batch of the epoch is being worked on."""


@helper
def share(lane: Lane, size: int) -> tuple[int, int]:
    """The start and stop of this lane's part of `size` items."""
    return size * lane.number // lane.total, size * (lane.number + 1) // lane.total


@helper
def steps_done(lane: Lane, clock: Array) -> int:
    return int(clock[STEPS_BEFORE_EPOCH] + lane.step)
