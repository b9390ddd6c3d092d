"""The dense and convolutional networks in JAX, and the dense ones in scikit-learn."""

from itertools import pairwise

import numpy as np

from tests.benchmarks.speed.work import best_seconds


def in_scikit_learn(work):
    from sklearn.neural_network import MLPClassifier

    x, y = work.data()
    model = MLPClassifier(work.widths, batch_size=work.batch, alpha=0)
    classes = np.arange(work.classes)
    return best_seconds(lambda: model.partial_fit(x, y, classes=classes)) / work.steps


def in_jax(work, scan):
    import jax
    from jax import lax
    from jax import numpy as jnp

    random, window = np.random.default_rng(0), (1, 2, 2, 1)
    kernel = (3, 3) if work.kind == "cnn" else ()
    shapes = [(*kernel, *pair) for pair in pairwise((work.shape[-1], *work.widths))]

    def layer(shape):
        return jnp.array(random.standard_normal(shape, np.float32) * 0.05), jnp.zeros(shape[-1])

    def features(weights, x):
        for weight, bias in weights:
            if kernel:
                order = ("NHWC", "HWIO", "NHWC")
                x = lax.conv_general_dilated(x, weight, (1, 1), "VALID", dimension_numbers=order)
                x = lax.reduce_window(x, -jnp.inf, lax.max, window, window, "VALID")
            else:
                x = x @ weight
            x = jax.nn.relu(x + bias)
        return x.reshape(len(x), -1)

    def loss(weights, x, y):
        scores = features(weights[:-1], x) @ weights[-1][0] + weights[-1][1]
        return -jnp.take_along_axis(jax.nn.log_softmax(scores), y[:, None], 1).mean()

    def step(state, rows, x, y):
        weights, means, squares, count = state
        value, slopes = jax.value_and_grad(loss)(weights, x[rows], y[rows])
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, slopes)
        squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, slopes)
        rate = 1e-3 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        moved = jax.tree.map(
            lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), weights, means, squares
        )
        return (moved, means, squares, count + 1), value

    def whole_epoch(state, batches, x, y):
        return lax.scan(lambda state, rows: step(state, rows, x, y), state, batches)

    steps = 3 if kernel else work.steps  # Its convolutions are slow enough to time in a few steps.
    x, y = map(jnp.array, work.data(steps * work.batch))
    weights = [layer(shape) for shape in shapes]
    weights.append(layer((features(weights, x[:1]).size, work.classes)))
    state = (weights, *(jax.tree.map(jnp.zeros_like, weights) for _ in "mv"), jnp.float32(1))
    compiled = jax.jit(whole_epoch if scan else step, donate_argnums=0)

    def epoch():
        nonlocal state
        batches = random.permutation(len(x)).astype(np.int32).reshape(steps, -1)
        for rows in [batches] if scan else batches:
            state, _ = compiled(state, rows, x, y)
        jax.block_until_ready(state)

    return best_seconds(epoch) / steps
