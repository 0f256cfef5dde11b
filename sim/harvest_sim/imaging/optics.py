"""What any of our cameras does to a picture: defocus, dust on the window, and the sensor's noise."""

from __future__ import annotations

from functools import cache, lru_cache

import cv2
import numpy as np
from numba import njit

from harvest_sim.imaging.noise import smooth_noise

DUST_BGR = (128, 148, 164)  # assumed
_SHARP_PX = 3.0  # wider blurs are done on a smaller image, at the same cost whatever their width
_WINDOW = (256, 320)
_NOISE_STARTS = 1 << 20
_NOISE_RUN = 1024 * 1280 * 3


def defocus(image: np.ndarray, sigma_px: float) -> np.ndarray:
    if sigma_px <= 0:
        return image
    if sigma_px <= _SHARP_PX:
        return cv2.GaussianBlur(image, (0, 0), sigma_px)
    height, width = image.shape[:2]
    shrink = min(int(sigma_px / _SHARP_PX) + 1, 64, height, width)
    small = cv2.resize(image, (width // shrink, height // shrink), interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), min(sigma_px, width) / shrink), (width, height))


def window(seed: int, dust: float, glare: float, size_px: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """What the window lets through (255 is all), and what it sends back itself."""
    if dust <= 0 and glare <= 0:
        shape = (size_px[1], size_px[0], 3)
        return np.full(shape, 255, np.uint8), np.zeros(shape, np.uint8)
    film, spot = _window_pattern(seed, glare)
    clear = cv2.exp(-3.0 * min(max(dust, 0), 1) * film)
    veil = cv2.merge([cv2.convertScaleAbs((1 - clear) * tone + spot) for tone in DUST_BGR])
    clear = cv2.cvtColor(cv2.convertScaleAbs(255 * clear), cv2.COLOR_GRAY2BGR)
    return cv2.resize(clear, size_px), cv2.resize(veil, size_px)


def sense(
    image: np.ndarray, through: tuple[np.ndarray, np.ndarray], light: float, rng: np.random.Generator
) -> None:
    """Changes `image` to what the sensor reads of it through a window."""
    gain = round(64 * min(max(light, 0), 100))
    for first in range(0, image.size, _NOISE_RUN):
        levels, clear, veil = (array.ravel()[first : first + _NOISE_RUN] for array in (image, *through))
        start = rng.integers(_NOISE_STARTS)
        _sense(levels, clear, veil, gain, _noise()[start : start + len(levels)])


@lru_cache(maxsize=1)
def _window_pattern(seed: int, glare: float) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng([seed, *b"window"])
    film = np.exp(0.3 * smooth_noise(rng, _WINDOW, 4, 5) + 0.15 * smooth_noise(rng, _WINDOW, 14, 30))
    specks = (smooth_noise(rng, _WINDOW, 128, 160) - 1.7).clip(0, None)
    y, x = np.ogrid[: _WINDOW[0], : _WINDOW[1]]
    centre = rng.uniform(0.25, 0.75, 2) * _WINDOW
    spot = glare * np.exp(-((y - centre[0]) ** 2 + (x - centre[1]) ** 2) / 40**2)
    return film + 5 * specks, spot.astype(np.float32)


@cache
def _noise() -> np.ndarray:
    """Each shot reads one table from its own place: fresh draws would cost more than the frame."""
    rng = np.random.default_rng(0)
    return rng.integers(-16, 17, (3, _NOISE_RUN + _NOISE_STARTS), np.int8).sum(0, dtype=np.int8)


@njit(cache=True)
def _sense(image: np.ndarray, clear: np.ndarray, veil: np.ndarray, gain: int, noise: np.ndarray) -> None:
    """Noise runs from 1 level in the dark to 3 at white, which is about the grain camera's 39 dB."""
    i32 = np.int32
    for i in range(len(image)):
        signal = i32(i32(i32(i32(image[i]) * i32(clear[i] + 1)) >> 8) + veil[i])
        signal = min(i32(i32(signal * i32(gain)) >> 6), i32(300))
        signal = i32(signal + i32(i32(i32(noise[i]) * i32(signal + 128) + 1024) >> 11))
        image[i] = min(max(signal, i32(0)), i32(255))
