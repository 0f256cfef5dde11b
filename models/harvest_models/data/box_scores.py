"""How well detections match true boxes."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from harvest_models.data.dataset import Boxes
from harvest_models.data.scores import IGNORE, Confusion
from harvest_models.runtime.detections import Detections, box_areas, ious, shared_areas

LEAST_IOU = 0.5
FALSE, EXCUSED = -1, -2


def match(truth: Boxes, found: Detections, scored: Collection[int]) -> np.ndarray:
    """The true box of each detection, FALSE or EXCUSED. Detections come surest first.

    Boxes of one class are paired as COCO pairs them. Those left over are then paired across classes.
    One is excused if it lies in an ignored box, or is of a class that the labels do not cover.
    """
    overlaps = ious(found.xyxy, truth.xyxy) * (truth.labels != IGNORE)
    pairs = np.full(len(found), FALSE)
    ignored = shared_areas(found.xyxy, truth.xyxy[truth.labels == IGNORE])
    inside = ignored.max(1, initial=0) >= LEAST_IOU * np.maximum(box_areas(found.xyxy), 1e-9)
    for allowed in (found.labels[:, None] == truth.labels, (pairs[:, None] == FALSE) & ~inside[:, None]):
        left = overlaps * allowed * (pairs == FALSE)[:, None]
        left[:, pairs[pairs >= 0]] = 0
        for row in np.flatnonzero(left.max(1, initial=0) >= LEAST_IOU):
            if left[row].max() >= LEAST_IOU:
                pairs[row] = left[row].argmax()
                left[:, pairs[row]] = 0
    pairs[(pairs == FALSE) & (inside | ~np.isin(found.labels, list(scored)))] = EXCUSED
    return pairs


class BoxConfusion(Confusion):
    """Counts plants. The last class is nothing: a false box's row, and a missed plant's column."""

    def __init__(self, classes: int) -> None:
        super().__init__(classes + 1)
        self.overlaps = np.zeros(classes + 1)
        """The sum of the IoU of each class's right boxes."""

    def add_boxes(self, truth: Boxes, found: Detections, scored: Collection[int]) -> np.ndarray:
        """Returns their `match`."""
        pairs, nothing = match(truth, found, scored), len(self.counts) - 1
        paired, missed = pairs >= 0, truth.labels != IGNORE
        missed[pairs[paired]] = False
        true, given = truth.labels[pairs[paired]], found.labels[paired]
        np.add.at(self.counts, (true, given), 1)
        np.add.at(self.counts, (nothing, found.labels[pairs == FALSE]), 1)
        np.add.at(self.counts, (truth.labels[missed], nothing), 1)
        overlaps = ious(found.xyxy[paired], truth.xyxy[pairs[paired]]).diagonal()
        np.add.at(self.overlaps, true, overlaps * (true == given))
        return pairs

    def merge(self, other: BoxConfusion) -> None:
        self.counts += other.counts
        self.overlaps += other.overlaps

    @property
    def iou(self) -> np.ndarray:
        """The mean over the right boxes, as Quan et al. give it."""
        with np.errstate(invalid="ignore"):
            return self.overlaps / self.counts.diagonal()

    @property
    def labelled(self) -> np.ndarray:
        """The classes that the truth has."""
        return np.flatnonzero(self.counts[:-1].any(1))

    @property
    def mean_f1(self) -> float:
        return float(self.f1[self.labelled].mean()) if len(self.labelled) else float("nan")

    def overall(self, scored: Collection[int]) -> BoxConfusion:
        """These classes as one, in which a plant under a wrong name is both missed and false."""
        labels, pooled = sorted(scored), BoxConfusion(1)
        right = self.counts.diagonal()[labels].sum()
        pooled.counts[:] = [
            [right, self.counts[labels].sum() - right],
            [self.counts[:, labels].sum() - right, 0],
        ]
        pooled.overlaps[0] = self.overlaps[labels].sum()
        return pooled
