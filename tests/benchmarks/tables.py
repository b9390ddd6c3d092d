"""How long a CSV file takes to be ready to train on, its peak memory, and how both scale.

    python tests/benchmarks/tables.py [--megabytes 100] [--shapes mixed german ...]

Each file is loaded in a fresh process, so the time includes Layerloom's imports.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

LOAD = """
import json, resource, sys, time
start = time.perf_counter()
from layerloom.data import load
from layerloom.data.recipe import Recipe
recipe = Recipe(path=sys.argv[1], targets=("target",))
source = load.read(recipe)
read = time.perf_counter()
dataset = load.prepare(source, recipe)
print(json.dumps({
    "read": read - start, "ready": time.perf_counter() - start, "cpu": time.process_time(),
    "shape": dataset.samples.x.shape,
    "peak": resource.getrusage(0).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
}))
"""
ROWS_AT_ONCE = 2000


def numbers(random, count, columns, digits):
    values = random.normal(50, 20, (columns, count)).round(digits)
    return {f"x{at}": list(map(repr, column.tolist())) for at, column in enumerate(values)}


def picks(random, count, words):
    return [words[at] for at in random.integers(len(words), size=count)]


def plain(random, count):
    """Twenty numbers, and a number to predict."""
    return numbers(random, count, 20, 4) | {"target": numbers(random, count, 1, 2)["x0"]}


def mixed(random, count):
    """Numbers with gaps, a date, a category, 100,000 users and a unique reference."""
    columns = numbers(random, count, 8, 3)
    columns["x0"] = ["NA" if cell.endswith("7") else cell for cell in columns["x0"]]
    days = np.datetime64("2015-01-01") + random.integers(3000, size=count)
    return columns | {
        "date": days.astype(str).tolist(),
        "colour": picks(random, count, ["red", "green", "blue", "black", "white"]),
        "shop": [f"s{number}" for number in random.integers(100_000, size=count).tolist()],
        "reference": [f"r{number:x}" for number in random.integers(1 << 40, size=count).tolist()],
        "target": picks(random, count, ["yes", "no"]),
    }


def stamped(random, count):
    """A time to the second on every row."""
    times = np.datetime64("2020-01-01T00:00:00") + random.integers(10**8, size=count)
    return {"time": [time.replace("T", " ") for time in times.astype(str)]} | plain(random, count)


def german(random, count):
    """Decimal commas, and thousands marks in one column."""
    columns = plain(random, count)
    columns["x0"] = [f"{float(cell) * 100:,.2f}" for cell in columns["x0"]]
    swap = str.maketrans(".,", ",.")
    return {name: [cell.translate(swap) for cell in cells] for name, cells in columns.items()}


def pixels(random, count):
    """784 small whole numbers, mostly zeros, as in MNIST saved as CSV."""
    values = random.integers(256, size=(784, count)) * (random.random((784, count)) < 0.2)
    columns = {f"pixel{at}": list(map(str, column.tolist())) for at, column in enumerate(values)}
    return columns | {"target": picks(random, count, list("0123456789"))}


def wide(random, count):
    """5,000 numbers, as from a gene array."""
    return numbers(random, count // 20, 5000, 3) | {"target": picks(random, count // 20, "AB")}


SHAPES = {make.__name__: make for make in (plain, mixed, stamped, german, pixels, wide)}


def write(path, shape, megabytes):
    random, separator = np.random.default_rng(0), ";" if shape == "german" else ","
    with path.open("w") as file:
        while file.tell() < megabytes * 1e6:
            columns = SHAPES[shape](random, ROWS_AT_ONCE)
            rows = zip(*columns.values(), strict=True)
            for row in rows if file.tell() else (columns, *rows):
                file.write(separator.join(row) + "\n")


def measure(path):
    done = subprocess.run([sys.executable, "-c", LOAD, path], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["plain", "mixed"])
    arguments = parser.parse_args()
    print("shape        MB       encoded as   read s  ready s    CPU s  peak MB  x a tenth")
    with tempfile.TemporaryDirectory() as folder:
        for shape in arguments.shapes:
            before = None
            for megabytes in (arguments.megabytes / 10, arguments.megabytes):
                path = Path(folder) / "table.csv"
                write(path, shape, megabytes)
                found = measure(path)
                growth = f"{found['ready'] / before['ready']:.1f}" if before else ""
                print(
                    f"{shape:8} {path.stat().st_size / 1e6:6.0f} {tuple(found['shape'])!s:>16} "
                    f"{found['read']:8.2f} {found['ready']:8.2f} {found['cpu']:8.2f} "
                    f"{found['peak']:8.0f} {growth:>10}"
                )
                before = found


if __name__ == "__main__":
    main()
