"""Runs a segmentation model on a photo."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from harvest_models.runtime.session import first_line, open_session
from harvest_models.runtime.spec import Spec

IMPURITY_MODEL = Path(__file__).with_name("weights") / "impurity.onnx"


class Segmenter:
    """Images are BGR bytes of any size. `path` is an ONNX file with a `Spec`; None is the impurity model."""

    def __init__(self, path: Path | None = None, provider: str = "cpu", threads: int = 1) -> None:
        self.path = Path(path or IMPURITY_MODEL)
        self._session = open_session(self.path, provider, threads)
        try:
            self._spec = Spec.from_metadata(self._session.get_modelmeta().custom_metadata_map)
            self._input, self.input_size = self._only_input()
            self._try_once()
        except ValueError as error:
            raise ValueError(f"{self.path}: not a usable segmentation model: {error}") from None
        self.classes = self._spec.classes
        self.pixel_weight = self._spec.pixel_weight

    def class_px(self, image: np.ndarray) -> np.ndarray:
        """How many of the photo's pixels each class has, without making a mask of the photo's size."""
        labels = _best(self._scores(image))
        counts = np.bincount(labels.ravel(), minlength=len(self.classes))
        return counts * (image.shape[0] * image.shape[1] / labels.size)

    def segment(self, image: np.ndarray) -> np.ndarray:
        """The class of each pixel, as bytes at the photo's size."""
        size = image.shape[1], image.shape[0]
        return _best([cv2.resize(plane, size) for plane in self._scores(image)])

    def _scores(self, image: np.ndarray) -> list[np.ndarray]:
        width, height = self.input_size
        # An upright photo is laid on its side, so that it is not squashed.
        turned = (image.shape[0] - image.shape[1]) * (height - width) < 0
        small = (
            shrink(image, (height, width)).transpose(1, 0, 2) if turned else shrink(image, (width, height))
        )
        scores = self._session.run(None, {self._input: self._spec.tensor(small[None])})[0][0]
        return [plane.T if turned else plane for plane in scores]

    def _only_input(self) -> tuple[str, tuple[int, int]]:
        inputs = self._session.get_inputs()
        shape = inputs[0].shape if len(inputs) == 1 else []
        if len(shape) != 4 or shape[1] != 3 or not all(isinstance(side, int) for side in shape[2:]):
            raise ValueError("it needs one input, of shape 1 x 3 x height x width with a fixed size")
        return inputs[0].name, (shape[3], shape[2])

    def _try_once(self) -> None:
        """Also warms the provider up, so that the first real frame is not late."""
        blank = np.zeros((1, *self.input_size[::-1], 3), np.uint8)
        try:
            scores = np.asarray(self._session.run(None, {self._input: self._spec.tensor(blank)})[0])
        except Exception as error:  # onnxruntime's errors share no base class
            raise ValueError(first_line(error)) from None
        if scores.ndim != 4 or scores.shape[1] != len(self._spec.classes) or scores.dtype != np.float32:
            raise ValueError(
                f"its output must be a plane of floats for each of {len(self._spec.classes)} classes"
            )
        if not np.isfinite(scores).all():
            raise ValueError("its output is not finite")


def shrink(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Averages down to (width, height). OpenCV halves several times faster than it takes any other ratio."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_AREA)
    # Within a factor of two, a linear blend misses no pixel.
    near = image.shape[1] < 2 * size[0] and image.shape[0] < 2 * size[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR if near else cv2.INTER_AREA)


def _best(planes: list[np.ndarray]) -> np.ndarray:
    """argmax, which numpy does slowly across planes."""
    labels, top = np.zeros(planes[0].shape, np.uint8), planes[0]
    for label, plane in enumerate(planes[1:], 1):
        labels[plane > top] = label
        top = np.maximum(top, plane)
    return labels
