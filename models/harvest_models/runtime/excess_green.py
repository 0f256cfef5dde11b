"""Plants by their colour: the classical baseline."""

from __future__ import annotations

import cv2
import numpy as np

from harvest_models.runtime.detections import Detections, centres
from harvest_models.runtime.segmenter import shrink
from harvest_models.runtime.tasks import WEEDS

WORKING_PX = 416
"""The shorter side, at the most."""
LEAST_GREEN = 20
"""Of 2G - R - B. On bare ground, Otsu's threshold would split the soil in two."""
LEAST_SHARE, MAIZE_SHARE = 1e-4, 3e-3
"""A blob's area, over the square of the photo's shorter side (assumed, for a view from 1 m)."""
BROAD_FILL = 0.6


class ExcessGreen:
    """Each green blob is a plant: maize if it is large, else broadleaf if it fills its hull, else grass."""

    classes = WEEDS.classes
    known = frozenset(classes)
    trained_on: frozenset[str] = frozenset()
    min_score = 0.0

    def __init__(self, maize_share: float = MAIZE_SHARE) -> None:
        self._maize_share = maize_share

    def detect(self, image: np.ndarray, min_score: float | None = None) -> Detections:
        size = np.array(image.shape[1::-1])
        width, height = np.ceil(size * min(WORKING_PX / size.min(), 1)).astype(int).tolist()
        green = excess_green(shrink(image, (width, height)))
        level = max(cv2.threshold(green, 0, 1, cv2.THRESH_OTSU)[0], LEAST_GREEN)
        mask = cv2.morphologyEx((green > level).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        blobs, stats = cv2.connectedComponentsWithStats(mask)[1:3]
        shares = stats[:, cv2.CC_STAT_AREA] / min(width, height) ** 2
        kept = np.array([blob for blob in np.argsort(-shares) if blob and shares[blob] >= LEAST_SHARE], int)
        xyxy = np.c_[stats[kept, :2], stats[kept, :2] + stats[kept, 2:4]]
        labels = [
            "maize" if shares[blob] >= self._maize_share else _weed(blobs[top:bottom, left:right] == blob)
            for blob, (left, top, right, bottom) in zip(kept, xyxy, strict=True)
        ]
        # A blob has no probability. Its size is what sets a plant apart from a speck.
        scores = (shares[kept] / (shares[kept] + LEAST_SHARE)).astype(np.float32)
        ids = np.array([self.classes.index(name) for name in labels], np.int64)
        found = Detections(xyxy, scores, ids, centres(xyxy)).moved(size / (width, height))
        return found[scores >= (min_score or 0)]


def excess_green(image: np.ndarray) -> np.ndarray:
    """2G - R - B, as bytes."""
    return cv2.transform(image, np.array([[-1.0, 2.0, -1.0]]))


def _weed(blob: np.ndarray) -> str:
    points = cv2.findNonZero(blob.view(np.uint8))
    broad = len(points) >= BROAD_FILL * cv2.contourArea(cv2.convexHull(points))
    return "broadleaf_weed" if broad else "grass_weed"
