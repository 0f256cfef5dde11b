"""How far the ground moved between two photos. It measures the wheel's slip, and checks wheel and camera."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

SIDEWAYS = 4
LEAST_ROWS = 20
LEAST_GREEN = 40
"""All three in cells. With less to go by, two photos neither agree nor disagree."""
ALIKE = 0.6
"""The least correlation of two photos of the same ground."""


class Shift(NamedTuple):
    """In cells: how far the camera went towards the top of its photo, and towards the right."""

    ahead: float
    right: float
    likeness: float

    @property
    def found(self) -> bool:
        return self.likeness >= ALIKE


def register(before: np.ndarray, after: np.ndarray, expected: float, within: float) -> Shift | None:
    """The best fit of two maps of green, `within` so many cells of the `expected` move ahead."""
    least, most = max(0, round(expected - within) - 1), round(expected + within) + 1
    rows = len(before) - most
    if rows < LEAST_ROWS or before[:rows, SIDEWAYS:-SIDEWAYS].sum() < LEAST_GREEN:
        return None
    patch = _pattern(before)[:rows, SIDEWAYS:-SIDEWAYS]
    fits = cv2.matchTemplate(_pattern(after)[least:], patch, cv2.TM_CCOEFF_NORMED)
    row, column = map(int, np.unravel_index(fits.argmax(), fits.shape))
    # At an end of the range, the true peak lies beyond it.
    likeness = float(fits[row, column]) if 0 < row < len(fits) - 1 else 0.0
    return Shift(least + _peak(fits[:, column], row), SIDEWAYS - _peak(fits[row], column), likeness)


def _pattern(green: np.ndarray) -> np.ndarray:
    """Without the row itself, which looks the same at any shift."""
    soft = cv2.GaussianBlur(green.astype(np.float32), (5, 5), 1)
    return soft - cv2.blur(soft, (15, 15))


def _peak(values: np.ndarray, at: int) -> float:
    if not 0 < at < len(values) - 1:
        return at
    low, top, high = values[at - 1 : at + 2].tolist()
    return at + 0.5 * (high - low) / max(2 * top - low - high, 1e-9)
