"""A box for each plant in a photo, and whether the labelling rule of Quan et al. counts it."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numba import njit

from harvest_sim.field import species as s
from harvest_sim.field.rows import Plants
from harvest_sim.imaging.ground.view import Grid
from harvest_sim.imaging.rows.mesh import Mesh, blend, height_of, leaf_of, uppermost

MOST_HIDDEN, LEAST_IN_FRAME = 0.85, 0.15
LEAST_PX = 4.0
"""Nobody could name a plant whose box is shorter than this both ways."""
_COARSE_PX = 3


@dataclass(frozen=True)
class Boxes:
    """Arrays of one length. Index it as you would one of them."""

    xyxy: np.ndarray
    """Round the part of the plant that is in the frame, hidden or not."""
    labels: np.ndarray
    ids: np.ndarray
    stems: np.ndarray
    """Where the plant leaves the ground, in pixels. It may be outside the frame."""
    counted: np.ndarray
    hidden: np.ndarray
    """The share of its leaves in the frame that is under other plants."""
    in_frame: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: Any) -> Boxes:
        return Boxes(*(getattr(self, f.name)[which] for f in fields(self)))


def boxes_of(mesh: Mesh, plants: Plants, grid: Grid) -> Boxes:
    shape = grid.height // _COARSE_PX + 1, grid.width // _COARSE_PX + 1
    hits = uppermost(mesh, shape, 0, 0, 1 / _COARSE_PX)
    xyxy, areas = _measure(mesh, hits, len(plants), grid.width, grid.height)
    whole, framed, under = (areas + np.array([1e-12, 1e-12, 0])).T
    hidden, in_frame, sides = under / framed, framed / whole, xyxy[:, 2:] - xyxy[:, :2]
    counted = (hidden <= MOST_HIDDEN) & (in_frame >= LEAST_IN_FRAME) & (sides.max(1) >= LEAST_PX)
    stems = np.stack(grid.to_px(plants.x_m, plants.y_m), 1).astype(np.float32)
    return Boxes(xyxy, plants.label, plants.id, stems, counted, hidden, in_frame)[sides.min(1) > 0]


@njit(cache=True, fastmath=True, error_model="numpy")
def _measure(
    mesh: Mesh, hits: np.ndarray, count: int, width: int, height: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each plant's box, and the area of its leaves: all, in the frame, and hidden there."""
    xyxy, areas = np.empty((count, 4), np.float32), np.zeros((count, 3))
    xyxy[:, :2], xyxy[:, 2:] = 1e9, -1e9
    for n, leaf in enumerate(mesh.leaves):
        first, last, owner = mesh.starts[n], mesh.starts[n + 1], leaf.owner
        steps = min(int(0.5 * leaf.length_m / mesh.m_per_px) + 6, 400)
        lanes = min(int(0.5 * leaf.half_m / mesh.m_per_px) + 1, 5)
        for step in range(steps + 1):
            along = step / steps
            for lane in range(-lanes, lanes + 1):
                across = lane / lanes
                wide = mesh.outlines[leaf.outline, int(across > 0), int(along * s.STEPS)]
                x, y, z = blend(mesh.points, first, last, along, across * wide, 0)
                area = wide * leaf.half_m * leaf.length_m / ((steps + 1) * (2 * lanes + 1))
                areas[owner, 0] += area
                if 0 <= x <= width and 0 <= y <= height:
                    areas[owner, 1] += area
                    xyxy[owner, 0], xyxy[owner, 1] = min(xyxy[owner, 0], x), min(xyxy[owner, 1], y)
                    xyxy[owner, 2], xyxy[owner, 3] = max(xyxy[owner, 2], x), max(xyxy[owner, 3], y)
                    hit = hits[math.floor(y / _COARSE_PX), math.floor(x / _COARSE_PX)]
                    if height_of(hit) > z and mesh.leaves[leaf_of(hit)].owner != owner:
                        areas[owner, 2] += area
    return xyxy, areas
