"""Try the built Linux app as a user would: away from the checkout, with no Python on the path.

    xvfb-run -a .venv/bin/python packaging/check_app.py [dist/layerloom]

It needs xdotool and openbox. The app's settings and cache go to a scratch folder.
"""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from onnx.reference import ReferenceEvaluator
from PIL import Image
from sklearn.datasets import load_iris

from layerloom.export.spreadsheet import save_columns

PATIENCE = 120
"""Seconds. The first start compiles the kernels."""
IRIS = load_iris()


def require(holds: object, claim: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def wait_for(what: str, look: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        if time.monotonic() > deadline:
            sys.exit(f"FAILED: gave up waiting for {what}")
        time.sleep(0.1)
    return found


def xdotool(*words: str) -> str:
    return subprocess.run(["xdotool", *words], capture_output=True, text=True).stdout.strip()


def press(keys: str) -> None:
    xdotool("key", keys)
    time.sleep(0.5)


def in_front() -> str:
    return xdotool("getactivewindow", "getwindowname")


def accuracy(model: Path) -> float:
    evaluator = ReferenceEvaluator(str(model))
    (answers,) = evaluator.run(
        ["prediction"], dict(zip(evaluator.input_names, IRIS.data.T, strict=True))
    )
    return float(np.mean(answers == IRIS.target_names[IRIS.target]))


@contextmanager
def running(command: list[str], **options: Any) -> Iterator[None]:
    with subprocess.Popen(command, **options) as process:
        try:
            yield
        finally:
            process.kill()


class App:
    def __init__(self, built: Path, scratch: Path) -> None:
        self.scratch, self.cache = scratch, scratch / "cache"
        self.folder = shutil.copytree(built, scratch / "the app", symlinks=True)

    def options(self, **extra: str) -> dict[str, Any]:
        """Each start is a new user's, except for the cache."""
        home = tempfile.mkdtemp(dir=self.scratch)
        screen = {
            name: os.environ[name] for name in ("DISPLAY", "XAUTHORITY") if name in os.environ
        }
        own = {"PATH": home, "HOME": home, "XDG_CACHE_HOME": str(self.cache), "LANG": "C.UTF-8"}
        return {"cwd": self.scratch, "env": screen | own | extra}

    def command(self, *words: str, **extra: str) -> str:
        command = [str(self.folder / "layerloom"), *words]
        done = subprocess.run(command, capture_output=True, text=True, **self.options(**extra))
        require(
            not done.returncode,
            f"layerloom {' '.join(words)} {done.stderr * bool(done.returncode)}",
        )
        return done.stdout

    def kernels(self) -> dict[Path, int]:
        return {file: file.stat().st_mtime_ns for file in self.cache.rglob("*.nb[ci]")}

    def train_and_export_in_the_window(self, name: str) -> None:
        started, log = time.monotonic(), self.scratch / f"{name}.log"
        command = [str(self.folder / "layerloom"), "sample:iris"]
        with log.open("w") as errors, running(command, stderr=errors, **self.options()):
            wait_for("the window", lambda: "Layerloom" in in_front())
            print(f"ok: the {name} start opens its window in {time.monotonic() - started:.1f} s")
            wait_for("a first epoch", self._step_then_open_export)
            press("Escape")
            files = (self.scratch / f"{name}-{attempt}.onnx" for attempt in itertools.count())
            wait_for("a trained model", lambda: accuracy(self._train_and_export(next(files))) > 0.9)
            wait_for("compiling to end", self._cache_is_quiet)
        require(
            "Traceback" not in log.read_text(), f"it trains a sample and exports {log.read_text()}"
        )

    def _step_then_open_export(self) -> bool:
        press("F10")
        press("ctrl+e")
        return in_front().startswith("Export Run")

    def _train_and_export(self, file: Path) -> Path:
        press("shift+F5")  # Stop first, since Train would pause a run that is under way.
        press("F5")
        time.sleep(5)
        press("ctrl+e")
        wait_for("the export dialog", lambda: in_front().startswith("Export Run"))
        press("Return")
        wait_for("the file chooser", lambda: in_front() == "Export")
        press("ctrl+a")
        xdotool("type", str(file))
        press("Return")
        wait_for("the exported file", file.exists)
        time.sleep(0.5)
        press("Escape")
        return file

    def _cache_is_quiet(self) -> bool:
        before = self.kernels()
        time.sleep(5)
        return self.kernels() == before


def check_commands(app: App) -> None:
    """Each reader and each export draws on other libraries, which the build might have missed."""
    columns = [*IRIS.data.T, IRIS.target_names[IRIS.target]]
    for table in ("iris.csv", "iris.xlsx"):
        save_columns(app.scratch / table, [*IRIS.feature_names, "Blüte"], columns)
    duckdb.read_csv(str(app.scratch / "iris.csv")).to_parquet(str(app.scratch / "iris.parquet"))
    for number in range(24):
        picture = app.scratch / "pictures" / "ab"[number % 2] / f"{number}.jpg"
        picture.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), 10 * number).save(picture)
    (app.scratch / "western.csv").write_bytes("Höhe;Blüte\n1,5;grün\n2,5;weiß\n".encode("cp1252"))
    for data in ("iris.xlsx", "iris.parquet", "pictures", "sample:digits"):
        app.command("inspect", data)
    require("Höhe" in app.command("inspect", "western.csv"), "it reads other encodings")

    # With this setting, Numba prints each function that it compiles.
    training = ["train", "iris.csv", "--target", "Blüte", "--network", "rbf", "-o"]
    first, second = (
        app.command(*training, project, NUMBA_DUMP_BYTECODE="1") for project in ("a.loom", "b.loom")
    )
    require("LOAD_FAST" in first and "LOAD_FAST" not in second, "only a first command compiles")
    for words in (["m.onnx"], ["m.py"], ["m.safetensors"], ["t.py", "--format", "pytorch"]):
        app.command("export", "a.loom", "-o", *words)
    require(accuracy(app.scratch / "m.onnx") > 0.9, "the exported model knows its flowers")
    app.command("evaluate", "a.loom")
    require(len(app.command("predict", "a.loom", "iris.csv").splitlines()) == 151, "it predicts")


def check_registering(app: App) -> None:
    data = app.scratch / "share"
    environment = os.environ | {"XDG_DATA_HOME": str(data)}
    subprocess.run([app.folder / "register.sh"], env=environment, check=True, capture_output=True)
    entry = (data / "applications" / "layerloom.desktop").read_text()
    require(f'Exec="{app.folder}/layerloom" %f' in entry, "its menu entry starts it")


def main(built: Path) -> None:
    files = [file for file in built.rglob("*") if file.is_file() and not file.is_symlink()]
    require(files, f"{built} holds {sum(file.stat().st_size for file in files) / 1e6:.0f} MB")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with tempfile.TemporaryDirectory() as scratch, running(["openbox"], **quiet):
        app = App(built, Path(scratch))
        app.train_and_export_in_the_window("first")
        compiled = app.kernels()
        app.train_and_export_in_the_window("second")
        require(compiled and app.kernels() == compiled, "the second start compiles nothing")
        check_commands(app)
        check_registering(app)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "dist/layerloom"))
