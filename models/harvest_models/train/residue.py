"""How residue models are trained."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np

from harvest_models.runtime import tasks
from harvest_models.train.iu_net import IUNet
from harvest_models.train.recipe import Architecture, Frame, Recipe, Rng
from harvest_models.train.straw_net import StrawNet
from harvest_sim.imaging.ground import Shot, View, render
from harvest_sim.imaging.ground.variety import any_shot

FRAME_PX, PIECE_PX = 224, 640
SURVEYED_SHARE = 0.25
COMPACT = {
    "mean": (-0.04,),  # keeps the logarithm of a black pixel finite, and its noise small
    "std": (1,),
    "size": (640, 640),
    "fit": "tile",
    "thin_class": "straw",
}
PAPER = {"mean": (0,), "std": (1,), "channels": "grey", "size": (512, 512), "fit": "tile"}


def _frame(rng: Rng, side_px: int) -> Frame:
    if rng.random() < SURVEYED_SHARE:
        return labelled(from_the_air(rng, (side_px, side_px)), strength=0.05)
    return labelled(any_shot(rng, (side_px, side_px)), strength=0.3)


def labelled(shot: Shot, strength: float) -> Frame:
    photo = render(shot)
    return Frame(photo.image, photo.mask, strength, share=photo.straw * np.float32(1 / 255))


def from_the_air(rng: Rng, size: tuple[int, int]) -> Shot:
    """Sharp, and through the survey's own camera. Thin straw shows only in fine texture and in colour."""
    scene = str(rng.choice(("open", "shadow", "road", "crowns", "machine"), p=(0.58, 0.3, 0.06, 0.03, 0.03)))
    shot = any_shot(rng, size, height_m=View().height_m, scene=scene)
    field = (
        replace(shot.field, seedlings=0.0, straw_size=1.0, stones_pct=0.1)
        if rng.random() < 0.7
        else shot.field
    )
    # Metered on the whole photo, a patch of shadow is dark.
    light = rng.uniform(0.3, 1) if scene == "shadow" else rng.uniform(0.8, 1.3)
    return Shot(field, shot.view, shot.sky, shot.number, motion_px=0.45, light=light)


def _frames(rng: Rng) -> Iterator[Frame]:
    while True:
        yield _frame(rng, FRAME_PX)


def _unseen(number: int) -> Frame:
    return _frame(np.random.default_rng(number), 512)


def _pieces(image: np.ndarray, mask: np.ndarray) -> list[Frame]:
    rows, columns = (ceil(side / PIECE_PX) for side in mask.shape)

    def cut(whole: np.ndarray) -> list[np.ndarray]:
        bands = np.array_split(whole, rows)
        return [piece.copy() for band in bands for piece in np.array_split(band, columns, axis=1)]

    return [Frame(*pair, strength=0.6) for pair in zip(cut(image), cut(mask), strict=True)]


RECIPE = Recipe(
    tasks.RESIDUE,
    {
        "compact": Architecture(StrawNet, COMPACT, batch=16),
        "iu-net": Architecture(IUNet, PAPER, batch=4),
        "iu-net-block-only": Architecture(partial(IUNet, attention=False), PAPER, batch=4),
        "iu-net-attention-only": Architecture(partial(IUNet, block=False), PAPER, batch=4),
    },
    _frames,
    _unseen,
    _pieces,
    # Within a crop, a dirt road looks like bare soil. In doubt it must be soil, or the cover reads high.
    weights={"road": 0.4},
    # Liu et al. pasted the second four into clean photos.
    pasted={"real": ("vegetation", "straw"), "rendered": ("vegetation", "road", "building", "machine")},
    shadows=0.35,
    other_grounds=0.35,
    # An error of cover is mostly one of a whole field, so many fields teach more than many crops of each.
    uses=6,
)
