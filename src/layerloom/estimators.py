"""The trainer as scikit-learn estimators."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from layerloom.data.dataset import Samples
from layerloom.engine.cpu.predictor import Predictor
from layerloom.engine.ops import FLOAT, Array, Shape
from layerloom.errors import Refusal
from layerloom.layers import Dense, Flatten, Input, Layer, Output
from layerloom.network.build import Built
from layerloom.network.sketch import Link, chain
from layerloom.training.settings import Settings
from layerloom.training.start import check_codes
from layerloom.training.trainer import Trainer

_KEPT_TYPES = [np.float32, np.float64, np.uint8, np.uint16, np.int32]
"""The trainer reads these as they are, with no copy."""
FEWEST_VALIDATION_ROWS = 10
"""Fewer would choose the best epoch by luck, so they are trained on instead."""


def _checked(hidden: Any) -> Sequence[Link]:
    def is_link(link: Any, place: int) -> bool:
        if isinstance(link, tuple) and len(link) == 2 and isinstance(link[1], tuple):
            return isinstance(link[0], Layer) and all(-place <= back < place for back in link[1])
        return isinstance(link, Layer)

    if isinstance(hidden, Sequence) and all(map(is_link, hidden, range(1, len(hidden) + 1))):
        return hidden
    raise Refusal(
        "hidden must be a list of layers, such as [Dense(units=16), Dense(units=16)]. "
        "A layer may be paired with the places of earlier ones, as in (Add(), (-2, -1))."
    )


class _NetworkEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        hidden: Sequence[Link] | None = None,
        *,
        epochs: int = 100,
        batch_size: int = 32,
        learning_rate: float = 0.001,
        optimiser: str = "adam",
        schedule: str = "constant",
        warm_up: float = 0.0,
        final_rate: float = 0.01,
        loss: str = "automatic",
        momentum: float = 0.9,
        beta2: float = 0.999,
        weight_decay: float = 0.01,
        l1: float = 0.0,
        l2: float = 0.0,
        clip: float = 0.0,
        averaging: float = 0.0,
        balance_classes: bool = False,
        flip: bool = False,
        shift: int = 0,
        validation_fraction: float = 0.1,
        patience: int = 20,
        device: str = "cpu",
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.optimiser = optimiser
        self.schedule = schedule
        self.warm_up = warm_up
        self.final_rate = final_rate
        self.loss = loss
        self.momentum = momentum
        self.beta2 = beta2
        self.weight_decay = weight_decay
        self.l1 = l1
        self.l2 = l2
        self.clip = clip
        self.averaging = averaging
        self.balance_classes = balance_classes
        self.flip = flip
        self.shift = shift
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.device = device
        self.random_state = random_state

    def _train(self, x: Array, y: Array, output: Output, strata: Array) -> None:
        seed = int(check_random_state(self.random_state).randint(2**31))
        chosen = {
            k: v for k, v in self.get_params(deep=False).items() if k in Settings.model_fields
        }
        hidden = self.hidden
        if hidden is None:
            hidden = [Flatten(), Dense(units=128)] if x.ndim > 2 else [Dense(units=128)]
        if (self.flip or self.shift) and x.ndim != 4:
            raise Refusal("flip and shift need pictures, as (rows, height, width, channels).")
        self.network_ = chain([Input(shape=x.shape[1:]), *_checked(hidden), output])
        samples = Samples(x, y, *self._split(strata, seed))
        snapshot = Trainer(self.network_, samples, Settings(**chosen, seed=seed)).finish()
        if snapshot.status == "diverged":
            warnings.warn(snapshot.message, ConvergenceWarning, stacklevel=3)
        for weight in snapshot.weights.values():
            weight.flags.writeable = False  # The predictor has its own copy.
        self.weights_, self.history_ = snapshot.weights, snapshot.history
        self.n_iter_ = snapshot.step // snapshot.steps_per_epoch
        self._predictor = self._new_predictor()

    def _split(self, strata: Array, seed: int) -> tuple[Array, Array]:
        """Hold back the same share of each class, and never a class's last row."""
        if not 0 <= self.validation_fraction < 1:
            raise Refusal("validation_fraction must be at least 0 and less than 1.")
        if not self.validation_fraction:
            return np.arange(len(strata)), np.arange(0)
        order = np.random.default_rng(seed).permutation(len(strata))
        order = order[np.argsort(strata[order], kind="stable")]
        counts = np.bincount(strata)
        places = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
        held = places < np.repeat((counts * self.validation_fraction).astype(int), counts)
        if held.sum() < FEWEST_VALIDATION_ROWS:
            held[:] = False
        return order[~held], order[held]

    def _new_predictor(self) -> Predictor:
        return Predictor(Built(self.network_).graph, self.weights_)

    def _outputs(self, x: Any) -> Array:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        # On small inputs scikit-learn's checks take longer than the network, so a plain array of
        # the right shape skips them. The predictor looks at every number as it reads it.
        plain = type(x) is np.ndarray and x.dtype.kind in "fiu" and len(x.shape) > 1 and x.size
        if not plain or x.shape[1] != self.n_features_in_ or hasattr(self, "feature_names_in_"):
            x = validate_data(self, x, reset=False, allow_nd=True, dtype=_KEPT_TYPES)
        check_codes(self._predictor.graph, x)
        return self._predictor(x)[0]

    def __sklearn_is_fitted__(self) -> bool:
        return "weights_" in self.__dict__

    def __getstate__(self) -> dict[str, Any]:
        """A predictor holds machine addresses, so each process makes its own."""
        return {k: v for k, v in super().__getstate__().items() if k != "_predictor"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "weights_" in state:
            self._predictor = self._new_predictor()


class NetworkClassifier(ClassifierMixin, _NetworkEstimator):  # type: ignore[misc]
    """A network of the `hidden` layers and a softmax output, trained on arrays as they are given.

    Most parameters are those of `layerloom.training.settings.Settings`. A `validation_fraction` of
    the rows is held back to choose the best epoch, and to stop after `patience` epochs with no
    gain. After `fit`, see `weights_`, `history_`, `network_`, `n_iter_` and `classes_`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        self.__dict__.pop("weights_", None)  # If this fit fails, the last one must not answer.
        x, y = validate_data(self, X, y, allow_nd=True, dtype=_KEPT_TYPES)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise Refusal("The target has only one class, so there is nothing to tell apart.")
        self._train(x, labels.astype(np.int32), Output(shape=(len(self.classes_),)), labels)
        return self

    def predict_proba(self, X: Any) -> Array:
        return self._outputs(X)

    def predict(self, X: Any) -> Array:
        places = self._outputs(X).argmax(axis=1)
        return np.asarray(self.classes_[places])


class NetworkRegressor(RegressorMixin, _NetworkEstimator):  # type: ignore[misc]
    """As `NetworkClassifier`, with a linear output of the target's shape. Nothing is scaled."""

    def fit(self, X: Any, y: Any) -> Self:
        checks = {"allow_nd": True, "dtype": _KEPT_TYPES, "multi_output": True, "y_numeric": True}
        self.__dict__.pop("weights_", None)  # If this fit fails, the last one must not answer.
        x, y = validate_data(self, X, y, **checks)
        self._target_shape: Shape = y.shape[1:]
        targets = y.astype(FLOAT).reshape(len(y), -1)
        output = Output(task="regression", shape=targets.shape[1:])
        self._train(x, targets, output, np.zeros(len(y), int))
        return self

    def predict(self, X: Any) -> Array:
        return self._outputs(X).astype(np.float64).reshape(-1, *self._target_shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
