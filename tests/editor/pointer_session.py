"""Run under a display by test_real_pointer.py: the real window, worked by xdotool."""

import json
import subprocess

from PySide6.QtCore import QEventLoop, QPointF, Qt, QTimer

from layerloom.gui.app import create_application
from layerloom.gui.window import MainWindow
from layerloom.network.wiring import Port
from tests.editor.desk import wiring

application = create_application()
window = MainWindow()
window.show_page("network")
window.setGeometry(0, 0, 1280, 720)
window.show()
page = window.page("network")
canvas, rows = page.editor.canvas, page.layers.rows


def wait_until(condition, seconds=20):
    loop, timer = QEventLoop(), QTimer(interval=20)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    QTimer.singleShot(1000 * seconds, loop, loop.quit)
    loop.exec()
    assert condition()


def drag(start, end):
    """Qt runs a drag in an event loop of its own, so xdotool must work beside us."""
    before, command = window.document.network, ["xdotool"]
    for step in range(9):
        point = start + (end - start) * (step / 8)
        command += ["mousemove", str(point.x()), str(point.y()), "sleep", "0.03"]
        command += ["mousedown", "1"] * (step == 0)
    with subprocess.Popen([*command, "mouseup", "1"]) as pointer:
        wait_until(lambda: pointer.poll() is not None and window.document.network != before)


def on_screen(point):
    return canvas.viewport().mapToGlobal(canvas.mapFromScene(QPointF(*point)))


def node(name):
    return next(node.id for node in window.document.network.nodes if node.name == name)


wait_until(lambda: window.windowHandle().isExposed())
(dense,) = rows.findItems("Dense", Qt.MatchFlag.MatchExactly)
for down in (0.3, 0.85):
    spot = QPointF(0.5 * canvas.width(), down * canvas.height()).toPoint()
    drag(rows.viewport().mapToGlobal(rows.visualItemRect(dense).center()), canvas.mapToGlobal(spot))
for source, target in (("dense_1", "dense_2"), ("dense_2", "output")):
    start = canvas.drawing.output_point(node(source))
    drag(on_screen(start), on_screen(canvas.drawing.input_point(Port(node(target), 0))))
print(json.dumps(wiring(window.document.network)))
