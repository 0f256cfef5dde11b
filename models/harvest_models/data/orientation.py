"""Turns labels as a photo's EXIF orientation (1 to 8) turns its pixels."""

from __future__ import annotations

import numpy as np

# Each orientation is a transposition or none, and then these flips.
_TRANSPOSED = {5, 6, 7, 8}
_FLIPPED_X = {2, 3, 6, 7}
_FLIPPED_Y = {3, 4, 7, 8}


def upright_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if orientation in _TRANSPOSED else size


def upright_pixels(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation in _TRANSPOSED:
        pixels = pixels.swapaxes(0, 1)
    steps = [-1 if orientation in flipped else 1 for flipped in (_FLIPPED_Y, _FLIPPED_X)]
    return np.ascontiguousarray(pixels[:: steps[0], :: steps[1]])


def upright_boxes(xyxy: np.ndarray, size: tuple[int, int], orientation: int) -> np.ndarray:
    """`size` is the width and height before the turn."""
    xyxy = xyxy[:, [1, 0, 3, 2]] if orientation in _TRANSPOSED else xyxy.copy()
    for axis, flipped in enumerate((_FLIPPED_X, _FLIPPED_Y)):
        if orientation in flipped:
            xyxy[:, [axis, axis + 2]] = upright_size(size, orientation)[axis] - xyxy[:, [axis + 2, axis]]
    return xyxy
