"""Green as a second witness: it bears out doubtful detections, and shows seedlings that have none."""

from __future__ import annotations

import cv2
import numpy as np

from harvest_hil.stack.weeding.sighting import BROADLEAF, MAIZE
from harvest_hil.stack.weeding.tracks import SURE
from harvest_models.runtime.detections import Detections

AT_STEM = 2
"""In cells."""


def with_patches(found: Detections, green: np.ndarray) -> Detections:
    """Adds a doubtful weed for each patch that is at no plant's stem and in no maize box. All is in cells.

    In a weed's box it may be a leaf of that weed, and takes its class. Elsewhere it has no score.
    """
    count, patches, stats, middles = cv2.connectedComponentsWithStats(green)
    loose, scores, labels = np.arange(count) > 0, np.zeros(count), np.full(count, BROADLEAF)
    sure = found[found.scores > SURE]
    for box, stem, label in zip(sure.xyxy, sure.stems, sure.labels.tolist(), strict=True):
        inside = _within(patches, box)
        loose[inside if label == MAIZE else _within(patches, np.r_[stem - AT_STEM, stem + AT_STEM])] = False
        scores[inside], labels[inside] = SURE / 2, label
    corners = stats[loose, :2]
    xyxy = np.hstack([corners, corners + stats[loose, 2:4]])
    return Detections.joined([found, Detections(xyxy, scores[loose], labels[loose], middles[loose] + 0.5)])


def green_at_stems(found: Detections, green: np.ndarray) -> np.ndarray:
    near = cv2.dilate(green, np.ones((2 * AT_STEM + 1,) * 2, np.uint8))
    columns, rows = found.stems.astype(int).clip(0, np.subtract(green.shape[::-1], 1)).T
    return near[rows, columns] > 0


def _within(patches: np.ndarray, box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = (max(int(edge), 0) for edge in box.tolist())
    return patches[top : bottom + 1, left : right + 1]
