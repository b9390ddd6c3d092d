"""The network's answers drawn over the data: a surface, a curve or a forecast."""

from functools import cached_property

import numpy as np

from layerloom.analysis.inside import forecast
from layerloom.analysis.inside.surfaces import Plane, Side, input_count
from layerloom.analysis.inside.watched import Part, Watched
from layerloom.data.encoding import Classes
from layerloom.engine.ops import Array
from layerloom.gui.inside.view import Focus, View, with_weights
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.colours import Scale
from layerloom.gui.plots.frame import Key
from layerloom.gui.plots.marks import Guide, Image, Line, Mark, Points
from layerloom.gui.plots.plot import Plot
from layerloom.gui.plots.tile_map import TileMap
from layerloom.progress import Progress

MOST_CLASSES = 20
"""Rows of further classes are left off the surface, where no colour would tell them apart."""
HELD_OUT = Key("Validation", "muted", "ring")


def _axis(side: Side) -> Axis:
    return Axis(
        side.name,
        side.low,
        side.high,
        names=side.levels,
        style="date" if side.is_date else "number",
    )


def _units_title(part: Part, shown: int) -> str:
    total = part.output.size
    return f"Each unit of {part.name}" if shown == total else f"{shown} of {total:,} units"


class _Backdrop:
    """The rows under a surface or a curve. They never change, so their marks are made once."""

    def __init__(self, watched: Watched) -> None:
        self.watched, self.plane = watched, Plane(watched)
        self.names = watched.names_along(watched.graph.output)
        self.classifies = isinstance(watched.encoder.target, Classes)

    @cached_property
    def scale(self) -> Scale:
        """For a number: its usual range, so the middle of that is blank."""
        low, high = np.nanpercentile(self.plane.train.answers[:, 0], [1, 99]).tolist()
        return Scale(low, high) if low < high else Scale(low - 1, high + 1)

    @cached_property
    def keys(self) -> list[Key]:
        flat = len(self.plane.sides) == 1
        names = self.names[:MOST_CLASSES] if self.classifies or flat else []
        names = ["Training"] if len(names) == 1 else names
        keys = [Key(name, colour, "dot") for colour, name in enumerate(names)]
        has_rings = (self.classifies or flat) and len(self.plane.validation.places)
        return [*keys, HELD_OUT] if has_rings else keys

    @cached_property
    def points(self) -> list[Mark]:
        marks: list[Mark] = []
        for rows in (self.plane.train, self.plane.validation):
            hollow, x = rows is self.plane.validation, rows.places[:, 0]
            flat = rows.places.shape[1] == 1
            if not (self.classifies or flat):
                shaded = rows.answers[:, 0], self.scale
                marks.append(Points(x, rows.places[:, 1], size=7, shaded=shaded))
                continue
            for colour, name in enumerate(self.names[:MOST_CLASSES]):
                if not self.classifies:
                    kept, y = np.ones(len(x), bool), rows.answers[:, colour]
                elif flat:  # Each class gets a row of its own under the curves.
                    kept, y = rows.answers == colour, np.full(len(x), -0.06 * (colour + 1))
                else:
                    kept, y = rows.answers == colour, rows.places[:, 1]
                name += ", validation" * hollow
                size, opacity = 5 if hollow else 6, 0.55 if flat else 1
                marks.append(
                    Points(
                        x[kept], y[kept], name, colour, size=size, opacity=opacity, hollow=hollow
                    )
                )
        return marks


class _PlaneView(View):
    parts = staticmethod(with_weights)
    _backdrop: _Backdrop | None = None

    def cells(self, live: bool) -> tuple[int, int]:
        """How finely to sample the answer, and each unit."""
        raise NotImplementedError

    def work_out(self, focus: Focus, progress: Progress) -> tuple[_Backdrop, Array, Array]:
        if not self._backdrop or self._backdrop.watched is not focus.watched:
            self._backdrop = _Backdrop(focus.watched)
        plane = self._backdrop.plane
        fine, rough = map(plane.affordable, self.cells(focus.live))
        answers = plane.answers(focus.weights, fine)
        return self._backdrop, answers, plane.units(focus.weights, focus.part, rough)


class SurfaceView(_PlaneView):
    title = "Surface"
    help = "The network's answer at every point, and what each unit of the selected layer sees."

    @staticmethod
    def applies(watched: Watched) -> bool:
        return input_count(watched) == 2

    def __init__(self) -> None:
        super().__init__()
        self.surface, self.units = Plot(), TileMap()
        self.arrange({self.surface: 1, self.units: 1})

    def cells(self, live: bool) -> tuple[int, int]:
        return (56, 20) if live else (160, 40)

    def display(self, focus: Focus, result: tuple[_Backdrop, Array, Array]) -> None:
        backdrop, answers, units = result
        across, up = backdrop.plane.sides
        smooth = not (across.levels or up.levels)
        image = Image(answers, None, (across.low, across.high), (up.low, up.high), smooth=smooth)
        if backdrop.classifies:
            image.classes = backdrop.names
        else:
            image.values, image.scale, image.opacity = answers[..., 0], backdrop.scale, 0.8
            image.name = backdrop.names[0]
        self.surface.keys = backdrop.keys
        self.surface.draw([image, *backdrop.points], _axis(across), _axis(up))

        # Each unit is on a scale of its own, or the quiet ones would look blank.
        reaches = np.nan_to_num(np.abs(units).max(axis=(1, 2), keepdims=True))
        names = focus.watched.names_along(focus.part.output)
        self.units.show_tiles(
            (units / np.maximum(reaches, 1e-12))[:, ::-1],
            _units_title(focus.part, len(units)),
            lambda unit: names[unit] if names else f"Unit {unit}",
            scale=Scale(),
            exact=units[:, ::-1],
        )


class CurveView(_PlaneView):
    title = "Curve"
    help = "The network's answer along the input, and each unit of the selected layer."

    @staticmethod
    def applies(watched: Watched) -> bool:
        return input_count(watched) == 1

    def __init__(self) -> None:
        super().__init__()
        self.curve, self.units = Plot(), Plot()
        self.units.keys = []
        self.arrange({self.curve: 3, self.units: 2})

    def cells(self, live: bool) -> tuple[int, int]:
        return (160, 48) if live else (480, 120)

    def display(self, focus: Focus, result: tuple[_Backdrop, Array, Array]) -> None:
        backdrop, answers, units = result
        (side,), names = backdrop.plane.sides, backdrop.names[:MOST_CLASSES]
        x, alone = side.middles(len(answers)), len(names) == 1
        lines = [
            Line(x, answers[:, n], "Network" if alone else f"{name}, network", 1 if alone else n)
            for n, name in enumerate(names)
        ]
        self.curve.keys = backdrop.keys + [Key("Network", 1, "line")] * alone
        y = Axis(names[0] if alone else "Value")
        if backdrop.classifies:
            y = Axis("Probability", -0.06 * (len(names) + 1), 1.04, style="percent")
        self.curve.draw([*backdrop.points, *lines], _axis(side), y)

        x, units = side.middles(units.shape[1]), units[:8]
        lines = [Line(x, values, f"Unit {unit}", unit) for unit, values in enumerate(units)]
        self.units.draw(lines, _axis(side), "Output", _units_title(focus.part, len(units)))


class ForecastView(View):
    title = "Forecast"
    help = (
        "The series, the network's guess at each next step, and its forecast from its own guesses."
    )
    applies = staticmethod(forecast.is_series)

    @staticmethod
    def choices(watched: Watched, part: Part) -> list[str]:
        return watched.names_along(watched.graph.output)

    def __init__(self) -> None:
        super().__init__()
        self.plot = Plot()
        self._stretch: tuple[Watched, forecast.Stretch] | None = None
        self.arrange({self.plot: 1})

    def work_out(
        self, focus: Focus, progress: Progress
    ) -> tuple[forecast.Stretch, forecast.Forecast]:
        if not self._stretch or self._stretch[0] is not focus.watched:
            self._stretch = focus.watched, forecast.Stretch(focus.watched)
        return self._stretch[1], self._stretch[1].forecast(focus.weights)

    def display(self, focus: Focus, result: tuple[forecast.Stretch, forecast.Forecast]) -> None:
        stretch, found = result
        names = focus.watched.names_along(focus.watched.graph.output)
        target = names.index(focus.choice) if focus.choice in names else 0
        times, later = stretch.times, stretch.times[stretch.boundary :]
        marks: list[Mark] = [
            Line(times, stretch.truth[:, target], "Observed", "muted"),
            Line(times, found.followed[:, target], "One step ahead", 0),
        ]
        if len(later):
            unaided = found.unaided[:, target]
            marks.append(Line(later[: len(unaided)], unaided, "From its own guesses", 1))
            marks.append(Guide(x=later[0], text="validation", after=True))
        x = Axis(
            stretch.time_name,
            times.min(),
            times.max(),
            style="date" if stretch.is_dated else "number",
        )
        self.plot.draw(marks, x, names[target])
