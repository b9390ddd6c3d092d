import csv

import numpy as np
import pytest

import layerloom
from layerloom.data.load import load
from layerloom.data.samples import SAMPLES
from layerloom.errors import Refusal
from layerloom.project.file import save_project
from layerloom.project.model import Design, Project
from layerloom.project.runs import train
from layerloom.training.defaults import suggest
from tests.runs.samples import dataset_at, small_design


def loaded(run, folder):
    save_project(Project(run.design, (run,)), folder / "model.loom")
    return layerloom.load(folder / "model.loom")


@pytest.fixture
def model(unbroken, tmp_path):
    return loaded(unbroken, tmp_path)


@pytest.fixture
def columns(table):
    rows = list(csv.DictReader(table.read_text().splitlines()))
    numbers = {name: [float(row[name]) for row in rows] for name in ("price", "height", "width")}
    return numbers | {"soil": [row["soil"] or None for row in rows]}


def test_a_file_columns_and_one_row_agree(model, table, columns, unbroken, dataset):
    expected = unbroken.model.outputs(dataset.raw(np.arange(120)))
    arrays = {name: np.array(values) for name, values in columns.items()}
    with_nan = columns | {"soil": [soil or np.nan for soil in columns["soil"]]}
    for data in (table, str(table), columns, arrays, with_nan):
        np.testing.assert_array_equal(model.predict_proba(data), expected)
    assert model.predict(table).tolist() == [model.classes[n] for n in expected.argmax(axis=1)]
    one = model.predict_proba({name: values[5] for name, values in columns.items()})
    np.testing.assert_allclose(one, expected[5:6], 1e-5)


def test_a_data_frame_agrees(model, table):
    pandas = pytest.importorskip("pandas")
    frame = pandas.read_csv(table)
    for data in (frame, frame.convert_dtypes(), frame.astype({"soil": "category"})):
        np.testing.assert_allclose(model.predict_proba(data), model.predict_proba(table), 1e-5)


def test_doubts_are_warned_of_and_bad_input_is_refused(model, columns):
    with pytest.warns(UserWarning, match="peat"):
        model.predict(columns | {"soil": ["peat"] * 120})
    short = {name: values for name, values in columns.items() if name != "width"}
    for data, reason in [(short, "width"), (short | {"width": [1]}, "lengths"), ([1], "named")]:
        with pytest.raises(Refusal, match=reason):
            model.predict(data)


def test_a_regression_gives_one_number_per_row(table, tmp_path, columns):
    dataset = dataset_at(table, "price")
    model = loaded(train(small_design(dataset), dataset), tmp_path)
    assert np.corrcoef(model.predict(table), columns["price"])[0, 1] > 0.9
    with pytest.raises(Refusal, match="no probabilities"):
        model.predict_proba(table)


@pytest.mark.filterwarnings("ignore:Each forecast")
def test_a_series_gives_nan_where_too_few_rows_come_before(tmp_path):
    dataset = load(SAMPLES["sales"].recipe)
    network, settings = suggest(dataset, "linear")
    run = train(Design(network=network, settings=settings.changed(epochs=1)), dataset)
    answers = loaded(run, tmp_path).predict("sample:sales")
    assert np.flatnonzero(np.isnan(answers)).tolist() == list(range(dataset.encoder.inputs.window))


def test_pictures_are_taken_as_an_array(tmp_path):
    dataset = load(SAMPLES["digits"].recipe)
    network, settings = suggest(dataset, "linear")
    run = train(Design(network=network, settings=settings.changed(epochs=1)), dataset)
    model, pixels = loaded(run, tmp_path), dataset.raw(dataset.test)
    assert model.predict(pixels[..., 0]).tolist() == run.model.predict(pixels).tolist()
    with pytest.raises(Refusal, match=r"\(samples, 8, 8, 1\)"):
        model.predict(pixels[0])
