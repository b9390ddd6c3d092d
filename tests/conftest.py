import gc
import os
import tempfile

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Settings, recent files and autosaves go to a scratch folder. The kernels' cache is shared.
_home = tempfile.TemporaryDirectory(prefix="layerloom-tests-")
for _folder in ("CONFIG", "DATA", "STATE"):
    os.environ[f"XDG_{_folder}_HOME"] = os.path.join(_home.name, _folder.lower())  # noqa: PTH118


def pytest_collection_finish():
    """Imported modules live for ever. Frozen, they cost nothing in each test's collection."""
    gc.freeze()


@pytest.fixture
def document(qapp):
    from layerloom.gui.document import Document

    document = Document()
    yield document
    document.jobs.stop_all()
    gc.collect()  # Here, so that no later thread is the one to destroy this test's widgets.
