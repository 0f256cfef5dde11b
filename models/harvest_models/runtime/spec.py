"""What must be known about a network to use it."""

from __future__ import annotations

import difflib
import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import MISSING, asdict, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import cv2
import numpy as np

FORMAT = 1
PAPER_PIXEL_WEIGHT = 0.0841  # Chen et al.
MAX_CLASSES, MAX_SIDE_PX = 250, 8192
BOX_LAYOUTS = ("centres", "stems", "objectness", "corners")
_CHOICES = {
    "channels": ("rgb", "bgr", "grey"),
    "scale": (1, 255),
    "fit": (None, "resize", "tile"),
    "activation": (None, "none", "sigmoid"),
}
S = TypeVar("S", bound="Spec")


@dataclass(frozen=True)
class Spec:
    """Each field is an entry of an ONNX file's metadata, as JSON, or a key of a description."""

    LEAST_CLASSES: ClassVar[int] = 2

    classes: tuple[str, ...]
    """Of the output's planes, in order. Planes that share a name count as one class."""
    mean: tuple[float, ...]
    """The network takes (pixel - mean) / std, where a pixel runs from 0 to `scale`."""
    std: tuple[float, ...]
    scale: int = 1
    channels: str = "rgb"
    size: tuple[int, ...] | None = None
    """The input's width and height, where the graph leaves them open. Tiles may be smaller."""
    fit: str | None = None
    output: str | None = None
    activation: str | None = None
    """What the network has done to its output, where that is a single plane for two classes."""
    pixel_weight: float = PAPER_PIXEL_WEIGHT
    """Mass of an impurity pixel over that of a grain pixel, for this model's masks."""
    thin_class: str | None = None
    """A last plane gives this class's true share of each pixel, which counts what is too thin for a mask."""
    network: Mapping[str, Any] | None = None
    """The `arch` and `width` from which training builds the network again."""
    trained_on: tuple[str, ...] = ()
    """The `photo_digest` of each real photo that it has learnt from."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be {' or '.join(str(each) for each in choices if each)}")
        if not (_texts(self.classes) and self.LEAST_CLASSES <= len(self.classes) <= MAX_CLASSES):
            raise ValueError(f"classes must be a list of {self.LEAST_CLASSES} to {MAX_CLASSES} names")
        lengths = (1,) if self.channels == "grey" else (1, 3)
        if not (_numbers(self.mean, lengths) and _numbers(self.std, lengths) and min(self.std) > 0):
            raise ValueError("mean and std must each be a number, or one for each channel, with std above 0")
        if max(*self.mean, *self.std) > self.scale:
            raise ValueError(f"mean and std are above {self.scale}: for pixels from 0 to 255, say scale: 255")
        if self.size is not None and not (
            _numbers(self.size, (2,)) and all(side in range(32, MAX_SIDE_PX + 1) for side in self.size)
        ):
            raise ValueError(f"size must be [width, height], each from 32 to {MAX_SIDE_PX}")
        if not (_numbers((self.pixel_weight,), (1,)) and self.pixel_weight > 0):
            raise ValueError("pixel_weight must be a number above 0")
        if self.thin_class not in (None, *self.classes):
            raise ValueError("thin_class must be one of the classes")
        if not _texts(self.trained_on):
            raise ValueError("trained_on must be a list of digests")

    @classmethod
    def of(cls: type[S], keys: Mapping[str, Any]) -> S:
        names = [field.name for field in fields(cls)]
        for key in keys:
            if key not in names:
                near = difflib.get_close_matches(str(key).lower(), [*names, "onnx"], 1)
                raise ValueError(f"unknown key {key!r}" + (f"; did you mean {near[0]}?" if near else ""))
        for field in fields(cls):
            if field.default is MISSING and field.name not in keys:
                raise ValueError(f"it gives no {field.name}")
        values: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in keys.items()
        }
        for key, repeats in (("mean", 1), ("std", 1), ("size", 2)):
            if isinstance(values.get(key), int | float):
                values[key] = (values[key],) * repeats
        return cls(**values)

    def to_metadata(self) -> dict[str, str]:
        values = {"format": FORMAT, **asdict(self)}
        return {name: json.dumps(value) for name, value in values.items() if value is not None}

    def pixels(self, images: np.ndarray) -> np.ndarray:
        """From BGR bytes (image, y, x, colour) to bytes in the network's channels (image, colour, y, x)."""
        if self.channels == "grey":
            return np.array([cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in images])[:, None]
        return (images[..., ::-1] if self.channels == "rgb" else images).transpose(0, 3, 1, 2)

    def tensor(self, images: np.ndarray) -> np.ndarray:
        """The same, as the floats that the network takes."""
        planes = self.pixels(images).astype(np.float32, order="C")
        unit = 255 / self.scale
        if any(self.mean):
            planes -= unit * np.array(self.mean, np.float32)[:, None, None]
        planes *= 1 / (unit * np.array(self.std, np.float32)[:, None, None])
        return planes


@dataclass(frozen=True)
class BoxSpec(Spec):
    """Of a detector. With `fit: tile` a photo gets the area of `size`, or more. Otherwise it fits inside."""

    LEAST_CLASSES = 1

    boxes: str = "centres"
    """What the output has for each box: one of `BOX_LAYOUTS`."""
    min_score: float = 0.25
    max_overlap: float = 0.7
    """The IoU above which the less sure of two boxes is dropped."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.boxes not in BOX_LAYOUTS:
            raise ValueError(f"boxes must be {' or '.join(BOX_LAYOUTS)}")
        for name in ("min_score", "max_overlap"):
            if not (_numbers((getattr(self, name),), (1,)) and 0 < getattr(self, name) <= 1):
                raise ValueError(f"{name} must be a number above 0, and 1 at the most")


def metadata_keys(metadata: Mapping[str, str], kind: type[Spec] = Spec) -> dict[str, Any]:
    """The keys of a `Spec` in an ONNX file's metadata. A file that has no `format` is somebody else's."""
    if not metadata.get("format", "").isdecimal():
        return {}
    if int(metadata["format"]) > FORMAT:
        raise ValueError(f"it is in format {metadata['format']}, from a later harvest-hil: upgrade")
    keys = {}
    for name in {field.name for field in fields(kind)} & set(metadata):
        try:
            keys[name] = json.loads(metadata[name])
        except json.JSONDecodeError:
            raise ValueError(f"{name} in its metadata is not JSON") from None
    return keys


def photo_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def _texts(values: object) -> bool:
    return isinstance(values, tuple) and all(isinstance(value, str) for value in values)


def _numbers(values: object, lengths: tuple[int, ...]) -> bool:
    return (
        isinstance(values, tuple)
        and len(values) in lengths
        and all(isinstance(value, int | float) and math.isfinite(value) for value in values)
    )
