"""The perceptron rule as a scikit-learn estimator."""

from math import inf
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from layerloom.engine.ops import Array
from layerloom.errors import Refusal
from layerloom.lessons.perceptron_rule import Units, winners

_FLOATS = (np.float64, np.float32)


class Perceptron(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Starts from zeros, outputs 1 when its sum exceeds 0, and learns from each mistake.

    The update is `learning_rate × (label − output) × input`, with labels 0 and 1. Several classes
    get a perceptron each, one against the rest, and the largest sum wins.

    After `fit`, `coef_` and `intercept_` hold the weights and biases, and `mistakes_` the number of
    rows that needed an update in each epoch. Training ends early after an epoch with none.
    """

    def __init__(
        self,
        learning_rate: float = 1.0,
        epochs: int = 50,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.shuffle = shuffle
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rate: Any = self.learning_rate
        epochs: Any = self.epochs
        if not isinstance(rate, Real) or not 0 < float(rate) < inf:
            raise Refusal(f"learning_rate must be a number above 0, not {rate!r}.")
        if not isinstance(epochs, Integral) or int(epochs) < 1:
            raise Refusal(f"epochs must be a whole number of at least 1, not {epochs!r}.")
        x, labels = validate_data(self, X, y, dtype=_FLOATS, order="C")
        check_classification_targets(labels)
        names, classes = np.unique(labels, return_inverse=True)
        if len(names) < 2:
            raise Refusal("The target has only one class. A perceptron needs two or more.")
        shuffle = None
        if self.shuffle:
            shuffle = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        units = Units.zeros(len(names), x.shape[1])
        self.mistakes_ = list(units.train(x, classes, self.learning_rate, self.epochs, shuffle))
        self.classes_, self.coef_, self.intercept_ = names, units.weights, units.biases
        self.n_iter_ = len(self.mistakes_)
        return self

    def _sums(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        x = validate_data(self, X, dtype=_FLOATS, reset=False)
        return np.asarray(x @ self.coef_.T + self.intercept_)

    def decision_function(self, X: ArrayLike) -> Array:
        """The sums: (rows,) for two classes, and (rows, classes) for more."""
        sums = self._sums(X)
        return sums if sums.shape[1] > 1 else sums[:, 0]

    def predict(self, X: ArrayLike) -> Array:
        chosen = winners(self._sums(X))
        return np.asarray(self.classes_[chosen])
