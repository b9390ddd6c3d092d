"""Finding the pictures in a folder, and what their places say of their class and their part."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from layerloom.data.media.limits import MOST_FILES
from layerloom.data.media.sources import TEST, TRAIN, VALIDATION, Skipped
from layerloom.data.tables.kinds import natural_order
from layerloom.errors import Refusal
from layerloom.progress import Progress

PICTURE_SUFFIXES = (
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pgm",
    ".ppm", ".pbm", ".pnm", ".avif", ".jp2", ".heic", ".heif",
)  # fmt: skip
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet")
LITTER = ("thumbs.db", "desktop.ini", "__macosx", "__pycache__", "icon\r")
PART_WORDS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}


@dataclass
class Listing:
    root: Path
    pictures: list[str] = field(default_factory=list)
    """Paths from the root, with forward slashes, in natural order."""
    tables: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def is_picture(path: Path) -> bool:
    return path.name.lower().endswith(PICTURE_SUFFIXES)


def list_folder(root: Path, progress: Progress) -> Listing:
    listing = Listing(root)
    for number, name in enumerate(_walk(listing, root, "", ())):
        if number % 1000 == 0:
            progress(0, f"Found {number:,} files")
        if number == MOST_FILES:
            raise Refusal(f"{root.name} holds more than {MOST_FILES:,} files. Use a part of it.")
        if name.lower().endswith(PICTURE_SUFFIXES):
            listing.pictures.append(name)
        elif name.lower().endswith(TABLE_SUFFIXES):
            listing.tables.append(name)
        else:
            listing.skipped.append(Skipped(name, "is not named like a picture"))
    if not listing.pictures:
        raise Refusal(
            f"There are no pictures in {root.name}. Open a folder that has a folder of pictures "
            "for each class, or open a single file."
        )
    return listing


def _walk(listing: Listing, folder: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[str]:
    """Links are followed, except those that lead back to a folder above."""
    real = folder.resolve()
    if real in above:
        return
    try:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda entry: natural_order(entry.name))
    except OSError as error:
        if not prefix:
            raise
        listing.skipped.append(Skipped(prefix, f"cannot be read: {error.strerror}"))
        return
    for entry in entries:
        if entry.name.startswith((".", "~$")) or entry.name.lower() in LITTER:
            continue
        if entry.is_dir():
            yield from _walk(listing, Path(entry.path), f"{prefix}{entry.name}/", (*above, real))
        else:
            yield prefix + entry.name


def part_named(folder: str) -> int | None:
    """Such as `train`, `Test`, `seg_train` or `training_set`."""
    parts = {
        PART_WORDS[word] for word in re.split(r"[\W_\d]+", folder.lower()) if word in PART_WORDS
    }
    return parts.pop() if len(parts) == 1 else None


def _unwrapped(routes: list[list[str]]) -> list[list[str]]:
    """Without the folders that hold everything else, as unpacking a zip leaves them."""
    depth = 0
    while any(len(route) > depth + 1 for route in routes):
        if len({route[depth] for route in routes if len(route) > depth}) > 1:
            break
        depth += 1
    return [route[depth:] for route in routes]


def places(pictures: Sequence[str], labelled: bool = False) -> list[tuple[str, int]]:
    """Each picture's class, "" if it has none, and its part.

    `labelled` says that classes come from elsewhere, so `train` needs no folders inside it.
    """
    folders = list(dict.fromkeys(name.rpartition("/")[0] for name in pictures))
    routes = _unwrapped([folder.split("/") if folder else [] for folder in folders])
    parts = {route[0]: part_named(route[0]) for route in routes if route}
    named = set(parts.values())
    nested = {parts[route[0]] for route in routes if len(route) > 1}
    # A folder called train is a class if it is laid out like bus and car beside it.
    has_parts = TRAIN in named and (
        labelled or len(named - {None}) > 1 or (TRAIN in nested and None not in nested)
    )
    tops: dict[str, list[int]] = {}
    for number, route in enumerate(routes):
        tops.setdefault(route[0] if route and has_parts else "", []).append(number)
    found = {}
    for top, numbers in tops.items():
        part = parts.get(top) if has_parts else TRAIN
        inner = _unwrapped([routes[number][bool(top) :] for number in numbers])
        for number, route in zip(numbers, inner, strict=True):
            # macOS and Windows store an accented name differently.
            name = unicodedata.normalize("NFC", route[0]) if route and part is not None else ""
            found[folders[number]] = (name, TRAIN if part is None else part)
    return [found[name.rpartition("/")[0]] for name in pictures]
