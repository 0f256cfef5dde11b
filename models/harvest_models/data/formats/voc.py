"""PASCAL VOC's XML files, one for each photo."""

from __future__ import annotations

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring

from harvest_models.data.drawing import Shape
from harvest_models.data.formats.folder import Folder, read_bytes, written_path
from harvest_models.data.formats.sheet import Sheet, blaming, recorded_size
from harvest_models.data.naming import Label
from harvest_models.data.regions import Polygon, as_points, bounds, corners

_SIDES = ("xmin", "ymin", "xmax", "ymax")


def read_voc(folder: Folder) -> list[Sheet]:
    documents = {
        source: root for source in folder.ending(".xml") if (root := _parse(folder, source)) is not None
    }
    # VOC counts whole pixels from 1. CVAT and some converters write distances from the edge into the same
    # fields, which shows as fractions or as a 0.
    from_one = all(
        (side.text or "").strip().isdecimal() and int(side.text or 0) > 0
        for root in documents.values()
        for side in root.iterfind("object/bndbox/*")
    )
    sheets = []
    for source, root in documents.items():
        # LabelImg goes by the XML file's own name, and the one inside is stale after renaming.
        written = root.findtext("filename") or ""
        photo = folder.photo_for(source, source.stem, written)
        photo = photo or folder.photo_for(source, written_path(written).stem, written)
        if not photo:
            raise folder.no_photo(source, written or source.stem)
        with blaming(source):
            size = recorded_size(
                *((root.findtext(f"size/{side}") or "").strip() for side in ("width", "height"))
            )
        shapes = []
        for i, element in enumerate(root.iterfind("object"), 1):
            with blaming(source, f": object {i}"):
                shapes.append(_shape(element, from_one))
        sheets.append(Sheet("VOC", source, photo, size, tuple(shapes)))
    return sheets


def _parse(folder: Folder, source: Path) -> Element | None:
    content = read_bytes(source)
    if b"<annotation" not in content and not folder.with_stem(source.stem):
        return None
    with blaming(source):
        try:
            root = fromstring(content)
        except (ParseError, LookupError) as error:
            raise ValueError(f"not valid XML in UTF-8 ({error})") from None
    return root if root.tag == "annotation" else None


def _text(element: Element, path: str) -> str:
    text = (element.findtext(path) or "").strip()
    if not text:
        raise KeyError(path)
    return text


def _shape(element: Element, from_one: bool) -> Shape:
    label = Label(_text(element, "name"))
    sides = as_points([_text(element, f"bndbox/{side}").replace(",", ".") for side in _SIDES])
    left, top, right, bottom = bounds(sides)
    turn_deg = float(element.findtext("attributes/attribute[name='rotation']/value") or 0)
    box = bounds(corners((left - from_one, top - from_one, right, bottom), turn_deg))
    # Roboflow adds the outline, as x1, y1, x2 and so on.
    outline = as_points([value.text for value in element.iterfind("polygon/*") if value.tag[0] in "xy"])
    difficult = (element.findtext("difficult") or "").strip().lower() in ("1", "true")
    return Shape(label, box, (Polygon(outline),) if len(outline) > 2 else (), difficult)
