"""The simple guessers that a network has to beat: a constant, a linear model, the last value."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from math import ceil, prod

import numpy as np
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV

from layerloom.analysis.cases import Cases, in_parts, kind_of, own_copy, spread_over
from layerloom.data.encoding import (
    ArrayInputs,
    Classes,
    Encoder,
    InputColumn,
    Numbers,
    Raw,
    TableInputs,
)
from layerloom.data.steps import Bin, Scale
from layerloom.engine.ops import FLOAT, Array
from layerloom.progress import Progress

MOST_NUMBERS = 8_000_000
"""The linear model is fitted on no more rows than hold this many inputs: about a second's work."""
MOST_PIXELS = 1200
"""Larger pictures are averaged down for it, so that it still sees thousands of them."""
MOST_CHARACTERS = 1_000_000
MOST_CODES = 2000
FURTHEST = 1e6
"""In standard deviations. A wild cell must not overflow."""


@dataclass(frozen=True)
class Baselines:
    constant: Array
    linear: Callable[[Raw], Array]

    def guesses(self, cases: Cases, progress: Progress) -> dict[str, Array]:
        linear, parts = [], in_parts(cases.encoder, cases.rows)
        for number, rows in enumerate(parts):
            progress(number / len(parts), "Trying a linear model")
            linear.append(self.linear(cases.raw(rows)))
        found = {
            "constant": np.broadcast_to(self.constant, cases.truth.shape),
            "linear": np.concatenate(linear),
        }
        last = _last_values(cases, found["constant"])
        return found if last is None else found | {"last_value": last}


def rows_to_fit(encoder: Encoder) -> int:
    """How many rows the baselines may learn from."""
    inputs, size = encoder.inputs, prod(encoder.inputs.shape)
    if kind_of(encoder) == "text":
        return max(1, MOST_CHARACTERS // size)
    if kind_of(encoder) != "reconstruction":
        if isinstance(inputs, TableInputs):
            size = prod(_straightened(inputs).shape)
        size = min(encoder.signature.vocabulary, MOST_CODES) or size // _pooling(inputs.shape) ** 2
    classes = len(encoder.target.names) if isinstance(encoder.target, Classes) else 1
    return max(200, MOST_NUMBERS // max(size, 40) // ceil(classes / 10))


def fit(examples: Cases, narrowest: int, progress: Progress) -> Baselines:
    """`narrowest` is how many numbers an autoencoder squeezes each sample into."""
    encoder, truth = examples.encoder, examples.truth
    progress(0, "Fitting a linear model")
    if kind_of(encoder) == "text":
        return _letter_pairs(examples)
    if kind_of(encoder) == "reconstruction":
        return _principal_components(examples, narrowest)
    features = _features(encoder)
    parts = []
    for rows in in_parts(encoder, examples.rows):
        progress(0, "Fitting a linear model")
        parts.append(features(examples.raw(rows)))
    x = np.concatenate(parts)
    if isinstance(encoder.target, Numbers):
        line = RidgeCV(np.logspace(-3, 4, 8)).fit(x.astype(np.float64), truth)
        return Baselines(
            truth.mean(axis=0), lambda raw: line.predict(features(raw)).reshape(-1, truth.shape[1])
        )
    commonest = np.asarray(np.bincount(truth).argmax())
    if np.all(truth == commonest):
        return Baselines(commonest, lambda raw: np.full(len(features(raw)), commonest))
    # Pixels are many and alike, so they need a firmer hand than a table's columns.
    are_pixels = isinstance(encoder.inputs, ArrayInputs) and not encoder.inputs.vocabulary
    penalty = max(1.0, x.shape[1] / 10) if are_pixels else 1.0
    steps = int(np.clip(400_000_000 // x.size, 50, 500))
    logistic, middle = LogisticRegression(C=1 / penalty, max_iter=steps, tol=3e-4), x.mean(axis=0)
    _fit_alone(logistic, x - middle, truth)
    return Baselines(commonest, lambda raw: logistic.predict(features(raw) - middle))


def _fit_alone(logistic: LogisticRegression, x: Array, truth: Array) -> None:
    """The solver flits between NumPy's and SciPy's BLAS, whose threads would fight."""
    from layerloom.engine.cpu.threads import one_blas_thread

    with one_blas_thread, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # The last steps change few answers.
        logistic.fit(x, truth)


def _features(encoder: Encoder) -> Callable[[Raw], Array]:
    inputs = encoder.inputs
    if isinstance(inputs, TableInputs):
        inputs = _straightened(inputs)
    elif codes := encoder.signature.vocabulary:
        return partial(_codes_present, min(codes, MOST_CODES))
    return partial(_flattened, inputs.encode, _pooling(inputs.shape))


def _codes_present(width: int, raw: Raw) -> Array:
    """Which codes each sequence holds, in any order. In a large vocabulary, codes share a place."""
    codes = np.asarray(raw, np.int64) % width
    present = np.zeros((len(codes), width), FLOAT)
    np.put_along_axis(present, codes, 1, axis=1)
    return present


def _flattened(encode: Callable[[Raw], Array], side: int, raw: Raw) -> Array:
    with np.errstate(over="ignore"):
        x = encode(raw)
    if side > 1:
        count, height, width, channels = len(x), x.shape[1] // side, x.shape[2] // side, x.shape[3]
        blocks = x[:, : height * side, : width * side]
        x = blocks.reshape(count, height, side, width, side, channels).mean((2, 4), dtype=FLOAT)
    return np.clip(x.reshape(len(x), -1), -FURTHEST, FURTHEST)


def _pooling(shape: tuple[int, ...]) -> int:
    return min(ceil((prod(shape) / MOST_PIXELS) ** 0.5), *shape[:2]) if len(shape) == 3 else 1


def _straightened(inputs: TableInputs) -> TableInputs:
    """Bins and soft limits let a network bend. With them, a linear model would not be linear."""

    def straight(column: InputColumn) -> InputColumn:
        if column.anchor:  # A series is taken at its own level, as an autoregression takes it.
            low, high = column.lowest or 0.0, column.highest or 0.0
            level = Scale(centre=(low + high) / 2, spread=(high - low) / 4 or 1.0)
            return column.changed(anchor=None, steps=(level,))
        steps = [
            step.changed(limit=None) if isinstance(step, Scale) else step
            for step in column.steps
            if not isinstance(step, Bin)
        ]
        for step in column.steps:
            if isinstance(step, Bin) and not any(isinstance(each, Scale) for each in steps):
                low, high = step.edges[0], step.edges[-1]
                steps.append(Scale(centre=float(np.median(step.edges)), spread=(high - low) / 4))
        return column.changed(steps=tuple(steps))

    return inputs.changed(columns=tuple(map(straight, inputs.columns)))


def _letter_pairs(examples: Cases) -> Baselines:
    """The best linear model of the character before names its commonest follower."""
    letters = examples.encoder.signature.vocabulary
    before = np.asarray(examples.raw(examples.rows), np.int64).ravel()
    pairs, counts = np.unique(before * letters + examples.truth, return_counts=True)
    commonest = np.asarray(np.bincount(examples.truth).argmax())
    follower = dict(divmod(pair, letters) for pair in pairs[np.argsort(counts)].tolist())
    table = np.array([follower.get(letter, commonest) for letter in range(letters)])
    return Baselines(commonest, lambda raw: table[np.asarray(raw, np.int64).ravel()])


def _principal_components(examples: Cases, narrowest: int) -> Baselines:
    """The best linear autoencoder with as narrow a middle."""
    encoder, truth = examples.encoder, examples.truth
    with np.errstate(invalid="ignore", divide="ignore"):  # Rows that are all alike.
        components = PCA(min(narrowest, *truth.shape), random_state=0).fit(truth)

    def rebuilt(raw: Raw) -> Array:
        squeezed = components.transform(own_copy(encoder, raw))
        return np.asarray(components.inverse_transform(squeezed))

    return Baselines(truth.mean(axis=0), rebuilt)


def _last_values(cases: Cases, otherwise: Array) -> Array | None:
    """For a series whose target is among its inputs: the latest known value in each window."""
    inputs, target = cases.encoder.inputs, cases.encoder.target
    if not isinstance(inputs, TableInputs) or not inputs.window:
        return None
    if not isinstance(target, Classes | Numbers):
        return None
    names = cases.encoder.target_names
    kind = "number" if isinstance(target, Numbers) else "category"
    columns = {column.name: column for column in inputs.columns if column.kind == kind}
    if not set(names) <= set(columns):
        return None
    parts = []
    for rows in in_parts(cases.encoder, cases.rows):
        raw = cases.raw(rows)
        assert isinstance(raw, Mapping)
        parts.append(np.stack([_latest(columns[name], raw[name]) for name in names], axis=1))
    latest = np.concatenate(parts)
    if isinstance(target, Numbers):
        return np.where(np.isnan(latest), otherwise, latest)
    places = {name: place for place, name in enumerate(target.names)}
    return np.array([places.get(name, otherwise[0]) for name in latest[:, 0].tolist()])


def _latest(column: InputColumn, windows: Array) -> Array:
    windows = column.without_codes(windows)
    known = ~np.isnan(windows) if windows.dtype.kind == "f" else windows != ""
    return np.asarray(windows[np.arange(len(windows)), -1 - known[:, ::-1].argmax(axis=1)])


def fitted_on_each_other(cases: Cases, narrowest: int, progress: Progress) -> dict[str, Array]:
    """Without the training rows, each fifth of the cases is guessed from the other four."""
    truth = cases.truth.reshape(len(cases.rows), -1)
    fifths = np.random.default_rng(0).permutation(len(cases.rows)) % 5

    def some(places: Array) -> Cases:
        its_truth = truth[places].reshape(-1, *cases.truth.shape[1:])
        return Cases(cases.encoder, cases.rows[places], cases.raw, its_truth)

    found: dict[str, Array] = {}
    for fifth in np.unique(fifths):
        these, others = np.flatnonzero(fifths == fifth), np.flatnonzero(fifths != fifth)
        others = spread_over(others if len(others) else these, rows_to_fit(cases.encoder) // 2)
        baselines = fit(some(others), narrowest, progress)
        for name, guesses in baselines.guesses(some(these), progress).items():
            found.setdefault(name, np.empty_like(truth))[these] = guesses.reshape(len(these), -1)
    return {name: guesses.reshape(cases.truth.shape) for name, guesses in found.items()}
