"""How a score falls as a sample of the photos is blurred, dusted, lit otherwise or shaded."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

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

Labels = TypeVar("Labels")
Mark = TypeVar("Mark")
Pooled = TypeVar("Pooled")


class _Trial(NamedTuple):
    number: int
    item: Item
    image: np.ndarray
    labels: Any
    effect: str | None
    strength: float


def robustness(marker: Marker, items: Sequence[Item], progress: Progress) -> Robustness:
    return Robustness(
        *under_effects(
            items,
            lambda item: _bounded(*marker.load(item), marker.gauge.tiled),
            lambda item, image, labels: marker.mark(item, image, labels).score,
            partial(_step, marker=marker),
            progress,
        )
    )


def under_effects(
    items: Sequence[Item],
    load: Callable[[Item], tuple[np.ndarray, Labels]],
    mark: Callable[[Item, np.ndarray, Labels], Mark],
    step: Callable[[float, list[Mark]], Pooled],
    progress: Progress,
) -> tuple[int, dict[str, list[Pooled]]]:
    """The size of the sample, and its marks pooled for each strength of each effect."""
    sample = [items[i] for i in np.unique(np.linspace(0, len(items) - 1, PHOTOS).round().astype(int))]
    conditions: list[tuple[str | None, float]] = [(None, 0)]
    conditions += [
        (name, s) for name, effect in EFFECTS.items() for s in effect.strengths if s != effect.none
    ]

    def trials() -> Iterator[_Trial]:
        for number, item in enumerate(sample):
            image, labels = load(item)
            yield from (_Trial(number, item, image, labels, *condition) for condition in conditions)

    def attempt(trial: _Trial) -> Mark:
        image, effect = trial.image, trial.effect
        return mark(
            trial.item,
            EFFECTS[effect].apply(image, trial.strength, trial.number) if effect else image,
            trial.labels,
        )

    found: dict[tuple[str | None, float], list[Mark]] = defaultdict(list)
    for done, score in enumerate(in_order(attempt, trials(), lambda trial: trial.image[..., 0].size)):
        found[conditions[done % len(conditions)]].append(score)
        progress("Spoiling a sample", done + 1, len(sample) * len(conditions))
    return len(sample), {
        name: [step(s, found[(None, 0) if s == effect.none else (name, s)]) for s in effect.strengths]
        for name, effect in EFFECTS.items()
    }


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


def _step(strength: float, scores: Sequence[PhotoScore], marker: Marker) -> Step:
    confusion = pooled(scores)
    rejected = sum(bool(score.rejected) for score in scores) / len(scores)
    iou = defined(confusion.iou[marker.target])
    return Step(strength, iou, errors(scores).mean_abs, rejected, confusion.counts.tolist())
