"""Between the grain and the pixels: motion, dust and glare on the window, the lens, and the sensor."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from harvest_sim.imaging import optics
from harvest_sim.imaging.exposure import Exposure
from harvest_sim.imaging.grain.raster import HEIGHT, WIDTH

GLARE = 26  # brightness of the LED's reflection in the window (assumed)

_window = lru_cache(maxsize=1)(optics.window)


def photograph(image: np.ndarray, exposure: Exposure, rng: np.random.Generator) -> np.ndarray:
    """May overwrite `image`. `rng` is for the sensor's noise."""
    if exposure.motion_px >= 1.5:
        image = cv2.blur(image, (1, min(round(exposure.motion_px), HEIGHT)))
    image = optics.defocus(cv2.GaussianBlur(image, (3, 3), 0), exposure.defocus_px)
    optics.sense(image, _window(exposure.seed, exposure.dust, GLARE, (WIDTH, HEIGHT)), exposure.light, rng)
    return image
