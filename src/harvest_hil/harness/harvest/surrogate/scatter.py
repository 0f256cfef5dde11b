"""Fits a network's reading of cover, and its noise. Both grow with the cover, so clean frames weigh more."""

from __future__ import annotations

import numpy as np
from scipy.optimize import nnls


def fit_mean(cover: np.ndarray, columns: np.ndarray, seen: np.ndarray) -> np.ndarray:
    weight = _weight(cover)
    return np.linalg.lstsq(columns * weight[:, None], seen * weight, rcond=None)[0]


def fit_variance(cover: np.ndarray, residuals: np.ndarray) -> list[float]:
    """With no cover, and for each unit of it."""
    weight, line = _weight(cover), np.array([cover**0, cover]).T
    return nnls(line * weight[:, None] ** 2, residuals**2 * weight**2)[0].tolist()


def _weight(cover: np.ndarray) -> np.ndarray:
    return (cover + 0.03) ** -0.5
