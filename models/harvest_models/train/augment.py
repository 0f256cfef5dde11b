"""Random crops with Chen et al.'s turns, shear and mirror, and the changes that another camera would make."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from harvest_models.data.scores import IGNORE
from harvest_models.train.recipe import Frame
from harvest_sim.imaging.noise import smooth_noise


def random_crop(frame: Frame, side: int, label_side: int, rng: np.random.Generator) -> Frame:
    """A square of the image, with its labels at `label_side`."""
    # Half are quarter turns, which need no interpolation and so stay as sharp as a photo is.
    exact = rng.random() < 0.5 or not frame.strength
    angle = rng.integers(4) * np.pi / 2 if exact else rng.uniform(0, 2 * np.pi)
    shear = 0 if exact else np.tan(np.radians(rng.triangular(-30, 0, 30)))
    stretch = 1 if exact else np.exp(rng.normal(0, 0.06))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = frame.zoom * turn @ np.array([[stretch * rng.choice((-1, 1)), shear], [0, 1 / stretch]])
    size = np.array(frame.image.shape[1::-1])
    slack = np.maximum(size - np.abs(linear).sum(1) * side * (1 if exact else 0.85), 0)
    centre = np.round(size / 2 + rng.uniform(-0.5, 0.5, 2) * slack)

    def warp(source: np.ndarray, out: int, flags: int, outside: Any) -> np.ndarray:
        zoom = np.array(source.shape[1::-1]) / size
        matrix = zoom[:, None] * linear * side / out
        offset = zoom * centre - 0.5 - matrix.sum(1) * (out - 1) / 2
        flags |= cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(source, np.c_[matrix, offset], (out, out), flags=flags, borderValue=outside)

    return Frame(
        warp(frame.image, side, cv2.INTER_LINEAR, cv2.mean(frame.image[::4, ::4])),
        warp(frame.mask, label_side, cv2.INTER_NEAREST, IGNORE),
        frame.strength,
        share=None if frame.share is None else warp(frame.share, side, cv2.INTER_NEAREST, np.nan),
    )


def paste(crop: Frame, donor: Frame, labels: Sequence[int]) -> Frame:
    """The crop with what the donor has of these classes laid over it."""
    taken = np.isin(donor.mask, labels)
    weight = cv2.resize(taken.astype(np.float32), crop.image.shape[1::-1])
    weight = cv2.GaussianBlur(weight, (3, 3), 0.5)
    image = cv2.blendLinear(donor.image, crop.image, weight, 1 - weight)
    return replace(crop, image=image, mask=np.where(taken, donor.mask, crop.mask))


def on_other_ground(crop: Frame, rng: np.random.Generator) -> np.ndarray:
    """The first class in another shade, from grey to red and from dark to pale."""
    saturation = np.exp(rng.normal(0, 0.4))
    gain = np.exp(rng.normal(0, 0.25) + rng.normal(0.02, 0.1) * np.array([-1, -0.3, 1]))
    colour = gain[:, None] * (saturation * np.eye(3) + (1 - saturation) / 3)
    weight = cv2.resize((crop.mask == 0).astype(np.float32), crop.image.shape[1::-1])
    # Drawn edges are a pixel or two out, and a sharp change would give them away.
    weight = cv2.GaussianBlur(weight, (0, 0), rng.uniform(0.7, 2))
    return cv2.blendLinear(cv2.transform(crop.image, colour), crop.image, weight, 1 - weight)


def shadowed(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Under a bluish shadow, from one hard edge to soft dapples."""
    cells = int(2 ** rng.uniform(1, 3.5))
    edge = smooth_noise(rng, image.shape, cells, cells) + 0.15 * smooth_noise(rng, image.shape, 20, 20)
    shade = (0.5 + 2 ** rng.uniform(0, 3.5) * (edge + rng.normal(0.2, 0.5))).clip(0, 1)
    left = rng.uniform(0.15, 0.7) * np.exp(rng.uniform(0, 0.2) * np.array([1, 0, -1]))
    return cv2.blendLinear(cv2.transform(image, np.diag(left)), image, shade, 1 - shade)


def other_camera(image: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Changes colour, tone, light, sharpness, noise and compression. `strength` runs from 0 to 1."""
    saturation = 0 if rng.random() < 0.08 * strength else np.exp(rng.normal(0, 0.3 * strength))
    colour = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.03 * strength, (3, 3))
    gain = np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.02 + 0.04 * strength, (3, 1)))
    pixels = cv2.transform(image.astype(np.float32), gain * colour)
    if rng.random() < 0.5 * strength:
        cells = int(rng.integers(2, 20))
        pixels *= (1 + rng.uniform(0, 0.25) / cells**0.4 * smooth_noise(rng, image.shape, cells, cells))[
            ..., None
        ]
    if rng.random() < 0.6 * strength:
        hues = [smooth_noise(rng, image.shape, 14, 14) * rng.uniform(0, most) for most in (0.16, 0.04, 0.04)]
        pixels *= 1 + cv2.merge(hues)
    if rng.random() < 0.5 * strength:
        soft = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.6, 1.4))
        pixels = cv2.addWeighted(pixels, 1 + (sharpen := rng.uniform(-0.9, 0.9)), soft, -sharpen, 0)
    if rng.random() < 0.4 * strength:
        pixels = pixels + rng.uniform(0, 5) * rng.standard_normal((*image.shape[:2], 1), np.float32)
    tone = 140 * (np.arange(256) / 140) ** np.exp(rng.normal(0, 0.25 * strength))
    image = cv2.LUT(pixels.clip(0, 255).astype(np.uint8), tone.clip(0, 255).astype(np.uint8))
    if rng.random() < 0.2 * strength:
        packed = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 96))))[1]
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return image
