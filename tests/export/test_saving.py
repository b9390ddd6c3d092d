"""What an export leaves on disk, and what it never touches."""

from contextlib import nullcontext

import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file

from layerloom.data.encoding import Classes, Encoder, TableInputs
from layerloom.errors import Cancelled, Refusal
from layerloom.export import saving
from layerloom.export.onnx_model import model as onnx_writer
from layerloom.export.saving import export
from layerloom.network.templates import TEMPLATES
from tests.export.models import COLUMNS, SPECIES, module_at, run_of, session_of, template_run


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize(("name", "load"), [("w.npz", np.load), ("W.SAFETENSORS", load_file)])
def test_weights_keep_their_dotted_names(tmp_path, name, load):
    run = template_run()
    export(run, tmp_path / name)
    saved = dict(load(tmp_path / name))
    assert "dense_1.weight" in saved
    np.testing.assert_equal(saved, run.model.weights)


def test_onnx_has_the_promised_inputs_and_outputs(tmp_path):
    export(template_run(), tmp_path / "m.onnx")
    session = session_of(tmp_path / "m.onnx")
    assert [(each.name, each.type, each.shape) for each in session.get_inputs()] == [
        *((column.name, "tensor(double)", ["N"]) for column in COLUMNS[:4]),
        ("Höhe", "tensor(string)", ["N"]),
    ]
    assert [(each.name, each.shape) for each in session.get_outputs()] == [
        ("prediction", ["N"]),
        ("probabilities", ["N", 3]),
    ]


def test_only_an_onnx_name_that_clashes_gets_a_suffix(tmp_path):
    names = ["prediction", "prediction_2", "probabilities", "dense_1.weight", "dense_1/Add"]
    columns = tuple(each.changed(name=name) for each, name in zip(COLUMNS, names, strict=True))
    encoder = Encoder(inputs=TableInputs(columns=columns), target=SPECIES)
    export(run_of(TEMPLATES["mlp"].network(encoder.signature, 9), encoder), tmp_path / "m.onnx")
    given = [each.name for each in session_of(tmp_path / "m.onnx").get_inputs()]
    assert given == ["prediction_3", "prediction_2", "probabilities_2", *names[3:]]


@pytest.mark.parametrize(("kind", "suffix"), [("numpy", ".npz"), ("pytorch", ".safetensors")])
def test_weights_beside_a_module_replace_no_file(tmp_path, kind, suffix):
    theirs, module = tmp_path / f"m{suffix}", tmp_path / "m.py"
    theirs.write_bytes(b"the user's own")
    for _ in range(2):  # The second export finds its own weights there already.
        done = export(template_run(), module, kind)
    assert theirs.read_bytes() == b"the user's own"
    assert set(contents(tmp_path)) == {"m.py", f"m{suffix}", f"m-2{suffix}"}
    assert f"m-2{suffix}" in done.report and f'"m-2{suffix}"' in module.read_text()


def test_a_module_moves_with_its_weights(tmp_path):
    run = template_run()
    (tmp_path / "here").mkdir()
    export(run, tmp_path / "here" / "m.py")
    predict = module_at((tmp_path / "here").rename(tmp_path / "there") / "m.py")["predict"]
    assert predict(run.probes).tolist() == run.model.predict(run.probes).tolist()


@pytest.mark.parametrize("data", ["classes", "number"])
@pytest.mark.parametrize("name", ["m.onnx", "m.py"])
def test_an_export_that_disagrees_replaces_nothing(tmp_path, monkeypatch, name, data):
    run = template_run("mlp", data)
    (tmp_path / name).write_text("the last good export")
    add_column, numpy_module = onnx_writer.add_column, saving.numpy_module
    monkeypatch.setattr(
        onnx_writer, "add_column", lambda *given: add_column(*given)[::-1]
    )  # The features of a column change places.
    monkeypatch.setattr(
        saving, "numpy_module", lambda *given: numpy_module(*given).replace("=4200.0", "=3000.0")
    )
    with pytest.raises(Refusal, match="disagrees with the app"):
        export(run, tmp_path / name)
    assert contents(tmp_path) == {name: b"the last good export"}


def test_a_wrong_class_name_is_a_disagreement(tmp_path, monkeypatch):
    add_classes = onnx_writer._add_classes
    backwards = Classes(column="species", names=(*SPECIES.names[1:], SPECIES.names[0]))
    monkeypatch.setattr(
        onnx_writer, "_add_classes", lambda node, _, *rest: add_classes(node, backwards, *rest)
    )
    with pytest.raises(Refusal, match="another class"):
        export(template_run(), tmp_path / "m.onnx")


def test_the_report_gives_the_largest_difference(tmp_path):
    run = template_run()
    done = export(run, tmp_path / "m.onnx")
    assert done.agreement.rows > 1 and done.agreement.largest_difference < 1e-5
    assert f"{done.agreement.largest_difference:.2g}" in done.report and "probe" in done.report
    assert onnx.load(tmp_path / "m.onnx").metadata_props[0].key == "classes"


def test_cancelling_leaves_nothing(tmp_path):
    def give_up(fraction, doing):
        if doing.startswith("Checking"):
            raise Cancelled

    with pytest.raises(Cancelled):
        export(template_run(), tmp_path / "m.py", progress=give_up)
    assert not contents(tmp_path)


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("m.h5", None, "End it in .onnx"),
        ("m.onnx", "pytorch", "ends in .py"),
        ("nowhere/m.py", None, "Could not write"),
        ("folder.py", None, "is a folder"),
    ],
)
def test_a_bad_name_is_refused_and_leaves_nothing(tmp_path, name, kind, message):
    (tmp_path / "folder.py").mkdir()
    with pytest.raises(Refusal, match=message):
        export(template_run(), tmp_path / name, kind)
    assert [file.name for file in tmp_path.iterdir()] == ["folder.py"]


@pytest.mark.parametrize(("shift", "saved"), [(5e-5, True), (2e-4, False)])
def test_the_check_allows_a_ten_thousandth(tmp_path, monkeypatch, shift, saved):
    write, line = saving.numpy_module, "return run(encode(columns))"
    monkeypatch.setattr(
        saving, "numpy_module", lambda *given: write(*given).replace(line, f"{line} + {shift}")
    )
    with nullcontext() if saved else pytest.raises(Refusal, match="disagrees"):
        export(template_run(), tmp_path / "m.py")
    assert (tmp_path / "m.py").exists() == saved
