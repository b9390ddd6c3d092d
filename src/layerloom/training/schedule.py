"""How the learning rate changes over a run."""

import numpy as np

from layerloom.engine.ops import Array
from layerloom.training.settings import Settings


def rate_shares(settings: Settings, steps: Array, total_steps: int) -> Array:
    """The share of the learning rate that each of these steps, counted from 0, uses."""
    warm_steps = int(settings.warm_up * total_steps)
    done = (steps - warm_steps) / max(1, total_steps - warm_steps - 1)
    match settings.schedule:
        case "constant":
            shares = np.ones(len(steps))
        case "cosine":
            shares = 1 - (1 - settings.final_rate) * (1 - np.cos(np.pi * done)) / 2
        case "linear":
            shares = 1 - (1 - settings.final_rate) * done
        case "step":  # Two equal falls, at half and at three quarters of the way.
            shares = settings.final_rate ** (0.5 * (done >= 0.5) + 0.5 * (done >= 0.75))
    return np.where(steps < warm_steps, (steps + 1) / (warm_steps + 1), shares)
