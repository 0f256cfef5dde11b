"""Crops of boxed photos, and the changes that Quan et al. made to theirs."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from harvest_models.data.scores import IGNORE
from harvest_models.runtime.detections import box_areas, centres, longer_sides, shared_areas
from harvest_models.runtime.excess_green import excess_green
from harvest_models.train.recipe import Rng

LEAST_PX = 5.0
LEAST_OF_PLANT, LEAST_OF_BOX = 0.15, 0.3
"""Of what a crop cuts, less than this counts for nothing. A corner of a box may hold no plant at all."""
PLACES_TRIED = 8
PAPER_SCALES = (0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3)


@dataclass(frozen=True)
class Scene:
    """A boxed picture that crops are cut from, or a crop."""

    image: np.ndarray
    xyxy: np.ndarray
    labels: np.ndarray
    stems: np.ndarray
    """NaN where nobody marked them."""
    owners: np.ndarray | None = None
    """Of a render: the box of the plant at each pixel, or -1."""
    zoom: float = 1.0
    """Its pixels to one of the network's."""


def cut(scene: Scene, side: int, linear: np.ndarray, centre: np.ndarray) -> Scene:
    """A square round `centre`. `linear` takes its steps to the scene's; only a real photo's may slant."""
    origin, back = centre - linear.sum(1) * side / 2, np.linalg.inv(linear)
    matrix = np.c_[linear, origin + linear.sum(1) / 2 - 0.5]

    def warp(source: np.ndarray, flags: int, outside: tuple[float, ...]) -> np.ndarray:
        flags |= cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(source, matrix, (side, side), flags=flags, borderValue=outside)

    image = warp(scene.image, cv2.INTER_LINEAR, tuple(cv2.mean(scene.image[::8, ::8])))
    # A plant is rounder than its box, so what turns is the ellipse inside it.
    half = np.sqrt(((scene.xyxy[:, 2:] - scene.xyxy[:, :2]) / 2) ** 2 @ (back**2).T)
    middle = (centres(scene.xyxy) - origin) @ back.T
    whole = np.c_[middle - half, middle + half]
    xyxy = whole.clip(0, side)
    share = box_areas(xyxy) / np.maximum(box_areas(whole), 1e-9)
    shown, enough, owners = share > 0, share >= LEAST_OF_BOX, None
    if scene.owners is not None:
        owners = warp(scene.owners, cv2.INTER_NEAREST, (-1,))
        whole_px = np.bincount(scene.owners[::2, ::2].ravel() + 1, minlength=len(xyxy) + 1)[1:] * 4
        for plant in np.flatnonzero(shown & (share < 0.98)):
            left, top, right, bottom = (xyxy[plant] + (0, 0, 1, 1)).astype(int)
            seen = (owners[top:bottom, left:right] == plant).view(np.uint8)
            x, y, width, height = cv2.boundingRect(seen)
            xyxy[plant] = left + x, top + y, left + x + width, top + y + height
            enough[plant] = seen.sum() * abs(np.linalg.det(linear)) >= LEAST_OF_PLANT * whole_px[plant]
            shown[plant] = width > 0
    labels = np.where(enough & (longer_sides(xyxy) >= LEAST_PX), scene.labels, IGNORE)
    return Scene(image, xyxy[shown], labels[shown], ((scene.stems - origin) @ back.T)[shown], owners)


def turned(rng: Rng, any_angle: bool = False) -> np.ndarray:
    """The paper's quarter turns and mirror."""
    angle = rng.uniform(0, 2 * np.pi) if any_angle else rng.integers(4) * np.pi / 2
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]).round(9)
    return turn * (rng.choice((-1, 1)), 1)


def paper_change(image: np.ndarray, rng: Rng) -> np.ndarray:
    """One of brightness, contrast, noise and blur, at the paper's strengths."""
    change = rng.integers(4)
    if change == 0:
        return cv2.convertScaleAbs(image, alpha=rng.uniform(0.6, 1.4))
    if change == 1:
        return cv2.LUT(image, np.interp(np.arange(256) / 255, (0.3, 1), (0, 255)).round().astype(np.uint8))
    if change == 2:
        noise = 255 * (0.1 + 0.02**0.5 * rng.standard_normal(image.shape, np.float32))
        return (image + noise).clip(0, 255).astype(np.uint8)
    return cv2.GaussianBlur(image, (5, 5), 5)


def other_leaves(crop: Scene, rng: Rng) -> np.ndarray:
    """A render's plants in another shade than the renderer knows, on the same ground."""
    assert crop.owners is not None
    saturation = np.exp(rng.normal(-0.05, 0.25))
    colour = saturation * np.eye(3) + (1 - saturation) / 3
    gain = np.exp(rng.normal(0, 0.18) + rng.normal(0, (0.12, 0.02, 0.08)))
    weight = cv2.GaussianBlur((crop.owners >= 0).astype(np.float32), (3, 3), 0.5)
    return cv2.blendLinear(cv2.transform(crop.image, gain[:, None] * colour), crop.image, weight, 1 - weight)


def transplant(crop: Scene, donor: Scene, rng: Rng) -> Scene:
    """The crop with the green of the donor's middle plant laid somewhere that hides no other plant."""
    side = len(crop.image)
    if not len(donor.xyxy):
        return crop
    plant = np.abs(centres(donor.xyxy) - side / 2).sum(1).argmin()
    box, label = donor.xyxy[plant], donor.labels[plant]
    strangers = shared_areas(box[None], donor.xyxy[donor.labels != label]).sum()
    left, top, right, bottom = box.round().astype(int)
    patch = donor.image[top:bottom, left:right]
    if label == IGNORE or strangers > 0.25 * box_areas(box) or not patch.size:
        return crop
    weight = cv2.GaussianBlur(np.interp(excess_green(patch), (8, 24), (0, 1)).astype(np.float32), (3, 3), 0.7)
    corners = rng.integers(side - np.array(patch.shape[1::-1]) + 1, size=(PLACES_TRIED, 2))
    places = np.c_[corners, corners + patch.shape[1::-1]].astype(float)
    free = (shared_areas(places, crop.xyxy) <= 0.4 * box_areas(crop.xyxy)).all(1)
    if weight.mean() < 0.1 or not free.any():
        return crop
    (x, y), placed = corners[free][0], places[free][:1]
    image, window = crop.image.copy(), np.s_[y : y + patch.shape[0], x : x + patch.shape[1]]
    image[window] = cv2.blendLinear(patch, image[window], weight, 1 - weight)
    stems = np.r_[crop.stems, donor.stems[plant, None] + (x - left, y - top)]
    return replace(
        crop, image=image, xyxy=np.r_[crop.xyxy, placed], labels=np.r_[crop.labels, label], stems=stems
    )
