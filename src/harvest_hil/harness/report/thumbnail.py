"""A photo, small enough to go inside a page."""

from __future__ import annotations

import cv2
import numpy as np

WIDTH_PX = 480


def thumbnail(image: np.ndarray) -> bytes:
    height_px = max(1, round(WIDTH_PX * image.shape[0] / image.shape[1]))
    small = cv2.resize(image, (WIDTH_PX, height_px), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 72])[1].tobytes()
