"""Each step of a job through the real window: how long it takes, and its longest freeze.

    xvfb-run -a python -m tests.benchmarks.window [table|series|pictures|text|PATH ...] [--scale 10]

Training is cut to two epochs, or for a text to 50 steps.
"""

import argparse
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabBar

from layerloom.gui.export.dialog import ExportDialog
from layerloom.gui.predict.prompt import Prompt
from tests.benchmarks.inputs import INPUTS
from tests.driver import Driver


def steps(driver, data):
    window, document, folder = driver.window, driver.document, Path(driver.folder)

    def visit(page):
        yield f"{page} page", partial(window.show_page, page)
        for bar in window.page(page).findChildren(QTabBar):
            for tab in [*range(1, bar.count()), 0] if bar.isVisible() else []:
                yield f"{page}: {bar.tabText(tab)}", partial(bar.setCurrentIndex, tab)

    def export(kind):
        dialog = window.findChild(ExportDialog)
        dialog.choose(kind)
        dialog.save(folder / f"{kind}{'.py' if kind in ('numpy', 'pytorch') else '.' + kind}")

    yield "new", window.files.new
    yield "load", partial(window.open_path, str(data))
    yield from visit("data")
    yield "network page", partial(window.show_page, "network")
    settings = document.design.settings
    short = settings.changed(epochs=2, steps_per_epoch=settings.steps_per_epoch // 10)
    yield "edit", partial(document.edit_settings, short, "Train briefly")
    yield "train", window.training.start
    yield from visit("network")
    yield from visit("results")
    yield from visit("predict")
    prompts = window.page("predict").findChildren(Prompt)
    if prompt := next((each for each in prompts if each.isVisible()), None):
        yield "write 500 characters", prompt.start
    else:
        yield "predict a file", partial(window.page("predict").open_path, str(data))
    yield "export dialog", window.commands.export.trigger
    for kind in ("npz", "safetensors", "onnx", "numpy", "pytorch"):
        yield f"export {kind}", partial(export, kind)
    window.findChild(ExportDialog).close()
    window.files.path = folder / "project.loom"
    window.files.path.unlink(missing_ok=True)
    yield "save", window.files.save
    yield "open", partial(window.open_path, str(folder / "project.loom"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=list(INPUTS))
    parser.add_argument("--scale", type=int, default=1)
    arguments, driver = parser.parse_args(), Driver()
    driver.window.training.paced = False
    print(f"After the window opens: longest freeze {driver.longest_freeze * 1000:.0f} ms")
    for name in arguments.inputs:
        data = INPUTS[name](Path(driver.folder), arguments.scale) if name in INPUTS else name
        print(f"\n{name:34} seconds  longest freeze, ms")
        for title, action in steps(driver, data):
            seconds = driver.do(action)
            print(f"  {title:32} {seconds:7.2f}  {driver.longest_freeze * 1000:6.0f}", flush=True)
    driver.window.close()


main()
