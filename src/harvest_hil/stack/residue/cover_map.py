"""Photos joined on a grid over the field. A cell is the mean of those that saw it, and counts once."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from harvest_hil.stack.perception.cover import MIN_FIELD_SHARE

FINE = 2
"""Photos are read and turned at this many cells to a side of the map's, which keeps windrows apart."""
SEEN = 0.5
"""A cell is on the map once photos have covered this much of it."""
IN_VIEW = 0.3
"""A cell has a cover of its own if this much of it is field in view."""


@dataclass(frozen=True)
class Grid:
    """The field is the rectangle from the origin to `size_m`. Rows run from its south edge."""

    size_m: tuple[float, float]
    cell_m: float

    @property
    def shape(self) -> tuple[int, int]:
        columns, rows = (max(1, round(side_m / self.cell_m)) for side_m in self.size_m)
        return rows, columns

    @property
    def step_m(self) -> np.ndarray:
        """East and north. It differs a little from `cell_m`, so that whole cells fill the field."""
        return np.divide(self.size_m, self.shape[::-1])

    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's east and north."""
        row, column = np.indices(self.shape) + 0.5
        return column * self.step_m[0], row * self.step_m[1]

    def inside(self, border_m: float) -> np.ndarray:
        """The cells whose centres are this far from every edge. A border is a quarter of a side at most."""
        east, north = (
            np.abs(at_m - side_m / 2) <= max(side_m / 2 - border_m, side_m / 4)
            for at_m, side_m in zip(self.centres(), self.size_m, strict=True)
        )
        return east & north


def photo_to_ground(pose: Sequence[float], view: tuple[float, float]) -> np.ndarray:
    """The affine map to east and north from shares of a photo's width and height, from its top left.

    `pose` is east, north, height and heading. `view` is the photo's width and height from 1 m up.
    """
    east_m, north_m, height_m, heading_deg = pose
    sin, cos = math.sin(math.radians(heading_deg)), math.cos(math.radians(heading_deg))
    axes = np.array([[cos, -sin], [-sin, -cos]]) * np.multiply(view, height_m)
    return np.column_stack([axes, np.array([east_m, north_m]) - axes.sum(axis=1) / 2])


def pooled_cover_pct(cells: np.ndarray) -> float | None:
    """Straw's share of the field in some cells of `straw_and_field`, or None if they hold no field."""
    straw, field = cells.reshape(-1, 2).sum(axis=0, dtype=np.float64)
    return float(np.clip(100 * straw / field, 0, 100)) if field > MIN_FIELD_SHARE * cells.size / 2 else None


def cell_cover_pct(cells: np.ndarray) -> np.ndarray:
    """Each cell's own. It is NaN where a cell is unseen, or has too little field in view."""
    straw, field = np.moveaxis(cells, -1, 0)
    return np.clip(100 * straw / np.where(field >= IN_VIEW, field, np.nan), 0, 100)


class CoverMap:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._sums = np.zeros((*grid.shape, 3), np.float32)

    @property
    def photos(self) -> np.ndarray:
        """How many saw each cell."""
        return self._sums[..., 2]

    @property
    def seen(self) -> np.ndarray:
        return self.photos >= SEEN

    @property
    def cells(self) -> np.ndarray:
        """Straw's and the field's share of each cell, NaN where unseen."""
        return self._sums[..., :2] / np.where(self.seen, self.photos, np.nan)[..., None]

    def add(self, cells: np.ndarray, to_ground: np.ndarray) -> None:
        to_map = to_ground / self.grid.step_m[:, None]
        corners = to_map @ [[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]]
        low = np.clip(np.floor(corners.min(axis=1)), 0, self.grid.shape[::-1]).astype(int)
        high = np.clip(np.ceil(corners.max(axis=1)), 0, self.grid.shape[::-1]).astype(int)
        columns, rows = (high - low).tolist()
        if not (columns and rows):
            return
        axes = FINE * to_map[:, :2] / cells.shape[1::-1]
        # OpenCV counts from the middle of the first pixel, on both sides.
        shift = FINE * (to_map[:, 2] - low) + axes.sum(axis=1) / 2 - 0.5
        weighted = np.dstack([cells, np.ones(cells.shape[:2], np.float32)])
        fine = cv2.warpAffine(weighted, np.column_stack([axes, shift]), (FINE * columns, FINE * rows))
        pooled = cv2.resize(fine, (columns, rows), interpolation=cv2.INTER_AREA)
        self._sums[low[1] : high[1], low[0] : high[0]] += pooled
