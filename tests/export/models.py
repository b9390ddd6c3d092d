"""Untrained runs with awkward encoders, and ways to run their exports outside the app."""

import runpy

import numpy as np
import onnx
import onnxruntime

from layerloom.data import steps
from layerloom.data.encoding import (
    Anchor,
    ArrayInputs,
    Classes,
    Encoder,
    InputColumn,
    Numbers,
    Reconstruction,
    TableInputs,
    TextInputs,
)
from layerloom.engine.weights import initial_weights
from layerloom.export.check import module_runner, onnx_inputs
from layerloom.layers import Input, Output
from layerloom.network.build import Built
from layerloom.network.templates import TEMPLATES
from layerloom.project.model import Design, Run
from layerloom.training.records import History, Snapshot

FLAG, BINS = steps.FlagMissing(), steps.Bin(edges=(3000, 4000, 6000))
COLUMNS = (
    InputColumn(
        name="mass (g)", kind="number", lowest=2700, highest=6300, missing_codes=(-999,),
        steps=(steps.Scale(centre=4200, spread=800, limit=3), FLAG, BINS),
    ),
    InputColumn(
        name="serial", kind="number", lowest=1e12, highest=1e12 + 9,
        steps=(steps.Scale(centre=1e12 + 4, spread=3),),
    ),
    InputColumn(
        name="trace", kind="number", lowest=0, highest=4e-9,
        steps=(steps.Scale(centre=2e-9, spread=1e-9),),
    ),
    InputColumn(
        name="day", kind="date", lowest=19000, highest=20000,
        steps=(steps.Scale(centre=19500, spread=300), steps.Cycle(name="week", period=7)),
    ),
    InputColumn(
        name="Höhe", kind="category", missing_words=("NA",),
        steps=(steps.LookUp(levels=("low", "höher", "2", "")),),
    ),
)  # fmt: skip
SERIES = (
    InputColumn(
        name="sales", kind="number", lowest=-5, highest=900, missing_codes=(-999,),
        anchor=Anchor(fallback=300, floor=20), steps=(steps.Scale(centre=0, spread=2, limit=4),),
    ),
    InputColumn(
        name="heat", kind="number", lowest=-5, highest=30, anchor=Anchor(fallback=9),
        steps=(steps.Scale(centre=0, spread=9), FLAG),
    ),
    *COLUMNS[3:],
)  # fmt: skip
SPECIES = Classes(column="species", names=("Adélie", "Chinstrap", "Gentoo"))
TABLE = TableInputs(columns=COLUMNS)
PICTURES = ArrayInputs(shape=(12, 9, 3), centre=120, spread=70)
ALPHABET = "\n \"'\\abé"
ENCODERS = {
    "classes": Encoder(inputs=TABLE, target=SPECIES),
    "number": Encoder(inputs=TABLE, target=Numbers(columns=("y",), centres=(1e7,), spreads=(30,))),
    "rebuilt table": Encoder(inputs=TABLE, target=Reconstruction()),
    "series": Encoder(
        inputs=TableInputs(columns=SERIES, window=5),
        target=Numbers(columns=("rain", "heat", "sales"), centres=(3, 0, 0), spreads=(2, 4, 0.1)),
    ),
    "pictures": Encoder(inputs=PICTURES, target=SPECIES),
    "rebuilt pictures": Encoder(inputs=PICTURES, target=Reconstruction()),
    "text": Encoder(
        inputs=TextInputs(alphabet=ALPHABET, context=6),
        target=Classes(column="next", names=tuple(ALPHABET)),
    ),
}


def run_of(network, encoder=None, weights=None):
    """A run with stirred weights. Without an encoder, it takes arrays of the network's shape."""
    encoder = encoder or _plain_encoder(network)
    random = np.random.default_rng(0)
    weights = weights or {
        name: (value + random.uniform(-0.05, 0.05, value.shape)).astype(np.float32)
        for name, value in initial_weights(Built(network).graph, 0).items()
    }
    snapshot = Snapshot(1, 1, 1, "finished", weights, History())
    return Run("Run 1", Design(network=network), encoder, "", snapshot)


def template_run(template="mlp", data="classes"):
    encoder = ENCODERS[data]
    return run_of(TEMPLATES[template].network(encoder.signature, 100), encoder)


def _plain_encoder(network):
    end = network.find(Output).layer
    names = tuple(f"answer {number}" for number in range(end.shape[-1]))
    target = Numbers(columns=names, centres=(0,) * len(names), spreads=(1,) * len(names))
    if end.task == "classification":
        target = Classes(column="class", names=names)
    return Encoder(inputs=ArrayInputs(shape=network.find(Input).layer.shape), target=target)


def session_of(path):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def answers_of(path, encoder, raw):
    """The export's predictions, and its probabilities if it has classes."""
    if path.suffix == ".onnx":
        return session_of(path).run(None, onnx_inputs(raw, encoder))
    return module_runner(path, encoder)(raw)


def module_at(path):
    return runpy.run_path(str(path))
