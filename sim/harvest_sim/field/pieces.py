"""The one shape that everything on the ground is made of: a strip with an outline, a bend and frayed ends.

Pieces are rows of a float32 array. Bending and fraying are shears, so a piece's area is its length times its
width, whatever its outline.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numba import njit

# EAST and NORTH are the direction of its length. LENGTH and WIDTH are halves. RISE and ROLL are its slopes
# along and across, and TONE is a draw from 0 to 1 for its looks. Pieces of lower ORDER lie on top, and UNDER
# is the load that lies above it.
COLUMNS = 17
X, Y, EAST, NORTH, LENGTH, WIDTH, BEND, WAVE, FRAY, OUTLINE = range(10)
Z, RISE, ROLL, TONE, MATERIAL, ORDER, UNDER = range(10, COLUMNS)

STEM, RAG, FLAKE, LUMP, BLADE, OVAL, BOX, CHIP = range(8)
VARIANTS = 32
"""Of each outline: a piece's OUTLINE is `outline * VARIANTS + variant`."""
_STEPS = 256

# Materials.
STALK, LEAF, HUSK, COB, CHAFF, STONE, GRASS, BROADLEAF, BARK, FOLIAGE = range(10)
ROOF, PAINT, TYRE, GLASS, STEEL = range(10, 15)

_FIBRES = np.random.default_rng(0).uniform(-1, 1, 256).astype(np.float32)
_0, _1, _HALF = np.float32(0), np.float32(1), np.float32(0.5)


@cache
def outlines() -> np.ndarray:
    """Outline, step along it, (one edge, the other), in half widths. The last step holds the widest reach."""
    rng = np.random.default_rng(1)
    t = np.linspace(-1, 1, _STEPS)

    def rough(features: int) -> np.ndarray:
        knots = rng.standard_normal((2, features))
        return np.array([np.interp(t, np.linspace(-1, 1, features), edge) for edge in knots])

    def edges(outline: int) -> np.ndarray:
        lean = rng.uniform(-1, 1) * t
        if outline == STEM:
            split = 1 - 0.6 * (rough(4) > 1.0) * rough(9).clip(0, 1)
            return (1 + 0.15 * lean + 0.04 * rough(8) + 0.025 * rough(50)) * split
        if outline == RAG:
            taper = (1.02 - abs(t) ** rng.uniform(2, 8)) ** 0.6 * (1 + 0.6 * lean)
            return taper * np.exp(0.3 * rough(6) + 0.13 * rough(17) + 0.05 * rough(60))
        if outline == FLAKE:
            return (1.01 - t * t) ** 0.5 * (1 + 0.5 * lean) * np.exp(0.25 * rough(5) + 0.08 * rough(18))
        if outline == LUMP:
            return (1.001 - abs(t) ** 2.6) ** 0.5 * np.exp(0.14 * rough(5) + 0.03 * rough(16))
        if outline == CHIP:
            corners = [np.r_[-1, np.sort(rng.uniform(-0.9, 0.9, 3)), 1] for _ in range(2)]
            sides = [np.interp(t, at, np.r_[0.1, rng.uniform(0.7, 1.2, 3), 0.1]) for at in corners]
            return sides * np.exp(0.06 * rough(14))
        if outline == BLADE:
            return (1.001 - t) ** 0.6 * (1.3 + t) ** 0.3 * np.exp(0.06 * rough(6))
        if outline == OVAL:
            lobes = 1 + rng.choice([0, 0, 0.1, 0.3]) * np.sin(rng.uniform(10, 24) * t)
            return ((1 - t * t) ** 0.7 * (1 + 0.4 * lean) * lobes + 0.05) * np.exp(0.04 * rough(6))
        return np.ones((2, _STEPS))

    table = np.array([edges(outline).T for outline in range(CHIP + 1) for _ in range(VARIANTS)])
    table /= table.mean((1, 2), keepdims=True)
    return np.concatenate([table, table.max(1, keepdims=True)], 1).astype(np.float32)


@njit(cache=True, inline="always")
def shape_of(pieces: np.ndarray, i: int, per_m: Any) -> tuple[Any, ...]:
    """What `overlap` needs of a piece, in pixels."""
    length, width = pieces[i, LENGTH] * per_m, pieces[i, WIDTH] * per_m
    bend, wave = pieces[i, BEND] * per_m, pieces[i, WAVE] * per_m
    # Fibres much thinner than a pixel would only add noise.
    fray = pieces[i, FRAY] * per_m if width > _1 else _0
    return length, width, _1 / length, _1 / width, bend, wave, fray, int(pieces[i, OUTLINE])


@njit(cache=True, inline="always")
def midline(t: Any, bend: Any, wave: Any) -> Any:
    """How far a piece's middle lies across its axis. `t` runs from -1 at one end to 1 at the other."""
    return bend * (t * t - _HALF) + wave * t * (t * t - _1)


@njit(cache=True, inline="always")
def overlap(u: Any, v: Any, shape: tuple[Any, ...], table: np.ndarray) -> tuple[Any, Any]:
    """The share of the pixel at (u along, v across) that a piece covers, and v from its bent midline."""
    length, width, per_length, per_width, bend, wave, fray, outline = shape
    t = u * per_length
    v -= midline(t, bend, wave)
    if fray > _0:
        u += fray * _FIBRES[np.int32(v * per_width * np.float32(3.5) + np.float32(64)) + outline * 7 & 255]
        t = u * per_length
    step = np.uint32(min(max((t + _1) * np.float32(_STEPS / 2), _0), np.float32(_STEPS - 1)))
    row = np.uint32(outline)
    across = min(v + _HALF, width * table[row, step, 1]) - max(v - _HALF, -width * table[row, step, 0])
    along = min(u + _HALF, length) - max(u - _HALF, -length)
    return max(across, _0) * max(along, _0), v
