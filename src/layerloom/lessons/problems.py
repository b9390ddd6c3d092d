"""Three problems for circuits to settle: a number's bits, a signal's pulses, a bakery's plan."""

from itertools import combinations, product

import numpy as np

from layerloom.engine.ops import Array
from layerloom.lessons.circuits import LinearProgram, Settling, Switches, settle
from layerloom.progress import Progress, quietly

BITS = 2.0 ** np.arange(4)
LEVELS = np.arange(16)
USUAL_GAIN = 2.0
"""V = (1 + tanh(u / 0.5)) / 2."""


def converter(x: float | Array, gain: float = USUAL_GAIN) -> Switches:
    """The parts are the numbers 2ⁱ, which makes Tᵢⱼ = −2^(i+j) and Iᵢ = 2ⁱx − 2^(2i−1)."""
    return Switches.choosing(BITS[:, None], np.asarray(x, float)[..., None], gain)


def code(outputs: Array) -> Array:
    """The whole number that the four outputs spell."""
    return np.asarray((outputs > 0.5) @ BITS, int)


def convert_all(gain: float, reset: bool, progress: Progress = quietly) -> list[Settling]:
    """Convert 0 to 15 in turn. Without a reset, each starts where the last one ended."""
    if reset:
        together = settle(converter(LEVELS, gain), np.zeros((len(LEVELS), len(BITS))))
        return [together.trial(x) for x in range(len(LEVELS))]
    courses: list[Settling] = []
    for x in LEVELS.tolist():
        progress(x / len(LEVELS), "Converting")
        start = courses[-1].voltages if courses else np.zeros(len(BITS))
        courses.append(settle(converter(x, gain), start))
    return courses


MOMENTS = np.linspace(0, 10, 81)
_CENTRES_AND_WIDTHS = ((2.5, 0.4), (3.2, 1.2), (4.5, 0.4), (5.6, 0.4), (6.8, 1.2), (7.5, 0.4))
PULSES = np.array([np.exp(-(((MOMENTS - at) / wide) ** 2) / 2) for at, wide in _CENTRES_AND_WIDTHS])


def mixture(present: Array, noise: float, seed: int) -> Array:
    hiss = np.random.default_rng(seed).standard_normal(len(MOMENTS))
    return np.asarray(present @ PULSES + noise * hiss)


def decider(signal: Array, gain: float = 1.0) -> Switches:
    return Switches.choosing(PULSES, signal, gain)


def best_by_trying_all(signal: Array) -> Array:
    choices = np.array(list(product((False, True), repeat=len(PULSES))))
    return np.asarray(choices[((choices @ PULSES - signal) ** 2).sum(axis=1).argmin()])


SUPPLIES = ("flour", "oven", "butter")
USES = np.array([[3.0, 1.0], [1.0, 1.0], [1.0, 3.0], [-1.0, 0.0], [0.0, -1.0]])
LIMITS = np.array([18.0, 8.0, 18.0, 0.0, 0.0])
"""What a tray of bread and a tray of cakes use of each supply, and that neither is negative."""


def bakery(profits: Array) -> LinearProgram:
    """Rows are scaled to length one, so that every limit pushes back equally hard."""
    lengths = np.linalg.norm(USES, axis=1)
    return LinearProgram(
        profits / np.linalg.norm(profits), USES / lengths[:, None], LIMITS / lengths
    )


def corners() -> Array:
    """The corners of the region of possible plans, in order round it."""
    pairs = (list(pair) for pair in combinations(range(len(USES)), 2))
    crossings = np.array([np.linalg.solve(USES[pair], LIMITS[pair]) for pair in pairs])
    inside = crossings[(crossings @ USES.T <= LIMITS + 1e-9).all(axis=1)]
    across, up = (inside - inside.mean(axis=0)).T
    return np.asarray(inside[np.argsort(np.arctan2(up, across))])
