"""The photos that a survey's report shows: a whole one, and the places where the reading was worst."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from harvest_hil.harness.kind import Picture
from harvest_hil.harness.report.thumbnail import WIDTH_PX, thumbnail
from harvest_hil.harness.residue.ground import Ground
from harvest_hil.stack.perception.overlay import overlay
from harvest_hil.stack.record import Awaited, Result
from harvest_hil.stack.residue.cover_map import Grid, cell_cover_pct, pooled_cover_pct
from harvest_hil.stack.residue.sighting import Sighting
from harvest_models.runtime.tasks import RESIDUE

Part = tuple[slice, slice]


class _Kept(NamedTuple):
    rank: float
    """Of two for one place in the report, the higher stays."""
    caption: str
    image: np.ndarray
    mask: np.ndarray


class Gallery(Awaited):
    """Unlike an `Album` it keeps parts of photos, since a whole one may have 20 megapixels."""

    def __init__(self, grid: Grid, ground: Ground) -> None:
        super().__init__()
        self._grid, self._ground = grid, ground
        self._true_pct = cell_cover_pct(ground.cells)
        self._kept: dict[str, _Kept] = {}

    def consider(self, result: Result, to_ground: np.ndarray) -> None:
        if (image := self.image_of(result)) is None:
            return
        at, keep = f"at {result.frame_t_s:g} s", partial(self._keep, image, result.value)
        if reason := result.value.reason:
            keep("rejected", -result.frame_t_s, f"First rejected, {at}: {reason}", _around(image, 0.5, 0.5))
            return
        cells, grid = result.value.cells, self._grid
        down, across = (np.indices(cells.shape[:2]) + 0.5) / np.reshape(cells.shape[:2], (2, 1, 1))
        east_m, north_m = np.tensordot(to_ground, [across, down, np.ones_like(down)], 1)
        column, row = np.floor([east_m / grid.step_m[0], north_m / grid.step_m[1]]).astype(int)
        inside = (column >= 0) & (column < grid.shape[1]) & (row >= 0) & (row < grid.shape[0])
        under = row * inside, column * inside
        errors = np.where(inside, cell_cover_pct(cells) - self._true_pct[under], np.nan)
        shaded = self._ground.shaded[under] & inside
        if (cover_pct := pooled_cover_pct(cells)) is not None:
            # The most telling whole photo has both sun and shadow in it.
            rank = inside.mean() + min(shaded.mean(), 0.5)
            keep("whole", rank, f"A whole photo, {at}: {cover_pct:.1f} % cover", np.s_[:, :])
        window = tuple(max(1, round(n * WIDTH_PX / image.shape[1] * cells.shape[1])) for n in (1, 0.75))
        for light, where in (("sun", ~shaded), ("shadow", shaded)):
            known = where & np.isfinite(errors)
            share = cv2.blur(known.astype(float), window)
            mean = np.where(share > 0.6, cv2.blur(np.where(known, errors, 0.0), window) / (share + 1e-9), 0)
            if mean.any():
                worst = np.abs(mean).argmax()
                caption = f"The worst place in {light}, {at}, at full size: {mean.flat[worst]:+.1f} points"
                keep(
                    light,
                    abs(mean.flat[worst]),
                    caption,
                    _around(image, across.flat[worst], down.flat[worst]),
                )

    def pictures(self) -> list[Picture]:
        kept = [self._kept[name] for name in ("whole", "sun", "shadow", "rejected") if name in self._kept]
        return [
            Picture(caption, (thumbnail(image), thumbnail(overlay(image, mask, RESIDUE))))
            for _, caption, image, mask in kept
        ]

    def _keep(
        self, image: np.ndarray, seen: Sighting, name: str, rank: float, caption: str, part: Part
    ) -> None:
        if name not in self._kept or rank > self._kept[name].rank:
            # Copies, so that the whole photo can be let go.
            self._kept[name] = _Kept(rank, caption, image[part].copy(), mask_of(image, seen)[part].copy())


def mask_of(image: np.ndarray, seen: Sighting) -> np.ndarray:
    """Blank for a photo that was rejected, and so never read."""
    return seen.segmentation.mask if seen.segmentation else np.zeros(image.shape[:2], np.uint8)


def _around(image: np.ndarray, across: float, down: float) -> Part:
    sides = np.minimum(image.shape[:2], (WIDTH_PX * 3 // 4, WIDTH_PX))
    corner = np.multiply(image.shape[:2], (down, across)) - sides / 2
    top, left = np.clip(corner, 0, image.shape[:2] - sides).astype(int)
    return np.s_[top : top + sides[0], left : left + sides[1]]
