"""`layerloom`: the window, or one of the commands."""

import sys
from pathlib import Path

from layerloom.cli import main as cli


def main() -> int:
    words = sys.argv[1:]
    names_a_file = len(words) == 1 and words[0] not in cli.COMMANDS and _is_openable(words[0])
    if words and not names_a_file:
        return cli.main(words)
    from layerloom.gui import app

    return app.run(words[0] if words else None)


def _is_openable(word: str) -> bool:
    return word.startswith("sample:") or Path(word).exists()


if __name__ == "__main__":
    sys.exit(main())
