"""Shows a mask on its photo."""

from __future__ import annotations

import cv2
import numpy as np

_TINTS_BGR = {0: (200, 90, 0), 2: (200, 0, 255)}  # background and impurity; grain is left as it is


def overlay(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A new BGR image with impurity in magenta and background in blue, each outlined."""
    shown = image.copy()
    for label, colour in _TINTS_BGR.items():
        region = (mask == label).view(np.uint8)
        tint = np.c_[0.65 * np.eye(3), 0.35 * np.array(colour)]
        cv2.copyTo(cv2.transform(image, tint), region, shown)
        outlines = cv2.findContours(region, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(shown, outlines, -1, colour, max(round(max(mask.shape) / 640), 1))
    return shown
