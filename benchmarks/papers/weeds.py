"""Quan et al.: F1 and IoU of boxes, and their ablations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from benchmarks.papers.batches import box_batches
from benchmarks.papers.faster_rcnn import FasterRCNN
from benchmarks.papers.learning import outputs, train, width_of
from benchmarks.papers.networks import Model, build
from benchmarks.papers.plan import BATCH, PLANTS, Row, Setup
from benchmarks.papers.sets import Photos, photos
from torch import Tensor

from harvest_models.data.box_scores import BoxConfusion
from harvest_models.data.dataset import Boxes
from harvest_models.data.scores import IGNORE
from harvest_models.runtime.detections import Detections, distinct
from harvest_models.runtime.detector import Detector
from harvest_models.train.box_losses import NO_PLANT, PlantLoss, YoloLoss

MIN_SCORES = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
TUNING_PHOTOS, MOST_BOXES = 56, 600


def measure(row: Row, setup: Setup) -> dict:
    names = [row.ablated("only")] if row.ablated("only") else PLANTS
    test = _narrowed(photos(row, "test", setup), names)
    if not row.trains:
        return {"scores": _scores(test, list(map(Detector().detect, test["images"])), names)}
    count = int(row.ablated("photos")) if row.ablated("photos") else None
    own = _narrowed({key: values[:count] for key, values in photos(row, "train", setup).items()}, names)
    model, rng = build(row.paper, row.method, width_of(setup), len(names)), np.random.default_rng(row.seed)
    batches = box_batches(own, row.ablated("without"), setup.steps_of(row), rng, setup.device)
    if isinstance(model.body, FasterRCNN):
        result = train(model, model.body.loss, batches, row, setup)
    else:
        loss, real = (
            (PlantLoss if row.method == "compact" else YoloLoss)(()),
            torch.zeros(BATCH, dtype=torch.bool),
        )
        real = real.to(setup.device)
        result = train(model, loss, ((*batch, real) for batch in batches), row, setup)
    # Detectors' scores are on different scales, so each gets the threshold that suits its training photos.
    tuning = {key: values[:TUNING_PHOTOS] for key, values in own.items()}
    found = _detect(model, tuning["images"], len(names), MIN_SCORES[0])
    least = max(
        MIN_SCORES, key=lambda least: _scores(tuning, [f[f.scores >= least] for f in found], names)["f1"]
    )
    scores = _scores(test, _detect(model, test["images"], len(names), least), names)
    return result | {"min_score": least, "photos": len(own["images"]), "scores": scores}


def _narrowed(whole: Photos, names: Sequence[str]) -> Photos:
    """The labels count through `names`, and other plants become part of the ground."""
    plants = whole["plants"].copy()
    labels = whole["plants"][..., 0]
    plants[..., 0] = np.where(labels == IGNORE, IGNORE, NO_PLANT)
    for label, name in enumerate(names):
        plants[labels == PLANTS.index(name), 0] = label
    return whole | {"plants": plants}


def _detect(model: Model, images: np.ndarray, classes: int, min_score: float) -> list[Detections]:
    def surest(output: Tensor) -> Tensor:
        chosen = output[:, 4 : 4 + classes].amax(1).topk(min(MOST_BOXES, output.shape[2]), 1).indices
        return output.take_along_dim(chosen[:, None], 2).mT

    by_class, each = model.keys.get("boxes") != "stems", []
    for rows in outputs(model, images, surest):
        middle, half, table = rows[:, :2], rows[:, 2:4] / 2, rows[:, 4 : 4 + classes]
        found = Detections(np.c_[middle - half, middle + half], table.max(1), table.argmax(1), middle)
        found = replace(found, xyxy=found.xyxy.clip(0, images.shape[1]))
        each.append(distinct(found[found.scores >= min_score], model.keys["max_overlap"], by_class))
    return each


def _scores(truth: Photos, found: Sequence[Detections], names: Sequence[str]) -> dict[str, float]:
    confusion, labels = BoxConfusion(len(names)), range(len(names))
    for plants, boxes in zip(truth["plants"], found, strict=True):
        plants = plants[plants[:, 0] != NO_PLANT]
        confusion.add_boxes(Boxes(plants[:, 1:5], plants[:, 0].astype(int)), boxes, labels)
    overall = confusion.overall(labels)
    each = {f"{name}_f1": confusion.f1[label] for label, name in enumerate(names)}
    return {"f1": overall.f1[0], "iou": overall.iou[0], **each}
