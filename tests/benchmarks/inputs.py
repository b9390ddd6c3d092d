"""Made-up inputs of any size, for timing the whole product."""

import numpy as np
from PIL import Image


def table(folder, scale):
    random, rows = np.random.default_rng(0), 10_000 * scale
    x, site = random.normal(size=(rows, 12)).round(4), random.integers(20, size=rows)
    y = (x[:, 0] * x[:, 1] + np.sin(x[:, 2]) + site / 10 + random.normal(0, 0.3, rows)).round(3)
    lines = [",".join([*(f"x{n}" for n in range(12)), "site", "yield"])]
    lines += [f"{','.join(map(str, a))},site {b},{c}" for a, b, c in zip(x, site, y, strict=True)]
    (folder / "table.csv").write_text("\n".join(lines))
    return folder / "table.csv"


def series(folder, scale):
    days = np.arange(2000 * scale)
    level = 50 + 10 * np.sin(days * 2 * np.pi / 7) + np.random.default_rng(0).normal(size=len(days))
    lines = (f"{np.datetime64('1960-01-01') + d},{v:.2f}" for d, v in zip(days, level, strict=True))
    (folder / "series.csv").write_text("day,level\n" + "\n".join(lines))
    return folder / "series.csv"


def pictures(folder, scale):
    random = np.random.default_rng(0)
    for number in range(300 * scale):
        pixels = random.integers(128, size=(60, 80, 3), dtype=np.uint8)
        pixels[20:40, 20:40, number % 3] += 60
        place = folder / "pictures" / ("red", "green", "blue")[number % 3]
        place.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(place / f"{number}.jpg")
    return folder / "pictures"


def text(folder, scale):
    words = ["the", "a", "cat", "bird", "sees", "follows", "small", "and", "then", "sleeps.\n"]
    (folder / "text.txt").write_text(
        " ".join(np.random.default_rng(0).choice(words, 20_000 * scale))
    )
    return folder / "text.txt"


INPUTS = {make.__name__: make for make in (table, series, pictures, text)}
