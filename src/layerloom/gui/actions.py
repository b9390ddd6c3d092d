"""The menus, and the commands in them."""

from collections.abc import Callable
from functools import partial
from importlib import metadata
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QDialog, QMenu, QMessageBox, QVBoxLayout

from layerloom.gui.app import choose_theme
from layerloom.gui.data.dialogs import ask_for_file, ask_for_folder
from layerloom.gui.icons import icon
from layerloom.gui.preferences import preferences

if TYPE_CHECKING:
    from layerloom.gui.editor.editor import Editor
    from layerloom.gui.window import MainWindow

Key = QKeySequence.StandardKey
PAGES = {
    "welcome": "Start",
    "data": "Data",
    "network": "Network",
    "results": "Results",
    "predict": "Predict",
    "learn": "Learn",
}


class Actions(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._document = window, window.document
        document, files, bar = window.document, window.files, window.menuBar()

        menu = bar.addMenu("&File")
        self._add(menu, "&New project", files.new, Key.New, "new")
        self._add(menu, "&Open project…", files.open, Key.Open, "open")
        self._recent = menu.addMenu("Open &recent")
        self._recent.aboutToShow.connect(self._list_recent)
        self._add(menu, "&Save", files.save, Key.Save, "save")
        self._add(menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
        menu.addSeparator()
        self._add(menu, "Open &data…", self._open_data, "Ctrl+Shift+O", "data")
        self._add(menu, "Open a folder of &pictures…", self._open_folder, "", "picture")
        self._add(menu, "Paste &cells as data", window.loader.paste, "Ctrl+Shift+V", "paste")
        self.import_weights = self._add(menu, "&Import weights…", self._import_weights)
        menu.addSeparator()
        self.export = self._add(menu, "&Export model…", self._export, "Ctrl+E", "export")
        self.export_diagram = self._add(menu, "Export dia&gram…", self._export_diagram)
        menu.addSeparator()
        self._add(menu, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

        self._edit = bar.addMenu("&Edit")
        self.undo = self._add(self._edit, "Undo", document.undo, Key.Undo, "undo")
        self.redo = self._add(self._edit, "Redo", document.redo, Key.Redo, "redo")

        self._view = menu = bar.addMenu("&View")
        self.pages, group = {}, QActionGroup(self)
        for number, (name, title) in enumerate(PAGES.items(), 1):
            action = self._add(menu, title, partial(window.show_page, name), f"Ctrl+{number}", name)
            action.setCheckable(True)
            self.pages[name] = group.addAction(action)
        menu.addSeparator()
        self.summary = self._add(menu, "&Summary of layers…", self._summarise, "Ctrl+I", "summary")
        themes, group = menu.addMenu("&Theme"), QActionGroup(self)
        for choice in ("system", "light", "dark"):
            action = self._add(themes, choice.capitalize(), partial(_set_theme, choice))
            action.setCheckable(True)
            group.addAction(action).setChecked(preferences().value("theme", "system") == choice)

        bar.addMenu("&Train").addActions(window.training.actions)
        menu = bar.addMenu("&Help")
        self._add(menu, "&Lessons", partial(window.show_page, "learn"), Key.HelpContents, "learn")
        self._add(menu, "&About Layerloom", self._about).setMenuRole(QAction.MenuRole.AboutRole)

        document.history_changed.connect(self._update)
        document.shown_changed.connect(self._update)
        self._update()

    def adopt(self, editor: "Editor") -> None:
        """The editor is built when it is first shown, and its commands join the menus then."""
        for menu, actions in ((self._edit, editor.edit_actions), (self._view, editor.view_actions)):
            menu.addSeparator()
            menu.addActions(actions)

    def _add(
        self, menu: QMenu, text: str, do: Callable[[], object], key: Key | str = "", sign: str = ""
    ) -> QAction:
        action = QAction(text, self)
        if isinstance(key, Key):
            action.setShortcuts(key)
        else:
            action.setShortcut(QKeySequence(key))
        if sign:
            action.setIcon(icon(sign))
        action.triggered.connect(lambda: do())
        menu.addAction(action)
        return action

    def _update(self) -> None:
        document = self._document
        labels = {
            "Undo": (self.undo, document.undo_label),
            "Redo": (self.redo, document.redo_label),
        }
        for verb, (action, what) in labels.items():
            action.setEnabled(bool(what))
            action.setText(f"{verb} {what[:1].lower()}{what[1:]}".strip().replace("&", "&&"))
            action.setToolTip(verb)
        self.export.setEnabled(document.shown is not None)
        for action in (self.export_diagram, self.import_weights, self.summary):
            action.setEnabled(bool(document.network.nodes))

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in self._window.files.recent():
            action = self._recent.addAction(path.name.replace("&", "&&"))
            action.triggered.connect(lambda _=False, path=path: self._window.open_path(str(path)))
        if self._recent.isEmpty():
            self._recent.addAction("No recent files").setEnabled(False)

    def _open_data(self) -> None:
        if path := ask_for_file(self._window, "Open data"):
            self._window.open_path(path)

    def _open_folder(self) -> None:
        if path := ask_for_folder(self._window, "Open a folder of pictures"):
            self._window.open_path(path)

    def _export(self) -> None:
        from layerloom.gui.export.dialog import ExportDialog

        _open(ExportDialog(self._document, self._window))

    def _import_weights(self) -> None:
        from layerloom.gui.export.weights import import_weights

        import_weights(self._document, self._window.training, self._window)

    def _export_diagram(self) -> None:
        self._window.page("network").editor.export_diagram()

    def _summarise(self) -> None:
        from layerloom.gui.editor.summary import Summary

        dialog = QDialog(self._window)
        dialog.setWindowTitle("Summary of layers")
        dialog.resize(760, 460)
        QVBoxLayout(dialog).addWidget(Summary(self._document))
        _open(dialog)

    def _about(self) -> None:
        text = f"Layerloom {metadata.version('layerloom')}\n\nFree software under the MIT licence."
        QMessageBox.about(self._window, "About Layerloom", text)


def _open(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def _set_theme(choice: str) -> None:
    preferences().setValue("theme", choice)
    choose_theme()
