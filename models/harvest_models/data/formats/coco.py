"""COCO's JSON files, one for many photos."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from harvest_models.data.drawing import Shape
from harvest_models.data.formats.folder import Folder, split_named, written_path
from harvest_models.data.formats.sheet import Sheet, blaming, recorded_size
from harvest_models.data.naming import Label
from harvest_models.data.photos import check_pixels
from harvest_models.data.regions import Box, Polygon, Region, Runs, as_points, bounds, corners


def is_coco(document: object) -> bool:
    """Not the files of captions and tags that come with it."""
    if not (
        isinstance(document, dict) and "images" in document and isinstance(document.get("annotations"), list)
    ):
        return False
    notes = document["annotations"]
    return not notes or any(isinstance(note, dict) and {"bbox", "segmentation"} & set(note) for note in notes)


def read_coco(folder: Folder, source: Path, document: dict[str, Any]) -> list[Sheet]:
    with blaming(source):
        categories = _by_id(document["categories"], "categories")
        for key, entry in categories.items():
            if entry["name"] is None or not str(entry["name"]).strip():
                raise ValueError(f"category {key} has no name")
        labels = {
            key: Label(str(c["name"]).strip(), int(key) if key.isdecimal() else None)
            for key, c in categories.items()
        }
        images = _by_id(document["images"], "images")
        sizes = {key: recorded_size(image.get("width"), image.get("height")) for key, image in images.items()}
        names = {key: str(image["file_name"]) for key, image in images.items()}
    folder.declared.update(labels.values())

    shapes: dict[str, list[Shape]] = {key: [] for key in images}
    for i, note in enumerate(document["annotations"]):
        with blaming(source, f": annotation {note.get('id', i) if isinstance(note, dict) else i}"):
            image, category = str(note["image_id"]), str(note["category_id"])
            if image not in images:
                raise ValueError(f"image {image} is not among the images")
            if category not in labels:
                raise ValueError(f"category {category} is not among the categories")
            shapes[image].append(_shape(note, labels[category], sizes[image]))

    split = split_named(source.stem)
    sheets = []
    for key, name in names.items():
        stem = written_path(name).stem
        photo = folder.photo_for(source, stem, name, split)
        # A set that was split by its files alone keeps its photos together, perhaps in a folder called train.
        if not photo and split:
            photo = folder.photo_for(source, stem, name)
        if not photo:
            raise folder.no_photo(source, name)
        sheets.append(Sheet("COCO", source, photo, sizes[key], tuple(shapes[key]), split=split))
    return sheets


def run_lengths(counts: str | list[int]) -> np.ndarray:
    """Compressed, a length is signed groups of five bits; from the fourth on, its change from two before."""
    if not isinstance(counts, str):
        return np.array(counts, np.int64).ravel()
    codes = np.frombuffer(counts.encode(), np.uint8).astype(np.int64) - 48
    if not len(codes) or codes.min() < 0 or codes.max() > 63 or codes[-1] & 32:
        raise ValueError("its compressed mask is damaged")
    ends = np.flatnonzero(codes & 32 == 0)
    starts = np.append(0, ends[:-1] + 1)
    groups = ends - starts + 1
    lengths = np.add.reduceat((codes & 31) << 5 * (np.arange(len(codes)) - np.repeat(starts, groups)), starts)
    lengths -= (codes[ends] >> 4) << 5 * groups
    for first in (1, 2):
        lengths[first::2] = lengths[first::2].cumsum()
    return lengths


def _by_id(entries: list[dict[str, Any]], what: str) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for entry in entries:
        if found.setdefault(str(entry["id"]), entry) != entry:
            raise ValueError(f"two {what} have the id {entry['id']}")
    return found


def _shape(note: dict[str, Any], label: Label, size: tuple[int, int] | None) -> Shape:
    outline, attributes = note.get("segmentation"), note.get("attributes")
    from_cvat = attributes if isinstance(attributes, dict) and "occluded" in attributes else {}
    box: Box | None = None
    if note.get("bbox"):
        if len(note["bbox"]) != 4:
            raise ValueError("bbox must be x, y, width and height")
        corner, extent = as_points(note["bbox"])
        box = bounds(np.array([corner, corner + extent]))
    regions: tuple[Region, ...] = ()
    if outline and isinstance(outline, dict):
        runs = _runs(outline, size)
        regions, box = (runs,), box or runs.box()
    elif outline:
        rings = [as_points(ring) for ring in (outline if isinstance(outline[0], list) else [outline]) if ring]
        if rings and max(map(len, rings)) == 1:  # one ring, as pairs
            rings = [np.concatenate(rings)]
        regions = tuple(Polygon(ring) for ring in rings if len(ring) > 2)
        box = box or (bounds(np.concatenate(rings)) if rings else None)
    if box and not regions:
        box = bounds(corners(box, float(from_cvat.get("rotation", 0))))
    if not (box or regions):
        raise ValueError("it has neither a bbox nor a segmentation")
    # CVAT sets iscrowd on each object that was painted with its brush.
    return Shape(
        label, box, regions, bool((int(note.get("iscrowd") or 0) and not from_cvat) or note.get("ignore"))
    )


def _runs(outline: dict[str, Any], size: tuple[int, int] | None) -> Runs:
    height, width = map(int, outline["size"])
    check_pixels((width, height))
    if size and size != (width, height):
        raise ValueError(f"its mask is {width} x {height}, but its image is {size[0]} x {size[1]}")
    lengths = run_lengths(outline["counts"])
    if not len(lengths) or lengths.min() < 0 or lengths.sum() != width * height or min(width, height) < 1:
        raise ValueError(f"the runs of its mask do not add up to {width} x {height} pixels")
    return Runs.of(lengths, height)
