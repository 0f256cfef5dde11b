"""The bare ground: soil as it was tilled, wetted and driven on, and roads. Its looks are assumed."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numba import njit

from harvest_sim.field import Field, Road
from harvest_sim.field.field import depth_m, heading
from harvest_sim.imaging.ground import canvas as c
from harvest_sim.imaging.ground.looks import linear
from harvest_sim.imaging.ground.textures import (
    Texture,
    blotches,
    clods,
    cracks,
    crumbs,
    flecks,
    grain,
    grits,
    grooves,
    lay,
    mottles,
    rubble,
    scrapes,
)
from harvest_sim.imaging.ground.view import Grid

# How high clods stand, the size of a texel of the largest, and the depth and spacing of furrows.
_TILLAGE = {
    "none": (0.4, 0.0016, 0.004, 0.38),
    "harrowed": (0.8, 0.0019, 0.012, 0.22),
    "ploughed": (0.95, 0.004, 0.04, 0.42),
    "ridged": (0.65, 0.0017, 0.06, 0.65),
}
_ROAD_RGB = {"dirt": (160, 146, 126), "gravel": (148, 145, 140), "asphalt": (92, 93, 98)}
# Factors on red, green and blue: washed sand, subsoil, algae, humus and ash.
_STAINS = np.array(
    [(1.3, 1.28, 1.2), (1.16, 1.03, 0.88), (0.84, 0.87, 0.72), (0.7, 0.67, 0.66), (1, 1.07, 1.18)]
)
_GAUGE_M, _TYRE_M, _LUG_M = 1.7, 0.48, 0.2
_WET = -0.8  # logarithm of how much darker water makes soil
_CRISP = 0.7  # matched to the spectrum of real photos of bare soil

# A texture averages out once a pixel spans so many of its texels.
_SEEN: dict[object, float] = {
    grain: 3,
    grits: 2,
    crumbs: 6,
    clods: 10,
    cracks: 6,
    rubble: 8,
    flecks: 4,
    mottles: 8,
}

Coat = tuple[Texture, float, float, float, float]
"""The arguments of `lay` that follow the grid."""


@dataclass(frozen=True)
class _Patches:
    """Of another colour, which show where their coat's relief is above `level`."""

    coat: Coat
    level: float
    colour: np.ndarray


@dataclass(frozen=True)
class _Recipe:
    lumps: tuple[Coat, ...]
    silt_m: float
    """Rain has filled the hollows between the lumps up to this level."""
    silt_tone: float
    skin: tuple[Coat, ...]
    broad: tuple[Coat, ...]
    water: tuple[Coat, ...]
    """Its relief says where water lies, and its tone where the soil has run together into a crust."""
    crusting: float
    tint: np.ndarray
    """How blue, green and red change with tone."""
    patches: _Patches | None


@lru_cache(maxsize=4)
def _recipe(field: Field) -> _Recipe:
    rng = field.rng("soil")
    draw = rng.uniform
    fresh = min(draw(0.1, 1.25), 1) * (1 - 0.7 * field.cracks)  # rain wears clods down to a crust
    stand, clod_m, _, _ = _TILLAGE[field.tillage]
    stand, clod_m = stand * draw(0.5, 1.2) * fresh, clod_m * draw(0.6, 1.6)
    lumps = _lumps(rng, fresh, stand, clod_m, loose=draw() < (0.15 if field.tillage == "none" else 0.5))
    silt_m = clod_m * stand * draw(-4, 4) if draw() < 0.3 else -math.inf
    skin = _skin(rng, fresh) + _marks(rng, field)
    broad: tuple[Coat, ...] = (
        (blotches, draw(0.012, 0.025), draw(0, 7), 0.008 * stand, draw(0.03, 0.12)),
        (blotches, draw(0.2, 0.4), draw(0, 7), 0.0, draw(0.04, 0.14)),
    )
    water: tuple[Coat, ...] = (
        (blotches, draw(0.008, 0.02), draw(0, 7), 0.55, 0.8),
        (blotches, draw(0.15, 0.4), draw(0, 7), 0.83, 0.6),
    )
    warmth = draw(-0.17, 0.04)  # damp soil and crevices are more vivid than dry tops
    tint = np.array([1 - warmth, 1, 1 + warmth], np.float32)
    patches = _patches(rng, field) if draw() < 0.55 else None
    return _Recipe(lumps, silt_m, draw(-0.35, 0.25), skin, broad, water, draw(-1.8, 0.7), tint, patches)


def _patches(rng: np.random.Generator, field: Field) -> _Patches:
    coat = (blotches, 0.0008 * 8 ** rng.random(), rng.uniform(0, 7), rng.uniform(0.3, 1), 0.0)
    rgb = field.soil_rgb * _STAINS[rng.integers(len(_STAINS))] ** rng.uniform(0.4, 1.1)
    return _Patches(coat, rng.uniform(-0.3, 0.6), linear(rgb.clip(0, 235)))


def _lumps(
    rng: np.random.Generator, fresh: float, stand: float, clod_m: float, loose: bool
) -> tuple[Coat, ...]:
    draw = rng.uniform
    crumb_m, swell_m = draw(0.0005, 0.0011), draw(0.002, 0.0065)
    small: Coat = (
        crumbs if draw() < 0.6 else clods,
        crumb_m,
        draw(0, 7),
        crumb_m * draw(0.3, 1.4) * fresh,
        draw(-0.1, 0.25),
    )
    if loose:
        crumb_m *= draw(1, 2.4)
        small = (rubble, crumb_m, draw(0, 7), crumb_m * draw(0.5, 1.2), draw(0.1, 0.5))
    return (
        small,
        (clods if draw() < stand else crumbs, clod_m, draw(0, 7), clod_m * stand, draw(0.03, 0.45) * stand),
        (grain, swell_m, draw(0, 7), swell_m * draw(0.1, 0.55) * (0.1 + stand), draw(0.02, 0.1)),
    )


def _skin(rng: np.random.Generator, fresh: float) -> tuple[Coat, ...]:
    draw = rng.uniform
    sand_m = draw(0.0002, 0.0005)
    skin: list[Coat] = [(grain, sand_m, draw(0, 7), sand_m * draw(0.1, 0.7), draw(0.04, 0.18))]
    # Ground is rough at every scale, so that a sharp photo shows grit at its pixels from any height.
    grit, speckle = 0.8 * draw(0.1, 1) ** 1.5 * (0.4 + 0.6 * fresh), 0.3 * draw(0.12, 1) ** 1.2
    for texel_m in draw(0.0007, 0.0011) * np.array([1, 2.3, 5.5]):
        skin.append((grits, texel_m, draw(0, 7), texel_m * grit, speckle))
        grit, speckle = 0.55 * grit, 0.55 * speckle
    if draw() > 0.7 * fresh:
        texel_m = draw(0.0008, 0.003)
        skin.append((mottles, texel_m, draw(0, 7), texel_m * draw(0, 1.2), draw(0.06, 0.3)))
    if draw() < 0.5:
        texel_m = draw(0.0006, 0.0014)
        skin.append((flecks, texel_m, draw(0, 7), texel_m * draw(0, 1), draw(0.15, 0.6)))
    return tuple(skin)


def _marks(rng: np.random.Generator, field: Field) -> tuple[Coat, ...]:
    """Of drought, tines and drills."""
    draw = rng.uniform
    marks: list[Coat] = []
    if field.cracks > 0:
        crack_m = 0.0004 * 7 ** draw()
        marks += [
            (cracks, crack_m, draw(0, 7), crack_m * field.cracks, 3.5 * field.cracks),
            (cracks, 0.43 * crack_m, draw(0, 7), 0.3 * crack_m * field.cracks, draw(0, 2) * field.cracks),
        ]
    along_rows = math.radians(field.row_deg - 90) + 2 * math.pi * int(rng.integers(9))
    if draw() < (0.15 if field.tillage == "none" else 0.4):
        texel_m = draw(0.001, 0.005)
        marks.append((scrapes, texel_m, along_rows, texel_m * draw(0.3, 1), draw(0.04, 0.2)))
    if draw() < 0.25:
        texel_m = draw(0.0015, 0.005)
        marks.append((grooves, texel_m, along_rows, texel_m * draw(0.3, 1.3), draw(0.1, 0.7)))
    return tuple(marks)


def road_shares(field: Field, grid: Grid) -> list[tuple[Road, np.ndarray]]:
    """Each road in the picture, and its share of each pixel."""
    found = []
    x_m, y_m, radius_m = grid.circle
    for road in field.roads:
        box = road.box(field.size_m)
        if depth_m(box, np.array(x_m), np.array(y_m)) > -radius_m:
            coarse = grid.coarse(2)
            ragged = coats(coarse, ((blotches, 0.025, 3.0, 0.02 if road.surface == "asphalt" else 0.09, 0),))
            depth = grid.refined(depth_m(box, *coarse.centres()).astype(np.float32) + ragged[0], 2)
            found.append((road, (depth / grid.m_per_px + 0.5).clip(0, 1)))
    return found


def label_ground(canvas: c.Canvas, roads: list[tuple[Road, np.ndarray]]) -> None:
    """What is still open is soil or road."""
    planes = canvas.planes
    planes[c.SOIL] += planes[c.OPEN]
    if roads:
        planes[c.ROAD] = planes[c.OPEN] * np.max([share for _, share in roads], 0)
        planes[c.SOIL] -= planes[c.ROAD]


def paint_ground(canvas: c.Canvas, field: Field, roads: list[tuple[Road, np.ndarray]]) -> None:
    grid, recipe = canvas.grid, _recipe(field)
    bare = bool(canvas.planes[c.OPEN].any())
    fine = _fine(recipe, grid) if bare else coats(grid, ())
    step = grid.step_for(0.012, 8)
    height, tone, rough = (grid.refined(plane, step) for plane in _broad(field, recipe, grid.coarse(step)))
    bumps = fine[0] * rough
    tone += fine[1] - canvas.dimmed
    open_ = canvas.planes[c.OPEN].copy()
    for road, share in roads:
        road_tone, road_bumps = _road(field, road, grid)
        cover(
            canvas,
            open_ * share,
            linear(_ROAD_RGB[road.surface]),
            recipe.tint,
            road_tone,
            road_bumps,
            0 * height,
        )
        open_ *= 1 - share
    stain = None
    if bare and (patches := recipe.patches):
        stain = (coats(grid, (patches.coat,))[0] + fine[1] - patches.level).clip(0, 1), patches.colour
    cover(canvas, open_, linear(field.soil_rgb), recipe.tint, tone, bumps, height, stain)


def coats(grid: Grid, layers: tuple[Coat, ...]) -> np.ndarray:
    """Planes of relief and tone."""
    out = np.zeros((2, *grid.shape), np.float32)
    for coat in layers:
        if grid.m_per_px < coat[1] * _SEEN.get(coat[0], math.inf):
            lay(out, grid, *coat)
    return out


def _fine(recipe: _Recipe, grid: Grid) -> np.ndarray:
    """Planes of relief and tone."""
    fine = coats(grid, recipe.lumps)
    if recipe.silt_m > -math.inf:
        silted = ((recipe.silt_m - fine[0]) * 400).clip(0, 1)
        fine[1] += silted * (recipe.silt_tone - fine[1])
        np.maximum(fine[0], 0.85 * recipe.silt_m + 0.15 * fine[0], out=fine[0])
        fine[0] -= max(recipe.silt_m, 0)
    fine += coats(grid, recipe.skin)
    # Reading a tile between its texels softens it. Left so, soil would be blurrier than the straw on it.
    for plane in fine:
        cv2.addWeighted(plane, 1 + _CRISP, cv2.GaussianBlur(plane, (3, 3), 0), -_CRISP, 0, plane)
    return fine


def _broad(field: Field, recipe: _Recipe, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Height, tone, and the factor on fine relief."""
    (height, tone), (damp, crust) = coats(grid, recipe.broad), coats(grid, recipe.water)
    x, y = grid.centres()
    east, north = heading(field.row_deg)
    along, across = (x * east + y * north).astype(np.float32), (x * north - y * east).astype(np.float32)
    _, _, depth, spacing = _TILLAGE[field.tillage]
    furrow = np.cos((across + 0.015 * crust) * (2 * np.pi / spacing)) * float(spacing > 3 * grid.m_per_px)
    rough = 1 - 0.65 * (crust + recipe.crusting).clip(0, 1)
    relief = furrow * (0.5 * depth) * (1 + 0.25 * damp)
    if field.tracks > 0:
        # From the middle of the nearer tyre of each pass.
        passes = across / field.swath_m
        off = abs(abs(passes - np.floor(passes) - 0.5) * field.swath_m - _GAUGE_M / 2)
        track = ((_TYRE_M / 2 - off) * 25).clip(0, 1) * (field.tracks * (1 + 0.3 * crust)).clip(0, 1)
        lugs = np.cos((along + off) * (2 * np.pi / _LUG_M)).clip(-0.5, 0.5) * float(
            3 * grid.m_per_px < _LUG_M
        )
        relief += track * (0.018 * lugs - 0.01 - relief)
        rough *= 1 - 0.7 * track
        tone += track * (0.12 + 0.2 * lugs)
    # The logistic curve stands in for the normal one, whose quantile leaves this share wet.
    level = math.log((field.wetness + 1e-4) / (1.0001 - field.wetness)) / 1.7
    tone += _WET * (0.5 + 0.9 * (damp + level - 6 * relief)).clip(0, 1) + 0.15 * (1 - rough) + 3 * relief
    return height + relief, tone, rough


def _road(field: Field, road: Road, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Tone and relief."""
    step = grid.step_for(0.04)
    coarse, box = grid.coarse(step), road.box(field.size_m)
    x, y = coarse.centres()
    stain = coats(coarse, _recipe(field).broad)[1]
    off = abs(y - (box[1] + box[3]) / 2 if road.side in ("north", "south") else x - (box[0] + box[2]) / 2)
    ruts = np.exp(-(((off + stain - _GAUGE_M / 2) / 0.35) ** 2))
    tone = stain + field.rng("road").uniform(-0.4, 0.2) - 0.4 * field.wetness
    if road.surface == "asphalt":
        tone = 0.6 * tone + 0.1 * ruts + 1.5 * (abs(off - road.width_m / 2 + 0.3) < 0.06)
    else:
        tone = tone + 0.3 * ruts - 0.35 * np.exp((off + 2 * stain - road.width_m / 2) / 0.3).clip(0, 1)
    grit, bumps = {"dirt": (0.1, 0.3), "gravel": (0.35, 0.7), "asphalt": (0.1, 0.05)}[road.surface]
    along = 0.0 if road.side in ("north", "south") else math.pi / 2
    worn = (scrapes, 0.008, along, 0.004, 0.4)
    fine = coats(grid, ((clods, 0.0013, 1.0, 0.001, 1.0), (grain, 0.006, 2.0, 0.002, 0.6), worn))
    return grid.refined(tone.astype(np.float32), step) + grit * fine[1], bumps * fine[0]


def cover(
    canvas: c.Canvas,
    share: np.ndarray,
    colour: np.ndarray,
    tint: np.ndarray,
    tone: np.ndarray,
    bumps: np.ndarray,
    height: np.ndarray,
    stain: tuple[np.ndarray, np.ndarray] | None = None,
) -> None:
    """Adds rough ground to this share of each pixel. `tone` is the logarithm of its brightness.

    `stain` is the share of that ground that has another colour, and the colour.
    """
    stain = stain or (share, colour)
    whole, per_px = height + bumps, 0.5 / canvas.grid.m_per_px
    right = cv2.Sobel(whole, -1, 1, 0, ksize=1, scale=per_px)
    down = cv2.Sobel(whole, -1, 0, 1, ksize=1, scale=per_px)
    _fill(canvas.planes, share, colour, *stain, tint, cv2.exp(tone), right, down, bumps, height, canvas.sun)


@njit(cache=True, fastmath=True, error_model="numpy")
def _fill(
    planes: np.ndarray,
    share: np.ndarray,
    colour: np.ndarray,
    stained: np.ndarray,
    stain: np.ndarray,
    tint: np.ndarray,
    gain: np.ndarray,
    right: np.ndarray,
    down: np.ndarray,
    bumps: np.ndarray,
    height: np.ndarray,
    sun: np.ndarray,
) -> None:
    one, sun_x, sun_y, sun_z = np.float32(1), sun[0], sun[1], sun[2]
    for y in range(len(share)):
        for channel in range(3):
            row, base, lean = (
                planes[c.BLUE + channel, y],
                colour[channel],
                np.float32(2) * (tint[channel] - one),
            )
            change = stain[channel] - base
            for x in range(len(row)):
                level = gain[y, x] * (one + lean * (gain[y, x] - one) / (gain[y, x] + one))
                row[x] += share[y, x] * (base + change * stained[y, x]) * level
        row = planes[c.FACING, y]
        for x in range(len(row)):
            a, b = right[y, x], down[y, x]
            row[x] += (
                share[y, x] * max(sun_z - a * sun_x - b * sun_y, np.float32(0)) / np.sqrt(one + a * a + b * b)
            )
        # Pieces follow the broad lie of the land, and rest on top of the clods.
        row = planes[c.HEIGHT, y]
        for x in range(len(row)):
            row[x] += height[y, x] + share[y, x] * (bumps[y, x] - np.float32(0.003))
