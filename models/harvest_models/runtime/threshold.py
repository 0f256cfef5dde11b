"""Straw by thresholds on grey levels: the classical baseline of Liu et al."""

from __future__ import annotations

import cv2
import numpy as np

from harvest_models.runtime.segmentation import Segmentation
from harvest_models.runtime.tasks import RESIDUE


class Thresholds:
    """Splits a photo into shadow, soil and straw, from dark to bright.

    The paper searches for its thresholds with a grey-wolf optimiser, and gives neither their number nor
    what they optimise. We assume two and Otsu's criterion, whose best pair can be found exactly.
    """

    classes = RESIDUE.classes
    known = frozenset({"soil", "straw"})
    trained_on: frozenset[str] = frozenset()

    def read(self, image: np.ndarray) -> Segmentation:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        upper = best_pair(cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel())[1]
        labels = cv2.threshold(grey, upper, self.classes.index("straw"), cv2.THRESH_BINARY)[1]
        return Segmentation(len(self.classes), labels)

    def segment(self, image: np.ndarray) -> np.ndarray:
        return self.read(image).mask


def best_pair(histogram: np.ndarray) -> tuple[int, int]:
    """The last grey level of each of the two darker groups, where the three groups differ most."""
    count, total = np.cumsum(histogram, dtype=float), np.cumsum(histogram * np.arange(256.0))

    def term(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return totals**2 / np.maximum(counts, 1)

    spread = (
        term(total, count)[:, None]
        + term(total - total[:, None], count - count[:, None])
        + term(total[-1] - total, count[-1] - count)
    )
    lower, upper = np.unravel_index(np.triu(spread, 1).argmax(), spread.shape)
    return int(lower), int(upper)
