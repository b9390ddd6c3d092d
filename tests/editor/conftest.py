import pytest

from layerloom.gui.theme import LIGHT, theme
from layerloom.network import library


@pytest.fixture(autouse=True)
def _no_kept_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(library, "folder", lambda: tmp_path / "blocks")


@pytest.fixture
def desk(qtbot, document):
    from tests.editor.desk import Desk

    desk = Desk(document)
    qtbot.addWidget(desk)
    yield desk
    theme.use(LIGHT)
