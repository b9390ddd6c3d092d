"""The data page: the data itself, beside its check-up and the choices that shape it."""

from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QFontDatabase, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import (
    QMenu,
    QPlainTextEdit,
    QSplitter,
    QStackedLayout,
    QStackedWidget,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from layerloom.data.findings import Finding
from layerloom.data.media.sources import ArraySource, TextSource
from layerloom.data.recipe import Recipe
from layerloom.gui.data.column_panel import describe_column, fill_column_menu
from layerloom.gui.data.drop_zone import DropZone
from layerloom.gui.data.gallery import Gallery
from layerloom.gui.data.goal_bar import GoalBar
from layerloom.gui.data.loader import DataLoader, title_of
from layerloom.gui.data.misread import MisreadView
from layerloom.gui.data.panel import Panel
from layerloom.gui.data.reading_panel import describe_reading
from layerloom.gui.data.shown import Shown
from layerloom.gui.data.split_bar import SplitBar
from layerloom.gui.data.split_panel import describe_split
from layerloom.gui.data.table_view import TableView
from layerloom.gui.document import Document
from layerloom.gui.theme import theme
from layerloom.gui.widgets import button, icon_button, label, set_role

CHARACTERS_SHOWN = 20_000
FINDINGS_SHOWN = 50
FILES_LISTED = 2000


class DataPage(QWidget):
    def __init__(self, document: Document, loader: DataLoader) -> None:
        super().__init__()
        self._document, self._loader = document, loader
        self._source: object = None
        self._column = self._problem = ""
        self._targets: tuple[str, ...] = ()
        self._path: str | None = None
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._build_invitation())
        self._pages.addWidget(self._build_workspace())
        self.misread = MisreadView(loader, _text_view("The file's first lines", fixed=True))
        self._pages.addWidget(self.misread)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        # The loader signals several times as it ends, so look only once it has settled.
        self._settled = QTimer(self, singleShot=True, interval=0)
        self._settled.timeout.connect(self._refresh)
        self._going_on = False
        loader.changed.connect(self._settled.start)
        theme.changed.connect(self._refresh)

    def _build_invitation(self) -> QWidget:
        samples = button("Try a sample", lambda: self._document.page_wanted.emit("welcome"))
        self.drop_zone = DropZone(self._loader, samples)
        self.drop_zone.setFixedWidth(440)
        self.drop_zone.setMinimumHeight(260)
        self.status = label(role="muted", wrap=True)
        self.status.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._again = button("Read it again", self._loader.reload)
        page = QWidget()
        layout = QVBoxLayout(page)
        layout.setSpacing(12)
        layout.addStretch(2)
        layout.addWidget(self.drop_zone, alignment=Qt.AlignmentFlag.AlignCenter)
        layout.addWidget(self.status)
        layout.addWidget(self._again, alignment=Qt.AlignmentFlag.AlignCenter)
        layout.addStretch(3)
        return page

    def _build_workspace(self) -> QWidget:
        tools: list[QWidget] = [
            icon_button("new", "Open another file", self.drop_zone.open_file),
            icon_button("open", "Open a folder of pictures", self.drop_zone.open_folder),
            icon_button("paste", "Paste cells from a spreadsheet", self._loader.paste),
            icon_button("reset", "Read the data again", self._loader.reload),
        ]
        self.goal = GoalBar(tools, self._go_on)
        self.table, self.gallery, self.split_bar = TableView(), Gallery(), SplitBar()
        self.text, self.skipped = _text_view("The text", fixed=True), _text_view("Skipped files")
        self._views = QStackedWidget()
        for view in (self.table, self.gallery, self.text):
            self._views.addWidget(view)
        self.check_up, self.column, self.split, self.reading = Panel(), Panel(), Panel(), Panel()
        self.tabs = QTabWidget()
        self.tabs.setMinimumWidth(300)
        sides = (self.check_up, self.column, self.split, self.reading, self.skipped)
        names = ("Check-up", "Column", "Split", "Reading", "Skipped")
        for side, name in zip(sides, names, strict=True):
            self.tabs.addTab(side, name)
        self.table.column_chosen.connect(self.choose_column)
        self.table.menu_wanted.connect(self._show_menu)
        self.split_bar.clicked.connect(lambda: self.tabs.setCurrentWidget(self.split))

        splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(_above(self._views, self.split_bar, grows=0))
        splitter.addWidget(self.tabs)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([930, 350])
        return _above(self.goal, splitter, grows=1)

    def choose_column(self, name: str) -> None:
        self._column = name
        self.tabs.setCurrentWidget(self.column)
        self._refresh()

    def _go_on(self) -> None:
        """A change that is still loading lands first, so that Train cannot use the old target."""
        self._going_on = True
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._going_on = False
        self._refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste):
            self._loader.paste()
        else:
            super().keyPressEvent(event)

    def _shown(self) -> Shown | None:
        loader, loaded = self._loader, self._loader.loaded
        if loader.recipe is None or loaded.source is None:
            return None
        if not (loader.busy or loaded.dataset or loaded.problem):
            return None  # Reading was cancelled, so the source is of another recipe.
        return Shown(loader.recipe, loaded.source, loaded.dataset, loader.change)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        if self._loader.misread:
            self.misread.describe(self._loader.misread)
            self._pages.setCurrentWidget(self.misread)
            return
        shown = self._shown()
        if self._going_on and not self._loader.busy:
            self._going_on = False
            if shown and shown.dataset:
                self._document.page_wanted.emit("network")
                return
        self._pages.setCurrentIndex(shown is not None)
        self._show_source(shown)
        if shown is None:
            self._show_status()
            return
        self.goal.describe(shown)
        self.goal.go_on.setEnabled(shown.dataset is not None or self._loader.busy)
        self.split_bar.show_dataset(shown.dataset)
        self._show_check_up(shown)
        with self.split.described():
            describe_split(self.split, shown)
        with self.reading.described():
            describe_reading(self.reading, shown)
        path = shown.recipe.path + shown.recipe.pasted
        if path != self._path:
            self._path, self._column, self._targets = path, "", ()
            self.tabs.setCurrentWidget(self.check_up)
        if table := shown.table:
            if shown.targets != self._targets and shown.targets:
                self.table.reveal(shown.targets[-1])
                if self._column in self._targets and self.tabs.currentWidget() is not self.column:
                    self._column = shown.targets[-1]
            self._targets = shown.targets
            if self._column not in table:
                self._column = next((n for n in shown.targets if n in table), table.names[0])
            self.table.mark(self._column)
            with self.column.described():
                describe_column(self.column, shown, table[self._column])

    def _show_status(self) -> None:
        loader, recipe = self._loader, self._loader.recipe
        is_gone = bool(
            recipe and Path(recipe.path).is_absolute() and not Path(recipe.path).exists()
        )
        if loader.busy or not recipe:
            text = "Reading…" if loader.busy else ""
        elif is_gone:
            text = (
                f"This project's data is no longer at {recipe.path}.\nIts runs still predict and "
                "export. Press Train, and you will be asked where the data went."
            )
        else:
            text = loader.loaded.problem or f"{title_of(recipe)} has not been read."
        self.status.setText(text)
        set_role(self.status, "warning" if loader.loaded.problem and not is_gone else "muted")
        self._again.setVisible(bool(recipe) and not loader.busy)

    def _show_source(self, shown: Shown | None) -> None:
        source = shown.source if shown else None
        arrays = source if isinstance(source, ArraySource) else None
        self.table.show_table(shown.table if shown else None, shown.roles if shown else {})
        target = next(iter(shown.targets or arrays.targets), "") if shown and arrays else ""
        self.gallery.show_source(arrays, arrays.columns.get(target) if arrays else None)
        if source is self._source:
            return
        self._source = source
        is_text = isinstance(source, TextSource)
        self._views.setCurrentWidget(
            self.text if is_text else self.gallery if arrays else self.table
        )
        if isinstance(source, TextSource):
            more = "\n…" if len(source.codes) > CHARACTERS_SHOWN else ""
            self.text.setPlainText(source.text(0, CHARACTERS_SHOWN) + more)
        skipped = arrays.skipped if arrays else ()
        lines = [f"{name} {reason}." for name, reason in skipped[:FILES_LISTED]]
        lines += [f"And {len(skipped) - FILES_LISTED:,} more."] * (len(skipped) > FILES_LISTED)
        self.skipped.setPlainText("\n\n".join(lines))
        self.tabs.setTabVisible(self.tabs.indexOf(self.skipped), bool(skipped))
        self.tabs.setTabVisible(self.tabs.indexOf(self.column), not (is_text or arrays))

    def _show_check_up(self, shown: Shown) -> None:
        panel, problem = self.check_up, self._loader.loaded.problem
        findings = list(shown.dataset.findings) if shown.dataset else []
        findings.sort(key=lambda finding: not finding.serious)
        if problem:
            findings = [Finding("problem", (), problem, serious=True), *self._loader.loaded.doubts]
            if not self._loader.busy and problem != self._problem:
                self.tabs.setCurrentWidget(panel)
        self._problem = problem
        self.tabs.setTabText(0, f"Check-up ({len(findings)})" if findings else "Check-up")
        with panel.described():
            if problem:
                panel.text("Not ready to train", "heading")
            elif shown.dataset and not findings:
                panel.text("Ready to train", "heading")
                panel.text("The check-up found nothing that needs your attention.")
            for finding in findings[:FINDINGS_SHOWN]:
                panel.finding(finding, self._fix)
            if len(findings) > FINDINGS_SHOWN:
                panel.text(f"And {len(findings) - FINDINGS_SHOWN:,} more.")

    def _fix(self, recipe: Recipe, label: str) -> None:
        # A fix is a whole recipe, so one made before a change that is still loading would undo it.
        if not self._loader.busy:
            self._loader.change(recipe, label)

    def _show_menu(self, name: str, at: QPoint) -> None:
        if (shown := self._shown()) and shown.table:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            fill_column_menu(menu, shown, shown.table[name])
            menu.popup(at)


def _text_view(name: str, fixed: bool = False) -> QPlainTextEdit:
    view = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    view.setAccessibleName(name)
    if fixed:
        view.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    view.setStyleSheet("QPlainTextEdit { border: none; border-radius: 0; padding: 8px 10px; }")
    return view


def _above(top: QWidget, bottom: QWidget, grows: int) -> QWidget:
    both = QWidget()
    layout = QVBoxLayout(both)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for place, widget in enumerate((top, bottom)):
        layout.addWidget(widget, int(place == grows))
    return both
