"""Sun and sky on a painted canvas, with the small shadows of straw and clods. Levels are assumed."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from harvest_sim.field import Sky
from harvest_sim.imaging.ground import canvas as c
from harvest_sim.imaging.ground.view import Grid

WHITE = 24_000
"""The level of level, white ground in the open."""
MARGIN_PX = 6
"""How far a pixel's light depends on its neighbours, apart from towards the sun."""
_DEPTH = np.array([0.2, 0.125, 0.075])  # optical depth of clear air in blue, green and red
_REACH_M = 0.25


@dataclass(frozen=True)
class Light:
    way: tuple[float, float, float]
    """To the sun: right, down and up."""
    sun: np.ndarray
    sky: np.ndarray
    veil: np.ndarray
    reach_px: int
    """The longest small shadow."""

    @classmethod
    def of(cls, sky: Sky, grid: Grid, camera_m: float) -> Light:
        """Scaled so that open ground is as bright under any sky, as a camera would make it."""
        # Under cloud, the light that still has a direction comes from high up.
        elevation = math.radians(min(max(sky.sun.elevation_deg, 3, 130 * sky.cloud - 65), 89))
        up, level = math.sin(elevation), math.cos(elevation)
        clear = (1 - sky.cloud) ** 2 * min(max(sky.sun.elevation_deg / 3, 0), 1)
        sun = np.exp(-(_DEPTH + 0.2 * sky.haze) / (up + 0.08)) * clear
        blue = np.array([1.6, 1.0, 0.68]) ** (1 - max(sky.cloud, 0.7 * sky.haze))
        skylight = blue * up**0.6 * (0.075 + 0.17 * sky.haze + 0.25 * sky.cloud)
        total = sun * up + skylight
        # A camera's white balance takes out most of the light's colour, but not all.
        scale = WHITE / total[1] * (total[1] / total) ** 0.75
        veil = WHITE * np.array([1.15, 1, 0.9]) * 0.05 * sky.haze * -math.expm1(-camera_m / 60)
        right, down = grid.turned(*sky.sun.bearing)
        reach = min(_REACH_M, 0.12 * level / up) / grid.m_per_px if clear > 0.01 else 0
        colours = (colour.astype(np.float32) for colour in (sun * scale, skylight * scale, veil))
        return cls((right * level, down * level, up), *colours, int(min(reach, 63)))  # type: ignore[call-arg]

    @property
    def towards(self) -> tuple[float, float]:
        level = math.hypot(*self.way[:2])
        return self.way[0] / level, self.way[1] / level


def shine(canvas: c.Canvas, light: Light, sunlit: np.ndarray, left: int, top: int, out: np.ndarray) -> None:
    """Fills `out` (planes of blue, green and red) from this corner. `sunlit` is what tall things leave."""
    height, m_per_px = canvas.planes[c.HEIGHT], canvas.grid.m_per_px
    soft_m = 0.0012 + 0.7 * m_per_px
    shade = cv2.min(
        cv2.addWeighted(_horizon(height, light, m_per_px), 1 / soft_m, height, -1 / soft_m, 0), 1.0
    )
    if m_per_px < 0.0015:
        shade = cv2.GaussianBlur(shade, (3, 3), 0)
    width = 2 * min(max(round(0.009 / m_per_px), 1), MARGIN_PX - 1) + 1
    per_m = 1 / (0.0006 + 0.22 * width * m_per_px)
    sunk = cv2.addWeighted(cv2.blur(height, (width, width)), per_m, height, -per_m, 0)
    levels = np.empty(out.shape, np.uint16)
    _shine(
        canvas.planes, shade, sunk, sunlit, light.sun, light.sky, light.veil, light.way[2], left, top, levels
    )
    out[:] = levels


def _horizon(height: np.ndarray, light: Light, m_per_px: float) -> np.ndarray:
    """The height below which each pixel is in shadow. Each pass doubles how far towards the sun it looks."""
    top = height.copy()
    rows, columns = top.shape
    fall = m_per_px * light.way[2] / math.hypot(*light.way[:2])
    for power in range(light.reach_px.bit_length()):
        dx, dy = (round(part * min(2**power, light.reach_px + 1 - 2**power)) for part in light.towards)
        if abs(dx) < columns and abs(dy) < rows:
            here = top[max(-dy, 0) : rows - max(dy, 0), max(-dx, 0) : columns - max(dx, 0)]
            there = top[max(dy, 0) : rows - max(-dy, 0), max(dx, 0) : columns - max(-dx, 0)]
            np.maximum(here, there - np.float32(fall * math.hypot(dx, dy)), out=here)
    return top


@njit(cache=True, fastmath=True, error_model="numpy")
def _shine(
    planes: np.ndarray,
    shade: np.ndarray,
    sunk: np.ndarray,
    sunlit: np.ndarray,
    sun: np.ndarray,
    sky: np.ndarray,
    veil: np.ndarray,
    up: float,
    left: int,
    top: int,
    out: np.ndarray,
) -> None:
    f, columns, per_up = np.float32, out.shape[2], np.float32(1 / max(up, 0.6))
    direct, diffuse = np.empty(columns, np.float32), np.empty(columns, np.float32)
    for row in range(out.shape[1]):
        y = row + top
        facing, shaded = planes[c.FACING, y, left:], shade[y, left:]
        hollow, reached = sunk[y, left:], sunlit[y, left:]
        for x in range(columns):
            diffuse[x] = f(1) / (f(1) + max(hollow[x], f(-0.25))) * (f(0.5) + f(0.5) * facing[x] * per_up)
        for x in range(columns):
            # Sunlit neighbours throw a little light into small shadows.
            direct[x] = reached[x] * (facing[x] * (f(1) - shaded[x]) * f(0.955) + f(0.045) * diffuse[x])
        for channel in range(3):
            colour, levels = planes[c.BLUE + channel, y, left:], out[channel, row]
            a, b, haze = sun[channel], sky[channel], veil[channel]
            for x in range(columns):
                levels[x] = np.int32(
                    min(max(colour[x] * (a * direct[x] + b * diffuse[x]) + haze, f(0)), f(65535))
                )
