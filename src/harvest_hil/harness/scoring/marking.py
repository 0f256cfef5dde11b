"""Compares a model's mask of one photo with the labels."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from harvest_hil.errors import InputError, as_input_error
from harvest_hil.harness.measuring.gauges import Gauge, areas
from harvest_hil.harness.scoring.record import Errors, PhotoScore
from harvest_models.data.dataset import UNLABELLED, Dataset, Item, some
from harvest_models.data.scores import IGNORE, Confusion, count_pairs


@dataclass(frozen=True)
class Marked:
    score: PhotoScore
    unlabelled: np.ndarray
    """What the model made of the pixels that no shape covers: a count for each class."""
    seconds: float


class Marker:
    """Thread-safe. The data set's classes begin with the model's, so their labels agree."""

    def __init__(self, gauge: Gauge[Any], dataset: Dataset, unlabelled: str | None) -> None:
        self.gauge, self.classes = gauge, dataset.classes
        self.target = self.classes.index(gauge.target)
        labels = {name.casefold(): label for label, name in enumerate(self.classes)} | {"ignore": IGNORE}
        if unlabelled is not None and unlabelled.casefold() not in labels:
            raise InputError(
                f"--unlabelled {unlabelled}: should be ignore, or one of {', '.join(self.classes)}"
            )
        self.unlabelled = 0 if unlabelled is None else labels[unlabelled.casefold()]
        strange = sorted(dataset.present - set(gauge.reader.classes))
        for name in gauge.task.needed:
            if strange and name not in dataset.present and self.classes.index(name) != self.unlabelled:
                raise InputError(
                    f"{dataset.root}: nothing is labelled {name}, and the model has no {some(strange, 8)}; "
                    f"say what each is with --map, as in --map '{strange[0]}={name}'"
                )

    def load(self, item: Item) -> tuple[np.ndarray, np.ndarray]:
        with as_input_error():
            return item.image(), item.mask()

    def truth(self, labels: np.ndarray) -> np.ndarray:
        """The labels as they are scored."""
        table = np.arange(256, dtype=np.uint8)
        table[UNLABELLED] = self.unlabelled
        return cv2.LUT(labels, table)

    def __call__(self, item: Item) -> Marked:
        return self.mark(item, *self.load(item))

    def mark(self, item: Item, image: np.ndarray, labels: np.ndarray) -> Marked:
        started = time.perf_counter()
        with as_input_error(item.path):
            found = self.gauge.reader.read(image)
        mask = found.mask
        seconds = time.perf_counter() - started
        pairs = count_pairs(labels, mask)[:, : len(self.classes)]
        pairs[self.unlabelled] += pairs[UNLABELLED]
        counts = pairs[: len(self.classes)]
        sides = Confusion.of(counts).against_rest(self.target).counts
        reading = self.gauge.camera()(image, areas(image, found))
        score = PhotoScore(
            image=item.name,
            group=item.group,
            true_pct=self.gauge.pct(counts.sum(axis=1)),
            predicted_pct=self.gauge.pct(counts.sum(axis=0)),
            measured_pct=None if pairs[IGNORE].any() else getattr(reading, self.gauge.columns[0]),
            rejected=reading.reason,
            wrong_pct=float(100 * (sides[0, 1] + sides[1, 0]) / sides.sum()) if sides.any() else None,
            confusion=counts.tolist(),
        )
        return Marked(score, pairs[UNLABELLED].copy(), seconds)


def pixels(item: Item) -> int:
    return item.size[0] * item.size[1]


def pooled(scores: Iterable[PhotoScore]) -> Confusion:
    return Confusion.of(np.asarray(sum(np.array(score.confusion) for score in scores)))


def errors(scores: Iterable[PhotoScore], of: str = "predicted_pct") -> Errors:
    pairs = ((getattr(score, of), score.true_pct) for score in scores)
    found = np.array([seen - true for seen, true in pairs if seen is not None and true is not None])
    if not found.size:
        return Errors(0, None, None, None)
    worst = found[np.abs(found).argmax()]
    return Errors(found.size, float(np.abs(found).mean()), float(found.mean()), float(worst))


def defined(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
