"""How the survey's model is trained: as for residue, but on the drone camera's own photos alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from harvest_models.runtime import tasks
from harvest_models.train import residue
from harvest_models.train.recipe import Frame, Rng

FRAME_PX, CROP_PX = 288, 192


def _frame(rng: Rng, side_px: int) -> Frame:
    return residue.labelled(residue.from_the_air(rng, (side_px, side_px)), strength=0)


def _frames(rng: Rng) -> Iterator[Frame]:
    while True:
        yield _frame(rng, FRAME_PX)


def _unseen(number: int) -> Frame:
    return _frame(np.random.default_rng(number), 512)


RECIPE = replace(residue.RECIPE, task=tasks.SURVEY, rendered=_frames, unseen=_unseen, crop_px=CROP_PX, uses=4)
