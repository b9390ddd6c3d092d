"""How long each lesson takes to open and to animate, and `Perceptron` beside scikit-learn's.

Every part is opened in a fresh window in a process of its own. "Drawn" runs from the click to the
first paint, and the goal is 300 ms; for the first part, the click is on the Learn page itself.
"Ready" adds any wait for the engine or for sample data to load, with the kernels already compiled.
"""

import os
import subprocess
import sys
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep


def time_part(lesson, number):
    from layerloom.gui.app import create_application
    from layerloom.gui.window import MainWindow

    application = create_application()
    sys.setswitchinterval(0.001)
    window = MainWindow()
    window.setFixedSize(1280, 720)
    window.show()
    document = window.document
    if lesson or number:
        window.show_page("learn")
    application.processEvents()
    began = perf_counter()
    window.show_page("learn")
    part = window.page("learn").open(lesson, number)
    application.processEvents()
    window.repaint()
    drawn = perf_counter() - began
    while document.jobs.running:
        application.processEvents()
        sleep(0.002)
    ready, frames = perf_counter() - began, []
    for _ in range(20):
        began = perf_counter()
        part.player.step() if hasattr(part, "player") else part.restart()
        application.processEvents()
        frames.append(perf_counter() - began)
    document.jobs.stop_all()
    print(f"{1000 * drawn:8.0f} {1000 * ready:8.0f} {1000 * median(frames):8.1f}")


def time_lessons():
    from layerloom.gui.lessons.page import LESSONS

    print(f"{'Milliseconds':46} {'drawn':>8} {'ready':>8} {'a frame':>8}")
    for lesson, (title, parts) in enumerate(LESSONS.items()):
        for number, part in enumerate(parts):
            command = [sys.executable, __file__, str(lesson), str(number)]
            name = f"{title}: {part.title}".removesuffix(": ")
            print(f"{name:46} {subprocess.check_output(command, text=True)}", end="")


def time_perceptrons():
    from sklearn import datasets, linear_model

    from layerloom.lessons.perceptron import Perceptron

    print(f"\n{'Ten epochs, milliseconds':46} {'ours':>8} {'sklearn':>8} {'ratio':>8}")
    for rows, columns, classes in ((150, 8, 3), (100_000, 20, 2), (20_000, 200, 10)):
        x, y = datasets.make_classification(
            rows, columns, n_informative=6, n_classes=classes, random_state=0
        )
        times = []
        for model in (Perceptron(epochs=10), linear_model.Perceptron(max_iter=10, tol=None)):
            trials = []
            for _ in range(4):
                began = perf_counter()
                model.fit(x, y)
                trials.append(1000 * (perf_counter() - began))
            times.append(min(trials))
        name = f"{rows:,} rows, {columns} columns, {classes} classes"
        print(f"{name:46} {times[0]:8.1f} {times[1]:8.1f} {times[1] / times[0]:8.1f}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        time_part(*map(int, sys.argv[1:]))
    else:
        with TemporaryDirectory() as home:  # The window keeps away from the user's own settings.
            os.environ.update({f"XDG_{kind}_HOME": home for kind in ("CONFIG", "DATA", "STATE")})
            os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
            os.environ["QT_LOGGING_RULES"] = "default.warning=false"
            time_lessons()
        time_perceptrons()
