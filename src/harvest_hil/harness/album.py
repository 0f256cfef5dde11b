"""Chooses the few photos of a run that its report shows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from harvest_hil.stack.record import Awaited, Result


class Photo(NamedTuple):
    title: str
    rank: float
    image: np.ndarray
    result: Result


class Album(Awaited):
    """Under each title it keeps the photo of the highest rank, and the first of those that tie."""

    def __init__(self) -> None:
        super().__init__()
        self.kept: dict[str, Photo] = {}

    def offer(self, result: Result, ranks: Mapping[str, float]) -> None:
        """`ranks` has each title that the result's photo may have."""
        if (image := self.image_of(result)) is not None:
            for title, rank in ranks.items():
                if title not in self.kept or rank > self.kept[title].rank:
                    self.kept[title] = Photo(title, rank, image, result)

    def photos(self) -> list[Photo]:
        """In order of time. One that has several titles comes once, with the last."""
        once = {photo.result.frame_number: photo for photo in self.kept.values()}
        return [once[number] for number in sorted(once)]
