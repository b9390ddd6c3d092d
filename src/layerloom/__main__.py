"""`layerloom`: the window, or one of the commands."""

import atexit
import gc
import os
import sys
from pathlib import Path

from layerloom.cli import main as cli

DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def main() -> int:
    words = sys.argv[1:]
    names_a_file = len(words) == 1 and words[0] not in cli.COMMANDS and _is_openable(words[0])
    if words and not names_a_file:
        _spare_the_collector()
        return cli.main(words)
    if sys.platform == "linux" and not any(map(os.environ.get, DISPLAY_VARIABLES)):
        cli.say("There is no display to open the window on. For commands, see `layerloom --help`.")
        return cli.REFUSED
    from layerloom.gui import app

    return app.run(words[0] if words else None)


def _spare_the_collector() -> None:
    """Libraries make objects that live for ever. Searching them took a third of a short command."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _is_openable(word: str) -> bool:
    return word.startswith("sample:") or Path(word).exists()


if __name__ == "__main__":
    sys.exit(main())
