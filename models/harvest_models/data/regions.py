"""Which pixels a shape covers: those whose centre is inside it. The first pixel spans 0 to 1."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

Box = tuple[float, float, float, float]
Patch = tuple[tuple[slice, slice], np.ndarray]
"""A window of the image, and which of its pixels are covered."""

_FARTHEST_PX = 1e7


class Region(Protocol):
    def patch(self, width: int, height: int) -> Patch: ...


def as_points(values: object) -> np.ndarray:
    """(n, 2), from pairs or from a flat list."""
    try:
        points = np.asarray(values, np.float64).reshape(-1, 2)
    except (TypeError, ValueError):
        raise ValueError(f"points must be pairs of numbers, not {str(values)[:40]}") from None
    if not (np.abs(points) < _FARTHEST_PX).all():
        raise ValueError(f"a point is not a place in a photo: {str(values)[:40]}")
    return points


def bounds(points: np.ndarray) -> Box:
    (left, top), (right, bottom) = points.min(0).tolist(), points.max(0).tolist()
    return left, top, right, bottom


def corners(box: Box, turn_deg: float = 0) -> np.ndarray:
    """Of the box, turned clockwise about its centre."""
    left, top, right, bottom = box
    points = np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float64)
    if not turn_deg:
        return points
    centre, cos, sin = points.mean(0), np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
    return as_points((points - centre) @ [[cos, sin], [-sin, cos]] + centre)


@dataclass(frozen=True, eq=False)
class Polygon:
    """Filled by the even-odd rule: an outline that runs in along a slit and round a hole leaves the hole."""

    points: np.ndarray

    def patch(self, width: int, height: int) -> Patch:
        # OpenCV and Pillow also fill the outline, which makes a straw 4 px wide a quarter wider.
        x, y = (self.points - 0.5).T
        next_x, next_y = np.append(x[1:], x[0]), np.append(y[1:], y[0])
        first, last = np.ceil(np.sort([y, next_y], 0)).clip(0, height).astype(np.intp)
        spans = last - first
        edge = np.repeat(np.arange(len(x)), spans)
        if not len(edge):
            return np.s_[:0, :0], np.zeros((0, 0), bool)
        rows = np.arange(len(edge)) + (last - spans.cumsum())[edge]
        crossings = x[edge] + (rows - y[edge]) * (next_x - x)[edge] / (next_y - y)[edge]
        columns = np.ceil(crossings).clip(0, width).astype(np.intp)
        top, bottom, left, right = rows.min(), rows.max() + 1, columns.min(), columns.max()
        # Each row is crossed an even number of times, so inside and outside alternate through the window.
        flips = np.sort((rows - top) * (right - left) + columns - left)
        lengths = np.diff(flips, prepend=0, append=(bottom - top) * (right - left))
        return np.s_[top:bottom, left:right], _alternate(lengths).reshape(bottom - top, right - left)


@dataclass(frozen=True, eq=False)
class Runs:
    """Lengths of runs down the columns of a bitmap, outside and inside by turns, as COCO counts them."""

    lengths: np.ndarray
    height: int
    left: int = 0
    top: int = 0

    @classmethod
    def of(cls, lengths: np.ndarray, height: int) -> Runs:
        """Without the empty columns at either side, which would take most of the time to paint."""
        lengths = lengths.copy() if len(lengths) % 2 else np.append(lengths, 0)
        left, lengths[0] = divmod(int(lengths[0]), height)
        lengths[-1] %= height
        return cls(lengths.astype(np.int32), height, left)

    @classmethod
    def of_bitmap(cls, bitmap: np.ndarray, left: int, top: int) -> Runs:
        flips = np.flatnonzero(np.diff(bitmap.T.ravel(), prepend=False))
        return cls(np.diff(flips, prepend=0, append=bitmap.size).astype(np.int32), len(bitmap), left, top)

    def _bitmap(self) -> np.ndarray:
        return _alternate(self.lengths).reshape(-1, self.height).T

    def box(self) -> Box | None:
        bitmap = self._bitmap()
        x, y = np.flatnonzero(bitmap.any(0)) + self.left, np.flatnonzero(bitmap.any(1)) + self.top
        return (float(x[0]), float(y[0]), float(x[-1] + 1), float(y[-1] + 1)) if len(x) else None

    def patch(self, width: int, height: int) -> Patch:
        left, top = max(self.left, 0), max(self.top, 0)
        seen = self._bitmap()[top - self.top :, left - self.left :][
            : max(height - top, 0), : max(width - left, 0)
        ]
        return np.s_[top : top + seen.shape[0], left : left + seen.shape[1]], seen


def _alternate(lengths: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
