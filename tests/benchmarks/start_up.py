"""Seconds from starting Python to a visible window, beside a bare pyqtgraph window.

xvfb-run -a python -m tests.benchmarks.start_up
"""

import os
import subprocess
import sys
import tempfile
from statistics import median
from time import perf_counter

LEAVE_WHEN_PAINTED = """
import os
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

class Watcher(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, lambda: os._exit(0))
        return False

watcher, show = Watcher(), QWidget.show
def show_watched(widget):
    if widget.isWindow():
        (widget.viewport() if hasattr(widget, "viewport") else widget).installEventFilter(watcher)
    show(widget)
QWidget.show = show_watched
"""
PROGRAMS = {
    "pyqtgraph": "import pyqtgraph as pg; w = pg.plot([1, 3, 2]); pg.exec()",
    "layerloom": "from layerloom.__main__ import main; main()",
}

times = {name: [] for name in PROGRAMS}
with tempfile.TemporaryDirectory() as home:
    environment = os.environ | {"XDG_CONFIG_HOME": home, "XDG_STATE_HOME": home}
    for _ in range(9):
        for name, program in PROGRAMS.items():
            began = perf_counter()
            command = [sys.executable, "-c", LEAVE_WHEN_PAINTED + program]
            subprocess.run(command, env=environment, check=True)
            times[name].append(perf_counter() - began)
bare, ours = map(median, times.values())
print(f"pyqtgraph {bare:.2f} s, Layerloom {ours:.2f} s: {ours / bare:.2f} times as long")
