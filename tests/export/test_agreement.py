"""Every export gives the app's answers, in onnxruntime, NumPy and PyTorch."""

import re
from typing import get_args

import numpy as np
import pytest

from layerloom.data import steps
from layerloom.data.encoding import Classes
from layerloom.engine import ops
from layerloom.export.saving import export, probes_of
from layerloom.network.build import Built
from layerloom.network.templates import TEMPLATES
from tests.export.models import COLUMNS, ENCODERS, answers_of, run_of, template_run
from tests.networks import LAYER_CASES, random_network, random_weights

FILES = {"onnx": "model.onnx", "numpy": "model.py", "pytorch": "model.py"}
# These tests choose the weights themselves, and the Activation layer's cases have every function.
SETTINGS = [name for name in LAYER_CASES if not re.search("initialiser=|activation=", name)]


@pytest.fixture(params=FILES)
def assert_agrees(request, tmp_path):
    kind = request.param
    if kind == "pytorch":
        pytest.importorskip("torch")

    def check(run):
        path, model, raw = tmp_path / FILES[kind], run.model, probes_of(run)
        export(run, path, kind)
        answers, expected = answers_of(path, run.encoder, raw), model.predict(raw)
        if isinstance(run.encoder.target, Classes):
            assert answers[0].tolist() == expected.tolist()
            np.testing.assert_allclose(answers[1], model.outputs(raw), rtol=0, atol=1e-4)
        else:
            expected = expected[:, 0] if expected.shape[1:] == (1,) else expected
            assert answers[0].shape == expected.shape
            np.testing.assert_allclose(answers[0], expected, rtol=0, atol=1e-4)

    return check


@pytest.mark.parametrize(
    ("template", "data"),
    [
        (template, data)
        for template in TEMPLATES
        for data, encoder in ENCODERS.items()
        if TEMPLATES[template].suits(encoder.signature)
    ],
)
def test_templates_on_every_kind_of_data(assert_agrees, template, data):
    assert_agrees(template_run(template, data))


@pytest.mark.parametrize("case", SETTINGS)
def test_every_setting_of_every_layer(assert_agrees, case):
    network = LAYER_CASES[case]
    assert_agrees(run_of(network, weights=random_weights(network)))


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs(assert_agrees, seed):
    network = random_network(seed)
    assert_agrees(run_of(network, weights=random_weights(network, seed)))


def test_the_cases_cover_every_op_and_every_step():
    tensors = [tensor for case in SETTINGS for tensor in Built(LAYER_CASES[case]).graph.tensors]
    assert {type(tensor.op) for tensor in tensors} == set(ops.Op.__subclasses__())
    used = {type(step) for column in COLUMNS for step in column.steps}
    assert used == set(get_args(get_args(steps.Step)[0]))
