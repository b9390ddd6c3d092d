from xml.etree import ElementTree

import pytest
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QLayout

from layerloom.errors import Refusal
from layerloom.gui.editor.diagram import save_diagram
from layerloom.gui.editor.summary import Summary
from layerloom.gui.theme import DARK, theme
from layerloom.layers import Dense
from layerloom.network import edits
from layerloom.network.model import Block, BlockInput, BlockOutput
from layerloom.network.sketch import chain


@pytest.fixture
def loaded(desk, document):
    inside = chain([BlockInput(), Dense(units=8, activation="none"), BlockOutput()])
    desk.load(Dense(units=8), Block(network=inside, repeat=2))
    renamed = edits.rename(document.network, desk.node("dense_1").id, "=<b>A&B")
    document.edit_network(renamed, "Rename")
    return desk


def test_the_summary_counts_each_layer_and_totals_only_those_in_use(loaded, document, qtbot):
    summary = Summary(document)
    qtbot.addWidget(summary)
    summary.layout().setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
    summary.show()
    loaded.select()
    loaded.drag(loaded.way_out("input"), loaded.blank())
    loaded.canvas.finder.layers.query.setText("dense")
    loaded.canvas.finder.layers.choose()
    rows = list(summary.rows())
    by_name = {row[0]: row for row in rows}
    assert by_name["block_1"][2:5] == ["8", "144", "256"]
    assert by_name["Total"][3] == str(40 + 144 + 27)
    assert sum("does not lead" in row[1] for row in rows) == 1
    document.edit_settings(document.design.settings.changed(batch_size=4096), "Change")
    assert list(summary.rows())[-1][5] != by_name["Total"][5]
    summary.copy()
    assert "\n=" not in QGuiApplication.clipboard().text()


def test_a_diagram_has_real_text_and_shows_inside_blocks(loaded, document, tmp_path):
    save_diagram(document.built, tmp_path / "figure.svg")
    drawing = ElementTree.parse(tmp_path / "figure.svg")
    words = {element.text for element in drawing.findall(".//{*}text")}
    assert {"=<b>A&B", "Inside block_1, repeated 2 times", "block_output"} <= words
    assert not drawing.findall(".//{*}image")
    save_diagram(document.built, tmp_path / "figure.pdf")
    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert b"/FontFile2" in pdf


def test_a_picture_is_on_white_whatever_the_theme_and_the_selection(loaded, document, tmp_path):
    save_diagram(document.built, tmp_path / "plain.png")
    theme.use(DARK)
    loaded.select("block_1")
    save_diagram(document.built, tmp_path / "dark.PNG")
    image = QImage(tmp_path / "dark.PNG")
    assert image == QImage(tmp_path / "plain.png")
    assert image.width() > 1800
    assert image.pixelColor(0, 0).name() == "#ffffff"
    assert len({image.pixel(x, 90) for x in range(image.width())}) > 10


def test_exporting_adds_the_ending_but_replaces_no_file_unasked(loaded, tmp_path, monkeypatch):
    answer = (str(tmp_path / "figure"), "PDF (*.pdf)")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: answer)
    loaded.editor.export_diagram()
    assert (tmp_path / "figure.pdf").exists()
    loaded.editor.export_diagram()
    assert "already there" in loaded.refusals[0]
    with pytest.raises(Refusal, match="Could not write"):
        save_diagram(loaded.document.built, tmp_path / "absent" / "figure.svg")
