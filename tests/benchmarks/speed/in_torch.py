"""The same networks in PyTorch: fused Adam, channels last, and its best number of threads."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from tests.benchmarks.speed.work import best_seconds


class Residual(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.path = nn.Sequential(
            *_normalised(width, width), nn.ReLU(True), *_normalised(width, width)
        )

    def forward(self, x):
        return functional.relu(x + self.path(x), True)


class LastState(nn.LSTM):
    def forward(self, x):
        return super().forward(x)[0][:, -1]


class Embed(nn.Embedding):
    def __init__(self, letters, steps, width):
        super().__init__(letters, width)
        self.positions = nn.Parameter(torch.zeros(steps, width))

    def forward(self, x):
        return super().forward(x) + self.positions


class Transformer(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.ask = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.mix = nn.Linear(width, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x):
        q, k, v = self.ask(x).unflatten(2, (3, 4, -1)).permute(2, 0, 3, 1, 4)
        seen = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.mix(seen.transpose(1, 2).flatten(2))
        return x + self.think(x)


def _normalised(before, after, stride=1):
    return nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after)


def module(work):
    parts, pairs = [], list(pairwise((work.shape[-1], *work.widths)))
    if work.kind == "dense":
        parts = [part for pair in pairs for part in (nn.Linear(*pair), nn.ReLU(True))]
    elif work.kind == "cnn":
        for pair in pairs:  # Pooling before ReLU gives the same numbers sooner.
            parts += [nn.Conv2d(*pair, 3), nn.MaxPool2d(2), nn.ReLU(True)]
        parts.append(nn.Flatten())
    elif work.kind == "resnet":
        for place, pair in enumerate(pairs):
            parts += [*_normalised(*pair, 2 if place else 1), nn.ReLU(True), Residual(pair[1])]
        parts += [nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    elif work.kind == "lstm":
        parts = [LastState(*pairs[0], batch_first=True)]
    else:
        width = work.widths[0]
        parts = [Embed(work.classes, work.shape[0], width), *map(Transformer, work.widths)]
        parts.append(nn.LayerNorm(width))
    model = nn.Sequential(*parts, nn.LazyLinear(work.classes))
    model(_inputs(torch.from_numpy(work.data(2)[0])))
    return model.to(memory_format=torch.channels_last)


def _inputs(x):
    return x.permute(0, 3, 1, 2) if x.ndim == 4 else x


def _at_its_best(action, budget):
    times = []
    for threads in sorted({1, torch.get_num_threads()}):
        torch.set_num_threads(threads)
        times.append(best_seconds(action, budget))
    return min(times)


def train(work):
    x, y = map(torch.from_numpy, work.data())
    y, model = y.long(), module(work)
    optimiser = torch.optim.Adam(model.parameters(), fused=True)

    def epoch():
        for rows in torch.randperm(len(x)).split(work.batch):
            optimiser.zero_grad()
            scores = model(_inputs(x.index_select(0, rows)))
            functional.cross_entropy(scores.flatten(0, -2), y[rows].flatten()).backward()
            optimiser.step()

    return _at_its_best(epoch, 1.0) / work.steps


def predict(work, rows):
    x, model = work.data(rows)[0], module(work).eval()

    def run(size):
        with torch.inference_mode():
            parts = [model(_inputs(part)).softmax(-1) for part in torch.from_numpy(x).split(size)]
            return (torch.cat(parts) if len(parts) > 1 else parts[0]).numpy()

    if rows == 1:
        with torch.inference_mode():
            return _at_its_best(
                lambda: model(_inputs(torch.from_numpy(x))).softmax(-1).numpy(), 0.4
            )
    sizes = (1000, rows) if work.kind == "dense" else (work.batch,)
    return min(best_seconds(lambda size=size: run(size), 0.4) for size in sizes)
