"""Where a photo's pixels lie on the ground."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from harvest_sim.field.field import Box, heading


@dataclass(frozen=True)
class View:
    """A camera that looks straight down. It is taken as orthographic: tall things do not lean."""

    x_m: float = 60.0
    y_m: float = 40.0
    height_m: float = 50.0
    yaw_deg: float = 0.0
    """Where the top of the photo points, clockwise from north."""
    size_px: tuple[int, int] = (5280, 3956)
    fov_deg: float = 60.3
    """Across the width. With the default size it gives 1.1 cm a pixel from 50 m."""

    def __post_init__(self) -> None:
        if not (0 < self.height_m < math.inf and 0 < self.fov_deg < 180 and min(self.size_px) >= 1):
            raise ValueError("a view needs a height above 0, a field of view under 180 degrees, and pixels")

    @property
    def m_per_px(self) -> float:
        return 2 * self.height_m * math.tan(math.radians(self.fov_deg) / 2) / self.size_px[0]

    @property
    def grid(self) -> Grid:
        north_x, north_y = heading(self.yaw_deg)
        centred = Grid(self.x_m, self.y_m, north_y, -north_x, self.m_per_px, *self.size_px)
        return centred.part(-self.size_px[0] / 2, -self.size_px[1] / 2, *self.size_px)

    def to_ground(self, px: Any, py: Any) -> tuple[Any, Any]:
        """East and north in metres. (0, 0) is the photo's top left corner, and `size_px` the opposite one."""
        return self.grid.to_ground(px, py)


@dataclass(frozen=True)
class Grid:
    """Pixels on the ground: the top left corner, and the direction of the rows."""

    x_m: float
    y_m: float
    east: float
    north: float
    m_per_px: float
    width: int
    height: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def box(self) -> Box:
        corners = [self.to_ground(px, py) for px in (0, self.width) for py in (0, self.height)]
        x, y = zip(*corners, strict=True)
        return min(x), min(y), max(x), max(y)

    @property
    def circle(self) -> tuple[float, float, float]:
        """Centre and radius."""
        return *self.to_ground(self.width / 2, self.height / 2), math.hypot(*self.shape) * self.m_per_px / 2

    def turned(self, east: Any, north: Any) -> tuple[Any, Any]:
        """A direction as right and down. Being a reflection, it also turns right and down back."""
        return east * self.east + north * self.north, east * self.north - north * self.east

    def to_ground(self, px: Any, py: Any) -> tuple[Any, Any]:
        east, north = self.turned(px * self.m_per_px, py * self.m_per_px)
        return self.x_m + east, self.y_m + north

    def to_px(self, x_m: Any, y_m: Any) -> tuple[Any, Any]:
        return self.turned((x_m - self.x_m) / self.m_per_px, (y_m - self.y_m) / self.m_per_px)

    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        return self.to_ground(np.arange(0.5, self.width), np.arange(0.5, self.height)[:, None])

    def part(self, left: float, top: float, width: int, height: int) -> Grid:
        return Grid(*self.to_ground(left, top), self.east, self.north, self.m_per_px, width, height)

    def coarse(self, step: int) -> Grid:
        """For what changes slowly. It has a spare pixel on every side."""
        part = self.part(-step, -step, -(-self.width // step) + 2, -(-self.height // step) + 2)
        return replace(part, m_per_px=step * self.m_per_px)

    def refined(self, values: np.ndarray, step: int) -> np.ndarray:
        """From `coarse(step)` back to these pixels."""
        fine = cv2.resize(values, None, fx=step, fy=step)
        return np.ascontiguousarray(fine[step : step + self.height, step : step + self.width])

    def step_for(self, detail_m: float, most: int = 16) -> int:
        return int(min(max(detail_m / self.m_per_px, 2), most))
