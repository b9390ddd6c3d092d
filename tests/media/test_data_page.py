import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFileDialog, QLabel, QMenu

from layerloom.data.recipe import Recipe
from layerloom.data.table import Column
from layerloom.gui.data.gallery import thumbnail
from layerloom.gui.data.page import DataPage
from layerloom.gui.theme import theme
from layerloom.gui.welcome import WelcomePage
from layerloom.project.model import Design
from tests.media.picture_files import class_folders, noise, save


@pytest.fixture
def page(document, data, qtbot):
    page = DataPage(document, data.loader)
    qtbot.addWidget(page)
    page.resize(1280, 620)
    page.show()
    return page


@pytest.fixture
def user(data):
    def choose(box, text):
        box.setCurrentIndex(box.findText(text))
        assert box.currentText() == text
        box.activated.emit(box.currentIndex())
        data.wait()

    def press(button):
        button.click()
        data.wait()

    def enter(field, value):
        field.setValue(value)
        data.wait()

    return SimpleNamespace(choose=choose, press=press, enter=enter)


def words(widget):
    return " ".join(one.text() for one in widget.findChildren(QLabel) if one.isVisibleTo(widget))


def pixels_of(widget, colour):
    image = widget.grab().toImage()
    points = ((x, y) for x in range(0, image.width(), 4) for y in range(0, image.height(), 4))
    return sum(image.pixelColor(*point) == QColor(colour) for point in points)


def test_the_target_is_chosen_at_the_top_and_marked_in_the_table(document, data, page, user):
    assert page.drop_zone.isVisible()
    data.open(data.table)
    assert page.goal.target.currentText() == "kind" and page.goal.task.currentText() == "a class"
    assert page.goal.summary.text() == "60 rows · 5 columns"
    assert sum(page.split_bar.counts.values()) == 60
    assert pixels_of(page.table.header, theme.colours.accent) > 20
    assert pixels_of(page.table.viewport(), page.table.paints["gap"]) > 20
    user.choose(page.goal.target, "height")
    assert document.dataset.encoder.target.columns == ("height",)
    assert page.goal.task.currentText() == "a number"
    user.choose(page.goal.target, "the inputs themselves (autoencoder)")
    assert document.dataset.samples.y is None
    user.choose(page.goal.target, "kind")
    assert document.dataset.encoder.target.column == "kind"


def test_going_on_waits_for_the_new_target(document, data, page):
    data.open(data.table)
    targets = []
    document.page_wanted.connect(lambda _: targets.append(document.dataset.settled.targets))
    page.goal.target.activated.emit(page.goal.target.findText("height"))
    page.goal.go_on.click()
    data.wait()
    assert targets == [("height",)]


def test_a_findings_fix_can_be_undone(document, data, page, user):
    data.open(data.table)
    (finding,) = [one for one in document.dataset.findings if one.kind == "identifier"]
    assert finding.message in words(page.check_up)
    user.press(page.check_up.controls[finding.fix_label])
    assert document.dataset.roles["id"] == "input"
    document.undo()
    data.wait()
    assert page.table.rows.roles["id"] == "ignored"


def test_a_columns_role_kind_and_missing_words(document, data, page, user, qtbot):
    data.open(data.table)
    header = page.table.header
    at = QPoint(header.sectionViewportPosition(3) + 20, 20)
    qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=at)
    assert page.tabs.currentWidget() is page.column
    assert page.column.controls["Kind"].currentText() == "Category (guessed)"
    user.press(page.column.controls['Read "NA" as missing'])
    assert page.table.rows.columns[3].levels == ("AS", "EU")
    user.press(page.column.controls['Keep "NA" as a value'])
    assert not document.dataset.table["region"].missing
    user.choose(page.column.controls["Role"], "Ignored")
    assert document.dataset.roles["region"] == "ignored"
    page.choose_column("id")
    user.choose(page.column.controls["Kind"], "Text")
    assert page.table.rows.columns[0].kind == "text"


def test_several_targets_from_the_headers_menu(document, data, page, user):
    data.open(data.table)
    user.choose(page.goal.target, "height")
    page.table.menu_wanted.emit("<b>width</b>", QPoint())
    menu = page.findChild(QMenu)
    next(one for one in menu.actions() if one.text() == "Another target").trigger()
    menu.close()
    data.wait()
    assert document.dataset.encoder.target.columns == ("height", "<b>width</b>")
    assert page.goal.target.currentText() == "height and <b>width</b>"
    page.choose_column("<b>width</b>")
    assert all(
        one.textFormat() == Qt.TextFormat.PlainText
        for one in page.findChildren(QLabel)
        if one.text()
    )


def test_guesses_are_shown_and_can_be_overruled(document, data, page, user):
    data.open(data.table)
    assert page.reading.controls["Separator"].currentText() == "Comma (guessed)"
    user.choose(page.reading.controls["First row"], "Data")
    assert page.table.rows.rowCount() == 61 and page.table.rows.columns[0].name == "column_1"
    user.choose(page.reading.controls["Separator"], "Semicolon")
    assert page.table.rows.columnCount() == 1
    assert "Not ready" in words(page.check_up) and not page.goal.go_on.isEnabled()
    user.choose(page.reading.controls["Read as"], "A text")
    assert page.text.isVisible() and page.text.toPlainText().startswith("id,height")
    user.enter(page.reading.controls["Context"], 8)
    assert document.dataset.encoder.inputs.context == 8


def test_another_sheet(document, data, page, user, tmp_path):
    from xlsxwriter import Workbook

    with Workbook(tmp_path / "book.xlsx") as book:
        for name, count in (("May", 30), ("June", 20)):
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(
                [("x", name), *((n * n % 17, n % 2) for n in range(count))]
            ):
                sheet.write_row(row, 0, cells)
    data.open(tmp_path / "book.xlsx")
    user.choose(page.goal.target, "x")
    user.choose(page.reading.controls["Sheet"], "June")
    assert document.dataset.table.names == ["x", "June"] and page.table.rows.rowCount() == 20


def test_splits_windows_and_a_test_file(document, data, page, user, monkeypatch):
    data.open(data.table)
    user.enter(page.split.controls["Test %"], 50)
    assert page.split_bar.counts["test"] in (29, 30, 31)
    user.choose(page.split.controls["Split"], "By group")
    assert page.split.controls["Group"].currentText() == "region"
    assert len(set(document.dataset.cells(document.dataset.test)["region"])) == 1
    user.choose(page.split.controls["Split"], "In time order")
    assert document.dataset.test.min() == 30
    user.choose(page.split.controls["Predict from"], "Earlier rows")
    user.enter(page.split.controls["Window"], 4)
    assert document.dataset.encoder.inputs.window == 4
    user.choose(page.split.controls["Predict from"], "Each row alone")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(data.table), ""))
    user.press(page.split.controls["Choose a test file…"])
    assert page.split_bar.counts["test"] == 60 and "Test %" not in page.split.controls


def test_only_the_rows_in_view_are_written_out(data, page, monkeypatch, tmp_path):
    (tmp_path / "long.csv").write_text(
        "x,y\n" + "".join(f"{n % 97},{n % 2}\n" for n in range(20_000))
    )
    data.open(tmp_path / "long.csv")
    page.table.scrollToBottom()
    rows, text = set(), Column.text
    monkeypatch.setattr(Column, "text", lambda self, row: rows.add(row) or text(self, row))
    page.table.grab()
    assert 19_999 in rows and len(rows) < 40


def test_pictures_show_by_class_with_what_was_skipped(document, data, page, user, tmp_path):
    root = class_folders(tmp_path / "pets", ["cat", "dog"])
    save(root / "cat/red.png", np.full((6, 6, 3), (255, 0, 0), np.uint8))
    (root / "dog/broken.png").write_text("oops")
    data.open(root)
    assert [(name, len(rows)) for name, rows in page.gallery.samples.groups] == [
        ("cat", 5),
        ("dog", 4),
    ]
    assert pixels_of(page.gallery.viewport(), "#ff0000") > 100
    assert "dog/broken.png" in page.skipped.toPlainText()
    user.enter(page.reading.controls["Width"], 9)
    user.choose(page.reading.controls["Resize"], "Pad to fit")
    user.choose(page.reading.controls["Colour"], "Grey")
    inputs = document.dataset.encoder.inputs
    assert (inputs.shape, inputs.resize) == ((6, 9, 1), "pad")


def test_sequences_are_drawn_as_lines(data, page, tmp_path):
    np.savez(
        tmp_path / "a.npz",
        x=np.zeros((30, 20, 1)) + np.arange(30)[:, None, None],
        y=np.arange(30) / 7,
    )
    data.open(tmp_path / "a.npz")
    image = page.gallery.viewport().grab().toImage()
    assert QColor(theme.colours.series[0]) in [image.pixelColor(30, y) for y in range(110)]


@pytest.mark.parametrize("top", [4096, 65536])
def test_a_deep_thumbnail_is_neither_black_nor_white(top):
    image = thumbnail(noise(0, (8, 8, 1), top, np.uint16), 65535)
    assert 90 < np.mean([image.pixelColor(x, y).red() for x in range(8) for y in range(8)]) < 165


def test_missing_data_is_explained(document, data, page, tmp_path):
    document.reset(Design(recipe=Recipe(path=str(tmp_path / "gone.csv"))))
    data.wait()
    assert "no longer at" in page.status.text() and page.drop_zone.isVisible()


class Files(QObject):
    changed = Signal()

    def __init__(self, paths):
        super().__init__()
        self.paths, self.opened = paths, []

    def recent(self):
        return self.paths

    def open(self, path=None):
        self.opened.append(path)


def test_everything_on_the_welcome_page_leads_somewhere(document, data, user, mirror, qtbot):
    files, pages = Files([data.table, data.table.with_suffix(".loom")]), []
    welcome = WelcomePage(document, data.loader, files)
    qtbot.addWidget(welcome)
    welcome.resize(1280, 620)
    welcome.show()
    document.page_wanted.connect(pages.append)
    assert not welcome.verticalScrollBar().maximum() and not mirror.asked
    for card in welcome.cards.values():
        image = card.grab().toImage()
        drawn = (image.pixelColor(x, y) for x in range(10, 120, 2) for y in range(10, 80, 2))
        assert sum(colour.saturation() > 60 for colour in drawn) > 10, card.title
    user.press(welcome.cards["spirals"])
    assert document.design.recipe.path == "sample:spirals" and not document.built.problem
    user.press(welcome.cards["mnist"])
    assert document.dataset.encoder.inputs.shape == (6, 5, 1)
    for link in (*welcome.recent[:2], welcome.learn):
        user.press(link)
    assert pages == ["network", "network", "data", "learn"] and files.opened == files.paths[1:]


def test_the_first_screen_imports_nothing_heavy():
    heavy = "{'numba', 'sklearn', 'scipy', 'duckdb', 'onnx', 'PIL'}"
    script = f"import sys, layerloom.gui.welcome; print({heavy} & set(sys.modules) or '', end='')"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == ""


def test_a_file_that_the_guesses_cannot_read_offers_overrides(document, data, page, user, tmp_path):
    path = tmp_path / "odd.csv"
    path.write_text("a,b\n" + "1,2\n" * 30 + "1,2,3\n" + "3,4\n" * 30)
    data.loader.open(str(path))
    data.wait()
    assert "row 32" in words(page) and "  32  1,2,3" in page.misread.lines.toPlainText()
    assert document.design.recipe is None
    user.press(page.misread.panel.controls["Cancel"])
    assert page.drop_zone.isVisible()
    data.loader.open(str(path))
    data.wait()
    user.enter(page.misread.panel.controls["Rows to skip"], 32)
    assert page.table.isVisible() and len(data.loader.loaded.source) == 30


@pytest.mark.parametrize(
    ("answer", "third"), [("That is right", "2024-02-03"), ("Read month first", "2024-03-02")]
)
def test_an_unsettled_date_order_is_asked_until_answered(data, page, user, tmp_path, answer, third):
    path = tmp_path / "rain.csv"
    path.write_text("day,rain\n01/02/2024,1.5\n02/02/2024,2.5\n03/02/2024,0.5\n")
    data.loader.open(str(path))
    data.wait()
    user.press(page.check_up.controls[answer])
    assert data.loader.loaded.source["day"].text(2) == third
    assert "month comes first" not in words(page)
