"""Finds the labels in a folder, in whichever formats they are."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path

from harvest_models.data.formats.coco import is_coco, read_coco
from harvest_models.data.formats.folder import Folder, read_bytes
from harvest_models.data.formats.labelme import is_labelme, read_labelme
from harvest_models.data.formats.masks import find_masks, find_masks_beside_photos, read_masks
from harvest_models.data.formats.sheet import Sheet, blaming
from harvest_models.data.formats.voc import read_voc
from harvest_models.data.formats.yolo import read_yolo


def find_sheets(folder: Folder, classes: Sequence[str], want: str, only: Path | None) -> list[Sheet]:
    """Those that give what is wanted, the most exact format first. `only` is the one JSON file to read."""
    masks = find_masks(folder)
    if only:
        masks, drawn = {}, _read_json(folder, only)
    else:
        drawn = [sheet for source in folder.ending(".json") for sheet in _read_json(folder, source)]
        drawn += read_voc(folder) + read_yolo(folder)
    if not (masks or drawn or only):
        masks = find_masks_beside_photos(folder)
    if not (masks or drawn):
        raise ValueError(
            f"{only or folder.root}: found no labels that go with photos. It needs images/ and masks/ "
            "with the same file names, or photos with Labelme, COCO, PASCAL VOC or YOLO files"
        )
    if want == "boxes":
        if not drawn:
            raise ValueError(
                f"{folder.root}: it has masks only, which do not tell objects apart; this needs boxes"
            )
        return drawn
    outlined = {sheet.format for sheet in drawn if sheet.has_mask}
    if not (masks or outlined):
        what = "boxes only" if any(sheet.shapes for sheet in drawn) else "no shapes"
        raise ValueError(
            f"{folder.root}: its {drawn[0].format} labels have {what}; this needs outlines or masks"
        )
    return read_masks(folder, masks, classes) + [sheet for sheet in drawn if sheet.format in outlined]


def _read_json(folder: Folder, source: Path) -> list[Sheet]:
    content = read_bytes(source)
    with blaming(source):
        try:
            document = json.loads(content)
        except ValueError as error:
            meant = (
                re.search(rb'"(shapes|annotations|images|categories)"', content)
                or "annotations" in source.name
            )
            if meant or folder.with_stem(source.stem):
                raise ValueError(f"not valid JSON in UTF-8 ({error})") from None
            return []
    if is_labelme(document):
        return [read_labelme(folder, source, document)]
    return read_coco(folder, source, document) if is_coco(document) else []
