"""The keyboard, the clipboard, blocks, the palette and the inspector."""

import random
from contextlib import suppress
from typing import Literal

import pytest
from pydantic import Field
from PySide6.QtCore import QPointF
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QWidget

from layerloom.gui.document import Document
from layerloom.gui.editor import commands
from layerloom.layers import LAYERS, Dense, Dropout, Layer
from layerloom.network import blocks, library
from layerloom.network.model import Block, BlockInput, BlockOutput
from layerloom.network.sketch import chain
from layerloom.project.file import open_project, save_project
from layerloom.project.model import Design, Project
from tests.editor.desk import Desk, dataset, trunk, wiring
from tests.networks import random_network


def offered(desk):
    return [entry.title for entry in desk.layers.rows.entries if entry]


def test_a_network_with_a_skip_is_built_from_the_keyboard_alone(desk, document):
    desk.type("dense\ndense\nadd\n")
    assert trunk(document.network) == ["input", "dense_1", "dense_2", "add_1", "output"]
    second = desk.inspector.panel.sources[1]
    second.setFocus()
    desk.press("Down", "Down")
    assert wiring(document.network)["add_1"] == ["dense_2", "dense_1"]
    assert not document.built.problem
    desk.press("Esc", "Left", "Shift+Left")
    assert desk.selected() == ["dense_2", "dense_1"]
    desk.press("Ctrl+Down", "Ctrl+Down")
    assert desk.node("dense_1").y == 24
    document.undo()
    assert desk.node("dense_1").y == 0
    desk.press("Right", "F2")
    desk.type("middle\n")
    assert desk.face("middle").caption.startswith("Dense")


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("po", "Max pool 2D"),
        ("maxp", "Max pool 2D"),
        ("fully", "Dense"),
        ("RELU", "Activation: ReLU"),
    ],
)
def test_the_palette_is_searched_by_name_and_by_meaning(desk, query, first):
    desk.press("Ctrl+F")
    desk.type(query)
    assert offered(desk)[0] == first


def test_a_search_that_finds_nothing_says_so_and_adds_nothing(desk, document):
    desk.type("zz(\n")
    assert desk.canvas.finder.layers.nothing.isVisible()
    desk.press("Backspace", "Esc")
    assert desk.canvas.hasFocus()
    assert not document.undo_label


def test_deleting_heals_the_chain_and_spares_the_ends_of_loaded_data(desk, document):
    desk.load(Dense(), Dropout(), Dense())
    desk.select("dense_1", "dropout_1", "input")
    desk.press("Del")
    assert trunk(document.network) == ["input", "dense_2", "output"]
    desk.press("Ctrl+A", "Del")
    assert not document.network.nodes
    document.undo()
    document.set_dataset(dataset())
    desk.press("Ctrl+A", "Del", "Ctrl+A", "Ctrl+X")
    assert trunk(document.network) == ["input", "output"]
    desk.select("output")
    fields = desk.inspector.panel.form.fields
    assert [name for name in fields if not fields[name].isEnabled()] == ["task", "shape"]


def test_layers_are_duplicated_and_pasted_into_a_wire_and_another_window(desk, document, qtbot):
    desk.load(Dense(units=7), Dropout())
    desk.select("dense_1", "dropout_1")
    desk.press("Ctrl+C", "Ctrl+D")
    assert wiring(document.network)["dropout_2"] == ["dense_2"]
    document.undo()
    desk.click(desk.on_wire("output"))
    desk.press("Ctrl+V")
    assert trunk(document.network)[1:-1] == ["dense_1", "dropout_1", "dense_2", "dropout_2"]
    other = Desk(Document())
    qtbot.addWidget(other)
    other.press("Ctrl+V")
    assert trunk(other.document.network) == ["input", "dense_1", "dropout_1", "output"]
    assert other.node("dense_1").layer.units == 7
    QGuiApplication.clipboard().setText("a shopping list")
    other.press("Ctrl+V")
    assert "no layers to paste" in other.refusals[0]


def test_blocks_nest_repeat_and_open_through_the_breadcrumb(desk, document):
    desk.load(Dense(units=4), Dropout())
    desk.select("dense_1", "dropout_1")
    desk.press("Ctrl+G")
    desk.inspector.panel.form.fields["repeat"].setValue(3)
    assert desk.face("block_1").weights == 3 * 20
    for _ in range(5):
        desk.press("Return", "Ctrl+A", "Ctrl+G")
    desk.double_click(desk.centre("block_1"))
    assert len(desk.bench.path) == 6
    desk.drop("Layer norm", desk.on_wire("block_output"))
    crumbs = desk.editor.breadcrumb.crumbs
    crumbs[2].click()
    assert (len(desk.bench.path), desk.selected()) == (5, ["block_1"])
    crumbs[0].click()
    assert desk.face("block_1").weights == 3 * 28
    document.select((next(n.id for _, n in blocks.walk(document.network) if n.name == "dense_1"),))
    assert (len(desk.bench.path), desk.selected()) == (6, ["dense_1"])
    while document.undo_label:
        document.undo()
    assert desk.bench.path == ()
    assert len(desk.scene.nodes) == 4


def test_the_deepest_nest_of_blocks_can_still_be_saved(desk, document, tmp_path):
    desk.load(Dense())
    desk.select("dense_1")
    desk.press(*["Ctrl+G"] * blocks.DEEPEST)
    assert not desk.refusals
    desk.press("Ctrl+G")
    assert "deep at most" in desk.refusals[0]
    save_project(Project(document.design), tmp_path / "deep.loom")
    assert open_project(tmp_path / "deep.loom").design == document.design


def test_a_kept_block_is_offered_in_other_projects_until_it_is_removed(desk, document, monkeypatch):
    desk.load(Dense(units=4), Dropout())
    desk.press("Ctrl+A", "Ctrl+G", "F2")
    desk.type("my unit\n")
    desk.editor.commands.by_name["keep"].trigger()
    document.reset(Design())
    desk.drop("my unit", desk.blank())
    desk.drop("my unit", desk.on_wire("output"))
    assert trunk(document.network) == ["input", "my unit", "my unit_2", "output"]
    assert len({node.id for _, node in blocks.walk(document.network)}) == 4 + 2 * 4
    desk.press("Ctrl+Shift+G")
    assert trunk(document.network) == ["input", "my unit", "dense_1", "dropout_1", "output"]
    monkeypatch.setattr(desk.layers, "_confirm", lambda name: True)
    desk.layers.rows.setCurrentRow(desk.layers.rows.count() - 1)
    desk.layers.forget.trigger()
    assert "my unit" not in offered(desk)
    assert not library.kept_blocks()


def test_templates_suit_the_data_and_undo_in_one_step(desk, document):
    document.set_dataset(dataset(shape=(12, 12, 1)))
    actions = {action.text(): action for action in desk.layers.template_menu.actions()}
    assert "CNN (suggested)" in actions
    assert "GPT" not in actions
    before = document.design
    actions["ResNet"].trigger()
    assert not document.built.problem
    assert document.design.settings != before.settings
    document.undo()
    assert document.design == before
    desk.canvas.empty.offer.click()
    assert desk.face("conv2d_1").shape == "12×12×32"


@pytest.mark.parametrize("name", ["", "a.b", "dense_2", "x" * 81])
def test_a_bad_name_is_explained_and_not_taken(desk, document, name):
    desk.load(Dense(), Dense())
    desk.select("dense_1")
    desk.press("F2", "Backspace")
    desk.type(f"{name}\n")
    assert "name" in desk.inspector.panel.notice.text()
    assert desk.inspector.panel.name.text() == "dense_1"
    assert not document.undo_label


def test_a_value_still_being_typed_goes_to_its_own_layer(desk):
    desk.load(Dense(), Dense())
    desk.double_click(desk.centre("dense_1"))
    desk.type("5")
    desk.click(desk.centre("dense_2"))
    assert (desk.node("dense_1").layer.units, desk.node("dense_2").layer.units) == (5, 32)


def test_every_layer_has_help_and_named_controls(desk):
    for title in offered(desk):
        desk.load(Dense())
        desk.drop(title, desk.on_wire("output"))
        assert desk.inspector.panel.help.text()
        assert desk.inspector.panel.formula.text()
        for control in desk.findChildren(QWidget):
            kinds = QAbstractButton | QAbstractItemView | QComboBox | QLineEdit
            if isinstance(control, kinds) and control.isVisible():
                text = control.text() if isinstance(control, QAbstractButton) else ""
                assert text or control.accessibleName() or control.parent().accessibleName()


def test_a_toy_layer_reaches_the_palette_the_inspector_and_the_file(qtbot, document, tmp_path):
    class Widen(Layer):
        """Makes the last side a few times as long."""

        title = "Widen"
        family = "Toys"

        times: int = Field(2, ge=1, le=9, description="How many times as long.")
        bend: Literal["tanh", "relu"] = "tanh"

        def build(self, scope, *inputs):
            wide = scope.affine(inputs[0], self.times * inputs[0].shape[-1], "he")
            return scope.activate(wide, self.bend)

    try:
        desk = Desk(document)
        qtbot.addWidget(desk)
        desk.drop("Widen", desk.blank())
        desk.press("Return")
        desk.type("5\n")
        desk.inspector.panel.form.fields["bend"].setCurrentText("ReLU")
        assert desk.face("widen_1").shape == "20"
        save_project(Project(document.design), tmp_path / "toy.loom")
        saved = open_project(tmp_path / "toy.loom").design.network
        assert saved.find(Widen).layer == Widen(times=5, bend="relu")
    finally:
        del LAYERS["Widen"]


@pytest.mark.parametrize("seed", range(4))
def test_a_random_walk_keeps_the_canvas_true_and_undoes_to_the_start(
    desk, document, seed, steps=120
):
    choose, start = random.Random(seed), random_network(seed)
    desk.open(start)
    QGuiApplication.clipboard().clear()
    keys = ["Del", "Ctrl+C", "Ctrl+X", "Ctrl+V", "Ctrl+D", "Ctrl+G", "Ctrl+G", "Ctrl+Shift+G"]
    keys += ["Return", "Esc", "Shift+Right", "Left", "Up", "F8", "Ctrl+Shift+L", "Ctrl+Up"]

    def somewhere():
        spots = [desk.blank(choose.random(), choose.random())]
        for name in wiring(desk.bench.level):
            spots += [desk.centre(name), desk.way_out(name), desk.way_out(name) + QPointF(22, 0)]
            with suppress(ZeroDivisionError):
                spots.append(desk.way_in(name))
        return choose.choice(spots)

    moves = [
        lambda: desk.press(choose.choice(keys), choose.choice(keys[:-7])),
        lambda: desk.press(choose.choice(keys)),
        lambda: desk.click(somewhere()),
        lambda: desk.drag(somewhere(), somewhere()),
        lambda: desk.drop(choose.choice(offered(desk)), somewhere()),
        lambda: desk.type(choose.choice(["dense\n", "add\n", "pool\n"])),
        lambda: commands.open_block(desk.bench),
        lambda: choose.choice([document.undo, document.redo])(),
    ]
    for _ in range(steps):
        desk.canvas.setFocus()
        choose.choice(moves)()
        level = desk.bench.level
        assert desk.scene.places == {node.id: (node.x, node.y) for node in level.nodes}
        assert len(desk.scene.items()) == len(level.nodes) + 2 * len(desk.scene.wires)
        assert "loop" not in document.built.problem
        everyone = [node.id for _, node in blocks.walk(document.network)]
        assert len(everyone) == len(set(everyone))
    while document.undo_label:
        document.undo()
    assert document.network == start


def test_a_node_in_a_repeated_block_shows_one_copys_weights(desk, document):
    inner = Block(network=chain([BlockInput(), Dense(units=4), BlockOutput()]), repeat=2)
    outer = Block(network=chain([BlockInput(), inner, BlockOutput()]), repeat=3)
    desk.load(Dense(units=4), outer)
    counts = {each.name: each.weight_count for each in document.built.reports.values()}
    assert (counts["block_1"], counts["block_1.1.block_1"]) == (120, 40)
    innermost = (node for path, node in blocks.walk(document.network) if len(path) == 2)
    dense = next(node for node in innermost if isinstance(node.layer, Dense))
    document.select((dense.id,))
    assert desk.canvas.drawing.nodes[dense.id].face.weights == 20
    assert desk.inspector.panel.facts.text().endswith("20 weights, in the first of 6 copies")
