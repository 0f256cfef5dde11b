"""How weed detectors are trained."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from torch import Tensor

from harvest_models.data.scores import IGNORE
from harvest_models.runtime import tasks
from harvest_models.train.box_augment import Scene
from harvest_models.train.box_losses import PlantLoss, YoloLoss
from harvest_models.train.plant_net import PlantNet
from harvest_models.train.recipe import Architecture, Networks, Rng
from harvest_models.train.yolo import Yolo
from harvest_sim.imaging.rows import RowShot, any_shot, paper_shot, render

SIZE = (416, 416)
PAPER_SHOTS = 0.35
"""Of the rendered frames, those from a robot under the paper's conditions. The rest are of anything."""
COMPACT = {
    "mean": (0.485, 0.456, 0.406),  # ImageNet's
    "std": (0.229, 0.224, 0.225),
    "size": SIZE,
    "fit": "tile",
    "boxes": "stems",
    "min_score": 0.25,
    "max_overlap": 0.5,
}
PAPER = {"mean": (0,), "std": (1,), "size": SIZE, "fit": "tile", "max_overlap": 0.45}


@dataclass(frozen=True)
class BoxArchitecture(Architecture):
    loss: Callable[[Collection[int]], Callable[..., Tensor]] = PlantLoss
    paper: bool = False
    """Whether it trains on whole frames, with the paper's augmentations alone."""


def scene_of(shot: RowShot) -> Scene:
    photo = render(shot)
    boxes = photo.boxes
    return Scene(
        photo.image, boxes.xyxy, np.where(boxes.counted, boxes.labels, IGNORE), boxes.stems, photo.owners
    )


def rendered(rng: Rng) -> Iterator[Scene]:
    while True:
        yield scene_of((paper_shot if rng.random() < PAPER_SHOTS else any_shot)(rng, SIZE))


def unseen(number: int) -> Scene:
    """Under the paper's conditions, from seeds that training never uses."""
    return scene_of(paper_shot(np.random.default_rng(number), SIZE))


RECIPE = Networks(
    tasks.WEEDS,
    {
        "compact": BoxArchitecture(PlantNet, COMPACT),
        "yolov4-modified": BoxArchitecture(Yolo, PAPER, batch=4, loss=YoloLoss, paper=True),
        "yolov4": BoxArchitecture(partial(Yolo, heads=3), PAPER, batch=4, loss=YoloLoss, paper=True),
    },
)
