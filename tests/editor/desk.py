"""The palette, editor and inspector side by side, and a user's hands to work them."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QHBoxLayout, QWidget

from layerloom.data.dataset import Dataset, Samples
from layerloom.data.encoding import ArrayInputs, Classes, Encoder
from layerloom.data.recipe import Recipe
from layerloom.gui.editor.editor import Editor
from layerloom.gui.editor.inspector import Inspector
from layerloom.gui.editor.layer_list import drag_data
from layerloom.gui.editor.palette import Palette
from layerloom.layers import Input, Output
from layerloom.network.sketch import chain
from layerloom.network.wiring import Port
from layerloom.project.model import Design

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def dataset(shape=(6,), classes=4):
    x, rows = np.zeros((20, *shape), np.float32), np.arange(20)
    target = Classes(column="kind", names=tuple(map(str, range(classes))))
    samples = Samples(x, (rows % classes).astype(np.int32), rows[:14], rows[14:17])
    encoder = Encoder(inputs=ArrayInputs(shape=shape), target=target)
    return Dataset(Recipe(), encoder, samples, rows[17:], x.__getitem__, "test")


def wiring(network):
    """For each node's name, the names of its sources."""
    names = {node.id: node.name for node in network.nodes}
    return {node.name: [names.get(source) for source in node.inputs] for node in network.nodes}


def trunk(network):
    """The names along first inputs, from the input to the output."""
    sources, names = wiring(network), ["output" if network.find(Output) else "block_output"]
    while sources[names[0]] and sources[names[0]][0]:
        names.insert(0, sources[names[0]][0])
    return names


class Hands:
    """Works a page that has `layers`, `editor` and `inspector`."""

    def attach(self, document, page):
        self.document, self.refusals = document, []
        self.layers, self.editor, self.inspector = page.layers, page.editor, page.inspector
        self.canvas, self.bench = self.editor.canvas, self.editor.bench
        self.scene = self.canvas.drawing
        document.refused.connect(self.refusals.append)
        return self

    def load(self, *hidden, shape=(4,)):
        self.open(chain([Input(shape=shape), *hidden, Output()]))

    def open(self, network):
        self.document.reset(Design(network=network))

    def node(self, name):
        return next(node for node in self.bench.level.nodes if node.name == name)

    def face(self, name):
        return self.scene.nodes[self.node(name).id].face

    def selected(self):
        return [node.name for node in self.bench.selected]

    def select(self, *names):
        self.bench.select(self.node(name).id for name in names)

    def centre(self, name):
        return self.scene.node_rect(self.node(name).id).center()

    def way_in(self, name, number=0):
        return QPointF(*self.scene.input_point(Port(self.node(name).id, number)))

    def way_out(self, name):
        return QPointF(*self.scene.output_point(self.node(name).id))

    def on_wire(self, name, number=0, share=0.55):
        wire = self.scene.wires[Port(self.node(name).id, number)]
        return wire.pos() + wire.line.pointAtPercent(share)

    def blank(self, across=0.5, down=0.85):
        position = QPointF(across * self.canvas.width(), down * self.canvas.height())
        return self.canvas.to_scene(position)

    def mouse(self, kind, point, keys=NO_KEYS, button=LEFT):
        viewport, position = self.canvas.viewport(), self.canvas.viewportTransform().map(point)
        changed = Qt.MouseButton.NoButton if kind == "MouseMove" else button
        held = Qt.MouseButton.NoButton if kind == "MouseButtonRelease" else button
        on_screen = viewport.mapToGlobal(position)
        event = QMouseEvent(QEvent.Type[kind], position, on_screen, changed, held, keys)
        QApplication.sendEvent(viewport, event)

    def click(self, point, keys=NO_KEYS):
        self.mouse("MouseButtonPress", point, keys)
        self.mouse("MouseButtonRelease", point, keys)

    def double_click(self, point):
        self.click(point)
        self.mouse("MouseButtonDblClick", point)
        self.mouse("MouseButtonRelease", point)

    def hold(self, start, end, keys=NO_KEYS):
        self.mouse("MouseButtonPress", start, keys)
        for share in (0.5, 1):
            self.mouse("MouseMove", start + (end - start) * share, keys)

    def drag(self, start, end, keys=NO_KEYS):
        self.hold(start, end, keys)
        self.mouse("MouseButtonRelease", end, keys)

    def drop(self, title, point):
        entry = next(entry for entry in self.layers.rows.entries if entry and entry.title == title)
        return self.drop_data(drag_data(entry), point)

    def drop_data(self, data, point):
        position = QPointF(self.canvas.mapFromScene(point))
        for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
            event = kind(position, Qt.DropAction.CopyAction, data, LEFT, NO_KEYS)
            QApplication.sendEvent(self.canvas.viewport(), event)
        return event.isAccepted()

    def press(self, *shortcuts):
        for shortcut in shortcuts:
            combination = QKeySequence(shortcut)[0]
            widget = QApplication.focusWidget()
            QTest.keyClick(widget, combination.key(), combination.keyboardModifiers())

    def type(self, text):
        for letter in text:
            QTest.keyClick(
                QApplication.focusWidget(), Qt.Key.Key_Return if letter == "\n" else letter
            )


class Desk(QWidget, Hands):
    def __init__(self, document):
        super().__init__()
        self.layers, self.editor = Palette(document), Editor(document)
        self.inspector = Inspector(document)
        self.attach(document, self)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.setSizeConstraint(QHBoxLayout.SizeConstraint.SetNoConstraint)
        for widget, width in ((self.layers, 170), (self.editor, 830), (self.inspector, 280)):
            widget.setFixedWidth(width)
            row.addWidget(widget)
        self.resize(1280, 290)
        self.show()
        self.activateWindow()
        QTest.qWaitForWindowActive(self)
        self.canvas.setFocus()
