"""What one photo says about the row, and the perceiver that reads it."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from harvest_hil.stack.perception.cover import GroundCheck
from harvest_models.runtime.detections import Detections
from harvest_models.runtime.tasks import WEEDS

if TYPE_CHECKING:
    from harvest_models.runtime.detections import Finder

MAIZE, GRASS, BROADLEAF = map(WEEDS.classes.index, ("maize", "grass_weed", "broadleaf_weed"))
CELL_M = 0.01
LEAST_SCORE = 0.1
"""Well below a detector's own limit: a doubtful plant may be borne out by later photos."""
GREEN = (0.045, 0.11)
"""The lowest and highest limit on (2G - R - B) / (R + G + B), once the soil has been balanced to grey."""
SPREADS = 5.5
"""The limit is this many spreads of the ground's colour above it, so fine blades show on plain soil."""
DIM = 100
"""Added to the divisor, so that noise in black shadow is not green."""
GREEN_SHARE = 0.08
"""Of a cell's pixels. A blade of grass is narrower than a cell."""

Plant = tuple[float, float, float, float, float, float, float, int]
"""Its box and its stem in pixels, its score and its label."""


@dataclass(frozen=True, slots=True)
class Sighting:
    plants: tuple[Plant, ...] = ()
    shape: tuple[int, int] = (0, 0)
    packed: str = ""
    """A bit for each cell that is green, as text, so that a recording holds what the program was given."""
    reason: str | None = None
    """Why the photo was rejected: dark, glare, blank, blurred or frozen."""

    @classmethod
    def of(cls, found: Detections, green: np.ndarray) -> Sighting:
        found = found[found.labels < len(WEEDS.classes)]
        rows = np.column_stack([found.xyxy, found.stems, found.scores]).astype(float).round(3).tolist()
        plants = tuple((*row, label) for row, label in zip(rows, found.labels.tolist(), strict=True))
        return cls(plants, green.shape, base64.b64encode(np.packbits(green).tobytes()).decode())

    @property
    def found(self) -> Detections:
        table = np.reshape(self.plants, (-1, 8)).astype(np.float32)
        return Detections(table[:, :4], table[:, 6], table[:, 7].astype(int), table[:, 4:6])

    @property
    def green(self) -> np.ndarray:
        bits = np.frombuffer(base64.b64decode(self.packed), np.uint8)
        return np.unpackbits(bits, count=self.shape[0] * self.shape[1]).reshape(self.shape)


def green_cells(image: np.ndarray, cells: tuple[int, int]) -> np.ndarray:
    """`cells` is the columns and rows. Boxes say which plant is where, and this where its leaves end."""
    sample = image[::16, ::16].reshape(-1, 3).astype(float)
    soil = 1 + sample[np.argsort(sample[:, 1] / (sample.sum(axis=1) + DIM))[: len(sample) // 2]].mean(axis=0)
    balance, weights = soil.mean() / soil, np.array([-1, 2, -1])
    low, middle = np.percentile(sample @ (balance * weights) / (sample @ balance + DIM), (10, 50))
    limit = np.clip(middle + SPREADS * (middle - low), *GREEN)
    excess = np.array([[*(balance * (weights - limit)), -limit * DIM]])
    green = cv2.compare(cv2.transform(image, excess), 0, cv2.CMP_GT)  # type: ignore[call-overload]
    return cv2.resize(green, cells, interpolation=cv2.INTER_AREA) > 255 * GREEN_SHARE


class RowPerceiver:
    def __init__(self, finder: Finder, cells: tuple[int, int]) -> None:
        self._finder, self._cells = finder, cells
        self._check = GroundCheck()

    def __call__(self, image: np.ndarray) -> Sighting:
        if fault := self._check(image):
            return Sighting(reason=fault)
        return Sighting.of(self._finder.detect(image, LEAST_SCORE), green_cells(image, self._cells))
