"""Mask files: grey, palette or colour images, and NumPy arrays."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import Image, ImageOps

from harvest_models.data.dataset import Boxes
from harvest_models.data.orientation import upright_pixels
from harvest_models.data.photos import check_pixels, open_image

TRANSPARENT = -(2**31)
_MOST_VALUES = 256
_LOSSLESS = {"PNG", "BMP", "TIFF", "GIF", "PPM"}

Kind = Literal["grey", "palette", "colour"]


@dataclass(frozen=True)
class Survey:
    """What a mask file holds."""

    size: tuple[int, int]
    kind: Kind
    colours: dict[int, str | None]
    """Each stored value, with the colour that a viewer shows for it."""


@dataclass(frozen=True, eq=False)
class Painting:
    path: Path
    ids: dict[int, int]
    """By stored value."""
    orientation: int

    def mask(self) -> np.ndarray:
        values = _read(self.path)[0]
        stored = np.array(sorted(self.ids))
        ids = np.array([self.ids[value] for value in stored], np.uint8)
        if values.dtype == np.uint8:
            table = np.zeros(256, np.uint8)
            table[stored] = ids
            mask = cv2.LUT(np.ascontiguousarray(values), table)
        else:
            found, lengths = _runs(values)
            mask = ids.take(np.searchsorted(stored, found), mode="clip").repeat(lengths).reshape(values.shape)
        return upright_pixels(mask, self.orientation)

    def boxes(self) -> Boxes:
        raise ValueError(f"{self.path}: a mask does not tell objects apart, so it gives no boxes")


def survey(path: Path) -> Survey:
    values, kind, palette = _read(path)
    found = np.unique(_runs(values)[0]).tolist()
    if len(found) > _MOST_VALUES:
        raise ValueError(
            f"{path}: {len(found)} different values are too many for a mask: "
            "it is a photo or an overlay, or its edges were smoothed"
        )

    def colour(value: int) -> str | None:
        if kind == "palette":
            return f"#{palette[3 * value : 3 * value + 3].ljust(3, bytes(1)).hex()}"
        if value < 0 or (kind == "grey" and value > 255):
            return None
        return f"#{value * (0x010101 if kind == 'grey' else 1):06x}"

    return Survey((values.shape[1], values.shape[0]), kind, {value: colour(value) for value in found})


def _runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The value and length of each run of like pixels. A mask has few, so work on them is quick."""
    flat = values.ravel()
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    return flat[starts], np.diff(starts, append=flat.size)


def _read(path: Path) -> tuple[np.ndarray, Kind, bytes]:
    """A number for each pixel (a colour is 0xRRGGBB), what the numbers are, and the palette."""
    if path.suffix.lower() == ".npy":
        return _read_array(path), "grey", b""
    with open_image(path) as image:
        if image.format not in _LOSSLESS:
            raise ValueError(
                f"a mask cannot be {image.format}, which blurs one class into another: export it as PNG"
            )
        check_pixels(image.size)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "P":
            return np.asarray(image), "palette", bytes(image.getpalette() or ())
        if len(image.getbands()) == 1:
            return _whole(np.asarray(image)), "grey", b""
        return *_read_colours(image, path), b""


def _read_colours(image: Image.Image, path: Path) -> tuple[np.ndarray, Kind]:
    if image.format == "PNG":
        with path.open("rb") as file:
            if file.read(25)[24] == 16:  # the header's bit depth; Pillow would keep only the high bytes
                raise ValueError("a 16-bit mask must have one channel: save it as grey, or with 8 bits")
    argb, lengths = _runs(np.frombuffer(image.convert("RGBA").tobytes("raw", "BGRA"), "<i4"))
    colours, blues, shown = argb & 0xFFFFFF, argb & 0xFF, argb >> 24 != 0
    is_grey = (colours == blues * 0x010101)[shown].all()
    values = np.where(shown, blues if is_grey else colours, np.int32(TRANSPARENT))
    return values.repeat(lengths).reshape(image.height, image.width), "grey" if is_grey else "colour"


def _read_array(path: Path) -> np.ndarray:
    try:
        try:
            array: np.ndarray = np.lib.format.open_memmap(path, "r")
        except (ValueError, EOFError):
            raise ValueError("not a whole .npy file of numbers") from None
        if array.ndim == 3 and 1 in (array.shape[0], array.shape[2]):
            array = array[..., 0] if array.shape[2] == 1 else array[0]
        if array.ndim != 2 or not array.size:
            raise ValueError(f"a mask must be one id for each pixel, as (height, width), not {array.shape}")
        check_pixels(array.shape)
        return _whole(np.array(array))
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _whole(values: np.ndarray) -> np.ndarray:
    if values.dtype in (np.uint8, bool):
        return values.astype(np.uint8, copy=False)
    if values.dtype.kind in "iuf":
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int32)
        if (whole == values).all():
            return whole
    raise ValueError("a mask must hold whole numbers, which are class ids")
