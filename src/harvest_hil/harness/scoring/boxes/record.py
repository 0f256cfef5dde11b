"""What scoring boxes comes to, and score.json. A value that is undefined is None."""

from __future__ import annotations

from dataclasses import dataclass

from harvest_hil.harness.scoring.record import Counts, Heading


@dataclass(frozen=True)
class ClassScore:
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    iou: float | None = None
    """The mean over the right boxes."""
    true_boxes: int = 0
    ap50: float | None = None
    ap50_95: float | None = None


@dataclass(frozen=True, slots=True)
class PhotoScore:
    image: str
    group: str | None
    right: int
    missed: int
    false: int
    """A plant under a wrong name is both missed and false."""


@dataclass(frozen=True)
class Step:
    """A sample of the photos under one effect at one strength."""

    strength: float
    f1: float | None
    class_f1: dict[str, float | None]


@dataclass(frozen=True)
class Robustness:
    photos: int
    effects: dict[str, list[Step]]


@dataclass(frozen=True)
class BoxScore(Heading):
    min_score: float
    scored: list[str]
    """The classes that the set boxes. The others' scores are None."""
    classes: dict[str, ClassScore]
    overall: ClassScore
    """Of the scored classes' boxes together."""
    mean_f1: float | None
    map50: float | None
    map50_95: float | None
    precision_at_recall: dict[str, list[float]]
    """At an IoU of 0.5, for recalls of 0, 0.01 and so on to 1."""
    confusion: Counts
    """Plants, with a last row for false boxes and a last column for missed plants."""
    ms_per_image: float
    threads: int
    notes: list[str]
    robustness: Robustness | None
    images: list[PhotoScore]
