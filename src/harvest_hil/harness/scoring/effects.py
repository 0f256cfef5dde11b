"""Blur, dust, light and shadow on a finished photo of any size. Strengths mean what they do in a scenario."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from harvest_sim.imaging import optics
from harvest_sim.imaging.ground.camera import smeared
from harvest_sim.imaging.noise import smooth_noise

_GAMMA = 2.2  # of sRGB
_SKY_BGR = np.array([1.25, 1.0, 0.85], np.float32)  # shade is lit by the sky alone, and is bluer (assumed)


@dataclass(frozen=True)
class Effect:
    title: str
    unit: str
    strengths: tuple[float, ...]
    none: float
    """The strength that leaves a photo as it is."""
    apply: Callable[[np.ndarray, float, int], np.ndarray]
    """Takes the image, a strength and a seed, and gives a new image."""


def _dusty(image: np.ndarray, dust: float, seed: int) -> np.ndarray:
    clear, veil = optics.window(seed, dust, 0, (image.shape[1], image.shape[0]))
    return cv2.add(cv2.multiply(image, clear, scale=1 / 255), veil)


def _shaded(image: np.ndarray, depth: float, seed: int) -> np.ndarray:
    """Soft, dappled shadow over half of the photo, which takes away this share of the light."""
    rng = np.random.default_rng([seed, *b"shadow"])
    leaves = smooth_noise(rng, image.shape, 3, 3) + 0.35 * smooth_noise(rng, image.shape, 16, 16)
    shade = (0.5 + 4 * (leaves - np.median(leaves[::8, ::8]))).clip(0, 1)
    left = (1 - depth) * _SKY_BGR**depth
    gains = cv2.merge([(1 - shade * (1 - part)) ** (1 / _GAMMA) for part in left])
    return cv2.multiply(image, gains, dtype=cv2.CV_8U)


EFFECTS = {
    "defocus_px": Effect(
        "Defocus", "sigma, px", (0, 1, 2, 4, 8), 0, lambda image, px, _: optics.defocus(image, px)
    ),
    "motion_px": Effect("Motion", "length, px", (0, 4, 10, 24), 0, lambda image, px, _: smeared(image, px)),
    "dust": Effect("Dust", "0 clean, 1 caked", (0, 0.1, 0.2, 0.4), 0, _dusty),
    "light": Effect(
        "Light",
        "times the photo's levels",
        (0.25, 0.5, 1, 1.4, 2),
        1,
        lambda image, gain, _: cv2.convertScaleAbs(image, alpha=gain),
    ),
    "shadow": Effect("Shadow", "share of light taken", (0, 0.5, 0.75, 0.9), 0, _shaded),
}
