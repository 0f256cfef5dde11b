"""From a shot to its photo, or straight to the truth about it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numba import njit

from harvest_sim.field import Field, Sky
from harvest_sim.imaging import optics
from harvest_sim.imaging.ground.camera import Camera, develop, finished, smeared
from harvest_sim.imaging.ground.canvas import CLASSES, OPEN, STRAW, Canvas
from harvest_sim.imaging.ground.layers import paint_field
from harvest_sim.imaging.ground.light import MARGIN_PX, Light, shine
from harvest_sim.imaging.ground.shadows import structure_shadow, tree_shadow
from harvest_sim.imaging.ground.soil import label_ground, paint_ground, road_shares
from harvest_sim.imaging.ground.view import Grid, View

_SKY, _CAMERA = Sky(), Camera()
_TILE_PX = 384
_TRUTH_PX = 256
_SHADE = 0.95  # the rest of the sunlight is scattered into a tree's shadow (assumed)


@dataclass(frozen=True)
class Shot:
    """Equal shots render to equal bytes."""

    field: Field
    view: View
    sky: Sky = _SKY
    number: int = 0
    """Which photo this is: it fixes the sensor's noise and the error of the exposure."""
    motion_px: float = 0.0
    """How far the ground moves down the photo during the exposure."""
    defocus_px: float = 0.0
    """Gaussian sigma."""
    dust: float = 0.0
    """0 is a clean lens and 1 one that is caked."""
    light: float = 1.0
    """Exposure over what the camera chose."""
    shadows: bool = True
    """False leaves out the shadows of trees, and nothing else."""
    camera: Camera = _CAMERA


@dataclass(frozen=True)
class Photo:
    """Blur and dust change only the image."""

    image: np.ndarray
    """Bytes, BGR."""
    mask: np.ndarray
    """The class in CLASSES with the largest share of each pixel."""
    straw: np.ndarray
    """The share of each pixel that is straw, 0 to 255."""
    shadow: np.ndarray
    """The share of the sun that trees hide from each pixel, 0 to 255."""


@dataclass(frozen=True)
class Overlay:
    """What another renderer adds to each tile of the ground."""

    paint: Callable[[Canvas], None]
    """Paints under the straw and stones, and over the soil."""
    shade: Callable[[Grid], np.ndarray | float]
    """The share of the sun that it lets through."""


def render(shot: Shot) -> Photo:
    grid = shot.view.grid
    labels = np.empty((3, *grid.shape), np.uint8)
    light = Light.of(shot.sky, grid, shot.view.height_m)
    return Photo(taken(shot, lit_ground(shot, light, None, labels)), *labels)


def lit_ground(
    shot: Shot, light: Light, overlay: Overlay | None, labels: np.ndarray | None = None
) -> np.ndarray:
    """Planes of linear blue, green and red. `labels` is filled with the planes of a Photo."""
    grid = shot.view.grid
    levels = np.empty((3, *grid.shape), np.uint16)
    for rows in _spans(grid.height):
        for columns in _spans(grid.width):
            part = grid.part(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
            found = None if labels is None else labels[:, rows, columns]
            _tile(shot, part, light, overlay, levels[:, rows, columns], found)
    return levels


def taken(shot: Shot, levels: np.ndarray) -> np.ndarray:
    """The image that the shot's camera makes of these levels."""
    rng = np.random.default_rng([shot.field.seed, shot.number, *b"shot"])
    image = develop(levels, shot.camera, shot.light, rng)
    del levels
    image = optics.defocus(smeared(image, shot.motion_px), shot.defocus_px)
    optics.sense(image, optics.window(shot.field.seed, shot.dust, 0, (image.shape[1], len(image))), 1, rng)
    return finished(image, shot.camera)


def tree_light(shot: Shot, grid: Grid) -> np.ndarray:
    """The share of the sun that trees let through."""
    return 1 - _SHADE * _tree_shadow(shot, grid)


def truth(shot: Shot, columns: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each class's share of each cell (rows, columns, classes), and the trees' shadow, from 0 to 1."""
    fine = shot.view.grid
    shrink = max(1.0, min(max(fine.shape) / _TRUTH_PX, fine.width / columns / 2, fine.height / rows / 2))
    width = round(fine.width / shrink)
    shrink = fine.width / width
    height = max(round(fine.height / shrink), 1)
    grid = replace(
        fine.part(0, (fine.height - height * shrink) / 2, width, height), m_per_px=fine.m_per_px * shrink
    )
    canvas = Canvas(grid, (0, 0, 1))
    exposed = paint_field(canvas, shot.field, shot.view.height_m)
    label_ground(canvas, road_shares(shot.field, grid))
    planes = (*canvas.planes[: len(CLASSES)], _tree_shadow(shot, grid) * exposed.to_trees)
    cells = [cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_AREA).clip(0, 1) for plane in planes]
    return np.stack(cells[:-1], -1), cells[-1]


def _spans(size: int) -> list[slice]:
    count = max(round(size / _TILE_PX), 1)
    return [slice(size * i // count, size * (i + 1) // count) for i in range(count)]


def _tile(
    shot: Shot,
    part: Grid,
    light: Light,
    overlay: Overlay | None,
    levels: np.ndarray,
    labels: np.ndarray | None,
) -> None:
    # What lies towards the sun casts its shadow into the tile.
    dx, dy = (round(way * light.reach_px) for way in light.towards)
    left, top = MARGIN_PX + max(-dx, 0), MARGIN_PX + max(-dy, 0)
    grid = part.part(-left, -top, part.width + 2 * MARGIN_PX + abs(dx), part.height + 2 * MARGIN_PX + abs(dy))
    field, canvas = shot.field, Canvas(grid, light.way)
    exposed = paint_field(canvas, field, shot.view.height_m)
    if overlay:
        overlay.paint(canvas)
    roads = road_shares(field, grid)
    if not overlay or canvas.planes[OPEN].any():
        paint_ground(canvas, field, roads)
    shadow = _tree_shadow(shot, grid) * exposed.to_trees
    sunlit = 1 - _SHADE * shadow
    if field.buildings or field.machines:
        step = grid.step_for(0.004, 4)
        solid = structure_shadow(field, shot.sky.sun, grid.coarse(step))
        if solid.any():
            sunlit *= 1 - grid.refined(solid, step) * exposed.to_structures
    if overlay:
        sunlit *= overlay.shade(grid)
    shine(canvas, light, sunlit, left, top, levels)
    if labels is not None:
        label_ground(canvas, roads)
        found = np.empty(labels.shape, np.uint8)
        _label(canvas.planes, shadow, left, top, found)
        labels[:] = found


def _tree_shadow(shot: Shot, grid: Grid) -> np.ndarray:
    if not (shot.shadows and shot.field.belts and shot.sky.cloud < 1 and shot.sky.sun.elevation_deg > 0):
        return np.zeros(grid.shape, np.float32)
    if grid.m_per_px > 0.025:
        return tree_shadow(shot.field, shot.sky.sun, grid)
    step = grid.step_for(0.045, math.ceil(0.008 / grid.m_per_px) + 4)
    return grid.refined(tree_shadow(shot.field, shot.sky.sun, grid.coarse(step)), step)


@njit(cache=True, fastmath=True)
def _label(planes: np.ndarray, shadow: np.ndarray, left: int, top: int, out: np.ndarray) -> None:
    f = np.float32
    for row in range(out.shape[1]):
        y = row + top
        a, b, c = planes[0, y, left:], planes[1, y, left:], planes[2, y, left:]
        d, e, g = planes[3, y, left:], planes[4, y, left:], planes[5, y, left:]
        mask = out[0, row]
        for x in range(len(mask)):
            # Each share carries its class in its last three bits, so that the largest names itself.
            mask[x] = 7 & max(
                _tagged(a[x], 0),
                _tagged(b[x], 1),
                _tagged(c[x], 2),
                _tagged(d[x], 3),
                _tagged(e[x], 4),
                _tagged(g[x], 5),
            )
        for plane, share in ((1, planes[STRAW, y, left:]), (2, shadow[y, left:])):
            levels = out[plane, row]
            for x in range(len(levels)):
                levels[x] = np.int32(share[x] * f(255) + f(0.5))


@njit(cache=True, fastmath=True, inline="always")
def _tagged(share: float, label: int) -> np.int32:
    return np.int32(np.int32(share * np.float32(2**20)) << 3 | label)
