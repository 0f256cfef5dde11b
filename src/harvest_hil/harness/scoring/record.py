"""What scoring comes to, and score.json. A value that is undefined is None."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from harvest_hil.errors import InputError
from harvest_hil.harness.documents import our_document
from harvest_models.runtime.description import model_files
from harvest_models.runtime.tasks import WEEDS

FORMAT = 1

Counts = list[list[int]]
"""Pixels by true class, then by predicted class, in the order of `Score.classes`."""


@dataclass(frozen=True)
class ClassScore:
    precision: float | None
    recall: float | None
    f1: float | None
    iou: float | None
    true_px: int


@dataclass(frozen=True)
class Means:
    miou: float | None
    mpa: float | None


@dataclass(frozen=True)
class Errors:
    """Of the impurity rate or the cover, in percentage points."""

    photos: int
    mean_abs: float | None
    bias: float | None
    worst: float | None


@dataclass(frozen=True, slots=True)
class PhotoScore:
    image: str
    group: str | None
    true_pct: float | None
    predicted_pct: float | None
    """From the predicted mask, over the same pixels as `true_pct`."""
    measured_pct: float | None
    """What `measure` gives. None if it rejects the photo, or if the labels leave part of it out."""
    rejected: str | None
    wrong_pct: float | None
    """Pixels that are impurity or straw in one mask and not in the other."""
    confusion: Counts


@dataclass(frozen=True)
class Step:
    """A sample of the photos under one effect at one strength."""

    strength: float
    iou: float | None
    """Of impurity or straw."""
    mean_abs_error: float | None
    rejected_share: float
    confusion: Counts


@dataclass(frozen=True)
class Robustness:
    photos: int
    effects: dict[str, list[Step]]


@dataclass(frozen=True)
class Heading:
    """What was scored on what, whatever the task."""

    format: int
    task: str
    folder: str
    model: str
    model_sha256: str | None
    photos: int
    held_out: bool | None
    """False when the model was trained on these photos, and None when it lists no training photos."""
    trained_on_left_out: int

    def to_json(self) -> str:
        return json.dumps(asdict(self), allow_nan=False)


@dataclass(frozen=True)
class Score(Heading):
    pixel_weight: float | None
    classes: dict[str, ClassScore]
    miou: float | None
    mpa: float | None
    straw_against_rest: Means | None
    error: Errors
    measured_error: Errors
    confusion: Counts
    ms_per_image: float
    threads: int
    """How many worked on one image in that time."""
    notes: list[str]
    robustness: Robustness | None
    images: list[PhotoScore]

    def __post_init__(self) -> None:
        steps = (
            [step for each in self.robustness.effects.values() for step in each] if self.robustness else []
        )
        for counts in (
            self.confusion,
            *(step.confusion for step in steps),
            *(p.confusion for p in self.images),
        ):
            if {len(counts), *map(len, counts)} != {len(self.classes)}:
                raise ValueError("a confusion matrix needs a row and a column for each class")


def read_score(path: Path) -> Score:
    with our_document(path, FORMAT, "a score.json that harvest-hil score wrote") as document:
        if document.get("task") == WEEDS.name:
            raise InputError(f"{path}: it is a score of weeds, which has no masks")
        return TypeAdapter(Score).validate_python(document)


def digest(model: Path) -> str:
    """Of all the files that a model consists of, so that a change to any makes it another model."""
    return hashlib.sha256(b"".join(file.read_bytes() for file in model_files(model))).hexdigest()
