"""The window's colours, in light and dark. Views take every colour from `theme.colours`."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal


@dataclass(frozen=True)
class Colours:
    dark: bool
    window: str
    surface: str
    """Behind plots, tables, fields and cards."""
    canvas: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    good: str
    warning: str
    fault: str
    series: tuple[str, ...]
    """For curves and classes; Okabe and Ito's colours, which colour-blind people tell apart."""
    negative: str
    positive: str
    """The ends of the one scale for signed numbers. Zero is `surface`."""


LIGHT = Colours(
    dark=False, window="#f3f4f6", surface="#ffffff", canvas="#f9fafb", border="#d5d9e0",
    text="#1c2330", muted="#5f6b7c", accent="#2560d6", on_accent="#ffffff", good="#0a7d5c",
    warning="#9a5b00", fault="#c2331a",
    series=("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c7a00", "#555555"),
    negative="#d55e00", positive="#0072b2",
)  # fmt: skip
DARK = Colours(
    dark=True, window="#1b1e24", surface="#242830", canvas="#16181d", border="#3a404b",
    text="#e6e9ef", muted="#9aa4b4", accent="#6c9cff", on_accent="#10131a", good="#43c9a0",
    warning="#f0b445", fault="#ff8068",
    series=("#56b4e9", "#e69f00", "#2fc49a", "#dd8fbb", "#4f8fe0", "#f07a2e", "#f0e442", "#bbbbbb"),
    negative="#f5903d", positive="#56b4e9",
)  # fmt: skip


class Theme(QObject):
    changed = Signal()

    colours = LIGHT

    def use(self, colours: Colours) -> None:
        if colours != self.colours:
            self.colours = colours
            self.changed.emit()


theme = Theme()
