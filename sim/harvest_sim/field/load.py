"""How thickly things lie from place to place.

A load is the area of pieces over the area of ground. Pieces fall at random, so it covers `1 - exp(-load)`.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from harvest_sim.field.keyed import smooth

MAT = 2.7
"""From this load on (93 % cover), what shows between pieces of straw is deeper straw (assumed)."""
_EDGE_M = 0.6  # over which a zone fades in


class Spread(NamedTuple):
    """Strengths are sigmas of the load's logarithm."""

    key: int
    scale: float
    patches: float
    patch_m: float
    clumps: float
    clump_m: float
    windrows: float
    swath_m: float
    row_east: float
    row_north: float
    east_m: float
    north_m: float
    beyond: float
    """Factor on the load outside the field."""
    grid: np.ndarray
    """Factors over the field, in rows from the south."""
    zones: np.ndarray
    """Rows of a box's four edges and the load inside it. Later ones win."""


@njit(cache=True)
def load_at(s: Spread, x: float, y: float) -> float:
    along, across = x * s.row_east + y * s.row_north, x * s.row_north - y * s.row_east
    # Turned from each other, so that no lattice shows.
    a, b = 0.8 * along + 0.6 * across, 0.8 * across - 0.6 * along
    broad = smooth(s.key, along / (2 * s.patch_m), across / s.patch_m)
    middle = smooth(s.key + 1, a / (0.3 * s.patch_m), b / (0.3 * s.patch_m))
    clump = smooth(s.key + 2, b / s.clump_m + 0.3 * middle, a / s.clump_m)
    clump = 0.75 * clump + 0.65 * smooth(s.key + 3, along / (2.7 * s.clump_m), across / (0.8 * s.clump_m))
    power = s.patches * (0.8 * broad + 0.6 * middle) + s.clumps * clump
    if s.windrows > 0:
        ridge = 0.5 + 0.5 * math.cos(2 * math.pi * (across + 0.1 * broad + 0.05 * middle) / s.swath_m)
        power += s.windrows * 2.7 * (ridge * ridge - 0.375)
    rows, columns = s.grid.shape
    u = min(max(x / s.east_m * columns - 0.5, 0.0), columns - 1.0)
    v = min(max(y / s.north_m * rows - 0.5, 0.0), rows - 1.0)
    i, j = int(v), int(u)
    i1, j1 = min(i + 1, rows - 1), min(j + 1, columns - 1)
    south = s.grid[i, j] + (u - j) * (s.grid[i, j1] - s.grid[i, j])
    north = s.grid[i1, j] + (u - j) * (s.grid[i1, j1] - s.grid[i1, j])
    load = s.scale * math.exp(power) * (south + (v - i) * (north - south))
    outside = min(max(max(max(-x, x - s.east_m), max(-y, y - s.north_m)) / _EDGE_M - 0.5, 0.0), 1.0)
    if outside > 0:
        load += outside * (min(load, MAT) * s.beyond - load)
    for k in range(len(s.zones)):
        depth = min(min(x - s.zones[k, 0], s.zones[k, 2] - x), min(y - s.zones[k, 1], s.zones[k, 3] - y))
        inside = min((depth + 0.1 * clump) / _EDGE_M + 0.5, 1.0)
        if inside > 0:
            load = (1 - inside) * min(load, MAT) + inside * s.zones[k, 4] * math.exp(
                0.7 * clump + 0.5 * middle
            )
    return load


@njit(cache=True)
def loads(spread: Spread, x_m: np.ndarray, y_m: np.ndarray) -> np.ndarray:
    out = np.empty(len(x_m), np.float32)
    for i in range(len(x_m)):
        out[i] = load_at(spread, x_m[i], y_m[i])
    return out


def even_points(size_m: tuple[float, float], count: int) -> tuple[np.ndarray, np.ndarray]:
    """Spread evenly, but on no grid that rows could beat against: steps by the plastic number's powers."""
    steps = np.arange(count) + 0.5
    x, y = steps * 0.7548776662466927, steps * 0.5698402909980532
    return (x - np.floor(x)) * size_m[0], (y - np.floor(y)) * size_m[1]


def scale_for(cover: float, relative: np.ndarray, mat: float) -> float:
    """The factor on a sample of loads at which they cover this share of the ground."""
    if cover <= 0 or not relative.any():
        return 0.0
    if cover >= 1:
        return 1e6
    low, high = -14.0, 14.0
    for _ in range(15):
        middle = (low + high) / 2
        load = relative * np.float32(math.exp(middle))
        bare = np.exp(-load) @ (load < mat) / len(load)
        low, high = (middle, high) if 1 - bare < cover else (low, middle)
    return math.exp((low + high) / 2)
