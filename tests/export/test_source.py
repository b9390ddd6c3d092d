"""Generated modules are tidy, forgiving of how values come, and keep users' text as text."""

import ast
import datetime
import subprocess
import sys

import numpy as np
import pytest

from layerloom.data import steps
from layerloom.data.encoding import Classes, Encoder, InputColumn, TableInputs
from layerloom.errors import Refusal
from layerloom.export.formats import FORMATS
from layerloom.export.saving import export
from layerloom.export.source.modules import numpy_module, torch_module
from layerloom.export.source.writing import call, sequence, wrapped
from layerloom.export.usage import usage
from layerloom.layers import Add, Dense, Input, Output
from layerloom.network.sketch import Sketch
from layerloom.network.templates import fitted
from tests.export.models import answers_of, module_at, run_of, template_run

SOME_OF_EACH = [
    ("mlp", "classes"), ("rbf", "number"), ("lstm", "series"), ("resnet", "pictures"),
    ("autoencoder", "rebuilt pictures"), ("gpt", "text"),
]  # fmt: skip
AWKWARD = [
    '"""); raise SystemExit #', "it's\nimport no_such_module", "back\\", "{x}%s",
    "日本\u2028\u202e", "forward", "class", "x", "W", "relu", "1", "a b", "a_b",
    "training", "/",
]  # fmt: skip


@pytest.mark.parametrize("write", [numpy_module, torch_module])
@pytest.mark.parametrize(("template", "data"), SOME_OF_EACH)
def test_a_module_holds_only_what_it_uses(write, template, data):
    source = write(template_run(template, data).model, "m.npz")
    tree = ast.parse(source)
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    defined = {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    defined |= {alias.asname or alias.name for node in imports for alias in node.names}
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    assert defined - used <= {"predict", "generate"}
    assert max(map(len, source.splitlines())) <= 100


def test_the_numpy_module_needs_nothing_else(tmp_path):
    export(template_run("gpt", "text"), tmp_path / "m.py")
    script = (
        "import sys, numpy.random; before = set(sys.modules); import m; m.generate('a', 9)\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert set(result.stdout.decode().split()) - sys.stdlib_module_names - {"numpy"} == {"m"}


@pytest.mark.parametrize("kind", ["onnx", "numpy", "pytorch"])
def test_awkward_names_stay_text(tmp_path, monkeypatch, kind):
    if kind == "pytorch":
        pytest.importorskip("torch")
    levels = (steps.LookUp(levels=tuple(AWKWARD)),)
    columns = tuple(InputColumn(name=name, kind="category", steps=levels) for name in AWKWARD)
    target = Classes(column=AWKWARD[0], names=tuple(AWKWARD))
    encoder, sketch = Encoder(inputs=TableInputs(columns=columns), target=target), Sketch()
    sketch.add(Input())
    for name in AWKWARD:  # Each is used twice, so it needs a variable of its own.
        sketch.add(Add(), sketch.add(Dense(units=4), name=name), sketch.add(Dense(units=4)))
    sketch.add(Output())
    run = run_of(fitted(sketch.network(), encoder.signature), encoder)
    path = tmp_path / f"it's {kind}{FORMATS[kind].suffix}"

    export(run, path, kind)

    names, chances = answers_of(path, encoder, run.probes)
    assert names.tolist() == run.model.predict(run.probes).tolist()
    np.testing.assert_allclose(chances, run.model.outputs(run.probes), atol=1e-4)
    assert run_usage(run, kind, path, monkeypatch)[0][0] in AWKWARD


def run_usage(run, kind, path, monkeypatch):
    """What the dialog's lines print."""
    printed = []
    monkeypatch.chdir(path.parent)
    monkeypatch.syspath_prepend(path.parent)
    exec(usage(run.model, kind, path.name), {"print": printed.append})
    sys.modules.pop(path.stem, None)
    return printed


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    ("template", "data"),
    [("linear", "classes"), ("linear", "series"), ("linear", "pictures"), ("lstm", "text")],
)
def test_the_lines_that_use_an_export_run(tmp_path, monkeypatch, template, data, kind):
    if kind == "pytorch":
        pytest.importorskip("torch")
    run, path = template_run(template, data), tmp_path / f"model{FORMATS[kind].suffix}"
    export(run, path, kind)
    assert len(run_usage(run, kind, path, monkeypatch)[-1]) > 0


def test_values_may_come_as_people_have_them(tmp_path):
    run, nan = template_run(), float("nan")
    export(run, tmp_path / "m.py")
    encode = module_at(tmp_path / "m.py")["encode"]
    raw = {
        "mass (g)": np.array([3500, nan, nan, nan, nan]),
        "serial": np.array([1e12, 1e12 + 1, nan, 1e12, 1e12]),
        "trace": np.zeros(5),
        "day": np.array([19782, 19782.5, nan, nan, 19782]),
        "Höhe": np.array(["low", "2", "", "", ""], object),
    }
    loose = {
        "Höhe": [" low ", 2.0, None, nan, "NA"],
        "day": ["2024-02-29", datetime.datetime(2024, 2, 29, 12), None, "", 19782],
        "trace": (0, 0, 0, 0, 0),
        "serial": ["1000000000000", "1000000000001", "NA", "1e12", "1e12"],
        "mass (g)": [3500, None, "", float("inf"), -999],
        "unused": [],
    }
    stamps = np.array(["2024-02-29", "2024-02-29T12", "NaT", "NaT", "2024-02-29"], "M8[ns]")
    for columns in (loose, loose | {"day": stamps}):
        np.testing.assert_allclose(encode(columns), run.encoder.inputs.encode(raw), atol=1e-6)


def test_pictures_of_another_shape_are_refused(tmp_path):
    export(template_run("linear", "pictures"), tmp_path / "m.py")
    with pytest.raises(ValueError, match=r"\(12, 9, 3\)"):
        module_at(tmp_path / "m.py")["predict"](np.zeros((1, 3, 12, 9)))


def test_cold_generation_follows_the_likeliest_characters(tmp_path):
    run = template_run("gpt", "text")
    export(run, tmp_path / "m.py")
    text = module_at(tmp_path / "m.py")["generate"]("ab", length=8, temperature=1e-5)
    codes = np.array([run.encoder.inputs.alphabet.index(letter) for letter in text])
    assert run.model.predict(codes[None, :6])[0, 1:].tolist() == list(text[2:7])
    assert run.model.predict(codes[None, 3:9])[0, -1] == text[9]


@pytest.mark.parametrize("seed", range(20))
def test_breaking_a_long_line_keeps_its_meaning(seed):
    random = np.random.default_rng(seed)
    letters = list("ab ,()[]'\"\\\né日#=")
    texts = ["".join(random.choice(letters, random.integers(40))) for _ in range(12)]
    statement = f"x = {call('f', texts[0], call('g', levels=sequence(texts)), last=-1.5)}"
    assert ast.dump(ast.parse(wrapped(statement))) == ast.dump(ast.parse(statement))
    assert eval(sequence(texts)) == texts


def test_the_lines_run_for_a_name_that_cannot_be_imported(tmp_path, monkeypatch):
    run, path = template_run(), tmp_path / "model.v2.py"
    export(run, path)
    assert run_usage(run, "numpy", path, monkeypatch)[0][0] in run.encoder.target.names


def test_a_module_may_not_hide_one_that_it_needs(tmp_path):
    with pytest.raises(Refusal, match="would hide"):
        export(template_run(), tmp_path / "numpy.py")


def test_a_series_without_its_window_is_refused(tmp_path):
    run = template_run("linear", "series")
    export(run, tmp_path / "m.py")
    flat = {name: windows[0] for name, windows in run.probes.items()}
    with pytest.raises(ValueError, match="list of windows"):
        module_at(tmp_path / "m.py")["predict"](flat)
