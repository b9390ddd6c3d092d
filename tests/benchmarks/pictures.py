"""Time loading folders of photos: against a plain Pillow loop, and with ten times as many.

    python tests/benchmarks/pictures.py [PHOTOS]

The photos are 500 × 375 JPEGs of about ImageNet's size on disk. The plain loop opens, converts and
resizes each in turn, as torchvision's ImageFolder does with no workers.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from layerloom.data.load import load
from layerloom.data.recipe import Recipe

ORIGINALS = 50


def write_photos(root, count):
    dice, originals = np.random.default_rng(0), []
    for _ in range(ORIGINALS):
        coarse = Image.fromarray(dice.integers(0, 216, (30, 40, 3), np.uint8))
        pixels = np.asarray(coarse.resize((500, 375))) + dice.integers(
            0, 24, (375, 500, 1), np.uint8
        )
        Image.fromarray(pixels).save(root / "original.jpg", quality=88)
        originals.append((root / "original.jpg").read_bytes())
    for folder, files in (("few", count // 10), ("many", count)):
        for number in range(files):
            path = root / folder / f"class {number % 10}" / f"{number}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(originals[number % ORIGINALS])
    return np.mean([len(original) for original in originals])


def timed(work):
    wall, busy = time.perf_counter(), time.process_time()
    result = work()
    return time.perf_counter() - wall, time.process_time() - busy, result


def plain_loop(folder, size):
    def one(path):
        with Image.open(path) as image:
            return np.asarray(image.convert("RGB").resize(size, Image.Resampling.BILINEAR))

    return np.stack([one(path) for path in sorted(folder.glob("*/*"))])


def main(count):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        print(f"Photos of {write_photos(root, count) / 1000:.0f} kB")
        load(Recipe(path=str(root / "few")))  # Imports are not what is being timed.
        seconds = {}
        for folder in ("few", "many"):
            seconds[folder], busy, dataset = timed(
                lambda f=folder: load(Recipe(path=str(root / f)))
            )
            rows, height, width, _ = dataset.samples.x.shape
            print(
                f"{rows:>7,} photos: {seconds[folder]:6.2f} s "
                f"on {busy / seconds[folder]:.1f} cores, {1000 * busy / rows:.2f} ms of work each"
            )
        held, whole = dataset.samples.x.nbytes, psutil.Process().memory_info().rss
        print(f"Ten times as many cost {seconds['many'] / seconds['few']:.1f} times as much")
        print(f"The pixels take {held / 1e6:.0f} MB, and the process {whole / 1e6:.0f} MB")
        plain = timed(lambda: plain_loop(root / "few", (width, height)))[0]
        print(f"A plain Pillow loop takes {plain / seconds['few']:.1f} times as long")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
