"""The network as a figure for a paper: dark on white, with each block's inside drawn below."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QImageWriter,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFileDialog, QWidget

from layerloom.errors import Refusal
from layerloom.files import replacing
from layerloom.gui.document import Document
from layerloom.gui.editor.node_item import font
from layerloom.gui.editor.scene import Scene
from layerloom.gui.theme import LIGHT
from layerloom.network.blocks import walk
from layerloom.network.build import Built
from layerloom.network.layout import placed
from layerloom.network.model import Block

FORMATS = {"SVG drawing (*.svg)": "svg", "PDF (*.pdf)": "pdf", "PNG picture (*.png)": "png"}
MARGIN, HEADING = 12, 40
DPI, PNG_SCALE = 96, 3
MOST_PIXELS = 16_000_000


class Figure:
    def __init__(self, built: Built) -> None:
        levels = [("", built.network)]
        for _, node in walk(built.network):
            if isinstance(node.layer, Block):
                name = built.reports[node.id].name if node.id in built.reports else node.name
                repeats = f", repeated {node.layer.repeat} times" * (node.layer.repeat > 1)
                levels.append((f"Inside {name}{repeats}", node.layer.network))
        self._panels: list[tuple[str, Scene, QRectF]] = []
        for heading, level in levels:
            scene = Scene(cached=False)
            scene.show_level(placed(level), built.reports, {}, LIGHT)
            self._panels.append((heading, scene, scene.itemsBoundingRect()))
        boxes = [box for _, _, box in self._panels]
        height = sum(box.height() + HEADING for box in boxes) - HEADING
        self.size = QSizeF(max(box.width() for box in boxes), height).grownBy(QMarginsF() + MARGIN)

    def draw(self, device: QPaintDevice, scale: float = 1) -> None:
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(scale, scale)
            painter.fillRect(QRectF(0, 0, self.size.width(), self.size.height()), QColor("white"))
            top: float = MARGIN
            for heading, scene, box in self._panels:
                painter.setFont(font(12, bold=True))
                painter.setPen(QColor(LIGHT.text))
                painter.drawText(MARGIN + 6, round(top) - 8, heading)
                scene.render(painter, QRectF(MARGIN, top, box.width(), box.height()), box)
                top += box.height() + HEADING


def save_diagram(built: Built, path: Path) -> None:
    """The file's ending chooses the format."""
    kind = path.suffix.lower()
    if kind[1:] not in FORMATS.values():
        raise Refusal("A diagram is saved as .svg, .pdf or .png. End the name with one of those.")
    if not built.network.nodes:
        raise Refusal("There is no network to draw yet. Add some layers first.")
    figure, buffer = Figure(built), QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    {".svg": _write_svg, ".pdf": _write_pdf, ".png": _write_png}[kind](figure, buffer)
    with replacing(path) as draft:
        draft.write_bytes(buffer.data().data())


def _write_svg(figure: Figure, buffer: QBuffer) -> None:
    svg = QSvgGenerator()
    svg.setOutputDevice(buffer)
    svg.setResolution(DPI)
    svg.setSize(figure.size.toSize())
    svg.setViewBox(QRectF(0, 0, figure.size.width(), figure.size.height()))
    svg.setTitle("Network diagram")
    svg.setDescription("Drawn in Layerloom")
    figure.draw(svg)


def _write_pdf(figure: Figure, buffer: QBuffer) -> None:
    pdf = QPdfWriter(buffer)
    pdf.setResolution(DPI)
    pdf.setCreator("Layerloom")
    exactly = QPageSize.SizeMatchPolicy.ExactMatch
    pdf.setPageSize(QPageSize(figure.size / DPI, QPageSize.Unit.Inch, "", exactly))
    pdf.setPageMargins(QMarginsF())
    figure.draw(pdf)


def _write_png(figure: Figure, buffer: QBuffer) -> None:
    scale = min(PNG_SCALE, (MOST_PIXELS / (figure.size.width() * figure.size.height())) ** 0.5)
    image = QImage(
        (figure.size * scale).toSize().expandedTo(QSize(1, 1)), QImage.Format.Format_RGB32
    )
    image.fill(Qt.GlobalColor.white)
    figure.draw(image, scale)
    dots_per_metre = round(DPI * scale / 0.0254)
    image.setDotsPerMeterX(dots_per_metre)
    image.setDotsPerMeterY(dots_per_metre)
    QImageWriter(buffer, b"png").write(image)


def ask_and_save(document: Document, parent: QWidget) -> None:
    name, chosen = QFileDialog.getSaveFileName(
        parent, "Export diagram", "network", ";;".join(FORMATS)
    )
    if not name:
        return
    path = Path(name)
    try:
        if path.suffix.lower()[1:] not in FORMATS.values():
            path = Path(f"{name}.{FORMATS.get(chosen, 'svg')}")
            if path.exists():  # The dialog asked about another name.
                raise Refusal(f"{path.name} is already there. Choose that file to replace it.")
        save_diagram(document.built, path)
    except Refusal as refusal:
        document.refused.emit(str(refusal))
    else:
        document.noticed.emit(f"Saved the diagram as {path.name}.")
