"""The first screen: open your own data, try a sample, or learn the ideas."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen, QShowEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QGridLayout,
    QHBoxLayout,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from layerloom.data.media.downloads import DOWNLOADS
from layerloom.data.samples import SAMPLES
from layerloom.gui.data.drop_zone import DropZone
from layerloom.gui.data.loader import DataLoader
from layerloom.gui.data.previews import draw_preview
from layerloom.gui.document import Document
from layerloom.gui.icons import icon
from layerloom.gui.style import mix
from layerloom.gui.theme import theme
from layerloom.gui.widgets import button, label, tooltip

if TYPE_CHECKING:
    from layerloom.gui.project_files.files import ProjectFiles

CARDS_ACROSS = 5
MOST_RECENT = 4
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class _Tile(QAbstractButton):
    """A button with a title and a quieter second line."""

    def __init__(self, title: str, detail: str) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.describe(title, detail)

    def describe(self, title: str, detail: str) -> None:
        self.title, self.detail = title, detail
        self.setAccessibleName(title)
        self.setAccessibleDescription(detail)
        self.setToolTip(tooltip(detail))
        self.update()

    def _draw_frame(self, painter: QPainter, quiet: bool = False) -> None:
        colours, lit = theme.colours, self.underMouse() or self.hasFocus()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if lit or not quiet:
            tint = 0.12 if self.isDown() else 0.04 if lit else 0
            painter.setBrush(QColor(mix(colours.surface, colours.accent, tint)))
            painter.setPen(QPen(QColor(colours.accent if lit else colours.border), 1))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)

    def _draw_words(self, painter: QPainter, box: QRectF, cut: Qt.TextElideMode) -> None:
        bold, small = self.font(), self.font()
        bold.setWeight(QFont.Weight.DemiBold)
        small.setPointSizeF(0.88 * small.pointSizeF())
        line = QRectF(box.left(), box.top(), box.width(), box.height() / 2)
        lines = ((self.title, bold, theme.colours.text), (self.detail, small, theme.colours.muted))
        for text, font, colour in lines:
            painter.setFont(font)
            painter.setPen(QColor(colour))
            painter.drawText(
                line, LEFT, painter.fontMetrics().elidedText(text, cut, int(box.width()))
            )
            line.translate(0, line.height())


class SampleCard(_Tile):
    def __init__(self, name: str, title: str, detail: str) -> None:
        super().__init__(title, detail)
        self._name = name
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(self.sizeHint())
        self.setMaximumHeight(200)

    def sizeHint(self) -> QSize:
        return QSize(88, 104)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._draw_frame(painter)
            words = 2 * self.fontMetrics().height() + 2
            inside = QRectF(self.rect()).adjusted(10, 10, -8, -9)
            draw_preview(painter, inside.adjusted(0, 0, -2, -words - 8), self._name)
            inside.setTop(inside.bottom() - words)
            self._draw_words(painter, inside, Qt.TextElideMode.ElideRight)


class Link(_Tile):
    """A row with an icon."""

    def __init__(self, sign: str, title: str, detail: str, quiet: bool = False) -> None:
        super().__init__(title, detail)
        self.sign, self._quiet = sign, quiet
        self.setFixedHeight(2 * self.fontMetrics().height() + (10 if quiet else 24))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._draw_frame(painter, self._quiet)
            sign = icon(self.sign, "muted" if self._quiet else "accent")
            sign.paint(painter, 12, self.height() // 2 - 10, 20, 20)
            words = 2 * self.fontMetrics().height() + 2
            box = QRectF(44, (self.height() - words) / 2, self.width() - 52, words)
            self._draw_words(painter, box, Qt.TextElideMode.ElideMiddle)


class WelcomePage(QScrollArea):
    def __init__(self, document: Document, loader: DataLoader, files: "ProjectFiles") -> None:
        super().__init__(widgetResizable=True)
        self._loader, self._files = loader, files
        self.drop_zone = DropZone(loader, button("Open a project…", files.open))
        self.learn = Link(
            "learn", "New to neural networks?", "Short lessons that you can play with"
        )
        self.learn.clicked.connect(lambda: document.page_wanted.emit("learn"))
        self.recent = [Link("clock", "", "", quiet=True) for _ in range(MOST_RECENT)]
        self._recent_heading = label("Recent", "heading")

        own = QVBoxLayout()
        own.setSpacing(0)
        own.addWidget(title := label("Layerloom", "title"))
        own.addWidget(label("Draw a neural network and watch it learn.", "muted", True))
        own.addSpacing(14)
        own.addWidget(self.drop_zone, 1)
        own.addSpacing(10)
        own.addWidget(self.learn)
        self._recent_heading.setContentsMargins(0, 12, 0, 4)
        own.addWidget(self._recent_heading)
        for link in self.recent:
            link.clicked.connect(partial(self._open_recent, link))
            own.addWidget(link)

        content = QWidget()
        content.setMaximumSize(1500, 820)
        columns = QHBoxLayout(content)
        columns.setContentsMargins(28, 20, 28, 22)
        columns.setSpacing(28)
        columns.addLayout(own, 3)
        columns.addLayout(self._samples(title.sizeHint().height()), 8)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setWidget(content)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        files.changed.connect(self._refresh)

    def _samples(self, title_height: int) -> QVBoxLayout:
        self.cards: dict[str, SampleCard] = {}
        for name, sample in SAMPLES.items():
            self.cards[name] = SampleCard(name, sample.title, sample.description)
            self.cards[name].clicked.connect(partial(self._open_sample, name))
        for name, download in DOWNLOADS.items():
            self.cards[name] = SampleCard(name, download.title, "")
            self.cards[name].clicked.connect(partial(self._download, name))
        grid = QGridLayout()
        grid.setSpacing(10)
        for number, card in enumerate(self.cards.values()):
            grid.addWidget(card, *divmod(number, CARDS_ACROSS))
        layout = QVBoxLayout()
        layout.setSpacing(0)
        layout.addWidget(heading := label("Try a sample", "heading"))
        heading.setAlignment(Qt.AlignmentFlag.AlignBottom)
        heading.setFixedHeight(title_height)
        layout.addWidget(label("Each opens with a network that is ready to train.", "muted"))
        layout.addSpacing(14)
        layout.addLayout(grid, 1)
        return layout

    def _open_sample(self, name: str, _checked: bool = False) -> None:
        self._loader.open(SAMPLES[name].recipe.path)

    def _download(self, name: str, _checked: bool = False) -> None:
        self._loader.download(DOWNLOADS[name])

    def _open_recent(self, link: Link, _checked: bool = False) -> None:
        path = self._paths[self.recent.index(link)]
        if path.suffix.lower() == ".loom":
            self._files.open(path)
        else:
            self._loader.open(str(path))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        self._paths = self._files.recent()[:MOST_RECENT]
        self._recent_heading.setVisible(bool(self._paths))
        for number, link in enumerate(self.recent):
            link.setVisible(number < len(self._paths))
        for link, path in zip(self.recent, self._paths, strict=False):
            signs = {".loom": "network", "": "picture", ".txt": "text"}
            link.sign = signs.get(path.suffix.lower(), "data")
            link.describe(path.name, str(path.parent))
        for name, download in DOWNLOADS.items():
            size = f"Download {sum(download.sizes) / 1e6:.0f} MB"
            self.cards[name].describe(download.title, "Downloaded" if download.cached else size)
            self.cards[name].setToolTip(tooltip(download.description))
