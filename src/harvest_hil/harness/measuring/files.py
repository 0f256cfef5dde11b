"""What `measure` writes: an overlay and any mask for each photo, tables, and a map layer."""

from __future__ import annotations

import csv
import json
import threading
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from harvest_hil.harness.measuring.gauges import Look
from harvest_hil.harness.measuring.headers import Position
from harvest_hil.harness.tables import inert
from harvest_hil.outputs import OutputFolder
from harvest_models.data.photos import write_image
from harvest_models.runtime.tasks import WEEDS, Task

TABLE = "measurements.csv"
LAYER = "measurements.geojson"
BOXES, BOX_COLUMNS = (
    "boxes.csv",
    ("image", "frame", "label", "score", "x0", "y0", "x1", "y1", "stem_x", "stem_y"),
)


class Files:
    """Rows are written as they come, so an interrupted command leaves whole files."""

    def __init__(self, out: Path, task: Task, columns: Sequence[str], stems: Sequence[str]) -> None:
        self._folder, boxes = OutputFolder(out, f"measure {task.name}"), task == WEEDS
        pictures = (name for stem in stems for name in _names(stem)[: 1 if boxes else 2])
        self._folder.check([TABLE, LAYER, *[BOXES] * boxes, *pictures])
        self._columns = ["image", "frame", "accepted", *columns, "reason", *Position._fields, "mask"]
        if boxes:
            self._columns = [name for name in self._columns if name not in ("boxes", "mask")]
        self._lock = threading.Lock()
        self._table: TextIO | None = None
        self._layer: TextIO | None = None
        self._boxes: TextIO | None = None

    def save(self, stem: str, look: Look) -> Path | None:
        """Returns the mask's path. May be called from any thread."""
        for name, draw in zip(_names(stem), (look.overlay, look.mask), strict=True):
            if not draw:
                return None
            with self._lock:
                path = self._folder.claim(name)
            write_image(path, draw())
        return path

    def add(self, fields: Mapping[str, Any], position: Position | None) -> None:
        # Earlier results stay until there is a new one, so that a mistyped path loses nothing.
        if not self._table:
            (self._folder.root / LAYER).unlink(missing_ok=True)
            self._table = self._open(TABLE)
            csv.writer(self._table).writerow(self._columns)
        csv.writer(self._table).writerow(_cell(fields.get(name)) for name in self._columns)
        if "boxes" in fields:
            self._add_boxes(fields)
        if not position:
            return
        if self._layer:
            self._layer.write(",\n")
        else:
            self._layer = self._open(LAYER)
            self._layer.write('{"type": "FeatureCollection", "format": 1, "features": [\n')
        point = {"type": "Point", "coordinates": [position.longitude_deg, position.latitude_deg]}
        feature = {"type": "Feature", "geometry": point, "properties": fields}
        self._layer.write(json.dumps(feature, ensure_ascii=False, allow_nan=False))

    def close(self) -> None:
        for table in (self._table, self._boxes):
            if table:
                table.close()
        if self._layer:
            self._layer.write("\n]}\n")
            self._layer.close()

    def _add_boxes(self, fields: Mapping[str, Any]) -> None:
        if not self._boxes:
            self._boxes = self._open(BOXES)
            csv.writer(self._boxes).writerow(BOX_COLUMNS)
        for box in fields["boxes"] or ():
            row = (
                fields["image"],
                fields.get("frame"),
                inert(box["label"]),
                box["score"],
                *box["xyxy"],
                *box["stem"],
            )
            csv.writer(self._boxes).writerow(map(_cell, row))

    def _open(self, name: str) -> TextIO:
        with self._lock:
            return self._folder.claim(name).open("w", encoding="utf-8", errors="replace", newline="")


def _cell(value: object) -> object:
    """A spreadsheet would run a path such as `=1+2.jpg`; with `./` before it, it is text and still a path."""
    return str(value).lower() if isinstance(value, bool) else inert(value, "./")


def distinct_stems(files: Sequence[Path]) -> list[str]:
    """A repeated stem becomes STEM-2. Letter case does not tell names apart, as on most desktops."""
    wanted = {_plain(file.stem).casefold() for file in files}
    given: dict[str, str] = {}
    for file in files:
        stem = plain = _plain(file.stem)
        if stem.casefold() in given:
            numbered = (f"{plain}-{number}" for number in count(2))
            stem = next(name for name in numbered if name.casefold() not in wanted)
            wanted.add(stem.casefold())
        given[stem.casefold()] = stem
    return list(given.values())


def _plain(stem: str) -> str:
    """Without line breaks or undecodable bytes, and never `..`: a video's stem names a folder."""
    return "".join(letter if letter.isprintable() else "_" for letter in stem) if stem.strip(".") else "_"


def _names(stem: str) -> tuple[str, str]:
    return f"overlays/{stem}.jpg", f"masks/{stem}.png"
