"""Time the data page on a long table: showing it, and redrawing it at each jump of the scroll bar.

xvfb-run python tests/benchmarks/scrolling.py [ROWS]
"""

import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np

from layerloom.gui.app import create_application
from layerloom.gui.data.loader import DataLoader
from layerloom.gui.data.page import DataPage
from layerloom.gui.document import Document

JUMPS = 200


def write_table(path, rows):
    numbers = ", ".join(f"round(100 * random(), 3) as x{n}" for n in range(7))
    duckdb.sql(
        f"""select range as id, 'town ' || (range * 7919 % 300) as town, {numbers},
            date '2020-01-01' + (1000 * random())::int as day,
            if(random() < 0.1, null, round(random(), 2)) as gappy, random() < 0.5 as answer
            from range({rows})"""
    ).write_csv(str(path))


def measure(application, path):
    document = Document()
    loader = DataLoader(document)
    page = DataPage(document, loader)
    page.resize(1280, 620)
    page.show()
    application.processEvents()
    loader.open(str(path))
    pauses = []
    while loader.busy or not page.table.rows.rowCount() or len(pauses) < 20 or max(pauses[-5:]) > 2:
        start = time.thread_time()
        application.processEvents()
        pauses.append(1000 * (time.thread_time() - start))
        time.sleep(0.005)
    bar, frames = page.table.verticalScrollBar(), []
    for place in np.random.default_rng(0).integers(0, bar.maximum(), JUMPS).tolist():
        start = time.perf_counter()
        bar.setValue(place)
        application.processEvents()
        frames.append(1000 * (time.perf_counter() - start))
    print(
        f"{page.table.rows.rowCount():>10,} rows: drawn in {max(pauses):.0f} ms; a jump takes "
        f"{np.median(frames):.1f} ms, and 99 in 100 under {np.percentile(frames, 99):.1f} ms"
    )
    page.close()
    return np.median(frames)


def main(rows):
    application, frames = create_application(), []
    with tempfile.TemporaryDirectory() as scratch:
        for count in (1000, rows):
            write_table(path := Path(scratch) / f"{count}.csv", count)
            frames.append(measure(application, path))
    print(f"The long table takes {frames[1] / frames[0]:.2f} times as long to redraw")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
