"""The pieces that lie in a box of ground. Each cell's pieces are keyed by its position, so none is stored."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit

from harvest_sim.field import pieces as p
from harvest_sim.field.field import Box
from harvest_sim.field.keyed import cell_key, mix, smooth, uniform
from harvest_sim.field.load import FULL, MAT, Spread, load_at, loads

ORDERS = 64
_CELL_M = 0.12


class Kind(NamedTuple):
    """One sort of piece. Every number is a float, so that one compiled function serves all."""

    material: float
    outline: float
    share: float
    """Of the load."""
    length_m: float
    width_m: float
    bend: float = 0.0
    """Most that it bows, over its length."""
    fray: float = 0.0
    """How far fibres stand out of its ends, over its width."""
    level: float = 1.0
    """How high in the pile it can lie, 0 to 1."""
    stands_m: float = 0.0
    """Height of its upper end, or of a plant's highest leaves."""
    row_m: float = 0.0
    """Above 0, it keeps to rows this far apart."""
    leaves: float = 1.0
    """Above 1, so many spread from one point."""
    aligned: float = 0.0
    """Share that lies the same way as its neighbours."""

    @property
    def area_m2(self) -> float:
        """Of one piece, or of one plant."""
        return self.length_m * self.width_m * self.leaves


def reach_m(kinds: Sequence[Kind]) -> float:
    """The root mean square distance from where a load is read to the ground that its pieces cover."""
    squares = [0.12 * kind.length_m**2 + min(0.5 * kind.length_m, _CELL_M) ** 2 / 6 for kind in kinds]
    return math.sqrt(np.average(squares, weights=[kind.share for kind in kinds]))


@dataclass(frozen=True, eq=False)
class Layer:
    """Straw, weeds or stones: what the pieces are, and how thickly they lie."""

    spread: Spread
    kinds: tuple[Kind, ...]
    mats: bool = False

    @cached_property
    def _floats(self) -> list[Kind]:
        return [Kind(*map(float, kind)) for kind in self.kinds]

    def pieces(self, box: Box, least_m2: float = 0.0) -> list[np.ndarray]:
        """For each kind of at least this area, all the pieces that may reach into the box."""
        edges = tuple(map(float, box))
        return [
            _scatter(self.spread, kind, number, *edges)
            for number, kind in enumerate(self._floats)
            if kind.area_m2 >= least_m2 and self.present
        ]

    @property
    def present(self) -> bool:
        return bool(self.spread.scale > 0 or self.spread.zones[:, 4].any())

    def covers(self, x_m: np.ndarray, y_m: np.ndarray) -> np.ndarray:
        hit = loads(self.spread, x_m, y_m) >= (MAT if self.mats else math.inf)
        for number, kind in enumerate(self._floats):
            _hit(self.spread, kind, number, p.outlines(), x_m, y_m, hit)
        return hit


@njit(cache=True, fastmath=True, error_model="numpy")
def _scatter(
    spread: Spread, kind: Kind, number: int, west: float, south: float, east: float, north: float
) -> np.ndarray:
    leaves = int(kind.leaves)
    area = kind.length_m * kind.width_m * leaves
    cell = min(max(0.5 * kind.length_m, math.sqrt(6 * area)), _CELL_M)
    reach = (1.05 * kind.length_m + 2.5 * kind.width_m) * (2 if leaves > 1 else 1) + 0.6 * kind.row_m
    key, rows_rad = mix(spread.key, 100 + number), math.atan2(spread.row_north, spread.row_east)
    out = np.empty(
        (32 + int((east - west) * (north - south) * kind.share / area) * leaves, p.COLUMNS), np.float32
    )
    n = 0
    for row in range(math.floor((south - reach) / cell), math.floor((north + reach) / cell) + 1):
        for column in range(math.floor((west - reach) / cell), math.floor((east + reach) / cell) + 1):
            load = min(load_at(spread, (column + 0.5) * cell, (row + 0.5) * cell), FULL)
            mean = load * kind.share * cell * cell / area
            here = cell_key(key, column, row)
            count, term = 0, math.exp(-mean)
            left = (here >> 11 & 0xFFFFFFFFFF) / 2**40 - term
            while left > 0 and term > 0:
                count += 1
                term *= mean / count
                left -= term
            if count == 0:
                continue
            lie = rows_rad
            if kind.aligned > 0:
                lie += spread.swirl * smooth(spread.key + 4, column * cell / 0.4, row * cell / 0.4)
            if n + count * leaves > len(out):
                more = np.empty((3 * (n + count * leaves), p.COLUMNS), np.float32)
                for i in range(n):
                    for j in range(p.COLUMNS):
                        more[i, j] = out[i, j]
                out = more
            for i in range(count):
                a = mix(here, i + 1)
                x, y = (column + uniform(a, 0)) * cell, (row + uniform(a, 1)) * cell
                if kind.row_m > 0:
                    across = (x * spread.row_north - y * spread.row_east) / kind.row_m
                    shift = (math.floor(across) + 0.5 - across) * kind.row_m * 0.85
                    x, y = x + shift * spread.row_north, y - shift * spread.row_east
                # Each of the three factors has a mean of 1, and the size a mean square of 1.
                size = (0.55 + 0.8 * uniform(a, 2)) / 0.9777
                length = 0.5 * kind.length_m * size * (0.6 + 0.8 * uniform(a, 3))
                near = (1.05 * length + 1.1 * kind.width_m) * (2.4 if leaves > 1 else 1.0) + kind.width_m
                if x < west - near or x > east + near or y < south - near or y > north + near:
                    continue
                for leaf in range(leaves):
                    _lay(out, n, spread, kind, a, leaf, x, y, length, size, load, lie)
                    n += 1
    return out[:n]


_TURNS = np.exp(2j * np.pi * (np.arange(1024) + 0.5) / 1024)


@njit(cache=True, inline="always")
def _lay(
    out: np.ndarray,
    n: int,
    spread: Spread,
    kind: Kind,
    key: int,
    leaf: int,
    x: float,
    y: float,
    length: float,
    size: float,
    load: float,
    lie: float,
) -> None:
    b, c, d = mix(key, 3 * leaf + 1), mix(key, 3 * leaf + 2), mix(key, 3 * leaf + 3)
    width = 0.5 * kind.width_m * size * (0.6 + 0.8 * uniform(b, 0))
    turn = _TURNS[b >> 16 & 1023]
    east, north = turn.real, turn.imag
    level = kind.level * uniform(b, 2)
    z = 0.5 * min(width, 0.008) + level * (0.15 + 0.3 * load + 0.25 * load * load) * spread.loft_m
    rise = (uniform(c, 0) - 0.5) * min(0.9, 2 * z / length)
    tone = uniform(d, 0)
    if kind.leaves > 1:
        turn = _TURNS[key + leaf * 391 + (b >> 16 & 63) & 1023]  # the golden angle
        east, north = turn.real, turn.imag
        length *= 0.7 + 0.6 * uniform(d, 3)
        x, y = x + 1.05 * length * east, y + 1.05 * length * north
        level, z, rise = (
            0.8 + 0.2 * level,
            z + 0.01 + 0.4 * length + level * kind.stands_m,
            0.6 * uniform(c, 0) - 0.15,
        )
        tone = 0.7 * uniform(mix(key, 0), 0) + 0.3 * tone
    elif kind.stands_m > 0:
        level, z = 0.75 + 0.2 * level, 0.5 * kind.stands_m * size * size
        rise = z / length
    elif uniform(d, 3) < kind.aligned:
        stray = ((b >> 16 & 63) + (b >> 22 & 63) - 63) * (1.3 - kind.aligned)
        turn = _TURNS[int(lie * (512 / math.pi)) + int(stray) & 1023]
        east, north = turn.real, turn.imag
    bow = 2 * uniform(c, 1) - 1
    out[n, p.X], out[n, p.Y], out[n, p.EAST], out[n, p.NORTH] = x, y, east, north
    out[n, p.LENGTH], out[n, p.WIDTH] = length, width
    out[n, p.BEND] = 2 * kind.bend * length * bow * abs(bow)
    out[n, p.WAVE] = 2 * kind.bend * length * (uniform(c, 2) - 0.5)
    out[n, p.FRAY] = min(2 * kind.fray * width * uniform(c, 3), 0.3 * length)
    out[n, p.OUTLINE] = kind.outline * p.VARIANTS + (b >> 48 & p.VARIANTS - 1)
    out[n, p.Z], out[n, p.RISE], out[n, p.ROLL] = z, rise, uniform(d, 1) + uniform(d, 2) - 1
    out[n, p.UNDER] = (1 - level) * load

    out[n, p.TONE], out[n, p.MATERIAL], out[n, p.ORDER] = tone, kind.material, (1 - level) * ORDERS


@njit(cache=True)
def _hit(
    spread: Spread,
    kind: Kind,
    number: int,
    table: np.ndarray,
    x_m: np.ndarray,
    y_m: np.ndarray,
    hit: np.ndarray,
) -> None:
    per_m = np.float32(1e5)  # a point is a pixel of 0.01 mm
    for k in range(len(x_m)):
        x, y = x_m[k], y_m[k]
        if hit[k]:
            continue
        near = _scatter(spread, kind, number, x, y, x, y)
        for i in range(len(near)):
            dx, dy = np.float32(x - near[i, p.X]) * per_m, np.float32(y - near[i, p.Y]) * per_m
            east, north = near[i, p.EAST], near[i, p.NORTH]
            shape = p.shape_of(near, i, per_m)
            if p.overlap(dx * east + dy * north, dx * north - dy * east, shape, table)[0] >= 0.5:
                hit[k] = True
