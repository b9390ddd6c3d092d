"""Where ports are, and which way wires run so as to stay clear of nodes."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable

from layerloom.network.layout import COLUMN, HEIGHT, LANE, WIDTH, Point

CLEARANCE = 12
"""Between a wire and the nodes that it runs past."""
SPACING = 8
"""Between wires that run side by side."""

Route = list[Point]
"""A wire's two ends if it runs directly, or else the six corners of its way round."""


def output_point(corner: Point) -> Point:
    return corner[0] + WIDTH, corner[1] + HEIGHT / 2


def input_point(corner: Point, number: int, ports: int) -> Point:
    pitch = min(20, HEIGHT / ports)
    return corner[0], corner[1] + HEIGHT / 2 + pitch * (number - (ports - 1) / 2)


class Router:
    """Routes wires one after another, keeping each clear of the nodes and of earlier wires."""

    def __init__(self, corners: Iterable[Point], routes: Iterable[Route] = ()) -> None:
        self._corners = sorted(corners, key=lambda corner: corner[1])
        self._tops = [y for _, y in self._corners]
        self._stretches: dict[int, list[tuple[float, float, float]]] = defaultdict(list)
        for each in routes:
            self._remember(each)

    def route(self, source: Point, target: Point, number: int, ports: int) -> Route:
        """Between the nodes with these top left corners, into one of the target's ports."""
        start, end = output_point(source), input_point(target, number, ports)
        if WIDTH - CLEARANCE <= target[0] - source[0] <= COLUMN + WIDTH / 2:
            return [start, end]  # No third node fits between these two.
        if start[0] < end[0] and not self._meets_node(start, end):
            return [start, end]
        below = _goes_below(source, target, number, ports)
        # Wires into one node nest inside each other, so that they do not cross.
        offset = SPACING * (ports - 1 - number if below else number)
        out, back = start[0] + CLEARANCE, end[0] - CLEARANCE - offset
        y = target[1] + HEIGHT + CLEARANCE if below else target[1] - CLEARANCE
        if back < out and target[1] - source[1] > LANE and ports == 1:
            y -= SPACING  # The way back to a new line runs down the middle of the gutter.
        while self._meets_node((out, y), (back, y)) or self._meets_wire(out, back, y):
            y += SPACING if below else -SPACING
        route = [start, (out, start[1]), (out, y), (back, y), (back, end[1]), end]
        self._remember(route)
        return route

    def _meets_node(self, a: Point, b: Point) -> bool:
        (left, right), (top, bottom) = sorted((a[0], b[0])), sorted((a[1], b[1]))
        level = slice(bisect(self._tops, top - HEIGHT - 3), bisect(self._tops, bottom + 3))
        return any(left - WIDTH < x < right for x, _ in self._corners[level])

    def _meets_wire(self, out: float, back: float, y: float) -> bool:
        band = round(y / SPACING)
        return any(
            abs(level - y) < SPACING and left < max(out, back) and min(out, back) < right
            for near in (band - 1, band, band + 1)
            for left, right, level in self._stretches[near]
        )

    def _remember(self, route: Route) -> None:
        if len(route) > 2:
            (out, y), (back, _) = route[2:4]
            self._stretches[round(y / SPACING)].append((min(out, back), max(out, back), y))


def _goes_below(source: Point, target: Point, number: int, ports: int) -> bool:
    if abs(source[1] - target[1]) >= LANE:
        return source[1] > target[1]
    return 2 * number >= ports
