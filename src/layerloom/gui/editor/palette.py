"""The palette: every layer, the user's kept blocks, and the templates that suit the data."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence, QPalette, QShowEvent
from PySide6.QtWidgets import QMenu, QPushButton

from layerloom.errors import Refusal
from layerloom.gui.document import Document
from layerloom.gui.editor import commands
from layerloom.gui.editor.catalogue import Entry
from layerloom.gui.editor.layer_list import LayerList
from layerloom.gui.editor.workbench import Workbench
from layerloom.gui.project_files.questions import Questions
from layerloom.network import library
from layerloom.network.templates import TEMPLATES
from layerloom.training.defaults import default_template


class Palette(LayerList):
    """Drag a layer to the canvas. A double click, or Enter, adds it after the selected layer."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._bench = document, Workbench.of(document)
        self.setAutoFillBackground(True)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.query.setClearButtonEnabled(True)
        self.rows.setDragEnabled(True)
        self.templates = QPushButton("Templates")
        self.templates.setToolTip("Replace the network with a ready-made one that suits your data")
        self.template_menu = QMenu(self.templates)
        self.templates.setMenu(self.template_menu)
        self.column.addWidget(self.templates)

        find = QAction("Search layers", self)
        find.setShortcuts(QKeySequence.StandardKey.Find)
        find.triggered.connect(self._start_search)
        self.addAction(find)
        self.forget = QAction("Remove from the palette…", self)
        self.forget.setShortcut(QKeySequence("Del"))
        self.forget.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.forget.triggered.connect(self._forget)
        self.rows.addAction(self.forget)
        self.rows.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

        self.rows.customContextMenuRequested.connect(self._show_menu)
        self.rows.itemDoubleClicked.connect(self.choose)
        self.chosen.connect(self._add)
        self._bench.library_changed.connect(self._show_kept)
        document.dataset_changed.connect(self._list_templates)
        self._list_templates()
        self.reload()

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()  # Another window may have kept a block.

    def _start_search(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def _add(self, entry: Entry) -> None:
        commands.add(self._bench, entry.piece(), commands.next_place(self._bench))
        self.query.selectAll()

    def _show_kept(self) -> None:
        self.query.clear()
        self.reload()
        self.rows.scrollToBottom()

    def _list_templates(self) -> None:
        menu, dataset = self.template_menu, self._document.dataset
        menu.clear()
        if not dataset:
            load = menu.addAction("Templates fit themselves to your data. Load some…")
            load.triggered.connect(lambda: self._document.page_wanted.emit("data"))
            return
        for name, template in TEMPLATES.items():
            if template.suits(dataset.encoder.signature):
                suggested = " (suggested)" * (name == default_template(dataset))
                action = menu.addAction(template.title + suggested)
                action.triggered.connect(
                    lambda _=False, n=name: commands.use_template(self._bench, n)
                )

    def _show_menu(self, position: QPoint) -> None:
        if (entry := self.rows.current) and entry.file:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction(self.forget)
            menu.popup(self.rows.mapToGlobal(position))

    def _forget(self) -> None:
        entry = self.rows.current
        if not entry or not entry.file or not self._confirm(entry.title):
            return
        try:
            library.forget(entry.file)
        except Refusal as refusal:
            self._document.refused.emit(str(refusal))
        self.reload()

    def _confirm(self, name: str) -> bool:
        text = f"Remove {name} from the palette for good? Projects that use it keep their copies."
        return Questions(self).choose(text, ("Remove", "Cancel")) == "Remove"
