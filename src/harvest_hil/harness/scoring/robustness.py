"""How a score falls as a sample of the photos is blurred, dusted, lit otherwise or shaded."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from harvest_hil.harness.parallel import in_order
from harvest_hil.harness.scoring.effects import EFFECTS
from harvest_hil.harness.scoring.marking import Marker, defined, errors, pooled
from harvest_hil.harness.scoring.record import PhotoScore, Robustness, Step
from harvest_hil.harness.scoring.scoring import Progress
from harvest_models.data.dataset import Item

PHOTOS = 8
CROP_PX = 512
"""A model that works at the photo's own scale gets the middle of each."""
WHOLE_PX = 1280
"""Any other gets all of it at the grain camera's size, so that a pixel of blur is the simulator's."""


class _Trial(NamedTuple):
    number: int
    item: Item
    image: np.ndarray
    labels: np.ndarray
    effect: str | None
    strength: float


def robustness(marker: Marker, items: Sequence[Item], progress: Progress) -> Robustness:
    sample = [items[i] for i in np.unique(np.linspace(0, len(items) - 1, PHOTOS).round().astype(int))]
    conditions: list[tuple[str | None, float]] = [(None, 0)]
    conditions += [
        (name, s) for name, effect in EFFECTS.items() for s in effect.strengths if s != effect.none
    ]

    def trials() -> Iterator[_Trial]:
        for number, item in enumerate(sample):
            image, labels = _bounded(*marker.load(item), marker.gauge.tiled)
            yield from (_Trial(number, item, image, labels, *condition) for condition in conditions)

    found: dict[tuple[str | None, float], list[PhotoScore]] = defaultdict(list)
    for done, score in enumerate(in_order(partial(_try, marker), trials(), lambda trial: trial.labels.size)):
        found[conditions[done % len(conditions)]].append(score)
        progress("Spoiling a sample", done + 1, len(sample) * len(conditions))
    return Robustness(
        len(sample),
        {
            name: [
                _step(s, found[(None, 0) if s == effect.none else (name, s)], marker)
                for s in effect.strengths
            ]
            for name, effect in EFFECTS.items()
        },
    )


def _bounded(image: np.ndarray, labels: np.ndarray, tiled: bool) -> tuple[np.ndarray, np.ndarray]:
    if tiled:
        top, left = (max(side - CROP_PX, 0) // 2 for side in labels.shape)
        middle = np.s_[top : top + CROP_PX, left : left + CROP_PX]
        return image[middle].copy(), labels[middle].copy()
    scale = WHOLE_PX / max(labels.shape)
    size = [max(round(side * scale), 1) for side in labels.shape[::-1]]
    return (
        cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC),
        cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT),
    )


def _try(marker: Marker, trial: _Trial) -> PhotoScore:
    image = (
        EFFECTS[trial.effect].apply(trial.image, trial.strength, trial.number)
        if trial.effect
        else trial.image
    )
    return marker.mark(trial.item, image, trial.labels).score


def _step(strength: float, scores: Sequence[PhotoScore], marker: Marker) -> Step:
    confusion = pooled(scores)
    rejected = sum(bool(score.rejected) for score in scores) / len(scores)
    iou = defined(confusion.iou[marker.target])
    return Step(strength, iou, errors(scores).mean_abs, rejected, confusion.counts.tolist())
