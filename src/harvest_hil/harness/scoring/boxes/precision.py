"""COCO's average precision, by faster-coco-eval."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from harvest_models.data.dataset import Boxes
from harvest_models.data.scores import IGNORE
from harvest_models.runtime.detections import Detections

LOWEST_SCORE = 0.01
"""Doubtful boxes make the far end of a P-R curve."""
MOST_BOXES = 1000
"""Of a class in a photo. COCO's 100 are too few for a weedy field."""
MISSING = "mAP and the P-R curves need faster-coco-eval: pip install 'harvest-hil[data]'"


def available() -> bool:
    return find_spec("faster_coco_eval") is not None


def precisions(photos: Sequence[tuple[Boxes, Detections]], labels: Sequence[int]) -> dict[int, np.ndarray]:
    """For each of `labels` that has true boxes: by IoU from 0.5 to 0.95, then by recall from 0 to 1."""
    from faster_coco_eval import COCO, COCOeval_faster  # Deferred: it is an extra.

    true: list[dict[str, Any]] = []
    given: list[dict[str, Any]] = []
    for image, (truth, found) in enumerate(photos):
        for box, label in zip(truth.xyxy.tolist(), truth.labels.tolist(), strict=True):
            # An ignored box is a crowd of every class.
            true += [_entry(image, each, box, label == IGNORE) for each in labels if label in (each, IGNORE)]
        boxes = zip(found.xyxy.tolist(), found.labels.tolist(), found.scores.tolist(), strict=True)
        given += [
            _entry(image, label, box) | {"score": score} for box, label, score in boxes if label in labels
        ]

    def coco(entries: list[dict[str, Any]]) -> COCO:
        return COCO(
            {
                "images": [{"id": image} for image in range(len(photos))],
                "categories": [{"id": label} for label in labels],
                "annotations": [entry | {"id": number} for number, entry in enumerate(entries, 1)],
            }
        )

    scorer = COCOeval_faster(coco(true), coco(given), "bbox", print_function=lambda *_: None)
    scorer.params.maxDets, scorer.params.areaRng, scorer.params.areaRngLbl = (
        [MOST_BOXES],
        [[0, 1e12]],
        ["all"],
    )
    scorer.evaluate()
    scorer.accumulate()
    tables = np.asarray(scorer.eval["precision"])[..., 0, 0].transpose(2, 0, 1)
    return {label: table for label, table in zip(sorted(labels), tables, strict=True) if table.min() >= 0}


def _entry(image: int, label: int, xyxy: list[float], crowd: bool = False) -> dict[str, Any]:
    left, top, right, bottom = xyxy
    bbox = [left, top, right - left, bottom - top]
    return {
        "image_id": image,
        "category_id": label,
        "bbox": bbox,
        "area": bbox[2] * bbox[3],
        "iscrowd": int(crowd),
    }
