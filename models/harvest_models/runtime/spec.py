"""What a segmentation model's ONNX file says about itself."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields

import numpy as np


@dataclass(frozen=True)
class Spec:
    """Each field is one metadata entry, as JSON. The input's size is the graph's own."""

    classes: tuple[str, ...]
    mean: tuple[float, ...]
    """Of red, green and blue, on a scale of 0 to 1. The network takes (RGB - mean) / std."""
    std: tuple[float, ...]
    pixel_weight: float
    """Mass of an impurity pixel over that of a grain pixel, for this model's masks."""

    def __post_init__(self) -> None:
        if not (isinstance(self.classes, tuple) and all(isinstance(name, str) for name in self.classes)):
            raise ValueError("classes must be a list of names")
        if not (_numbers(self.mean, 3) and _numbers(self.std, 3) and min(self.std) > 0):
            raise ValueError("mean and std must be three numbers each, with std above 0")
        if not (_numbers((self.pixel_weight,), 1) and self.pixel_weight > 0):
            raise ValueError("pixel_weight must be a number above 0")

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> Spec:
        values = {}
        for name in (field.name for field in fields(cls)):
            if name not in metadata:
                raise ValueError(f"its metadata has no {name}")
            try:
                value = json.loads(metadata[name])
            except json.JSONDecodeError:
                raise ValueError(f"{name} in its metadata is not JSON") from None
            values[name] = tuple(value) if isinstance(value, list) else value
        return cls(**values)  # type: ignore[arg-type]

    def to_metadata(self) -> dict[str, str]:
        return {name: json.dumps(value) for name, value in asdict(self).items()}

    def tensor(self, images: np.ndarray) -> np.ndarray:
        """From BGR bytes (image, y, x, colour) to the network's input (image, colour, y, x)."""
        planes = images[..., ::-1].transpose(0, 3, 1, 2).astype(np.float32, order="C")
        planes -= 255 * np.array(self.mean, np.float32)[:, None, None]
        planes *= 1 / (255 * np.array(self.std, np.float32)[:, None, None])
        return planes


def _numbers(values: object, count: int) -> bool:
    return (
        isinstance(values, tuple)
        and len(values) == count
        and all(isinstance(value, int | float) and math.isfinite(value) for value in values)
    )
