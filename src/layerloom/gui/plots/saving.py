"""Saving a plot as a drawing, a picture or a table."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer, QRect, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QFileDialog, QMessageBox, QProgressDialog, QWidget

from layerloom.errors import Refusal
from layerloom.export.spreadsheet import save_columns
from layerloom.files import replacing
from layerloom.gui.jobs import Job
from layerloom.gui.plots.reading import Table

FORMATS = {".svg": "SVG drawing", ".png": "PNG picture", ".csv": "CSV table"}
PNG_ZOOM = 3
"""Enough pixels to print."""


def save_drawing(path: Path, widget: QWidget, paint: Callable[[QPainter], None]) -> None:
    """`paint` draws the plot as large as the widget is."""
    size, content = widget.size(), QBuffer()
    if path.suffix.lower() == ".svg":
        _draw_svg(content, size, widget.logicalDpiX(), paint)
    else:
        picture = QImage(size * PNG_ZOOM, QImage.Format.Format_RGB32)
        with QPainter(picture) as painter:
            painter.scale(PNG_ZOOM, PNG_ZOOM)
            paint(painter)
        picture.save(content, "PNG")  # type: ignore[call-overload]
    with replacing(path) as draft:
        draft.write_bytes(content.data().data())


def _draw_svg(content: QBuffer, size: QSize, dpi: int, paint: Callable[[QPainter], None]) -> None:
    from PySide6.QtSvg import QSvgGenerator

    drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # The version that can clip.
    drawing.setOutputDevice(content)
    drawing.setSize(size)
    drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
    drawing.setResolution(dpi)
    drawing.setTitle("")
    drawing.setDescription("")
    with QPainter(drawing) as painter:
        paint(painter)


def ask_for_path(parent: QWidget, title: str, suffix: str) -> Path | None:
    name = re.sub(r"\W+", "-", title.lower()).strip("-")[:60] or "plot"
    dialog = QFileDialog(parent, "Save plot", "", f"{FORMATS[suffix]} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)  # Added before the dialog asks about replacing a file.
    dialog.selectFile(name + suffix)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path


def save_table_with_progress(parent: QWidget, path: Path, table: Table) -> None:
    """A large matrix takes many seconds to write, so the writing has a thread of its own."""
    job = Job("", lambda progress: save_columns(path, *table, progress))
    job.start()
    if not job.wait(50):
        dialog = QProgressDialog("Saving the table…", "Cancel", 0, 100, parent)
        job.progressed.connect(lambda share, _: dialog.setValue(int(99 * share)))
        job.finished.connect(dialog.accept)
        if not job.isFinished() and not dialog.exec():
            job.cancel()
        job.wait()
        dialog.deleteLater()
    if job.error:
        raise job.error


def explain(parent: QWidget, refusal: Refusal) -> None:
    box = QMessageBox(QMessageBox.Icon.Warning, "Save plot", str(refusal), parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
