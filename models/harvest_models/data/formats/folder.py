"""The files of a data set, and which photo each label file belongs to."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath
from typing import TypeVar

import webencodings

from harvest_models.data.dataset import Split
from harvest_models.data.formats.sheet import blaming
from harvest_models.data.naming import Label
from harvest_models.data.photos import PHOTO_ENDINGS, Frame, inspect_photo

MAX_FILES = 200_000
MAX_LABEL_BYTES = 500_000_000

_SKIPPED = re.compile(r"\..*|__macosx|overlays|segmentationobject.*|.*visuali[sz]ations?|label_viz\.png")
MASK_WORDS = (
    r"masks?|labels?|annotations?|annot|anns?|gt|ground_?truths?"
    r"|segmentationclass(png|npy|raw|aug)?|segmentations?|segs?"
)
_ROLE = re.compile(rf"{MASK_WORDS}|(jpeg)?images?|imgs?|photos?|obj|data|dir|instances|coco|json|xmls?")
_SPLIT = re.compile(r"(train|val|test)(?:ing|id|idation)?(?:annot)?(?:20\d\d)?")
_SPLITS: dict[str, Split] = {"train": "train", "val": "valid", "test": "test"}

T = TypeVar("T")
R = TypeVar("R")


def fold(text: str) -> str:
    """Windows ignores letter case in file names, and macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", text).casefold()


def written_path(text: str) -> PurePosixPath:
    """A path in a label file, from any system."""
    return PurePosixPath(text.strip().replace("\\", "/"))


def shared_tail(one: PurePath, other: PurePath) -> int:
    """How many of their last parts are the same."""
    pairs = zip(reversed(one.parts), reversed(other.parts), strict=False)
    return sum(1 for _ in takewhile(lambda pair: fold(pair[0]) == fold(pair[1]), pairs))


def words(name: str) -> list[str]:
    return [word for word in re.split(r"[\W_]+", fold(name)) if word]


def split_named(name: str) -> Split | None:
    """`val2017` and `obj_valid_data` name a split; `field test` does not."""
    found = _SPLIT.fullmatch("".join(word for word in words(name) if not _ROLE.fullmatch(word)))
    return _SPLITS[found[1]] if found else None


def each(work: Callable[[T], R], things: Sequence[T]) -> list[R]:
    """For decoding images, which lets go of the interpreter. The first failure ends it."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        return list(pool.map(work, things))
    finally:
        pool.shutdown(cancel_futures=True)


def read_bytes(path: Path) -> bytes:
    with blaming(path):
        if path.stat().st_size > MAX_LABEL_BYTES:
            raise ValueError(f"a label file can be {MAX_LABEL_BYTES // 10**6} MB at most")
        return path.read_bytes()


def read_lines(path: Path) -> list[tuple[int, str]]:
    """Those that are neither empty nor comments, with their numbers."""
    with blaming(path):
        text, _ = webencodings.decode(read_bytes(path), "utf-8", errors="strict")
        lines = enumerate(map(str.strip, text.splitlines()), 1)
        return [(n, line) for n, line in lines if line and not re.match(r"#(?![0-9a-fA-F]{6}\b)", line)]


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = _walk(root)
        self.notes: list[str] = []
        self.declared: set[Label] = set()
        """Labels that the set lists, whether or not it uses them."""
        self._frames: dict[Path, Frame] = {}
        self._places: dict[Path, tuple[str, ...]] = {}
        self.set_photos(self.ending(*PHOTO_ENDINGS))

    def set_photos(self, photos: Iterable[Path]) -> None:
        self.photos = list(photos)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for photo in self.photos:
            self._by_stem[fold(photo.stem)].append(photo)

    def ending(self, *endings: str) -> list[Path]:
        return [file for file in self.files if file.suffix.lower() in endings]

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def frames(self, photos: Sequence[Path]) -> list[Frame]:
        new = [photo for photo in dict.fromkeys(photos) if photo not in self._frames]
        self._frames.update(zip(new, each(inspect_photo, new), strict=True))
        return [self._frames[photo] for photo in photos]

    def split_of(self, path: Path) -> Split | None:
        """By the folders that a file is in."""
        return next((_SPLITS[word] for word in reversed(self._place(path.parent)) if word in _SPLITS), None)

    def with_stem(self, stem: str) -> list[Path]:
        return self._by_stem.get(fold(stem), [])

    def photo_for(
        self, source: Path, stem: str, written: str = "", split: Split | None = None
    ) -> Path | None:
        """The photo of this stem that is nearest to a label file. `written` is the path in that file."""
        split = split or self.split_of(source)
        found = [
            photo for photo in self.with_stem(stem) if not split or self.split_of(photo) in (None, split)
        ]
        if len(found) < 2:
            return found[0] if found else None
        path, here = written_path(written), self._place(source.parent)

        def nearness(photo: Path) -> tuple[int, ...]:
            there = self._place(photo.parent)
            tail = shared_tail(path, photo)
            return (
                tail if tail > 1 else 0,
                self.split_of(photo) == split,
                there == here,
                len(set(there) & set(here)) - len(set(there) - set(here)),
                tail,
                photo.parent == source.parent,
                photo.stem == stem,
            )

        ranks = {photo: nearness(photo) for photo in found}
        best, second = sorted(found, key=ranks.__getitem__, reverse=True)[:2]
        if ranks[best] == ranks[second]:
            raise ValueError(
                f"{source}: it could belong to {self.relative(best)} or {self.relative(second)}: "
                "rename or remove one"
            )
        return best

    def no_photo(self, source: Path, name: str) -> ValueError:
        hint = "" if self.photos else ", which has no photos at all: export the set with its images"
        return ValueError(f"{source}: its photo {name} is not in {self.root}{hint}")

    def _place(self, folder: Path) -> tuple[str, ...]:
        """Its path without the words for what it holds: `images/val` and `val/labels` are one place."""
        if folder not in self._places:
            place = []
            for part in PurePosixPath(self.relative(folder)).parts:
                split = split_named(part)
                own = "_".join(word for word in words(part) if not _ROLE.fullmatch(word))
                place.append("val" if split == "valid" else split or own)
            self._places[folder] = tuple(filter(None, place))
        return self._places[folder]


def _walk(root: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise ValueError(f"{error.filename}: {error.strerror}")

    files: list[Path] = []
    seen = set()
    for folder, inner, names in os.walk(root, onerror=refuse, followlinks=True):
        real = Path(folder).resolve()
        seen.add(real)
        inner[:] = [
            name
            for name in sorted(inner)
            if not _SKIPPED.fullmatch(name.lower())
            and (target := (real / name).resolve()) not in seen
            and not real.is_relative_to(target)
        ]
        if len(files) + len(names) + len(seen) > MAX_FILES:
            raise ValueError(f"{root}: a data set can have {MAX_FILES:,} files at most")
        files += [Path(folder, name) for name in sorted(names) if not _SKIPPED.fullmatch(name.lower())]
    return files
