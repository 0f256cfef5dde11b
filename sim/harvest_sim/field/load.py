"""How thickly things lie from place to place.

A load is the area of pieces over the area of ground. Pieces fall at random, so it covers `1 - exp(-load)`.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from harvest_sim.field.keyed import smooth

MAT = 2.0
"""From this load on (86 % cover), what shows between pieces of straw is deeper straw (assumed)."""
FULL = 2.4
"""No more than this load is laid out as pieces: more would be hidden."""
_RING = np.array([[0], [1], [-0.5 + 0.866j], [-0.5 - 0.866j]])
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
    loft_m: float
    """Depth of the pile for each unit of load."""
    swirl: float
    """How far pieces that lie together turn from the rows, in radians."""
    grid: np.ndarray
    """Factors over the field, in rows from the south."""
    zones: np.ndarray
    """Rows of a box's four edges and the load inside it. Later ones win."""


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def load_at(s: Spread, x: float, y: float) -> float:
    along, across = x * s.row_east + y * s.row_north, x * s.row_north - y * s.row_east
    # Turned from each other, so that no lattice shows.
    a, b = 0.8 * along + 0.6 * across, 0.8 * across - 0.6 * along
    broad = smooth(s.key, along / (2 * s.patch_m), across / s.patch_m)
    middle = smooth(s.key + 1, a / (0.3 * s.patch_m), b / (0.3 * s.patch_m))
    clump = smooth(s.key + 2, b / s.clump_m, a / s.clump_m)
    clump = 0.75 * clump + 0.65 * smooth(s.key + 3, along / (2.7 * s.clump_m), across / (0.8 * s.clump_m))
    power = s.patches * (0.8 * broad + 0.6 * middle) + s.clumps * clump
    if s.windrows > 0:
        phase = across / s.swath_m + 0.03 * (broad + clump)
        ridge = abs(2 * (phase - math.floor(phase)) - 1)
        ridge *= ridge * (3 - 2 * ridge)
        power += s.windrows * 2.7 * (ridge * ridge - 0.375)
    rows, columns = s.grid.shape
    u = min(max(x / s.east_m * columns - 0.5, 0.0), columns - 1.0)
    v = min(max(y / s.north_m * rows - 0.5, 0.0), rows - 1.0)
    i, j = int(v), int(u)
    i1, j1 = min(i + 1, rows - 1), min(j + 1, columns - 1)
    south = s.grid[i, j] + (u - j) * (s.grid[i, j1] - s.grid[i, j])
    north = s.grid[i1, j] + (u - j) * (s.grid[i1, j1] - s.grid[i1, j])
    load = s.scale * math.exp(np.float32(power)) * (south + (v - i) * (north - south))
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


@njit(cache=True, fastmath=True, error_model="numpy")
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


def scale_for(
    cover: float, spread: Spread, x_m: np.ndarray, y_m: np.ndarray, reach_m: float, mat: float
) -> float:
    """The scale at which so many of the points are covered. Pieces reach a point from `reach_m` around it."""
    if cover <= 0 or not len(x_m):
        return 0.0
    if cover >= 1:
        return 1e6
    ring = reach_m * _RING[: 4 if reach_m else 1]
    relative = loads(spread, (x_m + ring.real).ravel(), (y_m + ring.imag).ravel()).reshape(len(ring), -1)
    low, high, guess = -14.0, 14.0, 0.0
    wanted = math.log(-math.log1p(-cover))
    last = None
    for _ in range(20):
        load = relative * np.float32(math.exp(guess))
        bare = float(np.exp(-np.minimum(load[-3:], FULL).mean(0)) @ (load[0] < mat)) / len(x_m)
        if abs(1 - bare - cover) < 0.001 * min(cover, 1 - cover) + 1e-6:
            break
        low, high = (guess, high) if 1 - bare < cover else (low, guess)
        # On these axes the curve is nearly straight, so a secant takes few steps. Halving is its safeguard.
        found = math.log(-math.log(min(max(bare, 1e-9), 1 - 1e-9)))
        slope = 1.0 if last is None else (found - last[1]) / (guess - last[0])
        last = guess, found
        guess += (wanted - found) / max(slope, 0.05)
        if not low < guess < high:
            guess = (low + high) / 2
    return math.exp(guess)
