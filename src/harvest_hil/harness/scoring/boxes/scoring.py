"""Scores a detector on the chosen photos of a folder."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from harvest_hil.errors import InputError, as_input_error
from harvest_hil.harness.measuring.weeds import WeedGauge
from harvest_hil.harness.parallel import in_order
from harvest_hil.harness.scoring.boxes import precision
from harvest_hil.harness.scoring.boxes.record import BoxScore, ClassScore, PhotoScore, Robustness, Step
from harvest_hil.harness.scoring.choosing import choose
from harvest_hil.harness.scoring.marking import defined, pixels
from harvest_hil.harness.scoring.record import FORMAT, digest
from harvest_hil.harness.scoring.robustness import WHOLE_PX, under_effects
from harvest_hil.harness.scoring.scoring import TIMED, Progress
from harvest_models.data.box_scores import BoxConfusion
from harvest_models.data.dataset import Boxes, Item, some
from harvest_models.data.reading import read_dataset
from harvest_models.runtime.detections import Detections
from harvest_models.runtime.detector import EXCESS_GREEN
from harvest_models.runtime.segmenter import shrink


@dataclass(frozen=True)
class Marked:
    truth: Boxes
    found: Detections
    """Down to the lowest score that was asked for."""
    pairs: np.ndarray
    """The `match` of those that are sure enough to count, which come first."""
    confusion: BoxConfusion


class BoxScoring:
    """Making one checks the folder and the options; `score` does the work."""

    def __init__(
        self,
        gauge: WeedGauge,
        folder: Path,
        mapping: Mapping[str, str],
        group_by: str | None = None,
        groups: Collection[str] = (),
        split: str | None = None,
        unlabelled: str | None = None,
    ) -> None:
        if unlabelled not in (None, "none"):
            raise InputError(f"--unlabelled {unlabelled}: for weeds it can only be none")
        with as_input_error():
            self._dataset = dataset = read_dataset(folder, gauge.finder.classes, mapping, "boxes", group_by)
        if not (dataset.present or unlabelled):
            raise InputError(
                f"{dataset.root}: nothing in it is boxed. If it has no plants, say --unlabelled none"
            )
        if dataset.present and not dataset.present & gauge.finder.known:
            theirs, ours = sorted(dataset.present), sorted(gauge.finder.known)
            raise InputError(
                f"{dataset.root}: it boxes {some(theirs, 8)}, and the model finds {some(ours, 8)}; "
                f"say which is which with --map {theirs[0]}=CLASS"
            )
        self.gauge, self.classes = gauge, dataset.classes
        self.scored = [
            label for label, name in enumerate(self.classes) if unlabelled or name in dataset.present
        ]
        self._choice = choose(dataset, groups, split, gauge.finder.trained_on)
        self.items = self._choice.items

    def load(self, item: Item) -> tuple[np.ndarray, Boxes]:
        with as_input_error():
            return item.image(), item.boxes()

    def mark(self, item: Item, image: np.ndarray, truth: Boxes, lowest: float = 1.0) -> Marked:
        with as_input_error(item.path):
            found = self.gauge.finder.detect(image, min(lowest, self.gauge.min_score))
        confusion = BoxConfusion(len(self.classes))
        pairs = confusion.add_boxes(truth, found[found.scores >= self.gauge.min_score], self.scored)
        return Marked(truth, found, pairs, confusion)

    def score(self, progress: Progress) -> BoxScore:
        def work(item: Item) -> Marked:
            return self.mark(item, *self.load(item), precision.LOWEST_SCORE)

        total, photos, boxes, model = BoxConfusion(len(self.classes)), [], [], self.gauge.model
        for item, marked in zip(self.items, in_order(work, self.items, pixels), strict=True):
            total.merge(marked.confusion)
            (right, missed), (false, _) = marked.confusion.overall(self.scored).counts.tolist()
            photos.append(PhotoScore(item.name, item.group, right, missed, false))
            boxes.append((marked.truth, marked.found))
            progress("Scoring", len(photos), len(self.items))
        tables = precision.precisions(boxes, self.scored) if precision.available() else {}
        overall = _class_score(
            total.overall(self.scored), 0, np.hstack([*tables.values()]) if tables else None
        )
        return BoxScore(
            format=FORMAT,
            task=self.gauge.task.name,
            folder=str(self._dataset.root),
            model=str(model.path) if model else EXCESS_GREEN,
            model_sha256=digest(model.path) if model else None,
            photos=len(photos),
            held_out=self._choice.held_out,
            trained_on_left_out=self._choice.left_out,
            min_score=self.gauge.min_score,
            scored=[self.classes[label] for label in self.scored],
            classes={
                name: _class_score(total, label, tables.get(label)) if label in self.scored else ClassScore()
                for label, name in enumerate(self.classes)
            },
            overall=overall,
            mean_f1=defined(total.mean_f1),
            map50=overall.ap50,
            map50_95=overall.ap50_95,
            precision_at_recall={
                self.classes[label]: table[0].round(4).tolist() for label, table in tables.items()
            },
            confusion=total.counts.tolist(),
            ms_per_image=1000 * median(map(self._seconds, self.items[:TIMED])),
            threads=1,
            notes=[*self._dataset.notes, *self._choice.notes, *self._notes()],
            robustness=None,
            images=photos,
        )

    def robustness(self, progress: Progress) -> Robustness:
        def bounded(item: Item) -> tuple[np.ndarray, Boxes]:
            image, truth = self.load(item)
            scale = min(WHOLE_PX / np.sqrt(pixels(item)), 1)
            width, height = (max(round(side * scale), 1) for side in item.size)
            return shrink(image, (width, height)), Boxes(truth.xyxy * scale, truth.labels)

        return Robustness(*under_effects(self.items, bounded, self.mark, self._step, progress))

    def _step(self, strength: float, photos: Sequence[Marked]) -> Step:
        total = BoxConfusion(len(self.classes))
        for photo in photos:
            total.merge(photo.confusion)
        by_class = {self.classes[label]: defined(total.f1[label]) for label in total.labelled}
        return Step(strength, defined(total.overall(self.scored).f1[0]), by_class)

    def _seconds(self, item: Item) -> float:
        """Of one photo alone, and without the doubtful boxes that only mAP wants."""
        image = self.load(item)[0]
        started = time.perf_counter()
        self.gauge.finder.detect(image, self.gauge.min_score)
        return time.perf_counter() - started

    def _notes(self) -> Iterator[str]:
        known, scored = self.gauge.finder.known, {self.classes[label] for label in self.scored}
        if passed_over := sorted(known - scored):
            yield (
                f"The set boxes no {' or '.join(passed_over)}, so such boxes are not counted as false. "
                "If it has no such plants, say --unlabelled none."
            )
        if unknown := sorted(self._dataset.present - known):
            yield f"The model has no class {', '.join(unknown)}, so all such plants count as missed."
        if not precision.available():
            yield precision.MISSING


def _class_score(confusion: BoxConfusion, label: int, table: np.ndarray | None) -> ClassScore:
    found = confusion.precision, confusion.recall, confusion.f1, confusion.iou
    precise, recall, f1, iou = (defined(each[label]) for each in found)
    averages = (None, None) if table is None else (float(table[0].mean()), float(table.mean()))
    return ClassScore(precise, recall, f1, iou, int(confusion.counts[label].sum()), *averages)
