import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLayout

from layerloom.gui.form import Form
from layerloom.layers import Conv2D, MaxPool2D, Reshape
from layerloom.training.settings import Settings

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def show(qtbot):
    def show(model, fields=None):
        form = Form(model, fields)
        form.layout().setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        qtbot.addWidget(form)
        form.edits = []
        form.edited.connect(lambda model, name: form.edits.append(getattr(model, name)))
        form.show()
        form.activateWindow()
        QTest.qWaitForWindowActive(form)
        return form

    return show


def enter(form, name, text, finish=True):
    field = form.fields[name]
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)
    if finish:
        QTest.keyClick(field, Qt.Key.Key_Return)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("learning_rate", "3e-4", 0.0003),
        ("learning_rate", "0,002", 0.002),
        ("learning_rate", ".00000001", 1e-8),
        ("epochs", "1,500", 1500),
        ("epochs", "2e3", 2000),
        ("seed", "4294967295", 2**32 - 1),
    ],
)
def test_numbers_are_taken_as_people_type_them_and_only_when_finished(show, name, text, value):
    form = show(Settings())
    enter(form, name, text)
    assert form.edits == [value]


@pytest.mark.parametrize(
    ("name", "text", "rule"),
    [
        ("learning_rate", "0", "above 0"),
        ("learning_rate", "nan", "a number"),
        ("momentum", "1", "below 1"),
        ("epochs", "2.5", "whole number"),
        ("batch_size", "99999999", "at most 1,000,000"),
    ],
)
def test_a_value_out_of_bounds_is_explained_and_not_taken(show, name, text, rule):
    form = show(Settings())
    enter(form, name, text)
    assert form.edits == []
    assert form.problem.isVisible()
    assert rule in form.problem.text()
    assert form.fields[name].value() == getattr(Settings(), name)


def test_a_small_number_steps_by_its_first_digit(show):
    form = show(Settings(learning_rate=0.002), ["learning_rate"])
    for step in (-1, -1, 1, 1):
        form.fields["learning_rate"].stepBy(step)
    assert form.edits == [0.001, 0.0009, 0.001, 0.002]


def test_neither_the_wheel_nor_showing_a_model_is_an_edit(show):
    form = show(Settings(), ["epochs", "optimiser", "l2"])
    form.show_model(Settings(epochs=3, optimiser="adamw", l2=1 / 3))
    for field in form.fields.values():
        field.setFocus()
        wheel = QWheelEvent(
            QPointF(5, 5), QPointF(5, 5), QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton,
            Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False,
        )  # fmt: skip
        QApplication.sendEvent(field, wheel)
        QTest.keyClick(field, Qt.Key.Key_Return)
    assert form.edits == []
    assert form.fields["optimiser"].currentText() == "AdamW"
    assert [field.accessibleName() for field in form.fields.values()] == [
        "Epochs",
        "Optimiser",
        "L2",
    ]


def test_a_shape_is_typed_with_any_separator(show):
    form = show(Reshape())
    for text in ("4x4 x 1", "(2, -1)", "two by two"):
        enter(form, "shape", text)
    assert form.edits == [(4, 4, 1), (2, -1)]
    assert form.fields["shape"].text() == "2 × -1"
    assert form.problem.isVisible()


def test_the_windows_shortcuts_see_what_was_typed_and_get_undo_afterwards(show):
    form, seen = show(Settings()), []
    for keys in ("Ctrl+S", "Ctrl+Z"):
        action = QAction(form, shortcut=keys)
        action.triggered.connect(lambda _=False, keys=keys: seen.append((keys, form.model.epochs)))
        form.addAction(action)
    enter(form, "epochs", "7", finish=False)
    QTest.keyClick(form.fields["epochs"], Qt.Key.Key_S, CONTROL)
    QTest.keyClick(form.fields["epochs"], Qt.Key.Key_Z, CONTROL)
    assert seen == [("Ctrl+S", 7), ("Ctrl+Z", 7)]


def test_a_zero_that_is_no_amount_is_shown_in_words(show):
    form = show(MaxPool2D())
    stride = form.fields["stride"]
    assert stride.text() == "same as size"
    QTest.keyClick(stride, Qt.Key.Key_Return)
    stride.stepUp()
    enter(form, "stride", "0")
    assert (form.edits, stride.text()) == ([1, 0], "same as size")
    assert not form.problem.isVisible()


def test_a_complaint_stands_right_under_its_field(show):
    form = show(Conv2D())
    for name, following in (("stride", "padding"), ("filters", "kernel_size")):
        enter(form, name, "0")
        form.layout().activate()
        assert form.fields[name].y() < form.problem.y() < form.fields[following].y()
