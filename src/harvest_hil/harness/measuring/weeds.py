"""Plants in a photo, as a reading."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harvest_hil.errors import as_input_error
from harvest_hil.harness.measuring.gauges import Instrument, Look
from harvest_hil.stack.perception.cover import ground_fault
from harvest_hil.stack.perception.overlay import draw_boxes
from harvest_models.runtime.detections import Detections
from harvest_models.runtime.detector import Detector, open_detector
from harvest_models.runtime.segmenter import shrink
from harvest_models.runtime.tasks import WEEDS

FEATURE_LEVELS = 12


@dataclass(frozen=True, slots=True)
class Plants:
    boxes: list[dict[str, Any]]
    maize: int = 0
    grass_weed: int = 0
    broadleaf_weed: int = 0
    reason: str | None = None


class WeedGauge(Instrument[Plants]):
    task = WEEDS
    columns = (*WEEDS.classes, "boxes")

    def __init__(self, model: Path | str | None, provider: str, min_score: float | None = None) -> None:
        with as_input_error():
            self.finder = open_detector(model, provider)
        self.model = self.finder if isinstance(self.finder, Detector) else None
        self.min_score = self.finder.min_score if min_score is None else min_score

    def look(self, image: np.ndarray) -> Look:
        found = self.finder.detect(image, self.min_score)
        return Look(found, lambda: draw_boxes(image, found.xyxy, self._names(found), found.stems))

    def camera(self) -> Callable[[np.ndarray, Detections], Plants]:
        return self._read

    def _read(self, image: np.ndarray, found: Detections) -> Plants:
        # Plants that were found vouch for a photo. It is the empty one that must not pass for clean ground.
        if (not len(found) or _featureless(image)) and (fault := ground_fault(image)):
            return Plants([], reason=fault)
        names = self._names(found)
        places = (each.astype(float).round(1).tolist() for each in (found.xyxy, found.stems))
        boxes = [
            {"label": name, "score": round(float(score), 3), "xyxy": xyxy, "stem": stem}
            for name, score, xyxy, stem in zip(names, found.scores, *places, strict=True)
        ]
        maize, grass, broadleaf = map(names.count, WEEDS.classes)
        return Plants(boxes, maize, grass, broadleaf)

    def _names(self, found: Detections) -> list[str]:
        return [self.finder.classes[label] for label in found.labels]


def _featureless(image: np.ndarray) -> bool:
    """Like a capped lens's photo, in which a network may still imagine plants."""
    return bool(np.ptp(shrink(image, (64, 64)), axis=(0, 1)).max() < FEATURE_LEVELS)
