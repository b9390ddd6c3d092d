"""Checking that a network suits its data, and choosing the weights it starts from."""

from collections.abc import Mapping

import numpy as np

from layerloom.data.dataset import Samples
from layerloom.data.encoding import are_codes
from layerloom.engine import ops
from layerloom.engine.cpu.predictor import Predictor
from layerloom.engine.graph import Graph, Tensor
from layerloom.engine.ops import Array
from layerloom.engine.weights import initial_weights
from layerloom.errors import Refusal
from layerloom.training.records import Weights

ROWS_FOR_CENTRES = 5000
MOST_REACH = 4


def check_fit(graph: Graph, samples: Samples) -> None:
    """Kernels trust their indices, so everything that they will index by is checked here."""
    x, y, wanted = samples.x, samples.y, graph.output.shape
    if not len(samples.train):
        raise Refusal("There are no rows to train on. Load more data, or hold fewer rows back.")
    for rows in (samples.train, samples.validation):
        if len(rows) and not 0 <= rows.min() <= rows.max() < min(
            len(x), len(x if y is None else y)
        ):
            raise Refusal("The split names rows that the data does not have.")
    if x.shape[1:] != graph.source.shape:
        raise Refusal(f"The network takes samples of {graph.source.shape}, not {x.shape[1:]}.")
    if y is not None and y.dtype == np.int32:
        used = np.concatenate([samples.train, samples.validation])
        labels = y[used] if y.ndim == 1 else y
        fits = y.shape[1:] == wanted[:-1] and 0 <= labels.min() <= labels.max() < wanted[-1]
    else:
        fits = (x if y is None else y).shape[1:] == wanted
    if not fits:
        raise Refusal(f"The network's output, of shape {wanted}, does not suit the target.")
    check_codes(graph, x)
    if not any(weight.trainable for weight in graph.weights.values()):
        raise Refusal("Every layer is frozen, so there is nothing to train. Unfreeze one.")


def check_codes(graph: Graph, x: Array) -> None:
    for tensor in graph.tensors:
        if isinstance(tensor.op, ops.Gather) and x.size:
            codes = tensor.op.table.shape[0]
            if not are_codes(x, codes):
                raise Refusal(
                    f"{tensor.owner} reads whole numbers from 0 to {codes - 1}, but the data has "
                    "others. Raise its vocabulary, or use another layer."
                )


def starting_weights(
    graph: Graph, samples: Samples, seed: int, kept: Mapping[str, Array]
) -> Weights:
    """Fresh weights, except for those in `kept`."""
    weights = initial_weights(graph, seed) | dict(kept)
    for tensor in graph.tensors:
        if isinstance(tensor.op, ops.Nearness) and tensor.op.centres.name not in kept:
            weights |= _centres_on_the_data(graph, tensor, weights, samples, seed)
    return weights


def _centres_on_the_data(
    graph: Graph, tensor: Tensor, weights: Weights, samples: Samples, seed: int
) -> Weights:
    """k-means gives the centres. Each unit reaches past its nearest neighbours."""
    from scipy.spatial.distance import cdist
    from sklearn.cluster import KMeans

    op, random = tensor.op, np.random.default_rng(seed)
    assert isinstance(op, ops.Nearness)
    features, units = op.centres.shape
    rows = random.permutation(samples.train)[:ROWS_FOR_CENTRES]
    (seen,) = Predictor(graph, weights, tensor.inputs)(samples.inputs(rows))
    # `np.unique` would freeze the window while it sorted wide rows. Adding zero turns -0 into 0.
    distinct = {point.tobytes(): point for point in seen.reshape(-1, features) + 0.0}
    points = random.permutation(np.array(list(distinct.values())))[:ROWS_FOR_CENTRES]
    found = KMeans(min(units, len(points)), n_init=1, random_state=seed).fit(points)
    centres = np.resize(found.cluster_centers_, (units, features))
    neighbours = np.sort(cdist(centres, found.cluster_centers_), axis=1)[:, 1:3]
    # Among many features, most of a distance is noise. Narrow units would learn that by heart.
    reach = min(np.sqrt(features), MOST_REACH)
    widths = reach * neighbours.mean(axis=1) if neighbours.size else np.ones(units)
    scatter = np.sqrt(found.inertia_ / len(points) / features)
    log_widths = np.log(np.maximum(widths, max(scatter, 1e-3)))
    return {op.centres.name: centres.T, op.log_widths.name: log_widths}
