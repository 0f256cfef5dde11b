"""An ONNX graph that takes images, whatever its layout and its type of number."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from harvest_models.runtime.description import read_description
from harvest_models.runtime.session import first_line, open_session
from harvest_models.runtime.spec import Spec

S = TypeVar("S", bound=Spec)

_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}


class Graph(ABC, Generic[S]):
    kind: ClassVar[str]

    def __init__(self, path: Path, provider: str, threads: int) -> None:
        onnx, described = read_description(path)
        self._session = open_session(onnx, provider, threads)
        try:
            self.spec: S = self._describe(path, self._session.get_modelmeta().custom_metadata_map, described)
            self._read_input()
            # Also warms the provider up, so that the first real frame is not late.
            self(np.zeros((*self.size[::-1], 3), np.uint8))
        except ValueError as error:
            raise ValueError(f"{path}: not a usable {self.kind} model: {error}") from None

    @abstractmethod
    def __call__(self, image: np.ndarray) -> Any: ...

    @abstractmethod
    def _describe(self, path: Path, metadata: Mapping[str, str], described: dict[str, Any]) -> S: ...

    def _run(self, image: np.ndarray) -> np.ndarray:
        prepare = self.spec.pixels if self._type == np.uint8 else self.spec.tensor
        batch = prepare(np.broadcast_to(image, (self._batch, *image.shape)))
        batch = np.ascontiguousarray(batch.transpose(self._axes), self._type)
        try:
            return np.asarray(self._session.run([self._output], {self._input: batch})[0])[0]
        except Exception as error:  # onnxruntime's errors share no base class
            raise ValueError(
                f"it fails on {image.shape[1]} x {image.shape[0]} pixels: {first_line(error)}"
            ) from None

    def _read_input(self) -> None:
        inputs, spec = self._session.get_inputs(), self.spec
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in _TYPES:
            raise ValueError("it needs one input: a batch of images, as floats or bytes")
        self._input, self._type = inputs[0].name, _TYPES[inputs[0].type]
        shape = [side if isinstance(side, int) and side > 0 else None for side in inputs[0].shape]
        last = shape[3] in (1, 3)
        self._axes = (0, 2, 3, 1) if last else (0, 1, 2, 3)
        batch, channels, height, width = (shape[axis] for axis in np.argsort(self._axes))
        self._batch = batch or 1
        if channels not in (None, 1 if spec.channels == "grey" else 3):
            raise ValueError(
                f"its input has {channels} channel(s), which does not fit channels: {spec.channels}"
            )
        self.fixed = bool(width and height)
        if width and height:
            self.size = width, height
            if spec.size not in (None, self.size):
                raise ValueError(f"size must be [{width}, {height}], as the graph's is, or be left out")
        elif spec.size:
            self.size = int(spec.size[0]), int(spec.size[1])
        else:
            raise ValueError("it takes images of any size: give size: [width, height], as it was trained")
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = spec.output or outputs[0]
        if self._output not in outputs:
            raise ValueError(f"output must be one of {', '.join(outputs)}")
