"""How quickly the editor answers on a large network: python -m tests.benchmarks.editor [NODES].

It needs a display (xvfb-run will do). Each time runs from the input event to the end of painting.
The goals are 16.7 ms for a frame of dragging and 50 ms for an edit.
"""

import os
import statistics
import sys
import tempfile
from time import perf_counter

from PySide6.QtCore import QEventLoop, QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from layerloom.gui.app import create_application
from layerloom.gui.editor import commands
from layerloom.gui.window import MainWindow
from layerloom.layers import Add, Dense, Input, LayerNorm, Output
from layerloom.network.layout import tidy
from layerloom.network.sketch import Sketch
from tests.editor.desk import Hands


def residual_network(nodes):
    sketch = Sketch()
    sketch.add(Input())
    skip = sketch.add(Dense())
    for _ in range(nodes // 4):
        sketch.add(LayerNorm())
        sketch.add(Dense())
        skip = sketch.add(Add(), skip, sketch.add(Dense()))
    sketch.add(Output())
    return tidy(sketch.network())


def timed(do):
    start = perf_counter()
    do()
    for _ in range(2):  # The scene gathers its changes, and then the view paints them.
        QApplication.processEvents()
    return 1000 * (perf_counter() - start)


def report(name, times):
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(f"  {name:<26}{statistics.median(times):8.1f}{slow:8.1f}")


def drag(desk, name, start):
    desk.hold(start, start + QPointF(40, 40))
    timed(lambda: None)
    points = [start + QPointF(40 + 6 * step, 40 + 2 * step) for step in range(60)]
    report(name, [timed(lambda point=point: desk.mouse("MouseMove", point)) for point in points])
    desk.canvas.cancel_gesture()


def edit(desk, name, do):
    """Each round is undone, so that all start from the same network."""
    times, undoing = [], []
    for _ in range(40):
        desk.select("dense_20")
        timed(lambda: None)
        before = desk.document.network
        times.append(timed(do))
        assert desk.document.network != before
        undoing.append(timed(desk.document.undo))
    report(name, times)
    report("  and its undo", undoing)


def measure(desk):
    desk.select()
    drag(desk, "drag a node", desk.centre("dense_20"))
    drag(desk, "drag a wire", desk.way_out("dense_20"))
    commands.select_all(desk.bench)
    drag(desk, "drag every node", desk.centre("dense_20"))
    steps = [QPointF(5, 2)] * 20 + [QPointF(-5, -2)] * 20
    fitted = desk.canvas.fitted
    report("pan", [timed(lambda step=step: desk.canvas.pan(step)) for step in steps])
    if fitted:
        desk.canvas.fit()
    edit(desk, "change units", lambda: desk.inspector.panel.form.fields["units"].stepUp())
    edit(desk, "drop a layer on a wire", lambda: desk.drop("Dropout", desk.on_wire("dense_20")))
    edit(desk, "delete a layer", lambda: commands.delete(desk.bench))


def main(nodes=300):
    create_application()
    window = MainWindow()
    window.resize(1280, 720)
    window.show_page("network")
    window.show()
    QTest.qWaitForWindowExposed(window)
    window.begin(None)  # As the app does. It takes loaded modules out of the collector's sight.
    loop = QEventLoop()  # QTest.qWait would keep the interpreter's lock from the loading thread.
    window.document.jobs.changed.connect(loop.quit)
    while window.document.jobs.running:
        loop.exec()
    desk = Hands().attach(window.document, window.page("network"))
    network = residual_network(nodes)
    print(f"Opening {len(network.nodes)} nodes: {timed(lambda: desk.open(network)):.0f} ms")
    print(f"{'All nodes in sight, in ms':<28}{'median':>8}{'95%':>8}")
    measure(desk)
    print(f"{'At full size, in ms':<28}{'median':>8}{'95%':>8}")
    desk.canvas.zoom_by(1 / desk.canvas.zoom)
    desk.canvas.centerOn(desk.centre("dense_20"))
    measure(desk)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update({f"XDG_{folder}_HOME": home for folder in ("CONFIG", "DATA", "STATE")})
        main(*map(int, sys.argv[1:]))
