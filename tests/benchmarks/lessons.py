"""How long each lesson takes to open and to animate, and `Perceptron` beside scikit-learn's.

    xvfb-run -a python -m tests.benchmarks.lessons

Every part is opened in a fresh window in a process of its own, once the window has finished loading
behind its first screen. "Drawn" runs from the click to the first paint, and the goal is 300 ms.
"Ready" adds any wait for the engine or for sample data, with the kernels already compiled.
"""

import subprocess
import sys
from statistics import median
from time import perf_counter

from tests.driver import Driver


def time_part(lesson, number):
    driver, drawn, frames = Driver(), [], []
    window = driver.window

    def open_part():
        began = perf_counter()
        window.show_page("learn")
        window.page("learn").open(lesson, number)
        driver.application.processEvents()
        window.repaint()
        drawn.append(perf_counter() - began)

    ready, part = driver.do(open_part), window.page("learn").open(lesson, number)
    for _ in range(20):
        began = perf_counter()
        part.player.step() if hasattr(part, "player") else part.restart()
        driver.application.processEvents()
        frames.append(perf_counter() - began)
    window.close()
    print(f"{1000 * drawn[0]:8.0f} {1000 * ready:8.0f} {1000 * median(frames):8.1f}")


def time_lessons():
    from layerloom.gui.lessons.page import LESSONS

    print(f"{'Milliseconds':46} {'drawn':>8} {'ready':>8} {'a frame':>8}")
    for lesson, (title, parts) in enumerate(LESSONS.items()):
        for number, part in enumerate(parts):
            command = [sys.executable, "-m", __spec__.name, str(lesson), str(number)]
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


if len(sys.argv) > 1:
    time_part(*map(int, sys.argv[1:]))
else:
    time_lessons()
    time_perceptrons()
