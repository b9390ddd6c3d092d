"""A leaky integrate-and-fire cell. Voltages are in millivolts and times in milliseconds.

    LEAK_TIME · dV/dt = REST − V + drive

On reaching the threshold the cell fires, falls back to rest, and ignores its inputs for a moment.
"""

from dataclasses import dataclass
from math import exp

import numpy as np

from layerloom.engine.ops import Array

REST, THRESHOLD, PEAK = -70.0, -55.0, 20.0
LEAK_TIME, DEAD_TIME, TICK = 20.0, 4.0, 0.1
KICK = 1.5
"""How far one arriving spike moves the voltage: up if excitatory, down if inhibitory."""


def drive(excitation: float, inhibition: float) -> float:
    """How far above rest these inputs, in spikes a second, would hold a cell that never fired."""
    return KICK * LEAK_TIME * (excitation - inhibition) / 1000


def firing_rate(drives: Array) -> Array:
    """The closed form, in spikes a second: one spike per dead time plus time to charge."""
    gap = THRESHOLD - REST
    with np.errstate(divide="ignore", invalid="ignore"):
        charging = LEAK_TIME * np.log(drives / (drives - gap))
        return np.where(drives > gap, 1000 / (DEAD_TIME + charging), 0.0)


@dataclass(frozen=True, eq=False)
class Recording:
    """One entry per tick."""

    voltages: Array
    """An action potential is drawn in as a single tick at `PEAK`."""
    excitatory: Array
    inhibitory: Array
    """How many spikes arrived."""

    def followed_by(self, later: "Recording", ticks: int) -> "Recording":
        """The last `ticks` of both."""
        pairs = zip(vars(self).values(), vars(later).values(), strict=True)
        return Recording(*(np.concatenate(pair)[-ticks:] for pair in pairs))

    @property
    def spike_times(self) -> Array:
        return np.flatnonzero(self.voltages == PEAK) * TICK

    @property
    def rate(self) -> float:
        """Spikes a second, from the mean gap between them."""
        times = self.spike_times
        if len(times) < 2:
            return 1000 * len(times) / (len(self.voltages) * TICK)
        return float(1000 / np.diff(times).mean())


class Cell:
    def __init__(self, seed: int = 0) -> None:
        self._voltage, self._dead_ticks = REST, 0
        self._random = np.random.default_rng(seed)

    def run(self, duration: float, excitation: float, inhibition: float, steady: bool) -> Recording:
        """Inputs arrive at random moments or, if `steady`, spread evenly over every tick."""
        ticks = round(duration / TICK)
        means = np.tile([[excitation], [inhibition]], ticks) * TICK / 1000
        up, down = means if steady else self._random.poisson(means)
        kept = exp(-TICK / LEAK_TIME)
        # What arrives during a tick has already leaked a little by the end of it.
        kicks = KICK * (up - down) * (1 - kept) * LEAK_TIME / TICK
        voltages = []
        for kick in kicks.tolist():
            if self._dead_ticks:
                self._dead_ticks -= 1
            else:
                self._voltage = REST + (self._voltage - REST) * kept + kick
            if self._voltage >= THRESHOLD:
                self._voltage, self._dead_ticks = REST, round(DEAD_TIME / TICK)
                voltages.append(PEAK)
            else:
                voltages.append(self._voltage)
        return Recording(np.array(voltages), up, down)
