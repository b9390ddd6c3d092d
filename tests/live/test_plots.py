import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QPainter, QWheelEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from layerloom.errors import Refusal
from layerloom.gui.plots import saving
from layerloom.gui.plots.axis import Axis
from layerloom.gui.plots.colours import Scale
from layerloom.gui.plots.heat_map import HeatMap
from layerloom.gui.plots.items import thinned
from layerloom.gui.plots.marks import Band, Bars, Guide, Image, Line, Points
from layerloom.gui.plots.neurons import NeuronDiagram
from layerloom.gui.plots.plot import Plot
from layerloom.gui.plots.tile_map import TileMap
from layerloom.gui.theme import DARK, LIGHT, theme
from tests.live.pixels import around, drawn_at, like, marks_area, on_screen, pixels, pixels_of

AWKWARD = "=1+1 <b>&</b>"


@pytest.fixture
def plot(qtbot):
    return on_screen(qtbot, Plot("Across", "Up"), 420, 260)


@pytest.fixture
def heat_map(qtbot):
    return on_screen(qtbot, HeatMap("Unit", "Input"), 420, 260)


def rows_of(path):
    return list(csv.reader(path.read_text(encoding="utf-8").splitlines()))


def zoom(plot, at, notches):
    keys, phase = Qt.KeyboardModifier.ControlModifier, Qt.ScrollPhase.NoScrollPhase
    turn = QPoint(0, 120 * notches)
    event = QWheelEvent(at, at, QPoint(), turn, Qt.MouseButton.NoButton, keys, phase, False)
    QApplication.sendEvent(plot.viewport(), event)


def test_marks_are_drawn_where_their_values_lie_and_replaced_by_the_next(plot):
    plot.draw([Line([0, 4], [1, 5]), Points([1], [4], colour=1), Bars([2], colour=2, places=[3])])
    assert drawn_at(plot, 2, 3, 0) and drawn_at(plot, 1, 4, 1) and drawn_at(plot, 3, 1, 2)
    assert not drawn_at(plot, 3, 2.5, 2)
    plot.draw([Line([0, 4], [5, 1], colour=3)])
    assert drawn_at(plot, 1, 4, 3)
    assert not any(like(marks_area(plot), gone, 15).any() for gone in (0, 1, 2))


@pytest.mark.parametrize(("start", "size"), [(0, 1e-18), (0, 1e25), (1.7e9, 1)])
def test_marks_show_at_any_magnitude(plot, start, size):
    at = start + size * np.array([0, 0.5, 1])
    cell = Image(-np.ones((1, 1)), Scale(), (at[1], at[2]), (at[0], at[1]))
    plot.draw([cell, Line(at, at), Points(at[:1] + size / 9, at[1:2], colour=2)])
    quarter = start + size / 4
    assert drawn_at(plot, quarter, quarter, 0) and drawn_at(plot, at[0] + size / 9, at[1], 2)
    assert drawn_at(plot, quarter + size / 2, quarter, "negative")


def test_a_log_axis_makes_powers_evenly_spaced_and_skips_zero(plot):
    plot.draw([Line([0, 1, 2, 3], [100, 1, 0.01, 0])], y=Axis("Loss", log=True))
    top, middle, bottom = (plot.pixel_of(0, y).y() for y in (100, 1, 0.01))
    assert middle == pytest.approx((top + bottom) / 2)
    assert drawn_at(plot, 0.5, 10, 0)


def test_a_million_points_keep_their_one_spike(plot):
    y = np.zeros(1_000_000)
    y[654_321] = 1
    plot.draw([Line(np.arange(len(y)), y)])
    assert drawn_at(plot, 654_321, 0.95, 0) and not drawn_at(plot, 300_000, 0.5, 0)


@pytest.mark.parametrize("seed", range(10))
def test_thinning_keeps_order_ends_and_extremes(seed):
    random = np.random.default_rng(seed)
    y = random.normal(size=random.integers(1, 5000))
    x, kept = thinned(np.arange(len(y)), y, 50)
    assert (np.diff(x) > 0).all() and len(x) <= 160 and (y[x] == kept).all()
    assert {0, len(y) - 1, y.argmin(), y.argmax()} <= set(x)


@pytest.mark.parametrize("seed", range(30))
def test_axes_hold_their_values_and_ticks_are_distinct(seed):
    random = np.random.default_rng(seed)
    offset, size = 10.0 ** random.uniform(-8, 8) * random.normal(), 10.0 ** random.uniform(-4, 8)
    values = offset + size * random.normal(size=random.integers(1, 6))
    axis = Axis(log=seed % 3 == 0)
    values = np.abs(values) if axis.log else values
    low, high = axis.span([values])
    assert low < axis.position(values).min() <= axis.position(values).max() < high
    texts = [text for _, text in axis.ticks((low, high), 6)]
    assert 2 <= len(texts) == len(set(texts)) <= 8


@pytest.mark.parametrize(
    "values", [[], [np.nan] * 2, [np.inf, 1], [0, 0], [1e300, -1e300], [1, 1 + 2e-16], [1e-320, 0]]
)
@pytest.mark.parametrize("axis", [Axis(), Axis(log=True), Axis(style="date")])
def test_odd_values_still_draw_a_frame(plot, values, axis):
    x = np.arange(len(values))
    plot.draw([Line(x, values), Points(x, values), Bars(values), Band(x, values, values)], y=axis)
    assert like(pixels(plot), "border", 5).any()


def test_hover_names_the_nearest_point_and_bar(plot):
    plot.draw([Line([0, 1, 2], [5, 7, 6], AWKWARD)])
    assert plot.text_at(plot.pixel_of(1, 7)) == f"{AWKWARD}\nAcross: 1\nUp: 7"
    assert plot.text_at(plot.pixel_of(1, 5)) == ""
    plot.draw([Bars([0.5, 0.25], errors=[0.1, 0.05])], Axis(names=["a", "b"]))
    assert plot.text_at(plot.pixel_of(1, 0.1)) == "b\nUp: 0.25\nFrom 0.2 to 0.3"
    assert drawn_at(plot, 0, 0.58, "text")


def test_plots_follow_the_theme(plot):
    plot.draw([Line([0, 1], [0, 1])])
    theme.use(DARK)
    try:
        assert like(pixels(plot), "surface", 0).mean() > 0.7 and drawn_at(plot, 0.5, 0.5, 0)
    finally:
        theme.use(LIGHT)


def test_heat_map_colours_are_centred_on_zero_with_row_0_on_top(qtbot, heat_map):
    heat_map.show_values(np.array([[2.0, 0, -2], [0, 1, np.nan]]), "Weight", "ab", "xyz")
    assert heat_map.pixel_of(0, 0).y() < heat_map.pixel_of(0, 1).y()
    for column, which in enumerate(["positive", "surface", "negative"]):
        assert like(around(heat_map, column, 0), which, 1).all()
    bar = pixels(heat_map)[:, int(heat_map.frame.area.right()) + 4 :]
    assert like(bar, "positive", 12).any() and like(bar, "negative", 12).any()
    assert heat_map.text_at(heat_map.pixel_of(1, 1)) == "Input: b\nUnit: y\nWeight: 1"
    with qtbot.waitSignal(heat_map.cell_clicked) as click:
        at = heat_map.pixel_of(2, 0).toPoint()
        qtbot.mouseClick(heat_map.viewport(), Qt.MouseButton.LeftButton, pos=at)
    assert click.args == [0, 2]


def test_zooming_a_large_matrix_reveals_a_single_cell(qtbot, heat_map):
    values = np.zeros((2048, 2048), np.float32)
    values[1001, 777] = -1
    heat_map.show_values(values, scale=Scale())
    zoom(heat_map, heat_map.pixel_of(777, 1001), 20)
    assert like(around(heat_map, 777, 1001), "negative", 1).all()
    assert like(around(heat_map, 779, 1001), "surface", 1).all()
    qtbot.mouseDClick(heat_map.viewport(), Qt.MouseButton.LeftButton)
    assert heat_map.frame.x_span == (-0.5, 2047.5)


def test_saved_drawings_show_what_the_screen_shows(plot, tmp_path):
    picture = Image(np.array([[-1.0]]), Scale(), (0, 1), (0, 3), "Sum")
    plot.draw([picture, Line([1, 3], [2, 2], AWKWARD), Points([2], [1], "", 2), Guide(x=2.5)])
    plot.save(tmp_path / "plot.png")
    plot.save(tmp_path / "plot.svg")
    drawing = QImage(plot.size(), QImage.Format.Format_RGB32)
    with QPainter(drawing) as painter:
        QSvgRenderer(str(tmp_path / "plot.svg")).render(painter)
    for image, size in ((drawing, 1), (QImage(str(tmp_path / "plot.png")), saving.PNG_ZOOM)):
        for x, y, which in ((0.5, 1, "negative"), (2, 2, 0), (2, 1, 2)):
            at = (plot.pixel_of(x, y) * size).toPoint()
            assert like(pixels_of(image)[at.y() - 1 : at.y() + 2, at.x()], which).any()
    across = pixels_of(QImage(str(tmp_path / "plot.png")))[
        :, int(plot.pixel_of(2, 2).x() * saving.PNG_ZOOM)
    ]
    assert like(across[40 * saving.PNG_ZOOM :], 0).sum() >= 4  # Lines grow with the picture.
    words = "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert AWKWARD in words and "Across" in words


def test_saved_tables_hold_every_number_and_no_formula(plot, heat_map, tmp_path):
    plot.draw([Line(np.arange(5000), np.arange(5000) / 4, AWKWARD)], y=Axis("Loss", log=True))
    plot.save(tmp_path / "line.csv")
    rows = rows_of(tmp_path / "line.csv")
    assert rows[0] == ["series", "Across", "Loss"] and len(rows) == 5001
    assert rows[4] == [f"'{AWKWARD}", "3", "0.75"]
    heat_map.show_values(np.array([[1.5, -2.5]]), rows=["mass"], columns=["a", "b"])
    heat_map.save(tmp_path / "map.csv")
    assert rows_of(tmp_path / "map.csv") == [["Input", "a", "b"], ["mass", "1.5", "-2.5"]]


def test_the_menu_saves_each_format_and_bad_paths_are_refused(plot, tmp_path, monkeypatch):
    plot.draw([Line([0, 1], [0, 1])])
    monkeypatch.setattr(saving, "ask_for_path", lambda _, __, suffix: tmp_path / f"a{suffix}")
    for action in plot.menu().actions():
        action.trigger()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "a.png", "a.svg"]
    with pytest.raises(Refusal, match="Could not write"):
        plot.save(tmp_path / "absent" / "a.png")
    with pytest.raises(Refusal, match="End it in"):
        plot.save(tmp_path / "a.jpg")


def test_tiles_wrap_and_say_which_they_are(qtbot):
    tiles = on_screen(qtbot, TileMap(), 300, 300)
    values = np.ones((4, 3, 3)) * np.array([1, -1, 0, 0.5])[:, None, None]
    tiles.show_tiles(values, "Filters", "Filter {}".format, "Weight")
    assert drawn_at(tiles, 1.5, 1.5, "positive") and drawn_at(tiles, 4.5, 1.5, "negative")
    assert tiles.text_at(tiles.pixel_of(4.5, 4.5)) == "Filter 3\nWeight: 0.5"


def test_wires_show_sign_and_strength(qtbot):
    diagram = on_screen(qtbot, NeuronDiagram())
    diagram.show_layers([np.array([[2.0], [-2.0], [0.4]])], [["a", "b", "c"], ["out"]])
    (inputs, outputs), _ = diagram.centres()
    middles = (3 * inputs + outputs) / 4
    across = [pixels(diagram)[int(y) - 6 : int(y) + 7, int(x)] for x, y in middles]
    assert like(across[0], "positive").any() and like(across[1], "negative").any()
    inked = [(~like(strip, "surface", 8)).sum() for strip in across]
    assert inked[0] > inked[2] > 0
    assert diagram.text_at(QPointF(*middles[1])) == "b inhibits out\nWeight: −2"


def test_a_long_axis_label_wraps_and_is_not_cut(plot, tmp_path):
    across = "The fare that each passenger paid, in pounds, for the crossing from Southampton"
    up = "Probability that Survived is the answer “yes”"
    plot.draw([Line([0, 1], [0, 1])], across, up)
    plot.save(tmp_path / "plot.svg")
    texts = [each.text or "" for each in ElementTree.parse(tmp_path / "plot.svg").iter()]
    written = " ".join(" ".join(texts).split())
    assert across in written and up in written
