import hashlib
import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from layerloom.data.media import downloads
from tests.media.picture_files import write_pair


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A tiny stand-in for MNIST, served on the loopback address, with a cache of its own."""
    write_pair(tmp_path, "train", 30)
    write_pair(tmp_path, "t10k", 9)
    files = {name: (tmp_path / name).read_bytes() for name in downloads.FILES}
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path[1:])
            self.send_response(200 if asked[-1] in files else 404)
            self.end_headers()
            self.wfile.write(files.get(asked[-1], b""))

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    download = downloads.Download(
        "mnist",
        "MNIST",
        "",
        f"http://127.0.0.1:{server.server_port}/",
        tuple(map(len, files.values())),
        tuple(hashlib.sha256(data).hexdigest() for data in files.values()),
    )
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setitem(downloads.DOWNLOADS, "mnist", download)
    yield SimpleNamespace(download=download, files=files, asked=asked)
    server.shutdown()
    thread.join()
    server.server_close()


class Data:
    """A loader, a small table to give it, and ways to use it that wait for the result."""

    def __init__(self, document, qtbot, table):
        from layerloom.gui.data.loader import DataLoader

        self.loader, self.table = DataLoader(document), table
        self._document, self._qtbot = document, qtbot

    def wait(self):
        self._qtbot.waitUntil(lambda: not self.loader.busy, timeout=30_000)
        self._qtbot.wait(1)

    def open(self, path):
        self.loader.open(str(path))
        self.wait()

    def change(self, **changes):
        self.loader.change(self.loader.recipe.changed(**changes), "Change the data")
        self.wait()


@pytest.fixture
def data(document, qtbot, tmp_path):
    dice, table = random.Random(0), tmp_path / "plants.csv"
    rows = [
        f"{n + 1},{dice.random():.3f},{dice.random() if n % 20 else ''},"
        f"{dice.choice(['EU', 'NA', 'AS'])},{dice.choice(['short', 'tall'])}"
        for n in range(60)
    ]
    table.write_text("\n".join(["id,height,<b>width</b>,region,kind", *rows]))
    return Data(document, qtbot, table)
