"""How well predicted masks match true ones."""

from __future__ import annotations

import cv2
import numpy as np

IGNORE = 255
"""The label of pixels that count for nothing, in training and in scores."""

_EXACT = 2**24  # OpenCV counts in 32-bit floats


def count_pairs(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """How many pixels have each true label (row) and predicted label (column), of all 256."""
    if truth.shape != predicted.shape:
        raise ValueError(f"masks of shapes {truth.shape} and {predicted.shape} cannot be compared")
    planes = [np.ascontiguousarray(mask, np.uint8).reshape(1, -1) for mask in (truth, predicted)]
    pairs = np.zeros((256, 256), np.int64)
    for start in range(0, truth.size, _EXACT):
        parts = [plane[:, start : start + _EXACT] for plane in planes]
        pairs += cv2.calcHist(parts, [0, 1], None, [256, 256], [0, 256, 0, 256]).astype(np.int64)
    return pairs


class Confusion:
    """Pixel counts pooled over images. Each score has one value a class, NaN where it is undefined."""

    def __init__(self, classes: int) -> None:
        self.counts = np.zeros((classes, classes), np.int64)
        """True class, predicted class."""

    @classmethod
    def of(cls, counts: np.ndarray) -> Confusion:
        made = cls(len(counts))
        made.counts += counts
        return made

    def add(self, truth: np.ndarray, predicted: np.ndarray) -> None:
        pairs, classes = count_pairs(truth, predicted)[:IGNORE], len(self.counts)
        if pairs[:classes, :classes].sum() != pairs.sum():
            raise ValueError(f"a mask has a label that is none of the {classes} classes")
        self.counts += pairs[:classes, :classes]

    def against_rest(self, label: int) -> Confusion:
        """Two classes: all the others as one, then this."""
        sides = np.eye(2, dtype=np.int64)[(np.arange(len(self.counts)) == label).astype(int)]
        return Confusion.of(sides.T @ self.counts @ sides)

    @property
    def precision(self) -> np.ndarray:
        return self._hits_over(self.counts.sum(0))

    @property
    def recall(self) -> np.ndarray:
        return self._hits_over(self.counts.sum(1))

    @property
    def f1(self) -> np.ndarray:
        return self._hits_over((self.counts.sum(0) + self.counts.sum(1)) / 2)

    @property
    def iou(self) -> np.ndarray:
        return self._hits_over(self.counts.sum(0) + self.counts.sum(1) - self.counts.diagonal())

    @property
    def miou(self) -> float:
        """Over the classes that the truth has: one stray pixel of another would count as a whole class."""
        return self._mean(self.iou)

    @property
    def mpa(self) -> float:
        """Mean pixel accuracy, which is the mean recall."""
        return self._mean(self.recall)

    def _mean(self, scores: np.ndarray) -> float:
        present = self.counts.any(axis=1)
        return float(scores[present].mean()) if present.any() else float("nan")

    def _hits_over(self, totals: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return self.counts.diagonal() / totals
