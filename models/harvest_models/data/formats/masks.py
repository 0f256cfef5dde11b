"""Folders of masks: our own, VOC's SegmentationClass, and the exports of CVAT, Labelme and Roboflow."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from harvest_models.data.formats.folder import MASK_WORDS, Folder, each, words
from harvest_models.data.formats.legends import Legend, Legends
from harvest_models.data.formats.sheet import Sheet
from harvest_models.data.naming import Label
from harvest_models.data.painting import TRANSPARENT, Survey, survey
from harvest_models.data.photos import PHOTO_ENDINGS

_MASK_FOLDER = re.compile(rf"(train|val|test)?({MASK_WORDS})")
_MARKED = re.compile(rf"(?P<a>.+?)[_. -]({MASK_WORDS})|(masks?|labels?)[_-](?P<b>.+)", re.IGNORECASE)
_PHOTO_WORDS = ("image", "img", "photo")
_JPEG = (".jpg", ".jpeg")
_WHITE = {255, 65535}
_VOC_VOID = "#e0e0c0"
_DARKEST_SHADE = (
    32  # greys under this all look black, so they are ids, not shades that were chosen to be seen
)
_ID_GREYS = {f"#{level * 0x010101:06x}" for level in (*range(_DARKEST_SHADE), 255)}


def find_masks(folder: Folder) -> dict[Path, Path | None]:
    """Each mask with its photo, if it has one. The folder's photos no longer include the masks."""
    images = folder.ending(*PHOTO_ENDINGS, ".gif", ".npy")
    places = {place for place in {file.parent for file in images} if _holds_masks(folder, place)}
    marked = {
        f
        for f in images
        if (f.suffix.lower() == ".npy" and not _beside(folder, f))
        or f.name == "label.png"
        or _MARKED.fullmatch(f.stem)
    }
    # A JPEG with a label file beside it is a photo, wherever it is.
    labelled = {file.with_suffix("") for file in folder.ending(".json", ".xml", ".txt")}
    placed = {
        file
        for file in images
        if file.parent in places and not (file.suffix.lower() in _JPEG and file.with_suffix("") in labelled)
    }
    # The second try is for photos and masks that are together in a folder such as `straw-segmentation`.
    return _paired(folder, sorted(marked | placed)) or _paired(folder, sorted(marked))


def _paired(folder: Folder, likely: list[Path]) -> dict[Path, Path | None]:
    photos = folder.photos
    folder.set_photos(sorted(set(photos) - set(likely)))
    masks = {file: _photo_of(folder, file) for file in likely}
    # Photos may be in a folder called `annotations` too. Masks are told from them by having photos.
    paired = {(file.parent, file.suffix.lower()) for file, photo in masks.items() if photo}
    masks = {file: photo for file, photo in masks.items() if (file.parent, file.suffix.lower()) in paired}
    folder.set_photos(photo for photo in photos if photo not in masks)
    return masks


def find_masks_beside_photos(folder: Folder) -> dict[Path, Path | None]:
    """`a.png` or `a.npy` beside `a.jpg`. Among other labels it is no mask: YOLO caches its photos so."""
    masks: dict[Path, Path | None] = {
        file: photo for file in folder.ending(".png", ".npy") if (photo := _beside(folder, file))
    }
    folder.set_photos(photo for photo in folder.photos if photo not in masks)
    return masks


def read_masks(folder: Folder, masks: dict[Path, Path | None], classes: Sequence[str]) -> list[Sheet]:
    pairs = []
    for file, photo in masks.items():
        if not photo:
            raise folder.no_photo(file, _stems(file)[-1])
        pairs.append((file, photo))
    legends = Legends(folder)
    surveys: dict[Legend | None, dict[Path, Survey]] = {}
    for file, found in zip(masks, each(survey, list(masks)), strict=True):
        surveys.setdefault(legends.of(file), {})[file] = found
    sheets: dict[Path, tuple[tuple[int, int], dict[int, Label]]] = {}
    for legend, files in surveys.items():
        key = _Key(legend, files, classes)
        sheets |= {file: (found.size, key.labels(file, found)) for file, found in files.items()}
        folder.notes += key.notes
    return [Sheet("masks", file, photo, sheets[file][0], values=sheets[file][1]) for file, photo in pairs]


def _beside(folder: Folder, mask: Path) -> Path | None:
    endings = PHOTO_ENDINGS if mask.suffix.lower() == ".npy" else _JPEG
    photos = folder.with_stem(mask.stem)
    return next((p for p in photos if p.parent == mask.parent and p.suffix.lower() in endings), None)


def _holds_masks(folder: Folder, place: Path) -> bool:
    for part in reversed(PurePosixPath(folder.relative(place)).parts):
        if any(_MASK_FOLDER.fullmatch(word) for word in [*words(part), "".join(words(part))]):
            return True
        if any(word in part.lower() for word in _PHOTO_WORDS):
            return False
    return False


def _stems(mask: Path) -> list[str]:
    """What its photo may be called: `a.png`, `a.jpg.png` and `a_mask.png` are all masks of `a.jpg`."""
    stems = [mask.stem]
    if marked := _MARKED.fullmatch(mask.stem):
        bare = marked["a"] or marked["b"]
        stems += [f"{word}_{bare}" if marked["b"] else f"{bare}_{word}" for word in _PHOTO_WORDS] + [bare]
    if Path(stems[-1]).suffix.lower() in PHOTO_ENDINGS:
        stems.append(Path(stems[-1]).stem)
    return stems


def _photo_of(folder: Folder, mask: Path) -> Path | None:
    if mask.name == "label.png" and mask.with_name("img.png").is_file():  # from labelme_export_json
        return mask.with_name("img.png")
    return next(filter(None, (folder.photo_for(mask, stem, mask.stem) for stem in _stems(mask))), None)


class _Key:
    """What the values mean in masks that share a legend. One mask alone may not tell."""

    def __init__(self, legend: Legend | None, surveys: dict[Path, Survey], classes: Sequence[str]) -> None:
        self.notes: list[str] = []
        self._legend, self._classes = legend, classes
        self._coloured = {file.parent for file, found in surveys.items() if found.kind == "colour"}
        self._palettes_of_ids = all(_is_grey_in_disguise(s) for s in surveys.values() if s.kind == "palette")
        self._first_colour: dict[int, tuple[str | None, Path]] = {}
        marks = {n for pair in surveys.items() for n in self._numbers(*pair).values()} - {0, -1}
        self._binary = len(marks) == 1 and marks <= {1, *_WHITE}
        self._shades = any(n >= _DARKEST_SHADE and not (legend and legend.by_id(n)) for n in marks - _WHITE)

    def labels(self, file: Path, found: Survey) -> dict[int, Label]:
        numbers = self._numbers(file, found)
        labels = {}
        for value, colour in found.colours.items():
            if value == TRANSPARENT:
                labels[value] = Label("transparent", means="unlabelled")
            elif value in numbers:
                labels[value] = self._by_id(numbers[value], colour)
                if found.kind == "palette":
                    self._check_palette(file, numbers[value], colour)
            else:
                labels[value] = self._by_colour(colour)
        return labels

    def _numbers(self, file: Path, found: Survey) -> dict[int, int]:
        """The id of each stored value; none where the file is to be read by colour."""
        colours = {value: colour for value, colour in found.colours.items() if value != TRANSPARENT}
        legend = self._legend
        if legend and all(colour == _VOC_VOID or legend.by_colour(colour) for colour in colours.values()):
            return {}
        if (
            file.parent in self._coloured
            and not (legend and found.kind == "palette")
            and all(colours.values())
        ):
            return {}
        if found.kind == "palette":
            if legend and any(legend.by_colour(colour) for colour in set(colours.values()) - {"#000000"}):
                return {}
            if self._palettes_of_ids:
                return {value: int(str(colour)[1:3], 16) for value, colour in colours.items()}
        return {value: value for value in colours}

    def _by_colour(self, colour: str | None) -> Label:
        listed = self._legend.by_colour(colour) if self._legend else None
        return listed or Label(
            colour=colour, means={"#000000": "unlabelled", _VOC_VOID: "ignore"}.get(str(colour))
        )

    def _by_id(self, number: int, colour: str | None) -> Label:
        legend, label = self._legend, Label(id=number, colour=colour)
        if legend and self._binary and number >= 0:
            named = [entry for entry in legend.labels if entry.id != -1]
            if len(named) == 1:
                return replace(label, name=named[0].name) if number else replace(label, means="unlabelled")
            if len(named) == 2 and number in _WHITE and legend.by_id(0) and (second := legend.by_id(1)):
                self.notes.append(f"Masks are black and white: white is read as {second}.")
                return replace(second, id=number, colour=colour)
        if legend and (listed := legend.by_id(number)):
            return replace(listed, colour=colour)
        if number == -1 or (number in _WHITE and not (self._binary or self._shades)):
            return replace(label, means="ignore")
        if number == 0 and (legend or self._shades or (self._binary and len(self._classes) != 2)):
            return replace(label, means="unlabelled")
        if legend or (self._binary and len(self._classes) != 2) or not 0 <= number < len(self._classes):
            return label
        if not self.notes:
            order = ", ".join(f"{i} {name}" for i, name in enumerate(self._classes))
            self.notes.append(
                f"There is no classes.txt, so mask ids that are not mapped are read as {order}."
            )
        return replace(label, means=self._classes[number])

    def _check_palette(self, file: Path, number: int, colour: str | None) -> None:
        first, other = self._first_colour.setdefault(number, (colour, file))
        if first != colour:
            raise ValueError(
                f"{file}: id {number} is {colour} here, but {first} in {other.name}, so the ids may not be "
                "classes: name the colours in labelmap.txt"
            )


def _is_grey_in_disguise(found: Survey) -> bool:
    """A PNG optimiser makes a palette of a grey mask, and the ids then live on as its greys."""
    colours = set(found.colours.values())
    return len(colours) == len(found.colours) and colours <= _ID_GREYS
