"""Exporting and importing from the window."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from layerloom.data.load import load
from layerloom.data.recipe import Recipe
from layerloom.export.weights import write_arrays
from layerloom.gui.export.dialog import CHOICES, ExportDialog, starting_folder
from layerloom.gui.export.weights import import_weights
from layerloom.gui.preferences import preferences
from layerloom.gui.runs.control import TrainingControl
from layerloom.layers import Dense, Input, Output
from layerloom.network.sketch import chain
from tests.export.models import template_run
from tests.networks import random_weights


@pytest.fixture
def dialog(document, qtbot):
    document.show(template_run())
    dialog = ExportDialog(document)
    qtbot.addWidget(dialog)
    dialog.show()
    return dialog


def save_as(dialog, qtbot, path):
    qtbot.mouseClick(dialog.save_button, Qt.MouseButton.LeftButton)
    chooser = dialog.findChild(QFileDialog)
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    chooser.accept()
    assert not dialog.save_button.isEnabled()
    qtbot.waitUntil(dialog.save_button.isEnabled, timeout=60_000)


@pytest.mark.parametrize("kind", CHOICES)
def test_each_format_saves_and_says_so(dialog, qtbot, tmp_path, kind):
    dialog.choose(kind)
    save_as(dialog, qtbot, tmp_path / "birds")
    name = f"birds{CHOICES[kind].suffix}"
    assert (tmp_path / name).stat().st_size > 1000
    assert dialog.verdict.text().startswith(f"Saved {name}")
    assert ("largest difference" in dialog.verdict.text()) == CHOICES[kind].is_run
    assert ("dense_1.weight" if kind == "layer" else "birds") in dialog.lines.toPlainText()


def test_a_refusal_shows_in_the_dialog(dialog, qtbot, tmp_path):
    dialog.choose("onnx")
    save_as(dialog, qtbot, tmp_path / "birds.h5")
    assert "ends in .onnx" in dialog.verdict.text()
    assert dialog.verdict.property("role") == "fault"
    assert not list(tmp_path.iterdir())


def test_the_lines_can_be_copied(dialog):
    dialog.choose("onnx")
    dialog.copy.click()
    assert 'InferenceSession("model.onnx")' in QGuiApplication.clipboard().text()


def test_closing_cancels_the_export(dialog, document, tmp_path):
    dialog.choose("onnx")
    dialog.save(tmp_path / "birds.onnx")
    assert document.jobs.running
    dialog.reject()
    assert not document.jobs.running


def test_the_selected_layer_is_offered(document, qtbot):
    run, parent = template_run(), QWidget()
    qtbot.addWidget(parent)
    document.show(run)
    document.select(tuple(node.id for node in run.design.network.nodes if node.name == "dense_2"))
    dialog = ExportDialog(document, parent)
    dialog.choose("layer")
    dialog.open()
    assert (dialog.kind, dialog.layer.currentText()) == ("layer", "dense_2")
    assert "dense_1 unit 1" in dialog.lines.toPlainText()


@pytest.fixture
def training(document, tmp_path, monkeypatch):
    dataset = load(Recipe(path="sample:iris"))
    document.edit_recipe(dataset.recipe, "Open")
    document.edit_network(chain([Input(), Dense(units=5, frozen=True), Output()]), "Draw")
    document.edit_settings(document.design.settings.changed(epochs=2), "Shorten")
    document.set_dataset(dataset)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "w.npz"), ""))
    training = TrainingControl(document)
    training.paced = False
    yield training
    training.shut_down()


def test_imported_weights_train_on_except_where_frozen(document, training, qtbot, tmp_path):
    weights = random_weights(document.network)
    write_arrays(weights, tmp_path / "w.npz")
    with qtbot.waitSignal(document.shown_changed):
        import_weights(document, training, None)
    np.testing.assert_equal(document.shown.model.weights, weights)

    training.start()
    qtbot.waitUntil(lambda: not training.busy, timeout=120_000)

    trained = document.shown.model.weights
    np.testing.assert_allclose(trained["dense_1.weight"], weights["dense_1.weight"], rtol=1e-6)
    assert np.abs(trained["output.weight"] - weights["output.weight"]).max() > 1e-4


def test_a_wrong_file_is_refused_and_changes_nothing(document, training, qtbot, tmp_path):
    write_arrays(
        random_weights(document.network) | {"output.bias": np.zeros(9)}, tmp_path / "w.npz"
    )
    with qtbot.waitSignal(document.refused) as refusal:
        import_weights(document, training, None)
    assert "output.bias has shape (9,)" in refusal.args[0]
    assert not document.runs


def test_the_first_export_is_offered_beside_the_data(document, tmp_path):
    preferences().remove("export/folder")
    document.edit(document.design.changed(recipe=Recipe(path=str(tmp_path / "a.csv"))), "Load")
    assert starting_folder(document) == str(tmp_path)
    preferences().setValue("export/folder", "elsewhere")
    assert starting_folder(document) == "elsewhere"
