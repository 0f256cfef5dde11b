"""Which photos are too alike to be split between training and checking."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from harvest_models.data.formats.folder import Folder, fold, written_path
from harvest_models.data.photos import PHOTO_ENDINGS
from harvest_models.data.tables import Table, plain_name, read_table, same_text

_PHOTO_COLUMNS = ("image", "photo", "file", "filename", "file_name", "image_name", "name", "path")
_ROBOFLOW_COPY = re.compile(r"(.+?)(?:_(?:jpe?g|png|bmp|webp|tiff?))*\.rf\.[0-9a-z]{16,}", re.IGNORECASE)


def original_stem(photo: Path) -> str | None:
    """Roboflow calls each copy of `a.jpg` `a_jpg.rf.HASH.jpg`."""
    found = _ROBOFLOW_COPY.match(photo.name)
    return found[1] if found else None


def read_groups(folder: Folder, photos: Sequence[Path], group_by: str | None) -> Sequence[str | None]:
    file = next((f for f in folder.files if f.parent == folder.root and f.name.lower() == "groups.csv"), None)
    column = plain_name(group_by or "group")
    table = (
        read_table(file, list(dict.fromkeys([*_PHOTO_COLUMNS, "group", column or "group"]))) if file else None
    )
    if table and (not group_by or (column in table.columns and not re.search(r"[\\^$*+?\[{|]", group_by))):
        return _from_table(folder, photos, table, column)
    if not group_by:
        return [None] * len(photos)
    if group_by == "folder":
        return [folder.relative(photo.parent) for photo in photos]
    no_column = (
        f"{table.path.name} has only {', '.join(table.columns)}" if table else "there is no groups.csv"
    )
    try:
        pattern = re.compile(group_by)
    except re.error as error:
        raise ValueError(
            f"--group-by {group_by}: not a regular expression ({error}), and {no_column}"
        ) from None
    groups = []
    for photo in photos:
        found = pattern.search(photo.name)
        group = found and ("-".join(found.groups("")) if pattern.groups else found[0])
        if not group:
            raise ValueError(f"{photo}: --group-by {group_by} matches nothing in its name, and {no_column}")
        groups.append(group)
    return groups


def _key(name: str) -> str:
    path = written_path(fold(name))
    return str(path.with_suffix("") if path.suffix in PHOTO_ENDINGS | {".json"} else path)


def _from_table(folder: Folder, photos: Sequence[Path], table: Table, column: str) -> list[str]:
    names = table.texts(next((name for name in _PHOTO_COLUMNS if name in table.columns), "image"))
    spellings: dict[str, str] = {}
    rows: dict[str, dict[str, int]] = {}
    by_stem: dict[str, dict[str, int]] = {}
    for line, name, cell in zip(table.lines, names, table.texts(column), strict=True):
        if name and cell:
            group = spellings.setdefault(same_text(cell), cell)
            rows.setdefault(_key(name), {})[group] = line
            by_stem.setdefault(PurePosixPath(_key(name)).name, {})[group] = line
    groups = []
    for photo in photos:
        parts = _key(folder.relative(photo)).split("/")
        tails = ("/".join(parts[i:]) for i in range(len(parts)))
        found = next((rows[tail] for tail in tails if tail in rows), None)
        found = found or by_stem.get(parts[-1]) or by_stem.get(fold(original_stem(photo) or ""))
        if not found:
            raise ValueError(f"{table.path}: no row gives the {column} of {folder.relative(photo)}")
        if len(found) > 1:
            one, other, *_ = found
            raise ValueError(f"{table.path}:{found[other]}: {photo.name} is in both {one} and {other}")
        groups.append(next(iter(found)))
    return groups
