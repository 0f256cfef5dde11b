"""How well predicted masks match true ones."""

from __future__ import annotations

import numpy as np

IGNORE = 255
"""The label of pixels that count for nothing, in training and in scores."""


class Confusion:
    """Pixel counts pooled over images. Each score has one value a class, NaN where it is undefined."""

    def __init__(self, classes: int) -> None:
        self.counts = np.zeros((classes, classes), np.int64)
        """True class, predicted class."""

    def add(self, truth: np.ndarray, predicted: np.ndarray) -> None:
        known = truth != IGNORE
        pairs = truth[known].astype(np.intp) * len(self.counts) + predicted[known]
        self.counts += np.bincount(pairs, minlength=self.counts.size).reshape(self.counts.shape)

    @property
    def precision(self) -> np.ndarray:
        return self._hits_over(self.counts.sum(0))

    @property
    def recall(self) -> np.ndarray:
        return self._hits_over(self.counts.sum(1))

    @property
    def f1(self) -> np.ndarray:
        return self._hits_over((self.counts.sum(0) + self.counts.sum(1)) / 2)

    def _hits_over(self, totals: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return self.counts.diagonal() / totals
