"""From a shot of the rows to its photo, or straight to its boxes."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np
from numba import njit

from harvest_sim.field import Field, Sky
from harvest_sim.field.rows import Plants, Rows, plants_near
from harvest_sim.imaging.ground import Camera, Shot, View
from harvest_sim.imaging.ground.light import Light
from harvest_sim.imaging.ground.looks import linear
from harvest_sim.imaging.ground.photo import Overlay, lit_ground, taken, tree_light
from harvest_sim.imaging.ground.view import Grid
from harvest_sim.imaging.rows.boxing import Boxes, boxes_of
from harvest_sim.imaging.rows.dressing import Dressing
from harvest_sim.imaging.rows.foliage import Lighting, looks_of, paint_leaves, slant_px
from harvest_sim.imaging.rows.mesh import Mesh, height_of, mesh_of, uppermost

MOST_PLANTS = 20_000
"""That a photo may be expected to show."""
_SKY, _CAMERA, _BARE = Sky(), Camera(), Dressing()
_PENUMBRA_M = 0.0007
_CANOPY_M = 0.02  # how far round them leaves hide the sky (assumed)


@dataclass(frozen=True)
class RowShot:
    """Equal shots render to equal bytes. The keys that it shares with a `ground.Shot` mean the same."""

    rows: Rows
    view: View
    sky: Sky = _SKY
    camera: Camera = _CAMERA
    number: int = 0
    motion_px: float = 0.0
    defocus_px: float = 0.0
    dust: float = 0.0
    light: float = 1.0
    rain: float = 0.0
    """From 0 to 1: it wets the leaves and the soil."""
    dressing: Dressing = _BARE
    soil_blur_px: float = 0.0
    """Gaussian sigma of the ground alone, as when a lens is focused on the leaves."""
    glare: float = 0.0
    """Stray light in the lens, over the photo's mean level. It is strongest on the sun's side."""


@dataclass(frozen=True)
class RowPhoto:
    image: np.ndarray
    """Bytes, BGR."""
    boxes: Boxes
    owners: np.ndarray
    """The index in `boxes` of the plant that each pixel shows, or -1. Blur does not change it."""


def boxes(shot: RowShot) -> Boxes:
    """Those of `render`, with no photo."""
    plants, mesh = _scene(shot, 0j)
    return boxes_of(mesh, plants, shot.view.grid)


def render(shot: RowShot) -> RowPhoto:
    grid = shot.view.grid
    light = Light.of(shot.sky, grid, shot.view.height_m)
    slant = slant_px(light, grid.m_per_px) if light.sun[1] > 0.02 * light.sky[1] else None
    plants, mesh = _scene(shot, slant or 0j)
    ground = Shot(
        _bare(shot.rows.field, shot.rain),
        shot.view,
        shot.sky,
        shot.number,
        shot.motion_px,
        shot.defocus_px,
        shot.dust,
        shot.light,
        camera=shot.camera,
    )

    def shade(part: Grid) -> np.ndarray | float:
        return 1.0 if slant is None else _ground_light(mesh, grid, part, slant, shot.sky)

    levels = lit_ground(
        ground, light, Overlay(lambda canvas: shot.dressing.paint(canvas, ground.field), shade)
    )
    if shot.soil_blur_px:
        for plane in levels:
            plane[:] = cv2.GaussianBlur(plane.astype(np.float32), (0, 0), shot.soil_blur_px)
    found, owners = boxes_of(mesh, plants, grid), np.full(grid.shape, -1, np.int16)
    if len(mesh.leaves):
        cover, canopy = _canopy(mesh, grid)
        _dim(levels, cover, 0.6 * float(light.sky[1] / (light.sky[1] + light.sun[1] * light.way[2])) + 0.15)
        lighting = Lighting(
            light.way,
            light.sun,
            light.sky,
            linear(ground.field.soil_rgb),
            *_from_the_sun(mesh, grid, slant),
            tree_light(ground, grid),
            canopy,
            float(shot.rain),
        )
        # The spare last entry is for the ground.
        boxed = np.full(len(plants) + 1, -1, np.int16)
        boxed[np.flatnonzero(np.isin(plants.id, found.ids))] = np.arange(len(found))
        owners = boxed.take(paint_leaves(levels, mesh, looks_of(shot.rows, plants), lighting))
    if shot.glare:
        _add_glare(levels, shot.glare, light)
    return RowPhoto(taken(ground, levels), found, owners)


def check_crowding(shot: RowShot) -> None:
    rows, grid = shot.rows, shot.view.grid
    area_m2 = grid.width * grid.height * grid.m_per_px**2
    if area_m2 * (rows.weeds_m2 + 1 / (rows.spacing_m * rows.plant_m)) > MOST_PLANTS:
        raise ValueError(
            f"{area_m2:,.0f} m2 of these rows hold over {MOST_PLANTS:,} plants, too many for one photo"
        )


def _scene(shot: RowShot, slant: complex) -> tuple[Plants, Mesh]:
    check_crowding(shot)
    rows, grid = shot.rows, shot.view.grid
    plants = plants_near(rows, *grid.box, abs(slant) * grid.m_per_px)
    return plants, mesh_of(rows, plants, grid, slant)


@lru_cache(maxsize=4)
def _bare(field: Field, rain: float) -> Field:
    return replace(field, weeds_pct=0.0, seedlings=0.0, wetness=max(field.wetness, min(2 * rain, 1)))


def _add_glare(levels: np.ndarray, glare: float, light: Light) -> None:
    down, right = (np.linspace(-1, 1, size, dtype=np.float32) for size in levels.shape[1:])
    slope = np.exp(light.way[1] * down)[:, None] * np.exp(light.way[0] * right)
    veil = (glare * levels[1, ::8, ::8].mean() * slope).clip(max=65535).astype(np.uint16)
    for plane in levels:
        cv2.add(plane, veil, plane)


def _ground_light(mesh: Mesh, photo: Grid, part: Grid, slant: complex, sky: Sky) -> np.ndarray:
    """The share of the sun that the leaves let reach the ground."""
    blur_px = _PENUMBRA_M * (1 + 8 * sky.cloud + 2 * sky.haze) / part.m_per_px
    step = max(int(blur_px), 1)
    coarse = part.coarse(step)
    hits = uppermost(mesh, coarse.shape, *photo.to_px(coarse.x_m, coarse.y_m), 1 / step, slant)
    shadow = cv2.GaussianBlur((hits > 0).astype(np.float32), (5, 5), max(blur_px / step, 0.55))
    return 1 - 0.94 * part.refined(shadow, step)


def _canopy(mesh: Mesh, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The share of the ground near each pixel that leaves cover, and about how high they stand."""
    sigma_px = min(_CANOPY_M / grid.m_per_px, 24)
    step = max(int(sigma_px / 3), 2)
    heights = _heights(uppermost(mesh, grid.coarse(step).shape, -step, -step, 1 / step))
    cover, canopy = (
        cv2.GaussianBlur(plane, (0, 0), sigma_px / step) for plane in (np.sign(heights), heights)
    )
    return grid.refined(cover, step), grid.refined(canopy / np.sqrt(cover + 0.01), step)


def _from_the_sun(
    mesh: Mesh, grid: Grid, slant: complex | None
) -> tuple[np.ndarray, complex, float, complex]:
    if slant is None:
        return np.zeros((1, 1), np.int64), 0j, 1.0, 0j
    far = slant * float(mesh.points[:, 2, 2].max())
    width, height = grid.width + abs(far.real), grid.height + abs(far.imag)
    zoom = min(1.2 * math.sqrt(grid.width * grid.height / (width * height)), 1.0)
    left, top = min(far.real, 0), min(far.imag, 0)
    hits = uppermost(mesh, (int(height * zoom) + 2, int(width * zoom) + 2), left, top, zoom, slant)
    return hits, complex(left, top), zoom, slant


@njit(cache=True)
def _heights(hits: np.ndarray) -> np.ndarray:
    return height_of(hits).astype(np.float32)  # type: ignore[attr-defined, arg-type]


@njit(cache=True, fastmath=True)
def _dim(levels: np.ndarray, cover: np.ndarray, strength: float) -> None:
    for plane in levels:
        for y in range(len(plane)):
            for x in range(plane.shape[1]):
                plane[y, x] = np.int32(
                    np.float32(plane[y, x]) * (np.float32(1) - np.float32(strength) * cover[y, x])
                )
