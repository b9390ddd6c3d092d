"""IDX, the format of MNIST: a short header and then one array, perhaps gzipped."""

import gzip
import re
import struct
import zlib
from pathlib import Path

import numpy as np

from layerloom.data.media.limits import check_room
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
PART_BYTES = 1 << 22


def is_idx(path: Path) -> bool:
    return bool(re.search(r"(idx\d?[-._][a-z]+|-ubyte|\.idx\d?)(\.gz)?$", path.name.lower()))


def _beside(path: Path, *swaps: tuple[str, str]) -> Path | None:
    """The file named like this one but for some words, whether gzipped or not."""
    name = path.name.removesuffix(".gz")
    for old, new in swaps:
        name = re.sub(old, new, name)
    if name == path.name.removesuffix(".gz"):
        return None
    return next((one for end in ("", ".gz") if (one := path.with_name(name + end)).is_file()), None)


def labels_beside(images: Path) -> Path | None:
    return _beside(images, ("images", "labels"), (r"idx\d", "idx1"))


def test_images_beside(images: Path) -> Path | None:
    found = _beside(images, ("train", "t10k")) or _beside(images, ("train", "test"))
    return found if found and labels_beside(found) else None


def images_meant_by(path: Path) -> Path | None:
    """The images file, given it, its labels file, or a folder that holds them."""
    if path.is_dir():
        found = [one for one in path.glob("*images*") if is_idx(one) and one.is_file()]
        return min(found, key=lambda one: ("train" not in one.name, one.name), default=None)
    if not is_idx(path):
        return None
    return _beside(path, ("labels", "images"), ("idx1", "idx3")) or path


def read_idx(path: Path, progress: Progress) -> Array:
    damaged = Refusal(f"{path.name} is cut short or damaged. Download or copy it again.")
    with path.open("rb") as plain:
        # Browsers unpack a download and keep its name, so the name does not say which it is.
        file = gzip.GzipFile(fileobj=plain) if plain.peek(2)[:2] == b"\x1f\x8b" else plain
        try:
            zero, code, dimensions = struct.unpack(">HBB", file.read(4))
            if zero or code not in TYPES or not 1 <= dimensions <= 4:
                raise Refusal(f"{path.name} is named like an IDX file, but is not one.")
            shape = struct.unpack(f">{dimensions}I", file.read(4 * dimensions))
            dtype = np.dtype(TYPES[code])
            check_room(path.name, shape, dtype.itemsize, "Use a part of it.")
            array = np.empty(shape, dtype)
            space = array.reshape(-1).view(np.uint8)
            for start in range(0, len(space), PART_BYTES):
                progress(start / len(space), f"Reading {path.name}")
                part = space[start : start + PART_BYTES]
                if file.readinto(part.data) != len(part):
                    raise damaged
            if file.read(1):  # Reaching the end also has gzip check its checksum.
                raise damaged
        except (struct.error, EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise damaged from error
    return array.astype(dtype.newbyteorder("="), copy=False)
