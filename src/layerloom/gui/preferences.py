"""What the window remembers from one start to the next."""

from functools import cache

import platformdirs
from PySide6.QtCore import QSettings


@cache
def preferences() -> QSettings:
    path = platformdirs.user_config_path("layerloom", appauthor=False) / "window.ini"
    return QSettings(str(path), QSettings.Format.IniFormat)
