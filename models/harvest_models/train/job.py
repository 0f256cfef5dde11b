"""What a user asks of a training, checked before any time is spent on it."""

from __future__ import annotations

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from harvest_models.data.dataset import Dataset, Item, some
from harvest_models.data.reading import read_dataset
from harvest_models.data.scores import IGNORE
from harvest_models.data.splitting import hold_out
from harvest_models.runtime.detections import longer_sides
from harvest_models.runtime.detector import Detector
from harvest_models.runtime.segmenter import Segmenter
from harvest_models.runtime.spec import BoxSpec, Spec, photo_digest
from harvest_models.runtime.tasks import IMPURITY, TASKS, WEEDS
from harvest_models.runtime.tiling import ALIGN_PX
from harvest_models.train.recipe import Architecture, Networks

SHIPPED, SCRATCH, IMAGENET = "shipped", "scratch", "imagenet"
COMPACT = "compact"
SMALL_PLANT_PX, SIZES_PX = 27, (416, 1024)
"""A detector's input grows, within these sizes, until only a quarter of the boxes are smaller than this."""

R = TypeVar("R", bound=Networks)


@dataclass(frozen=True)
class Job:
    """The options of `harvest-hil train`."""

    task: str
    out: Path
    minutes: float
    data: Path | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    group_by: str | None = None
    unlabelled: tuple[str, ...] = ()
    hold_out: float = 0.2
    hold_out_groups: tuple[str, ...] = ()
    rendered: float = 0.3
    start: str | None = None
    arch: str | None = None
    width: float | None = None
    size: int | None = None
    int8: bool = False
    device: str = "auto"
    threads: int | None = None
    seed: int = 0

    def beside(self, ending: str) -> Path:
        return self.out.with_name(self.out.stem + ending)

    @property
    def files(self) -> list[Path]:
        """All that it may write."""
        return [self.out, *map(self.beside, (".checkpoint", ".md", ".curves.png", ".int8.onnx"))]


@dataclass(frozen=True)
class Plan(Generic[R]):
    recipe: R
    architecture: Architecture
    width: float
    start: Path | str
    """A model to take the weights of, `SCRATCH` or `IMAGENET`."""
    spec: Spec
    photos: tuple[Item, ...] = ()
    held: tuple[Item, ...] = ()
    unlabelled: tuple[str, ...] = ()
    """The classes that an unlabelled pixel may be."""
    notes: tuple[str, ...] = ()


def plan_for(job: Job) -> Plan:
    if job.task not in TASKS:
        raise ValueError(f"unknown task {job.task!r}: choose from {', '.join(TASKS)}")
    if job.out.suffix.lower() != ".onnx":
        raise ValueError(f"{job.out}: the model's name must end in .onnx")
    boxes = job.task == WEEDS.name
    if job.int8 if boxes else job.size:
        raise ValueError(f"{'--int8' if boxes else '--size'} is not for {job.task}")
    if job.size and job.size % ALIGN_PX:
        raise ValueError(f"--size {job.size}: it must be a multiple of {ALIGN_PX}")
    plan = _network(job, pkgutil.resolve_name(f"harvest_models.train.{job.task}:RECIPE"))
    if job.data:
        dataset = read_dataset(
            job.data, plan.spec.classes, job.mapping, "boxes" if boxes else "masks", job.group_by
        )
        plan = _with_photos(job, plan, dataset)
        return _with_boxes(job, plan, dataset) if boxes else plan
    if job.mapping or job.group_by or job.unlabelled or job.hold_out_groups:
        raise ValueError("--map, --group-by, --unlabelled and --hold-out-group need --data")
    return plan


def _network(job: Job, recipe: Networks) -> Plan:
    task, asked = recipe.task, {"arch": job.arch or COMPACT, "width": job.width or 1.0}
    if asked["arch"] not in recipe.architectures:
        raise ValueError(f"--arch {job.arch}: choose from {', '.join(recipe.architectures)}")
    start: Path | str = job.start or (SHIPPED if asked == {"arch": COMPACT, "width": 1} else SCRATCH)
    earlier: dict = {"classes": task.classes, "network": asked}
    if start == IMAGENET and (task == IMPURITY or asked["arch"] != COMPACT):
        raise ValueError("--start imagenet is only for the compact residue and weeds networks")
    if start not in (SCRATCH, IMAGENET):
        start = task.model if start == SHIPPED else Path(start)
        if start.resolve() == job.out.resolve():
            raise ValueError(f"{job.out} would replace the model that it starts from: name another")
        spec = (Detector(start) if task == WEEDS else Segmenter(start, task=task)).spec
        if not spec.network or spec.network.get("arch") not in recipe.architectures:
            raise ValueError(f"{start}: training can start only from a model that `train {task.name}` wrote")
        for key, value in (("arch", job.arch), ("width", job.width)):
            if value not in (None, spec.network[key]):
                raise ValueError(f"--{key} {value} does not fit {start.name}, which has {spec.network[key]}")
        earlier = {key: getattr(spec, key) for key in ("classes", "network", "pixel_weight", "trained_on")}
    architecture = recipe.architectures[earlier["network"]["arch"]]
    keys: dict = {**earlier, **architecture.keys}
    if job.size:
        keys["size"] = job.size, job.size
    return Plan(
        recipe, architecture, earlier["network"]["width"], start, (BoxSpec if task == WEEDS else Spec)(**keys)
    )


def _with_photos(job: Job, plan: Plan, dataset: Dataset) -> Plan:
    task = plan.recipe.task
    others = sorted(dataset.present - set(task.classes))
    for name in task.needed:
        if name not in dataset.present and (others or name not in task.unlabelled):
            hint = f", but has {some(others, 8)}: say which with --map NAME={name}" if others else ""
            raise ValueError(f"{dataset.root}: it labels no {name}{hint}")
    words = ["ignore", "none"] if task == WEEDS else ["ignore"]
    for name in job.unlabelled:
        if name not in (*dataset.classes, *words):
            raise ValueError(f"--unlabelled {name}: choose from {', '.join([*words, *dataset.classes])}")
    # A class that the set never labels may lie anywhere that is unlabelled.
    unlabelled = job.unlabelled or (*task.unlabelled, *(set(dataset.classes) - dataset.present))
    kept, held = hold_out(dataset, job.hold_out, job.seed, job.hold_out_groups)
    trained_on = {*plan.spec.trained_on, *(photo_digest(item.path) for item in kept.items)}
    fresh = tuple(item for item in held.items if photo_digest(item.path) not in trained_on)
    notes = list(kept.notes)
    if seen := len(held.items) - len(fresh):
        notes.append(f"{seen} held-out photos are not scored: the model has been trained on the same files.")
    if others and task.needed:
        notes.append(
            f"Kept as classes of their own, which count as no {' or '.join(task.needed)}: "
            f"{some(others, 8)}. --map joins one to ours."
        )
    return replace(
        plan,
        spec=replace(plan.spec, classes=dataset.classes, trained_on=tuple(sorted(trained_on))),
        photos=kept.items,
        held=fresh,
        unlabelled=tuple(name for name in dataset.classes if name in unlabelled or "ignore" in unlabelled),
        notes=tuple(notes),
    )


def _with_boxes(job: Job, plan: Plan, dataset: Dataset) -> Plan:
    drawn = [(item, item.boxes()) for item in plan.photos]
    sides = np.concatenate(
        [longer_sides(b.xyxy[b.labels != IGNORE]) / np.sqrt(np.prod(i.size)) for i, b in drawn]
    )
    if not len(sides):
        raise ValueError(f"{dataset.root}: no photo to train on has a box that counts")
    # A set with names of its own has boxed its plants under those. Otherwise it has passed some over.
    unlabelled = plan.unlabelled if job.unlabelled or dataset.present <= set(WEEDS.classes) else ()
    notes = list(plan.notes)
    if unlabelled:
        notes.append(
            f"A plant with no box may be {' or '.join(unlabelled)}. If there is none, say --unlabelled none."
        )
    spec = plan.spec
    if not job.size and spec.network and spec.network["arch"] == COMPACT:
        finest = np.median([np.sqrt(np.prod(item.size)) for item in plan.photos])
        wanted = np.clip(min(SMALL_PLANT_PX / np.quantile(sides, 0.25), finest), *SIZES_PX)
        spec = replace(spec, size=(ALIGN_PX * round(wanted / ALIGN_PX),) * 2)
    return replace(plan, spec=spec, unlabelled=unlabelled, notes=tuple(notes))
