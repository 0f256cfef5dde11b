"""The fixed sets of photos: rendered once and kept on disk, or read from a real set."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from benchmarks.papers.plan import PLANTS, REAL, Row, Setup
from filelock import FileLock, Timeout

import harvest_sim
from harvest_models.data.dataset import Item
from harvest_models.data.reading import read_dataset
from harvest_models.data.scores import IGNORE
from harvest_models.runtime.detections import centres
from harvest_models.runtime.segmenter import shrink
from harvest_models.runtime.tasks import RESIDUE
from harvest_models.train.box_losses import NO_PLANT
from harvest_models.train.recipe import FIRST_SEED
from harvest_sim.imaging import grain, ground, rows
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.ground.variety import any_shot

Photos = dict[str, np.ndarray]
"""`images` in BGR bytes, with `masks` or `plants`. The first axis of each is the photo."""

SIZES = {"wheat": (384, 320), "straw": (512, 512), "weeds": (416, 416)}
"""What a network is given when it is scored or timed."""
COUNTS = {
    "wheat": {"train": 170, "calibration": 400, "test": 100},
    "straw": {"train": 900, "test": 150},
    "weeds": {"train": 1800, "test": 200},
}
RENDERERS = {
    "wheat": ("imaging", "imaging/grain"),
    "straw": ("imaging", "imaging/ground", "field"),
    "weeds": ("imaging", "imaging/ground", "imaging/rows", "field"),
}
FIRST_SEEDS = {"train": FIRST_SEED, "calibration": 2 * FIRST_SEED, "test": 700_000}
CHUNK, SMOKE_COUNT = 50, 8
IMPURITY_PCT = 1.43
MOST_PLANTS = 160
STOVER_HELD, SOY_HELD = ("lowsun", "timelapse"), ("20221227", "20230110")
SOY_NAMES = {"soy_plant": PLANTS[0], "grassy_weed": PLANTS[1], "caruru_weed": PLANTS[2]}


def photos(row: Row, part: str, setup: Setup) -> Photos:
    if row.trial == REAL:
        return _real(row.paper, part, setup.real[row.paper], SMOKE_COUNT if setup.smoke else None)
    count = SMOKE_COUNT if setup.smoke else COUNTS[row.paper][part]
    return _rendered(row.paper, part, count, setup.cache)


@cache
def renderer(paper: str) -> str:
    """Changes with the code that makes the paper's sets, so that an outdated set is never used."""
    root = Path(harvest_sim.__file__).parent
    sources = sorted(path for folder in RENDERERS[paper] for path in (root / folder).glob("*.py"))
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in [*sources, Path(__file__)])):08x}"


@cache
def _rendered(paper: str, part: str, count: int, folder: Path) -> Photos:
    folder = folder / renderer(paper)
    folder.mkdir(parents=True, exist_ok=True)
    seeds = range(FIRST_SEEDS[part], FIRST_SEEDS[part] + count)
    chunks = {folder / f"{paper}-{seeds[n]}.npz": seeds[n : n + CHUNK] for n in range(0, count, CHUNK)}
    photo = partial({"wheat": _wheat, "straw": _straw, "weeds": _weeds}[paper], part)
    # First what no other process is rendering, then whatever it takes to have them all.
    for timeout_s in (0, -1):
        for path, some in chunks.items():
            with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=timeout_s):
                if not path.exists():
                    np.savez(path.with_suffix(".part.npz"), **_stacked(photo, some))
                    path.with_suffix(".part.npz").replace(path)
    parts = [dict(np.load(path)) for path in chunks]
    return {key: np.concatenate([each[key] for each in parts]) for key in parts[0]}


def _stacked(photo: Callable[..., Photos], sources: Sequence) -> Photos:
    each = [photo(source) for source in sources]
    return {key: np.stack([one[key] for one in each]) for key in each[0]}


def _wheat(part: str, seed: int) -> Photos:
    exposure = Exposure(Mix.typical(IMPURITY_PCT), seed)
    if part == "test":
        frame = grain.render(exposure)
        return {"images": frame.image, "masks": frame.mask}
    frame, size = grain.render(exposure, "training"), SIZES["wheat"]
    share = frame.sample.impurity_pct / 100
    return {
        "images": shrink(frame.image, size),
        "masks": cv2.resize(frame.mask, size, interpolation=cv2.INTER_NEAREST_EXACT),
        "masses_mg": frame.sample.mass_mg.sum() * np.array([1 - share, share]),
    }


def _straw(part: str, seed: int) -> Photos:
    size = SIZES["straw"] if part == "test" else (384, 384)
    photo = ground.render(any_shot(np.random.default_rng(seed), size, height_m=ground.View().height_m))
    return {"images": photo.image, "masks": photo.mask}


def _weeds(part: str, seed: int) -> Photos:
    photo = rows.render(rows.paper_shot(np.random.default_rng(seed), SIZES["weeds"]))
    boxes = photo.boxes
    labels = np.where(boxes.counted, boxes.labels, IGNORE)
    return {"images": photo.image, "plants": _padded(labels, boxes.xyxy, boxes.stems)}


def _padded(labels: np.ndarray, xyxy: np.ndarray, stems: np.ndarray) -> np.ndarray:
    plants = np.zeros((MOST_PLANTS, 7), np.float32)
    plants[:, 0] = NO_PLANT
    plants[: len(labels)] = np.c_[labels, xyxy, stems]
    return plants


@cache
def _real(paper: str, part: str, folder: Path, most: int | None) -> Photos:
    if paper == "straw":
        items, held = read_dataset(folder, RESIDUE.classes, group_by="group").items, STOVER_HELD
    else:
        items, held = read_dataset(folder, PLANTS, SOY_NAMES, "boxes", r"^\d{8}").items, SOY_HELD
    chosen = [item for item in items if (item.group in held) == (part == "test")][:most]
    if not chosen:
        raise ValueError(f"{folder} has no photos to {part} on: the groups {', '.join(held)} are held out")
    return _stacked(_stover if paper == "straw" else _soy, chosen)


def _stover(item: Item) -> Photos:
    return {"images": item.image(), "masks": item.mask()}


def _soy(item: Item) -> Photos:
    boxes, size = item.boxes(), SIZES["weeds"]
    xyxy = boxes.xyxy * np.tile(np.divide(size, item.size), 2)
    return {"images": shrink(item.image(), size), "plants": _padded(boxes.labels, xyxy, centres(xyxy))}
