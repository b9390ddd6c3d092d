"""Finding the files of the top-level `resources/` folder, wherever the app is installed."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def resource_path(name: str) -> Path:
    """A wheel and the built app carry the folder inside the package; a checkout has it on top."""
    carried = _PACKAGE / "resource_files"
    return (carried if carried.is_dir() else _PACKAGE.parents[1] / "resources") / name
