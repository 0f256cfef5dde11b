"""From a job to a model, and its scores."""

from __future__ import annotations

import hashlib
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from harvest_models.data.dataset import UNLABELLED
from harvest_models.data.scores import IGNORE, Confusion
from harvest_models.runtime.segmenter import Segmenter, shrink
from harvest_models.runtime.tasks import IMPURITY
from harvest_models.train.box_crops import BoxCrops
from harvest_models.train.crops import Crops
from harvest_models.train.export import export, load_weights
from harvest_models.train.fit import Course, Lesson, fit
from harvest_models.train.impurity import fit_pixel_weight
from harvest_models.train.int8 import write_int8
from harvest_models.train.job import IMAGENET, Job, Plan
from harvest_models.train.layers import FromBytes
from harvest_models.train.losses import MaskLoss
from harvest_models.train.recipe import Frame

FIRST_RATE, FURTHER_RATE = 5e-3, 2e-3
GPU_BATCHES = 4
"""A GPU takes this many of a CPU's batches as one."""
GPU_USES = 16
"""Crops of each new frame. A GPU waits for the renderer, where a CPU does not."""
CHECK_FRAMES, CHECK_CROPS = 12, 36
SCORED_FRAMES = 24
CALIBRATION_FRAMES_A_MINUTE = 60
PHOTOS, RENDERED = "held-out photos", "rendered images"

Batches = Callable[[int], Iterator[Sequence[Tensor]]]


@dataclass(frozen=True)
class Outcome:
    course: Course
    device: str
    parameters: int
    pixel_weight: float
    scores: dict[tuple[str, str], Confusion]
    """By model (`before`, `trained` or `int8`) and by what it was scored on."""
    int8_speed: float | None


def train(job: Job, plan: Plan, progress: Callable[[Course], None] = lambda course: None) -> Outcome:
    device, threads = prepare(job)
    share = job.rendered if job.data else 1
    crops = Crops(
        plan.recipe, plan.architecture, plan.spec, plan.photos, share, job.seed, uses=plan.recipe.uses
    )
    pixels, labels, _ = _check_batch(plan, crops)
    checked = FromBytes(plan.spec)(pixels).to(device), labels.numpy()
    network = plan.architecture.build(len(plan.spec.classes), plan.width)
    if isinstance(plan.start, Path):
        load_weights(network, plan.start)
    elif plan.start == IMAGENET:
        network.take_imagenet()  # type: ignore[operator]

    classes = plan.spec.classes
    lesson = lesson_of(
        job,
        plan,
        loader(crops, device, threads),
        MaskLoss(
            [plan.recipe.weights.get(name, 1.0) for name in classes],
            [classes.index(name) for name in plan.unlabelled],
            classes.index(plan.spec.thin_class) if plan.spec.thin_class else None,
        ),
        lambda trained: _check(trained, plan, *checked),
        (item.mask().tobytes() for item in plan.photos),
    )
    course = fit(network, lesson, job.minutes, job.beside(".checkpoint"), device, progress)
    spec = plan.spec
    export(network, spec, job.out)
    if plan.recipe.task == IMPURITY and not spec.trained_on:
        frames = int(np.clip(CALIBRATION_FRAMES_A_MINUTE * job.minutes, 20, 3000))
        weight = fit_pixel_weight(Segmenter(job.out), frames) or spec.pixel_weight
        spec = replace(spec, pixel_weight=round(weight, 5))
        export(network, spec, job.out)
    models = {"before": plan.start} if isinstance(plan.start, Path) else {}
    models["trained"], int8 = job.out, job.beside(".int8.onnx")
    int8.unlink(missing_ok=True)  # An earlier one is of other weights.
    speed = write_int8(job.out, _samples(plan), int8) if job.int8 else None
    if int8.exists():
        models["int8"] = int8
    parameters = sum(parameter.numel() for parameter in network.parameters())
    return Outcome(course, device, parameters, spec.pixel_weight, _scores(models, plan, threads), speed)


def prepare(job: Job) -> tuple[str, int]:
    """The device, and the number of threads."""
    device = _device(job.device)
    threads = job.threads or (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    # torch's threads wait for each other, so one that shares its core with a loader holds them all up.
    torch.set_num_threads(threads - _loaders(device, threads))
    cv2.setNumThreads(1)
    torch.manual_seed(job.seed)
    return device, threads


def loader(crops: Crops | BoxCrops, device: str, threads: int) -> Batches:
    loaders, on_gpu = _loaders(device, threads), device == "cuda"
    if on_gpu:
        larger = replace(crops.architecture, batch=GPU_BATCHES * crops.architecture.batch)
        crops = replace(crops, architecture=larger, uses=GPU_USES)  # type: ignore[arg-type]
    return lambda step: iter(
        torch.utils.data.DataLoader(replace(crops, step=step), None, num_workers=loaders, pin_memory=on_gpu)
    )


def _loaders(device: str, threads: int) -> int:
    """One keeps up with about four cores of training, and a GPU needs all the rest."""
    return min(threads - 1 if device != "cpu" else (threads + 2) // 4, 12)


def lesson_of(
    job: Job,
    plan: Plan,
    batches: Batches,
    loss: Callable[..., Tensor],
    check: Callable[[nn.Module], dict[str, float]],
    labels: Iterable[bytes],
) -> Lesson:
    """Reading every photo's `labels` here also finds a bad one before any time is spent."""
    sums = sorted(map(zlib.crc32, labels))
    identity = {
        "network": repr((plan.recipe.task.name, plan.spec.network, plan.spec.classes)),
        "starting weights": _digest(plan.start.read_bytes()) if isinstance(plan.start, Path) else plan.start,
        "photos or labels": _digest(repr((plan.spec.trained_on, sums, plan.unlabelled)).encode()),
    }
    # A short training must keep what its starting model knows. A long one has time to learn it again.
    further = float(np.interp(job.minutes, (10, 25), (FURTHER_RATE, FIRST_RATE)))
    rate = further if isinstance(plan.start, Path) else FIRST_RATE
    return Lesson(batches, loss, check, rate, identity, FromBytes(plan.spec))


def _device(wanted: str) -> str:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise ValueError("--device cuda: torch finds no GPU")
    return ("cuda" if torch.cuda.is_available() else "cpu") if wanted == "auto" else wanted


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _check_batch(plan: Plan, crops: Crops) -> tuple[Tensor, ...]:
    """The same crops for every point of the curves: of held-out photos, or else of unseen rendered ones."""
    rng = np.random.default_rng(0)
    frames: list[Frame] = []
    for item in plan.held[:: len(plan.held) // CHECK_CROPS + 1]:
        pieces = plan.recipe.pieces(item.image(), item.mask())
        frames.append(pieces[rng.integers(len(pieces))])
    for number in range(0 if frames else CHECK_FRAMES):
        whole = plan.recipe.unseen(number)
        frames += plan.recipe.pieces(whole.image, whole.mask)
    return crops.stack(
        [crops.plain(frames[n % len(frames)], rng) for n in range(3 * plan.architecture.batch)]
    )


def _check(network: nn.Module, plan: Plan, images: Tensor, labels: np.ndarray) -> dict[str, float]:
    classes = plan.spec.classes
    predicted = network(images)[:, : len(classes)].argmax(1).to(torch.uint8).cpu().numpy()
    confusion = Confusion(len(classes))
    confusion.add(_settled(labels, predicted, plan), predicted)
    return {f"{name} F1": confusion.f1[classes.index(name)] for name in plan.recipe.task.needed}


def _settled(labels: np.ndarray, predicted: np.ndarray, plan: Plan) -> np.ndarray:
    """An unlabelled pixel counts only if it is given a class that it cannot be."""
    allowed = [plan.spec.classes.index(name) for name in plan.unlabelled] or [0]
    stand_in = np.where(np.isin(predicted, allowed), np.uint8(IGNORE), np.uint8(allowed[0]))
    return np.where(labels == UNLABELLED, stand_in, labels)


def _scores(models: dict[str, Path], plan: Plan, threads: int) -> dict[tuple[str, str], Confusion]:
    segmenters = {name: Segmenter(path, "cpu", threads, plan.recipe.task) for name, path in models.items()}
    sources: dict[str, Iterable[Frame]] = {
        PHOTOS: (Frame(item.image(), item.mask()) for item in plan.held),
        RENDERED: map(plan.recipe.unseen, range(SCORED_FRAMES)),
    }
    scores: dict[tuple[str, str], Confusion] = {}
    for source, frames in sources.items():
        for frame in frames:
            for name, segmenter in segmenters.items():
                predicted = segmenter.segment(frame.image)
                confusion = scores.setdefault((name, source), Confusion(len(plan.spec.classes)))
                confusion.add(_settled(frame.mask, predicted, plan), predicted)
    return scores


def _samples(plan: Plan) -> list[np.ndarray]:
    """Of training's own kind of images, at the input's size."""
    assert plan.spec.size
    size = plan.spec.size[0], plan.spec.size[1]
    photos = (plan.recipe.pieces(item.image(), item.mask())[0] for item in plan.photos)
    rendered = plan.recipe.rendered(np.random.default_rng(0))
    return [
        shrink(frame.image, size)
        for source in (photos, rendered)
        for frame, _ in zip(source, range(8), strict=False)
    ]
