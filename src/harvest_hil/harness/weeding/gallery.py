"""The photos that a weeding report shows, each above the detector's boxes."""

from __future__ import annotations

import numpy as np

from harvest_hil.harness.kind import Picture
from harvest_hil.harness.report.thumbnail import thumbnail
from harvest_hil.stack.drivers.protocols import Frame
from harvest_hil.stack.perception.overlay import draw_boxes
from harvest_hil.stack.record import Result
from harvest_hil.stack.weeding.sighting import Sighting
from harvest_models.runtime.tasks import WEEDS


class Gallery:
    def __init__(self) -> None:
        self._frame: Frame | None = None
        self._kept: dict[str, tuple[float, Result, np.ndarray]] = {}

    def hold(self, frame: Frame) -> None:
        self._frame = frame

    def consider(self, result: Result) -> None:
        if self._frame is None or not isinstance(self._frame.image, np.ndarray):
            return
        scores = result.value.found.scores
        ranks = {"The first that was rejected": -result.frame_t_s}
        if not result.value.reason:
            ranks = {
                "The first photo": -result.frame_t_s,
                "The most plants": len(scores),
                "The most doubt": float((1 - scores).sum()),
            }
        for title, rank in ranks.items():
            if title not in self._kept or rank > self._kept[title][0]:
                self._kept[title] = rank, result, self._frame.image

    def pictures(self) -> list[Picture]:
        return [
            Picture(
                f"{title}, at {result.frame_t_s:.1f} s: {result.value.reason or census(result.value)}",
                (thumbnail(image), thumbnail(boxed(image, result.value))),
            )
            for title, (_, result, image) in self._kept.items()
        ]


def boxed(image: np.ndarray, seen: Sighting) -> np.ndarray:
    found = seen.found
    return draw_boxes(image, found.xyxy, [WEEDS.classes[label] for label in found.labels], found.stems)


def census(seen: Sighting) -> str:
    return "{} maize, {} grass, {} broadleaf".format(*np.bincount(seen.found.labels, minlength=3))
