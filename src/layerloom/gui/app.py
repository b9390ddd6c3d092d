"""Starting the application."""

import gc
import sys
import traceback
from types import TracebackType

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from layerloom.gui.preferences import preferences
from layerloom.gui.style import apply_style
from layerloom.gui.theme import DARK, LIGHT, theme
from layerloom.resources import resource_path

TITLE_BAR_HEIGHT = 30


def create_application() -> QApplication:
    """The one application, styled. Calling this again changes nothing."""
    found = QApplication.instance()
    application = found if isinstance(found, QApplication) else QApplication(sys.argv[:1])
    if application.applicationName() == "Layerloom":
        return application
    application.setApplicationName("Layerloom")
    application.setDesktopFileName("layerloom")
    application.setWindowIcon(QIcon(str(resource_path("icon.svg"))))
    application.setStyle("Fusion")
    choose_theme()
    apply_style(application, theme.colours)
    theme.changed.connect(lambda: apply_style(application, theme.colours))
    application.styleHints().colorSchemeChanged.connect(lambda _: choose_theme())

    # While a job computes in Python, the window gets its turn after this many seconds. Drawing a
    # page takes hundreds of turns, since Qt asks for one at every call into Python.
    sys.setswitchinterval(0.00005)
    # A collection that began on another thread would destroy widgets there.
    gc.disable()
    collector = QTimer(application, interval=500)
    collector.timeout.connect(_collect_garbage)
    collector.start()
    return application


def choose_theme() -> None:
    choice = preferences().value("theme", "system")
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme.use(DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT)


def _collect_garbage() -> None:
    """What Python would have collected by now. Full collections are slow, so they are rare."""
    young, middle, old = gc.get_count()
    if young > 2000:
        gc.collect(2 if old > 30 else 1 if middle > 10 else 0)


def show_unexpected_error(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """Edits replace the design whole or not at all, so it is safe to go on after a bug."""
    sys.__excepthook__(kind, error, trace)
    if isinstance(error, KeyboardInterrupt):
        QApplication.closeAllWindows()
        return
    if any(
        w.objectName() == "unexpected" and w.isVisible() for w in QApplication.topLevelWidgets()
    ):
        return  # An error in drawing would otherwise open a dialog for every frame.
    dialog = QMessageBox(QApplication.activeWindow())
    dialog.setObjectName("unexpected")
    dialog.setIcon(QMessageBox.Icon.Warning)
    dialog.setWindowTitle("Layerloom")
    dialog.setTextFormat(Qt.TextFormat.PlainText)
    dialog.setText(
        "Something went wrong inside Layerloom. Your project is unchanged, and you can save it.\n\n"
        f"{kind.__name__}: {str(error)[:300]}"
    )
    dialog.setDetailedText("".join(traceback.format_exception(kind, error, trace)))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    _dialogs[:] = [dialog]
    dialog.open()


_dialogs: list[QMessageBox] = []
"""Keeps a dialog that has no parent alive."""


def run(path: str | None = None) -> int:
    from layerloom.gui.window import MainWindow

    application = create_application()
    sys.excepthook = show_unexpected_error
    window = MainWindow()
    if window.height() + TITLE_BAR_HEIGHT > window.screen().availableSize().height():
        window.setWindowState(Qt.WindowState.WindowMaximized)
    window.show()
    QTimer.singleShot(0, lambda: window.begin(path))
    return application.exec()
