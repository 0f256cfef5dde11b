"""Splits that are given by lists (`train.txt`, VOC's ImageSets) or by data.yaml."""

from __future__ import annotations

import os
from pathlib import Path

from harvest_models.data.dataset import Split
from harvest_models.data.formats.folder import Folder, read_lines, shared_tail, split_named, written_path
from harvest_models.data.formats.legends import read_yaml
from harvest_models.data.photos import PHOTO_ENDINGS


def listed_splits(folder: Folder, want: str) -> dict[Path, Split]:
    """A photo that is listed for training and for checking too is a training photo."""
    lists = [
        (file, split)
        for file in folder.ending(".txt")
        if (split := split_named(file.stem)) and not folder.with_stem(file.stem)
    ]
    # VOC splits its photos once for each task.
    task = "Segmentation" if want == "masks" else "Main"
    lists = [pair for pair in lists if pair[0].parent.name == task] or lists
    found: list[tuple[Path, Split]] = []
    for file in folder.ending(".yaml", ".yml"):
        for key, entries in read_yaml(file).items():
            if not (split := split_named(key)):
                continue
            for entry in filter(None, entries if isinstance(entries, list) else [entries]):
                path = Path(os.path.normpath(file.parent / written_path(str(entry))))
                if path.suffix == ".txt" and path in folder.files:
                    lists.append((path, split))
                elif path != file.parent and path.is_relative_to(file.parent):
                    found += [(photo, split) for photo in folder.photos if photo.is_relative_to(path)]
    for file, split in lists:
        found += [(photo, split) for _, line in read_lines(file) for photo in _listed(folder, line)]
    return dict(sorted(found, key=lambda pair: ("test", "valid", "train").index(pair[1])))


def _listed(folder: Folder, line: str) -> list[Path]:
    path = written_path(line.strip('"'))
    photos = folder.with_stem(path.stem if path.suffix.lower() in PHOTO_ENDINGS else path.name)

    shared = [shared_tail(path.parent, photo.parent) for photo in photos]
    return [photo for photo, count in zip(photos, shared, strict=True) if count == max(shared)]
