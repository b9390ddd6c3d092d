import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QScrollArea

from layerloom.data.load import load
from layerloom.data.recipe import Recipe
from layerloom.gui.lessons.page import LESSONS, LearnPage
from layerloom.gui.theme import theme
from layerloom.layers import LayerNorm
from layerloom.lessons.backpropagation import Place
from layerloom.network.build import Built
from layerloom.project.model import Design
from layerloom.project.runs import train
from layerloom.training.defaults import suggest


@pytest.fixture
def page(qtbot, document):
    page = LearnPage(document)
    qtbot.addWidget(page)
    page.resize(1280, 620)
    page.show()
    return page


@pytest.fixture
def wait(qtbot, document):
    return lambda: qtbot.waitUntil(lambda: not document.jobs.running, timeout=120_000)


@pytest.fixture
def fruit(tmp_path, document):
    """A table of the user's own, whose class depends on its first column alone."""
    random = np.random.default_rng(0)
    rows = [
        f"{random.normal(size):.2f},{random.normal():.2f},{name}"
        for size, name in [(5, "plum"), (20, "melon")] * 40
    ]
    path = tmp_path / "fruit.csv"
    path.write_text("\n".join(["<b>girth</b>,shine,fruit", *rows]))
    dataset = load(Recipe(path=str(path), targets=("fruit",)), lambda *_: None)
    network, settings = suggest(dataset)
    settings = settings.changed(epochs=10)
    document.reset(Design(network=network, settings=settings, recipe=dataset.recipe))
    document.set_dataset(dataset)
    return dataset


def play_out(part):
    part.player.step()
    while not part.player.ended:
        part.player.step()


def click(qtbot, plot, x, y):
    qtbot.mouseClick(plot.viewport(), Qt.LeftButton, pos=plot.pixel_of(x, y).toPoint())


def pixels_in(widget, name):
    image = widget.grab().toImage().convertToFormat(QImage.Format_RGB32)
    wanted = QColor(getattr(theme.colours, name)).rgb()
    return int((np.frombuffer(image.constBits(), np.uint32) == wanted).sum())


def test_every_part_says_something_and_fits_a_small_screen(page, wait):
    scroller = page.findChild(QScrollArea)
    for lesson, parts in enumerate(LESSONS.values()):
        for number in range(len(parts)):
            part = page.open(lesson, number)
            wait()
            assert part.isVisible()
            assert part.result.text().endswith(".")
            assert scroller.widget().size() == scroller.viewport().size()


def test_the_neuron_changes_its_mind(page, qtbot):
    part = page.open(0)
    assert part.result.text().endswith("= 1. That is not over 1.5, so take the bus.")
    green = pixels_in(part.days, "good")
    part.weights[2].set(-1)
    assert part.result.text().endswith("= 2. That is over 1.5, so walk.")
    assert pixels_in(part.days, "good") > green > 0
    click(qtbot, part.days, 0, 2)
    assert part.inputs.tolist() == [0, 1, 0]


def test_slopes_vanish(page):
    part = page.open(0, 1)
    part.threshold.set(1)
    assert "the output is 0.5 and the slope is 0.25" in part.result.text()
    part.threshold.set(-5)
    assert "vanished" in part.result.text()
    part.activation.set("ReLU")
    assert "the output is 6 and the slope is 1." in part.result.text()


def test_the_perceptron_learns_and_or_but_not_xor(page):
    part = page.open(1)
    for _ in range(4):
        part.player.step_button.click()
    assert [row[2] for row in part.sheet.rows] == ["0", "0", "1", "0.5", "0.5", "0.5"]
    for gate, verdict in (("AND", "learned AND"), ("OR", "learned OR"), ("XOR", "for ever")):
        part.gate.set(gate)
        play_out(part)
        assert verdict in part.result.text()


def test_playing_moves_on_and_stops_when_the_lesson_is_left(page, qtbot):
    part = page.open(1)
    part.player.timer.setInterval(1)
    part.player.play_button.click()
    qtbot.waitUntil(lambda: len(part.learner.moves) > 1)
    page.open(0)
    assert not part.player.timer.isActive()


@pytest.mark.parametrize(("units", "solved"), [(2, True), (1, False)])
def test_a_hidden_layer_solves_xor(page, wait, units, solved):
    part = page.open(1, 1)
    part.units.set(units)
    wait()
    part.practice.train(part.settings.epochs - 2)
    play_out(part)
    assert ("4 of the 4 points right" in part.result.text()) == solved


def test_the_rule_follows_the_loaded_table(page, wait, document, fruit):
    part = page.open(1, 2)
    wait()
    assert part.outcome.inputs == ["<b>girth</b>", "shine"]
    assert part.outcome.mistakes[-1] == 0
    assert part.outcome.units == ["plum"]
    assert part.source.text().endswith("It predicts fruit.")
    assert part.weights.values[0, 0] < 0
    document.set_dataset(None)
    wait()
    assert part.outcome.units == ["setosa", "versicolor", "virginica"]
    assert part.outcome.accuracies[-1] > 0.7


@pytest.mark.parametrize("number", [0, 1])
def test_descent_at_three_rates(page, number):
    part = page.open(2, number)
    assert part.path[0, 0] == 5
    assert pixels_in(part.landscape, "accent") > 20
    for rate, verdict in (
        ("Too small", "slow"),
        ("Good", "the bottom:"),
        ("Too large", "overshoots"),
    ):
        part.presets.set(rate)
        play_out(part)
        assert verdict in part.result.text()


def test_backpropagation_to_a_clicked_weight_and_its_update(page, qtbot, wait):
    part = page.open(3)
    wire = next(wire for wire in part.diagram.wires if wire.key == Place(0, 3, 2))
    qtbot.mouseClick(part.diagram, Qt.LeftButton, pos=part.diagram.line_of(wire).center().toPoint())
    assert "from petal width to unit 3" in part.result.text()
    while part.next.isEnabled():
        part.next.click()
    wait()
    nudged, trainers, chain_rule = (float(row[2].replace("−", "-")) for row in part.sheet.rows[2:])
    assert nudged == chain_rule == pytest.approx(trainers, rel=1e-3)
    assert chain_rule != 0
    part.update_one.click()
    part.update_all.click()
    assert part.losses[0] > part.losses[1] > part.losses[2]
    assert "The loss falls" in part.result.text()


def test_backpropagation_uses_the_users_row_and_trained_weights(page, document, fruit):
    part, run = page.open(3), train(document.design, fruit)
    assert "untrained" in part.note.text()
    document.show(run)
    part.row.setValue(7)
    expected = run.model.forward(fruit.samples.inputs(np.array([6])))[0]
    np.testing.assert_allclose(part.trace.h[-1], expected, atol=1e-5)
    girth = fruit.cells(np.array([6]))["<b>girth</b>"][0]
    assert part.sheet.rows[0][:2] == ("<b>girth</b>", f"{float(girth):g} →")
    assert part.source.value in ("<b>girth</b>", "shine")  # Not one of their bins.
    part.source.set("bias")
    part.unit.set("unit 20")
    assert "the bias of unit 20" in part.result.text()
    assert part.source.box.itemText(0) == "<b>girth</b>"

    nodes = list(document.network.nodes)
    nodes[2] = nodes[2].changed(layer=LayerNorm())
    document.edit_network(document.network.changed(nodes=tuple(nodes)), "Normalise")
    assert "not a plain dense layer" in part.note.text()
    assert part.example.input_names[0] == "sepal length"


def test_the_example_keeps_its_place_when_the_project_changes(page, document, fruit):
    part = page.open(3)
    part.whose.set("Example")
    part.next.click()
    part.update_all.click()
    document.set_dataset(None)
    assert (part.position, len(part.losses)) == (1, 2)
    assert "Load data" in part.note.text()


def test_numbered_classes_are_named_after_their_column(page, wait, document, tmp_path):
    rows = [f"{n % 7}.5,{n * 37 % 101},{int(n % 7 > 3)}" for n in range(60)]
    (tmp_path / "d.csv").write_text("\n".join(["size,mass,ripe", *rows]))
    dataset = load(Recipe(path=str(tmp_path / "d.csv"), targets=("ripe",)), lambda *_: None)
    document.reset(Design(network=suggest(dataset)[0], recipe=dataset.recipe))
    document.set_dataset(dataset)
    assert page.open(3).example.output_names == ["ripe = 0", "ripe = 1"]
    part = page.open(1, 2)
    wait()
    assert part.outcome.units == ["ripe = 1"]


def test_the_filter_slides_and_can_be_edited(page, qtbot, wait):
    part = page.open(4)
    wait()
    part.pictures_on_offer.set("Blank")
    click(qtbot, part.grids[0], 2, 1)
    part.cells[5].setValue(7)
    part.player.reset()
    assert part.sum_sheet.rows[-1][2] == "7"
    assert np.isfinite(part.grids[1].values).sum() == 1
    play_out(part)
    assert part.grids[1].values[0].tolist() == [7, 0, -1, 0, 0, 0, 0, 0]
    assert part.grids[2].values.min() == 0
    assert part.grids[3].values[0].tolist() == [7, 0, 0, 0]


@pytest.mark.parametrize("kind", ["Ordinary", "Normalised"])
def test_radial_basis_units_learn_the_moons(page, wait, kind):
    part = page.open(5)
    part.kind.set(kind)
    wait()
    assert np.allclose(part.practice.hidden.sum(axis=-1), 1, atol=1e-4) == (kind == "Normalised")
    centres = part.practice.weight("centres")
    part.practice.train(part.settings.epochs - 2)
    play_out(part)
    assert part.practice.right >= 294
    assert not np.allclose(part.practice.weight("centres"), centres)


def test_the_cell_fires_at_the_formulas_rate_until_inhibited(page):
    part = page.open(6)
    part.arrival.set("Steady")
    assert "fired 30.9 times a second" in part.result.text()
    assert "the formula gives 30.9" in part.result.text()
    assert len(part.recording.spike_times) in (7, 8)
    part.inhibition.set(600)
    assert "fired 0 times" in part.result.text()


def test_the_converter_goes_wrong_without_a_reset(page, wait):
    part = page.open(7)
    play_out(part)
    assert "1011, which is 11. It gets 16 of the 16" in part.result.text()
    part.resets.click()
    wait()
    assert "16 of the 16" not in part.result.text()
    assert pixels_in(part.staircase, "fault") > 0


def test_the_other_two_circuits_settle(page):
    part = page.open(7, 1)
    part.present.set("F")
    assert "finds B + C + E + F, which is right" in part.result.text()
    part = page.open(7, 2)
    part.bread.set(1)
    assert "3.0 trays of bread and 5.0 of cakes" in part.result.text()


@pytest.mark.parametrize("where", [(1, 1), (3, 0), (4, 0), (5, 0)])
def test_a_lessons_network_opens_in_the_editor_trains_and_undoes(page, qtbot, document, where):
    before = document.design
    with qtbot.waitSignal(document.page_wanted) as wanted:
        page.open(*where).open_button.click()
    assert wanted.args == ["network"]
    dataset = load(document.design.recipe, lambda *_: None)
    document.set_dataset(dataset)
    assert not Built(document.network).problem
    settings = document.design.settings.changed(epochs=3)
    losses = train(document.design.changed(settings=settings), dataset).snapshot.history.column(
        "loss"
    )
    assert losses[-1] < losses[0]
    document.undo()
    assert document.design == before
