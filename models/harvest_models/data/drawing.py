"""Masks and boxes from the shapes that were drawn on a photo."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from harvest_models.data.dataset import UNLABELLED, Boxes
from harvest_models.data.naming import Label
from harvest_models.data.orientation import upright_boxes, upright_pixels
from harvest_models.data.regions import Box, Polygon, Region, corners
from harvest_models.data.scores import IGNORE

_BURIED_BELOW = 0.1  # of a shape's area left showing; not 0, as an outline strays over the one round it


@dataclass(frozen=True, eq=False)
class Shape:
    label: Label
    box: Box | None
    """None for what is no object of its own: a point, a line or a part."""
    regions: tuple[Region, ...] = ()
    """Empty where only the box is known."""
    doubtful: bool = False
    """A crowd, or a difficult object: its box counts for nothing."""
    is_part: bool = False
    """Of an object whose box an earlier shape has."""


@dataclass(frozen=True, eq=False)
class Drawing:
    shapes: tuple[Shape, ...]
    ids: tuple[int, ...]
    size: tuple[int, int]
    """Of the photo as it was drawn on."""
    orientation: int
    """The EXIF turn from there to upright."""
    layered: bool
    """Whether the order of the shapes is one that the user saw and chose."""

    def mask(self) -> np.ndarray:
        mask = np.full(self.size[::-1], UNLABELLED, np.uint8)
        for shape, value in zip(self.shapes, self.ids, strict=True):
            if shape.box and not shape.regions and value != UNLABELLED:
                window, inside = Polygon(corners(shape.box)).patch(*self.size)
                mask[window][inside] = IGNORE
        patches = [
            (*region.patch(*self.size), value)
            for shape, value in zip(self.shapes, self.ids, strict=True)
            for region in shape.regions
        ]
        for window, inside, value in patches:
            np.copyto(mask[window], value, where=inside)
        if not self.layered:
            # Nobody outlines a thing so as to hide it, so one that lies under others was meant to be on top.
            areas = [np.count_nonzero(inside) for _, inside, _ in patches]
            for i in np.argsort(areas, kind="stable")[::-1]:
                window, inside, value = patches[i]
                if np.count_nonzero(inside & (mask[window] == value)) < _BURIED_BELOW * areas[i]:
                    np.copyto(mask[window], value, where=inside)
        return upright_pixels(mask, self.orientation)

    def boxes(self) -> Boxes:
        pairs = [
            (s, value)
            for s, value in zip(self.shapes, self.ids, strict=True)
            if s.box and value != UNLABELLED
        ]
        xyxy = np.array([shape.box for shape, _ in pairs], np.float64).reshape(-1, 4).clip(0, self.size * 2)
        labels = np.array([IGNORE if shape.doubtful else value for shape, value in pairs], np.int64)
        has_area = (xyxy[:, 2:] > xyxy[:, :2]).all(1)
        return Boxes(
            upright_boxes(xyxy[has_area], self.size, self.orientation).astype(np.float32), labels[has_area]
        )
