"""The files that say which class an id or a colour is."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harvest_models.data.formats.folder import Folder, read_bytes, read_lines, split_named
from harvest_models.data.formats.sheet import blaming
from harvest_models.data.naming import Label, colour_in, likeness
from harvest_models.data.tables import read_table
from harvest_models.runtime.yaml_text import parse_yaml

LEGEND = re.compile(
    r"(classes|class_names|label_names|labels|label_?map|label_colou?rs)\.txt|.*\.names|_darknet\.labels"
    r"|(_?classes|class_dict)\.csv|.*\.ya?ml",
    re.IGNORECASE,
)
_COLOUR = r"#[0-9a-fA-F]{6}|\(?\d+[, ]+\d+[, ]+\d+\)?"
_GAP = r"[\s:,;=]+"
_LINE = re.compile(
    rf"(?:(?P<id>\d+){_GAP})??(?:(?P<before>{_COLOUR}){_GAP})?(?P<name>(?!\d+{_GAP}).+?)"
    rf"(?:{_GAP}(?P<after>{_COLOUR})(?::.*)?|\s*[:,;=\t]\s*(?P<number>\d+)|:.*:.*)?"
)
_TITLE = re.compile(r"(id\W+)?(class(es)?|labels|names?|(class|label)[ _]names?):?|[^:]*:", re.IGNORECASE)
_ID_COLUMNS = ("pixel_value", "id", "value", "index", "class_id")
_NAME_COLUMNS = ("class", "name", "class_name", "label")
# CVAT and Roboflow add a background of their own, for whatever no shape covers.
_WITH_FILLER = {"labelmap.txt", "label_colors.txt", "_classes.csv"}


@dataclass(frozen=True)
class Legend:
    path: Path
    labels: tuple[Label, ...]

    def by_id(self, number: int) -> Label | None:
        return next((label for label in self.labels if label.id == number), None)

    def by_colour(self, colour: str | None) -> Label | None:
        found = [label for label in self.labels if colour and label.colour == colour]
        if len(found) > 1:
            raise ValueError(f"{self.path}: {found[0]} and {found[1]} have the same colour, {colour}")
        return found[0] if found else None


class Legends:
    """Finds the legend that is nearest to a label file."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._read: dict[Path, Legend | None] = {}
        self._files: dict[Path, list[Path]] = defaultdict(list)
        for file in folder.files:
            if LEGEND.fullmatch(file.name):
                self._files[file.parent].append(file)
        whole = folder.root.resolve()
        if not self._files and split_named(whole.name):  # one split of an export, whose legend is above it
            self._files[folder.root] = sorted(f for f in whole.parent.iterdir() if LEGEND.fullmatch(f.name))

    def of(self, source: Path) -> Legend | None:
        return self._at(source.parent)

    def _at(self, place: Path) -> Legend | None:
        if place not in self._read:
            legend = self._among(self._files.get(place, []))
            if not legend and place != self._folder.root:
                legend = self._at(place.parent)
            elif not legend:
                legend = self._among([file for files in self._files.values() for file in files])
            self._read[place] = legend
        return self._read[place]

    def _among(self, files: list[Path]) -> Legend | None:
        legends = [Legend(file, labels) for file in files if (labels := _read(file))]
        if not legends:
            return None
        best = max(legends, key=lambda legend: (legend.labels[0].colour is not None, len(legend.labels)))
        for other in legends:
            for label in other.labels:
                same = best.by_id(label.id or 0)
                if not same or likeness(str(same)) != likeness(str(label)):
                    raise ValueError(
                        f"{other.path}: class {label.id} is {label} here, "
                        f"but {same or 'missing'} in {best.path}"
                    )
        self._folder.declared.update(best.labels)
        return best


def read_yaml(path: Path) -> dict[str, Any]:
    """Empty unless it is the kind of data.yaml that YOLO takes."""
    content = read_bytes(path)
    if not re.search(rb"\bnames[\"']?\s*:", content):
        return {}
    document = parse_yaml(content, str(path), "base")  # all text, so that a class may be called `no` or `01`
    return document if isinstance(document, dict) and "names" in document else {}


def _read(path: Path) -> tuple[Label, ...]:
    reader = {".csv": _from_table, ".yaml": _from_yaml, ".yml": _from_yaml}.get(
        path.suffix.lower(), _from_lines
    )
    with blaming(path):
        labels = reader(path)
        named: dict[int | None, Label] = {}
        for label in labels:
            if named.setdefault(label.id, label) != label:
                raise ValueError(f"{named[label.id]} and {label} are both class {label.id}")
    if path.name.lower() in _WITH_FILLER:
        labels = [replace(k, means="unlabelled") if k.name == "background" else k for k in labels]
    return tuple(labels)


def _from_lines(path: Path) -> list[Label]:
    rows: list[tuple[str, re.Match[str]]] = []
    for number, line in read_lines(path):
        if not rows and _TITLE.fullmatch(line):
            continue
        found = _LINE.fullmatch(line)
        if not found:
            raise ValueError(
                f"{path}:{number}: {line[:40]!r} should be a class's name, with its id or colour if need be"
            )
        rows.append((line, found))
    numbered = all(found["id"] or found["number"] for _, found in rows)
    first = -1 if rows and rows[0][0] == "__ignore__" else 0  # as Labelme counts its labels.txt
    labels = []
    for i, (line, found) in enumerate(rows, first):
        colour = colour_in(found["before"] or found["after"] or "")
        name = found["name"] if numbered or not (found["id"] or found["number"]) else line
        labels.append(
            Label(name.strip("\"'"), int(found["id"] or found["number"]) if numbered else i, colour)
        )
    return labels


def _from_table(path: Path) -> list[Label]:
    table = read_table(path, (*_ID_COLUMNS, *_NAME_COLUMNS, "r", "g", "b"))
    names = table.texts(next((c for c in _NAME_COLUMNS if c in table.columns), "class"))
    column = next((c for c in _ID_COLUMNS if c in table.columns), None)
    ids = [int(number) for number in table.numbers(column)] if column else range(len(names))
    colours: list[str | None] = [None] * len(names)
    if "r" in table.columns:
        colours = [colour_in(",".join(levels)) for levels in zip(*map(table.texts, "rgb"), strict=True)]
    return [Label(*row) for row in zip(names, ids, colours, strict=True)]


def _from_yaml(path: Path) -> list[Label]:
    document = read_yaml(path)
    names = document.get("names", [])
    if not isinstance(names, list | dict):
        raise ValueError("names must be a list of the classes")
    if int(document.get("nc", len(names))) != len(names):
        raise ValueError(f"nc is {document['nc']}, but there are {len(names)} names")
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return [Label(name.strip(), int(number)) for number, name in pairs]
