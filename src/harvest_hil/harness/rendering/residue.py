"""Photos of random fields, as a data set."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from harvest_hil.harness.rendering.settings import Choice, Number, Setting, Size, pin, read_settings
from harvest_hil.harness.rendering.writing import Example, Series
from harvest_sim.field.field import CHOICES, RANGES
from harvest_sim.imaging.ground import CLASSES, Shot, render
from harvest_sim.imaging.ground.canvas import STRAW
from harvest_sim.imaging.ground.variety import SCENES, any_shot, any_sky

SETTINGS: dict[str, Setting] = {
    "size_px": Size(16, 6000),
    "height_m": Number(1, 200),
    "mm_per_px": Number(0.2, 50),
    "scene": Choice(SCENES),
    **{key: Choice(names) for key, names in CHOICES.items()},
    **{key: Number(*limits) for key, limits in RANGES.items()},
    "sun_elevation_deg": Number(0, 90),
    "sun_azimuth_deg": Number(0, 360),
    "cloud": Number(0, 1),
    "haze": Number(0, 1),
    "motion_px": Number(0, 200),
    "defocus_px": Number(0, 200),
    "dust": Number(0, 1),
    "light": Number(0, 20),
}


def residue_shot(pinned: dict[str, Any], seed: int, number: int) -> Shot:
    """A random shot, but for what is pinned."""
    if "straw_pct" in pinned:
        # Whoever asks for a cover means it of each photo, and not only of the field around it.
        pinned = {"pattern": "even", "clumping": 0.0, "weeds_pct": 0.0, "seedlings": 0.0, **pinned}
    if pinned.get("scene") == "shadow":
        pinned = {"cloud": 0.0, **pinned}
    rng = np.random.default_rng([seed, number, *b"residue"])
    sky = pin(any_sky(rng), pinned)
    shot = any_shot(
        rng,
        pinned.get("size_px", (512, 512)),
        pinned["mm_per_px"] / 1000 if "mm_per_px" in pinned else None,
        height_m=pinned.get("height_m"),
        sky=replace(sky, sun=pin(sky.sun, pinned, "sun_")),
        scene=pinned.get("scene"),
    )
    return replace(pin(shot, pinned), field=pin(shot.field, pinned))


def residue_series(assignments: Iterable[str], seed: int) -> Series:
    pinned = read_settings(assignments, SETTINGS)

    def example(number: int) -> Example:
        shot = residue_shot(pinned, seed, number)
        photo = render(shot)
        return (photo.image, photo.mask, photo.shadow), {
            "cover_pct": photo.straw.mean() / 2.55,
            "mask_cover_pct": 100 * (photo.mask == STRAW).mean(),
            "shadow_pct": photo.shadow.mean() / 2.55,
            "height_m": shot.view.height_m,
            "mm_per_px": 1000 * shot.view.m_per_px,
            "crop": shot.field.crop,
            "sun_elevation_deg": shot.sky.sun.elevation_deg,
            "cloud": shot.sky.cloud,
        }

    return Series("residue", CLASSES, ("images", "masks", "shadows"), example)
