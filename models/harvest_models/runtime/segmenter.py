"""Runs a segmentation model on a photo."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from harvest_models.runtime.network import Network
from harvest_models.runtime.segmentation import Segmentation, best
from harvest_models.runtime.tasks import IMPURITY, Task
from harvest_models.runtime.tiling import tiled_scores


class Segmenter:
    """Images are BGR bytes of any size. `path` is a model or its description; None is the shipped one."""

    def __init__(
        self, path: Path | None = None, provider: str = "cpu", threads: int = 1, task: Task = IMPURITY
    ) -> None:
        self.path = Path(path or task.model)
        # Tiles side by side use several cores better than one tile at a time does.
        self._tile_threads = threads if task.fit == "tile" else 1
        self._network = Network(self.path, provider, threads // self._tile_threads)
        self.spec, self.input_size = self._network.spec, self._network.size
        self._tiled = (self.spec.fit or task.fit) == "tile"
        names = [_ours(name, task) for name in self.spec.classes]
        if not set(task.needed) <= set(names):
            raise ValueError(
                f"{self.path}: the model needs the classes {' and '.join(task.needed)}, "
                f"but has {', '.join(names)}"
            )
        self.classes = tuple(dict.fromkeys([*task.classes, *names]))
        """Masks count through these, whatever the network's own order."""
        self.known = frozenset(names)
        self.pixel_weight = self.spec.pixel_weight
        self.trained_on = frozenset(self.spec.trained_on)
        self._ids = np.zeros(256, np.uint8)
        self._ids[: len(names)] = [self.classes.index(name) for name in names]

    def read(self, image: np.ndarray) -> Segmentation:
        return self._read_tiles(image) if self._tiled else self._read_resized(image)

    def class_px(self, image: np.ndarray) -> np.ndarray:
        """How many of the photo's pixels each class has, without making a mask of the photo's size."""
        return self.read(image).shares(1, 1)[0, 0].astype(float) * (image.shape[0] * image.shape[1])

    def segment(self, image: np.ndarray) -> np.ndarray:
        """The class of each pixel, as bytes at the photo's size."""
        return self.read(image).mask

    def _read_resized(self, image: np.ndarray) -> Segmentation:
        size = upright_size(image, self.input_size)
        small = shrink(image, size)
        if size == self.input_size:
            planes = self._network(small)
        else:
            planes = self._network(small.transpose(1, 0, 2)).transpose(0, 2, 1)
        scores = planes[: len(self.spec.classes)]

        def enlarge() -> np.ndarray:
            return best([cv2.resize(plane, image.shape[1::-1]) for plane in scores], self._ids)

        return Segmentation(len(self.classes), best(scores, self._ids), enlarge, self._thin(planes[-1]))

    def _read_tiles(self, image: np.ndarray) -> Segmentation:
        labels, thin = np.empty(image.shape[:2], np.uint8), np.empty(image.shape[:2], np.float32)
        network = self._network
        for region, planes in tiled_scores(image, network, network.size, network.fixed, self._tile_threads):
            labels[region] = best(planes[: len(self.spec.classes)], self._ids)
            if self.spec.thin_class:
                thin[region] = planes[-1]
        return Segmentation(len(self.classes), labels, thin=self._thin(thin))

    def _thin(self, plane: np.ndarray) -> tuple[int, np.ndarray] | None:
        name = self.spec.thin_class
        return (int(self._ids[self.spec.classes.index(name)]), plane) if name else None


def upright_size(image: np.ndarray, size: tuple[int, int]) -> tuple[int, int]:
    """`size`, turned where the photo stands the other way up, so that the photo is not squashed."""
    turned = (image.shape[0] - image.shape[1]) * (size[1] - size[0]) < 0
    return (size[1], size[0]) if turned else size


def shrink(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Averages down to (width, height). OpenCV halves several times faster than it takes any other ratio."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_AREA)
    # Within a factor of two, a linear blend misses no pixel.
    near = image.shape[1] < 2 * size[0] and image.shape[0] < 2 * size[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR if near else cv2.INTER_AREA)


def _ours(name: str, task: Task) -> str:
    plain = name.strip("_ ").casefold()
    if plain == "background":
        return task.classes[0]
    return plain if plain in task.classes else name
