"""From an exposure to its frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from harvest_sim.imaging.exposure import Exposure
from harvest_sim.imaging.grain.bank import Bank
from harvest_sim.imaging.grain.camera import photograph
from harvest_sim.imaging.grain.kinds import GRAIN, IMPURITY
from harvest_sim.imaging.grain.look import Look
from harvest_sim.imaging.grain.raster import View, look_at
from harvest_sim.imaging.grain.sample import Sample, draw_sample
from harvest_sim.imaging.grain.shading import shade
from harvest_sim.imaging.grain.shapes import world_shapes


@dataclass(frozen=True)
class GrainFrame:
    image: np.ndarray
    """1024 x 1280 x 3 bytes, BGR."""
    mask: np.ndarray
    """1024 x 1280 bytes: 0 background, 1 grain, 2 impurity. Blur and dust do not change it."""
    sample: Sample
    """The particles in and around the view, hidden ones too."""


def render(exposure: Exposure, beds: Bank = "world") -> GrainFrame:
    view = _view(exposure, beds)
    look = Look.variety(np.random.default_rng([exposure.seed, *b"variety"]))
    noise = np.random.default_rng([exposure.seed, exposure.sample, exposure.shot, *b"shot"])
    return GrainFrame(
        photograph(shade(view, world_shapes(), look), exposure, noise), view.mask(), view.sample
    )


def visible_px(exposure: Exposure, beds: Bank = "world") -> tuple[float, float]:
    """The grain and the impurity pixels of the frame's mask, without making the frame."""
    counts = _view(exposure, beds).class_px()
    return float(counts[GRAIN]), float(counts[IMPURITY])


def _view(exposure: Exposure, beds: Bank) -> View:
    rng = np.random.default_rng([exposure.seed, exposure.sample, *b"sample"])
    return look_at(draw_sample(exposure.mix, exposure.fill, rng, beds), world_shapes())
