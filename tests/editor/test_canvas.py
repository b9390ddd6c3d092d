"""The canvas under the pointer."""

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QImage, QWheelEvent
from PySide6.QtWidgets import QApplication

from layerloom.gui.editor.layer_list import LAYERS_TYPE
from layerloom.gui.theme import DARK, LIGHT, theme
from layerloom.layers import Add, Conv2D, Dense, Dropout, Flatten
from layerloom.network.layout import is_tidy
from layerloom.network.wiring import Port
from tests.editor.desk import NO_KEYS, dataset, trunk, wiring

SHIFT = Qt.KeyboardModifier.ShiftModifier


def pixels_like(desk, colour, around, radius):
    """How many drawn pixels near a point of the scene have about this colour."""
    centre = desk.canvas.mapFromScene(around)
    image = desk.canvas.viewport().grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    image = image.copy(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4).astype(int)
    return int((np.abs(pixels - QColor(colour).getRgb()).max(axis=1) < 40).sum())


def test_two_dense_layers_are_dropped_wired_and_resized(desk, document):
    assert desk.canvas.empty.isVisible()
    desk.drop("Dense", desk.blank(0.5, 0.5))
    assert not desk.canvas.empty.isVisible()
    assert trunk(document.network) == ["input", "dense_1", "output"]
    desk.drop("Dense", desk.blank())
    assert "Drag a wire" in desk.face("dense_2").fault
    desk.drag(desk.way_out("dense_1"), desk.way_in("dense_2"))
    assert "leads nowhere" in desk.face("dense_2").hint
    assert desk.editor.total.text() == "dense_2 leads nowhere, so it is not trained"
    assert not desk.canvas.callout.isVisible()
    desk.drag(desk.way_out("dense_2"), desk.centre("output"))
    assert not desk.face("dense_2").hint
    assert trunk(document.network) == ["input", "dense_1", "dense_2", "output"]
    desk.double_click(desk.centre("dense_1"))
    desk.type("10\n")
    assert (desk.face("dense_1").shape, desk.face("dense_1").weights) == ("10", 50)
    assert desk.face("dense_2").weights == 10 * 32 + 32
    assert desk.scene.wires[Port(desk.node("dense_2").id, 0)].label.text() == "10"
    finished = document.network
    for _ in range(5):
        document.undo()
    assert not desk.scene.items()
    for _ in range(5):
        document.redo()
    assert document.network == finished


def test_the_first_layer_brings_ends_that_suit_it_or_the_data(desk, document):
    desk.drop("Conv2D", desk.blank())
    assert desk.face("input").shape == "28×28×1"
    document.undo()
    document.set_dataset(dataset(shape=(7,), classes=5))
    desk.drop("Dense", desk.blank())
    assert (desk.face("input").shape, desk.face("output").shape) == ("7", "5")


def test_a_layer_dropped_on_a_wire_goes_into_it_and_the_layout_stays_tidy(desk, document):
    desk.load(Dense(), Dense())
    desk.drop("Dropout", desk.on_wire("dense_2") + QPointF(0, 15))
    assert trunk(document.network) == ["input", "dense_1", "dropout_1", "dense_2", "output"]
    assert is_tidy(document.network)


def test_inserting_into_a_layout_of_ones_own_only_makes_room(desk):
    desk.load(Dense(), Dense())
    desk.drag(desk.centre("input"), desk.centre("input") + QPointF(0, 80))
    before = {name: desk.node(name) for name in ("input", "dense_1")}
    desk.drop("Dropout", desk.on_wire("dense_2"))
    assert before == {name: desk.node(name) for name in before}
    lefts = [desk.node(name).x for name in ("dense_1", "dropout_1", "dense_2", "output")]
    assert np.diff(lefts).min() >= 172


def test_a_loose_node_dragged_onto_a_wire_goes_into_it(desk, document):
    desk.load(Dense())
    desk.drop("Dropout", desk.blank())
    node = desk.canvas.drawing.nodes[document.selection[0]]
    desk.hold(desk.centre("dropout_1"), desk.on_wire("output"))
    assert node.opacity() < 0.5  # The lit wire shows through.
    desk.press("Esc")
    desk.drag(desk.centre("dropout_1"), desk.on_wire("output"))
    assert node.opacity() == 1
    assert trunk(document.network) == ["input", "dense_1", "dropout_1", "output"]


def test_files_and_damaged_drags_are_not_taken(desk, document):
    file, damaged = QMimeData(), QMimeData()
    file.setUrls([QUrl.fromLocalFile("table.csv")])
    damaged.setData(LAYERS_TYPE, b"\xff")
    assert not desk.drop_data(file, desk.blank())
    assert not desk.drop_data(damaged, desk.blank())
    assert not document.undo_label


def test_a_drag_is_one_edit_and_escape_cancels_it(desk, document):
    desk.load(Dense())
    start, network = desk.centre("dense_1"), document.network
    desk.hold(start, start + QPointF(40, 60))
    assert desk.centre("dense_1") == start + QPointF(40, 60)
    desk.press("Esc")
    assert desk.centre("dense_1") == start
    assert document.network is network
    desk.drag(start, start + QPointF(40, 60))
    document.undo()
    assert (document.network, document.undo_label) == (network, "")


def test_an_undo_in_the_middle_of_a_drag_ends_the_drag(desk, document):
    desk.load(Dense())
    desk.drop("Dropout", desk.on_wire("output"))
    desk.hold(desk.way_in("dropout_1"), desk.blank())
    document.undo()
    desk.mouse("MouseButtonRelease", desk.blank())
    assert trunk(document.network) == ["input", "dense_1", "output"]
    assert all(wire.isVisible() for wire in desk.scene.wires.values())


def test_rubber_band_and_shift_click_select_and_the_selection_moves_together(desk):
    desk.load(Dense(), Dropout())
    desk.drag(desk.centre("dense_1") - QPointF(0, 50), desk.centre("dropout_1"))
    assert desk.selected() == ["dense_1", "dropout_1"]
    desk.click(desk.centre("output"), SHIFT)
    desk.click(desk.centre("dense_1"), SHIFT)
    assert desk.selected() == ["dropout_1", "output"]
    desk.drag(desk.centre("output"), desk.centre("output") + QPointF(0, 40))
    assert [node.y for node in desk.bench.level.nodes] == [0, 0, 40, 40]
    desk.click(desk.blank(0.1))
    assert desk.selected() == []


@pytest.mark.parametrize("number", [0, 1])
def test_one_of_two_wires_into_an_add_is_deleted_and_exactly_that_one_returns(desk, number):
    desk.load(Dense(), Add())
    desk.click(desk.on_wire("add_1", number, 0.65))
    desk.press("Del")
    assert wiring(desk.document.network)["add_1"] == [[None, "dense_1"], ["dense_1", None]][number]
    remaining = set(desk.scene.wires)
    desk.document.undo()
    assert wiring(desk.document.network)["add_1"] == ["dense_1", "dense_1"]
    assert set(desk.scene.wires) - remaining == {Port(desk.node("add_1").id, number)}


def test_either_end_of_a_wire_can_be_moved_or_pulled_off(desk, document):
    desk.load(Dense(), Dense())
    desk.drag(desk.way_in("dense_1"), desk.way_in("dense_2"))
    assert wiring(document.network)["dense_1"] == [None]
    assert trunk(document.network) == ["input", "dense_2", "output"]
    document.undo()
    desk.drag(desk.on_wire("output", share=0.35), desk.way_out("dense_1"))
    assert trunk(document.network) == ["input", "dense_1", "output"]
    desk.drag(desk.way_in("output"), desk.blank())
    assert wiring(document.network)["output"] == [None]


def test_only_valid_ports_are_lit_and_a_loop_is_not_made(desk, document):
    desk.load(Conv2D(), Flatten(), Dense(), shape=(6, 6, 1))
    desk.hold(desk.way_out("conv2d_1"), desk.blank())
    assert pixels_like(desk, LIGHT.accent, desk.way_in("dense_1"), 10) > 10
    assert pixels_like(desk, LIGHT.warning, desk.way_in("output"), 10) > 10  # It needs a Flatten.
    assert pixels_like(desk, LIGHT.accent, desk.way_in("conv2d_1"), 10) == 0
    desk.press("Esc")
    desk.drag(desk.way_out("dense_1"), desk.way_in("conv2d_1"))
    assert not document.undo_label
    assert not desk.canvas.finder.isVisible()


def test_a_wire_let_go_on_the_sheet_asks_what_to_join_it_to(desk, document):
    desk.load(Dense())
    desk.drag(desk.way_out("input"), desk.blank())
    desk.type("tanh\n")
    assert wiring(document.network)["activation_1"] == ["input"]
    assert desk.node("activation_1").layer.function == "tanh"


def test_a_fault_shows_on_its_node_and_one_click_repairs_it(desk, document):
    desk.load(Conv2D(), shape=(6, 6, 1))
    callout = desk.canvas.callout
    assert pixels_like(desk, LIGHT.fault, desk.centre("output"), 66) > 100
    assert pixels_like(desk, LIGHT.fault, desk.centre("conv2d_1"), 66) == 0
    assert callout.isVisible()
    assert desk.canvas.rect().contains(callout.geometry())
    assert "flat list" in callout.message.text()
    callout.repair.click()
    assert trunk(document.network) == ["input", "conv2d_1", "flatten_1", "output"]
    assert not callout.isVisible()


def test_a_hint_marks_its_node_and_the_block_around_it(desk, document):
    desk.load(Dense(), Dense())
    document.set_hints({desk.node("dense_2").id: "Half of its <b>units</b> are dead."})
    assert pixels_like(desk, LIGHT.warning, desk.centre("dense_2"), 66) > 50
    assert desk.canvas.callout.message.text() == "Half of its <b>units</b> are dead."
    desk.canvas.callout.dismiss.click()
    assert not desk.canvas.callout.isVisible()
    desk.select("dense_2")
    assert "dead" in desk.inspector.panel.notice.text()
    desk.press("Ctrl+G")
    assert desk.face("block_1").hint.startswith("Inside, at dense_2")
    document.set_hints({})
    assert not desk.face("block_1").hint


@pytest.mark.parametrize("colours", [LIGHT, DARK])
def test_nodes_and_wires_are_drawn_in_the_theme(desk, colours):
    desk.load(Dense())
    desk.canvas.grab()
    theme.use(colours)
    assert 30 < pixels_like(desk, colours.text, desk.centre("dense_1"), 26) < 900
    assert pixels_like(desk, colours.canvas, desk.blank(), 5) > 95
    assert pixels_like(desk, colours.canvas, desk.on_wire("output"), 4) < 58


def test_the_wheel_zooms_about_the_pointer_and_a_new_network_is_fitted(desk):
    desk.load(Dense())
    canvas, position = desk.canvas, QPointF(200, 100)
    pinned = canvas.to_scene(position)
    wheel = QWheelEvent(
        position, position, QPoint(), QPoint(0, 480), Qt.MouseButton.NoButton, NO_KEYS,
        Qt.ScrollPhase.NoScrollPhase, False,
    )  # fmt: skip
    QApplication.sendEvent(canvas.viewport(), wheel)
    assert canvas.zoom > 1.5
    assert (canvas.to_scene(position) - pinned).manhattanLength() < 2
    desk.mouse("MouseButtonPress", pinned, button=Qt.MouseButton.MiddleButton)
    desk.mouse("MouseMove", pinned + QPointF(50, 0), button=Qt.MouseButton.MiddleButton)
    assert canvas.to_scene(position).x() == pytest.approx(pinned.x() - 50, abs=2)
    desk.load(*[Dense()] * 8)
    assert canvas.zoom > 0.9
    assert canvas.visible_area().contains(desk.scene.itemsBoundingRect())


def test_a_hidden_editor_does_nothing_until_it_is_shown(desk):
    desk.hide()
    desk.load(Dense())
    assert not desk.scene.nodes
    assert not any(action.isEnabled() for action in desk.editor.edit_actions)
    desk.show()
    assert len(desk.scene.nodes) == 3
    assert desk.editor.commands.by_name["tidy"].isEnabled()


def test_the_bubble_makes_way_for_a_dragged_layer(desk):
    desk.load(Conv2D(), shape=(8, 8, 1))
    callout, data = desk.canvas.callout, QMimeData()
    assert callout.isVisible() and callout.acceptDrops()
    data.setData(LAYERS_TYPE, b"{}")
    given = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, NO_KEYS)
    QApplication.sendEvent(callout, QDragEnterEvent(QPointF(20, 20), *given))
    assert not callout.isVisible()
