"""What a model or a baseline makes of one photo."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import cv2
import numpy as np


@dataclass
class Segmentation:
    classes: int
    labels: np.ndarray
    """Class ids as bytes, at the size at which the network gives them."""
    enlarge: Callable[[], np.ndarray] | None = None
    """Makes the mask, where that is another size. It costs more than counting does."""
    thin: tuple[int, np.ndarray] | None = None
    """A class, and its true share of each pixel, which counts what is too thin for `labels`."""

    @cached_property
    def mask(self) -> np.ndarray:
        """Class ids as bytes, at the photo's size."""
        return self.enlarge() if self.enlarge else self.labels

    def shares(self, columns: int, rows: int) -> np.ndarray:
        """Each class's share of the area of each cell of a grid over the photo: (row, column, class)."""
        shares = np.zeros((rows, columns, self.classes), np.float32)
        for label in range(int(self.labels.max()) + 1):
            shares[..., label] = _cell_means((self.labels == label).view(np.uint8), columns, rows)
        if self.thin:
            # What is too thin for the mask lies on the first class, the ground.
            label, plane = self.thin
            moved = np.minimum(_cell_means(plane, columns, rows) - shares[..., label], shares[..., 0])
            shares[..., label] += moved
            shares[..., 0] -= moved
        return shares


class Reader(Protocol):
    classes: tuple[str, ...]
    known: frozenset[str]
    trained_on: frozenset[str]

    def read(self, image: np.ndarray) -> Segmentation: ...

    def segment(self, image: np.ndarray) -> np.ndarray: ...


def best(planes: Sequence[np.ndarray] | np.ndarray, ids: np.ndarray) -> np.ndarray:
    """The id of the highest plane at each pixel. numpy's argmax is slow across planes."""
    winner, top = np.zeros(planes[0].shape, np.uint8), planes[0]
    for number in range(1, len(planes)):
        np.maximum(winner, (planes[number] > top).view(np.uint8) * np.uint8(number), out=winner)
        top = np.maximum(top, planes[number])
    return cv2.LUT(winner, ids)


def _cell_means(plane: np.ndarray, columns: int, rows: int) -> np.ndarray:
    if plane.shape[0] < rows or plane.shape[1] < columns:
        return cv2.resize(plane.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
    ys = np.linspace(0, plane.shape[0], rows + 1).round().astype(int)
    xs = np.linspace(0, plane.shape[1], columns + 1).round().astype(int)
    bands = [cv2.reduce(plane[top:end], 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F)[0] for top, end in pairwise(ys)]
    return np.add.reduceat(np.array(bands, float), xs[:-1], axis=1) / np.outer(np.diff(ys), np.diff(xs))
