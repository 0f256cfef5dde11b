"""Random shots of rows: from the whole range of everything, or under the conditions of Quan et al."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from harvest_sim.field import Belt, Field, Sky, Sun
from harvest_sim.field.rows import Rows, leaf_discs, plants_in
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


def any_shot(rng: np.random.Generator, size_px: tuple[int, int]) -> RowShot:
    """From 0.1 to 5 mm a pixel. Four in ten are close-ups of one plant, as often of one class as another."""
    close = rng.random() < 0.4
    rows = _any_rows(rng, close)
    x_m, y_m = rng.uniform(20, 180, 2).tolist()
    # The youngest maize is not shot from so far that it is a few pixels.
    most_m = min(0.0022 * rows.leaves[0] * rows.maize_size, 0.005)
    m_per_px = pick(rng, [between(rng, 0.0003, 0.001), between(rng, 0.0007, most_m), most_m], [1, 8, 1])
    if close:
        rows, x_m, y_m, radius_m = _one_plant(rng, rows, x_m, y_m)
        m_per_px = min(max(2 * radius_m * between(rng, 0.85, 2.4) / min(size_px), 0.0001), 0.005)
    else:
        if rng.random() < 0.85:
            y_m = (y_m // rows.spacing_m + 0.5) * rows.spacing_m + rng.normal(0, 0.2) * min(
                size_px
            ) * m_per_px
        # Weeds are neither too small to see nor too few to learn from, nor so many that they are a lawn.
        weed_size = max(rows.weed_size, min(m_per_px / 0.0018, 2.2) * rng.uniform(0.6, 1))
        weeds_m2 = between(rng, 3, 40) / (size_px[0] * size_px[1] * m_per_px**2) * max(size_px) / 416
        weeds_m2 = min(weeds_m2, 130 / weed_size**2, 500) * (rows.weeds_m2 > 0)
        rows = replace(rows, weeds_m2=weeds_m2, weed_size=weed_size)
    sky = any_sky(rng)
    if rng.random() < (0.35 if close else 0.1):
        sky = replace(sky, cloud=rng.uniform(0.5, 1))
    if not close and sky.cloud < 0.5 and rng.random() < 0.1:
        rows, y_m = _under_trees(rng, rows, sky.sun, y_m)
    yaw_deg = rng.uniform(0, 360) if rng.random() < 0.6 else 90 * int(rng.integers(4)) + rng.normal(0, 3)
    fov_deg = 2 * math.degrees(math.atan(m_per_px * size_px[0] / 2))
    # People expose for the plants, which leaves dark soil dark and pale soil light.
    grey = min(between(rng, 0.12, 0.34) * (rows.field.soil_rgb[1] / 115) ** rng.uniform(0.3, 1.5), 0.5)
    camera = replace(
        any_camera(rng), grey=grey, saturation=rng.uniform(0.7, 1.35), contrast=rng.uniform(0.8, 1.45)
    )
    return RowShot(
        rows,
        View(x_m, y_m, 1.0, yaw_deg, size_px, fov_deg),
        sky,
        camera,
        int(rng.integers(2**31)),
        motion_px=rng.uniform(1, 6) if rng.random() < 0.15 else 0.0,
        defocus_px=pick(
            rng,
            [0.0, rng.uniform(0.4, 0.9), rng.uniform(0.9, 3.5 if close else 1.4)],
            [4, 3, 3] if close else [5, 4, 1],
        ),
        dust=rng.uniform(0, 0.12) if rng.random() < 0.06 else 0.0,
        rain=rng.random() if sky.cloud > 0.6 and rng.random() < 0.3 else 0.0,
        dressing=_any_dressing(rng, close),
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
    if rng.random() < 0.15:
        peat = between(rng, 30, 70) * np.exp(rng.uniform(-0.02, 0.25) * np.array([1, 0, -1]))
        field = replace(field, soil=tuple(peat.tolist()))
    elif rng.random() < 0.15:
        chalk = rng.uniform(150, 195) * np.exp(rng.uniform(0, 0.2) * np.array([0.6, 0, -1.3]))
        field = replace(field, soil=tuple(chalk.tolist()), wetness=0.3 * field.wetness)
    fewest, bare = pick(rng, range(1, 8), [1.5, 4, 4, 4, 2.5, 1.5, 0.6]), rng.random() < 0.04
    return Rows(
        field,
        spacing_m=rng.uniform(0.45, 0.9),
        plant_m=between(rng, 0.11, 0.35) if rng.random() < 0.9 else rng.uniform(0.4, 1),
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
    )


def _any_dressing(rng: np.random.Generator, close: bool) -> Dressing:
    odds = (0.28, 0.1, 0.15, 0.2) if close else (0.06, 0.1, 0.12, 0.1)
    gravel, moss, grit, rubbish = (rng.random(4) * (rng.random(4) < odds)).tolist()
    return Dressing(min(3 * gravel, 1), moss, grit, rubbish * (1 if close else 0.2))


def _one_plant(
    rng: np.random.Generator, rows: Rows, x_m: float, y_m: float
) -> tuple[Rows, float, float, float]:
    """Rows that hold a plant of a random class, and the middle and radius of a view of it."""
    label, alone = int(rng.integers(3)), rng.random() < 0.6
    if label == 0:
        fewest = pick(rng, range(1, 7), [1, 4, 4, 2, 1.5, 1])
        rows = replace(rows, gaps_pct=0.0, leaves=(fewest, fewest), weeds_m2=min(rows.weeds_m2, 30))
        rows = replace(rows, plant_m=1.0, weeds_m2=0.1 * rows.weeds_m2) if alone else rows
    else:
        rows = replace(
            rows,
            gaps_pct=100.0 if alone else rows.gaps_pct,
            weeds_m2=6.0 if alone else min(max(rows.weeds_m2, 6), 40),
            grass_pct=80.0 if label == 1 else 20.0,
        )
    for reach_m in (0.5, 2.0):
        plants = plants_in(rows, x_m - reach_m, y_m - reach_m, x_m + reach_m, y_m + reach_m)
        if len(plants := plants[plants.label == label]):
            break
    else:
        return rows, x_m, y_m, 0.1
    plant = plants[int(rng.integers(len(plants)))]
    _, east, north, half_m = leaf_discs(rows, plant)
    low, high = np.min([east - half_m, north - half_m], 1), np.max([east + half_m, north + half_m], 1)
    radius_m = 0.55 * float((high - low).max())
    x_m, y_m = rng.normal((low + high) / 2, 0.12 * radius_m).tolist()
    return rows, x_m, y_m, radius_m


def _under_trees(rng: np.random.Generator, rows: Rows, sun: Sun, y_m: float) -> tuple[Rows, float]:
    """Moves the view by whole rows, into the shadow of a belt."""
    north = sun.shadow_per_m[1]
    belt = Belt("south" if north > 0 else "north", rng.uniform(4, 12), rng.random(), 1, 0.5)
    depth_m = abs(north) * belt.height_m * rng.uniform(0.4, 0.9)
    wanted_m = depth_m if north > 0 else rows.field.size_m[1] - depth_m
    y_m += round((wanted_m - y_m) / rows.spacing_m) * rows.spacing_m
    return replace(rows, field=replace(rows.field, belts=(belt,))), y_m
