"""The photos that a weeding report shows, each above the detector's boxes."""

from __future__ import annotations

import numpy as np

from harvest_hil.harness.album import Album
from harvest_hil.harness.kind import Picture
from harvest_hil.harness.report.thumbnail import thumbnail
from harvest_hil.stack.perception.overlay import draw_boxes
from harvest_hil.stack.record import Result
from harvest_hil.stack.weeding.sighting import Sighting
from harvest_models.runtime.tasks import WEEDS


class Gallery(Album):
    def consider(self, result: Result) -> None:
        if result.value.reason:
            self.offer(result, {"The first that was rejected": 0})
        elif self.image_of(result) is not None:
            scores = result.value.found.scores
            doubt = float((1 - scores).sum())
            self.offer(
                result, {"The first photo": 0, "The most plants": len(scores), "The most doubt": doubt}
            )

    def pictures(self) -> list[Picture]:
        return [
            Picture(
                f"{title}, at {result.frame_t_s:.1f} s: {result.value.reason or census(result.value)}",
                (thumbnail(image), thumbnail(boxed(image, result.value))),
            )
            for title, _, image, result in self.photos()
        ]


def boxed(image: np.ndarray, seen: Sighting) -> np.ndarray:
    found = seen.found
    return draw_boxes(image, found.xyxy, [WEEDS.classes[label] for label in found.labels], found.stems)


def census(seen: Sighting) -> str:
    return "{} maize, {} grass, {} broadleaf".format(*np.bincount(seen.found.labels, minlength=3))
