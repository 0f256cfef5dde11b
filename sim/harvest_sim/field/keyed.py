"""Random numbers keyed by position, for compiled code."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numba import njit

_LATTICE = np.pad(np.random.default_rng(2).uniform(-2.3, 2.3, (256, 256)), (0, 1), "wrap").astype(np.float32)


@njit(cache=True)
def mix(key: Any, event: Any) -> Any:
    """SplitMix64, as in harvest_sim.noise."""
    z = np.uint64(key) + np.uint64(event) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ z >> np.uint64(31))


@njit(cache=True)
def cell_key(key: int, column: int, row: int) -> int:
    return mix(key, column + (row << 32))


@njit(cache=True)
def uniform(bits: int, part: int) -> float:
    """One of the four draws between 0 and 1 that 64 bits hold."""
    return ((bits >> 16 * part & 0xFFFF) + 0.5) / 65536


@njit(cache=True, fastmath=True)
def smooth(key: int, x: float, y: float) -> float:
    """Noise of about unit spread, whose features are one unit wide. It repeats after 256."""
    column, row = math.floor(x), math.floor(y)
    a, b = x - column, y - row
    a, b = a * a * (3 - 2 * a), b * b * (3 - 2 * b)
    i, j = row + key * 89 & 255, column + (key >> 8) + key * 53 & 255
    south = _LATTICE[i, j] + a * (_LATTICE[i, j + 1] - _LATTICE[i, j])
    north = _LATTICE[i + 1, j] + a * (_LATTICE[i + 1, j + 1] - _LATTICE[i + 1, j])
    return south + b * (north - south)
