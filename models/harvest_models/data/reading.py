"""Reads a folder of labelled photos, and checks all of it before anything is trained or scored."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from harvest_models.data.dataset import UNLABELLED, Dataset, Item, Labels, some
from harvest_models.data.drawing import Drawing, Shape
from harvest_models.data.fitting import orientations
from harvest_models.data.formats.finding import find_sheets
from harvest_models.data.formats.folder import Folder, fold
from harvest_models.data.formats.labelme import read_embedded
from harvest_models.data.formats.sheet import Sheet
from harvest_models.data.formats.split_lists import listed_splits
from harvest_models.data.groups import original_stem, read_groups
from harvest_models.data.naming import Label, Naming, name_labels
from harvest_models.data.painting import Painting
from harvest_models.data.photos import Frame, read_photo
from harvest_models.data.scores import IGNORE

_ROUNDING_PX = 2  # how far two formats may put the same edge apart


def read_dataset(
    folder: Path | str,
    classes: Sequence[str],
    mapping: Mapping[str, str] | None = None,
    want: Literal["masks", "boxes"] = "masks",
    group_by: str | None = None,
) -> Dataset:
    """`folder` may also be its data.yaml, or the one COCO file to read. Raises ValueError.

    `mapping` is from a name, id or colour in the set to a class's name, "ignore" or "unlabelled".
    `group_by` is a column of groups.csv, "folder", or a regular expression on the photos' names.
    """
    files, only = _open(Path(os.path.normpath(folder)))
    sheets = find_sheets(files, classes, want, only)
    used = {label: sheet.source for sheet in reversed(sheets) for label in sheet.labels}
    used = dict(sorted(used.items(), key=lambda pair: (pair[0].id or 0, str(pair[0]))))
    naming = name_labels(files.root, used, files.declared, classes, mapping or {})
    on_disk = iter(files.frames([sheet.photo for sheet in sheets if not sheet.embedded]))
    frames = [sheet.embedded or next(on_disk) for sheet in sheets]

    chosen: dict[Path, tuple[Sheet, Frame, Labels]] = {}
    for sheet, frame, turn in zip(sheets, frames, orientations(sheets, frames, files.notes), strict=True):
        labels = _labels(sheet, frame, turn, naming)
        first, _, known = chosen.setdefault(_path(sheet), (sheet, frame, labels))
        if first is not sheet and not _agree(known, labels, want, naming):
            raise ValueError(
                f"{sheet.source}: it labels {sheet.photo.name} differently from {first.source}: "
                "remove one of the two"
            )

    if spare := [files.relative(s.source) for s in sheets if chosen[_path(s)][0].source != s.source]:
        files.notes.append(f"Passed over, as they repeat other labels: {some(list(dict.fromkeys(spare)))}.")

    paths = sorted(chosen)
    kept = [chosen[path][0] for path in paths]
    ids = {naming.ids[label] for sheet in kept for label in sheet.labels} - {IGNORE, UNLABELLED}
    if not ids and want == "masks":
        raise ValueError(f"{files.root}: nothing in it is labelled with a class")
    groups = read_groups(files, [sheet.photo for sheet in kept], group_by)
    listed = listed_splits(files, want)
    repeats = Counter(fold(path.name) for path in paths)
    items = tuple(
        Item(
            path=path,
            name=path.name if repeats[fold(path.name)] == 1 else files.relative(path),
            size=chosen[path][1].size,
            origin=original_stem(sheet.photo) or files.relative(path),
            group=group,
            split=sheet.split
            or listed.get(sheet.photo)
            or files.split_of(sheet.photo)
            or files.split_of(sheet.source),
            labels=chosen[path][2],
            reader=read_embedded if sheet.embedded else read_photo,
        )
        for path, sheet, group in zip(paths, kept, groups, strict=True)
    )
    return Dataset(
        root=files.root,
        format=" + ".join(dict.fromkeys(sheet.format for sheet in kept)),
        classes=naming.classes,
        present=frozenset(naming.classes[i] for i in ids),
        items=items,
        has_masks=any(sheet.has_mask for sheet in kept),
        notes=(
            *dict.fromkeys(files.notes),
            *_notes(files, kept, naming, naming.classes[len(classes) :], want),
        ),
    )


def _open(path: Path) -> tuple[Folder, Path | None]:
    if not path.is_file():
        return Folder(path), None
    if path.suffix.lower() in (".yaml", ".yml"):
        return Folder(path.parent), None
    if path.suffix.lower() == ".json":
        return Folder(path.parent.parent if path.parent.name.lower() == "annotations" else path.parent), path
    raise ValueError(
        f"{path}: a data set is a folder" + ": unpack it first" * (path.suffix.lower() == ".zip")
    )


def _path(sheet: Sheet) -> Path:
    return sheet.source if sheet.embedded else sheet.photo


def _labels(sheet: Sheet, frame: Frame, turn: int, naming: Naming) -> Labels:
    if sheet.values:
        return Painting(
            sheet.source, {value: naming.ids[label] for value, label in sheet.values.items()}, turn
        )
    ids = tuple(naming.ids[shape.label] for shape in sheet.shapes)
    size = frame.size if turn == 1 else frame.stored_size
    return Drawing(sheet.shapes, ids, size, turn, layered=sheet.format == "Labelme")


def _agree(one: Labels, other: Labels, want: str, naming: Naming) -> bool:
    """Whether two files could be the same labels in two formats."""
    if want == "boxes":
        a, b = one.boxes(), other.boxes()
        near = np.abs(a.xyxy[:, None] - b.xyxy).max(2) <= _ROUNDING_PX
        near &= (a.labels[:, None] == b.labels) | (np.maximum(a.labels[:, None], b.labels) == IGNORE)
        # Not every format can mark an ignored box, so one needs no partner.
        return bool((near.any(0) | (b.labels == IGNORE)).all() and (near.any(1) | (a.labels == IGNORE)).all())
    first, second = one.mask(), other.mask()
    if "background" in naming.classes:
        for mask in (first, second):
            mask[mask == UNLABELLED] = naming.classes.index("background")
    differs = (first != second) & (first != IGNORE) & (second != IGNORE)
    if isinstance(one, Painting) and isinstance(other, Painting):
        return not differs.any()
    return not cv2.erode(differs.view(np.uint8), np.ones((2 * _ROUNDING_PX + 1,) * 2, np.uint8)).any()


def _notes(files: Folder, sheets: list[Sheet], naming: Naming, others: Sequence[str], want: str) -> list[str]:
    def photos_with(test: Callable[[Shape], object]) -> list[str]:
        return [sheet.photo.name for sheet in sheets if any(map(test, sheet.shapes))]

    labelled = {sheet.photo for sheet in sheets}
    unnamed: set[Label] = {k for k, value in naming.ids.items() if k.means == "ignore" and value == IGNORE}
    lists = {
        "Left out, having no labels": [files.relative(p) for p in files.photos if p not in labelled],
        "Kept as classes of their own (--map OLD=NEW makes one ours)": list(others),
        "Mask values that count for nothing": sorted(set(map(str, unnamed))),
        "Read from the copy inside the Labelme file, which differs from the photo": [
            sheet.photo.name for sheet in sheets if sheet.embedded and sheet.photo != sheet.source
        ],
    }
    if want == "masks":
        lists["Boxes with no outline count for nothing, in"] = photos_with(lambda s: s.box and not s.regions)
    else:
        lists["Crowds and difficult objects count for nothing, in"] = photos_with(lambda s: s.doubtful)
        lists["Points, lines and shapes with no area give no box, in"] = photos_with(
            lambda s: not (s.box and s.box[0] < s.box[2] and s.box[1] < s.box[3]) and not s.is_part
        )
    return [f"{text}: {some(names, 5)}." for text, names in lists.items() if names]
