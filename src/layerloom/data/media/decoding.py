"""Many picture files to one array, on all cores."""

import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from math import sqrt
from pathlib import Path

import numpy as np

from layerloom.data.media.limits import check_room
from layerloom.data.media.pixels import (
    FOURTEEN_BITS,
    TWELVE_BITS,
    Picture,
    Rule,
    converted,
    is_full_range,
    read_picture,
    upright_size,
)
from layerloom.data.media.sources import Skipped, white_of
from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.progress import Progress

HEADERS_SURVEYED = 200
KEPT_WHOLE = 96 * 96
SHRUNK_TO = 64 * 64
"""Pictures with more pixels than the first are shrunk to about the second, which trains quickly."""
FILES_PER_TASK = 8
SMALLER = "Choose a smaller picture size."


@dataclass
class Decoded:
    pictures: list[Picture]
    kept: list[int]
    """For each picture, its place among the names that were asked for."""
    skipped: list[Skipped]


def survey(root: Path, names: Sequence[str]) -> Counter[tuple[int, int]]:
    """The sizes of pictures taken evenly from the list."""
    sizes: Counter[tuple[int, int]] = Counter()
    for name in names[:: len(names) // HEADERS_SURVEYED + 1]:
        with suppress(Refusal):
            sizes[upright_size(root / name)] += 1
    return sizes


def suitable_size(sizes: Counter[tuple[int, int]]) -> tuple[int, int]:
    if not sizes:
        return (64, 64)
    ((height, width), count), = sizes.most_common(1)  # fmt: skip
    area, aspect = float(height * width), width / height
    if count <= sizes.total() / 2:
        heights, widths = np.array(list(sizes.elements()), float).T
        area, aspect = np.median(heights * widths), np.exp(np.mean(np.log(widths / heights)))
        aspect = 1 if 0.7 < aspect < 1 / 0.7 else aspect
    area = area if area <= KEPT_WHOLE else SHRUNK_TO
    return max(1, round(sqrt(area / aspect))), max(1, round(sqrt(area * aspect)))


def decode(root: Path, names: Sequence[str], rule: Rule, progress: Progress) -> Decoded:
    """Pillow lets go of the interpreter's lock while it decodes and resizes, so threads suffice."""
    what = f"{len(names):,} pictures of {rule.size[0]} × {rule.size[1]}"
    check_room(what, (len(names), *rule.size), 1, SMALLER)
    found = Decoded([], [], [])

    def read_some(start: int) -> list[Picture | str]:
        some = names[start : start + FILES_PER_TASK]
        return [_picture_or_reason(root / name, rule) for name in some]

    pool, widest = ThreadPoolExecutor(_cores()), 1
    try:
        starts = range(0, len(names), FILES_PER_TASK)
        for start, results in zip(starts, pool.map(read_some, starts), strict=True):
            progress(start / len(names), f"Reading picture {start + 1:,} of {len(names):,}")
            for place, result in enumerate(results, start):
                if isinstance(result, str):
                    found.skipped.append(Skipped(names[place], result))
                    continue
                if result.pixels.nbytes > widest:
                    widest = result.pixels.nbytes
                    check_room(what, (len(names),), widest, SMALLER)
                found.pictures.append(result)
                found.kept.append(place)
    finally:
        pool.shutdown(cancel_futures=True)
    if not found.pictures:
        name, reason = found.skipped[0]
        raise Refusal(f"No picture in {root.name} could be read. For one, {name} {reason}.")
    return found


def _picture_or_reason(path: Path, rule: Rule) -> Picture | str:
    try:
        return read_picture(path, rule)
    except Refusal as refusal:
        return str(refusal)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def white_level(pictures: Sequence[Picture]) -> float:
    """What white is in the deepest of these pictures."""
    deep = [picture.pixels for picture in pictures if picture.pixels.dtype != np.uint8]
    if not deep:
        return 255.0
    peaks = np.array([pixels.max() for pixels in deep], float)
    if all(pixels.dtype == np.uint16 for pixels in deep) and _are_from_two_cameras(peaks):
        return float(TWELVE_BITS)
    brightest = float(peaks.max())
    # 255 and below would say that the files have 8 bits.
    return white_of(max(brightest, 256) if deep[0].dtype == np.uint16 else brightest)


def _are_from_two_cameras(peaks: Array) -> bool:
    """Whether some pictures fill 12 bits and the rest 16. Dim ones from one camera leave no gap."""
    lower = peaks[peaks <= FOURTEEN_BITS]
    return 0 < len(lower) < len(peaks) and bool(lower.max() <= TWELVE_BITS < 2 * np.median(lower))


def stacked(pictures: list[Picture], channels: int, white: float) -> Array:
    """One array in the deepest type that is needed. It empties the list, to spare memory."""
    types = {picture.pixels.dtype for picture in pictures}
    dtype = np.result_type(*types, np.uint8 if white == 255 else np.float32)
    if white > 255 and np.dtype(np.float32) not in types and white <= 65535:
        dtype = np.dtype(np.uint16)
    if white == TWELVE_BITS and any(is_full_range(picture.pixels) for picture in pictures):
        dtype = np.dtype(np.float32)  # Fractions keep all their levels on the smaller scale.
    x = np.empty((len(pictures), *pictures[0].pixels.shape[:2], channels), dtype)
    while pictures:
        pixels = pictures.pop().pixels
        x[len(pictures)] = converted(pixels, channels, white, dtype)
    return x
