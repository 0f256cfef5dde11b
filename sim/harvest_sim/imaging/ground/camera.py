"""From light to a photo: exposure, white balance, tone, blur, sharpening and JPEG. All are assumed."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

_LEVELS = 4096


@dataclass(frozen=True)
class Camera:
    grey: float = 0.2
    """The share of white that auto-exposure brings a photo's mean to."""
    error_ev: float = 0.12
    """Sigma of its error from shot to shot, in stops."""
    warmth: float = 0.0
    """Error of the white balance: the logarithm of red's gain, and of blue's loss."""
    tint: float = 0.0
    """The logarithm of green's gain."""
    contrast: float = 1.15
    saturation: float = 1.0
    sharpen: float = 0.4
    shoulder: float = 3.0
    """How abruptly highlights clip. A phone that merges exposures rolls them off, at about 1."""
    colour_blur_px: float = 0.8
    """Gaussian sigma. Colour is stored coarser than brightness, and smoothed against noise."""
    jpeg_quality: int | None = None


def develop(levels: np.ndarray, camera: Camera, light: float, rng: np.random.Generator) -> np.ndarray:
    """From planes of linear levels to an image. `light` scales the exposure that the camera chose."""
    step = max(1, max(levels.shape) // 64)
    sample = levels[1, ::step, ::step]
    # The meter also protects highlights, which leaves a photo that is mostly in shadow dark.
    bright = np.partition(sample.ravel(), int(0.97 * sample.size))[int(0.97 * sample.size)]
    gain = min(camera.grey / (sample.mean() + 1), 1.25 / (bright + 1.0))
    gain *= light * 2 ** rng.normal(0, camera.error_ev)
    gains = gain * np.exp([-camera.warmth, camera.tint, camera.warmth])
    # A steep curve deepens colours too, which this undoes.
    saturation = camera.saturation / camera.contrast
    mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.11, 0.59, 0.3])
    exposure = np.arange(_LEVELS) * (2 / _LEVELS)
    steep = 0.2 * (exposure / 0.2) ** camera.contrast
    rolled = steep / (1 + steep**camera.shoulder) ** (1 / camera.shoulder)
    curve = 255 * (rolled / rolled[-1]) ** (1 / 2.2)
    image = np.empty((*levels.shape[1:], 3), np.uint8)
    _convert(
        levels, (mixing * gains * (_LEVELS / 2)).astype(np.float32), curve.round().astype(np.uint8), image
    )
    return image


def finished(image: np.ndarray, camera: Camera) -> np.ndarray:
    """Sharpens brightness, smooths colour and compresses. It overwrites `image`."""
    grey = cv2.extractChannel(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb, image), 0)
    cv2.addWeighted(grey, 1 + camera.sharpen, cv2.GaussianBlur(grey, (3, 3), 0), -camera.sharpen, 0, grey)
    width = 2 * round(1.7 * camera.colour_blur_px) + 1
    image = cv2.insertChannel(grey, cv2.GaussianBlur(image, (width, width), camera.colour_blur_px), 0)
    cv2.cvtColor(image, cv2.COLOR_YCrCb2BGR, image)
    if camera.jpeg_quality is None:
        return image
    packed = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, camera.jpeg_quality))[1]
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))


def smeared(image: np.ndarray, motion_px: float) -> np.ndarray:
    """The camera moves towards the top of the photo. Parts of a pixel count."""
    if motion_px <= 1:
        return image
    half = min(motion_px, len(image)) / 2
    offsets = np.arange(-round(half), round(half) + 1)
    weights = (half + 0.5 - abs(offsets)).clip(0, 1)
    return cv2.sepFilter2D(image, -1, np.ones(1), weights / weights.sum())


@njit(cache=True, fastmath=True)
def _convert(levels: np.ndarray, mixing: np.ndarray, curve: np.ndarray, out: np.ndarray) -> None:
    f = np.float32
    mixed = np.empty(levels.shape[2], np.uint16)
    for y in range(len(out)):
        blue, green, red, row = levels[0, y], levels[1, y], levels[2, y], out[y]
        for channel in range(3):
            a, b, c = mixing[channel, 0], mixing[channel, 1], mixing[channel, 2]
            for x in range(len(mixed)):
                mixed[x] = np.int32(
                    min(max(a * f(blue[x]) + b * f(green[x]) + c * f(red[x]), f(0)), f(_LEVELS - 1))
                )
            for x in range(len(mixed)):
                row[x, channel] = curve[mixed[x]]
