"""Random shots of rows: from the whole range of everything, or under the conditions of Quan et al."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from harvest_sim.field import Belt, Field, Sky, Sun
from harvest_sim.field.rows import Rows, leaf_discs, plants_in
from harvest_sim.field.species import GRASS_WEED, SPECIES
from harvest_sim.imaging.ground import Camera, View
from harvest_sim.imaging.ground.variety import any_camera, any_field, any_sky, between, pick
from harvest_sim.imaging.rows.dressing import Dressing
from harvest_sim.imaging.rows.photo import RowShot

WEATHERS = ("sun", "cloud", "rain")
TIMES = ("morning", "afternoon", "evening")
# The ranges of the sun's elevation and azimuth (assumed).
_SUNS = {
    "morning": ((25, 55), (85, 130)),
    "afternoon": ((45, 68), (180, 245)),
    "evening": ((10, 25), (265, 290)),
}
_BLADES_M = {name: kind.length_m * kind.breadth for name, kind in SPECIES.items() if kind.label == GRASS_WEED}
_Framed = tuple[Rows, float, float, float]
"""Rows, the middle of a view of them, and its metres to a pixel."""


def any_shot(rng: np.random.Generator, size_px: tuple[int, int]) -> RowShot:
    """From 0.1 to 5 mm a pixel: a close-up of one plant, a closely sown row, or any stretch of the field."""
    framing = pick(rng, [_close_up, _dense_row, _anywhere], [4.2, 2.2, 3.6])
    close = framing is _close_up
    rows, x_m, y_m, m_per_px = framing(rng, _any_rows(rng, close), *rng.uniform(20, 180, 2).tolist(), size_px)
    sky = any_sky(rng)
    if rng.random() < (0.35 if close else 0.1):
        sky = replace(sky, cloud=rng.uniform(0.5, 1))
    if not close and sky.cloud < 0.5 and rng.random() < 0.1:
        rows, y_m = _under_trees(rng, rows, sky.sun, y_m)
    yaw_deg = rng.uniform(0, 360) if rng.random() < 0.6 else 90 * int(rng.integers(4)) + rng.normal(0, 3)
    fov_deg = 2 * math.degrees(math.atan(m_per_px * size_px[0] / 2))
    # People expose for the plants, which leaves dark soil dark and pale soil light.
    grey = min(between(rng, 0.12, 0.34) * (rows.field.soil_rgb[1] / 115) ** rng.uniform(0.3, 1.4), 0.48)
    camera = replace(
        any_camera(rng),
        grey=max(grey, 0.075),
        saturation=rng.uniform(0.8, 1.4),
        contrast=rng.uniform(0.8, 1.45),
    )
    if not close:
        # A wide view is a photo that was scaled down, which keeps the colour of fine blades.
        camera = replace(camera, colour_blur_px=math.sqrt(0.5 * camera.colour_blur_px))
    return RowShot(
        rows,
        View(x_m, y_m, 1.0, yaw_deg, size_px, fov_deg),
        sky,
        camera,
        int(rng.integers(2**31)),
        motion_px=rng.uniform(1, 6) if rng.random() < 0.15 else 0.0,
        defocus_px=pick(
            rng,
            [0.0, rng.uniform(0.4, 0.9), rng.uniform(0.9, 3 if close else 1.4)],
            [4, 3.5, 2.5] if close else [5, 4, 1],
        ),
        dust=rng.uniform(0, 0.12) if rng.random() < 0.06 else 0.0,
        rain=rng.random() if sky.cloud > 0.6 and rng.random() < 0.3 else 0.0,
        dressing=_any_dressing(rng, close),
        soil_blur_px=between(rng, 0.7, 3) if rng.random() < (0.35 if close else 0.05) else 0.0,
        glare=between(rng, 0.03, 0.3) if rng.random() < 0.15 else 0.0,
    )


def paper_shot(
    rng: np.random.Generator, size_px: tuple[int, int], weather: str | None = None, time: str | None = None
) -> RowShot:
    """One row of maize at 3 to 5 leaves, from 1 m on a moving robot."""
    sky, rain = any_weather(rng, weather, time)
    field = Field(
        seed=int(rng.integers(2**31)),
        straw_pct=rng.uniform(0, 8),
        soil=pick(rng, ["black", "grey", "brown", "red", "pale"], [4, 2, 2, 1, 1]),
        wetness=rng.uniform(0, 0.5),
        tillage=pick(rng, ["harrowed", "ridged", "none"], [2, 2, 1]),
        cracks=max(rng.uniform(-2, 1), 0),
        stones_pct=rng.uniform(0, 2),
    )
    rows = Rows(
        field,
        weeds_m2=between(rng, 5, 30),
        weed_size=between(rng, 0.8, 1.4),
        clustering=rng.uniform(0.1, 0.7),
        lean=0.25 * rng.random(),
        lean_deg=rng.uniform(0, 360),
    )
    y_m = (int(rng.integers(10, 90)) + 0.5) * rows.spacing_m + rng.normal(0, 0.05)
    view = View(rng.uniform(10, 110), y_m, 1.0, 90 + rng.normal(0, 3), size_px, 50.0)
    speed_m_s, exposure_s = rng.uniform(0.3, 1.1), 0.001 * (1 + 3 * sky.cloud)
    return RowShot(
        rows,
        view,
        sky,
        Camera(warmth=rng.normal(0, 0.04)),
        int(rng.integers(2**31)),
        motion_px=speed_m_s * exposure_s / view.m_per_px,
        rain=rain,
    )


def any_weather(rng: np.random.Generator, weather: str | None, time: str | None) -> tuple[Sky, float]:
    """The sky and the rain in one of WEATHERS at one of TIMES. What is None is drawn."""
    weathers, times = pick(rng, WEATHERS, [1, 1, 1]), pick(rng, TIMES, [1, 1, 1])
    weather, (elevations, azimuths) = weather or weathers, _SUNS[time or times]
    cloud = {"sun": rng.uniform(0, 0.15), "cloud": rng.uniform(0.6, 1), "rain": 1.0}[weather]
    sky = Sky(Sun(rng.uniform(*elevations), rng.uniform(*azimuths)), cloud, 0.3 * rng.random())
    return sky, rng.uniform(0.4, 1) * (weather == "rain")


def _any_rows(rng: np.random.Generator, close: bool) -> Rows:
    field = any_field(rng)
    straw_pct = pick(rng, [0.0, rng.uniform(0, 8), rng.uniform(8, 90)], [6, 3, 0.7] if close else [4, 4, 1.7])
    field = replace(field, straw_pct=straw_pct, row_deg=90.0, cracks=field.cracks * (rng.random() < 0.6))
    if rng.random() < (0.25 if close else 0.15):
        peat = between(rng, 35, 85) * np.exp(rng.uniform(-0.02, 0.25) * np.array([1, 0, -1]))
        field = replace(field, soil=tuple(peat.tolist()))
    elif rng.random() < 0.22:
        chalk = rng.uniform(150, 195) * np.exp(rng.uniform(0, 0.2) * np.array([0.6, 0, -1.3]))
        field = replace(field, soil=tuple(chalk.tolist()), wetness=0.3 * field.wetness)
    fewest, bare = pick(rng, range(1, 8), [1.5, 4, 4, 4, 2.5, 1.5, 0.6]), rng.random() < 0.04
    return Rows(
        field,
        spacing_m=rng.uniform(0.45, 0.9),
        plant_m=between(rng, 0.1, 0.35) if rng.random() < 0.9 else rng.uniform(0.4, 1),
        leaves=(fewest, fewest + int(rng.integers(2))),
        weeds_m2=between(rng, 3, 120) if rng.random() < 0.9 and not bare else 0.0,
        grass_pct=rng.uniform(10, 85),
        weed_size=between(rng, 0.55, 2.8),
        clustering=rng.random(),
        weed_growth=rng.random(),
        gaps_pct=100.0 if bare or rng.random() < 0.08 else rng.uniform(0, 20),
        wander_m=between(rng, 0.005, 0.04),
        maize_size=between(rng, 0.6, 1.3),
        # Leaning also stands in for a camera that does not look straight down.
        lean=0.7 * rng.random() ** 1.5 if rng.random() < 0.9 else rng.uniform(0.7, 1.5),
        lean_deg=rng.uniform(0, 360),
        stress=rng.random() ** 2,
        twin_m=rng.uniform(0.12, 0.25) if rng.random() < 0.08 else 0.0,
        doubles_pct=rng.uniform(0, 25) if rng.random() < 0.5 else 0.0,
    )


def _any_dressing(rng: np.random.Generator, close: bool) -> Dressing:
    odds = (0.22, 0.1, 0.15, 0.16) if close else (0.05, 0.08, 0.18, 0.1)
    gravel, moss, grit, rubbish = (rng.random(4) * (rng.random(4) < odds)).tolist()
    return Dressing(min(3 * gravel, 1), moss, grit, rubbish * (1 if close else 0.2))


def _anywhere(
    rng: np.random.Generator, rows: Rows, x_m: float, y_m: float, size_px: tuple[int, int]
) -> _Framed:
    # The youngest maize is not shot from so far that it is a few pixels.
    most_m = min(0.0022 * rows.leaves[0] * rows.maize_size, 0.005)
    m_per_px = pick(rng, [between(rng, 0.0003, 0.001), between(rng, 0.0007, most_m), most_m], [1, 8, 1])
    if rng.random() < 0.85:
        y_m = _near_a_row(rng, rows, y_m, min(size_px) * m_per_px)
    return _weeded(rng, rows, size_px, m_per_px, between(rng, 4, 40)), x_m, y_m, m_per_px


def _dense_row(
    rng: np.random.Generator, rows: Rows, x_m: float, y_m: float, size_px: tuple[int, int]
) -> _Framed:
    """Neighbours' leaves touch or interlace, and a plant is a seventh to over half of the photo across."""
    fewest = pick(rng, range(2, 8), [3, 4, 4, 3, 1.5, 0.7])
    across_m = 0.065 * fewest * rows.maize_size
    rows = replace(
        rows,
        leaves=(fewest, fewest + int(rng.integers(2))),
        plant_m=min(max(across_m * between(rng, 0.4, 1.1), 0.08), 0.25),
        gaps_pct=rng.uniform(0, 12),
        lean=min(rows.lean, 0.7),
    )
    m_per_px = min(max(across_m / (between(rng, 0.14, 0.6) * min(size_px)), 0.0001), 0.005)
    y_m = _near_a_row(rng, rows, y_m, min(size_px) * m_per_px)
    return _weeded(rng, rows, size_px, m_per_px, between(rng, 2, 25)), x_m, y_m, m_per_px


def _near_a_row(rng: np.random.Generator, rows: Rows, y_m: float, view_m: float) -> float:
    return (y_m // rows.spacing_m + 0.5) * rows.spacing_m + rng.normal(0, 0.2) * view_m


def _weeded(
    rng: np.random.Generator, rows: Rows, size_px: tuple[int, int], m_per_px: float, count: float
) -> Rows:
    """With about `count` weeds in view, neither too small to see nor so many that they are a lawn."""
    weed_size = max(rows.weed_size, min(m_per_px / 0.0014, 2.4) * rng.uniform(0.6, 1))
    weeds_m2 = count / (size_px[0] * size_px[1] * m_per_px**2) * max(size_px) / 416
    weeds_m2 = min(weeds_m2, 130 / weed_size**2, 500) * (rows.weeds_m2 > 0)
    # Nobody could box a grass whose blades are much finer than a pixel.
    seen = [name for name, blade_m in _BLADES_M.items() if weed_size * blade_m > 1.5 * m_per_px]
    grasses = rng.permutation(seen)[: rng.integers(2, 6)].tolist()
    return replace(rows, weeds_m2=weeds_m2, weed_size=weed_size, species=grasses)


def _close_up(
    rng: np.random.Generator, rows: Rows, x_m: float, y_m: float, size_px: tuple[int, int]
) -> _Framed:
    """Of one plant, as often of one class as another."""
    label, alone = int(rng.integers(3)), rng.random() < 0.65
    if label == 0:
        fewest = pick(rng, range(1, 8), [0.7, 3.5, 4, 3, 2, 1, 0.4])
        rows = replace(rows, gaps_pct=0.0, leaves=(fewest, fewest), weeds_m2=min(rows.weeds_m2, 30))
        rows = replace(rows, plant_m=1.0, weeds_m2=0.1 * rows.weeds_m2) if alone else rows
    else:
        rows = replace(
            rows,
            gaps_pct=100.0 if alone or rows.leaves[1] > 4 else rows.gaps_pct,
            weeds_m2=4.0 if alone else min(max(rows.weeds_m2, 6), 40 / max(rows.weed_size, 1) ** 2),
            grass_pct=80.0 if label == 1 else 20.0,
            clustering=0.0 if alone else rows.clustering,
            weed_growth=math.sqrt(rows.weed_growth),
        )
    for reach_m in (0.5, 2.0):
        plants = plants_in(rows, x_m - reach_m, y_m - reach_m, x_m + reach_m, y_m + reach_m)
        if len(plants := plants[plants.label == label]):
            break
    else:
        return rows, x_m, y_m, 0.0005
    # People photograph the plant that stands out, and not a seedling under its leaves.
    plant = plants[int(rng.integers(len(plants)) if alone else plants.radius_m.argmax())]
    _, east, north, half_m = leaf_discs(rows, plant)
    low, high = np.min([east - half_m, north - half_m], 1), np.max([east + half_m, north + half_m], 1)
    across_m = float((high - low).max())
    x_m, y_m = rng.normal((low + high) / 2, 0.06 * across_m).tolist()
    return rows, x_m, y_m, min(max(across_m * between(rng, 0.8, 2.4) / min(size_px), 0.0001), 0.005)


def _under_trees(rng: np.random.Generator, rows: Rows, sun: Sun, y_m: float) -> tuple[Rows, float]:
    """Moves the view by whole rows, into the shadow of a belt."""
    north = sun.shadow_per_m[1]
    belt = Belt("south" if north > 0 else "north", rng.uniform(4, 12), rng.random(), 1, 0.5)
    # The grass of the verge has no boxes, so it is kept out of view.
    depth_m = max(abs(north) * belt.height_m * rng.uniform(0.4, 0.9), 3.0)
    wanted_m = depth_m if north > 0 else rows.field.size_m[1] - depth_m
    y_m += round((wanted_m - y_m) / rows.spacing_m) * rows.spacing_m
    return replace(rows, field=replace(rows.field, belts=(belt,))), y_m
