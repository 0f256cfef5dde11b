"""Patchy yield along the track, fixed by the seed alone.

The spread and the correlation over distance follow four winter-wheat yield-monitor logs by Paul Hegedus and
Bruce Maxwell (github.com/paulhegedus/OFPEDATA). Those were measured within passes, so they say nothing of
waves longer than a pass, and there are none here: a kilometre yields what the scenario states.
"""

from __future__ import annotations

import math

import numpy as np

from harvest_sim.noise import Noise

_CV = 0.18
_CORRELATION_M = 130.0
_FINE_SHARE = 0.14  # of the variance, with no correlation from one reading to the next
_SHORTEST_M, _LONGEST_M = 4.0, 1000.0
_WAVES = 64
_GRID_M, _BLOCK = 1.0, 256


class Patches:
    """A log-normal factor with mean 1, built from waves of random phase."""

    def __init__(self, seed: int, patchiness: float) -> None:
        place, phase = Noise(seed, "patches/wavelength"), Noise(seed, "patches/phase")
        edges = np.geomspace(2 * math.pi / _LONGEST_M, 2 * math.pi / _SHORTEST_M, _WAVES + 1)
        widths = np.diff(edges)
        self._per_m = edges[:-1] + widths * [place.uniform(i) for i in range(_WAVES)]
        self._phases = np.array([2 * math.pi * phase.uniform(i) for i in range(_WAVES)])
        broad = np.diff(np.arctan(edges * _CORRELATION_M))
        power = (1 - _FINE_SHARE) * broad / broad.sum() + _FINE_SHARE * widths / widths.sum()
        self._variance = math.log1p((_CV * patchiness) ** 2)
        self._heights = np.sqrt(2 * self._variance * power)
        self._block = -1
        self._factors: list[float] = []

    def __call__(self, distance_m: float) -> float:
        point, part = divmod(distance_m / _GRID_M, 1)
        block, i = divmod(int(point), _BLOCK)
        if block != self._block:
            at_m = (block * _BLOCK + np.arange(_BLOCK + 1)) * _GRID_M
            waves = np.cos(np.outer(at_m, self._per_m) + self._phases) * self._heights
            self._block, self._factors = block, np.exp(waves.sum(axis=1) - self._variance / 2).tolist()
        return self._factors[i] + part * (self._factors[i + 1] - self._factors[i])
