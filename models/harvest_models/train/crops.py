"""Batches of augmented crops, from rendered frames and real photos."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Generic, TypeVar

import cv2
import numpy as np
import torch
from torch import Tensor

from harvest_models.data.dataset import Item
from harvest_models.data.scores import IGNORE
from harvest_models.runtime.spec import Spec
from harvest_models.train.augment import on_other_ground, other_camera, paste, random_crop, shadowed
from harvest_models.train.losses import THIN_CELL_PX
from harvest_models.train.recipe import FIRST_SEED, Architecture, Frame, Recipe, Rng

POOL = 400
"""Frames of each source that crops are cut from. Memory does not grow with the data set."""
PIECES_A_VISIT = 8
ZOOM_OCTAVES = 0.4

F = TypeVar("F")


@dataclass(frozen=True)
class Crops(torch.utils.data.IterableDataset):
    recipe: Recipe
    architecture: Architecture
    spec: Spec
    photos: Sequence[Item]
    rendered_share: float
    seed: int = 0
    step: int = 0
    uses: int = 12
    """As `Recipe.uses`."""

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        rng, batch = loader_rng(self.step, self.seed), self.architecture.batch
        rendered = Pool(self.recipe.rendered(rng), 2 * batch if self.rendered_share else 0, rng, self.uses)
        real = Pool(self._pieces(rng), POOL, rng, self.uses)
        while True:
            from_rendered = rng.random(batch) < self.rendered_share
            yield self.stack(
                [
                    self._cut(rendered.draw(), rng) if each else self._real(real, rendered, rng)
                    for each in from_rendered
                ]
            )

    def stack(self, crops: Sequence[Frame]) -> tuple[Tensor, Tensor, Tensor]:
        """The pixels, the labels, and the thin class's shares, as `MaskLoss` takes them."""
        shares = [self._shares(crop) for crop in crops] if self.spec.thin_class else []
        return (
            pixels_of(self.spec, [crop.image for crop in crops]),
            torch.from_numpy(np.array([crop.mask for crop in crops])),
            torch.from_numpy(np.array(shares)),
        )

    def _shares(self, crop: Frame) -> np.ndarray:
        """Of a real photo, only its mask is known."""
        share = crop.share
        if share is None:
            share = (crop.mask == self.spec.classes.index(self.spec.thin_class)).astype(np.float32)
            share[crop.mask == IGNORE] = np.nan
        return cv2.resize(share, None, fx=1 / THIN_CELL_PX, fy=1 / THIN_CELL_PX, interpolation=cv2.INTER_AREA)

    def plain(self, frame: Frame, rng: Rng) -> Frame:
        side = self.recipe.crop_px
        return random_crop(frame, side, side // self.architecture.stride, rng)

    def _cut(self, frame: Frame, rng: Rng) -> Frame:
        crop = self.plain(frame, rng)
        return replace(crop, image=other_camera(crop.image, frame.strength, rng)) if frame.strength else crop

    def _real(self, real: Pool, rendered: Pool, rng: Rng) -> Frame:
        def zoomed() -> Frame:
            frame = real.draw()
            return self.plain(replace(frame, zoom=frame.zoom * 2 ** rng.normal(0, ZOOM_OCTAVES)), rng)

        crop = zoomed()
        if rng.random() < self.recipe.other_grounds:
            crop = replace(crop, image=on_other_ground(crop, rng))
        for source, names in self.recipe.pasted.items():
            if rng.random() < self.recipe.pasted_share and (source == "real" or self.rendered_share):
                donor = zoomed() if source == "real" else self.plain(rendered.draw(), rng)
                crop = paste(crop, donor, [self.spec.classes.index(name) for name in names])
        image = shadowed(crop.image, rng) if rng.random() < self.recipe.shadows else crop.image
        return replace(crop, image=other_camera(image, crop.strength, rng))

    def _pieces(self, rng: Rng) -> Iterator[Frame]:
        """Ends after one pass if the pool holds all that there is."""
        for _ in count():
            total, whole = 0, True
            for index in rng.permutation(len(self.photos)):
                pieces = self.recipe.pieces(self.photos[index].image(), self.photos[index].mask())
                total, whole = total + len(pieces), whole and len(pieces) <= PIECES_A_VISIT
                for chosen in rng.permutation(len(pieces))[:PIECES_A_VISIT]:
                    yield pieces[chosen]
            if whole and total <= POOL:
                return


def loader_rng(step: int, seed: int) -> Rng:
    """Each of a loader's processes has its own, and keeps to one core."""
    worker = torch.utils.data.get_worker_info()
    if worker:
        cv2.setNumThreads(1)
    return np.random.default_rng([FIRST_SEED, step, seed, worker.id if worker else 0])


def pixels_of(spec: Spec, images: Sequence[np.ndarray]) -> Tensor:
    """Bytes in the network's channels, for `FromBytes`."""
    return torch.from_numpy(np.ascontiguousarray(spec.pixels(np.array(images))))


class Pool(Generic[F]):
    def __init__(self, source: Iterator[F], first: int, rng: Rng, uses: int) -> None:
        self._source, self._rng, self._uses, self._draws = source, rng, uses, 0
        self._frames = deque(islice(source, first), POOL)

    def draw(self) -> F:
        self._draws += 1
        if self._draws % self._uses == 0:
            self._frames.extend(islice(self._source, 1))
        return self._frames[int(self._rng.integers(len(self._frames)))]
