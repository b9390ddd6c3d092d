"""Remake the generated parts of the manual.

python -m docs.make layers                      the list of layers and training settings
xvfb-run -a python -m docs.make screenshots     the pictures
"""

import inspect
import sys
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import get_args

from layerloom.layers import LAYERS
from layerloom.training.settings import Settings

DOCS = Path(__file__).parent
SHARED_SETTINGS = ("activation", "bias", "initialiser", "frozen")
INTRODUCTION = """\
# Layers and training settings

`python -m docs.make layers` writes this page from the code. In Python, import a layer from
`layerloom.layers` and give its settings by name. Shapes leave out the batch; channels come last.

## Settings that many layers share
"""
INITIALISERS = """
With n inputs and m outputs, `fan_in` is uniform within ±√(1/n), `glorot` is uniform within
±√(6/(n + m)), `he` is normal with variance 2/n, and `small` is normal with deviation 0.02. Biases
start at zero. GELU is the tanh form, and leaky ReLU has slope 0.01. L1, L2 and weight decay act on
matrices, not on biases, normalisation weights or radial-basis centres.
"""


def table(fields):
    rows = ["| Setting | Default | Meaning |", "|---|---|---|"]
    for name, field in fields.items():
        choices = [f"`{each}`" for each in get_args(field.annotation) if isinstance(each, str)]
        meaning = field.description + (f" One of {', '.join(choices)}." if choices else "")
        meaning = meaning.replace("|", "\\|")
        rows.append(f"| `{name}` | `{field.default!r}` | {meaning} |")
    return "\n".join(rows) + "\n"


def describe(name, layer):
    fields = layer.model_fields
    own = {key: field for key, field in fields.items() if key not in SHARED_SETTINGS}
    shared = [f"`{key}={fields[key].default!r}`" for key in SHARED_SETTINGS if key in fields]
    parts = [f"### {name}\n", inspect.getdoc(layer) + "\n", f"    {layer.formula}\n"]
    parts += [table(own)] * bool(own) + [f"Shared: {', '.join(shared)}.\n"] * bool(shared)
    return "\n".join(parts)


def layers_page():
    dense = LAYERS["Dense"].model_fields
    parts = [INTRODUCTION, table({name: dense[name] for name in SHARED_SETTINGS}) + INITIALISERS]
    offered = sorted((item for item in LAYERS.items() if item[1].family), key=lambda i: i[1].family)
    for family, members in groupby(offered, lambda item: item[1].family):
        parts += [f"## {family}\n", *(describe(*member) for member in members)]
    note = "Loading data replaces these defaults with ones that suit it.\n"
    return "\n".join([*parts, "## Training settings\n", note, table(Settings.model_fields)])


def screenshots():
    from tests.driver import Driver

    driver = Driver()
    window = driver.window
    (DOCS / "pictures").mkdir(exist_ok=True)

    def shoot(name, page):
        driver.do(partial(window.show_page, page))
        window.statusBar().clearMessage()
        driver.wait(1)
        window.grab().save(str(DOCS / "pictures" / f"{name}.png"))

    shoot("start", "welcome")
    driver.do(partial(window.open_path, "sample:spirals"))
    driver.do(window.training.start)
    driver.document.select((driver.document.network.nodes[2].id,))
    shoot("network", "network")
    driver.do(window.files.new)
    driver.do(partial(window.open_path, "sample:breast_cancer"))
    shoot("data", "data")
    driver.do(window.training.start)
    shoot("results", "results")
    window.close()


if __name__ == "__main__":
    if sys.argv[1:] == ["screenshots"]:
        screenshots()
    else:
        (DOCS / "layers.md").write_text(layers_page(), encoding="utf-8")
