"""From a job to a detector, and its scores."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from harvest_models.data.box_scores import BoxConfusion
from harvest_models.data.dataset import Boxes
from harvest_models.data.scores import Confusion
from harvest_models.runtime.detections import Detections, distinct
from harvest_models.runtime.detector import Detector
from harvest_models.runtime.spec import BoxSpec
from harvest_models.train.box_augment import Scene, cut
from harvest_models.train.box_crops import BoxCrops
from harvest_models.train.export import export, load_weights
from harvest_models.train.fit import Course, fit
from harvest_models.train.job import IMAGENET, Job, Plan
from harvest_models.train.training import (
    PHOTOS,
    RENDERED,
    SCORED_FRAMES,
    Outcome,
    lesson_of,
    loader,
    prepare,
)
from harvest_models.train.weeds import SIZE, BoxArchitecture, unseen

CHECK_FRAMES = 16


def train(job: Job, plan: Plan, progress: Callable[[Course], None] = lambda course: None) -> Outcome:
    assert isinstance(plan.architecture, BoxArchitecture)
    device, threads = prepare(job)
    crops = BoxCrops(plan.architecture, plan.spec, plan.photos, job.rendered if job.data else 1, job.seed)
    checks = _check_crops(plan, crops)
    network = plan.architecture.build(len(plan.spec.classes), plan.width)
    if isinstance(plan.start, Path):
        load_weights(network, plan.start)
    elif plan.start == IMAGENET:
        network.encoder.take_imagenet()  # type: ignore[union-attr,operator]
    lesson = lesson_of(
        job,
        plan,
        loader(crops, device, threads),
        plan.architecture.loss([plan.spec.classes.index(name) for name in plan.unlabelled]),
        lambda trained: _check(trained, plan, checks, device),
        (np.c_[boxes.xyxy, boxes.labels].tobytes() for boxes in (item.boxes() for item in plan.photos)),
    )
    course = fit(network, lesson, job.minutes, job.beside(".checkpoint"), device, progress)
    export(network, plan.spec, job.out)
    models = ({"before": plan.start} if isinstance(plan.start, Path) else {}) | {"trained": job.out}
    parameters = sum(parameter.numel() for parameter in network.parameters())
    return Outcome(course, device, parameters, plan.spec.pixel_weight, _scores(models, plan, threads), None)


def _scored(plan: Plan, source: str) -> Collection[int]:
    passed_over = (
        plan.unlabelled if source == PHOTOS and len(plan.unlabelled) < len(plan.spec.classes) else ()
    )
    return [label for label, name in enumerate(plan.spec.classes) if name not in passed_over]


def _check_crops(plan: Plan, crops: BoxCrops) -> list[Scene]:
    """The same for every point of the curves: the middle of held-out photos, or else unseen rendered ones."""
    scenes = [crops.scene(item, 1) for item in plan.held[:: len(plan.held) // (2 * CHECK_FRAMES) + 1]]
    middles = [cut(s, SIZE[0], s.zoom * np.eye(2), np.array(s.image.shape[1::-1]) // 2) for s in scenes]
    return middles or [unseen(number) for number in range(CHECK_FRAMES)]


def _check(network: nn.Module, plan: Plan, scenes: Sequence[Scene], device: str) -> dict[str, float]:
    spec, classes = plan.spec, plan.spec.classes
    assert isinstance(spec, BoxSpec)
    confusion = BoxConfusion(len(classes))
    for scene in scenes:
        rows = network(torch.from_numpy(spec.tensor(scene.image[None])).to(device))[0].T.cpu().numpy()
        middle, half, table = rows[:, :2], rows[:, 2:4] / 2, rows[:, 4 : 4 + len(classes)]
        found = Detections(np.c_[middle - half, middle + half], table.max(1), table.argmax(1), middle)
        found = distinct(found[found.scores >= spec.min_score], spec.max_overlap, spec.boxes != "stems")
        confusion.add_boxes(
            Boxes(scene.xyxy, scene.labels), found, _scored(plan, PHOTOS if plan.held else RENDERED)
        )
    return {f"{classes[label]} F1": confusion.f1[label] for label in confusion.labelled}


def _scores(models: dict[str, Path], plan: Plan, threads: int) -> dict[tuple[str, str], Confusion]:
    detectors = {name: Detector(path, "cpu", threads) for name, path in models.items()}
    sources: dict[str, Iterable[tuple[np.ndarray, Boxes]]] = {
        PHOTOS: ((item.image(), item.boxes()) for item in plan.held),
        RENDERED: ((s.image, Boxes(s.xyxy, s.labels)) for s in map(unseen, range(SCORED_FRAMES))),
    }
    scores: dict[tuple[str, str], BoxConfusion] = {}
    for source, photos in sources.items():
        for image, truth in photos:
            for name, detector in detectors.items():
                confusion = scores.setdefault((name, source), BoxConfusion(len(plan.spec.classes)))
                confusion.add_boxes(truth, detector.detect(image), _scored(plan, source))
    return dict(scores)
