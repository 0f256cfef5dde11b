"""Gives any segmentation graph one face: BGR bytes in, a plane of scores for each class out."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from harvest_models.runtime.description import is_description, read_description
from harvest_models.runtime.session import first_line, open_session
from harvest_models.runtime.spec import Spec, metadata_keys

_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}


class Network:
    def __init__(self, path: Path, provider: str, threads: int) -> None:
        onnx, described = read_description(path)
        self._session = open_session(onnx, provider, threads)
        try:
            keys = metadata_keys(self._session.get_modelmeta().custom_metadata_map) | described
            if not (keys or is_description(path)):
                raise ValueError(
                    f"it does not say what its classes are. Name {path.stem}.yaml instead, a file beside it "
                    "such as {classes: [background, grain, impurity], mean: [0.485, 0.456, 0.406], "
                    "std: [0.229, 0.224, 0.225]}"
                )
            self.spec = Spec.of(keys)
            self._read_input()
            # Also warms the provider up, so that the first real frame is not late.
            self(np.zeros((*self.size[::-1], 3), np.uint8))
        except ValueError as error:
            raise ValueError(f"{path}: not a usable segmentation model: {error}") from None

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """Floats (plane, y, x), at whatever size the network gives them."""
        prepare = self.spec.pixels if self._type == np.uint8 else self.spec.tensor
        batch = prepare(np.broadcast_to(image, (self._batch, *image.shape)))
        batch = np.ascontiguousarray(batch.transpose(self._axes), self._type)
        try:
            output = np.asarray(self._session.run([self._output], {self._input: batch})[0])[0]
        except Exception as error:  # onnxruntime's errors share no base class
            raise ValueError(
                f"it fails on {image.shape[1]} x {image.shape[0]} pixels: {first_line(error)}"
            ) from None
        planes = self._planes(output)
        if not np.isfinite(planes[:, ::7, ::7]).all():
            raise ValueError("its output is not finite")
        return planes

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

    def _planes(self, output: np.ndarray) -> np.ndarray:
        classes = len(self.spec.classes)
        wanted = classes + bool(self.spec.thin_class)
        if output.ndim == 2:
            output = output[None]
        elif output.ndim == 3 and output.shape[2] in (1, wanted) and output.shape[0] not in (1, wanted):
            output = output.transpose(2, 0, 1)
        if output.ndim != 3:
            raise ValueError(f"its output must be an image, not of shape {output.shape}")
        if len(output) == wanted:
            return np.ascontiguousarray(output, np.float32)
        if len(output) == 1 and output.dtype.kind in "iub":
            if output.max() >= classes:
                raise ValueError(
                    f"its output has the class id {output.max()}, but {classes} classes are named"
                )
            return (output == np.arange(wanted)[:, None, None]).astype(np.float32)
        if len(output) == 1 and wanted == 2:
            if not self.spec.activation:
                raise ValueError("its output is one plane: say activation: none for logits, or sigmoid")
            level = np.full_like(output, 0.5 if self.spec.activation == "sigmoid" else 0)
            return np.concatenate([level, output], dtype=np.float32)
        raise ValueError(f"its output of shape {output.shape} has no plane for each of {classes} classes")
