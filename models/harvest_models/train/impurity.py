"""How impurity models are trained."""

from __future__ import annotations

import cv2
import numpy as np

from harvest_models.runtime import tasks
from harvest_models.runtime.segmenter import Segmenter, shrink, upright_size
from harvest_models.train.attention_unet import compact_network, paper_network
from harvest_models.train.grain_frames import frames
from harvest_models.train.recipe import FIRST_SEED, Architecture, Frame, Recipe
from harvest_sim.imaging.exposure import Exposure, Mix
from harvest_sim.imaging.grain import render
from harvest_sim.imaging.grain.kinds import GRAIN, IMPURITY

SIZE = (384, 320)
"""Larger than the rendered training frames: the same network then draws finer edges."""
KEYS = {"mean": (0,), "std": (1,), "size": SIZE}
CALIBRATION_PCT = (0.8, 1.1, 2.0, 3.0)


def fit_pixel_weight(segmenter: Segmenter, frames: int) -> float | None:
    """As on a bench: photograph samples, weigh them, and find the W that makes the pixels agree."""
    pixels, masses = np.zeros((2, len(CALIBRATION_PCT), 2))
    for number in range(frames):
        level = number % len(CALIBRATION_PCT)
        exposure = Exposure(Mix.typical(CALIBRATION_PCT[level]), FIRST_SEED + number // 20, number)
        frame = render(exposure, "training")
        pixels[level] += segmenter.class_px(frame.image)[[GRAIN, IMPURITY]]
        share = frame.sample.impurity_pct / 100
        masses[level] += frame.sample.mass_mg.sum() * np.array([1 - share, share])
    return float(np.mean(masses[:, 1] / masses[:, 0] * pixels[:, 0] / pixels[:, 1])) if pixels.all() else None


def _unseen(number: int) -> Frame:
    frame = render(Exposure(Mix.typical(1.43), seed=number))
    return Frame(frame.image, frame.mask, zoom=frame.image.shape[1] / SIZE[0])


def _pieces(image: np.ndarray, mask: np.ndarray) -> list[Frame]:
    """Squashed as the runtime will squash it, and kept finer, since every crop is resampled again."""
    zoom = 1.5
    width, height = (round(zoom * side) for side in upright_size(image, SIZE))
    mask = cv2.resize(mask, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return [Frame(shrink(image, (width, height)), mask, 1.0, zoom)]


RECIPE = Recipe(
    tasks.IMPURITY,
    {
        "compact": Architecture(compact_network, KEYS, stride=2),
        "attention-unet": Architecture(paper_network, KEYS, batch=4),
    },
    frames,
    _unseen,
    _pieces,
    # Unweighted, doubtful pixels go to grain and a tenth of the impurity is lost.
    weights={"impurity": 1.6},
    pasted={"real": ("impurity",)},
    pasted_share=0.6,
)
