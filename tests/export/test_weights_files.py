"""Weights come back in strictly, and one layer's go out as a labelled table."""

import csv

import numpy as np
import pytest

from layerloom.errors import Refusal
from layerloom.export.layer_table import layer_table, layers_with_weights
from layerloom.export.saving import export
from layerloom.export.spreadsheet import save_columns
from layerloom.export.weights import load_weights, write_arrays
from layerloom.layers import Dense, Input, Output
from layerloom.network.sketch import chain
from tests.export.models import SPECIES, module_at, run_of, template_run
from tests.networks import LAYER_CASES

SQUARE = chain([Input(shape=(3,)), Output(shape=(3,))])


@pytest.mark.parametrize(
    ("name", "kind"), [("w.npz", None), ("w.safetensors", None), ("w.py", "pytorch")]
)
def test_exported_weights_come_back(tmp_path, name, kind):
    # A square matrix has the same shape in PyTorch's layout, so only the file can tell.
    for run in (template_run("resnet", "pictures"), template_run("lstm", "text"), run_of(SQUARE)):
        path = export(run, tmp_path / name, kind).files[-1]
        np.testing.assert_equal(load_weights(path, run.model.built.graph), run.model.weights)


def test_weights_trained_further_in_pytorch_come_back(tmp_path):
    torch = pytest.importorskip("torch")
    from safetensors.torch import save_file

    run = template_run("resnet", "pictures")
    export(run, tmp_path / "m.py", "pytorch")
    module = module_at(tmp_path / "m.py")
    network, x = module["load"]().train(), torch.tensor(module["encode"](run.probes))
    torch.nn.functional.cross_entropy(network.logits(x), torch.zeros(len(x)).long()).backward()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter -= 0.01 * parameter.grad
        expected = network.eval()(x).numpy()
    save_file(network.state_dict(), tmp_path / "tuned.safetensors")

    weights = load_weights(tmp_path / "tuned.safetensors", run.model.built.graph)

    tuned = run_of(run.design.network, run.encoder, weights).model
    np.testing.assert_allclose(tuned.outputs(run.probes), expected, atol=1e-4)
    assert np.abs(run.model.outputs(run.probes) - expected).max() > 1e-2


@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dense_2.bias": None}, "lack dense_2.bias"),
        ({"dense_9.bias": np.zeros(3)}, "include dense_9.bias"),
        ({"output.weight": np.zeros((3, 128))}, r"output.weight has shape \(3, 128\).*\(128, 3\)"),
        ({"output.bias": np.array([0, np.nan, 0])}, "output.bias holds values that are not finite"),
        ({"output.bias": np.array([0, 1e300, 0])}, "output.bias holds values that are not finite"),
    ],
)
def test_a_wrong_key_or_shape_is_named(tmp_path, suffix, change, message):
    model, path = template_run().model, tmp_path / f"w{suffix}"
    changed = model.weights | change
    write_arrays({name: array for name, array in changed.items() if array is not None}, path)
    with pytest.raises(Refusal, match=message):
        load_weights(path, model.built.graph)


@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
def test_a_damaged_file_is_refused_or_gives_the_same_shapes(tmp_path, suffix):
    model, path = run_of(SQUARE).model, tmp_path / f"w{suffix}"
    with pytest.raises(Refusal, match="Could not read"):
        load_weights(path, model.built.graph)
    write_arrays(model.weights, path)
    whole, random = path.read_bytes(), np.random.default_rng(0)
    for length in (0, 5, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(Refusal, match="damaged"):
            load_weights(path, model.built.graph)
    for _ in range(200):
        damaged = bytearray(whole)
        damaged[random.integers(len(whole))] = random.integers(256)
        path.write_bytes(damaged)
        try:
            assert load_weights(path, model.built.graph)["output.weight"].shape == (3, 3)
        except Refusal:
            continue


def test_pickled_arrays_are_never_opened(tmp_path):
    np.savez(tmp_path / "w.npz", **{"output.weight": np.array([{}], object)})
    with pytest.raises(Refusal, match="plain arrays"):
        load_weights(tmp_path / "w.npz", run_of(SQUARE).model.built.graph)


def read_layer(model, layer, folder):
    save_columns(folder / "layer.csv", *layer_table(model, layer))
    with (folder / "layer.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_a_layer_is_labelled_with_features_and_classes(tmp_path):
    model = template_run("linear").model
    header, *rows = read_layer(model, "output", tmp_path)
    assert header == ["weight", "from", *SPECIES.names]
    assert [row[1] for row in rows] == [*model.encoder.inputs.feature_names, ""]
    expected = np.vstack([model.weights["output.weight"], model.weights["output.bias"]])
    np.testing.assert_array_equal(np.array([row[2:] for row in rows], np.float32), expected)


def test_a_layer_named_like_a_formula_stays_text(tmp_path):
    network = chain([Input(), Dense(units=2), Output()])
    nodes = [node.changed(name=node.name.replace("dense_1", "=1+1")) for node in network.nodes]
    rows = read_layer(run_of(network.changed(nodes=nodes)).model, "=1+1", tmp_path)
    assert rows[1][0] == "'=1+1.weight"


@pytest.mark.parametrize("case", [name for name in LAYER_CASES if "default" in name])
def test_every_weight_of_every_layer_has_a_cell(case):
    model, cells = run_of(LAYER_CASES[case]).model, 0
    for layer in layers_with_weights(model):
        names, columns = layer_table(model, layer)
        assert len(set(names)) == len(columns) and len(set(map(len, columns))) == 1
        cells += np.isfinite(columns[2:]).sum()
    assert cells == sum(array.size for array in model.weights.values())
