"""Random scenes from the whole range of everything, for training and for data sets."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from harvest_sim.field import SOILS, Belt, Building, Field, Machine, Road, Sky, Sun, litter
from harvest_sim.field.field import CHOICES, heading
from harvest_sim.field.load import loads
from harvest_sim.imaging.ground.camera import Camera
from harvest_sim.imaging.ground.photo import Shot
from harvest_sim.imaging.ground.view import View

SCENES = ("open", "shadow", "crowns", "road", "building", "machine")
_SIZE_M = (200.0, 200.0)
_INWARD_DEG = {"south": 0, "west": 90, "north": 180, "east": 270}
_CLOSE_M = 18.0  # from lower than this, structures only cast their shadows into the picture


def any_shot(
    rng: np.random.Generator,
    size_px: tuple[int, int],
    m_per_px: float | None = None,
    *,
    height_m: float | None = None,
    sky: Sky | None = None,
    scene: str | None = None,
) -> Shot:
    """What is not given is drawn: 60 % of shots are hand-held (0.4 to 3 mm a pixel), and the rest reach 2 cm.

    A height alone gives the pixels of the default View's camera. `scene` is one of SCENES.
    """
    px_per_rad = View().height_m / View().m_per_px
    if m_per_px is None and height_m is not None:
        m_per_px = height_m / px_per_rad
    if m_per_px is None:
        bands = [(0.0004, 0.003), (0.003, 0.008), (0.008, 0.02)]
        m_per_px = between(rng, *pick(rng, bands, [0, 0, 1] if scene in SCENES[2:] else [6, 1.5, 2.5]))
    if height_m is None:
        height_m = m_per_px * px_per_rad if m_per_px > 0.003 else rng.uniform(1, 2)
    fov_deg = 2 * math.degrees(math.atan(m_per_px * size_px[0] / 2 / height_m))
    sky = sky or any_sky(rng)
    (x_m, y_m), things = _surroundings(rng, scene, sky.sun, height_m, max(size_px) * m_per_px)
    field = any_field(rng, **things)
    if not (field.buildings or field.machines or field.roads) and rng.random() < 0.7:
        x_m, y_m = _typical_spot(rng, field, x_m, y_m)
    return Shot(
        field,
        View(x_m, y_m, height_m, rng.uniform(0, 360), size_px, fov_deg),
        sky,
        int(rng.integers(2**31)),
        motion_px=rng.uniform(1, 4) if rng.random() < 0.15 else 0.0,
        defocus_px=pick(rng, [0.0, rng.uniform(0.4, 0.7), rng.uniform(0.8, 1.8)], [7.5, 2, 0.5]),
        dust=rng.uniform(0, 0.12) if rng.random() < 0.08 else 0.0,
        camera=any_camera(rng),
    )


def any_sky(rng: np.random.Generator) -> Sky:
    cloud = pick(rng, [0.0, rng.random(), 1.0], [6, 2, 2])
    return Sky(
        Sun(rng.uniform(8, 40) if rng.random() < 0.4 else rng.uniform(15, 72), rng.uniform(0, 360)),
        cloud,
        rng.random() ** 3,
    )


def any_camera(rng: np.random.Generator) -> Camera:
    return Camera(
        grey=between(rng, 0.15, 0.38),
        error_ev=0.25,
        warmth=rng.normal(0.015, 0.08),
        tint=rng.normal(0, 0.025),
        contrast=rng.uniform(0.9, 1.4),
        saturation=rng.uniform(0.75, 1.35),
        sharpen=1.3 * rng.random() ** 1.5,
        shoulder=between(rng, 0.9, 3.5),
        colour_blur_px=between(rng, 0.5, 3),
        jpeg_quality=int(rng.integers(70, 97)) if rng.random() < 0.7 else None,
    )


def any_field(rng: np.random.Generator, **things: Any) -> Field:
    """`things` are its belts, roads, buildings and machines."""
    return Field(
        seed=int(rng.integers(2**31)),
        size_m=_SIZE_M,
        straw_pct=pick(rng, [0.0, rng.uniform(0, 8), rng.uniform(5, 95), 100.0], [0.5, 1.2, 7, 1.2]),
        crop=pick(rng, CHOICES["crop"], [4, 2.7, 1.6, 1.7]),
        pattern=pick(rng, CHOICES["pattern"], [3, 4, 1.5, 2]),
        clumping=rng.random() ** 0.7,
        swath_m=rng.uniform(2.5, 8),
        row_deg=rng.uniform(0, 180),
        straw_size=between(rng, 0.45, 1.6),
        weathering=rng.random() ** 0.8,
        soil=_any_soil(rng),
        wetness=pick(rng, [0.0, rng.random(), 1.0], [6, 3.3, 0.7]),
        tillage=pick(rng, CHOICES["tillage"], [5, 3, 1, 1]),
        cracks=rng.uniform(0.3, 1) if rng.random() < 0.25 else 0.0,
        tracks=rng.random() if rng.random() < 0.4 else 0.0,
        stones_pct=between(rng, 0.5, 40) if rng.random() < 0.4 else 0.0,
        weeds_pct=between(rng, 0.2, 35) if rng.random() < 0.33 else 0.0,
        seedlings=between(rng, 0.08, 1.8) if rng.random() < 0.25 else 0.0,
        **things,
    )


def _any_soil(rng: np.random.Generator) -> tuple[float, float, float]:
    """Between two named soils, duller or more vivid, and leaning to olive or to purple."""
    first, second = (np.array(SOILS[pick(rng, list(SOILS), [2, 2, 3, 1.2, 1.8, 2.5])]) for _ in range(2))
    logs = np.log(first + rng.uniform(0, 0.5) * (second - first))
    logs += rng.uniform(-0.35, 0.45) * (logs - logs.mean())
    logs += rng.normal(0, (0.08, 0.025, 0.012)) @ [[1, 1, 1], [1, 0, -1], [0, 1, 0]]
    red, green, blue = np.exp(logs).clip(0, 225).tolist()
    return red, green, blue


def _surroundings(
    rng: np.random.Generator, scene: str | None, sun: Sun, camera_m: float, span_m: float
) -> tuple[tuple[float, float], dict[str, Any]]:
    """Where the camera is, and what stands near enough to be seen or to cast a shadow there."""
    side: Any = max(
        _INWARD_DEG, key=lambda name: -math.cos(math.radians(_INWARD_DEG[name] - sun.azimuth_deg))
    )
    inward, lean = complex(*heading(_INWARD_DEG[side])), complex(*sun.shadow_per_m)
    close, wide = camera_m < _CLOSE_M and scene not in SCENES[2:], span_m > 15 and scene is None
    odds = [8, 2, 0, 0.1, 0.5, 0.5] if close else [3.5, 2.5, 1, 1.2, 0.9, 0.9]
    scene = scene or pick(rng, SCENES, odds)
    things: dict[str, Any] = {}
    in_m = rng.uniform(20, 100)
    if scene in ("shadow", "crowns"):
        height_m = between(rng, 3 if close else 6, 22)
        if scene == "crowns":
            height_m = min(height_m, max(0.8 * camera_m, 3))
        leaf = pick(rng, [0.0, rng.random(), 1.0], [3.5, 3, 3.5])
        belt = Belt(side, height_m, leaf, int(rng.integers(1, 4)), rng.uniform(0.1, 0.3) * height_m)
        things["belts"] = (belt,)
        in_m = max((lean / inward).real * height_m * rng.uniform(0.2, 1) - belt.gap_m, 0.5)
        if scene == "crowns":
            in_m = rng.uniform(-0.5, 0.5) * span_m - belt.gap_m + rng.uniform(0, 0.15) * height_m
    if scene == "road" or (wide and rng.random() < 0.4):
        surface = pick(rng, ["dirt", "gravel", "asphalt"], [2, 1, 1])
        road = Road(
            side, surface, rng.uniform(3, 7), -in_m - rng.uniform(-0.5, 0.5) * span_m - rng.uniform(0, 5)
        )
        things["roads"] = (road,)
    here = complex(*_SIZE_M) / 2 + inward * complex(in_m - _SIZE_M[0] / 2, rng.uniform(-50, 50))
    for name, kind in (("building", Building), ("machine", Machine)):
        if scene == name or (wide and rng.random() < 0.3):
            usual = kind(0, 0)
            length, width, height = rng.uniform(0.7, 1.3, 3) * (usual.length_m, usual.width_m, usual.height_m)
            turn_deg = rng.uniform(0, 360)
            place = here + complex(*rng.uniform(-0.4, 0.4, 2)) * (span_m + width)
            if close:
                # The edge of its shadow crosses the picture.
                corner = complex(*heading(turn_deg)) * complex(length / 2, width / 2)
                corner *= math.copysign(1, (corner / lean).real)
                place = (
                    here - 0.85 * lean * height - corner * (0.95 if kind is Building else rng.uniform(0, 0.4))
                )
                place += complex(*rng.uniform(-0.4, 0.4, 2)) * span_m
                # Under a high sun, that can leave the camera inside it.
                while _inside((here - place) / complex(*heading(turn_deg)), length + span_m, width + span_m):
                    place += 0.1 * complex(*sun.bearing)
            things[f"{name}s"] = (kind(place.real, place.imag, length, width, height, turn_deg),)
    return (here.real, here.imag), things


def _inside(offset: complex, length_m: float, width_m: float) -> bool:
    return abs(offset.real) < length_m / 2 and abs(offset.imag) < width_m / 2


def _typical_spot(rng: np.random.Generator, field: Field, x_m: float, y_m: float) -> tuple[float, float]:
    """A place nearby with about the field's own cover. A small photo of clumps is mostly all or nothing."""
    x, y = rng.normal((x_m, y_m), 1.0, (24, 2)).T.copy()
    cover_pct = -100 * np.expm1(-loads(litter.straw(field).spread, x, y))
    best = abs(cover_pct - field.straw_pct).argmin()
    return float(x[best]), float(y[best])


def pick(rng: np.random.Generator, options: Sequence[Any], odds: Sequence[float]) -> Any:
    steps = list(accumulate(odds))
    return options[bisect(steps, rng.random() * steps[-1])]


def between(rng: np.random.Generator, low: float, high: float) -> float:
    """Evenly in the logarithm."""
    return low * (high / low) ** rng.random()
