"""What a detector makes of one photo, and the geometry of boxes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

NESTED, SAME_STEM = 0.7, 0.3
"""Shares of the smaller box's area, and of the larger one's side. Chosen on renders that no score uses."""


@dataclass(frozen=True, eq=False)
class Detections:
    xyxy: np.ndarray
    """float32 (n, 4), in the photo's pixels. The first pixel spans 0 to 1."""
    scores: np.ndarray
    labels: np.ndarray
    """Ids in the detector's `classes`."""
    stems: np.ndarray
    """(n, 2): where each plant leaves the ground, or its box's centre for a model that does not say."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: np.ndarray | slice) -> Detections:
        return Detections(self.xyxy[chosen], self.scores[chosen], self.labels[chosen], self.stems[chosen])

    def moved(self, scale: np.ndarray | float, shift: np.ndarray | float = 0.0) -> Detections:
        """Each point times `scale`, plus `shift`. Either may be a pair, for x and y."""
        corners = (self.xyxy.reshape(-1, 2) * scale + shift).astype(np.float32)
        stems = (self.stems * scale + shift).astype(np.float32)
        return Detections(corners.reshape(-1, 4), self.scores, self.labels, stems)

    @classmethod
    def joined(cls, parts: Sequence[Detections]) -> Detections:
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])))


class Finder(Protocol):
    """Thread-safe."""

    classes: tuple[str, ...]
    """The task's, in their order, then the model's other ones."""
    known: frozenset[str]
    """The classes that it can give."""
    trained_on: frozenset[str]
    min_score: float

    def detect(self, image: np.ndarray, min_score: float | None = None) -> Detections:
        """The plants in BGR bytes of any size, the surest first."""


def centres(xyxy: np.ndarray) -> np.ndarray:
    return (xyxy[..., :2] + xyxy[..., 2:]) / 2


def box_areas(xyxy: np.ndarray) -> np.ndarray:
    return (xyxy[..., 2] - xyxy[..., 0]).clip(0) * (xyxy[..., 3] - xyxy[..., 1]).clip(0)


def shared_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each box of `first` (row) with each of `second` (column)."""
    width = np.minimum(first[:, None, 2], second[:, 2]) - np.maximum(first[:, None, 0], second[:, 0])
    height = np.minimum(first[:, None, 3], second[:, 3]) - np.maximum(first[:, None, 1], second[:, 1])
    return width.clip(0) * height.clip(0)


def ious(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = shared_areas(first, second)
    return shared / np.maximum(box_areas(first)[:, None] + box_areas(second) - shared, 1e-9)


def longer_sides(xyxy: np.ndarray) -> np.ndarray:
    return (xyxy[:, 2:] - xyxy[:, :2]).max(1)


def distinct(found: Detections, max_overlap: float, by_class: bool, vote: bool = False) -> Detections:
    """Drops each box that overlaps a surer one. With `vote`, those at least half as sure have a say in it."""
    found = found[np.argsort(-found.scores, kind="stable")]
    places, left, kept = np.c_[found.xyxy, found.stems], np.arange(len(found)), []
    while len(left):
        first = left[0]
        same = ious(found.xyxy[first, None], found.xyxy[left])[0] > max_overlap
        if by_class:
            same &= found.labels[left] == found.labels[first]
        same[0] = True
        if vote:
            scores = found.scores[left[same]]
            weights = scores * (scores >= scores[0] / 2)
            places[first] = weights @ places[left[same]] / weights.sum()
        kept.append(first)
        left = left[~same]
    return Detections(places[:, :4], found.scores, found.labels, places[:, 4:])[np.array(kept, int)]


def whole_plants(found: Detections, min_score: float) -> Detections:
    """Of boxes in order of score, drops each that nests with a surer one of its class and stem."""
    sure, areas, sides = found.scores >= min_score, box_areas(found.xyxy), longer_sides(found.xyxy)
    nested = shared_areas(found.xyxy[sure], found.xyxy) > NESTED * np.minimum(areas[sure, None], areas)
    first, second = np.triu(nested & (found.labels[sure, None] == found.labels), 1).nonzero()
    apart = np.linalg.norm(found.stems[first] - found.stems[second], axis=1)
    parts = second[apart < SAME_STEM * np.maximum(sides[first], sides[second])]
    return found[np.delete(np.arange(len(found)), parts)]
