"""Smooth random fields, from which surfaces and dirt are made."""

from __future__ import annotations

import cv2
import numpy as np


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], rows: int, columns: int) -> np.ndarray:
    """A field of about unit spread with `rows` by `columns` independent features."""
    coarse = rng.standard_normal((rows, columns), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
