"""The real window, and a user who answers its questions from a script."""

import gc
import time

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QWidget

from layerloom.gui.app import create_application
from layerloom.gui.window import MainWindow
from tests.editor.desk import Desk


class Answers:
    """Stands in for the dialogs. A question that the test did not expect fails it."""

    def __init__(self):
        self.script, self.asked = [], []

    def choose(self, question, answers):
        self.asked.append(question)
        assert self.script, f"unexpected question: {question}"
        assert self.script[0] in answers
        return self.script.pop(0)

    def _next_path(self, *_, **__):
        return self.script.pop(0)

    project_to_open = place_to_save = moved_data = _next_path


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        QApplication.processEvents()
        time.sleep(0.002)


class Studio:
    def __init__(self):
        create_application()
        self.window = window = MainWindow()
        self.document, self.training, self.files = window.document, window.training, window.files
        self.files.questions = self.answers = Answers()
        self.training.paced = False
        self.refusals = []
        self.document.refused.connect(self.refusals.append)
        window.resize(1280, 720)
        window.show()

    @property
    def page(self):
        self.window.show_page("network")
        return self.window.page("network")

    def settle(self):
        """Wait until nothing runs, and nothing is about to."""
        for _ in range(3):
            wait_until(lambda: not self.training.busy and not self.document.jobs.running)
            QApplication.processEvents()

    def load(self, design):
        self.document.reset(design)
        self.settle()

    def train(self):
        self.training.start()
        self.settle()
        return self.document.shown

    def start_slowly(self):
        """Return while a run is under way."""
        self.training.paced = True
        self.training.start()
        wait_until(lambda: self.document.training and self.document.shown.snapshot.step > 0)
        self.training.paced = False  # For the next stretch.

    def save_as(self, path):
        self.answers.script.append(path)
        self.files.save_as()
        self.settle()

    def open(self, path):
        self.window.open_path(str(path))
        self.settle()

    def close(self):
        if self.window:
            self.answers.script[:] = ["Discard"]
            assert self.window.close()
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = None
            gc.collect(1)


class Hands(Desk):
    """The editor tests' gestures, made on the real window's canvas."""

    def __init__(self, studio):
        QWidget.__init__(self)
        page = studio.page
        self.document = studio.document
        self.layers, self.editor, self.inspector = page.layers, page.editor, page.inspector
        self.canvas, self.bench = self.editor.canvas, self.editor.bench
        self.scene = self.canvas.drawing
