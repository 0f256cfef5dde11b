"""Runs a detection model on a photo of any size and shape."""

from __future__ import annotations

import re
from itertools import product
from math import ceil, sqrt
from pathlib import Path

import cv2
import numpy as np

from harvest_models.runtime.box_network import BoxNetwork
from harvest_models.runtime.detections import (
    Detections,
    Finder,
    box_areas,
    centres,
    distinct,
    longer_sides,
    whole_plants,
)
from harvest_models.runtime.excess_green import ExcessGreen
from harvest_models.runtime.segmenter import shrink
from harvest_models.runtime.tasks import WEEDS
from harvest_models.runtime.tiling import ALIGN_PX

EXCESS_GREEN = "excess-green"
IGNORED = "ignore"
"""A model's class of this name is never given."""
TILE_PX = 1664
"""The most that a graph of free size is given at once."""
LEAST_SHARE = 0.6
"""Of the model's size: what a long photo's shorter side keeps, and what a tiny photo is enlarged to."""
SMALL_PX, CLOSER_LOOKS = 24, 2
"""Where most plants are smaller than this, a photo with pixels to spare gets a look at twice the scale."""
_PADDING = (114, 114, 114)  # the grey that YOLO models are trained with


def open_detector(model: Path | str | None, provider: str = "cpu", threads: int = 1) -> Finder:
    """Whatever `--model` names: a file, its description, the baseline, or None for the shipped model."""
    if str(model) == EXCESS_GREEN:
        return ExcessGreen()
    return Detector(Path(model) if model else None, provider, threads)


class Detector:
    def __init__(self, path: Path | None = None, provider: str = "cpu", threads: int = 1) -> None:
        self.path = Path(path or WEEDS.model)
        self._network = BoxNetwork(self.path, provider, threads)
        self.spec, self.input_size = self._network.spec, self._network.size
        names = [_ours(name) for name in self.spec.classes]
        self.known = frozenset(names) - {IGNORED}
        self.classes = tuple(dict.fromkeys([*WEEDS.classes, *(name for name in names if name != IGNORED)]))
        self.trained_on, self.min_score = frozenset(self.spec.trained_on), self.spec.min_score
        self._ids = np.array([-1 if name == IGNORED else self.classes.index(name) for name in names])
        # Our compact network proposes one plant at a place, whichever class it leans to.
        self._one_plant = self.spec.boxes == "stems"

    def detect(self, image: np.ndarray, min_score: float | None = None) -> Detections:
        wanted = self.min_score if min_score is None else min_score
        floor = max(min(wanted, self.min_score) / (2 if self._one_plant else 1), 1e-3)
        scale = self._first_scale(image.shape[1], image.shape[0])
        found = self._look(image, scale, floor)
        for _ in range(CLOSER_LOOKS if self.spec.fit == "tile" else 0):
            sides = scale * longer_sides(found.xyxy[found.scores >= self.min_score])
            if scale > 1 / sqrt(2) or (len(sides) and np.median(sides) >= SMALL_PX):
                break
            closer = self._look(image, min(2 * scale, 1), floor)
            # Each look is trusted for the plants that suit it, and both for those in between.
            large = found[scale * longer_sides(found.xyxy) >= SMALL_PX]
            small = closer[scale * longer_sides(closer.xyxy) < 2 * SMALL_PX]
            found, scale = self._distinct(Detections.joined([large, small])), min(2 * scale, 1)
        return found[found.scores >= wanted]

    def _first_scale(self, width: int, height: int) -> float:
        across, down = self.input_size
        strip = LEAST_SHARE * min(across, down) / min(width, height)
        if self.spec.fit == "tile":
            return usual_scale(width, height, sqrt(across * down))
        # Beyond the shape of a wide-screen video, fitting it whole would leave too little of each plant.
        return max(min(across / width, down / height), min(strip / 2, 1))

    def _look(self, image: np.ndarray, scale: float, floor: float) -> Detections:
        size = np.array(image.shape[1::-1])
        # A slight stretch spares our networks a border, which they have not been trained on.
        step = ALIGN_PX if self.spec.fit == "tile" and not self._network.fixed else 1
        width, height = (step * np.maximum(np.round(size * scale / step), 1)).astype(int).tolist()
        small = image if (width, height) == tuple(size) else shrink(image, (width, height))
        most = self.input_size if self._network.fixed else (TILE_PX, TILE_PX)
        parts = []
        for across, down in product(_spans(width, most[0]), _spans(height, most[1])):
            start, end, low, high = np.array([across, down]).T
            found = self._tile(small[down[0] : down[1], across[0] : across[1]], floor).moved(1, start)
            np.clip(found.xyxy, [*start, *start], [*end, *end], out=found.xyxy)
            middle = centres(found.xyxy)
            own = ((middle >= low) & (middle < high)).all(1) & (box_areas(found.xyxy) > 0)
            found = self._distinct(found[own], vote=self._one_plant)
            parts.append(whole_plants(found, self.min_score) if self._one_plant else found)
        whole = parts[0] if len(parts) == 1 else self._distinct(Detections.joined(parts))
        return whole.moved(size / (width, height))

    def _tile(self, tile: np.ndarray, floor: float) -> Detections:
        size = np.array(tile.shape[1::-1])
        spare = self.input_size - size if self._network.fixed else -size % ALIGN_PX
        (left, top), (right, bottom) = (spare // 2).tolist(), (spare - spare // 2).tolist()
        if spare.any():
            tile = cv2.copyMakeBorder(tile, top, bottom, left, right, cv2.BORDER_CONSTANT, value=_PADDING)
        found = self._network(tile, floor).moved(1, -(spare // 2))
        labels = self._ids[found.labels]
        return Detections(found.xyxy, found.scores, labels, found.stems)[labels >= 0]

    def _distinct(self, found: Detections, vote: bool = False) -> Detections:
        return distinct(found, self.spec.max_overlap, not self._one_plant, vote)


def usual_scale(width: int, height: int, side_px: float) -> float:
    """What gives a photo the area of a square of this side. Only a tiny photo is enlarged."""
    even, least = side_px / sqrt(width * height), LEAST_SHARE * side_px / min(width, height)
    return max(min(max(even, least), 1), LEAST_SHARE * even)


def _spans(length: int, tile: int) -> list[tuple[int, int, int, int]]:
    """Each tile's start and end, and those of the part whose plants are its own."""
    if length <= tile:
        return [(0, length, 0, length)]
    stride = tile - min(tile // 2, TILE_PX // 4)
    starts = np.linspace(0, length - tile, ceil((length - tile) / stride) + 1).round().astype(int)
    # The own parts overlap a little, since two tiles never quite agree on where a plant's middle is.
    borders, slack = (starts[1:] + starts[:-1] + tile) // 2, ALIGN_PX // 2
    return list(zip(starts, starts + tile, [0, *borders - slack], [*borders + slack, length], strict=True))


def _ours(name: str) -> str:
    plain = re.sub(r"[\s_-]+", "_", name.strip().casefold())
    return plain if plain in (*WEEDS.classes, IGNORED) else name
