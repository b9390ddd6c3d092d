import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit, QMessageBox

from layerloom.errors import Refusal
from layerloom.gui import app
from layerloom.gui.actions import PAGES
from layerloom.gui.theme import DARK, LIGHT, theme
from layerloom.gui.window import MainWindow
from layerloom.training.settings import Settings


@pytest.fixture
def window(qtbot):
    app.create_application()
    window = MainWindow()
    window.files.questions.choose = lambda *_: "Discard"
    window.resize(1280, 720)
    window.show()
    yield window
    window.close()
    window.deleteLater()
    theme.use(LIGHT)


def settle(qtbot, window):
    def busy():
        return window.loader.busy or window.training.busy or window.document.jobs.running

    qtbot.waitUntil(lambda: not busy(), timeout=120_000)


def test_the_first_screen_imports_nothing_slow():
    code = """
import sys
from layerloom.gui.app import create_application
from layerloom.gui.window import MainWindow
application, window = create_application(), MainWindow()
print(*{"numba", "sklearn", "scipy", "duckdb", "onnx"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_no_other_thread_loads_code_that_uses_qt():
    """See `gui/warm_up.py`. This needs a process in which nothing is loaded yet."""
    code = """
import sys, threading
from tests.driver import Driver

class Watcher:
    def find_spec(name, path, target=None):
        if threading.current_thread() is not threading.main_thread():
            print(name)

sys.meta_path.insert(0, Watcher)
driver = Driver()
driver.window.training.paced = False
driver.do(lambda: driver.window.open_path("sample:iris"))
driver.do(driver.window.training.start)
for page in ("results", "predict", "learn"):
    driver.do(lambda: driver.window.show_page(page))
driver.window.close()
"""
    command, root = [sys.executable, "-c", code], Path(__file__).parents[1]
    loaded = subprocess.check_output(command, text=True, cwd=root).split()
    assert "layerloom.export.report" in loaded
    assert not [n for n in loaded if n.startswith(("layerloom.gui", "PySide6", "pyqtgraph"))]


def test_every_page_fits_a_small_screen_and_names_its_controls(window, qtbot):
    window.training.paced = False
    window.begin("sample:iris")
    settle(qtbot, window)
    window.training.start()
    settle(qtbot, window)
    for name in PAGES:
        window.show_page(name)
        settle(qtbot, window)
        assert (window.width(), window.height()) == (1280, 720), name
        for kind in (QAbstractButton, QComboBox, QLineEdit):
            for control in window.page(name).findChildren(kind):
                part_of_another = control.objectName().startswith("qt_") or isinstance(
                    control.parent(), QComboBox | QLineEdit
                )
                text = control.text() if kind is QAbstractButton else ""
                if control.isVisible() and control.focusPolicy() and not part_of_another:
                    assert control.accessibleName() or text, (name, control, control.parent())


def test_the_dark_theme_darkens_the_window(window):
    def lightness():
        return window.grab().toImage().pixelColor(700, 40).lightness()

    assert lightness() > 200
    theme.use(DARK)
    assert lightness() < 60


def test_a_refusal_is_shown_as_plain_text(window, qtbot):
    def refuse(progress):
        raise Refusal("<b>No</b> such column.")

    window.document.jobs.start("Trying", refuse, pytest.fail)
    qtbot.waitUntil(window.banner.isVisible)
    shown = window.banner.message
    assert (shown.text(), shown.textFormat().name) == ("<b>No</b> such column.", "PlainText")


def test_the_status_bar_cancels_a_job(window, qtbot):
    def work(progress):
        for _ in range(100_000_000):
            progress(0.5, "Counting")

    job = window.document.jobs.start("Working", work, pytest.fail)
    qtbot.waitUntil(window.statusBar().cancel.isVisible)
    window.statusBar().cancel.click()
    assert job.wait(10_000)
    assert job.cancelled
    assert not window.statusBar().cancel.isVisible()


def test_an_unexpected_error_opens_one_dialog_and_spares_the_document(window):
    window.document.edit_settings(Settings(epochs=7), "Change the epochs")
    for _ in range(2):
        app.show_unexpected_error(KeyError, KeyError("lost"), None)
    widgets = QApplication.allWidgets()
    (dialog,) = [each for each in widgets if isinstance(each, QMessageBox) and each.isVisible()]
    assert "KeyError" in dialog.text()
    dialog.close()
    assert window.document.design.settings.epochs == 7
    assert window.commands.undo.text() == "Undo change the epochs"
