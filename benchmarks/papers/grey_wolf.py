"""Thresholds by a grey-wolf search (Mirjalili et al., 2014) with a step of differential evolution."""

from __future__ import annotations

import cv2
import numpy as np

from harvest_models.runtime.tasks import RESIDUE

WOLVES, ROUNDS, THRESHOLDS = 30, 40, 2
DIFFERENCE, CROSSOVER = 0.5, 0.7


def segment(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From dark to bright: shadow, soil and straw."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    upper = thresholds(np.bincount(grey.ravel(), minlength=256), rng)[-1]
    return (grey > upper) * np.uint8(RESIDUE.classes.index("straw"))


def spread(histogram: np.ndarray, pack: np.ndarray) -> np.ndarray:
    """Otsu's criterion but for a constant, for each row of thresholds."""
    ends = np.c_[np.sort(pack.astype(int)), np.full(len(pack), 255)]
    counts, totals = (
        np.diff(np.cumsum(each)[ends], prepend=0) for each in (histogram, histogram * np.arange(256.0))
    )
    return (totals**2 / np.maximum(counts, 1)).sum(1)


def thresholds(histogram: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The last grey level of each group but the brightest."""

    def fitter(pack: np.ndarray, moved: np.ndarray) -> np.ndarray:
        moved = np.sort(moved.clip(0, 255))
        return np.where((spread(histogram, moved) >= spread(histogram, pack))[:, None], moved, pack)

    pack = np.sort(rng.uniform(0, 255, (WOLVES, THRESHOLDS)))
    for reach in np.linspace(2, 0, ROUNDS):
        leaders = pack[np.argsort(-spread(histogram, pack))[:3], None]
        step, weight = rng.random((2, 3, *pack.shape))
        pack = fitter(pack, (leaders - reach * (2 * step - 1) * np.abs(2 * weight * leaders - pack)).mean(0))
        base, one, other = (rng.permutation(pack) for _ in range(3))
        pack = fitter(
            pack, np.where(rng.random(pack.shape) < CROSSOVER, base + DIFFERENCE * (one - other), pack)
        )
    return pack[spread(histogram, pack).argmax()].astype(int)
