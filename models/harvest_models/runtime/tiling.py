"""Runs a network over a photo of any size at the photo's own scale, in tiles that fade into each other."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np

ALIGN_PX = 32
"""Tiles start at multiples of a network's coarsest stride, so that each pools the same pixels."""
OVERLAP_PX = 64

Region = tuple[slice, slice]


@dataclass(frozen=True)
class _Axis:
    length: int
    tile: int
    overlap: int
    starts: range

    @classmethod
    def of(cls, length: int, tile: int, fixed: bool) -> _Axis:
        overlap = min(OVERLAP_PX, tile // 4)
        count = max(ceil((length - overlap) / (tile - overlap)), 1)
        if not fixed:
            even = ceil(((length - overlap) / count + overlap) / ALIGN_PX) * ALIGN_PX
            tile = min(max(even, 2 * ALIGN_PX), tile)
        return cls(length, tile, overlap, range(0, count * (tile - overlap), tile - overlap))

    def own(self, start: int) -> int:
        """How much of a tile no later tile covers."""
        return self.length - start if start == self.starts[-1] else self.starts.step

    @property
    def fade(self) -> np.ndarray:
        """A tile's outermost pixels, which have seen its padding, count for nothing."""
        return np.linspace(-0.5, 1.5, self.overlap, dtype=np.float32).clip(0, 1)


def tiled_scores(
    image: np.ndarray,
    network: Callable[[np.ndarray], np.ndarray],
    size: tuple[int, int],
    fixed: bool,
    threads: int,
) -> Iterator[tuple[Region, np.ndarray]]:
    """Yields the finished scores of each region of the photo. Only a row of tiles is held at a time."""
    across, down = _Axis.of(image.shape[1], size[0], fixed), _Axis.of(image.shape[0], size[1], fixed)

    def score(top: int, left: int) -> np.ndarray:
        tile = image[top : top + down.tile, left : left + across.tile]
        short = down.tile - tile.shape[0], across.tile - tile.shape[1]
        planes = network(cv2.copyMakeBorder(tile, 0, short[0], 0, short[1], cv2.BORDER_REFLECT))
        if planes.shape[1:] == (down.tile, across.tile):
            return planes
        return np.array([cv2.resize(plane, (across.tile, down.tile)) for plane in planes])

    above: dict[int, np.ndarray] = {}
    with ThreadPoolExecutor(threads) as pool:
        rows = ([pool.submit(score, top, left) for left in across.starts] for top in down.starts)
        ahead = next(rows)
        for top in down.starts:
            row, ahead, before = ahead, next(rows, []), None
            for left in across.starts:
                planes = row.pop(0).result()
                if before is not None:
                    _blend(planes[:, :, : across.overlap], before, across.fade)
                before = planes[:, :, across.starts.step :]
                planes = planes[:, :, : across.own(left)]
                if top:
                    _blend(planes[:, : down.overlap], above[left], down.fade[:, None])
                above[left] = planes[:, down.starts.step :].copy()
                region = slice(top, top + down.own(top)), slice(left, left + across.own(left))
                yield region, planes[:, : down.own(top)]


def _blend(new: np.ndarray, old: np.ndarray, weight: np.ndarray) -> None:
    new -= old
    new *= weight
    new += old
