"""From a dropped CSV to predictions from a reopened project, by the user's own gestures."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from layerloom.gui.export.dialog import ExportDialog
from layerloom.gui.predict.files import Files
from layerloom.gui.theme import theme
from tests.editor.desk import trunk
from tests.runs.samples import same_arrays, write_table
from tests.runs.studio import Hands, wait_until

SHARED = Path(__file__).parents[3] / "shared" / "data"
LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def drop_file(studio, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPointF(600, 300), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS)
        QApplication.sendEvent(studio.window, event)
    assert event.isAccepted()
    studio.settle()


def pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., 2::-1].copy()


def is_drawn(plot, colour, x, y):
    """Whether a curve of this colour passes within a few pixels of each point."""
    near = (np.abs(pixels(plot) - np.array(QColor(colour).getRgb()[:3])) < 70).all(axis=-1)
    places = [(round(at.x()), round(at.y())) for at in map(plot.pixel_of, x, y)]
    return all(near[max(0, y - 3) : y + 4, max(0, x - 3) : x + 4].any() for x, y in places)


def choose_target(studio, target):
    goal = studio.window.page("data").goal
    assert goal.isVisible()
    goal.target.setCurrentText(target)
    goal.target.activated.emit(goal.target.currentIndex())
    studio.settle()
    QTest.mouseClick(goal.go_on, LEFT)


def draw_two_dense_layers(studio):
    hands, document = Hands(studio), studio.document
    hands.select(*trunk(document.network)[1:-1])
    hands.editor.commands.by_name["delete"].trigger()
    assert trunk(document.network) == ["input", "output"]
    hands.drop("Dense", hands.on_wire("output"))
    hands.drop("Dense", hands.blank())
    hands.drag(hands.way_out("dense_1"), hands.way_in("dense_2"))
    hands.drag(hands.way_out("dense_2"), hands.way_in("output"))
    assert trunk(document.network) == ["input", "dense_1", "dense_2", "output"]
    for name, units in (("dense_1", "24"), ("dense_2", "12")):
        hands.click(hands.centre(name))
        field = hands.inspector.panel.form.fields["units"]
        field.selectAll()
        QTest.keyClicks(field, units)
        QTest.keyClick(field, Qt.Key.Key_Return)
    assert document.built.graph.weights["dense_2.weight"].shape == (24, 12)


def train_and_watch(studio):
    page, document = studio.page, studio.document
    assert all(part.isVisible() for part in (page.editor, page.curves, page.inside))
    QTest.mouseClick(page.bar.step, LEFT)
    studio.settle()
    wait_until(lambda: page.inside.view and page.inside.idle)
    page.inside.show_view("Weights")
    wait_until(lambda: page.inside.idle)

    def middle_of_the_heat_map():
        return pixels(page.inside.view)[40:140, 180:320]

    early = middle_of_the_heat_map()
    QTest.mouseClick(page.bar.train, LEFT)
    studio.settle()
    assert document.shown.snapshot.status == "finished"
    wait_until(lambda: (middle_of_the_heat_map() != early).any(axis=-1).mean() > 0.2, 20)
    history = document.shown.snapshot.history
    epochs, losses = (history.column(name)[[0, 30, -1]] for name in ("epoch", "validation_loss"))
    assert losses[1] < 0.9 * losses[0]
    wait_until(lambda: is_drawn(page.curves.loss, theme.colours.series[1], epochs, losses), 20)
    return document.shown


@pytest.mark.parametrize(
    ("name", "target", "score", "least"),
    [
        ("", "kind", "accuracy", 0.85),
        ("", "price", "r2", 0.85),
        ("penguins.csv", "species", "accuracy", 0.96),
        ("winequality-red.csv", "quality", "r2", 0.2),
    ],
)
def test_the_journey(open_studio, tmp_path, name, target, score, least):
    table = SHARED / name if name else write_table(tmp_path / "trees.csv", rows=200)
    if not table.exists():
        pytest.skip("the public data is absent")
    studio = open_studio()
    assert "Layerloom" in studio.window.windowTitle()
    drop_file(studio, table)
    choose_target(studio, target)
    draw_two_dense_layers(studio)
    run = train_and_watch(studio)
    assert run.scores[score] >= least

    studio.window.commands.export.trigger()
    dialog = studio.window.findChild(ExportDialog)
    dialog.choose("npz")
    dialog.save(tmp_path / "weights.npz")
    studio.settle()
    dialog.close()
    with np.load(tmp_path / "weights.npz") as exported:
        assert same_arrays(dict(exported), run.snapshot.weights)
    studio.save_as(tmp_path / "project.loom")
    studio.close()
    assert (studio.refusals, studio.answers.asked) == ([], [])

    studio = open_studio()
    drop_file(studio, tmp_path / "project.loom")
    (tmp_path / "new.csv").write_text("\n".join(table.read_text().splitlines()[:21]))
    studio.window.show_page("predict")
    studio.settle()
    drop_file(studio, tmp_path / "new.csv")
    studio.window.page("predict").findChild(Files).save(tmp_path / "answers.csv")
    studio.settle()
    rows = list(csv.DictReader((tmp_path / "answers.csv").read_text("utf-8-sig").splitlines()))
    answers = [row["prediction"] for row in rows]
    expected = run.model.predict(studio.document.dataset.raw(np.arange(20)))
    if score == "accuracy":
        assert answers == expected.tolist()
    else:
        np.testing.assert_allclose(np.array(answers, float), expected[:, 0], 1e-4)
    assert not studio.refusals
