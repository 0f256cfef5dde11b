"""The shadows of trees, buildings and machines, on a grid of any fineness."""

from __future__ import annotations

import math

import cv2
import numpy as np
from numba import njit

from harvest_sim.field import Field, Sun
from harvest_sim.field import pieces as p
from harvest_sim.field.structures import structures
from harvest_sim.field.trees import trees_near
from harvest_sim.imaging.ground.view import Grid

_SUN_RADIUS = 0.00465  # radians
_SPRAY = 0.75  # share of the light that a spray of leaves stops (assumed)


def tree_shadow(field: Field, sun: Sun, grid: Grid) -> np.ndarray:
    """The share of the sun's disc that trees hide."""
    through = np.ones(grid.shape, np.float32)
    east, north = sun.shadow_per_m
    blur_per_m = _SUN_RADIUS * math.hypot(1, east, north) / grid.m_per_px
    for tree in trees_near(field, *grid.circle, (east, north)) if field.belts else ():
        limbs = tree.limbs().astype(float)
        ends = [grid.to_px(x + east * z, y + north * z) for x, y, z in (limbs.T[:3], limbs.T[3:6])]
        blur = np.maximum(limbs[:, 2] * blur_per_m, 0.6)
        _darken(through, *ends[0], *ends[1], limbs[:, 6] / grid.m_per_px, blur)
    return 1 - through


def structure_shadow(field: Field, sun: Sun, grid: Grid) -> np.ndarray:
    """Each part is taken as solid down to the ground."""
    shadow = np.zeros(grid.shape, np.uint8)
    parts = structures(field).astype(float)
    if not len(parts):
        return shadow.astype(np.float32)
    centre, way = parts[:, p.X] + 1j * parts[:, p.Y], parts[:, p.EAST] + 1j * parts[:, p.NORTH]
    feet = centre + way * (
        np.outer([1, 1, -1, -1], parts[:, p.LENGTH]) + np.outer([1j, -1j] * 2, parts[:, p.WIDTH])
    )
    corners = np.concatenate([feet, feet + parts[:, p.Z] * complex(*sun.shadow_per_m)]).T
    outlines = np.stack(grid.to_px(corners.real, corners.imag), -1) - 0.5
    seen = ((outlines.max(1) > -1) & (outlines.min(1) < (grid.width, grid.height))).all(1)
    for outline in outlines[seen]:
        cv2.fillConvexPoly(shadow, cv2.convexHull((16 * outline).astype(np.int32)), (255,), cv2.LINE_AA, 4)
    return cv2.GaussianBlur(shadow * np.float32(1 / 255), (0, 0), min(0.3 + 0.006 / grid.m_per_px, 3))


@njit(cache=True, fastmath=True, error_model="numpy")
def _darken(
    through: np.ndarray,
    x0: np.ndarray,
    y0: np.ndarray,
    x1: np.ndarray,
    y1: np.ndarray,
    radius: np.ndarray,
    blur: np.ndarray,
) -> None:
    """Each limb is a rod. Seen from the ground, it hides the part of the sun's width that it overlaps."""
    rows, columns = through.shape
    for i in range(len(x0)):
        dx, dy, r, b = x1[i] - x0[i], y1[i] - y0[i], radius[i], blur[i]
        square = dx * dx + dy * dy + 1e-9
        # Of all limbs, only sprays of leaves are nearly as wide as they are long.
        strength = (_SPRAY if square < 60 * r * r else 1.0) / (2 * b)
        first, last = int(min(x0[i], x1[i]) - r - b), int(max(x0[i], x1[i]) + r + b) + 1
        for y in range(max(int(min(y0[i], y1[i]) - r - b), 0), min(int(max(y0[i], y1[i]) + r + b) + 1, rows)):
            for x in range(max(first, 0), min(last, columns)):
                px, py = x + 0.5 - x0[i], y + 0.5 - y0[i]
                t = min(max((px * dx + py * dy) / square, 0.0), 1.0)
                distance = math.sqrt((px - t * dx) ** 2 + (py - t * dy) ** 2)
                hidden = max(min(distance + b, r) - max(distance - b, -r), 0.0)
                through[np.uint32(y), np.uint32(x)] *= 1 - strength * hidden
