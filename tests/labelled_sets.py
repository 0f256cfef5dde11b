"""Writes small data sets in the labelling tools' formats."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from harvest_models.data.dataset import UNLABELLED

GRAIN = ("background", "grain", "impurity")
WEEDS = ("maize", "grass_weed", "broadleaf_weed")
WIDTH, HEIGHT = 40, 30
BOX = (4, 6, 14, 12)
RING = [4, 6, 14, 6, 14, 12, 4, 12]


def put(path, content):
    """Text, bytes, JSON, an array or an image."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray) and path.suffix == ".npy":
        np.save(path, content)
    elif isinstance(content, np.ndarray):
        Image.fromarray(content).save(path)
    elif isinstance(content, Image.Image):
        content.save(path)
    else:
        content = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def photo(path, orientation=1, size=(WIDTH, HEIGHT), box=BOX):
    """Black, and white in `box`, as it is stored."""
    path.parent.mkdir(parents=True, exist_ok=True)
    image, exif = Image.new("RGB", size), Image.Exif()
    image.paste("white", box)
    exif[0x0112] = orientation
    image.save(path, exif=exif, quality=98)
    return path


def painted(*boxes, rest=UNLABELLED):
    """From (box, value) pairs."""
    mask = np.full((HEIGHT, WIDTH), rest, np.uint8)
    for (left, top, right, bottom), value in boxes:
        mask[top:bottom, left:right] = value
    return mask


def shape(label, points=RING, kind="polygon", **more):
    return {"label": label, "points": np.reshape(points, (-1, 2)).tolist(), "shape_type": kind, **more}


def labelme(image, *shapes, size=(WIDTH, HEIGHT), **more):
    return {
        "shapes": shapes,
        "imagePath": image,
        "imageData": None,
        "imageWidth": size[0],
        "imageHeight": size[1],
    } | more


def coco(images, *notes, names=("grain", "impurity"), size=(WIDTH, HEIGHT)):
    return {
        "images": [
            {"id": i, "file_name": name, "width": size[0], "height": size[1]} for i, name in enumerate(images)
        ],
        "categories": [{"id": i, "name": name} for i, name in enumerate(names, 1)],
        "annotations": [{"id": i, "image_id": 0, "category_id": 1} | note for i, note in enumerate(notes)],
    }


def voc(image, *objects, size=(WIDTH, HEIGHT)):
    """From (name, box, further XML)."""
    sides = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    body = "".join(
        f"<object><name>{name}</name>{''.join(more)}<bndbox>{sides.format(*box)}</bndbox></object>"
        for name, box, *more in objects
    )
    return (
        f"<annotation><filename>{image}</filename>"
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>{body}</annotation>"
    )


def yolo(number, box=BOX, size=(WIDTH, HEIGHT)):
    start, end = np.reshape(box, (2, 2)) / size
    return " ".join(map(str, [number, *(start + end) / 2, *(end - start)])) + "\n"
