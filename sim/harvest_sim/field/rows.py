"""Rows of young maize with weeds among them, without end. A plant's place and shape are fixed by the seed."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

import numpy as np
from numba import njit

from harvest_sim.field import species as s
from harvest_sim.field.field import Field, check_ranges, heading
from harvest_sim.field.growth import grow, size_m, trace
from harvest_sim.field.keyed import cell_key, mix, smooth, uniform

RANGES = {
    "spacing_m": (0.2, 3),
    "plant_m": (0.05, 2),
    "gaps_pct": (0, 100),
    "wander_m": (0, 0.1),
    "twin_m": (0, 0.3),
    "doubles_pct": (0, 50),
    "maize_size": (0.4, 1.6),
    "weeds_m2": (0, 500),
    "grass_pct": (0, 100),
    "weed_size": (0.3, 4),
    "weed_growth": (0, 1),
    "clustering": (0, 1),
    "lean": (0, 1.5),
    "lean_deg": (0, 360),
    "stress": (0, 1),
}
MOST_LEAVES = 8
_FAR_M = 50_000.0  # ids hold a place up to here
_CELL_M = 0.25
_MOST_SCALE = 1.25  # of a plant, over the size asked for
_FIELD = Field(straw_pct=3, weeds_pct=0)


@dataclass(frozen=True)
class Rows:
    """Rows run east, at y = (k + 0.5) * spacing_m. The field's own weeds and seedlings are left out."""

    field: Field = _FIELD
    spacing_m: float = 0.75
    plant_m: float = 0.25
    leaves: tuple[int, int] = (3, 5)
    """The fewest and the most that a maize plant shows."""
    weeds_m2: float = 10.0
    grass_pct: float = 50.0
    weed_size: float = 1.0
    clustering: float = 0.3
    """0 scatters weeds at random, and 1 gathers them in patches and in clumps of one species."""
    weed_growth: float = 0.5
    """0 is mostly seedlings, and 1 mostly tillered and branched plants."""
    species: tuple[str, ...] = ()
    """The weeds to draw from. For a class with none named, the seed picks a mix."""
    gaps_pct: float = 3.0
    """Seeds of maize that gave no plant."""
    wander_m: float = 0.012
    """Sigma of a maize stem's distance from its row."""
    maize_size: float = 1.0
    lean: float = 0.0
    """How far plants lean for each metre up, towards `lean_deg` (clockwise from north)."""
    lean_deg: float = 0.0
    stress: float = 0.2
    """How yellowed, purple, spotted and holed leaves are."""
    twin_m: float = 0.0
    """Between the two lines of a twin row, which take its seeds in turn."""
    doubles_pct: float = 0.0
    """Seeds of maize that fell late, beside the next one."""

    def __post_init__(self) -> None:
        for key in ("leaves", "species"):
            object.__setattr__(self, key, tuple(getattr(self, key)))
        check_ranges(self, RANGES)
        if len(self.leaves) != 2 or not 1 <= self.leaves[0] <= self.leaves[1] <= MOST_LEAVES:
            raise ValueError(
                f"leaves must be the fewest and the most, from 1 to {MOST_LEAVES}, not {self.leaves}"
            )
        for name in self.species:
            if name not in s.NAMES[1:]:
                raise ValueError(f"species must be among {', '.join(s.NAMES[1:])}, not {name}")

    @property
    def slant(self) -> complex:
        return self.lean * complex(*heading(self.lean_deg))


@dataclass(frozen=True)
class Plants:
    """Arrays of one length. Index it as you would one of them."""

    id: np.ndarray
    label: np.ndarray
    x_m: np.ndarray
    y_m: np.ndarray
    radius_m: np.ndarray
    """From the stem to the furthest leaf's edge, seen from above."""
    species: np.ndarray
    """An index into `species.NAMES`."""
    stage: np.ndarray
    """Leaves for maize, and 0 (just up) to 1 for a weed."""
    scale: np.ndarray

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, which: Any) -> Plants:
        return Plants(*(np.atleast_1d(getattr(self, f.name)[which]) for f in fields(self)))


def plants_in(rows: Rows, x0: float, y0: float, x1: float, y1: float) -> Plants:
    """Those whose stems are in the rectangle. Its east and north edges are left out, so rectangles tile."""
    plants = _stems_in(rows, x0, y0, x1, y1)
    owner, x_m, y_m, radius_m = leaf_discs(rows, plants)
    plants.radius_m[:] = 0
    np.maximum.at(
        plants.radius_m, owner, np.hypot(x_m - plants.x_m[owner], y_m - plants.y_m[owner]) + radius_m
    )
    return plants


def plants_near(rows: Rows, x0: float, y0: float, x1: float, y1: float, spread: float = 0.0) -> Plants:
    """All that may reach into the rectangle, when each metre up is also moved by up to `spread` metres.

    Their `radius_m` is only an upper limit.
    """
    stretch = math.hypot(1, spread + rows.lean)
    margin = stretch * _widest_m(rows)
    plants = _stems_in(rows, x0 - margin, y0 - margin, x1 + margin, y1 + margin)
    east = np.maximum(np.maximum(x0 - plants.x_m, plants.x_m - x1), 0)
    north = np.maximum(np.maximum(y0 - plants.y_m, plants.y_m - y1), 0)
    return plants[np.hypot(east, north) < stretch * plants.radius_m]


def leaves_of(rows: Rows, plants: Plants) -> np.ndarray:
    """Records of `growth.LEAF`, each placed from its plant's foot."""
    return grow(s.TABLE, _flora(rows)[0], plants.id, plants.species, plants.stage, plants.scale)


def leaf_discs(rows: Rows, plants: Plants) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Discs that trace the leaves and stalks from above: the index of their plant, x, y and the radius."""
    owner, x_m, y_m, radius_m = _discs(leaves_of(rows, plants), rows.slant, s.outlines())
    owner = owner.astype(np.int64)
    return owner, x_m + plants.x_m[owner], y_m + plants.y_m[owner], radius_m


def _stems_in(rows: Rows, x0: float, y0: float, x1: float, y1: float) -> Plants:
    if not all(abs(edge) < _FAR_M for edge in (x0, y0, x1, y1)):
        raise ValueError(f"rows reach {_FAR_M / 1000:g} km from the field's corner, and no further")
    key, odds = _flora(rows)
    box = float(x0), float(y0), float(x1), float(y1)
    drill = rows.spacing_m, rows.plant_m, rows.twin_m, rows.wander_m
    sowing = *drill, rows.gaps_pct / 100, rows.doubles_pct / 100, rows.maize_size, *rows.leaves
    weeds = rows.weeds_m2, rows.clustering, rows.weed_size, rows.weed_growth
    found = np.concatenate([_sown(key, box, *map(float, sowing)), _wild(key, box, odds, *map(float, weeds))])
    found = found[(found[:, 1] >= x0) & (found[:, 1] < x1) & (found[:, 2] >= y0) & (found[:, 2] < y1)]
    ids, x_m, y_m, kinds, stage, scale = found.T.copy()
    species = kinds.astype(np.int64)
    reach_m = _reaches(s.TABLE, species, stage, scale)
    return Plants(ids.astype(np.int64), s.TABLE["label"][species], x_m, y_m, reach_m, species, stage, scale)


@lru_cache(maxsize=4)
def _widest_m(rows: Rows) -> float:
    kinds = np.arange(len(s.NAMES))
    stages = np.where(kinds == 0, rows.leaves[1], 1.0)
    scales = _MOST_SCALE * np.where(kinds == 0, rows.maize_size, rows.weed_size * (rows.weeds_m2 > 0))
    return float(_reaches(s.TABLE, kinds, stages, scales).max())


@lru_cache(maxsize=4)
def _flora(rows: Rows) -> tuple[int, np.ndarray]:
    """The key of the field's plants, and the running total of the species' shares of its weeds."""
    rng = rows.field.rng("flora")
    key, shares = int(rng.integers(2**62)), np.exp(rng.normal(0, 1.3, len(s.NAMES)))
    shares[0] = 0
    named = np.array([name in rows.species for name in s.NAMES])
    for label, pct in ((s.GRASS_WEED, rows.grass_pct), (s.BROADLEAF_WEED, 100 - rows.grass_pct)):
        these = s.TABLE["label"] == label
        if named[these].any():
            shares[these] = named[these]
        shares[these] *= pct / 100 / shares[these].sum()
    return key, shares.cumsum() / shares.sum()


@njit(cache=True)
def _id(column: int, row: int, number: int) -> float:
    """Under 2 ** 53, so that it is exact as a float, and in JSON."""
    return float(((column + 2**21 << 20) + row + 2**19 << 9) + number)


@njit(cache=True)
def _sown(
    key: int,
    box: tuple[float, float, float, float],
    spacing_m: float,
    plant_m: float,
    twin_m: float,
    wander_m: float,
    gaps: float,
    doubles: float,
    size: float,
    fewest: float,
    most: float,
) -> np.ndarray:
    """Rows of id, x, y, species, stage and scale. Some are just outside the box."""
    columns = range(math.floor(box[0] / plant_m) - 1, math.floor(box[2] / plant_m) + 1)
    aside_m = 3 * wander_m + twin_m / 2
    first, last = math.floor((box[1] - aside_m) / spacing_m), math.floor((box[3] + aside_m) / spacing_m)
    out, count = np.empty((len(columns) * max(last + 1 - first, 0), 6)), 0
    for row in range(first, last + 1):
        for column in columns:
            a = cell_key(key, column, row)
            b = mix(a, 1)
            if uniform(a, 0) >= gaps:
                x = (column + 0.5 + 0.3 * (uniform(a, 1) + uniform(a, 2) - 1)) * plant_m
                y = (row + 0.5) * spacing_m + 2 * wander_m * (
                    uniform(b, 0) + uniform(b, 1) + uniform(b, 2) - 1.5
                )
                x += 0.7 * plant_m * (uniform(mix(a, 2), 0) < doubles)
                y += twin_m * ((column & 1) - 0.5)
                stage = fewest + (most + 1 - fewest) * uniform(a, 3)
                out[count] = _id(column, row, 0), x, y, 0.0, stage, size * (0.8 + 0.35 * uniform(b, 3))
                count += 1
    return out[:count]


@njit(cache=True)
def _wild(
    key: int,
    box: tuple[float, float, float, float],
    odds: np.ndarray,
    per_m2: float,
    clustering: float,
    size: float,
    growth: float,
) -> np.ndarray:
    """As `_sown`. Each cell holds a Poisson number of weeds, of which some gather round one parent."""
    out, count = np.empty((64, 6)), 0
    for row in range(math.floor(box[1] / _CELL_M), math.floor(box[3] / _CELL_M) + 1):
        for column in range(math.floor(box[0] / _CELL_M), math.floor(box[2] / _CELL_M) + 1):
            cell = cell_key(key + 1, column, row)
            parent = mix(cell, 0)
            # Both factors have a mean of 1.
            patch = 1 + clustering * min(max(smooth(key & 0xFFFF, column / 6, row / 6), -1.0), 1.0)
            clump = 1 + clustering * (3 * uniform(cell, 0) ** 2 - 1)
            left = per_m2 * _CELL_M**2 * patch * clump
            for number in range(1, 512):
                a, b = mix(cell, 2 * number), mix(cell, 2 * number + 1)
                left += math.log(uniform(a, 0))
                if left < 0:
                    break
                east, north, which = uniform(a, 1), uniform(a, 2), uniform(a, 3)
                if uniform(b, 0) < 0.8 * clustering:
                    east, north = (
                        0.55 * uniform(parent, 0) + 0.45 * east,
                        0.55 * uniform(parent, 1) + 0.45 * north,
                    )
                    which = uniform(parent, 2)
                if count == len(out):
                    out = np.concatenate((out, out))
                x, y = (column + east) * _CELL_M, (row + north) * _CELL_M
                stage, scale = (
                    uniform(b, 1) ** (3 ** (1 - 2 * growth)),
                    size * (_MOST_SCALE - 0.5 * uniform(b, 2)),
                )
                out[count] = _id(column, row, number), x, y, float(np.searchsorted(odds, which)), stage, scale
                count += 1
    return out[:count]


@njit(cache=True)
def _reaches(table: np.ndarray, species: np.ndarray, stages: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """No part of a plant is further than this from its foot."""
    out = np.empty(len(species))
    for i in range(len(out)):
        kind = table[species[i]]
        creeps = kind.label == s.BROADLEAF_WEED and kind.shoots > 0
        out[i] = (7.0 if creeps else 3.2) * size_m(kind, stages[i], scales[i])
    return out


@njit(cache=True)
def _discs(leaves: np.ndarray, lean: complex, outlines: np.ndarray) -> np.ndarray:
    steps = np.empty(len(leaves), np.int64)
    for i, leaf in enumerate(leaves):
        steps[i] = min(int(leaf.length_m / max(leaf.half_m, 0.004)) + 2, 24)
    out, count, midrib = np.empty((4, steps.sum() + len(steps))), 0, np.empty((25, 5))
    for i, leaf in enumerate(leaves):
        trace(leaf, lean, midrib[: steps[i] + 1])
        for step in range(steps[i] + 1):
            t = step / steps[i]
            half_m = leaf.half_m * outlines[leaf.outline, 0, int(t * s.STEPS)]
            # A rolled leaf is no wider than its tube.
            half_m /= max(leaf.cup + leaf.curl * (1 - t) ** 4, 1.0)
            out[0, count], out[1, count], out[2, count] = leaf.owner, midrib[step, 0], midrib[step, 1]
            out[3, count] = min(half_m, max(min(t, 1 - t) * leaf.length_m, 0.001))
            count += 1
    return out
