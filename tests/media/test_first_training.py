from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QAbstractButton

from layerloom.gui.window import MainWindow
from tests.media.picture_files import class_folders


def test_a_dropped_folder_trains_after_two_clicks(qtbot, tmp_path):
    window = MainWindow()
    window.training.paced = False
    window.files.questions.choose = lambda *_: "Discard"
    qtbot.addWidget(window)
    window.show()
    dropped, left = QMimeData(), Qt.MouseButton.LeftButton
    dropped.setUrls([QUrl.fromLocalFile(class_folders(tmp_path / "pets", ["cat", "dog"], 6))])
    how = (Qt.DropAction.CopyAction, dropped, left, Qt.KeyboardModifier.NoModifier)
    window.dropEvent(QDropEvent(QPointF(), *how))
    qtbot.waitUntil(lambda: window.page("data").goal.go_on.isVisible(), timeout=30_000)

    qtbot.mouseClick(window.page("data").goal.go_on, left)
    buttons = window.page("network").findChildren(QAbstractButton)
    (train,) = [one for one in buttons if one.property("primary") and one.isVisible()]
    qtbot.mouseClick(train, left)
    qtbot.waitUntil(
        lambda: bool(window.document.runs) and not window.training.busy, timeout=120_000
    )
    run = window.document.runs[0]
    assert run.snapshot.status == "finished" and run.encoder.target.names == ("cat", "dog")
