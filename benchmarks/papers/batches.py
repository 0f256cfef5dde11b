"""The papers' augmentations. All draws are made beforehand, so that a step never waits for the host."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from benchmarks.papers.plan import BATCH, CHANGES
from benchmarks.papers.sets import Photos
from torch import Tensor
from torch.nn import functional

from harvest_models.data.scores import IGNORE
from harvest_models.runtime.detections import box_areas
from harvest_models.train.box_augment import LEAST_OF_BOX, PAPER_SCALES
from harvest_models.train.box_losses import NO_PLANT
from harvest_models.train.recipe import Rng

CROP_PX = 192
LIGHT_CHANGES = CHANGES[:4]


def as_floats(images: Tensor) -> Tensor:
    """From BGR bytes (image, y, x, colour) to RGB from 0 to 1 (image, colour, y, x)."""
    return images.flip(3).permute(0, 3, 1, 2) / 255


def chen_warp(rng: Rng) -> np.ndarray:
    """A photo as it is, or one of the six copies that Chen et al. made of it."""
    copy = rng.integers(7)
    if copy in (1, 2):
        return _turn(rng.uniform(30, 150) + 180 * (copy - 1))
    if copy in (3, 4):
        return np.eye(2) / rng.uniform(*((0.5, 0.8) if copy == 3 else (1.5, 2)))
    if copy == 5:
        return np.array([[1, np.tan(np.radians(rng.uniform(-30, 30)))], [0, 1]])
    return np.diag([-1.0 if copy else 1.0, 1.0])


def square_warp(rng: Rng, without: str | None = None) -> np.ndarray:
    """Quarter turns and the mirror."""
    quarters, mirror = rng.integers(4), rng.choice((-1, 1))
    return _turn(90 * quarters * (without != "turn")) * (1 if without == "mirror" else mirror, 1)


def _turn(degrees: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]]).round(9)


def _picks(rng: Rng, photos: int, steps: int) -> np.ndarray:
    epochs = [rng.permutation(photos) for _ in range(steps * BATCH // photos + 1)]
    return np.concatenate(epochs)[: steps * BATCH]


def _by_step(values: np.ndarray, device: str) -> Tensor:
    tensor = torch.from_numpy(values.astype(np.float32) if values.dtype == float else values)
    return tensor.unflatten(0, (-1, BATCH)).to(device)


def _grid(matrices: Tensor, side: int) -> Tensor:
    return functional.affine_grid(matrices, [BATCH, 1, side, side], align_corners=False)


def mask_batches(photos: Photos, warp, steps: int, rng: Rng, device: str) -> Iterator[tuple[Tensor, Tensor]]:
    """`warp` draws the matrix that takes a crop's steps to its photo's."""
    images, masks = (torch.from_numpy(photos[key]).to(device) for key in ("images", "masks"))
    picks, size = _picks(rng, len(images), steps), np.array(images.shape[2:0:-1])
    linear = np.array([warp(rng) for _ in picks]) * (CROP_PX / size)[:, None]
    # On a pixel's corner, so that a crop that is only turned or mirrored keeps its sharpness.
    middles = rng.integers(CROP_PX // 2, size - CROP_PX // 2 + 1, (len(picks), 2)) * 2 / size - 1
    matrices = np.concatenate([linear, middles[..., None]], 2)
    for chosen, matrix in zip(_by_step(picks, device), _by_step(matrices, device), strict=True):
        grid = _grid(matrix, CROP_PX)
        crops = functional.grid_sample(as_floats(images[chosen]), grid, "bilinear", "reflection", False)
        labels = functional.grid_sample(masks[chosen][:, None].float(), grid, "nearest", "reflection", False)
        yield crops, labels[:, 0].long()


def box_batches(
    photos: Photos, without: str | None, steps: int, rng: Rng, device: str
) -> Iterator[tuple[Tensor, Tensor]]:
    """Whole frames, turned, mirrored and scaled. Four in five also get one change of light or sharpness."""
    images = torch.from_numpy(photos["images"]).to(device)
    picks, side = _picks(rng, len(images), steps), images.shape[1]
    scales = rng.choice(PAPER_SCALES, len(picks)) ** (without != "scale")
    linear = np.array([square_warp(rng, without) / scale for scale in scales])
    used = np.flatnonzero((photos["plants"][..., 0] != NO_PLANT).any(0)).max() + 1
    plants = moved(photos["plants"][picks, :used], np.linalg.inv(linear), side)
    drawn = rng.integers(len(LIGHT_CHANGES) + 1, size=len(picks))
    bright, contrast, noise, blur = ((drawn == n) & (name != without) for n, name in enumerate(LIGHT_CHANGES))
    gain = np.where(bright, rng.uniform(0.6, 1.4, len(picks)), np.where(contrast, 1 / 0.7, 1))
    lights = np.stack([gain, 0.1 * noise - 0.3 / 0.7 * contrast, 0.02**0.5 * noise, blur], 1)
    taps = torch.exp(-(torch.arange(-2.0, 3, device=device) ** 2) / (2 * 5**2))
    kernel = (taps[:, None] * taps / taps.sum() ** 2).expand(3, 1, 5, 5).contiguous()
    draws = picks, np.pad(linear, ((0, 0), (0, 0), (0, 1))), lights[..., None, None, None], plants
    for chosen, matrix, light, boxes in zip(*(_by_step(each, device) for each in draws), strict=True):
        frames, (times, plus, sigma, blurred) = as_floats(images[chosen]).contiguous(), light.unbind(1)
        soft = functional.conv2d(functional.pad(frames, (2, 2, 2, 2), "replicate"), kernel, groups=3)
        frames = frames.lerp(soft, blurred) * times + plus + sigma * torch.randn_like(frames)
        # What a smaller frame leaves bare is mid grey.
        yield (
            functional.grid_sample(frames.clamp(0, 1) - 0.5, _grid(matrix, side), align_corners=False) + 0.5,
            boxes,
        )


def moved(plants: np.ndarray, linear: np.ndarray, side: int) -> np.ndarray:
    """Each frame's plants, after its matrix has acted about the middle. It must keep boxes upright."""
    points = (plants[..., 1:].reshape(*plants.shape[:2], 3, 2) - side / 2) @ linear.swapaxes(1, 2)[:, None]
    points += side / 2
    whole = np.concatenate([points[:, :, :2].min(2), points[:, :, :2].max(2)], 2)
    xyxy = whole.clip(0, side)
    share = box_areas(xyxy) / np.maximum(box_areas(whole), 1e-9)
    labels = np.where(share < LEAST_OF_BOX, IGNORE, plants[..., 0])
    there = (share > 0) & (plants[..., 0] != NO_PLANT)
    rows = np.concatenate([labels[..., None], xyxy, points[:, :, 2]], 2)
    return np.where(there[..., None], rows, (NO_PLANT, 0, 0, 0, 0, 0, 0))
