"""Batches of augmented crops with their boxes, from rendered rows and real photos."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import torch
from torch import Tensor

from harvest_models.data.dataset import Item
from harvest_models.data.scores import IGNORE
from harvest_models.runtime.detections import centres, longer_sides
from harvest_models.runtime.detector import usual_scale
from harvest_models.runtime.segmenter import shrink
from harvest_models.runtime.spec import Spec
from harvest_models.train.augment import other_camera, shadowed
from harvest_models.train.box_augment import (
    PAPER_SCALES,
    Scene,
    cut,
    other_leaves,
    paper_change,
    transplant,
    turned,
)
from harvest_models.train.box_losses import NO_PLANT
from harvest_models.train.crops import POOL, Pool, loader_rng, pixels_of
from harvest_models.train.recipe import Rng
from harvest_models.train.weeds import BoxArchitecture, rendered

SIDES_PX, SIDE_SHARES = (256, 320, 416), (0.55, 0.25, 0.2)
"""Small crops make a varied batch cheaply. Large ones hold a plant that fills the frame."""
AIMED_A_PHOTO = 0.2
VISITORS = {True: 0.3, False: 2.0}
"""Plants from the other source, on average: in a rendered crop, and in a real one. Thrice as many
come to a crop that will be enlarged, so that each class has its turn."""
ENLARGED, ENLARGED_FROM_PX = {True: 0.12, False: 0.35}, 40
"""Of rendered and of real crops, those that show one small plant enlarged, like a close-up of few pixels."""
KEPT_ZOOM = 1.3
"""A large photo is kept this much finer than the network sees it, since crops are enlarged too."""


@dataclass(frozen=True)
class BoxCrops(torch.utils.data.IterableDataset):
    architecture: BoxArchitecture
    spec: Spec
    photos: Sequence[Item]
    rendered_share: float
    seed: int = 0
    step: int = 0
    uses: int = 8

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        rng, batch = loader_rng(self.step, self.seed), self.architecture.batch
        renders = Pool(rendered(rng), 2 * batch if self.rendered_share else 0, rng, self.uses)
        real = Pool(self._scenes(rng), POOL, rng, self.uses)
        rarity, mixed = self._rarity(), bool(self.photos) and 0 < self.rendered_share < 1

        def visitor(to_render: bool, side: int) -> Scene:
            return _aimed(real, rarity, side, 0, rng) if to_render else _shrunk(renders.draw(), side, rng)

        def crop(is_render: bool, side: int) -> Scene:
            if self.architecture.paper:
                return _as_the_paper((renders if is_render else real).draw(), side, rng)
            enlarged = rng.random() < ENLARGED[is_render]
            if is_render and enlarged:
                return _photographed(_enlarged(renders.draw(), side, rng), 0.1, rng)
            scene = _render(renders.draw(), side, rng) if is_render else _real(real, rarity, side, rng)
            # Each source's plants also stand on the other's ground, which would else give their class away.
            for _ in range(rng.poisson(VISITORS[is_render] * (1 + 2 * enlarged)) if mixed else 0):
                scene = transplant(scene, visitor(is_render, side), rng)
            scene = _enlarged(scene, side, rng) if enlarged else scene
            return _photographed(scene, 0.1 if is_render else 0.2, rng)

        while True:
            if self.architecture.paper:
                side, size = self._side_px, batch
            else:
                side = int(rng.choice(SIDES_PX, p=SIDE_SHARES))
                size = round(batch * (SIDES_PX[0] / side) ** 2)
            yield self.stack([crop(each, side) for each in (rng.random(size) < self.rendered_share).tolist()])

    def stack(self, crops: Sequence[Scene]) -> tuple[Tensor, Tensor, Tensor]:
        """The pixels, the plants as the losses take them, and which crops are real."""
        # A power of two, so that a GPU meets few shapes.
        most = 1 << (max(8, *(len(crop.labels) for crop in crops)) - 1).bit_length()
        plants = np.full((len(crops), most, 7), NO_PLANT, np.float32)
        for rows, crop in zip(plants, crops, strict=True):
            rows[: len(crop.labels)] = np.c_[crop.labels, crop.xyxy, crop.stems]
        return (
            pixels_of(self.spec, [crop.image for crop in crops]),
            torch.from_numpy(plants),
            torch.tensor([crop.owners is None for crop in crops]),
        )

    def scene(self, item: Item, zoom: float = KEPT_ZOOM) -> Scene:
        boxes, size = item.boxes(), np.array(item.size)
        scale = usual_scale(*item.size, self._side_px)
        kept = np.maximum(size * min(zoom * scale, 1), 1).round().astype(int)
        return Scene(
            shrink(item.image(), (int(kept[0]), int(kept[1]))),
            boxes.xyxy * np.tile(kept / size, 2),
            boxes.labels,
            np.full((len(boxes.labels), 2), np.nan),
            zoom=min(zoom, 1 / scale),
        )

    @property
    def _side_px(self) -> int:
        assert self.spec.size
        return self.spec.size[0]

    def _scenes(self, rng: Rng) -> Iterator[Scene]:
        for _ in count() if len(self.photos) > POOL else range(1):
            yield from (self.scene(self.photos[index]) for index in rng.permutation(len(self.photos)))

    def _rarity(self) -> np.ndarray:
        """By label, a box's chance of being aimed at. Each class is hit in the same share of the photos."""
        counts = np.zeros(IGNORE + 1)
        for item in self.photos:
            np.add.at(counts, item.boxes().labels, 1)
        counts[IGNORE] = 0
        return (counts > 0) * AIMED_A_PHOTO * len(self.photos) / np.maximum(counts, 1)


def _as_the_paper(scene: Scene, side: int, rng: Rng) -> Scene:
    crop = _anywhere(scene, side, turned(rng) * scene.zoom / rng.choice(PAPER_SCALES), rng)
    # Of the paper's six images of a photo, one is the photo and one is only turned.
    return replace(crop, image=paper_change(crop.image, rng)) if rng.random() < 4 / 6 else crop


def _render(scene: Scene, side: int, rng: Rng) -> Scene:
    sides, whole = longer_sides(scene.xyxy), len(scene.image) / side
    zoom = np.ones(2) if rng.random() < 0.5 else np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.06, 2))
    if sides.max(initial=0) > 0.8 * side and rng.random() < 0.7:
        zoom *= whole / zoom.max()
    crop = _anywhere(scene, side, turned(rng) * zoom.clip(max=whole), rng)
    return replace(crop, image=other_leaves(crop, rng)) if rng.random() < 0.4 else crop


def _shrunk(scene: Scene, side: int, rng: Rng) -> Scene:
    """Round a plant, which is made smaller if it would not fit."""
    return _round_a_plant(scene, side, 0, lambda px: max(px / (0.7 * side), 1), rng)


def _enlarged(scene: Scene, side: int, rng: Rng) -> Scene:
    fill = rng.uniform(0.4, 0.95)
    return _round_a_plant(
        scene, side, ENLARGED_FROM_PX, lambda px: np.clip(px / (fill * side), 1 / 6, 1.3), rng
    )


def _round_a_plant(
    scene: Scene, side: int, least_px: float, zoom: Callable[[float], float], rng: Rng
) -> Scene:
    """Each class has the same chance. `zoom` is given the plant's longer side."""
    sides = longer_sides(scene.xyxy)
    fit = (scene.labels != IGNORE) & (sides >= least_px)
    if not fit.any():
        return _anywhere(scene, side, scene.zoom * turned(rng), rng)
    plant = rng.choice(np.flatnonzero(fit & (scene.labels == rng.choice(np.unique(scene.labels[fit])))))
    return cut(scene, side, turned(rng) * zoom(sides[plant]), centres(scene.xyxy[plant]).round())


def _real(pool: Pool[Scene], rarity: np.ndarray, side: int, rng: Rng) -> Scene:
    crop = _aimed(pool, rarity * (rng.random() < 0.5), side, 0.35 * side, rng)
    for _ in range(rng.integers(3)):
        crop = transplant(crop, _aimed(pool, rarity, side, 0, rng), rng)
    return crop


def _aimed(pool: Pool[Scene], rarity: np.ndarray, side: int, astray_px: float, rng: Rng) -> Scene:
    """At a real plant, or anywhere if none is drawn."""
    scene, plant = pool.draw(), None
    # A few tries find a plant of a rare class about as often as one of a common class.
    for _ in range(12 if rarity.any() else 0):
        if len(drawn := np.flatnonzero(rng.random(len(scene.labels)) < rarity[scene.labels])):
            plant = int(rng.choice(drawn))
            break
        scene = pool.draw()
    zoom = scene.zoom * np.exp(rng.normal(0, 0.3) + rng.normal(0, 0.08, 2))
    linear = turned(rng, rng.random() < 0.3) * zoom.clip(max=2.2)
    if plant is None:
        return _anywhere(scene, side, linear, rng)
    middle, half = centres(scene.xyxy[plant]), np.array(scene.image.shape[1::-1]) / 2
    if astray_px:
        room = np.maximum(half - zoom.mean() * side / 2, 0)
        middle = (middle + astray_px * rng.uniform(-1, 1, 2)).clip(half - room, half + room)
    return cut(scene, side, linear, middle)


def _anywhere(scene: Scene, side: int, linear: np.ndarray, rng: Rng) -> Scene:
    size = np.array(scene.image.shape[1::-1])
    slack = np.abs(size - np.abs(linear).max(1) * side)
    return cut(scene, side, linear, size / 2 + np.trunc(rng.uniform(-0.5, 0.5, 2) * slack))


def _photographed(crop: Scene, shadows: float, rng: Rng) -> Scene:
    image = shadowed(crop.image, rng) if rng.random() < shadows else crop.image
    chance = rng.random()
    if chance < 0.85:
        image = paper_change(image, rng) if chance < 0.1 else other_camera(image, rng.uniform(0.2, 0.8), rng)
    return replace(crop, image=image)
