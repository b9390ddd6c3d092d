"""Where ports are, and which way wires run so as to stay clear of nodes."""

from collections.abc import Collection

from layerloom.network.layout import COLUMN, HEIGHT, LANE, WIDTH, Point

CLEARANCE = 12
"""Between a wire and the nodes that it runs past."""
SPACING = 7
"""Between wires that run side by side."""


def output_point(corner: Point) -> Point:
    return corner[0] + WIDTH, corner[1] + HEIGHT / 2


def input_point(corner: Point, number: int, ports: int) -> Point:
    pitch = min(20, HEIGHT / ports)
    return corner[0], corner[1] + HEIGHT / 2 + pitch * (number - (ports - 1) / 2)


def is_short(source: Point, target: Point) -> bool:
    """Whether a wire goes to the next column, so that no third node can be in its way."""
    return WIDTH - CLEARANCE <= target[0] - source[0] <= COLUMN + WIDTH / 2


def route(
    source: Point, target: Point, number: int, ports: int, corners: Collection[Point]
) -> list[Point]:
    """The wire's two ends if it can run directly, or else the six corners of a way round.

    `source`, `target` and `corners` are the top left corners of nodes.
    """
    start, end = output_point(source), input_point(target, number, ports)
    if is_short(source, target):
        return [start, end]
    left, right = sorted((start[0], end[0]))
    in_between = [y for x, y in corners if left - WIDTH < x < right]
    if start[0] < end[0]:
        top, bottom = sorted((start[1], end[1]))
        if not any(top - HEIGHT - 4 < y < bottom + 4 for y in in_between):
            return [start, end]
    below = _goes_below(source, target, number, ports)
    # Wires into one node nest inside each other, so that they do not cross.
    offset = SPACING * (ports - 1 - number if below else number)
    level = target[1] + HEIGHT + CLEARANCE + offset if below else target[1] - CLEARANCE - offset
    if end[0] < start[0] and target[1] - source[1] > LANE:
        level -= SPACING + 1  # The way back to a new line passes above that line's skips.
    for y in sorted(in_between, reverse=not below):
        if y - 4 < level < y + HEIGHT + 4:
            level = y + HEIGHT + CLEARANCE if below else y - CLEARANCE
    out, back = start[0] + CLEARANCE, end[0] - CLEARANCE - offset
    return [start, (out, start[1]), (out, level), (back, level), (back, end[1]), end]


def _goes_below(source: Point, target: Point, number: int, ports: int) -> bool:
    if abs(source[1] - target[1]) >= LANE:
        return source[1] > target[1]
    return 2 * number >= ports
