import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from layerloom import NetworkClassifier, NetworkRegressor
from layerloom.layers import Conv2D, Dense, Embedding, Flatten, MaxPool2D


@parametrize_with_checks([NetworkClassifier(), NetworkRegressor()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_a_cnn_learns_digits():
    digits = load_digits()
    images, labels = digits.images[..., None] / 16, digits.target
    hidden = [Conv2D(filters=32, padding="valid"), MaxPool2D(size=2), Flatten(), Dense(units=64)]
    model = NetworkClassifier(hidden, epochs=15, validation_fraction=0.0, random_state=0)
    model.fit(images[:1500], labels[:1500])
    assert model.n_iter_ == 15
    assert model.score(images[1500:], labels[1500:]) > 0.85
    together = model.predict_proba(images)
    np.testing.assert_allclose(model.predict_proba(images[-1:]), together[-1:], atol=1e-5)


def test_search_and_cross_validation_with_workers():
    x, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), NetworkClassifier(random_state=0))
    assert cross_val_score(pipeline, x, y, cv=3).mean() > 0.9
    grid = {"networkclassifier__learning_rate": [1e-7, 1e-2]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2).fit(x, y)
    assert search.best_params_ == {"networkclassifier__learning_rate": 1e-2}


def test_codes_outside_the_vocabulary_are_refused():
    x, y = np.array([[0, 1], [2, 1]]), [0, 1]
    model = NetworkClassifier([Embedding(vocabulary=3), Flatten()], epochs=1).fit(x, y)
    with pytest.raises(ValueError, match="from 0 to 2"):
        model.predict(x + 1)


def test_importing_loads_no_qt():
    code = "import sys, layerloom; layerloom.NetworkClassifier; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_rows_of_a_record_array_are_read_as_they_are():
    x, y = load_iris(return_X_y=True)
    records = np.zeros(len(x), [("x", "f8", (4,)), ("other", "i4")])
    records["x"] = x
    fits = [NetworkClassifier(epochs=2, random_state=0).fit(each, y) for each in (x, records["x"])]
    np.testing.assert_array_equal(*(fit.predict_proba(x) for fit in fits))


@pytest.mark.parametrize("hidden", [(16, 16), Dense(), [(Dense(), (-5,))]], ids=repr)
def test_a_refused_fit_says_why_and_leaves_no_stale_model(hidden):
    x, y = load_iris(return_X_y=True)
    model = NetworkClassifier(epochs=1).fit(x, y)
    with pytest.raises(ValueError, match="list of layers"):
        model.set_params(hidden=hidden).fit(x, y + 7)
    with pytest.raises(NotFittedError):
        model.predict(x)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_a_forked_process_trains_to_the_same_weights():
    code = """
import os, numpy as np
from layerloom import NetworkClassifier
x, y = np.random.default_rng(0).normal(size=(512, 200)), np.arange(512) % 2
model = NetworkClassifier(epochs=2, batch_size=256, random_state=0)
first = model.fit(x, y).predict_proba(x)
if os.fork():
    os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
os._exit(int((model.fit(x, y).predict_proba(x) != first).any()))
"""
    assert subprocess.run([sys.executable, "-c", code], timeout=120).returncode == 0
