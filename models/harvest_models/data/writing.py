"""Boxes as the text of PASCAL VOC, YOLO and COCO files."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np


@dataclass(frozen=True, eq=False)
class Boxed:
    """A photo's labels. Every format gets them in whole pixels, as VOC holds no others."""

    name: str
    size: tuple[int, int]
    """Width and height."""
    xyxy: np.ndarray
    labels: np.ndarray
    difficult: np.ndarray
    """These count neither as found nor as missed. YOLO's files cannot say so, and leave them out."""

    def __iter__(self) -> Iterator[tuple[list[int], int, bool]]:
        size = np.array(self.size)
        first = self.xyxy[:, :2].round().clip(0, size - 1)
        last = self.xyxy[:, 2:].round().clip(first + 1, size)
        sides = np.hstack([first, last]).astype(int)
        return zip(sides.tolist(), self.labels.tolist(), self.difficult.tolist(), strict=True)


def voc_text(photo: Boxed, classes: Sequence[str]) -> str:
    root, (width, height) = Element("annotation"), photo.size
    _add(root, filename=photo.name)
    _add(SubElement(root, "size"), width=width, height=height, depth=3)
    for (left, top, right, bottom), label, difficult in photo:
        thing, cut = SubElement(root, "object"), 0 in (left, top, width - right, height - bottom)
        _add(thing, name=classes[label], pose="Unspecified", truncated=int(cut), difficult=int(difficult))
        # VOC counts pixels from 1, and includes the last.
        _add(SubElement(thing, "bndbox"), xmin=left + 1, ymin=top + 1, xmax=right, ymax=bottom)
    indent(root)
    return tostring(root, "unicode") + "\n"


def yolo_text(photo: Boxed) -> str:
    lines = []
    for (left, top, right, bottom), label, difficult in photo:
        if not difficult:
            shares = np.divide(
                [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top], photo.size * 2
            )
            lines.append(f"{label} {' '.join(f'{share:.8f}' for share in shares)}\n")
    return "".join(lines)


def yolo_legend(classes: Sequence[str]) -> str:
    """A data.yaml. It names no split, since the photos are one set."""
    return f"nc: {len(classes)}\nnames: {json.dumps(list(classes))}\n"


def coco_text(photos: Sequence[Boxed], classes: Sequence[str]) -> str:
    images: list[dict[str, Any]] = []
    notes: list[dict[str, Any]] = []
    for number, photo in enumerate(photos, 1):
        images.append(
            {"id": number, "file_name": photo.name, "width": photo.size[0], "height": photo.size[1]}
        )
        for (left, top, right, bottom), label, difficult in photo:
            notes.append(
                {
                    "id": len(notes) + 1,
                    "image_id": number,
                    "category_id": label + 1,
                    "bbox": [left, top, right - left, bottom - top],
                    "area": (right - left) * (bottom - top),
                    "iscrowd": int(difficult),
                }
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(classes, 1)]
    return json.dumps({"info": {}, "images": images, "annotations": notes, "categories": categories}) + "\n"


def _add(parent: Element, **values: object) -> None:
    for tag, value in values.items():
        SubElement(parent, tag).text = str(value)
