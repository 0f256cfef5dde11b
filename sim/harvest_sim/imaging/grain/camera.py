"""Between the grain and the pixels: motion, dust and glare on the window, the lens, and the sensor."""

from __future__ import annotations

from functools import cache, lru_cache

import cv2
import numpy as np
from numba import njit

from harvest_sim.imaging.exposure import Exposure
from harvest_sim.imaging.grain.raster import HEIGHT, WIDTH
from harvest_sim.imaging.noise import smooth_noise

DUST_BGR = (128, 148, 164)  # assumed
GLARE = 26  # brightness of the LED's reflection in the window (assumed)
_SHARP_PX = 3.0  # wider blurs are done on a smaller image, at the same cost whatever their width
_NOISE_STARTS = 1 << 20


def photograph(image: np.ndarray, exposure: Exposure, rng: np.random.Generator) -> np.ndarray:
    """May overwrite `image`. `rng` is for the sensor's noise."""
    if exposure.motion_px >= 1.5:
        image = cv2.blur(image, (1, min(round(exposure.motion_px), HEIGHT)))
    image = _defocus(cv2.GaussianBlur(image, (3, 3), 0), exposure.defocus_px)
    clear, veil = _window(exposure.seed, min(max(exposure.dust, 0), 1))
    start = rng.integers(_NOISE_STARTS)
    gain = round(64 * min(max(exposure.light, 0), 100))
    _sense(image.ravel(), clear.ravel(), veil.ravel(), gain, _noise()[start : start + image.size])
    return image


def _defocus(image: np.ndarray, sigma_px: float) -> np.ndarray:
    if sigma_px <= 0:
        return image
    if sigma_px <= _SHARP_PX:
        return cv2.GaussianBlur(image, (0, 0), sigma_px)
    shrink = min(int(sigma_px / _SHARP_PX) + 1, 64)
    small = cv2.resize(image, (WIDTH // shrink, HEIGHT // shrink), interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), min(sigma_px, WIDTH) / shrink), (WIDTH, HEIGHT))


@lru_cache(maxsize=1)
def _window(seed: int, dust: float) -> tuple[np.ndarray, np.ndarray]:
    """What the window lets through (255 is all), and what it sends back itself."""
    film, glare = _window_pattern(seed)
    clear = cv2.exp(-3.0 * dust * film)
    veil = cv2.merge([cv2.convertScaleAbs((1 - clear) * tone + glare) for tone in DUST_BGR])
    clear = cv2.cvtColor(cv2.convertScaleAbs(255 * clear), cv2.COLOR_GRAY2BGR)
    return cv2.resize(clear, (WIDTH, HEIGHT)), cv2.resize(veil, (WIDTH, HEIGHT))


@lru_cache(maxsize=1)
def _window_pattern(seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng([seed, *b"window"])
    shape = (HEIGHT // 4, WIDTH // 4)
    film = np.exp(0.3 * smooth_noise(rng, shape, 4, 5) + 0.15 * smooth_noise(rng, shape, 14, 30))
    specks = (smooth_noise(rng, shape, 128, 160) - 1.7).clip(0, None)
    y, x = np.ogrid[: shape[0], : shape[1]]
    spot = rng.uniform(0.25, 0.75, 2) * shape
    glare = GLARE * np.exp(-((y - spot[0]) ** 2 + (x - spot[1]) ** 2) / 40**2)
    return film + 5 * specks, glare.astype(np.float32)


@cache
def _noise() -> np.ndarray:
    """Each shot reads one table from its own place: fresh draws would cost more than the frame."""
    rng = np.random.default_rng(0)
    size = HEIGHT * WIDTH * 3 + _NOISE_STARTS
    return rng.integers(-16, 17, (3, size), np.int8).sum(0, dtype=np.int8)


@njit(cache=True)
def _sense(image: np.ndarray, clear: np.ndarray, veil: np.ndarray, gain: int, noise: np.ndarray) -> None:
    """Noise runs from 1 level in the dark to 3 at white, which is about the camera's 39 dB."""
    i32 = np.int32
    for i in range(len(image)):
        signal = i32(i32(i32(i32(image[i]) * i32(clear[i] + 1)) >> 8) + veil[i])
        signal = min(i32(i32(signal * i32(gain)) >> 6), i32(300))
        signal = i32(signal + i32(i32(i32(noise[i]) * i32(signal + 128) + 1024) >> 11))
        image[i] = min(max(signal, i32(0)), i32(255))
