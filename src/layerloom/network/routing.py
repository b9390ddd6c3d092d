"""Where ports are, and which way wires run so as to stay clear of nodes."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable

from layerloom.network.layout import COLUMN, HEIGHT, LANE, WIDTH, Point

CLEARANCE = 12
"""Between a wire and the nodes that it runs past."""
SPACING = 8
"""Between wires that run side by side."""
BAND = 16

Route = list[Point]
"""A wire's two ends if it runs directly, or else the six corners of its way round."""


def output_point(corner: Point) -> Point:
    return corner[0] + WIDTH, corner[1] + HEIGHT / 2


def input_point(corner: Point, number: int, ports: int) -> Point:
    pitch = min(20, HEIGHT / ports)
    return corner[0], corner[1] + HEIGHT / 2 + pitch * (number - (ports - 1) / 2)


class Stretches:
    """Straight runs of wire in one direction, filed by where they lie across it."""

    def __init__(self) -> None:
        self._bands: dict[int, list[tuple[float, float, float]]] = defaultdict(list)

    def add(self, at: float, start: float, stop: float) -> None:
        self._bands[int(at // BAND)].append((at, min(start, stop), max(start, stop)))

    def meet(self, low: float, high: float, start: float, stop: float) -> bool:
        """Whether any lies between `low` and `high`, somewhere from `start` to `stop`."""
        start, stop = min(start, stop), max(start, stop)
        for band in range(int(low // BAND), int(high // BAND) + 1):
            for at, first, last in self._bands[band]:
                if low < at < high and first < stop and start < last:
                    return True
        return False


class Router:
    """Routes wires one after another, keeping each clear of the nodes and of earlier wires."""

    def __init__(self, corners: Iterable[Point], routes: Iterable[Route] = ()) -> None:
        self._corners = sorted(corners, key=lambda corner: corner[1])
        self._tops = [y for _, y in self._corners]
        self._across, self._down = Stretches(), Stretches()
        for each in routes:
            self._remember(each)

    def route(self, source: Point, target: Point, number: int, ports: int) -> Route:
        """Between the nodes with these top left corners, into one of the target's ports."""
        start, end = output_point(source), input_point(target, number, ports)
        are_neighbours = WIDTH - CLEARANCE <= target[0] - source[0] <= COLUMN + WIDTH / 2
        if are_neighbours or (start[0] < end[0] and not self._meets_node(start, end)):
            return self._remember([start, end])
        below = _goes_below(source, target, number, ports)
        # Wires into one node nest inside each other, so that they do not cross.
        offset = SPACING * (ports - 1 - number if below else number)
        out, back = start[0] + CLEARANCE, end[0] - CLEARANCE - offset
        y = target[1] + HEIGHT + CLEARANCE if below else target[1] - CLEARANCE
        if back < out and target[1] - source[1] > LANE and ports == 1:
            y -= SPACING  # The way back to a new line runs down the middle of the gutter.
        while self._meets_node((out, y), (back, y)) or self._across.meet(
            y - SPACING, y + SPACING, out, back
        ):
            y += SPACING if below else -SPACING
        out, back = self._free_upright(out, 1, start[1], y), self._free_upright(back, -1, y, end[1])
        return self._remember([start, (out, start[1]), (out, y), (back, y), (back, end[1]), end])

    def is_clear(self, left: float, top: float, width: float, height: float) -> bool:
        """Whether a label could stand in this box without a wire running through it."""
        right, bottom = left + width, top + height
        return not (
            self._across.meet(top, bottom, left, right) or self._down.meet(left, right, top, bottom)
        )

    def _free_upright(self, x: float, direction: int, start: float, stop: float) -> float:
        """The gap between two columns has room for a few wires side by side."""
        tries = (x + direction * step for step in (0, 5, 15, 20))
        return next((at for at in tries if not self._down.meet(at - 4, at + 4, start, stop)), x)

    def _meets_node(self, a: Point, b: Point) -> bool:
        (left, right), (top, bottom) = sorted((a[0], b[0])), sorted((a[1], b[1]))
        level = slice(bisect(self._tops, top - HEIGHT - 3), bisect(self._tops, bottom + 3))
        return any(left - WIDTH < x < right for x, _ in self._corners[level])

    def _remember(self, route: Route) -> Route:
        start, end = route[0], route[-1]
        if len(route) > 2:
            (out, y), (back, _) = route[2:4]
            self._across.add(y, out, back)
            self._down.add(out, start[1], y)
            self._down.add(back, y, end[1])
        elif is_steep(route):
            self._down.add((start[0] + end[0]) / 2, start[1], end[1])
        return route


def is_steep(route: Route) -> bool:
    return abs(route[-1][1] - route[0][1]) >= HEIGHT / 2


def _goes_below(source: Point, target: Point, number: int, ports: int) -> bool:
    if abs(source[1] - target[1]) >= LANE:
        return source[1] > target[1]
    return 2 * number >= ports
