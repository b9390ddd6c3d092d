"""The real window, driven from a script, with preferences and autosaves in a scratch folder."""

import os
import tempfile
from time import perf_counter

from PySide6.QtCore import QEventLoop, Qt, QTimer

from layerloom.gui.app import create_application
from layerloom.gui.window import MainWindow


class Driver:
    def __init__(self):
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = self._scratch.name
        for name in ("CONFIG", "DATA", "STATE"):
            os.environ[f"XDG_{name}_HOME"] = f"{self.folder}/{name}"
        self.application = create_application()
        self.window = MainWindow()
        self.document = self.window.document
        self.window.files.questions.choose = lambda *_: "Discard"
        self.document.refused.connect(lambda message: print("Refused:", message))
        self.window.resize(1280, 720)
        self.window.show()
        self.longest_freeze, self._tick = 0.0, perf_counter()
        self._clock = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._note_freeze)
        self._clock.start()
        self.do(lambda: self.window.begin(None))

    def _note_freeze(self):
        self.longest_freeze = max(self.longest_freeze, perf_counter() - self._tick)
        self._tick = perf_counter()

    def wait(self, seconds):
        loop = QEventLoop()
        QTimer.singleShot(round(1000 * seconds), loop.quit)
        loop.exec()

    def do(self, action):
        """Act, wait until the window has been idle a while, and return how long it was busy."""
        began = self._tick = perf_counter()
        self.longest_freeze = 0.0
        action()
        window, busy_until = self.window, perf_counter()
        while perf_counter() - busy_until < 0.3:
            busy = window.loader.busy or window.training.busy or self.document.jobs.running
            self.wait(0.01)
            busy_until = perf_counter() if busy else busy_until
        return busy_until - began
