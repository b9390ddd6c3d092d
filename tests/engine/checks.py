"""Checks that run over every layer and over random graphs."""

import numpy as np

from layerloom.engine.cpu.predictor import Predictor
from layerloom.engine.ops import Softmax
from layerloom.layers import Dense, Input, Output
from layerloom.network.build import Built
from layerloom.network.sketch import chain
from layerloom.training.settings import Settings
from layerloom.training.trainer import Trainer
from tests.networks import random_samples, random_weights

SETTINGS_CASES = [
    {"optimiser": "sgd", "momentum": 0.5, "learning_rate": 0.1, "clip": 0.1},
    {"optimiser": "adamw", "weight_decay": 0.5, "beta2": 0.9, "learning_rate": 0.02},
    {"l1": 0.01, "l2": 0.1, "clip": 0.2},
    {"loss": "absolute_error"},
    {"loss": "squared_error", "balance_classes": True},
    {"balance_classes": True},
]


def check_shapes(network):
    graph, samples = Built(network).graph, random_samples(network, 3)
    results = Predictor(graph, random_weights(network), graph.tensors, np.float64)(samples.x)
    assert [result.shape[1:] for result in results] == [tensor.shape for tensor in graph.tensors]
    assert all(np.isfinite(result).all() for result in results)


def check_finite_differences(network, device="cpu"):
    """Along a random direction in each weight, the slope of the loss is what the gradient says."""
    samples, random = random_samples(network, 5), np.random.default_rng(0)
    settings = Settings(epochs=1, optimiser="sgd", device=device)
    trainer = Trainer(network, samples, settings, random_weights(network), np.float64)
    start = trainer.checkpoint()
    values = trainer._stepper.layout.views(start.state["values"])

    def loss():
        trainer.restore(start)
        return trainer.finish().history.column("loss")[0]

    loss()
    gradients = trainer.gradients()
    assert set(gradients) == {name for name, w in trainer.graph.weights.items() if w.trainable}
    for name, gradient in gradients.items():
        direction, middle, ends = random.standard_normal(gradient.shape), values[name].copy(), []
        for nudge in (1e-7, -1e-7):
            values[name][...] = middle + nudge * direction
            ends.append(loss())
        values[name][...] = middle
        slope = (ends[0] - ends[1]) / 2e-7
        np.testing.assert_allclose((gradient * direction).sum(), slope, 1e-4, 1e-6, err_msg=name)


def check_against_torch(network, settings=None, dtype=np.float64, tolerance=1e-6):
    """Outputs, gradients and 20 steps, of which every other one has a short batch."""
    from tests.torch_oracle import TorchOracle

    settings = (settings or Settings()).changed(epochs=10, batch_size=7)
    samples, weights = random_samples(network, 11), random_weights(network)
    trainer = Trainer(network, samples, settings, weights, dtype)
    oracle = TorchOracle(trainer.graph, weights)
    import torch

    x = torch.from_numpy(samples.x)
    x = x.long() if trainer.graph.source.op.vocabulary else x.double()
    (outputs,) = Predictor(trainer.graph, weights, dtype=dtype)(samples.x)
    _close({"output": outputs}, {"output": oracle.module.eval()(x).detach().numpy()}, tolerance)
    oracle.module.train()

    trained = [p for p in oracle.module.parameters() if p.requires_grad]
    optimiser = _torch_optimiser(trained, settings)
    for step in range(20):
        list(trainer.run(1))
        rows = trainer._device.get(trainer._stepper.training.order.rows)[step % 2 * 7 :][:7]
        optimiser.zero_grad()
        _torch_loss(oracle.module, trainer, x[rows], samples.y, rows).backward()
        if step == 0:
            _close(trainer.gradients(), oracle.gradients(), tolerance)
        if settings.clip:
            torch.nn.utils.clip_grad_norm_(trained, settings.clip)
        optimiser.step()
    _close(trainer.snapshot().weights, oracle.weights(), 10 * tolerance)


def check_settings(task, changes):
    network = chain([Input(), Dense(units=5), Output(task=task)])
    if task == "regression":
        changes = changes | {"balance_classes": False}
    check_against_torch(network, Settings(**changes))


def _torch_optimiser(trained, settings):
    import torch

    rate = settings.learning_rate
    if settings.optimiser == "sgd":
        return torch.optim.SGD(trained, rate, settings.momentum)
    decay = settings.weight_decay * (settings.optimiser == "adamw")
    groups = [
        {"params": [p for p in trained if p.ndim > 1], "weight_decay": decay},
        {"params": [p for p in trained if p.ndim == 1], "weight_decay": 0},
    ]
    return torch.optim.AdamW(groups, rate, (settings.momentum, settings.beta2))


def _torch_loss(module, trainer, x, targets, rows):
    import torch
    from torch.nn import functional

    settings, y = trainer.settings, torch.from_numpy(targets[rows])
    classifies = isinstance(trainer.graph.output.op, Softmax)
    if classifies and settings.loss == "automatic":
        each = functional.cross_entropy(module.logits(x), y.long(), reduction="none")
    else:
        outputs = module(x)
        gaps = outputs - (functional.one_hot(y.long(), outputs.shape[-1]) if classifies else y)
        each = (gaps.abs() if settings.loss == "absolute_error" else gaps**2).mean(-1)
    if settings.balance_classes:
        from sklearn.utils.class_weight import compute_sample_weight

        each = each * torch.from_numpy(compute_sample_weight("balanced", targets)[rows])
    matrices = [p for p in module.parameters() if p.requires_grad and p.ndim > 1]
    penalty = sum(settings.l1 * p.abs().sum() + settings.l2 / 2 * (p**2).sum() for p in matrices)
    return each.mean() + penalty


def _close(ours, theirs, tolerance):
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_allclose(ours[name], theirs[name], tolerance, tolerance, err_msg=name)
