"""YOLO's text files, one for each photo, with a box or an outline on each line."""

from __future__ import annotations

import re

import numpy as np

from harvest_models.data.drawing import Shape
from harvest_models.data.formats.folder import Folder, read_bytes, read_lines, split_named
from harvest_models.data.formats.legends import LEGEND, Legend, Legends, read_yaml
from harvest_models.data.formats.sheet import Sheet, blaming
from harvest_models.data.naming import Label
from harvest_models.data.regions import Polygon, as_points, bounds

_ROW = re.compile(rb"^(\xef\xbb\xbf)?[ \t]*\d[\d.]*([ \t,]+[-+\d.eE]+){4}", re.MULTILINE)
_OVERRUN = 0.5  # of the photo's side; past this, the numbers are pixels or percentages


def read_yolo(folder: Folder) -> list[Sheet]:
    texts = [file for file in folder.ending(".txt") if not LEGEND.fullmatch(file.name)]
    with_rows = {file for file in texts if _ROW.search(read_bytes(file))}
    matched = {file for file in texts if folder.with_stem(file.stem)}
    # Without this, notes that are named after their photos would be taken for broken labels.
    places = {file.parent for file in matched if file in with_rows or "labels" in file.parts[-3:-1]}
    if not places and not (with_rows and not folder.photos):
        return []
    sources, photos = [], []
    for file in texts:
        is_label = file in matched and (file.parent in places or not read_bytes(file).strip())
        if is_label or (
            file in with_rows and (file.parent in places or not places or split_named(file.parent.name))
        ):
            photo = folder.photo_for(file, file.stem)
            if not photo:
                raise folder.no_photo(file, file.stem)
            sources.append(file)
            photos.append(photo)

    legends = Legends(folder)
    poses = any("kpt_shape" in read_yaml(file) for file in folder.ending(".yaml", ".yml"))
    sheets = []
    for source, photo, frame in zip(sources, photos, folder.frames(photos), strict=True):
        legend, shapes = legends.of(source), []
        for number, line in read_lines(source):
            with blaming(source, f":{number}"):
                shapes.append(_shape(line, legend, frame.size, poses))
        sheets.append(Sheet("YOLO", source, photo, None, tuple(shapes)))
    return sheets


def _shape(line: str, legend: Legend | None, size: tuple[int, int], poses: bool) -> Shape:
    cells = (
        [cell.rstrip(",").replace(",", ".") for cell in line.split()]
        if len(line.split()) > 1
        else line.split(",")
    )
    try:
        number, *values = map(float, cells)
    except ValueError:
        raise ValueError(f"{line[:40]!r} should be a class id and then numbers") from None
    if not (number >= 0 and number.is_integer()):
        raise ValueError(f"{cells[0]} is not a class id")
    label = (legend.by_id(int(number)) if legend else None) or Label(id=int(number))
    if poses or len(values) == 5:  # key points, a confidence or a track's number follow the box
        values = values[:4]
    if len(values) < 4 or len(values) % 2:
        raise ValueError(
            f"{len(values)} numbers after the class are neither a box (4) nor an outline (pairs)"
        )
    points = as_points(values)
    if points.min() < -_OVERRUN or points.max() > 1 + _OVERRUN:
        raise ValueError(f"YOLO's numbers are shares of the photo, from 0 to 1, not {max(values, key=abs):g}")
    points = points * size
    if len(points) > 2:
        return Shape(label, bounds(points), (Polygon(points),))
    centre, extent = points
    if extent.min() < 0:
        raise ValueError("a box's width and height cannot be negative")
    return Shape(label, bounds(np.array([centre - extent / 2, centre + extent / 2])))
