"""How residue models are trained."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from math import ceil

import numpy as np

from harvest_models.runtime import tasks
from harvest_models.train.iu_net import IUNet
from harvest_models.train.recipe import Architecture, Frame, Recipe, Rng
from harvest_models.train.straw_net import StrawNet
from harvest_sim.imaging.ground import render
from harvest_sim.imaging.ground.variety import any_shot

FRAME_PX, PIECE_PX = 192, 640
COMPACT = {
    "mean": (-0.04,),  # keeps the logarithm of a black pixel finite, and its noise small
    "std": (1,),
    "size": (640, 640),
    "fit": "tile",
    "thin_class": "straw",
}
PAPER = {"mean": (0,), "std": (1,), "channels": "grey", "size": (512, 512), "fit": "tile"}


def _frame(rng: Rng, side_px: int) -> Frame:
    photo = render(any_shot(rng, (side_px, side_px)))
    return Frame(photo.image, photo.mask, 0.3, share=photo.straw * np.float32(1 / 255))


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
        "compact": Architecture(StrawNet, COMPACT, batch=20, dense=False),
        "iu-net": Architecture(IUNet, PAPER, batch=4),
        "iu-net-block-only": Architecture(partial(IUNet, attention=False), PAPER, batch=4),
        "iu-net-attention-only": Architecture(partial(IUNet, block=False), PAPER, batch=4),
    },
    _frames,
    _unseen,
    _pieces,
    weights={},
    # Liu et al. pasted the second four into clean photos.
    pasted={"real": ("vegetation", "straw"), "rendered": ("vegetation", "road", "building", "machine")},
    shadows=0.3,
    crop_px=128,
)
