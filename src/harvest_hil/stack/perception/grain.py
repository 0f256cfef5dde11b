"""From one photo of the sample slot to its measurement."""

from __future__ import annotations

import numpy as np

from harvest_hil.stack.perception.frame_check import Appearance
from harvest_hil.stack.perception.measurement import Measurement
from harvest_models.runtime.segmenter import Segmenter

EMPTY_SHARE = 0.35
"""A slot with more bare wall than this has not filled, and what is in it need not be a fair sample."""


class GrainPerceiver:
    """Serves one camera: it remembers the last good frame, to tell when the picture has stopped changing."""

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter = segmenter
        self._classes = [segmenter.classes.index("grain"), segmenter.classes.index("impurity")]
        self._last: Appearance | None = None

    def __call__(self, image: np.ndarray) -> Measurement:
        seen = Appearance.of(image)
        if fault := seen.fault:
            return Measurement(reason=fault)
        counts = self._segmenter.class_px(image)
        grain_px, impurity_px = counts[self._classes].tolist()
        if grain_px + impurity_px < (1 - EMPTY_SHARE) * counts.sum():
            return Measurement(reason="empty")
        last, self._last = self._last, seen
        if last and seen.repeats(last):
            return Measurement(reason="frozen")
        return Measurement(grain_px, impurity_px, self._segmenter.pixel_weight)
