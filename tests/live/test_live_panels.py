import time
import weakref
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QWidget

from layerloom.data.load import load
from layerloom.data.recipe import Recipe
from layerloom.gui.inside.curves import CurvesPanel
from layerloom.gui.inside.pace import Pace
from layerloom.gui.inside.panel import InsidePanel
from layerloom.gui.plots.colours import Scale
from layerloom.gui.plots.plot import Plot
from layerloom.layers import (
    LSTM,
    Conv1D,
    Conv2D,
    Dense,
    Dropout,
    Embedding,
    Flatten,
    MaxPool2D,
    MultiHeadAttention,
    RadialBasis,
)
from layerloom.network.model import Block, BlockInput, BlockOutput
from layerloom.network.sketch import chain
from layerloom.progress import quietly
from tests.live.pixels import around, drawn_at, like, marks_area, on_screen, pixels
from tests.live.runs import design_for, present, sample, trained


@pytest.fixture
def inside(qtbot, document):
    return on_screen(qtbot, InsidePanel(document))


@pytest.fixture
def curves(qtbot, document):
    panel = on_screen(qtbot, CurvesPanel(document), 600)
    panel.log_scale.setChecked(False)
    return panel


def settle(qtbot, panel):
    qtbot.waitUntil(lambda: getattr(panel, "idle", panel.pace.idle), timeout=120_000)


def titles(inside):
    return [inside.tabs.tabText(index) for index in range(inside.tabs.count())]


def node(document, name):
    return next(key for key, report in document.built.reports.items() if report.name == name)


def test_curves_draw_loss_and_accuracy_on_either_scale(qtbot, document, curves):
    settle(qtbot, curves)
    assert curves.empty.isVisible()
    run = trained(sample("moons"), Dense(units=8))
    present(document, run, sample("moons"))
    column = run.snapshot.history.column
    for log in (False, True):
        curves.log_scale.setChecked(log)
        settle(qtbot, curves)
        assert curves.loss.y_axis.log == log
        assert drawn_at(curves.loss, 10, column("validation_loss")[9], 1)
        assert like(marks_area(curves.loss), 0).sum() > 30
    assert drawn_at(curves.score, 10, column("validation_score")[9], 1)
    assert curves.score.y_axis.label == "Accuracy"
    assert curves.loss.marks[-1].x == run.snapshot.best_epoch
    assert f"Epoch {run.snapshot.best_epoch} (best)" in curves.note.text()


def test_curves_overlay_compared_runs_and_notice_an_edited_network(qtbot, document, curves):
    data = sample("curve")
    first, second = trained(data, name="Linear"), trained(data, Dense(units=8), name="Bent")
    present(document, first, data)
    present(document, second, data)
    settle(qtbot, curves)
    assert curves.score.y_axis.label == "R²" and not like(marks_area(curves.loss), 2, 20).any()
    document.compare((first.id,))
    settle(qtbot, curves)
    assert drawn_at(curves.loss, 15, first.snapshot.history.column("validation_loss")[14], 2)
    assert "Linear" in [key.name for key in curves.loss.frame.keys]
    moved = [each.changed(x=50.0, name=f"new {each.name}") for each in document.network.nodes]
    document.edit_network(document.network.changed(nodes=tuple(moved)), "Move")
    settle(qtbot, curves)
    assert "different network" not in curves.note.text()
    document.edit_network(design_for(data, Dense(units=9)).network, "Edit")
    settle(qtbot, curves)
    assert "different network" in curves.note.text()


def test_a_runaway_batch_does_not_flatten_the_loss(qtbot, document, curves):
    run = trained(sample("curve"), Dense(units=8))
    history = run.snapshot.history
    history = replace(history, batches=np.vstack([history.batches, [20, 1e26]]))
    present(document, replace(run, snapshot=replace(run.snapshot, history=history)), None)
    settle(qtbot, curves)
    assert curves.loss.frame.y_span[1] < 10
    assert drawn_at(curves.loss, 10, history.column("validation_loss")[9], 1)


REPEATED = Block(network=chain([BlockInput(), Dense(units=4), BlockOutput()]), repeat=2)
ATTENDING = [Embedding(size=8), MultiHeadAttention(heads=2, causal=True)]
CONVOLVING = [Conv2D(filters=3), MaxPool2D(), Conv2D(filters=4), Flatten()]


@pytest.mark.parametrize(
    ("name", "recipe", "layers", "special"),
    [
        ("moons", {}, [Dense(units=4), Dropout(), REPEATED], ["Surface", "Weights", "Neurons"]),
        ("curve", {}, [RadialBasis(units=4)], ["Curve", "Weights"]),
        ("sales", {}, [Conv1D(filters=3), LSTM(units=4)], ["Forecast", "Weights"]),
        ("digits", {}, CONVOLVING, ["Weights", "Maps"]),
        ("digits", {"task": "reconstruction"}, [Flatten(), Dense()], ["Weights", "Rebuilt"]),
        ("sums", {}, ATTENDING, ["Weights", "Attention"]),
    ],
)
def test_every_view_that_is_offered_draws_and_saves(
    qtbot, document, inside, tmp_path, name, recipe, layers, special
):
    data = sample(name, **recipe)
    present(document, trained(data, *layers, epochs=2, steps_per_epoch=3), data)
    settle(qtbot, inside)
    assert inside.view.title == special[0]
    assert sorted(titles(inside)) == sorted([*special, "Drift", "Sample", "Health"])
    for title in titles(inside):
        inside.show_view(title)
        settle(qtbot, inside)
        for layer in range(max(1, inside.layer.count())):
            inside.layer.setCurrentIndex(layer)
            if inside.layer.count():
                inside.layer.activated.emit(layer)
            settle(qtbot, inside)
            assert inside.layer.currentIndex() == (layer if inside.layer.count() else -1)
            assert (np.ptp(pixels(inside.view), axis=-1) > 40).any() or title == "Rebuilt"
        for plot in inside.view.findChildren(Plot):
            if plot.isVisible() and plot.marks:
                plot.save(tmp_path / "plot.csv")
                assert (tmp_path / "plot.csv").read_text(encoding="utf-8").strip()


def test_the_surface_takes_the_colour_of_the_class_predicted_there(qtbot, document, inside):
    data = sample("circles")
    run = trained(data, Dense(units=16), epochs=40)
    present(document, run, data)
    settle(qtbot, inside)
    for x, y in ((0.0, 0.0), (1.15, 1.15)):
        (answer,) = run.model.predict({"x1": np.array([x]), "x2": np.array([y])})
        red, _, blue = np.median(around(inside.view.surface, x, y, 3), axis=(0, 1))
        assert (blue > red + 30) if answer == "A" else (red > blue + 30)
    assert len(inside.view.units.tiles) == 16


def test_categories_and_numbers_make_a_surface_too(qtbot, document, inside, tmp_path):
    rows = [
        f"{'ab'[n % 2]},{n / 7:.3f},{n % 2 * 30 + n / 7:.3f}" for n in np.arange(200) * 37 % 211
    ]
    (tmp_path / "mixed.csv").write_text("\n".join(["kind,size,price", *rows]), encoding="utf-8")
    data = load(Recipe(path=str(tmp_path / "mixed.csv"), targets=("price",)), quietly)
    present(document, trained(data, Dense(units=8)), data)
    settle(qtbot, inside)
    surface = inside.view.surface
    assert surface.x_axis.names == ("a", "b")
    cheap, dear = around(surface, -0.42, 3)[0, 0], around(surface, 1.42, 27)[0, 0]
    assert cheap[0] > cheap[2] and dear[2] > dear[0]


def test_weights_follow_the_selection_and_need_no_data(qtbot, document, inside):
    data = sample("iris")
    run = trained(data, Dense(units=5), Dropout())
    present(document, run, None)
    settle(qtbot, inside)
    assert titles(inside) == ["Weights", "Neurons", "Drift", "Health"]
    heat_map, columns = inside.view.heat_map, data.encoder.inputs.columns
    assert heat_map.y_axis.names == tuple(column.name for column in columns)
    assert heat_map.text_at(heat_map.pixel_of(2, 0)).startswith(f"{columns[0].name} → Unit 2")
    assert heat_map.table()[1][0] == data.encoder.inputs.feature_names
    assert like(marks_area(inside.view.histogram), "negative").any()
    document.select((node(document, "dropout_1"),))
    settle(qtbot, inside)
    assert inside.layer.currentText() == "output"
    assert heat_map.x_axis.names == data.encoder.target.names
    values = run.snapshot.weights["output.weight"]
    wanted = Scale.signed(values).colour(values[3, 1])
    assert like(around(heat_map, 0.6, 3), wanted, 2).all()


def test_the_last_snapshot_is_drawn_and_hidden_panels_rest(qtbot, document, inside):
    data = sample("iris")
    run = trained(data, Dense(units=5), epochs=1)
    present(document, run, data)

    def publish(level):
        weights = {name: np.full_like(v, level) for name, v in run.snapshot.weights.items()}
        document.show(replace(run, snapshot=replace(run.snapshot, weights=weights)), True)

    for level in (0.1, 0.5, -1.0):
        publish(level)
        qtbot.wait(5)
    settle(qtbot, inside)
    assert like(around(inside.view.heat_map, 2, 0), "negative", 2).all()
    inside.hide()
    with qtbot.assertNotEmitted(document.jobs.changed, wait=100):
        publish(1.0)
    inside.show()
    settle(qtbot, inside)
    assert like(around(inside.view.heat_map, 2, 0), "positive", 2).all()


def test_a_hidden_panel_lets_go_of_the_old_data(qtbot, document, inside):
    data = replace(sample("iris"))
    present(document, trained(data, Dense(units=5), epochs=1), data)
    settle(qtbot, inside)
    inside.hide()
    old = weakref.ref(data)
    del data
    document.set_dataset(None)
    qtbot.waitUntil(lambda: old() is None)


def test_findings_reach_the_canvas_and_leave_with_their_cause(qtbot, document, inside):
    data = sample("moons")
    run = trained(data, Dense(units=8, initialiser="zeros"), epochs=1)
    present(document, run, data)
    settle(qtbot, inside)
    assert list(document.hints) == [node(document, "dense_1")]
    assert (
        inside.findings.isVisible() and "dense_1: 8 of 8 units are dead" in inside.findings.text()
    )
    inside.show_view("Health")
    settle(qtbot, inside)
    assert drawn_at(inside.view.idle, 0.9, 0, "warning")
    nodes = list(document.network.nodes)
    nodes[1] = nodes[1].changed(layer=Dense(units=8))
    document.edit_network(document.network.changed(nodes=tuple(nodes)), "Cure")
    assert document.hints == {}
    document.undo()
    assert document.hints
    document.show(None)
    settle(qtbot, inside)
    assert document.hints == {} and "dead" not in inside.findings.text()


def test_before_training_the_edited_network_is_previewed(qtbot, document, inside):
    data = sample("moons")
    document.reset(design_for(data, Dense(units=3)))
    settle(qtbot, inside)
    assert inside.empty.isVisible()
    document.set_dataset(data)
    settle(qtbot, inside)
    assert len(inside.view.units.tiles) == 3 and "Untrained" in inside.findings.text()
    assert like(marks_area(inside.view.surface), 1).sum() > 500
    document.edit_network(design_for(data, Dense(units=5)).network, "Widen")
    settle(qtbot, inside)
    assert len(inside.view.units.tiles) == 5
    document.edit_network(design_for(data, Conv2D()).network, "Break")
    settle(qtbot, inside)
    assert inside.empty.isVisible() and not inside.findings.isVisible()


def test_a_costly_redraw_rests_in_training_but_not_for_the_user(qtbot, document):
    widget, draws = on_screen(qtbot, QWidget()), []
    pace = Pace(widget, document, 1e-5, lambda: draws.append(time.sleep(0.002)))
    document.training = True
    for _ in range(20):
        pace.request()
        qtbot.wait(10)
    assert 1 <= len(draws) <= 2 and not pace.idle
    pace.hurry()
    qtbot.waitUntil(lambda: pace.idle)
