"""A labelled data set, whatever tool saved it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

import numpy as np

UNLABELLED = 254
"""The label of pixels that no shape covers. They may be background, or things that nobody outlined."""

Split = Literal["train", "valid", "test"]


@dataclass(frozen=True, eq=False)
class Boxes:
    xyxy: np.ndarray
    """float32 (n, 4), inside the upright photo. The first pixel spans 0 to 1."""
    labels: np.ndarray
    """(n,) ids in `Dataset.classes`, or IGNORE."""


class Labels(Protocol):
    def mask(self) -> np.ndarray: ...

    def boxes(self) -> Boxes: ...


@dataclass(frozen=True, eq=False)
class Item:
    """One photo. It holds no pixels, and can be pickled."""

    path: Path
    """The photo, or the Labelme file that has it inside. Read it with `image`."""
    name: str
    """The photo's file name or, where that repeats, its path in the set."""
    size: tuple[int, int]
    """Width and height, upright."""
    origin: str
    """Augmented copies of one photo have the same."""
    group: str | None
    split: Split | None
    labels: Labels = field(repr=False)
    reader: Callable[[Path], np.ndarray] = field(repr=False)

    def image(self) -> np.ndarray:
        """BGR bytes, upright."""
        return self.reader(self.path)

    def mask(self) -> np.ndarray:
        """Bytes at the image's size: ids in `Dataset.classes`, UNLABELLED or IGNORE."""
        return self.labels.mask()

    def boxes(self) -> Boxes:
        return self.labels.boxes()


@dataclass(frozen=True)
class Dataset:
    root: Path
    format: str
    """masks, COCO, Labelme, VOC or YOLO; several are joined by ` + `."""
    classes: tuple[str, ...]
    """The classes that were asked for, in their order, then the set's other ones by name."""
    present: frozenset[str]
    """The classes that label something in the folder."""
    items: tuple[Item, ...] = field(repr=False)
    has_masks: bool
    notes: tuple[str, ...] = ()
    """Lines worth telling the user."""


def some(names: list[str], most: int = 3) -> str:
    """The first few of a list, for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
