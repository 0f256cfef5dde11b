"""The photos on which the model is furthest from the labels."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from harvest_hil.harness.parallel import in_order
from harvest_hil.harness.scoring.marking import Marker, pixels
from harvest_hil.harness.scoring.record import PhotoScore
from harvest_hil.stack.perception.overlay import overlay, tint
from harvest_models.data.dataset import Item
from harvest_models.data.scores import IGNORE

WORST = 6
MISSED_BGR = (255, 140, 0)
FALSE_BGR = (0, 0, 255)
_SHOWN_PX = 520
_WINDOW_PX = 1400
"""Of a larger photo only the worst part is shown, since straw would be lost in a view of all of it."""


@dataclass(frozen=True)
class Worst:
    score: PhotoScore
    jpegs: dict[str, bytes]
    """By caption."""
    cropped: bool


def worst_photos(marker: Marker, items: Sequence[Item], scores: Sequence[PhotoScore]) -> list[Worst]:
    wrong = (pair for pair in zip(items, scores, strict=True) if pair[1].wrong_pct)
    chosen = heapq.nlargest(WORST, wrong, key=lambda pair: pair[1].wrong_pct or 0)
    return list(in_order(partial(_picture, marker), chosen, lambda pair: pixels(pair[0])))


def _picture(marker: Marker, pair: tuple[Item, PhotoScore]) -> Worst:
    image, labels = marker.load(pair[0])
    truth, predicted = marker.truth(labels), marker.gauge.reader.segment(image)
    # 1 is missed, and 2 is false.
    wrong = (truth == marker.target).view(np.uint8) + 2 * (predicted == marker.target).view(np.uint8)
    wrong[(wrong == 3) | (truth == IGNORE)] = 0
    window = _worst_window(wrong) if marker.gauge.tiled else np.s_[:, :]
    image, truth, predicted, wrong = (each[window] for each in (image, truth, predicted, wrong))
    labelled = overlay(image, truth, marker.gauge.task)
    labelled[truth == IGNORE] = 0
    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    shown = {
        "Photo": image,
        "Labels": labelled,
        "Model": overlay(image, predicted, marker.gauge.task),
        "Difference": tint(grey, wrong, [None, MISSED_BGR, FALSE_BGR]),
    }
    return Worst(pair[1], {name: jpeg(each) for name, each in shown.items()}, wrong.size < labels.size)


def _worst_window(wrong: np.ndarray) -> tuple[slice, ...]:
    rows, columns = (-(-side // _WINDOW_PX) for side in wrong.shape)
    height, width = wrong.shape[0] // rows, wrong.shape[1] // columns
    windows = (
        np.s_[r * height : (r + 1) * height, c * width : (c + 1) * width]
        for r, c in np.ndindex(rows, columns)
    )
    return max(windows, key=lambda window: np.count_nonzero(wrong[window]))


def jpeg(image: np.ndarray) -> bytes:
    scale = min(_SHOWN_PX / max(image.shape[:2]), 1)
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
