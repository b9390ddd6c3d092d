"""Reading what a widget has drawn."""

import numpy as np
from PySide6.QtGui import QColor, QImage

from layerloom.gui.plots.colours import colour


def on_screen(qtbot, widget, width=660, height=280):
    qtbot.addWidget(widget)
    widget.resize(width, height)
    widget.show()
    qtbot.waitExposed(widget)
    return widget


def pixels_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    return pixels[..., :3].astype(int)


def pixels(widget):
    return pixels_of(widget.grab().toImage())


def marks_area(plot):
    """The pixels among the marks, without the legend, which has the same colours."""
    area = plot.frame.area.toRect()
    return pixels(plot)[area.top() : area.bottom(), area.left() : area.right()]


def like(found, which, within=40):
    wanted = which if isinstance(which, QColor) else colour(which)
    return np.abs(found - wanted.getRgb()[:3]).max(axis=-1) <= within


def around(plot, x, y, reach=0):
    at = plot.pixel_of(x, y)
    row, column = int(at.y()), int(at.x())
    return pixels(plot)[row - reach : row + reach + 1, column - reach : column + reach + 1]


def drawn_at(plot, x, y, which):
    return bool(like(around(plot, x, y, 2), which).any())
