"""Scores the chosen photos of a folder, with a few in memory at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from harvest_hil.errors import InputError, as_input_error
from harvest_hil.harness.measuring.gauges import Gauge
from harvest_hil.harness.parallel import in_order
from harvest_hil.harness.scoring.choosing import choose
from harvest_hil.harness.scoring.marking import Marker, defined, errors, pixels, pooled
from harvest_hil.harness.scoring.record import FORMAT, ClassScore, Means, PhotoScore, Score, digest
from harvest_models.data.reading import read_dataset
from harvest_models.data.scores import IGNORE, Confusion
from harvest_models.runtime.tasks import IMPURITY

TIMED = 5
"""This many photos are worked on one at a time, so that their time is not that of a busy processor."""
NOTABLE_SHARE = 0.01
"""Fewer unlabelled pixels than this change no score enough to mention."""

Progress = Callable[[str, int, int], None]
"""Is told what is being done, how many are done, and of how many."""


class Scoring:
    """Making one checks the folder and the options; `score` does the work."""

    def __init__(
        self,
        gauge: Gauge[Any],
        folder: Path,
        mapping: Mapping[str, str],
        group_by: str | None = None,
        groups: Collection[str] = (),
        split: str | None = None,
        unlabelled: str | None = None,
    ) -> None:
        with as_input_error():
            self._dataset = read_dataset(folder, gauge.reader.classes, mapping, "masks", group_by)
        if not self._dataset.has_masks:
            raise InputError(f"{folder}: it has boxes alone, and {gauge.task.name} needs masks or polygons")
        self.marker = Marker(gauge, self._dataset, unlabelled)
        self._choice = choose(self._dataset, groups, split, gauge.reader.trained_on)
        self.items = self._choice.items

    def score(self, progress: Progress) -> Score:
        marker, model, gauge = self.marker, self.marker.gauge.model, self.marker.gauge
        photos, seconds, unlabelled = [], [], np.zeros(len(marker.classes), np.int64)
        alone, together = self.items[:TIMED], self.items[TIMED:]
        for marked in chain(map(marker, alone), in_order(marker, together, pixels)):
            photos.append(marked.score)
            seconds.append(marked.seconds)
            unlabelled += marked.unlabelled
            progress("Scoring", len(photos), len(self.items))
        confusion = pooled(photos)
        if not confusion.counts.any():
            raise InputError(f"{self._dataset.root}: every pixel of these photos is ignored")
        two = confusion.against_rest(marker.target)
        return Score(
            format=FORMAT,
            task=gauge.task.name,
            folder=str(self._dataset.root),
            model=str(model.path) if model else "threshold",
            model_sha256=digest(model.path) if model else None,
            pixel_weight=model.pixel_weight if model and gauge.task == IMPURITY else None,
            photos=len(photos),
            held_out=self._choice.held_out,
            trained_on_left_out=self._choice.left_out,
            classes=_class_scores(marker.classes, confusion),
            miou=defined(confusion.miou),
            mpa=defined(confusion.mpa),
            straw_against_rest=None if gauge.task == IMPURITY else Means(defined(two.miou), defined(two.mpa)),
            error=errors(photos),
            measured_error=errors(photos, "measured_pct"),
            confusion=confusion.counts.tolist(),
            ms_per_image=1000 * median(seconds[:TIMED]),
            threads=gauge.threads,
            notes=[*self._dataset.notes, *self._choice.notes, *self._notes(photos, confusion, unlabelled)],
            robustness=None,
            images=photos,
        )

    def _notes(
        self, photos: Sequence[PhotoScore], confusion: Confusion, unlabelled: np.ndarray
    ) -> Iterator[str]:
        classes, gauge = self.marker.classes, self.marker.gauge
        true_px = dict(zip(classes, confusion.counts.sum(axis=1), strict=True))
        if (share := unlabelled.sum() / sum(map(pixels, self.items))) >= NOTABLE_SHARE:
            yield _unlabelled_note(share, unlabelled, self.marker)
        if unknown := [name for name in classes if true_px[name] and name not in gauge.reader.known]:
            yield f"The model has no class {', '.join(unknown)}, so all such pixels count as errors."
        if absent := [name for name in gauge.task.needed if not true_px[name]]:
            yield f"Nothing in these photos is labelled {' or '.join(absent)}."
        if rejected := Counter(photo.rejected for photo in photos if photo.rejected):
            reasons = ", ".join(f"{count} as {reason}" for reason, count in rejected.most_common())
            yield f"Scored here, but rejected by the frame check of measure and the loop: {reasons}."


def _unlabelled_note(share: float, seen: np.ndarray, marker: Marker) -> str:
    start = f"No shape covers {100 * share:.0f} % of the pixels"
    if marker.unlabelled == IGNORE:
        return f"{start}. They count for nothing, so precision is higher than it would be on whole photos."
    name, other = marker.classes[marker.unlabelled], 1 - seen[marker.unlabelled] / seen.sum()
    return (
        f"{start}. They count as {name}, and the model takes {100 * other:.0f} % of them for something else. "
        "If things were left without an outline, give --unlabelled ignore, or their class."
    )


def _class_scores(classes: Sequence[str], confusion: Confusion) -> dict[str, ClassScore]:
    columns = (
        confusion.precision,
        confusion.recall,
        confusion.f1,
        confusion.iou,
        confusion.counts.sum(axis=1),
    )
    return {
        name: ClassScore(defined(precision), defined(recall), defined(f1), defined(iou), int(true_px))
        for name, precision, recall, f1, iou, true_px in zip(classes, *columns, strict=True)
    }
