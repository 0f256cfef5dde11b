"""Photos of maize rows and their weeds, as a data set with boxes."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from harvest_hil.errors import InputError
from harvest_hil.harness.rendering import residue
from harvest_hil.harness.rendering.settings import Choice, Number, Setting, Size, Span, pin, read_settings
from harvest_hil.harness.rendering.writing import Example, Series
from harvest_models.data.writing import Boxed, coco_text, voc_text, yolo_legend, yolo_text
from harvest_sim.field import rows, species
from harvest_sim.imaging.rows import CLASSES, RowShot, any_shot, dressing, paper_shot, render
from harvest_sim.imaging.rows.photo import check_crowding
from harvest_sim.imaging.rows.variety import TIMES, WEATHERS, any_weather

_NOT_OF_ROWS = ("size_px", "height_m", "mm_per_px", "scene", "weeds_pct", "seedlings")
SETTINGS: dict[str, Setting] = {
    "size_px": Size(32, 4096),
    "scene": Choice(("paper", "any")),
    "weather": Choice(WEATHERS),
    "time": Choice(TIMES),
    "mm_per_px": Number(0.1, 10),
    "yaw_deg": Number(0, 360),
    "leaves": Span(1, rows.MOST_LEAVES),
    "species": Choice(species.NAMES[1:]),
    **{key: Number(*limits) for key, limits in (rows.RANGES | dressing.RANGES).items()},
    "rain": Number(0, 1),
    **{key: setting for key, setting in residue.SETTINGS.items() if key not in _NOT_OF_ROWS},
}
_FOLDERS = {"voc": "voc/*.xml", "yolo": "labels/*.txt"}
_WHOLE = {"yolo": "data.yaml", "coco": "coco.json"}


def weeds_shot(pinned: dict[str, Any], seed: int, number: int) -> RowShot:
    """A random shot, but for what is pinned."""
    rng = np.random.default_rng([seed, number, *b"weeds"])
    size_px, weather, time = pinned.get("size_px", (416, 416)), pinned.get("weather"), pinned.get("time")
    if "species" in pinned:
        grass = species.SPECIES[pinned["species"]].label == species.GRASS_WEED
        pinned = {"grass_pct": 100.0 * grass} | pinned | {"species": (pinned["species"],)}
    if pinned.get("scene") != "any":
        shot = paper_shot(rng, size_px, weather, time)
    else:
        shot = any_shot(rng, size_px)
        if weather or time:
            sky, rain = any_weather(rng, weather, time)
            shot = replace(shot, sky=sky, rain=rain)
    view = pin(shot.view, pinned)
    if "mm_per_px" in pinned:
        half_m = pinned["mm_per_px"] / 1000 * size_px[0] / 2
        view = replace(view, fov_deg=2 * math.degrees(math.atan(half_m / view.height_m)))
    return replace(
        pin(shot, pinned),
        rows=replace(pin(shot.rows, pinned), field=pin(shot.rows.field, pinned)),
        view=view,
        sky=replace(pin(shot.sky, pinned), sun=pin(shot.sky.sun, pinned, "sun_")),
        dressing=pin(shot.dressing, pinned),
    )


def weeds_series(assignments: Iterable[str], seed: int, formats: Collection[str], count: int) -> Series:
    """`formats` are among voc, yolo and coco."""
    pinned = read_settings(assignments, SETTINGS)
    if "mm_per_px" in pinned or "size_px" in pinned:
        try:
            for number in range(count):
                check_crowding(weeds_shot(pinned, seed, number))
        except ValueError as error:
            raise InputError(f"{error}; lower size_px, mm_per_px or weeds_m2") from None
    written: list[Boxed] = []

    def example(number: int) -> Example:
        shot = weeds_shot(pinned, seed, number)
        photo = render(shot)
        boxes, counted = photo.boxes, photo.boxes[photo.boxes.counted]
        name = Path(series.files(number)[0]).name
        written.append(boxed := Boxed(name, shot.view.size_px, boxes.xyxy, boxes.labels, ~boxes.counted))
        texts = {"voc": voc_text(boxed, CLASSES), "yolo": yolo_text(boxed)}
        return (photo.image, *(texts[key] for key in _FOLDERS if key in formats)), {
            **dict(zip(CLASSES, np.bincount(counted.labels, minlength=len(CLASSES)).tolist(), strict=True)),
            "uncounted": len(photo.boxes) - len(counted),
            "plant_cover_pct": 100 * (photo.owners >= 0).mean(),
            "mm_per_px": 1000 * shot.view.m_per_px,
            "sun_elevation_deg": shot.sky.sun.elevation_deg,
            "cloud": shot.sky.cloud,
            "rain": shot.rain,
            "motion_px": shot.motion_px,
        }

    texts = {"yolo": lambda: yolo_legend(CLASSES), "coco": lambda: coco_text(written, CLASSES)}
    series = Series(
        "weeds",
        CLASSES,
        ("images", *(folder for key, folder in _FOLDERS.items() if key in formats)),
        example,
        {name: texts[key] for key, name in _WHOLE.items() if key in formats},
        [name for names in (_FOLDERS, _WHOLE) for key, name in names.items() if key not in formats],
    )
    return series
