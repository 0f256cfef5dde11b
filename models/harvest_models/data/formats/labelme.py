"""Labelme's JSON files, one for each photo."""

from __future__ import annotations

import base64
import json
import os
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from harvest_models.data.drawing import Shape
from harvest_models.data.formats.folder import Folder, fold, read_bytes, written_path
from harvest_models.data.formats.sheet import Sheet, blaming, recorded_size
from harvest_models.data.naming import Label
from harvest_models.data.photos import check_pixels, inspect_photo, open_image, read_photo
from harvest_models.data.regions import Polygon, Runs, as_points, bounds, corners

# As Labelme draws them when it exports masks.
_LINE_WIDTH_PX = 10
_POINT_RADIUS_PX = 5
_CIRCLE = np.exp(2j * np.pi * np.arange(360) / 360).view(np.float64).reshape(-1, 2)
_POINT_COUNTS = {"rectangle": (2, 4), "circle": (2,), "line": (2,), "mask": (2,), "oriented_rectangle": (4,)}
_SAME_WITHIN_LEVELS = 3  # on average over a thumbnail; saving a JPEG again moves it by about 1


def is_labelme(document: object) -> bool:
    return (
        isinstance(document, dict)
        and "shapes" in document
        and bool({"imagePath", "imageData"} & set(document))
    )


def read_labelme(folder: Folder, source: Path, document: dict[str, Any]) -> Sheet:
    with blaming(source):
        shapes = _shapes(source, document["shapes"])
        size = recorded_size(document.get("imageWidth"), document.get("imageHeight"))
        written = written_path(document.get("imagePath") or source.name)
        content = base64.b64decode(document.get("imageData") or "")
        named = Path(os.path.normpath(source.parent / written))
    if named == source or not os.path.isfile(named):  # noqa: PTH113, as Path's raises on a name that is too long
        photo = folder.photo_for(source, source.stem, str(written))
        photo = photo or folder.photo_for(source, written.stem, str(written))
    else:
        photo = named
        namesake = next((p for p in folder.with_stem(source.stem) if p.parent == source.parent), None)
        if namesake and not content and fold(named.stem) != fold(source.stem):
            raise ValueError(f"{source}: it is named after {namesake.name}, but its imagePath is {written}")
    # Labelme shows the copy inside its file. The photo is better, as the copy may have been compressed again.
    if content and not (photo and _same_picture(photo, source, content)):
        return Sheet(
            "Labelme", source, photo or source, size, shapes, embedded=inspect_photo(source, content)
        )
    if not photo:
        raise folder.no_photo(source, written.name)
    return Sheet("Labelme", source, photo, size, shapes)


def read_embedded(source: Path) -> np.ndarray:
    with blaming(source):
        return read_photo(source, base64.b64decode(json.loads(read_bytes(source))["imageData"]))


def _same_picture(photo: Path, source: Path, content: bytes) -> bool:
    if read_bytes(photo) == content:
        return True
    if inspect_photo(photo).size != inspect_photo(source, content).size:
        return False
    pictures = read_photo(photo, draft=True), read_photo(source, content, draft=True)
    one, other = (cv2.resize(picture, (16, 16), interpolation=cv2.INTER_AREA) for picture in pictures)
    return bool(cv2.absdiff(one, other).mean() < _SAME_WITHIN_LEVELS)


def _shapes(source: Path, entries: list[dict[str, Any]]) -> tuple[Shape, ...]:
    shapes: list[Shape] = []
    objects: dict[tuple[Label, object], int] = {}
    for i, entry in enumerate(entries):
        with blaming(source, f": shape {i + 1}"):
            shape = _shape(source, entry)
            if shape.box and entry.get("group_id") is not None:
                first = objects.setdefault((shape.label, entry["group_id"]), i)
                if first != i:
                    shapes[first] = replace(
                        shapes[first], box=bounds(as_points([shapes[first].box, shape.box]))
                    )
                    shape = replace(shape, box=None, is_part=True)
        shapes.append(shape)
    return tuple(shapes)


def _shape(source: Path, entry: dict[str, Any]) -> Shape:
    if entry["label"] is None or not str(entry["label"]).strip():
        raise ValueError("it has no label")
    label = Label(str(entry["label"]).strip())
    kind, points = entry.get("shape_type") or "polygon", as_points(entry["points"])
    if not len(points) or len(points) not in _POINT_COUNTS.get(kind, (len(points),)):
        raise ValueError(f"a {kind} cannot have {len(points)} points")
    if kind in ("point", "points"):
        return Shape(label, None, tuple(Polygon(point + _POINT_RADIUS_PX * _CIRCLE) for point in points))
    if kind in ("line", "linestrip"):
        return Shape(
            label, None, tuple(_stroke(*ends) for ends in pairwise(points) if (ends[0] != ends[1]).any())
        )
    if kind == "mask":
        with open_image(source, base64.b64decode(entry["mask"])) as image:
            check_pixels(image.size)
            runs = Runs.of_bitmap(np.asarray(image.convert("L")) > 0, *map(int, points.min(0)))
        return Shape(label, runs.box(), (runs,))
    if kind == "rectangle":
        points = corners(bounds(points))
    elif kind == "circle":
        points = points[0] + np.hypot(*(points[1] - points[0])) * _CIRCLE
    elif kind not in ("polygon", "oriented_rectangle", "rotation"):
        raise ValueError(f"the shape type {kind!r} is not known")
    return Shape(label, bounds(points), (Polygon(points),))


def _stroke(start: np.ndarray, end: np.ndarray) -> Polygon:
    along = end - start
    side = along[::-1] * (-1, 1) * _LINE_WIDTH_PX / 2 / np.hypot(*along)
    return Polygon(np.array([start + side, end + side, end - side, start - side]))
