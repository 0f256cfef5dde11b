"""The trees of shelter belts, as limbs and sprays of leaves. Their proportions are assumed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from harvest_sim.field import pieces as p
from harvest_sim.field.field import Field
from harvest_sim.field.scatter import ORDERS

CROWN = 0.27
"""No part of a tree is further from its trunk than this share of its height."""
_FORMS = 6
_BOUGHS, _BRANCHES, _TWIGS, _SPRAYS = 22, 5, 5, 4


@dataclass(frozen=True)
class Tree:
    x_m: float
    y_m: float
    height_m: float
    leaf: float
    draw: float
    """From 0 to 1: it fixes the tree's form, turn and colour."""

    def limbs(self) -> np.ndarray:
        """Rows of x, y and z of one end, of the other, and the radius. The wood is first, then the leaves."""
        wood, sprays = _form(int(self.draw * 1000) % _FORMS)
        limbs = np.concatenate([wood, sprays[: round(self.leaf * len(sprays))]]) * np.float32(self.height_m)
        turn = np.complex64(np.exp(2j * np.pi * self.draw))
        for end in (0, 3):
            place = (limbs[:, end] + 1j * limbs[:, end + 1]) * turn
            limbs[:, end], limbs[:, end + 1] = place.real + self.x_m, place.imag + self.y_m
        return limbs

    def pieces(self) -> np.ndarray:
        """As it is seen from above."""
        limbs = self.limbs()
        number = np.arange(len(limbs))
        leafy = number >= len(_form(0)[0])
        middle, half = (limbs[:, :3] + limbs[:, 3:6]) / 2, (limbs[:, 3:5] - limbs[:, :2]) / 2
        length = np.hypot(*half.T) + 1e-6
        east, north = half.T / length
        # Leaves face out of the crown, which gives it a sunny side.
        out_east, out_north = (middle[:, :2] - (self.x_m, self.y_m)).T * 6 / self.height_m
        luck = number * 0.618034 % 1
        out = np.zeros((len(limbs), p.COLUMNS), np.float32)
        out[:, p.X], out[:, p.Y], out[:, p.EAST], out[:, p.NORTH] = middle[:, 0], middle[:, 1], east, north
        out[:, p.LENGTH], out[:, p.WIDTH] = length + limbs[:, 6], limbs[:, 6] * np.where(leafy, 0.75, 1)
        out[:, p.BEND], out[:, p.FRAY] = 0.3 * length * (luck - 0.5), leafy * limbs[:, 6] * 0.6
        out[:, p.OUTLINE] = np.where(leafy, p.FLAKE, p.STEM) * p.VARIANTS + number % p.VARIANTS
        out[:, p.Z] = middle[:, 2]
        out[:, p.RISE] = leafy * (luck - 0.5 - out_east * east - out_north * north)
        out[:, p.ROLL] = leafy * (out_north * east - out_east * north)
        out[:, p.TONE] = 0.6 * self.draw + 0.4 * luck
        out[:, p.MATERIAL] = np.where(leafy, p.FOLIAGE, p.BARK)
        out[:, p.ORDER] = ((1 - middle[:, 2] / self.height_m) * ORDERS).clip(0, ORDERS)
        return out


@lru_cache(maxsize=4)
def stands(field: Field) -> np.ndarray:
    """A row for each tree, of the fields of Tree."""
    rng = field.rng("trees")
    found = [np.empty((0, 5))]
    for belt in field.belts:
        length_m = field.size_m[belt.side in ("east", "west")]
        along, row = (a.ravel() for a in np.mgrid[0 : length_m : belt.spacing_m, 0 : belt.rows])
        draws = rng.random((5, len(along)))
        along = along + (0.5 * (row % 2) + 0.5 * draws[0] - 0.25) * belt.spacing_m
        out = belt.gap_m + (row + 0.2 * draws[1]) * belt.spacing_m
        x, y = {
            "north": (along, field.size_m[1] + out),
            "east": (field.size_m[0] + out, along),
            "south": (along, -out),
            "west": (-out, along),
        }[belt.side]
        trees = np.stack([x, y, belt.height_m * (0.75 + 0.4 * draws[2]), 0 * x + belt.leaf, draws[3]], 1)
        found.append(trees[draws[4] > 0.08])
    return np.concatenate(found)


def trees_near(
    field: Field, x_m: float, y_m: float, radius_m: float, lean: tuple[float, float] = (0.0, 0.0)
) -> list[Tree]:
    """Those that may reach into a circle, when each metre up is moved east and north by `lean`."""
    trees = stands(field)
    offset = (x_m - trees[:, 0]) + 1j * (y_m - trees[:, 1])
    axis = complex(*lean) * trees[:, 2]
    along = ((offset * axis.conj()).real / (abs(axis) ** 2 + 1e-9)).clip(0, 1.1)
    return [Tree(*row) for row in trees[abs(offset - along * axis) < radius_m + CROWN * trees[:, 2]].tolist()]


@cache
def _form(number: int) -> tuple[np.ndarray, np.ndarray]:
    """The wood and the sprays of a tree of height 1."""
    rng = np.random.default_rng([number, *b"tree"])

    def shoots(parents: np.ndarray, each: int, length: float, radius: float) -> np.ndarray:
        parents = parents.repeat(each, 0)
        axis = parents[:, 3:6] - parents[:, :3]
        start = parents[:, :3] + axis * rng.uniform(0.3, 1, (len(axis), 1))
        way = axis / np.linalg.norm(axis, axis=1, keepdims=True) + rng.normal(0, 0.65, axis.shape)
        way *= length * rng.uniform(0.6, 1.3, (len(axis), 1)) / np.linalg.norm(way, axis=1, keepdims=True)
        return np.column_stack([start, start + way, radius * rng.uniform(0.7, 1.3, len(axis))])

    z = np.linspace(0, 0.92, 7)
    sway = rng.normal(0, 0.004, (7, 2)).cumsum(0)
    trunk = np.column_stack([sway[:-1], z[:-1], sway[1:], z[1:], np.linspace(0.012, 0.003, 6)])
    up = np.linspace(rng.uniform(0.15, 0.3), 0.82, _BOUGHS)
    tip = 0.17 * np.sin(np.pi * (0.08 + up * 0.92)) ** 0.7 * rng.uniform(0.6, 1.1, _BOUGHS)
    tip = tip * np.exp(2.4j * np.arange(_BOUGHS))
    boughs = np.column_stack([0 * up, 0 * up, up, tip.real, tip.imag, up + 0.13, 0.004 - 0.002 * up])
    branches = shoots(boughs, _BRANCHES, 0.07, 0.0013)
    twigs = shoots(branches, _TWIGS, 0.04, 0.0006)
    sprays = rng.permutation(shoots(twigs, _SPRAYS, 0.016, 0.0075))
    sprays[:, :6] += np.tile(rng.normal(0, 0.007, (len(sprays), 3)), 2)
    return np.concatenate([trunk, boughs, branches, twigs]).astype(np.float32), sprays.astype(np.float32)
