"""The main window: a row of pages over one document."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QMimeData, QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QMainWindow,
    QStackedWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from layerloom.gui.actions import Actions
from layerloom.gui.data.loader import DataLoader
from layerloom.gui.document import Document
from layerloom.gui.preferences import preferences
from layerloom.gui.project_files.files import ProjectFiles
from layerloom.gui.runs.control import TrainingControl
from layerloom.gui.status import Banner, StatusBar
from layerloom.gui.warm_up import get_ready


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.document = Document(self)
        self.loader = DataLoader(self.document)
        self.training = TrainingControl(self.document)
        self.files = ProjectFiles(self, self.document, self.loader, self.training)
        self.commands = Actions(self)
        self.banner = Banner(self.document)
        self._pages: dict[str, QWidget] = {}
        self._stack = QStackedWidget()

        # Taking the focus on a click commits a number that was being typed.
        centre = QWidget(focusPolicy=Qt.FocusPolicy.ClickFocus)
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._page_bar())
        layout.addWidget(self.banner)
        layout.addWidget(self._stack, 1)
        self.setCentralWidget(centre)
        self.setStatusBar(StatusBar(self.document))
        self.setAcceptDrops(True)
        self.resize(QSize(1360, 860).boundedTo(self.screen().availableSize()))
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)

        self.document.page_wanted.connect(self.show_page)
        self.files.changed.connect(self._show_title)
        self._show_title()
        self.show_page("welcome")

    def begin(self, path: str | None) -> None:
        """What can wait until the window is on the screen."""
        # Opening a project offers that project's own unsaved work.
        is_project = path and Path(path).suffix.lower() == ".loom"
        restored = not is_project and self.files.offer_recovery()
        if path and not restored:
            self.open_path(path)
        get_ready(self.document.jobs, self.page)

    def open_path(self, path: str) -> None:
        if Path(path).suffix.lower() == ".loom":
            self.files.open(Path(path))
        else:
            self.loader.open(path)

    def show_page(self, name: str) -> None:
        self._stack.setCurrentWidget(self.page(name))
        self.commands.pages[name].setChecked(True)

    def page(self, name: str) -> Any:
        if name not in self._pages:
            self._pages[name] = self._build_page(name)
            self._stack.addWidget(self._pages[name])
        return self._pages[name]

    def _build_page(self, name: str) -> QWidget:
        """Pages are imported and built on first use, so that the window opens quickly."""
        match name:
            case "welcome":
                from layerloom.gui.welcome import WelcomePage

                return WelcomePage(self.document, self.loader, self.files)
            case "data":
                from layerloom.gui.data.page import DataPage

                return DataPage(self.document, self.loader)
            case "network":
                from layerloom.gui.network_page import NetworkPage

                page = NetworkPage(self.document, self.training)
                self.commands.adopt(page.editor)
                return page
            case "results":
                from layerloom.gui.results.page import ResultsPage

                return ResultsPage(self.document)
            case "predict":
                from layerloom.gui.predict.page import PredictPage

                return PredictPage(self.document)
            case "learn":
                from layerloom.gui.lessons.page import LearnPage

                return LearnPage(self.document)
        raise KeyError(name)

    def _page_bar(self) -> QFrame:
        bar = QFrame()
        bar.setProperty("role", "bar")
        row = QHBoxLayout(bar)
        row.setContentsMargins(8, 2, 8, 5)
        row.setSpacing(2)
        for action in self.commands.pages.values():
            row.addWidget(_button(action, with_text=True))
        row.addStretch()
        row.addWidget(_button(self.commands.undo))
        row.addWidget(_button(self.commands.redo))
        row.addWidget(_button(self.commands.export, with_text=True))
        return bar

    def _show_title(self) -> None:
        self.setWindowTitle(f"{self.files.title}[*] – Layerloom")
        self.setWindowModified(self.files.modified)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_path(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _dropped_path(event.mimeData()):
            event.acceptProposedAction()
            page = self._stack.currentWidget()
            is_project = Path(path).suffix.lower() == ".loom"
            opener: Any = page if hasattr(page, "open_path") and not is_project else self
            opener.open_path(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_close():
            event.ignore()
            return
        self.training.shut_down()
        self.document.jobs.stop_all()
        preferences().setValue("geometry", self.saveGeometry())
        preferences().sync()
        event.accept()


def _button(action: QAction, with_text: bool = False) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    button.setAccessibleName(action.iconText())
    button.setIconSize(QSize(18, 18))
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Each has a shortcut and a place in a menu.
    if with_text:
        button.setProperty("role", "page")
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


def _dropped_path(data: QMimeData) -> str:
    return next((url.toLocalFile() for url in data.urls() if url.isLocalFile()), "")
