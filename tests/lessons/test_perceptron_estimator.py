import subprocess
import sys

import numpy as np
import pytest
from sklearn import datasets, linear_model
from sklearn.utils.estimator_checks import check_estimator

from layerloom.errors import Refusal
from layerloom.lessons.perceptron import Perceptron
from layerloom.lessons.perceptron_rule import CORNERS, GATES, GateLearner


def test_it_is_a_scikit_learn_estimator():
    results = check_estimator(Perceptron(), on_skip=None, on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.parametrize("seed", range(4))
def test_weights_equal_scikit_learns(classes, seed):
    x, y = datasets.make_classification(
        120, 8, n_informative=6, n_classes=classes, flip_y=0.1, random_state=seed
    )
    ours = Perceptron(learning_rate=0.3, epochs=7, shuffle=False).fit(x, y)
    # scikit-learn updates on a sum of exactly 0 whatever the label. Starting it just below 0
    # makes its first answers 0, as ours are.
    theirs = linear_model.Perceptron(eta0=0.3, max_iter=7, shuffle=False, tol=None)
    theirs.fit(x, y, intercept_init=np.full(len(ours.intercept_), -1e-12))
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-9)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-9)
    np.testing.assert_array_equal(ours.predict(x), theirs.predict(x))


@pytest.mark.parametrize(
    ("gate", "weights", "mistakes"),
    [("AND", (1.0, 0.5, -1.0), [1, 3, 3, 2, 1, 0]), ("OR", (0.5, 0.5, 0.0), [1, 2, 1, 0])],
)
def test_stepping_and_fitting_reach_the_weights_worked_out_on_paper(gate, weights, mistakes):
    learner = GateLearner(gate)
    while not learner.settled:
        assert not learner.going_in_circles
        learner.step()
    model = Perceptron(learning_rate=0.5, epochs=10, shuffle=False).fit(CORNERS, GATES[gate])
    assert learner.weights == (*model.coef_[0], *model.intercept_) == weights
    assert learner.mistakes == model.mistakes_ == mistakes
    assert model.score(CORNERS, GATES[gate]) == 1


def test_xor_never_settles():
    model = Perceptron(epochs=500).fit(CORNERS, GATES["XOR"])
    assert len(model.mistakes_) == 500
    assert min(model.mistakes_) > 0


def test_classes_keep_their_names():
    x, y = datasets.make_blobs(90, centers=[(0, 9), (9, 0), (-9, -9)], random_state=0)
    names = np.array(["oak", "ash", "elm"])[y]
    assert Perceptron().fit(x, names).predict(x).tolist() == names.tolist()


@pytest.mark.parametrize(
    "setting", [{"epochs": 0}, {"epochs": 1.5}, {"learning_rate": 0}, {"learning_rate": np.nan}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(Refusal, match=next(iter(setting))):
        Perceptron(**setting).fit(CORNERS, GATES["OR"])


def test_the_learn_page_imports_nothing_slow():
    code = (
        "import sys, layerloom.gui.lessons.page;"
        "print({'numba', 'sklearn', 'scipy', 'duckdb'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
