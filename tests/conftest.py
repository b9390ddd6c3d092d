import gc
import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture
def document(qapp):
    from layerloom.gui.document import Document

    document = Document()
    yield document
    document.jobs.stop_all()
    gc.collect()  # Here, so that no later thread is the one to destroy this test's widgets.
