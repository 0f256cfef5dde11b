"""Which particle each pixel shows, as runs of pixels along the rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numba.cpython.unsafe import numbers

from harvest_sim.imaging.grain.kinds import CLASS_OF, CLASSES
from harvest_sim.imaging.grain.sample import VIEW_MM, Sample
from harvest_sim.imaging.grain.shapes import Shapes

WIDTH, HEIGHT = 1280, 1024
PX_PER_MM = WIDTH / VIEW_MM[0]
_CROSSINGS = 8  # of an outline by one row; a torn husk may have more than two
_trailing_zeros: Any = numbers.trailing_zeros  # its declared signature is the compiler's, not the caller's


@dataclass(frozen=True)
class View:
    """A sample as the camera sees it. The lens is taken as orthographic: the bed is shallow."""

    sample: Sample
    shape: np.ndarray
    centre_px: np.ndarray
    axes_px: np.ndarray
    """Particle, (u, v), (x, y): from its centre to its end and to its side."""
    runs: np.ndarray
    """Rows of (particle, y, first x, last x + 1). No two overlap."""

    def class_px(self) -> np.ndarray:
        lengths = self.runs[:, 3] - self.runs[:, 2]
        return np.bincount(CLASS_OF[self.sample.kind][self.runs[:, 0]], lengths, len(CLASSES))

    def mask(self) -> np.ndarray:
        return self.painted(CLASS_OF[self.sample.kind])

    def painted(self, values: np.ndarray) -> np.ndarray:
        """An image of one byte a particle, with 0 where none is seen."""
        image = np.zeros((HEIGHT, WIDTH), np.uint8)
        _paint(image, self.runs, values)
        return image


def look_at(sample: Sample, shapes: Shapes) -> View:
    length, width, thickness = sample.size_mm.T
    flat = np.hypot(sample.long[:, 0], sample.long[:, 1]).clip(1e-6, 1)
    along = sample.long[:, :2] / flat[:, None]
    side = along[:, ::-1] * (-1, 1)
    open_share = np.square((sample.wide[:, :2] * side).sum(1)).clip(0, 1)
    # The extents of an ellipsoid's shadow.
    seen_length = np.sqrt(np.square(length * flat) + np.square(thickness) * (1 - flat * flat))
    seen_width = np.sqrt(np.square(width) * open_share + np.square(thickness) * (1 - open_share))
    seen_width *= np.where(sample.identity[:, 1] < 0.5, -1, 1)
    axes_px = np.stack([along * seen_length[:, None], side * seen_width[:, None]], 1) * (PX_PER_MM / 2)
    choices = np.diff(shapes.first)[sample.kind]
    shape = shapes.first[sample.kind] + (sample.identity[:, 0] * choices).astype(np.intp)
    centre_px = sample.at_mm[:, :2] * PX_PER_MM
    return View(sample, shape, centre_px, axes_px, _visible_runs(shapes.outlines, shape, centre_px, axes_px))


@njit(cache=True)
def _paint(mask: np.ndarray, runs: np.ndarray, value: np.ndarray) -> None:
    for run in range(len(runs)):
        mask[runs[run, 1], runs[run, 2] : runs[run, 3]] = value[runs[run, 0]]


@njit(cache=True)
def _visible_runs(
    outlines: np.ndarray, shape: np.ndarray, centre: np.ndarray, axes: np.ndarray
) -> np.ndarray:
    """Fills outlines from the nearest particle back, with one bit a pixel for what is still uncovered."""
    ones = ~np.uint64(0)
    free = np.full((HEIGHT, WIDTH // 64), ones)
    runs = np.empty((HEIGHT * WIDTH, 4), np.int16)  # a run a pixel at worst; untouched pages cost nothing
    found = 0
    crossings, counts = np.empty((HEIGHT, _CROSSINGS), np.int16), np.zeros(HEIGHT, np.uint8)
    for particle in range(len(shape)):
        top, bottom = _cross(outlines[shape[particle]], centre[particle], axes[particle], crossings, counts)
        for y in range(top, bottom):
            for pair in range(0, counts[y] - 1, 2):
                left, right = int(crossings[y, pair]), int(crossings[y, pair + 1])
                end = -1
                for word in range(left >> 6, (right + 63) >> 6):
                    origin = word << 6
                    bits = free[y, word] & (ones << np.uint64(max(left - origin, 0)))
                    bits &= ones >> np.uint64(max(origin + 64 - right, 0))
                    free[y, word] ^= bits
                    while bits:
                        carried = bits + (bits & (~bits + np.uint64(1)))
                        start = origin + _trailing_zeros(np.int64(bits))
                        if start != end:
                            runs[found, 0], runs[found, 1], runs[found, 2] = particle, y, start
                            found += 1
                        end = origin + _trailing_zeros(np.int64(carried))
                        runs[found - 1, 3] = end
                        bits &= carried
            counts[y] = 0
    return runs[:found].copy()


@njit(cache=True)
def _cross(
    outline: np.ndarray, centre: np.ndarray, axes: np.ndarray, crossings: np.ndarray, counts: np.ndarray
) -> tuple[int, int]:
    """Notes in order where the outline crosses each row, and returns the rows that it spans."""
    top, bottom = HEIGHT, 0
    reach = abs(axes[0, 0]) + abs(axes[1, 0])
    if centre[0] + reach < 0 or centre[0] - reach > WIDTH:
        return top, bottom
    x1 = y1 = 0.0
    for corner in range(-1, len(outline)):
        x0, y0 = x1, y1
        x1 = centre[0] + outline[corner, 0] * axes[0, 0] + outline[corner, 1] * axes[1, 0]
        y1 = centre[1] + outline[corner, 0] * axes[0, 1] + outline[corner, 1] * axes[1, 1]
        first, last = max(int(np.ceil(min(y0, y1))), 0), min(int(np.ceil(max(y0, y1))), HEIGHT)
        if corner < 0 or first >= last:
            continue
        top, bottom = min(top, first), max(bottom, last)
        slope = (x1 - x0) / (y1 - y0)
        for y in range(first, last):
            x = min(max(int(x0 + (y - y0) * slope + 1), 0), WIDTH)
            slot = np.int64(counts[y])
            if slot < _CROSSINGS:
                counts[y] += 1
                while slot and crossings[y, slot - 1] > x:
                    crossings[y, slot] = crossings[y, slot - 1]
                    slot -= 1
                crossings[y, slot] = x
    return top, bottom
