"""Whether a photo is fit to measure, judged from its pixels alone."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from harvest_models.runtime.segmenter import shrink

# Each limit is set near where the shipped model's reading of rendered frames goes wrong by a tenth.
BLACK = 8
DARK = 40
CLIPPED_SHARE = 0.15
HAZE = 0.1
DUSTY = 80
SOFT = 0.33
SMEAR_DOWN = 0.62
SMEAR_ACROSS = 0.45  # lower, since chaff settles level and its ribs look like a sideways smear
SAME_PICTURE = 0.9

_SIZE = (320, 256)
_TILES = (10, 8)


@dataclass(frozen=True)
class Appearance:
    highlight: float
    """The grey level that 5 % of the photo exceeds."""
    clipped: float
    """Share of the photo that is burnt out."""
    contrast: float
    """Spread of brightness over its mean, in the upper-quartile tile. Dust and a bare wall both lower it."""
    sharpness: tuple[float, float]
    """Fine detail over coarse, across and down."""
    pattern: np.ndarray
    """The particles' arrangement without the lighting, at unit length."""

    @classmethod
    def of(cls, image: np.ndarray) -> Appearance:
        grey = cv2.cvtColor(shrink(image, _SIZE), cv2.COLOR_BGR2GRAY)
        below = np.cumsum(cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()) / grey.size
        fine = grey.astype(np.float32)
        coarse = shrink(fine, (_SIZE[0] // 4, _SIZE[1] // 4))
        mean = shrink(coarse, _TILES)
        spread = np.sqrt(np.maximum(shrink(coarse * coarse, _TILES) - mean * mean, 0))
        pattern = (coarse - cv2.blur(coarse, (9, 9))).ravel()
        scale = float(pattern.std()) + 1e-6
        return cls(
            highlight=float(np.searchsorted(below, 0.95)),
            clipped=float(1 - below[244]),
            contrast=float(np.quantile(spread / (mean + 1), 0.75)),
            sharpness=(_detail(fine) / scale, _detail(fine.T) / scale),
            pattern=pattern / (np.linalg.norm(pattern) + 1e-6),
        )

    @property
    def fault(self) -> str | None:
        if self.highlight < BLACK:
            return "dark"
        if self.clipped > CLIPPED_SHARE:
            return "glare"
        if self.highlight < DUSTY and self.contrast < HAZE:
            return "empty"
        if self.highlight < DARK:
            return "dark"
        # Blur in one direction is motion. Blur in all is a smeared window or lens.
        across, down = self.sharpness
        if down < SMEAR_DOWN * across or across < SMEAR_ACROSS * down:
            return "moving"
        return "dirty" if self.contrast < HAZE or max(self.sharpness) < SOFT else None

    def repeats(self, other: Appearance) -> bool:
        """True of a stuck camera, and of a jammed gate, whose photos differ only in their noise."""
        return float(self.pattern @ other.pattern) > SAME_PICTURE


def _detail(grey: np.ndarray) -> float:
    """Curvature along the rows, at a spacing wide enough to stand above the sensor's noise."""
    rows = np.ascontiguousarray(grey[::4])
    return float(np.square(rows[:, 4:] - 2 * rows[:, 2:-2] + rows[:, :-4]).mean()) ** 0.5
