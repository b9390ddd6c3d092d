"""Dressing Qt's widgets in the theme's colours."""

from dataclasses import asdict
from string import Template

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from layerloom.gui.theme import LIGHT, Colours
from layerloom.resources import resource_path


def mix(first: str, second: str, share: float) -> str:
    """The colour that lies `share` of the way from the first to the second."""
    ends = [QColor(name) for name in (first, second)]
    start, stop = ((end.red(), end.green(), end.blue()) for end in ends)
    return QColor(*(round(a + share * (b - a)) for a, b in zip(start, stop, strict=True))).name()


def apply_style(application: QApplication, colours: Colours) -> None:
    size = application.font().pointSizeF()
    names = asdict(colours) | {
        "hover": mix(colours.surface, colours.text, 0.07),
        "faint": mix(colours.surface, colours.muted, 0.55),
        "tint": mix(colours.surface, colours.accent, 0.16),
        "fault_tint": mix(colours.surface, colours.fault, 0.13),
        "accent_hover": mix(colours.accent, colours.text, 0.18),
        "ticked": LIGHT.accent,  # The tick is white in both themes.
        "title_size": round(1.7 * size, 1),
        "heading_size": round(1.15 * size, 1),
    }
    for picture in ("arrow_up", "arrow_down", "tick"):
        names[picture] = resource_path(f"{picture.replace('_', '-')}.svg").as_posix()
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.surface), QColor(colours.window))
    for name, roles in {
        "text": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "surface": (role.Base, role.Button, role.ToolTipBase),
        "canvas": (role.AlternateBase,),
        "border": (role.Mid, role.Midlight),
        "accent": (role.Highlight, role.Accent, role.Link),
        "on_accent": (role.HighlightedText,),
        "muted": (role.PlaceholderText,),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(names[name]))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(names["faint"]))
    application.setPalette(palette)
    sheet = resource_path("style.qss").read_text(encoding="utf-8")
    application.setStyleSheet(Template(sheet).substitute(names))
