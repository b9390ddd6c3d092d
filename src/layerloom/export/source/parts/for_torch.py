"""The ops for which PyTorch has no module that takes channels last."""

import torch
from torch import nn
from torch.nn import functional as F


class Conv2d(nn.Conv2d):
    """PyTorch's convolution, for pictures of (height, width, channels)."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return super().forward(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def max_pool(x: torch.Tensor, size: tuple[int, int], stride: tuple[int, int]) -> torch.Tensor:
    """The largest value in each window of (height, width, channels)."""
    return F.max_pool2d(x.permute(0, 3, 1, 2), size, stride).permute(0, 2, 3, 1)


def average_pool(x: torch.Tensor, size: tuple[int, int], stride: tuple[int, int]) -> torch.Tensor:
    """The mean of each window of (height, width, channels)."""
    return F.avg_pool2d(x.permute(0, 3, 1, 2), size, stride).permute(0, 2, 3, 1)


class BatchNorm(nn.BatchNorm1d):
    """Batch normalisation of the last axis. Frozen, or given one row, it uses its averages."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        rows = x.reshape(-1, self.num_features)
        from_batch = self.training and self.weight.requires_grad and len(rows) > 1
        stored = (self.running_mean, self.running_var, self.weight, self.bias)
        return F.batch_norm(rows, *stored, from_batch, self.momentum, self.eps).reshape(x.shape)


def attend(x: torch.Tensor, heads: int, causal: bool) -> torch.Tensor:
    """Each step takes from the others' values, by how well its query matches their keys."""
    queries, keys, values = x.unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    taken = F.scaled_dot_product_attention(queries, keys, values, is_causal=causal)
    return taken.transpose(1, 2).flatten(2)


class Nearness(nn.Module):
    """Minus half the squared distance to each centre, measured in that centre's widths."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.centres = nn.Parameter(torch.randn(inputs, units))
        self.log_widths = nn.Parameter(torch.zeros(units))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        squared_distances = (x.unsqueeze(-1) - self.centres).square().sum(dim=-2)
        return -0.5 * squared_distances * torch.exp(-2 * self.log_widths)
