"""Line icons on a 24-unit grid. They are drawn when needed, so they follow theme and screen."""

from functools import cache

from PySide6.QtCore import QByteArray, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from layerloom.gui.theme import theme


def _ring(x: float, y: float, radius: float) -> str:
    arc = f"a{radius} {radius} 0 1 0"
    return f"M{x - radius} {y}{arc} {2 * radius} 0{arc} {-2 * radius} 0"


_LENS = _ring(10.5, 10.5, 6.5) + "M15.5 15.5L20 20"
_TRAY = "M4 15v5h16v-5"
PATHS = {
    "play": "M7 4.5v15l12-7.5z",
    "pause": "M8 5v14M16 5v14",
    "step": "M6 5.5v13l9-6.5zM18 5v14",
    "stop": "M6 6h12v12H6z",
    "reset": "M5 13a7 7 0 1 0 2.5-6.4L4.5 9M4.5 4v5h5",
    "undo": "M9 5L4 10l5 5M4 10h11a4.5 4.5 0 0 1 0 9h-4",
    "redo": "M15 5l5 5-5 5M20 10H9a4.5 4.5 0 0 0 0 9h4",
    "new": "M6 3h8l5 5v13H6zM14 3v5h5",
    "open": "M3 19V5h6l2 3h10v11z",
    "save": "M4 4h13l3 3v13H4zM8 4v5h7V4M8 20v-6h8v6",
    "export": _TRAY + "M12 15V4M8 8l4-4 4 4",
    "download": _TRAY + "M12 4v11M8 11l4 4 4-4",
    "copy": "M9 9h11v11H9zM5 15H4V4h11v1",
    "paste": "M8 5H5v16h14V5h-3M8 3h8v4H8z",
    "delete": "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
    "add": "M12 5v14M5 12h14",
    "close": "M6 6l12 12M18 6L6 18",
    "more": _ring(5, 12, 0.7) + _ring(12, 12, 0.7) + _ring(19, 12, 0.7),
    "search": _LENS,
    "zoom_in": _LENS + "M10.5 8v5M8 10.5h5",
    "zoom_out": _LENS + "M8 10.5h5",
    "fit": "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
    "tidy": "M3 9h5v6H3zM16 3h5v6h-5zM16 15h5v6h-5zM8 12h4M16 6h-4v12h4",
    "block": "M4 8l8-4 8 4v8l-8 4-8-4zM4 8l8 4 8-4M12 12v8",
    "summary": "M4 6h16M4 12h16M4 18h10",
    "branch": _ring(7, 19, 2) + _ring(7, 5, 2) + _ring(17, 7, 2) + "M7 7v10M17 9c0 5-10 3-10 8",
    "clock": _ring(12, 12, 8.5) + "M12 7v5l3 2",
    "warning": "M12 4L2.5 20h19zM12 10v4M12 17v.1",
    "info": _ring(12, 12, 8.5) + "M12 11v5M12 8v.1",
    "picture": "M4 5h16v14H4zM4 16l5-5 5 5 2-2 4 4" + _ring(15.5, 9, 1),
    "text": "M5 7V5h14v2M12 5v14M9 19h6",
    "welcome": "M4 11l8-7 8 7v9h-5v-6H9v6H4z",
    "data": "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14",
    "network": _ring(5, 6, 2) + _ring(5, 18, 2) + _ring(19, 12, 2) + "M7 7l10 4M7 17l10-4",
    "results": "M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6",
    "predict": _ring(12, 12, 8.5) + _ring(12, 12, 4) + "M12 12v.1",
    "learn": "M12 7c-2-2-5-2-9-2v13c4 0 7 0 9 2 2-2 5-2 9-2V5c-4 0-7 0-9 2v13",
}


class _Drawing(QIconEngine):
    def __init__(self, name: str, colour: str) -> None:
        super().__init__()
        self._name, self._colour = name, colour

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        disabled = mode == QIcon.Mode.Disabled
        colour = getattr(theme.colours, "muted" if disabled else self._colour)
        drawing = (
            f'<svg viewBox="0 0 24 24"><path d="{PATHS[self._name]}" fill="none" stroke="{colour}" '
            f'opacity="{0.5 if disabled else 1}" stroke-width="1.8" stroke-linecap="round" '
            'stroke-linejoin="round"/></svg>'
        )
        QSvgRenderer(QByteArray(drawing.encode())).render(painter, QRectF(rect))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        key = (size.width(), size.height(), mode, theme.colours.dark, self._name, self._colour)
        if key not in _pixmaps:
            pixmap = _pixmaps[key] = QPixmap(size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                self.paint(painter, pixmap.rect(), mode, state)
        return _pixmaps[key]

    def clone(self) -> QIconEngine:
        return _Drawing(self._name, self._colour)


_pixmaps: dict[object, QPixmap] = {}


@cache
def icon(name: str, colour: str = "text") -> QIcon:
    """`colour` names a field of `Colours`, such as `on_accent` for a primary button."""
    assert name in PATHS, name
    return QIcon(_Drawing(name, colour))
