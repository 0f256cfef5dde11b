"""The photos with the most missed and false boxes."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from harvest_hil.harness.parallel import in_order
from harvest_hil.harness.scoring.boxes.record import PhotoScore
from harvest_hil.harness.scoring.boxes.scoring import BoxScoring
from harvest_hil.harness.scoring.marking import pixels
from harvest_hil.harness.scoring.pictures import WORST, jpeg
from harvest_hil.stack.perception.overlay import draw_boxes
from harvest_models.data.box_scores import EXCUSED
from harvest_models.data.dataset import Item
from harvest_models.data.scores import IGNORE
from harvest_models.runtime.segmenter import shrink

_SHOWN_PX = 360


@dataclass(frozen=True)
class Worst:
    score: PhotoScore
    jpegs: dict[str, bytes]
    """By caption."""


def worst_photos(scoring: BoxScoring, scores: Sequence[PhotoScore]) -> list[Worst]:
    wrong = (pair for pair in zip(scoring.items, scores, strict=True) if pair[1].missed or pair[1].false)
    chosen = heapq.nlargest(WORST, wrong, key=lambda pair: pair[1].missed + pair[1].false)
    return list(in_order(partial(_picture, scoring), chosen, lambda pair: pixels(pair[0])))


def _picture(scoring: BoxScoring, pair: tuple[Item, PhotoScore]) -> Worst:
    item, (image, truth) = pair[0], scoring.load(pair[0])
    marked = scoring.mark(item, image, truth)
    found, pairs, scale = marked.found, marked.pairs, _SHOWN_PX / max(item.size)
    small = shrink(image, (max(round(item.size[0] * scale), 1), max(round(item.size[1] * scale), 1)))
    grey = cv2.cvtColor(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    right = pairs >= 0
    right[right] = truth.labels[pairs[right]] == found.labels[right]
    counted = truth.labels != IGNORE
    missed, false = counted & ~np.isin(np.arange(len(counted)), pairs[right]), ~right & (pairs != EXCUSED)

    def drawn(under: np.ndarray, xyxy: np.ndarray, labels: np.ndarray) -> bytes:
        return jpeg(draw_boxes(under, xyxy * scale, [scoring.classes[label] for label in labels]))

    shown = {
        "Labels": drawn(small, truth.xyxy[counted], truth.labels[counted]),
        "Model": drawn(small, found.xyxy, found.labels),
        "Missed": drawn(grey, truth.xyxy[missed], truth.labels[missed]),
        "False": drawn(grey, found.xyxy[false], found.labels[false]),
    }
    return Worst(pair[1], shown)
